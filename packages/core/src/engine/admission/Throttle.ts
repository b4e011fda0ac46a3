import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"

/** Marks a wait in which nothing is being paid for. A halt interrupts such a wait, where it lets paid work finish. */
export type Idle = <A, E, R>(wait: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>

/** The least time without a refusal before a backend is offered more. */
const CALM_MS = 1000

/** A try that wants a place, which it takes only while fewer than `most` are taken. */
interface Turn {
  readonly most: number
  readonly admitted: Deferred.Deferred<void>
}

/**
 * How many agents go on at once, in the order in which they came. A backend's refusal narrows that to the number that
 * it did accept, and after a calm spell each success widens it by one.
 */
export class Throttle {
  readonly #waiting = new Set<Turn>()
  readonly #adapts: boolean
  #width = Infinity
  #active = 0
  #calmAt = 0
  #isFilling = false
  /** When the backend last answered anyone. */
  lastSuccessAt = 0

  /** Requests that go in batches put no load on a backend, so their throttle does not adapt. */
  constructor(adapts = true) {
    this.#adapts = adapts
  }

  /** Runs a try once there is a place for it. `idle` marks the wait, and lets no try start during a halt. */
  admit<A, E, R>(most: number, attempt: Effect.Effect<A, E, R>, idle: Idle): Effect.Effect<A, E, R> {
    // A halt may have begun as the place came free.
    const begin = Effect.andThen(idle(Effect.void), attempt)
    return Effect.acquireUseRelease(
      Effect.sync(() => {
        const turn: Turn = { most, admitted: Deferred.makeUnsafe() }
        this.#waiting.add(turn)
        this.#fill()
        return turn
      }),
      (turn) => (this.#waiting.has(turn) ? Effect.andThen(idle(Deferred.await(turn.admitted)), begin) : begin),
      (turn) =>
        Effect.sync(() => {
          if (!this.#waiting.delete(turn)) this.#active--
          this.#fill()
        }),
    )
  }

  /** Call while the refused agent still holds its place. */
  narrow(now: number, retryAfterMs = 0): void {
    if (!this.#adapts) return
    this.#width = Math.max(1, Math.min(this.#width, this.#active) - 1)
    this.#calmAt = Math.max(this.#calmAt, now + Math.max(CALM_MS, retryAfterMs))
  }

  succeeded(now: number): void {
    this.lastSuccessAt = now
    if (now < this.#calmAt) return
    this.#width++
    this.#fill()
  }

  #fill(): void {
    // An admitted fiber goes on at once, and may come back here.
    if (this.#isFilling) return
    this.#isFilling = true
    for (const turn of this.#waiting) {
      if (this.#active >= Math.min(this.#width, turn.most)) break
      this.#waiting.delete(turn)
      this.#active++
      Deferred.doneUnsafe(turn.admitted, Effect.void)
    }
    this.#isFilling = false
  }
}
