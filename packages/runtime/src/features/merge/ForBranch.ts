/** Gets a stored run's edits ready for a merge onto a branch. */
import { step } from "@convoke/core"
import type { PendingEdits } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { listUndos, type Undo } from "../../git/landing/Undos.ts"
import { tipOf } from "../../git/merging/OnBranch.ts"
import { findRepository } from "../../git/repository/Git.ts"
import { branchDeletions, updateRefs, withReplaced } from "../../git/repository/Refs.ts"
import { editsOf, standingCalls } from "../../git/stored/Unmerged.ts"
import { reject } from "../../host/Rejected.ts"
import type { Inspected } from "../../runs/stored/Archive.ts"

/** The agents' edits that an undo took back, if it took back nothing else. */
const partsOf = ({ edits: whole, memo }: Undo, undos: ReadonlyArray<Undo>, made: ReadonlyArray<PendingEdits>) => {
  const held = new Set(whole.replaces?.map(({ commit }) => commit))
  const parts = made.filter(({ commit }) => held.has(commit))
  const earlier = undos.filter(({ edits }) => held.has(edits.commit))
  const known = new Set([...withReplaced(parts), ...earlier.map(({ edits }) => edits)].map(({ commit }) => commit))
  const hasWriters = [memo, ...earlier.map((it) => it.memo)].some(({ writers = [] }) => writers.length > 0)
  return parts.length > 0 && !hasWriters && held.isSubsetOf(known) ? parts : undefined
}

/** Refuses a branch that cannot be used. Undone edits wait as one, and are taken apart again, so that each gets a commit. */
export const forBranch = Effect.fnUntraced(
  function* ({ id, state }: Inspected, branch: string, edits: ReadonlyArray<PendingEdits>) {
    const repository = yield* findRepository()
    yield* tipOf(repository, { run: id, branch }, edits)
    const undos = yield* listUndos(repository, id)
    const made = editsOf(standingCalls(state))
    const parts = new Map(undos.map((undo) => [undo.edits.commit, partsOf(undo, undos, made)]))
    const split = edits.filter(({ commit }) => parts.get(commit))
    const retire = Effect.flatMap(branchDeletions(repository, split), (commands) => updateRefs(repository, commands))
    return {
      edits: edits.flatMap((edit) => parts.get(edit.commit) ?? [edit]),
      whenAllLanded: split.length === 0 ? Effect.void : step("retire the undone edits", retire),
    }
  },
  Effect.mapError(({ message }) => reject(message)),
)
