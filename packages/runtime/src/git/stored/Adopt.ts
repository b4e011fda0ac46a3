/**
 * Gives a copy of a project the refs of edits that are new to it. What has become of the others there is its own affair.
 * An edit that has landed elsewhere waits here, unless the copy's files have it.
 */
import type { Edits, Revision, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { basename, dirname } from "node:path"
import { git, gitResult, refuse, type Repository } from "../repository/Git.ts"
import {
  asLines,
  changesOf,
  commitTree,
  messagesOf,
  reversed,
  revise,
  revisionOf,
  type TreeChange,
  treeWith,
} from "../repository/Objects.ts"
import { branchDeletions, keptRef, listRefs, markRef, updateRefs } from "../repository/Refs.ts"
import { UNCOMMITTED } from "../repository/Snapshot.ts"
import { arrivalOf } from "./Arrival.ts"
import { isLasting, kindOf, type RunRefs } from "./SavedEdits.ts"

/** A run's refs here and elsewhere, and the edits in its journal. */
export interface Adoption {
  readonly run: string
  readonly own: RunRefs
  readonly offered: RunRefs
  readonly edits: ReadonlyArray<Edits>
}

const WALK = ["rev-list", "--stdin", "--parents", "--topo-order", "--reverse", "--objects", "--missing=print"]

const areRooted = (repository: Repository, ids: ReadonlyArray<string>) =>
  Effect.map(
    gitResult(repository, ["rev-list", "--quiet", "--stdin"], 128, asLines([...ids, "^HEAD"])),
    ({ code }) => code === 0,
  )

/** The objects that are not here, or that build on a commit which is not. Git stops at the first, so this halves the list. */
const rootlessAmong = Effect.fnUntraced(function* (
  repository: Repository,
  ids: ReadonlyArray<string>,
): Effect.fn.Return<ReadonlyArray<string>, WorkspaceError> {
  if (yield* areRooted(repository, ids)) return []
  if (ids.length === 1) return ids
  const halves = [ids.slice(0, ids.length >> 1), ids.slice(ids.length >> 1)]
  return (yield* Effect.forEach(halves, (half) => rootlessAmong(repository, half))).flat()
})

/**
 * The commits that HEAD lacks, and those of the objects that lack a file or a parent. Git allows no ref to one of those.
 * Only the `needed` ones must have their parents: another checkout may have landed them on a commit that it alone has.
 */
const examine = Effect.fnUntraced(function* (
  repository: Repository,
  all: ReadonlyArray<string>,
  needed: ReadonlyArray<string>,
) {
  if (!(yield* areRooted(repository, needed)))
    return yield* refuse(
      "This clone lacks the commit that they were made on.",
      "Fetch it: in a shallow clone, with git fetch --unshallow.",
    )
  const rootless = new Set(yield* rootlessAmong(repository, all))
  const ids = asLines([...all.filter((id) => !rootless.has(id)), "^HEAD"])
  const walk = (...flags: Array<string>) => git(repository, [...WALK, ...flags], ids)
  const missing = new Set((yield* walk()).matchAll(/^\?(\w+)$/gm).map(([, id]) => id))
  const commits = (yield* walk("--filter=object:type=commit", "--filter-provided-objects"))
    .split("\n")
    .filter((line) => /^\w/.test(line))
    .map((line) => line.split(" ") as [string, ...Array<string>])
  const unmerged = new Set(commits.map(([commit]) => commit))
  const broken = new Set(rootless)
  const changes = yield* changesOf(repository, missing.size === 0 ? [] : [...unmerged])
  for (const [commit, ...parents] of commits)
    if (parents.some((it) => broken.has(it)) || changes(commit).some(({ after }) => missing.has(after?.split(" ")[1])))
      broken.add(commit)
  return { unmerged, broken, rootless, isWhole: missing.size === 0 }
})

/** A commit with the same message, and the same changes or `only` some, on top of HEAD. */
const remade = Effect.fnUntraced(function* (
  repository: Repository,
  head: Revision,
  commit: string,
  only?: ReadonlyArray<TreeChange>,
) {
  const changes = only ?? (yield* changesOf(repository, [commit]))(commit)
  const before = yield* revise(
    repository,
    head,
    yield* treeWith(repository, head.tree, changes.map(reversed)),
    UNCOMMITTED,
  )
  const { message } = (yield* messagesOf(repository, [commit])).get(commit)!
  return yield* commitTree(repository, yield* treeWith(repository, before.tree, changes), before.commit, message)
})

const isOnBranch = (repository: Repository, commit: string) =>
  Effect.map(
    listRefs(repository, "--count=1", `--contains=${commit}`, "refs/heads/", "refs/remotes/"),
    (found) => found.length > 0,
  )

/** The repository must have the objects, and a private `index`. */
export const adopt = Effect.fnUntraced(function* (
  repository: Repository,
  { run, own, offered, edits }: Adoption,
): Effect.fn.Return<void, WorkspaceError> {
  const head = yield* revisionOf(repository, "HEAD")
  const lacking = [...offered].filter(([name]) => !own.has(name))
  const isNew = (commit: string): boolean => !own.has(keptRef(run, commit))
  const ofKind = (...kinds: Array<string>) => lacking.filter(([name]) => kinds.includes(kindOf(name)))
  const known = new Set(own.entries().flatMap(([name, id]) => (isLasting(name) ? [id] : [])))
  const tries = ofKind("tries").filter(([, commit]) => !known.has(commit))
  const newEdits = edits.filter(({ commit }) => isNew(commit) && offered.has(keptRef(run, commit)))
  const needed = [...newEdits.map(({ commit }) => commit), ...tries.map(([, commit]) => commit)]
  const { unmerged, broken, rootless, isWhole } = yield* examine(repository, [...new Set(offered.values())], needed)
  const wholeFor = (commit: string) => (broken.has(commit) ? remade(repository, head, commit) : Effect.succeed(commit))
  const refs = new Map<string, string>()

  // A `kept` or `discarded` ref matters by its name alone, so one whose commit is incomplete can point at HEAD.
  for (const [name, id] of ofKind("kept", "discarded"))
    if (isNew(basename(name))) refs.set(name, broken.has(id) ? head.commit : id)
  for (const [name, id] of ofKind("held", "made", "onto", "received", ...(isWhole ? ["files"] : [])))
    if (!broken.has(id)) refs.set(name, id)

  const marks = ofKind("landed", "committed").filter(([name, id]) => isNew(basename(name)) && !rootless.has(id))
  const filesOf = new Map(edits.map(({ commit, files }) => [commit, files]))
  for (const [commit, same] of Map.groupBy(marks, ([, id]) => id)) {
    const names = same.map(([name]) => name)
    const mark = (some: ReadonlyArray<string>, here: string): void => some.forEach((name) => refs.set(name, here))
    if (kindOf(names[0]!) === "committed") {
      if (yield* isOnBranch(repository, commit)) mark(names, yield* wholeFor(commit))
      continue
    }
    const { arrived, lacking: left } = yield* arrivalOf(repository, head, commit)
    if (arrived.length === 0) continue
    if (left.size === 0) {
      mark(names, yield* wholeFor(commit))
      continue
    }
    // An edit waits while a file lacks its part. The rest has a mark of its own, by which an undo finds it.
    const part = yield* remade(repository, head, commit, arrived)
    const whole = names.filter((name) => filesOf.get(basename(name))?.every((file) => !left.has(file)))
    mark([...whole, keptRef(run, part), `${dirname(names[0]!)}/${part}`], part)
  }

  const branches = new Map<string, string>()
  for (const [name, id] of tries) {
    refs.set(name, yield* wholeFor(id))
    const branch = `convoke/${run}/unfinished/${basename(name)}`
    if (offered.has(`refs/heads/${branch}`)) branches.set(branch, offered.get(`refs/heads/${branch}`)!)
  }

  // A branch shows none of the user's uncommitted work, so that of an edit which was made on top of some is empty.
  const empty = yield* commitTree(repository, head.tree, head.commit, `These edits land with: convoke merge ${run}`)
  const wasUndone = offered.keys().some((name) => kindOf(name) === "undos")
  const replaced = new Set(edits.flatMap(({ replaces = [] }) => replaces).map(({ commit }) => commit))
  for (const edit of newEdits) {
    const fates = (["landed", "committed", "discarded"] as const).map((fate) => markRef(fate, edit))
    if (fates.some((mark) => refs.has(mark))) continue
    const isOut = !replaced.has(edit.commit) && (wasUndone || fates.some((mark) => offered.has(mark)))
    const tip =
      offered.get(`refs/heads/${edit.branch}`) ?? (isOut ? (unmerged.has(edit.base) ? empty : edit.commit) : "")
    if (tip !== "") branches.set(edit.branch, tip)
  }
  // A call that has run again has the branch of its earlier edits, unless the user has taken that over.
  const mayMove = new Set(
    yield* branchDeletions(
      repository,
      Array.from(branches.keys(), (branch) => ({ branch })),
    ),
  )
  for (const [branch, tip] of branches) {
    const name = `refs/heads/${branch}`
    if (!own.has(name) || mayMove.has(`delete ${name}`)) refs.set(name, broken.has(tip) ? empty : tip)
  }
  yield* updateRefs(
    repository,
    Array.from(refs, ([name, id]) => `update ${name} ${id}`),
  )
})
