/**
 * Finds out who changes the files. They are surveyed before and after each act, so a change is the run's own exactly if
 * an act that could have made it was in flight.
 */
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Semaphore from "effect/Semaphore"
import type { Looks } from "../../ports/Looks.ts"
import { type Act, type FileChange, GIT_STATE } from "../../run/Look.ts"
import type { Evidence } from "./Evidence.ts"
import type { Recorder } from "./Recorder.ts"

/** Steps can come by the thousand, so those that end within this time share a survey. */
const SHARED_SURVEY_DELAY = "200 millis"

/** The changes, each with the acts that may have made it. */
const attributed = (changes: ReadonlyArray<FileChange>, acts: ReadonlyArray<Act>): Array<FileChange> =>
  changes.map((change) => {
    const naming = acts.filter(({ paths }) => paths?.includes(change.path))
    const suspects = naming.length > 0 ? naming : acts.filter(({ paths }) => paths === undefined)
    return suspects.length === 0 ? change : { ...change, by: [...new Set(suspects.flatMap(({ call }) => call ?? []))] }
  })

export interface Surveyor {
  /** Surveys all the files now. */
  readonly survey: Effect.Effect<void>
  /** Surveys these files now, and perhaps no others. */
  readonly surveyOf: (paths: ReadonlyArray<string>) => Effect.Effect<void>
  /** Surveys them all, unless they have been in this run. */
  readonly ready: Effect.Effect<void>
  /** Records the start of an act, and gives what to run at its end. */
  readonly begin: (act: Act, opaque?: true) => Effect.Effect<{ readonly end: Effect.Effect<void> }>
  /** Call before a look. The function that it gives tells whether an act has been in flight since. */
  readonly overlap: () => () => boolean
  /** Runs work that may change any file, at next to no cost, and without telling which call changed what. */
  readonly duringAny: <A, E, R>(work: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
  /** The files that the run has changed, in that attempt or a later one. */
  readonly changedSince: (attempt: number) => Effect.Effect<ReadonlyArray<string>>
  /** Run as the attempt ends, once its calls have. */
  readonly close: Effect.Effect<void>
}

export type Fork = <A>(effect: Effect.Effect<A>) => Fiber.Fiber<A>

interface OpenAct extends Act {
  /** How many pieces of work are in it. */
  users: number
}

export const make = (looks: Looks, evidence: Evidence, recorder: Recorder, fork: Fork): Surveyor => {
  // Acts that died with an earlier attempt are over, and the next survey finds what they did.
  const acts = new Set<OpenAct>(evidence.acts.map((act) => ({ ...act, users: 0 })))
  for (const { paths } of acts) looks.expectWrite?.(paths)
  const turn = Semaphore.makeUnsafe(1)
  let [begun, done, started] = [0, 0, 0]
  /** The act of the steps that say nothing of what they change. */
  let shared: OpenAct | undefined
  let delayed: Fiber.Fiber<void> | undefined

  /** A file of the workflow's own counts like any other once a call has written it by name. */
  const isWorkedOn = (file: string): boolean =>
    acts.values().some(({ paths }) => paths?.includes(file)) || evidence.changes.some(({ path }) => path === file)

  /** With `only`, the files that this act names are enough. */
  const surveyNow = Effect.fnUntraced(function* (only?: OpenAct) {
    const number = only ? done : ++begun
    const over = [...acts].filter((act) => act.users === 0 && (only === undefined || act === only))
    if (shared && over.includes(shared)) shared = undefined
    const { delta, changes: found } = yield* looks.survey(evidence.known, only?.paths)
    const all = [...acts]
    const changes = found.filter(({ path }) => !looks.isOwn?.(path) || isWorkedOn(path))
    for (const act of over) acts.delete(act)
    done = number
    if (over.length + changes.length + Object.keys(delta).length === 0) return
    const open = [...acts].map(({ call, paths }) => ({ call, paths }))
    recorder.record({ _tag: "FilesSurveyed", delta, changes: attributed(changes, all), open })
  })
  const unless = (isDone: () => boolean): Effect.Effect<void> =>
    isDone() ? Effect.void : turn.withPermit(Effect.suspend(() => (isDone() ? Effect.void : surveyNow())))
  /** Any survey that begins from now on will do, so those who wait together share one. */
  const survey = Effect.suspend(() => {
    const wanted = begun + 1
    return unless(() => done >= wanted)
  })
  const ready = Effect.suspend(() => unless(() => evidence.known.size > 0))
  const surveyFor = (act: OpenAct): Effect.Effect<void> =>
    Effect.andThen(ready, turn.withPermit(Effect.suspend(() => surveyNow(act))))

  const begin: Surveyor["begin"] = (given, opaque) => {
    if (given.paths || opaque) looks.expectWrite?.(given.paths)
    const act = { ...given, users: 1 }
    const around = act.paths ? surveyFor(act) : survey
    return Effect.map(around, () => {
      acts.add(act)
      started++
      recorder.record({ _tag: "Acted", ...given, opaque })
      return { end: Effect.suspend(() => (act.users--, around)) }
    })
  }

  /** Until something has looked, no change matters, unless a resume has a finished step that it may have come before. */
  const matters = (): boolean => evidence.known.size > 0 || evidence.attempt > 1
  const join = (): OpenAct => {
    if (shared === undefined) {
      acts.add((shared = { users: 0 }))
      if (matters()) recorder.record({ _tag: "Acted" })
    }
    started++
    shared.users++
    return shared
  }
  const surveyIfActed = Effect.suspend(() => (acts.size > 0 && evidence.known.size > 0 ? survey : Effect.void))
  const leaveShared = (act: OpenAct): Effect.Effect<void> =>
    Effect.sync(() => {
      act.users--
      const start = Effect.suspend(() => ((delayed = undefined), surveyIfActed))
      if (begun > 0) delayed ??= fork(Effect.delay(start, SHARED_SURVEY_DELAY))
    })

  return {
    survey,
    surveyOf: (paths) => surveyFor({ paths, users: 0 }),
    ready,
    begin,
    overlap: () => {
      const [before, wasBusy] = [started, acts.values().some(({ users }) => users > 0)]
      return () => wasBusy || started > before
    },
    duringAny: (work) =>
      Effect.suspend(() => {
        const inShared = (body: typeof work) => Effect.acquireUseRelease(Effect.sync(join), () => body, leaveShared)
        return shared || !matters()
          ? inShared(work)
          : Effect.andThen(survey, inShared(Effect.andThen(recorder.stored, work)))
      }),
    changedSince: (attempt) =>
      Effect.map(surveyIfActed, () => {
        const own = evidence.changes.filter((it) => it.by && it.path !== GIT_STATE && it.attempt >= attempt)
        return [...new Set(own.map(({ path }) => path))]
      }),
    close: Effect.suspend(() => (delayed?.interruptUnsafe(), surveyIfActed)),
  }
}
