/** How much of a landing that was made elsewhere has reached this working tree, as it does by a commit and a pull. */
import type { Revision } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { git, type Repository } from "../repository/Git.ts"
import { changesBetween, changesOf, reversed, type TreeChange, treeWith } from "../repository/Objects.ts"
import { overlay } from "../repository/Snapshot.ts"
import { statsIn } from "./Patch.ts"
import { without } from "./TakeBack.ts"

const pathsOf = (changes: ReadonlyArray<TreeChange>): Set<string> => new Set(changes.map(({ path }) => path))

/** In how many lines a file differs between two trees. A binary one counts as one line. */
const distances = Effect.fnUntraced(function* (
  repository: Repository,
  tree: string,
  changes: ReadonlyArray<TreeChange>,
) {
  const other = yield* treeWith(repository, tree, changes)
  const raw = yield* git(repository, ["diff-tree", "-r", "-z", "--no-renames", "--numstat", tree, other])
  const counts = new Map(statsIn(raw).map(({ path, added, removed }) => [path, (added ?? 0) + (removed ?? 0) || 1]))
  return (path: string): number => counts.get(path) ?? 0
})

/** Of files with other changes at the landing's lines, those that are more like they were before it than after. */
const nearerToBefore = Effect.fnUntraced(function* (
  repository: Repository,
  tree: string,
  changes: ReadonlyArray<TreeChange>,
) {
  if (changes.length === 0) return []
  const toBefore = yield* distances(repository, tree, changes.map(reversed))
  const toAfter = yield* distances(repository, tree, changes)
  return changes.flatMap(({ path }) => (toBefore(path) < toAfter(path) ? path : []))
})

const deletedSince = Effect.fnUntraced(function* (repository: Repository, commit: string) {
  const commits = (yield* git(repository, ["rev-list", `${commit}..HEAD`])).split("\n").filter(Boolean)
  return pathsOf(commits.flatMap(yield* changesOf(repository, commits)).filter(({ after }) => after === undefined))
})

/** The landing's changes that have `arrived`, and the files that are `lacking` theirs. It needs a private `index`. */
export const arrivalOf = Effect.fnUntraced(function* (repository: Repository, head: Revision, landing: string) {
  const changes = (yield* changesOf(repository, [landing]))(landing)
  const paths = pathsOf(changes)
  const now = yield* overlay(repository, head.tree, [...paths])
  const shared = yield* git(repository, ["merge-base", head.commit, landing])
  const changed = pathsOf(yield* changesBetween(repository, shared, now))
  if (changed.isDisjointFrom(paths)) return { arrived: [], lacking: paths }

  // To land again changes only the files that lack something.
  const again = yield* without(repository, head.commit, now, changes.map(reversed))
  const conflicts = new Set(again.conflicts)
  const unclear = changes.filter(({ path }) => conflicts.has(path) && changed.has(path))
  const differing = pathsOf(yield* changesBetween(repository, now, again.tree)).union(conflicts)
  const absent = differing
    .difference(pathsOf(unclear))
    .union(new Set(yield* nearerToBefore(repository, now, unclear)))
    .intersection(paths)
  // A file that a commit has deleted is not missed.
  const lacking = absent.size === 0 ? absent : absent.difference(yield* deletedSince(repository, shared))
  return { arrived: changes.filter(({ path }) => changed.has(path) && !absent.has(path)), lacking }
})
