/** Takes a run's changes out of the working tree. That is a landing of their reverse, so it has a landing's guarantees. */
import type { Landing, Revision, WorkspaceError } from "@convoke/core/engine"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { basename } from "node:path"
import { land } from "../landing/Land.ts"
import { type Modes, modesOfDeleted, withMemo } from "../landing/LandingMemo.ts"
import { undoneBranch, undoRef } from "../landing/Undos.ts"
import { currentBranch, nests } from "../repository/Branch.ts"
import type { Repository } from "../repository/Git.ts"
import {
  type TreeChange,
  changesBetween,
  commitTree,
  entriesOf,
  mergeChange,
  reversed,
  revise,
  revisionOf,
  treeWith,
} from "../repository/Objects.ts"
import { deletions, keep, type Ref, updateRefs } from "../repository/Refs.ts"
import { overlay, UNCOMMITTED } from "../repository/Snapshot.ts"
import { type Applied, inLayers } from "./AppliedChanges.ts"

/** An undo to make. */
export interface Undoing {
  readonly run: string
  /** It is the run's first, its second, and so on. */
  readonly number: number
  /** Oldest first. */
  readonly applied: ReadonlyArray<Applied>
  /** Those of their changes that are to be taken back. */
  readonly changes: ReadonlyArray<TreeChange>
  /** The marks of the edits that landed. */
  readonly marks: ReadonlyArray<Ref>
}

/** Only `TakenBack` has changed anything. */
type Outcome =
  | { readonly _tag: "TakenBack"; readonly files: ReadonlyArray<string>; readonly branch: string }
  | { readonly _tag: "Absent" }
  | { readonly _tag: "Conflicted"; readonly files: ReadonlyArray<string> }
  | ({ readonly _tag: "Stopped" } & Landing)

/** The tree without those changes, and the files in which later changes are in the way. */
export const without = Effect.fnUntraced(function* (
  repository: Repository,
  head: string,
  from: string,
  all: ReadonlyArray<TreeChange>,
) {
  let tree = from
  const conflicts = new Set<string>()
  for (const layer of inLayers(all).toReversed()) {
    const changes = layer.filter(({ path }) => !conflicts.has(path))
    const entries = yield* entriesOf(repository, tree)
    if (changes.every(({ path, after }) => entries.get(path) === after)) {
      tree = yield* treeWith(repository, tree, changes.map(reversed))
      continue
    }
    const made = yield* treeWith(repository, tree, changes)
    const parent = yield* commitTree(repository, made, head, "As the run left these files")
    const commit = yield* commitTree(
      repository,
      yield* treeWith(repository, made, changes.map(reversed)),
      parent,
      "Undo",
    )
    const merged = yield* mergeChange(repository, tree, commit)
    for (const file of merged.conflicts) conflicts.add(file)
    tree = merged.tree
  }
  return { tree, conflicts: [...conflicts] }
})

/** The branch shows only the changes to files that were as committed. Any other may hold the user's own work. */
const publishable = Effect.fnUntraced(function* (
  repository: Repository,
  head: string,
  [undone, done]: readonly [string, string],
  changes: ReadonlyArray<TreeChange>,
) {
  if (undone === head && changes.every(({ before }) => before !== undefined)) return done
  const committed = yield* entriesOf(repository, head)
  const shown = changes.filter(({ path, before }) => before !== undefined && committed.get(path) === before)
  return yield* treeWith(repository, head, shown)
})

/** Commits what is taken back, and gives the commands that make it wait for a merge. */
const asOneEdit = Effect.fnUntraced(function* (
  repository: Repository,
  head: Revision,
  { run, number, applied, marks }: Undoing,
  [undone, done]: readonly [string, string],
  changes: ReadonlyArray<TreeChange>,
  modes: Modes,
) {
  const memo = {
    at: yield* Clock.currentTimeMillis,
    modes,
    startedOn: yield* currentBranch(repository),
    holds: marks.map(({ name }) => ({ branch: `convoke/${name.split("/")[2]}/landed`, commit: basename(name) })),
    writers: [...new Set(applied.flatMap(({ calls = [] }) => calls))],
  }
  const subject = `The undone edits of Convoke run ${run}`
  const after = yield* revise(repository, head, undone, UNCOMMITTED)
  const whole = yield* commitTree(repository, done, after.commit, withMemo(subject, memo))
  const shown = yield* publishable(repository, head.tree, [undone, done], changes)
  const tip = yield* commitTree(repository, shown, head.commit, subject)
  // They are safe from `git gc` before any file changes.
  yield* keep(repository, run, [whole, tip])

  const branch = undoneBranch(run, number)
  const refs = [`update ${undoRef(run, number)} ${whole}`, `update refs/heads/${branch} ${tip}`, ...deletions(marks)]
  return { after, whole, branch, refs }
})

/** If the working tree has none of the changes, they count as undone from now on. It writes no file. */
export const reclaim = Effect.fnUntraced(function* (
  repository: Repository,
  undoing: Undoing,
): Effect.fn.Return<boolean, WorkspaceError> {
  const head = yield* revisionOf(repository, "HEAD")
  const byPath = Map.groupBy(undoing.changes, ({ path }) => path)
  const now = yield* overlay(repository, head.tree, [...byPath.keys()])
  const { tree, conflicts } = yield* without(repository, head.commit, now, undoing.changes)
  if (byPath.size === 0 || conflicts.length > 0 || tree !== now) return false
  const changes = Array.from(byPath.values(), (all) => ({ ...all[0]!, after: all.at(-1)!.after }))
  const undone = yield* treeWith(repository, head.tree, changes.map(reversed))
  const done = yield* treeWith(repository, undone, changes)
  yield* updateRefs(repository, (yield* asOneEdit(repository, head, undoing, [undone, done], changes, {})).refs)
  return true
})

/** The repository's `index` must be a private one, in a scratch folder. */
export const takeBack = Effect.fnUntraced(function* (
  repository: Repository,
  undoing: Undoing,
): Effect.fn.Return<Outcome, WorkspaceError> {
  const { applied, changes: all } = undoing
  const head = yield* revisionOf(repository, "HEAD")
  const paths = new Set(all.map(({ path }) => path))
  const now = yield* overlay(repository, head.tree, [...paths])
  const { tree, conflicts } = yield* without(repository, head.commit, now, all)
  if (conflicts.length > 0) return { _tag: "Conflicted", files: conflicts }
  if (tree === now) return { _tag: "Absent" }

  const undone = yield* changesBetween(repository, tree, now)
  // The user has put a file where a folder is to come back, or the other way round.
  const inTheWay = undone.filter(({ path }) => !paths.has(path))
  if (inTheWay.length > 0)
    return { _tag: "Conflicted", files: [...paths].filter((path) => inTheWay.some((it) => nests(it.path, path))) }

  const modesNow = modesOfDeleted(repository.root, undone.map(reversed))
  const { after, whole, branch, refs } = yield* asOneEdit(repository, head, undoing, [tree, now], undone, modesNow)
  const modes = Object.assign({}, ...applied.toReversed().map((it) => it.modes))
  const landing = yield* land(repository, { commit: whole, tree: now }, after, [], { refs, modes })
  return landing.changed.length + landing.refused.length > 0
    ? { _tag: "Stopped", ...landing }
    : { _tag: "TakenBack", files: undone.map(({ path }) => path), branch }
})
