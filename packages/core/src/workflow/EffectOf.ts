import * as Effect from "effect/Effect"

const FIX = "Wrap a promise in Effect.tryPromise, and a value in Effect.succeed."

/** Calls a user's function. Node strips types without checking them, so it may be `async` by mistake. */
export const effectOf = <A, E, R>(what: string, call: () => Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.suspend(() => {
    const given = call()
    if (Effect.isEffect(given)) return given
    Promise.resolve(given).catch(() => {})
    return Effect.die(new TypeError(`${what} must give an Effect. ${FIX}`))
  })
