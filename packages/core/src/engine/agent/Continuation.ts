/** Decides what an agent that was stopped goes on from. Turns are read from the journal, so none stays in memory. */
import * as Effect from "effect/Effect"
import { type Backend, BackendError, type Turns } from "../../ports/Backend.ts"
import type { Journal } from "../../ports/Journal.ts"
import type { Checkout } from "../../ports/Workspace.ts"
import type { AgentCall } from "../../workflow/Engine.ts"
import type { Recorder } from "../replay/Recorder.ts"
import * as Progress from "./Progress.ts"
import { restartNote } from "./RestartNote.ts"

export interface ProgressServices {
  readonly recorder: Recorder
  readonly journal: Journal["Service"]
  /** Whether the journal has a try of this call. */
  readonly hasTried: (call: number) => boolean
}

/** What a conversation opens with. */
export interface Opening extends Pick<Turns, "earlier" | "restart"> {
  readonly prompt: string
  /** Whether the agent starts over now, or has done so before. */
  readonly isRestarted: boolean
  /** Call after recording each `TryStarted`. */
  readonly begin: () => void
}

/** A journal that cannot be read fails the call, and is no reason to pay for its turns again. */
export const progressOf = (
  { recorder, journal }: ProgressServices,
  call: number,
): Effect.Effect<Progress.Progress, BackendError> =>
  Effect.mapBoth(
    Effect.andThen(recorder.stored, () => journal.readCall(call)),
    {
      onSuccess: Progress.fold,
      onFailure: ({ message }) => new BackendError({ kind: "rejected", message }),
    },
  )

interface Placed {
  readonly call: number
  readonly agent: AgentCall
  readonly backend: Backend
  /** The worktree that the agent now has, if it is isolated. */
  readonly checkout: Checkout | undefined
}

/** An agent goes on if it can, or else starts over with a note. If its earlier tries are of no use, it starts afresh. */
export const openingFor = (
  services: ProgressServices,
  { call, agent: { prompt, label }, backend, checkout }: Placed,
  stored: Progress.Progress,
): Opening => {
  const { recorder } = services
  const hasBegun = Progress.hasBegun(stored)
  // Turns are of no use without the files that they speak of.
  const lacksFiles = hasBegun && !stored.isDeadEnd && checkout !== undefined && !checkout.isRestored
  if (lacksFiles) {
    const text = `Agent "${label}" starts afresh, as the worktree of its earlier try cannot be made again.`
    recorder.record({ _tag: "Noted", level: "warning", text, call })
  }
  const isAfresh = stored.isDeadEnd || lacksFiles
  if (isAfresh) recorder.record({ _tag: "CallReset", call })
  const progress = isAfresh ? Progress.none() : stored
  Progress.moveTo(progress, checkout?.tenure)

  const startsOver = hasBegun && !isAfresh && (!backend.continues || progress.entries.length === 0)
  const note = startsOver ? restartNote(progress) : progress.note
  let isUnrecorded = startsOver
  const recordRestart = (added: string): string => {
    isUnrecorded = false
    recorder.record({ _tag: "AgentRestarted", call, note: added })
    return prompt + added
  }
  return {
    prompt: prompt + note,
    earlier: startsOver ? [] : progress.entries,
    isRestarted: startsOver || progress.isRestarted,
    begin: () => void (isUnrecorded && recordRestart(note)),
    restart: Effect.map(progressOf(services, call), (latest) => recordRestart(restartNote(latest))),
  }
}
