import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type * as Scope from "effect/Scope"

const TOO_LATE = "The run's scope closed before its finish began. Put start and finish in the same Effect.scoped."

/**
 * Gives an Effect that runs an attempt at most once, and only while the scope that holds the run's lock is open.
 * Interrupting it stops the attempt, and anyone else who waits then gets `undefined`.
 */
export const runOnce = <A>(
  attempt: Effect.Effect<A>,
): Effect.Effect<Effect.Effect<A | undefined>, never, Scope.Scope> => {
  const begin = (scope: Scope.Scope): Effect.Effect<Fiber.Fiber<A>> =>
    Effect.suspend(() =>
      scope.state._tag === "Closed" ? Effect.die(new Error(TOO_LATE)) : Effect.forkIn(attempt, scope),
    )
  const join = (fiber: Fiber.Fiber<A>): Effect.Effect<A | undefined> =>
    Effect.catchCauseIf(Fiber.join(fiber), Cause.hasInterruptsOnly, () => Effect.undefined)
  return Effect.scope.pipe(
    Effect.flatMap((scope) => Effect.cached(begin(scope))),
    Effect.map((begun) => Effect.acquireUseRelease(begun, join, Fiber.interrupt)),
  )
}
