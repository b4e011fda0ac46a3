/** A call's `timeoutMs`. The clock runs while its agent works, and stands while the call waits for anything else. */
import * as Effect from "effect/Effect"

/** A call has run for too long. */
export interface Overdue {
  readonly kind: "timeout"
  readonly message: string
}

export interface CallTimeout {
  /** Runs the clock, and fails once the time is up. Race a try against this. A call with no limit has none. */
  readonly passed?: Effect.Effect<never, Overdue>
  /** Stops the clock within a try, until the function that it gives is called. */
  readonly hold: () => () => void
}

/** The shortest sleep between two checks, for a clock that is stopped just short of its limit. */
const MIN_SLEEP_MS = 50

export const make = (limitMs: number | undefined, now: () => number): CallTimeout => {
  let spent = 0
  let since = 0
  /** The clock runs only while this is 0. It starts at 1, as no try has begun. */
  let holds = 1
  const change = (by: number): void => {
    if (holds === 0) spent += now() - since
    since = now()
    holds += by
  }
  const hold = (): (() => void) => (change(1), () => change(-1))
  if (limitMs === undefined) return { hold }

  const untilPassed = Effect.gen(function* () {
    for (; spent < limitMs; change(0)) yield* Effect.sleep(Math.max(limitMs - spent, holds > 0 ? MIN_SLEEP_MS : 0))
    const message = `it ran for more than its timeoutMs of ${limitMs / 1000} s. A resume lets it go on for as long again.`
    return yield* Effect.fail<Overdue>({ kind: "timeout", message })
  })
  const passed = Effect.acquireUseRelease(
    Effect.sync(() => change(-1)),
    () => untilPassed,
    () => Effect.sync(() => change(1)),
  )
  return { passed, hold }
}
