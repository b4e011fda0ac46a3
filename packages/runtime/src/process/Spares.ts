/** Starts processes ahead of need, for CLIs that hold one conversation each and are slow to start. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"

/**
 * Gives a process, which ends with the caller's scope. Starts with the same `key` must be interchangeable. With no key,
 * the process is one of a kind.
 */
export type Spares<A, E> = (
  key: string | undefined,
  start: Effect.Effect<A, E, Scope.Scope>,
) => Effect.Effect<A, E, Scope.Scope>

interface Spare<A, E> {
  readonly key: string
  readonly starting: Fiber.Fiber<A, E>
  readonly own: Scope.Closeable
}

const MAX_SPARES = 2
/** One spare is kept for this many processes that fit in memory. */
const ROOM_PER_SPARE = 8
/** A process reads its settings when it starts, so an old one is out of date. */
const KEEP = "2 minutes"

/**
 * A key that is asked for twice is likely to be asked for again, so from then on each process taken is replaced.
 * `room` is how many processes fit in memory. Closing the scope ends the spares.
 */
export const makeSpares = Effect.fnUntraced(function* <A, E>(
  room: number,
): Effect.fn.Return<Spares<A, E>, never, Scope.Scope> {
  const scope = yield* Effect.scope
  const limit = Math.min(MAX_SPARES, Math.floor(room / ROOM_PER_SPARE))
  const waiting = new Set<Spare<A, E>>()
  const seen = new Set<string>()

  const discard = (spare: Spare<A, E>): Effect.Effect<void> =>
    Effect.suspend(() => (waiting.delete(spare) ? Scope.close(spare.own, Exit.void) : Effect.void))

  const prepare = Effect.fnUntraced(function* (key: string, start: Effect.Effect<A, E, Scope.Scope>) {
    const own = yield* Scope.fork(scope)
    const spare = { key, own, starting: yield* Effect.forkIn(Scope.provide(start, own), own) }
    waiting.add(spare)
    yield* Effect.forkIn(Effect.delay(Effect.forkIn(discard(spare), scope), KEEP), own)
    const [oldest = spare] = waiting
    if (waiting.size > limit) yield* Effect.forkIn(discard(oldest), scope)
  })

  const take = Effect.fnUntraced(function* (key: string, start: Effect.Effect<A, E, Scope.Scope>) {
    const spare = waiting.values().find((candidate) => candidate.key === key)
    if (spare !== undefined) {
      waiting.delete(spare)
      yield* Effect.addFinalizer(() => Scope.close(spare.own, Exit.void))
    }
    if (seen.has(key)) yield* prepare(key, start)
    seen.add(key)
    return spare
  }, Effect.uninterruptible)

  return (key, start) =>
    key === undefined || limit === 0
      ? start
      : Effect.flatMap(take(key, start), (spare) => (spare === undefined ? start : Fiber.join(spare.starting)))
})
