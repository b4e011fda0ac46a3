/**
 * Tells whether an earlier answer's looks hold on the files as they are now. The calls of a fan-out share one survey, and
 * repeat only what a change since the answer's run can reach, as a resume does. For a few calls, to repeat all costs less.
 */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Semaphore from "effect/Semaphore"
import type { Comparer, Difference } from "../../ports/Looks.ts"
import type { Look } from "../../run/Look.ts"
import type { Watcher } from "../replay/Watcher.ts"

/** So many calls make a survey worth its cost. */
const FAN_OUT = 8

/** `run` is the other run in which the looks last held, if they were taken of the project's own files. */
export type Holds = (call: number, looks: ReadonlyArray<Look>, run?: string) => Effect.Effect<boolean>

/** Gives nothing if it cannot tell. */
type Check = (looks: ReadonlyArray<Look>) => Effect.Effect<boolean | undefined>

type Found = ReadonlyArray<Difference | undefined> | undefined

/** Runs work once for all who ask, even if the first of them is stopped. */
type Share = <A>(work: Effect.Effect<A>) => Effect.Effect<A>

/** Calls that arrive during a comparison share the next one, as many searches cost little more than one. */
const inBatches = (comparer: Effect.Effect<Comparer | undefined>, shared: Share): Check => {
  const turn = Semaphore.makeUnsafe(1)
  let next: { readonly looks: Array<Look>; readonly found: Effect.Effect<Found> } | undefined
  const compareAll = (looks: ReadonlyArray<Look>): Effect.Effect<Found> =>
    Effect.flatMap(comparer, (compare): Effect.Effect<Found> => {
      next = undefined
      return compare?.(looks) ?? Effect.undefined
    })
  return (looks) =>
    Effect.suspend(() => {
      const first: Array<Look> = []
      next ??= { looks: first, found: shared(turn.withPermit(compareAll(first))) }
      const end = next.looks.push(...looks)
      return Effect.map(next.found, (found) => found?.slice(end - looks.length, end).every((it) => it === undefined))
    })
}

export const make = ({ looks, evidence, ready, survey, fork }: Watcher): Holds => {
  const shared: Share = <A>(work: Effect.Effect<A>) => {
    let fiber: Fiber.Fiber<A> | undefined
    return Effect.suspend(() => Fiber.join((fiber ??= fork(work))))
  }
  /** Whether a survey or a look at that position is recent enough for a call: it came after the call's request. */
  const isFreshFor = (call: number, position = -1): boolean => position >= (evidence.requested.get(call) ?? Infinity)

  const slowLooks = new Map<string, { readonly position: number; readonly print: Effect.Effect<string | null> }>()
  const printOf = (call: number, look: Look): Effect.Effect<string | null> => {
    const take = Effect.map(looks.take(look), ({ print }) => print)
    if (look.kind === "file") return take
    const name = JSON.stringify([look.kind, look.paths, look.input])
    if (!isFreshFor(call, slowLooks.get(name)?.position))
      slowLooks.set(name, { position: evidence.position, print: shared(take) })
    return slowLooks.get(name)!.print
  }
  const byRepeating = Effect.fnUntraced(function* (call: number, all: ReadonlyArray<Look>) {
    yield* ready
    // Files are the cheapest to check, and the likeliest to differ.
    for (const look of all.toSorted((a, b) => Number(b.kind === "file") - Number(a.kind === "file")))
      if ((yield* printOf(call, look)) !== look.print) return false
    // The run's surveys must tell what the files were like when the answer held.
    if (all.some((look) => looks.isAhead?.(look))) yield* survey
    return true
  })

  let latest: { position: number; surveyed: Effect.Effect<void>; checks: Map<string, Check> } | undefined
  const checkFor = (call: number, run: string): Check | undefined => {
    if (!isFreshFor(call, latest?.position)) {
      const unserved = evidence.requested.keys().filter((open) => !isFreshFor(open, latest?.position))
      if (unserved.drop(FAN_OUT - 1).next().done) return undefined
      latest = { position: evidence.position, surveyed: shared(survey), checks: new Map() }
    }
    const { surveyed, checks } = latest!
    const comparer = () => looks.comparerFor?.(run, evidence.known) ?? Effect.undefined
    if (!checks.has(run)) checks.set(run, inBatches(shared(Effect.andThen(surveyed, comparer)), shared))
    return checks.get(run)
  }

  return Effect.fnUntraced(function* (call, all, run) {
    if (all.some(({ print }) => print === null)) return false
    if (all.length === 0) return true
    const check = run === undefined ? undefined : checkFor(call, run)
    return (check && (yield* check(all))) ?? (yield* byRepeating(call, all))
  })
}
