/** What a stored run still has in its repository. */
import type { PendingEdits, RunState } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { projectRoot } from "../../host/Folders.ts"
import { Place } from "../../host/Place.ts"
import { Warnings } from "../../host/Warnings.ts"
import { listUndos } from "../landing/Undos.ts"
import { findRepository } from "../repository/Git.ts"
import { listUnfinished, recoverWorktrees } from "../worktrees/Unfinished.ts"
import { type OffBranch, stillWaiting } from "./StoredRefs.ts"

const returned = ({ status }: RunState.RunState): boolean => status === "completed" || status === "partial"

/** The calls of the latest attempt and, if that was cut short, the earlier calls whose labels it never reached. */
export const standingCalls = (state: RunState.RunState): ReadonlyArray<RunState.CallState> => {
  const calls = [...state.calls.values()]
  const latest = new Map(calls.toSorted((a, b) => a.attempt - b.attempt).map(({ label, attempt }) => [label, attempt]))
  return calls.filter(({ label, attempt }) => attempt === (returned(state) ? state.attempt : latest.get(label)))
}

/** Edits that were only kept, or simulated, have no branch of ours. Of a conversation's, only the latest count. */
export const editsOf = (calls: ReadonlyArray<RunState.CallState>): Array<PendingEdits> => {
  const seen = new Set(calls.flatMap(({ edits }) => edits?.replaces ?? []).map(({ branch }) => branch))
  const isNew = (branch: string): boolean => seen.size < seen.add(branch).size
  return calls.flatMap(({ id, label, edits }) =>
    edits?.branch.startsWith("convoke/") && isNew(edits.branch) ? [{ ...edits, call: id, label }] : [],
  )
}

/** A run's edits that are not in the working tree. */
export interface LeftEdits {
  /** Those of agents that answered, and all that an undo took back as one, which `convoke merge` lands. */
  readonly unmerged: ReadonlyArray<PendingEdits & OffBranch & { readonly undone?: true }>
  /** Those of agents that failed or were stopped, which land only if they are asked for by name. */
  readonly unfinished: ReadonlyArray<PendingEdits & OffBranch>
}

export const NO_EDITS: LeftEdits = { unmerged: [], unfinished: [] }

export const hadWorktrees = ({ calls, started }: RunState.RunState): boolean =>
  !started?.dryRun && calls.values().some(({ isolated }) => isolated)

const leftBy = Effect.fnUntraced(function* (
  run: string,
  state: RunState.RunState,
  calls: ReadonlyArray<RunState.CallState>,
): Effect.fn.Return<LeftEdits, never, Place> {
  if (!(hadWorktrees(state) || state.hasWritten) || !existsSync(join(projectRoot(yield* Place), ".git")))
    return NO_EDITS
  const [kept, undos] = yield* findRepository().pipe(
    Effect.flatMap((it) => Effect.all([listUnfinished(it, run), listUndos(it, run)], { concurrency: 2 })),
    Effect.orElseSucceed(() => {
      const tries = [...state.calls.values()].flatMap(({ id, unfinished }) =>
        unfinished.map((it) => ({ ...it, call: id })),
      )
      return [tries, []] as const
    }),
  )
  const shelved = kept.map((edits) => ({ ...edits, label: state.calls.get(edits.call)?.label ?? `call ${edits.call}` }))
  const all = [...undos.map(({ edits }) => edits), ...editsOf(calls), ...shelved]
  const branches = new Set(shelved.map(({ branch }) => branch))
  const waiting = all.length === 0 ? [] : yield* stillWaiting(all)
  return {
    ...NO_EDITS,
    ...Object.groupBy(waiting, ({ branch }) => (branches.has(branch) ? "unfinished" : "unmerged")),
  }
})

/** What still waits, of a run's standing calls and of all its unfinished tries. The `Place` must be the run's own. */
export const leftEdits = (run: string, state: RunState.RunState): Effect.Effect<LeftEdits, never, Place> =>
  leftBy(run, state, hadWorktrees(state) ? standingCalls(state) : [])

/** Whether a run that is not live has edits that would be lost with it, counting those in a killed attempt's worktrees. */
export const holdsEdits = Effect.fnUntraced(function* (run: string, state: RunState.RunState) {
  let isUnsure = false
  yield* Effect.provideService(recoverWorktrees(run), Warnings, () => (isUnsure = true))
  // After an attempt that was cut short, a resume may yet reuse any earlier edits.
  const calls = returned(state) ? standingCalls(state) : [...state.calls.values()]
  const { unmerged, unfinished } = yield* leftBy(run, state, calls)
  return isUnsure || unmerged.length + unfinished.length > 0
})
