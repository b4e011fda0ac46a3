/**
 * What a branch may hold. An agent starts from a snapshot that has the user's untracked files, and `git push --all`
 * publishes every branch with all its history. So a branch gets commits of its own, on top of the user's HEAD.
 */
import type { Revision, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { join } from "node:path"
import { EMAIL, git, type GitEffect, type Repository } from "../repository/Git.ts"
import {
  type TreeChange,
  changesBetween,
  commitTree,
  type TreeEntry,
  mergeChange,
  reversed,
  revise,
  revisionOf,
  treeWith,
} from "../repository/Objects.ts"
import { withIndex } from "../repository/Scratch.ts"
import { UNCOMMITTED } from "../repository/Snapshot.ts"
import { copiesAmong } from "./BorrowedFiles.ts"
import type { Captured } from "./Capture.ts"
import type { Tenancy } from "./Tenancy.ts"

/** A commit with the user's uncommitted work, and the commit of theirs that it was made on. */
interface Origin {
  readonly snapshot: Revision
  readonly head: Revision
}

/** Gives nothing if the base has no uncommitted work in its history. */
export const originOf = Effect.fnUntraced(function* (
  repository: Repository,
  { base, head }: Pick<Tenancy, "base" | "head">,
): Effect.fn.Return<Origin | undefined, WorkspaceError> {
  if (head) return head.commit === base.commit ? undefined : { snapshot: base, head }
  const filters = ["--first-parent", "--fixed-strings", `--committer=<${EMAIL}>`, `--grep=${UNCOMMITTED}`]
  const found = yield* git(repository, [
    "rev-list",
    ...filters,
    base.commit,
    "--not",
    "--exclude=convoke/*",
    "--branches",
  ])
  if (found === "") return undefined
  const newestFirst = found.split("\n")
  return {
    snapshot: yield* revisionOf(repository, newestFirst[0]!),
    head: yield* revisionOf(repository, `${newestFirst.at(-1)}^`),
  }
})

const blobOf = (entry: TreeEntry): string => entry?.split(" ")[1] ?? ""

/** Files that no branch may show, each with its entry if that is known. */
export type Untracked = ReadonlyArray<{ readonly path: string; readonly after?: TreeEntry }>

/** The changes that show nothing of an untracked file: not an edit of one, nor a copy, nor its new name. */
export const withoutUntracked = Effect.fnUntraced(function* (
  repository: Repository,
  untracked: Untracked,
  [base, commit]: readonly [base: string, commit: string],
  changes: ReadonlyArray<TreeChange>,
) {
  const paths = new Set(untracked.map(({ path }) => path))
  const blobs = new Set(untracked.flatMap(({ after }) => blobOf(after) || []))
  if (changes.some(({ path, after }) => paths.has(path) && !after)) {
    const args = ["diff-tree", "-r", "-z", "-M", "-l0", "--diff-filter=R", "--name-status", base, commit]
    // oxlint-disable-next-line no-control-regex
    const renames = (yield* git(repository, args)).matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g)
    for (const [, from = "", to = ""] of renames) if (paths.has(from)) paths.add(to)
  }
  // Any two empty files are alike, and neither gives the other away.
  if (changes.some(({ after }) => blobs.has(blobOf(after))))
    blobs.delete(yield* git(repository, ["hash-object", "--stdin"], ""))
  return changes.filter(({ path, after }) => !paths.has(path) && !blobs.has(blobOf(after)))
})

/**
 * The commit for an agent's branch. If the edits do not need the user's uncommitted work, it has them alone, on top of
 * HEAD, so that plain `git merge` works, which would refuse to overwrite that work. If they do, it has them on a
 * commit of that work in just the tracked files that they change.
 */
export const tipFor = Effect.fnUntraced(function* (
  tenancy: Tenancy,
  { commit, base, message, files }: Omit<Captured, "isAsFollowed">,
): Effect.fn.Return<string, WorkspaceError> {
  const { worktree } = tenancy
  // One of these that the user has changed meanwhile is not in the base, and looks like a new file.
  const unlisted = [...tenancy.borrowed.files.map(({ path }) => path), ...(yield* copiesAmong(tenancy, files))]
  const editsUnlisted = !new Set(unlisted).isDisjointFrom(new Set(files))
  const origin =
    (yield* originOf(worktree, { ...tenancy, base })) ?? (editsUnlisted ? { snapshot: base, head: base } : undefined)
  if (origin === undefined) return commit
  const { snapshot, head } = origin
  const changed = (tree: string, changes: ReadonlyArray<TreeChange>): GitEffect<string> =>
    withIndex(worktree, join(worktree.gitDir, "convoke-index")).pipe(
      Effect.flatMap((own) => treeWith(own, tree, changes)),
      Effect.scoped,
    )

  const all = yield* changesBetween(worktree, snapshot.tree, commit)
  const listed = (yield* changesBetween(worktree, head.tree, snapshot.tree)).filter(({ before }) => !before)
  const untracked = [...listed, ...unlisted.map((path) => ({ path }))]
  const shown = yield* withoutUntracked(worktree, untracked, [snapshot.tree, commit], all)
  const isWhole = shown.length === all.length
  const told = isWhole
    ? message
    : `${message}\nIts edits to untracked files are left out. \`convoke merge\` lands them too.`
  const change =
    isWhole && snapshot.commit === base.commit
      ? commit
      : yield* commitTree(worktree, yield* changed(snapshot.tree, shown), snapshot.commit, told)
  const { tree, clean } = yield* mergeChange(worktree, head.tree, change)
  if (clean && tree !== head.tree) return yield* commitTree(worktree, tree, head.commit, told)

  const needed = shown.map(reversed)
  const parent = yield* revise(
    worktree,
    head,
    yield* changed(head.tree, needed),
    "Your uncommitted changes to these files",
  )
  return yield* commitTree(worktree, yield* changed(parent.tree, shown), parent.commit, told)
})
