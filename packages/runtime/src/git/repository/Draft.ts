/** A tree that edits are merged into one after another. An edit to files that nothing else changed costs no process. */
import type { WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { git, type GitEffect, type Repository } from "./Git.ts"
import { type TreeChange, changesBetween, entriesOf, foldersOf, mergeChange, writeChanges } from "./Objects.ts"

/** What merging a commit would do to the draft, or else the tree with its conflicts. */
export type Trial =
  | { readonly _tag: "Clean"; readonly changes: ReadonlyArray<TreeChange> }
  | { readonly _tag: "Conflicted"; readonly tree: string; readonly conflicts: ReadonlyArray<string> }

/** A tree in the making. */
export interface Draft {
  /** `changes` are the commit's own. */
  readonly attempt: (commit: string, changes: ReadonlyArray<TreeChange>) => GitEffect<Trial>
  readonly apply: (changes: ReadonlyArray<TreeChange>) => void
  readonly tree: GitEffect<string>
}

const FOLDER = "040000"

/** Starts from a tree. The repository's `index` must be a private one. */
export const makeDraft = Effect.fnUntraced(function* (
  repository: Repository,
  start: string,
): Effect.fn.Return<Draft, WorkspaceError> {
  const entries = yield* entriesOf(repository, start)
  let written = start
  let unwritten: Array<TreeChange> = []

  const isPlain = ({ path, before }: TreeChange): boolean =>
    entries.get(path) === before &&
    (before !== undefined || foldersOf(path).every((folder) => entries.get(folder)?.startsWith(FOLDER) ?? true))

  const tree = Effect.gen(function* () {
    if (unwritten.length === 0) return written
    if (written === start) yield* git(repository, ["read-tree", "--no-sparse-checkout", start])
    written = yield* writeChanges(repository, unwritten)
    unwritten = []
    return written
  })

  return {
    tree,
    attempt: Effect.fnUntraced(function* (commit, changes): Effect.fn.Return<Trial, WorkspaceError> {
      if (changes.every(isPlain)) return { _tag: "Clean", changes }
      if (changes.every(({ path, after }) => entries.get(path) === after)) return { _tag: "Clean", changes: [] }
      const current = yield* tree
      const merged = yield* mergeChange(repository, current, commit)
      return merged.clean
        ? { _tag: "Clean", changes: yield* changesBetween(repository, current, merged.tree) }
        : { _tag: "Conflicted", ...merged }
    }),
    apply: (changes) => {
      for (const change of changes) {
        unwritten.push(change)
        entries.set(change.path, change.after)
      }
      for (const { path, after } of changes)
        if (after) for (const folder of foldersOf(path)) entries.set(folder, FOLDER)
    },
  }
})
