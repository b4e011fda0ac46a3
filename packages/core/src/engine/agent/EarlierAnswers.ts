/**
 * Lets a reader that is about to run take an earlier answer whose looks hold on the files as they are now: one of its
 * own run that has missed a write, or one that another run offers.
 */
import * as Effect from "effect/Effect"
import type { Outcome, RunEvent } from "../../run/RunEvent.ts"
import type { LiveCall } from "../calls/Operation.ts"
import { Evidence, originId, type Sight } from "../replay/Evidence.ts"
import type { Digest } from "../replay/Identity.ts"
import type { Recorder } from "../replay/Recorder.ts"
import type { Watcher } from "../replay/Watcher.ts"
import * as LookCheck from "./LookCheck.ts"

/** How many offers are tried, besides those that equal calls have taken. */
const MAX_TRIED = 20

interface Answer {
  readonly outcome: Outcome
  readonly sight: Sight
}

export interface EarlierAnswers {
  /** Widens a call's hash to all that its model is given. `settled` is what the run's defaults have made of the call. */
  readonly keyOf: (hash: string, settled: ReadonlyArray<unknown>) => Effect.Effect<string>
  readonly take: (live: LiveCall, key: string) => Effect.Effect<Outcome | undefined>
  /** Call with a live result, so that later runs can find it. */
  readonly offer: (call: number, key: string, outcome: Outcome) => void
}

/** Whether all that the answer knows of the project came from its looks. */
const isReaders = ({ outcome, sight }: Answer): boolean =>
  outcome._tag === "Succeeded" && !outcome.edits && !outcome.lost && sight.isWatched && !sight.hasActed

/** The answer with that origin, among the events of a call that may have run more than once. */
const answerIn = (events: ReadonlyArray<RunEvent>, origin: string): Answer | undefined => {
  const evidence = new Evidence()
  for (const event of events) {
    evidence.apply(event)
    if (event._tag !== "CallFinished") continue
    const sight = evidence.sights.get(event.call)
    if (sight?.origin && originId(sight.origin) === origin) return { outcome: event.outcome, sight }
  }
  return undefined
}

export const make = (watcher: Watcher, recorder: Recorder, digest: Digest): EarlierAnswers => {
  const { looks, evidence } = watcher
  /** By key, how many calls have asked for offers. */
  const asked = new Map<string, number>()
  /** The origins that a call is trying now. An equal call passes over them. */
  const trying = new Set<string>()
  const looksHold = LookCheck.make(watcher)

  const holds = (call: number, answer: Answer, run?: string): Effect.Effect<boolean> =>
    isReaders(answer)
      ? looksHold(call, answer.sight.looks, answer.sight.isInCopy ? undefined : run)
      : Effect.succeed(false)
  const namesOldPath = ({ outcome, sight: { origin } }: Answer): boolean =>
    origin!.folder !== looks.root && JSON.stringify(outcome).includes(JSON.stringify(origin!.folder).slice(1, -1))

  const copy = (call: number, { outcome, sight }: Answer, from?: number): Outcome => {
    recorder.record({ _tag: "AnswerTaken", call, usage: sight.usage, origin: sight.origin, from })
    sight.looks.forEach((look, index) => recorder.record({ _tag: "Looked", call, index, look }))
    if (sight.sawMore) recorder.record({ _tag: "SawMore", call })
    return outcome
  }

  return {
    keyOf: (hash, settled) => Effect.map(looks.given, (given) => digest(JSON.stringify([hash, settled, given]))),
    take: Effect.fnUntraced(function* ({ call, takeStale, isAskedAgain }, key) {
      if (isAskedAgain) return undefined
      for (let record; (record = takeStale());) {
        const sight = evidence.sights.get(record.call)
        const answer = sight && { outcome: record.result!.outcome, sight }
        // Only a denial that is on the call's own record is tried again once the tool is permitted.
        if (answer && record.denials.length === 0 && (yield* holds(call, answer)))
          return copy(call, answer, record.call)
      }
      if (looks.offers === undefined) return undefined
      asked.set(key, (asked.get(key) ?? 0) + 1)
      for (const { origin, run, events } of yield* looks.offers(key, MAX_TRIED + asked.get(key)!)) {
        if (evidence.origins.has(origin) || trying.has(origin)) continue
        trying.add(origin)
        const answer = answerIn(yield* events, origin)
        const isTaken = answer !== undefined && !namesOldPath(answer) && (yield* holds(call, answer, run))
        trying.delete(origin)
        if (!isTaken) continue
        const outcome = copy(call, answer)
        recorder.record({ _tag: "AnswerOffered", call, hash: key, origin: answer.sight.origin! })
        return outcome
      }
      return undefined
    }),
    offer: (call, key, outcome) => {
      const sight = evidence.sights.get(call)
      if (!sight || !isReaders({ outcome, sight }) || sight.sawMore) return
      const origin = { run: looks.run, call, attempt: evidence.attempt, folder: looks.root }
      recorder.record({ _tag: "AnswerOffered", call, hash: key, origin })
    },
  }
}
