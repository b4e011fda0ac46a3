/**
 * Chooses between a cache of five minutes and one of an hour, by which would have cost less so far. An hour makes each
 * write dearer, and pays only if agents are often away for longer than five minutes, as in a slow test suite.
 */
import { SHORT_LIFE_MS } from "../kit/Warming.ts"

const HOUR_MS = 60 * 60_000
/** As multiples of the price of input. */
const [READ, WRITE, HOUR_WRITE] = [0.1, 1.25, 2]

/** A request of one conversation: when it starts, and how many tokens it has. */
export interface Visit {
  readonly at: number
  readonly tokens: number
}

export class CacheLife {
  /** What an hour's cache would have saved until now, in tokens of input. */
  #gain = 0
  #firstGapEnd: number | undefined

  get needsAnHour(): boolean {
    return this.#gain > 0
  }

  /** A conversation has so many more tokens to write. */
  grew(tokens: number): void {
    this.#gain -= Math.max(0, tokens) * (HOUR_WRITE - WRITE)
  }

  /** Notes a conversation's next request. A gap that was spent in a batch is likely to come again, so it counts. */
  returned(previous: Visit, now: number, isBatched = false): void {
    const gap = now - previous.at
    if (gap <= SHORT_LIFE_MS) return
    // One outage or closed laptop makes a gap for every agent at once, and says nothing of the future.
    this.#firstGapEnd ??= now
    if (gap > HOUR_MS) this.grew(previous.tokens)
    else if (isBatched || previous.at >= this.#firstGapEnd) this.#gain += previous.tokens * (WRITE - READ)
  }
}
