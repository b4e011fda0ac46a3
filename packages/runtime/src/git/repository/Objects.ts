/** Reads and writes commits and trees. Nothing here touches a working tree or a ref. */
import type { Revision } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import { git, type GitEffect, gitResult, type Repository } from "./Git.ts"

/** What a tree has at a path, as `mode id`. */
export type TreeEntry = string | undefined

export const isSubmodule = (entry: TreeEntry): boolean => entry?.startsWith("160000") ?? false

/** One path that differs between two trees. A rename is two changes. */
export interface TreeChange {
  readonly path: string
  readonly before: TreeEntry
  readonly after: TreeEntry
}

const DIFF = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none"]
/** Matches one change in git's output, or the id of the commit that the following changes belong to. */
// oxlint-disable-next-line no-control-regex
const RAW = /:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0|(\w+)\0/g

const entry = (mode = "", id = ""): TreeEntry => (Number(mode) === 0 ? undefined : `${mode} ${id}`)
const changeOf = ([, oldMode, newMode, oldId, newId, path = ""]: RegExpExecArray): TreeChange => ({
  path,
  before: entry(oldMode, oldId),
  after: entry(newMode, newId),
})

export const reversed = ({ path, before, after }: TreeChange): TreeChange => ({ path, before: after, after: before })

/** Whether a name was not UTF-8. As text it then names another file. */
export const isGarbled = (path: string): boolean => path.includes("\uFFFD")

/** The folders that hold a path, innermost first. */
export const foldersOf = (path: string): Array<string> =>
  path.includes("/") ? [posix.dirname(path), ...foldersOf(posix.dirname(path))] : []

/** Joins names for a command's `-z --stdin`. */
export const terminated = (names: Iterable<string>): string => Array.from(names, (name) => `${name}\0`).join("")

/** Joins names for a command's `--stdin`. */
export const asLines = (names: Iterable<string>): string => Array.from(names, (name) => `${name}\n`).join("")

/** Resolves the name of a commit. */
export const revisionOf = (repository: Repository, name: string): GitEffect<Revision> =>
  Effect.map(
    git(repository, ["rev-list", "-1", "--no-commit-header", "--format=%H %T", "--end-of-options", name, "--"]),
    (line) => {
      const [commit = "", tree = ""] = line.split(" ")
      return { commit, tree }
    },
  )

/** Commits a tree, on no branch. */
export const commitTree = (repository: Repository, tree: string, parent: string, message: string): GitEffect<string> =>
  git(repository, ["commit-tree", "--no-gpg-sign", "-p", parent, tree], `${message.replaceAll("\0", "")}\n`)

/** Commits a tree on top of a parent, or gives the parent itself if its tree is the same. */
export const revise = (repository: Repository, parent: Revision, tree: string, message: string): GitEffect<Revision> =>
  tree === parent.tree
    ? Effect.succeed(parent)
    : Effect.map(commitTree(repository, tree, parent.commit, message), (commit) => ({ commit, tree }))

/** What differs between two trees or commits. */
export const changesBetween = (
  repository: Repository,
  from: string,
  to: string,
): GitEffect<ReadonlyArray<TreeChange>> =>
  Effect.map(git(repository, [...DIFF, from, to]), (raw) => Array.from(raw.matchAll(RAW), changeOf))

/** Those of these objects that the repository has. */
export const presentAmong = (repository: Repository, ids: ReadonlySet<string>): GitEffect<Set<string>> => {
  if (ids.size === 0) return Effect.succeed(new Set())
  const answers = git(repository, ["cat-file", "--batch-check=%(objectname)", "--buffer"], asLines(ids))
  return Effect.map(answers, (text) => new Set(text.split("\n")).intersection(ids))
}

/** What each commit changed, from one process. */
export const changesOf = (
  repository: Repository,
  commits: ReadonlyArray<string>,
): GitEffect<(commit: string) => ReadonlyArray<TreeChange>> => {
  if (commits.length === 0) return Effect.succeed(() => [])
  return Effect.map(git(repository, [...DIFF, "--stdin"], asLines(commits)), (raw) => {
    const found = new Map<string, Array<TreeChange>>()
    let current: Array<TreeChange> = []
    for (const match of raw.matchAll(RAW)) {
      if (match[6] === undefined) current.push(changeOf(match))
      else found.set(match[6], (current = []))
    }
    return (commit) => found.get(commit) ?? []
  })
}

/** The message of each commit, and when it was made, from one process. */
export const messagesOf = (
  repository: Repository,
  commits: ReadonlyArray<string>,
): GitEffect<Map<string, { readonly at: number; readonly message: string }>> => {
  if (commits.length === 0) return Effect.succeed(new Map())
  const args = ["rev-list", "--no-walk", "--no-commit-header", "--format=%H %ct %B%x00", "--stdin"]
  return Effect.map(git(repository, args, asLines(commits)), (raw) => {
    // oxlint-disable-next-line no-control-regex
    const rows = raw.matchAll(/(\w+) (\d+) ([^\0]*)\0/g)
    return new Map(
      rows.map(([, commit = "", at, text = ""]) => [commit, { at: Number(at) * 1000, message: text.trim() }]),
    )
  })
}

/** Every file and folder of a tree. */
export const entriesOf = (repository: Repository, tree: string): GitEffect<Map<string, TreeEntry>> =>
  Effect.map(git(repository, ["ls-tree", "-r", "-t", "-z", tree]), (raw) => {
    // oxlint-disable-next-line no-control-regex
    const rows = raw.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g)
    return new Map(rows.map(([, mode, id, path = ""]) => [path, entry(mode, id)]))
  })

/** Applies changes to the repository's `index`, which must be a private one, and gives its tree. */
export const writeChanges = Effect.fnUntraced(function* (repository: Repository, changes: ReadonlyArray<TreeChange>) {
  const lines = changes.map(({ path, before, after }) => `${after ?? before!.replaceAll(/\w/g, "0")}\t${path}`)
  yield* git(repository, ["update-index", "--add", "--replace", "-z", "--index-info"], terminated(lines))
  return yield* git(repository, ["write-tree"])
})

/** A tree, or else an empty one, with some changes. The repository's `index` must be a private one. */
export const treeWith = (
  repository: Repository,
  tree: string | undefined,
  changes: ReadonlyArray<TreeChange>,
): GitEffect<string> =>
  Effect.andThen(
    git(repository, ["read-tree", "--no-sparse-checkout", tree ?? "--empty"]),
    writeChanges(repository, changes),
  )

/** Merges into a tree what one commit changed, and nothing of its history. Text in conflict gets markers. */
export const mergeChange = Effect.fnUntraced(function* (repository: Repository, tree: string, commit: string) {
  // The tree is committed on the commit's own parent, so that git takes that parent as the merge base.
  const sibling = yield* commitTree(repository, tree, `${commit}^`, "What is merged so far")
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", sibling, commit]
  const { code, stdout } = yield* gitResult(repository, args, 1)
  const [merged = "", ...conflicts] = stdout.split("\0").filter(Boolean)
  // Git moves a file that is in a folder's way to `NAME~COMMIT`.
  return { tree: merged, clean: code === 0, conflicts: conflicts.map((file) => file.replace(/~[\da-f]{40,}$/, "")) }
})

/** How many lines of each of these files look like conflict markers. */
export const countMarkers = (
  repository: Repository,
  tree: string,
  files: ReadonlyArray<string>,
): GitEffect<(file: string) => number> => {
  const args = ["grep", "--no-color", "-aczE", "^(<{7,}|>{7,}|[|]{7,}|={7})([[:space:]]|$)", tree, "--", ...files]
  return Effect.map(gitResult(repository, args, 1), ({ stdout }) => {
    // oxlint-disable-next-line no-control-regex
    const counts = new Map(stdout.matchAll(/[^:]+:([^\0]+)\0(\d+)\n/g).map(([, file, count]) => [file, Number(count)]))
    return (file) => counts.get(file) ?? 0
  })
}
