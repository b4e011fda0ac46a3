/** A run's edits go with its journal, to any copy of its project. */
import type { JournalError, RunState } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { findRepository, git, type Repository } from "../../git/repository/Git.ts"
import { keptRef, runOf } from "../../git/repository/Refs.ts"
import { bringRun } from "../../git/stored/BringRun.ts"
import { savedFolder, saveEdits } from "../../git/stored/SavedEdits.ts"
import { editsOf, hadWorktrees } from "../../git/stored/Unmerged.ts"
import { inFolder, Place } from "../../host/Place.ts"
import { reject, type Rejected } from "../../host/Rejected.ts"
import type { Store } from "../../journal/Store.ts"
import type { Whereabouts } from "./Copies.ts"
import { mergedRun } from "./MergedRun.ts"

interface Stored {
  readonly id: string
  readonly state: RunState.RunState
}

const allEdits = ({ calls }: RunState.RunState) => [...calls.values()].flatMap(({ edits }) => edits ?? [])

/** A fork has the edits of earlier runs too, and a merge changes the refs of the run that it merges. */
const runsBehind = ({ id, state }: Stored): ReadonlySet<string> =>
  new Set([mergedRun(state) ?? id, ...allEdits(state).map(runOf)])

/** Saves the edits once an attempt has ended. If that fails, the repository still has them. */
export const saveRun = Effect.fnUntraced(function* (store: Store, run: Stored) {
  const { id, state } = run
  if (state.started?.dryRun || !(hadWorktrees(state) || state.hasWritten || mergedRun(state))) return
  const [repository, place] = [yield* findRepository(), yield* Place]
  const changes = state.hasWritten ? (yield* store.surveys(id)).flatMap((survey) => survey.changes) : []
  const journaled = {
    commits: allEdits(state).map(({ commit }) => commit),
    written: changes.flatMap(({ by, kept }) => (by?.length ? [kept?.before, kept?.after] : [])),
  }
  for (const each of runsBehind(run)) yield* saveEdits(repository, each, savedFolder(each, place), journaled)
}, Effect.ignore())

/** Gives a repository the run's edits that it lacks, or says why it cannot have them. */
export const bringEdits = Effect.fnUntraced(function* (
  repository: Repository,
  run: Stored,
  { movedFrom }: Whereabouts,
): Effect.fn.Return<void, Rejected, Place> {
  const { id, state } = run
  const cannot = (why: string) => reject(`The edits of run ${id} cannot be brought to ${repository.root}. ${why}`)
  const edits = allEdits(state).filter(({ branch }) => branch.startsWith("convoke/"))
  for (const each of runsBehind(run)) {
    const own = edits.filter((edit) => runOf(edit) === each)
    yield* Effect.mapError(bringRun(repository, each, own, movedFrom), ({ message }) => cannot(message))
  }
  const newest = editsOf([...state.calls.values()]).findLast((edit) => runOf(edit) === id)
  if (newest === undefined || state.started?.dryRun) return
  if (yield* Effect.isFailure(git(repository, ["show-ref", "--verify", keptRef(id, newest.commit)])))
    return yield* cannot("They were not saved with the journal, and the repository that it worked in is gone.")
})

/** A resume goes on without edits whose repository is gone, as it may never need them. */
export const bringForResume = Effect.fnUntraced(function* (
  inspect: Effect.Effect<Stored, Rejected | JournalError>,
  id: string,
  where: Whereabouts,
) {
  const { folder, movedFrom } = where
  if (movedFrom === undefined && !existsSync(savedFolder(id, yield* Place))) return
  const repository = yield* Effect.orElseSucceed(findRepository().pipe(inFolder(folder)), () => undefined)
  if (repository === undefined) return
  const bring = bringEdits(repository, yield* inspect, where)
  yield* movedFrom !== undefined && existsSync(movedFrom) ? bring : Effect.ignore(bring)
})
