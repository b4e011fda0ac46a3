/**
 * What each undo of a run took back. `refs/convoke/RUN/undos/N` has it as one edit, from the files after the undo to
 * those before. That edit waits on a branch like any other, so a merge lands it again with no conflict to settle twice.
 */
import type { PendingEdits, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { basename } from "node:path"
import { git, type Repository } from "../repository/Git.ts"
import { type TreeChange, changesOf } from "../repository/Objects.ts"
import { listRefs } from "../repository/Refs.ts"
import { type Memo, memosOf } from "./LandingMemo.ts"

export interface Undo {
  readonly edits: PendingEdits & { readonly undone: true }
  readonly changes: ReadonlyArray<TreeChange>
  readonly memo: Memo
}

export const undoRef = (run: string, number: number): string => `refs/convoke/${run}/undos/${number}`

export const undoneBranch = (run: string, number: number): string =>
  `convoke/${run}/undone${number > 1 ? `.${number}` : ""}`

/** No call's branch has such a name, as those start with a number. */
export const isUndoneBranch = (branch: string): boolean => basename(branch).startsWith("undone")

/** Oldest first. */
export const listUndos = Effect.fnUntraced(function* (
  repository: Repository,
  run: string,
): Effect.fn.Return<ReadonlyArray<Undo>, WorkspaceError> {
  const records = yield* listRefs(repository, "--sort=version:refname", `refs/convoke/${run}/undos/`)
  if (records.length === 0) return []
  const commits = records.map(({ commit }) => commit)
  const [memos, changesIn] = [yield* memosOf(repository, commits), yield* changesOf(repository, commits)]
  const bases = (yield* git(repository, ["rev-parse", ...commits.map((commit) => `${commit}^`)])).split("\n")
  return records.map(({ name, commit }, index): Undo => {
    const [memo, changes] = [memos.get(commit)!, changesIn(commit)]
    const edits = {
      branch: undoneBranch(run, Number(basename(name))),
      commit,
      base: bases[index]!,
      files: changes.map(({ path }) => path),
      startedOn: memo.startedOn!,
      replaces: memo.holds ?? [],
    }
    return { edits: { ...edits, call: 0, label: "undone edits", undone: true }, changes, memo }
  })
})
