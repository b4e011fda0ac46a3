/** A stored run and its repository, as `diff` and `undo` need them. */
import { type Edits, type JournalError, RunState } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { listUndos } from "../../git/landing/Undos.ts"
import { findRepository, type Repository } from "../../git/repository/Git.ts"
import { withOwnIndex } from "../../git/repository/Scratch.ts"
import { landingsOf } from "../../git/stored/AppliedChanges.ts"
import { inFolder, type Place } from "../../host/Place.ts"
import { reject, type Rejected } from "../../host/Rejected.ts"
import { ignoredAmong } from "../../queue/wire/IgnoredPaths.ts"
import { Runs } from "../../runs/Runs.ts"
import type { Inspected } from "../../runs/stored/Archive.ts"
import { bringEdits } from "../../runs/stored/CarriedEdits.ts"
import type { Whereabouts } from "../../runs/stored/Copies.ts"
import { mergedRun } from "../../runs/stored/MergedRun.ts"
import { type Written, writtenIn } from "./Written.ts"

export interface RunEdits extends Inspected {
  /** Its `index` is a private one. */
  readonly repository: Repository
  readonly where: Whereabouts
  readonly forkedAt: number
  readonly written: Written
}

/**
 * Reads a run as it stands, in the working folder's copy of its project if there is one. A run of `convoke merge` stands
 * for the run that it merged.
 */
export const openRun = Effect.fnUntraced(function* (
  reference: string,
): Effect.fn.Return<RunEdits, Rejected | JournalError, Runs | Place | Scope.Scope> {
  const runs = yield* Runs
  const { id } = yield* runs.find(reference, true)
  const stored = yield* Stream.runHead(Stream.chunks(runs.follow(id, { outline: true })))
  const events = Option.getOrElse(stored, () => [])
  const state = RunState.fold(events)
  const merged = mergedRun(state)
  if (merged !== undefined) return yield* openRun(merged)
  if (state.started?.dryRun) return yield* reject(`Run ${id} was a dry run, which changes no file.`)
  // Until its attempt ends, only its own folder has all the edits.
  const where = yield* runs.locate(id, state.status === "running" ? false : undefined)
  const { folder } = where
  if (!existsSync(folder)) return yield* reject(`The folder of run ${id} is gone. Put it back at ${folder}`)
  const repository = yield* findRepository().pipe(
    inFolder(folder),
    Effect.mapError(() => reject(`Convoke keeps a run's edits in git, and git finds no repository at ${folder}.`)),
    Effect.flatMap((found) => Effect.mapError(withOwnIndex(found), ({ message }) => reject(message))),
  )
  if (state.status !== "running") yield* bringEdits(repository, { id, state }, where)
  const forkedAt = events.findLast((event) => event._tag === "AttemptStarted" && event.forkOf !== undefined)?.at ?? 0
  return { id, state, repository, where, forkedAt, written: writtenIn(events, state) }
})

/** What the run has in the working tree, oldest first, and what has been taken back. */
export const historyOf = Effect.fnUntraced(function* ({ id, state, repository, forkedAt, written }: RunEdits) {
  const edits = [...state.calls.values()].flatMap((call): ReadonlyArray<Edits> => (call.edits ? [call.edits] : []))
  const [{ landings, marks, marked }, undos] = yield* Effect.all(
    [landingsOf(repository, { run: id, edits, forkedAt }), listUndos(repository, id)],
    { concurrency: 2 },
  )
  const since = Math.max(forkedAt, undos.at(-1)?.memo.at ?? 0)
  const applied = [...landings, ...written.applied.filter(({ at }) => at > since)].toSorted((a, b) => a.at - b.at)
  return { applied, marks, marked, undos, since }
})

/** Says which writes since a time no diff or undo can cover: those of one call, or of any. */
export const gapsOf = Effect.fnUntraced(function* (
  { id, state, repository, written }: RunEdits,
  since: number,
  call?: number,
) {
  const isMeant = (it: { readonly call?: number | undefined }): boolean => call === undefined || it.call === call
  const unseen = written.unseen.flatMap((it) =>
    isMeant(it) && it.at > since && !it.path.startsWith("/") ? join(repository.root, it.path) : [],
  )
  const ignored =
    unseen.length === 0 ? [] : yield* ignoredAmong({ ...repository, index: undefined }, [...new Set(unseen)])
  const died = state.status === "running" ? undefined : written.open.find(isMeant)
  return [
    ...(ignored.length > 0 ? [`Git ignores ${ignored.join(", ")}, so what agents wrote there is not on record.`] : []),
    ...(died
      ? [`Call ${died.call} was writing when the run died. That write is not on record until: convoke resume ${id}`]
      : []),
  ]
})
