/** `convoke undo`: takes a run's edits out of the working tree, and keeps them for `convoke merge`. */
import type { WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { relative, resolve } from "node:path"
import { isLandingOpen, settleLanding } from "../../git/landing/Transaction.ts"
import { listUndos } from "../../git/landing/Undos.ts"
import { checkSettled, refuse } from "../../git/repository/Git.ts"
import { takeBack } from "../../git/stored/TakeBack.ts"
import { realPath } from "../../host/Paths.ts"
import { Place } from "../../host/Place.ts"
import { reject } from "../../host/Rejected.ts"
import { gapsOf, historyOf, type RunEdits } from "./RunEdits.ts"
import { NO_COPY, sumUp } from "./Written.ts"

/** What an undo did. It takes back every file, or none. */
export interface Undone {
  /** The files that it changed, from the repository's root. */
  readonly files: ReadonlyArray<string>
  /** Where the edits are kept. */
  readonly branch: string | null
  /** The files that stopped it, and why. */
  readonly blocked: ReadonlyArray<{ readonly files: ReadonlyArray<string>; readonly reason: string }>
  /** The writes that it knows too little of to take back. */
  readonly warnings: ReadonlyArray<string>
}

const NOTHING: Undone = { files: [], branch: null, blocked: [], warnings: [] }

/** Finishes an undo that was killed, and gives what that took back. */
const settle = Effect.fnUntraced(function* ({ id, repository }: RunEdits) {
  if (!isLandingOpen(repository)) return NOTHING
  const before = yield* listUndos(repository, id)
  yield* settleLanding(repository)
  const finished = (yield* listUndos(repository, id))[before.length]
  return finished ? { ...NOTHING, files: finished.edits.files, branch: finished.edits.branch } : NOTHING
})

/** `keep` names files to leave as they are: from the working folder or, as messages name them, from the root. */
export const undoRun = Effect.fnUntraced(
  function* (run: RunEdits, keep: ReadonlyArray<string> = []): Effect.fn.Return<Undone, WorkspaceError, Place> {
    const { id, state, repository } = run
    if (state.status === "running") return yield* refuse(`Run ${id} is still running.`, `Wait, or: convoke stop ${id}`)
    yield* checkSettled(repository)
    const finished = yield* settle(run)
    const { applied: all, marks, undos, since } = yield* historyOf(run)
    const nothing = { ...NOTHING, warnings: yield* gapsOf(run, since) }
    if (all.length === 0) return { ...finished, warnings: nothing.warnings }

    const edited = new Set(all.flatMap(({ changes }) => changes.map(({ path }) => path)))
    const folder = realPath((yield* Place).folder)
    const kept = new Set<string>()
    for (const name of keep) {
      const path = [relative(repository.root, resolve(folder, name)), name].find((it) => edited.has(it))
      if (path === undefined)
        return yield* refuse(`Run ${id} has no edit of ${name}.`, `See: convoke diff ${id} --stat`)
      kept.add(path)
    }
    const { changes, unkept } = sumUp(all.flatMap((it) => it.changes.filter(({ path }) => !kept.has(path))))
    if (unkept.length > 0) return { ...nothing, blocked: [{ files: unkept, reason: NO_COPY }] }
    const outcome = yield* takeBack(repository, { run: id, number: undos.length + 1, applied: all, changes, marks })
    switch (outcome._tag) {
      case "TakenBack":
        return { ...nothing, files: outcome.files, branch: outcome.branch }
      case "Absent":
        return nothing
      case "Conflicted":
        return { ...nothing, blocked: [{ files: outcome.files, reason: "Later changes overlap the run's." }] }
      case "Stopped": {
        const changed = outcome.changed.map((file) => ({ files: [file], reason: "It changed during the undo." }))
        return { ...nothing, blocked: [...changed, ...outcome.refused] }
      }
    }
  },
  Effect.mapError(({ message }) => reject(message)),
)
