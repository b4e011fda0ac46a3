/**
 * Lets one request fill a provider's cache before others that begin in the same way are sent. An entry can be read
 * only once the reply to its writer has begun, so requests that start together would each pay for the whole text.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type * as Scope from "effect/Scope"
import { hash } from "node:crypto"
import { tokensIn } from "../../models/Prices.ts"

/** The beginning of a request, up to a point at which the provider caches it. */
interface Prefix {
  readonly key: string
  readonly tokens: number
}

/**
 * Takes a first request's text, in the parts that are cached, and waits for their writers if that saves money. The
 * request then writes the rest. Call the result when its reply begins. If the scope closes first, another takes over.
 */
export type Warming = (parts: ReadonlyArray<string>) => Effect.Effect<() => void, never, Scope.Scope>

/** Some models cache nothing shorter. */
const MIN_CACHED = 4096
/** To read fewer tokens than this from the cache is not worth a wait. */
const MIN_GAIN = 1024
const LONGEST_WAIT = "5 seconds"
/** The shortest time for which any provider keeps an entry. */
export const SHORT_LIFE_MS = 5 * 60_000

/** The prefixes that are long enough to be cached. `unseen` tokens come before the first part. */
const prefixesOf = (parts: ReadonlyArray<string>, unseen: number): ReadonlyArray<Prefix> => {
  if (unseen + tokensIn(parts.reduce((sum, { length }) => sum + length, 0)) < MIN_CACHED) return []
  let [key, tokens] = ["", unseen]
  return parts
    .map((part) => ({ key: (key = hash("sha1", key + part)), tokens: (tokens += tokensIn(part.length)) }))
    .filter((prefix) => prefix.tokens >= MIN_CACHED)
}

/** `unseen` is about how many tokens a CLI puts before each request by itself. */
export const makeWarming = (unseen = 0): Warming => {
  /** When each prefix was last used, oldest first. */
  const usedAt = new Map<string, number>()
  const writers = new Map<string, Latch.Latch>()

  const forgetBefore = (time: number): void => {
    for (const [key, at] of usedAt) {
      if (at >= time) return
      usedAt.delete(key)
    }
  }
  const writerOf = (prefixes: ReadonlyArray<Prefix>): Latch.Latch | undefined => {
    const cached = prefixes.findLast(({ key }) => usedAt.has(key))?.tokens ?? 0
    const coming = prefixes.findLast(({ key }) => writers.has(key))
    return coming && coming.tokens - cached >= MIN_GAIN ? writers.get(coming.key) : undefined
  }

  return Effect.fnUntraced(function* (parts) {
    const prefixes = prefixesOf(parts, unseen)
    if (prefixes.length === 0) return () => {}
    const now = yield* Clock.currentTimeMillis
    forgetBefore(now - SHORT_LIFE_MS)

    const written = Latch.makeUnsafe()
    const release = (): void => {
      for (const { key } of prefixes) if (writers.get(key) === written) writers.delete(key)
      written.openUnsafe()
    }
    yield* Effect.addFinalizer(() => Effect.sync(release))
    const markUsed = (): void => {
      for (const { key } of prefixes) {
        usedAt.delete(key)
        usedAt.set(key, now)
      }
    }
    const takeTurn: Effect.Effect<void> = Effect.suspend(() => {
      const writer = writerOf(prefixes)
      if (writer) return Effect.andThen(writer.await, takeTurn)
      for (const { key } of prefixes) if (!usedAt.has(key) && !writers.has(key)) writers.set(key, written)
      return Effect.void
    })
    // After a wait in vain the prefixes count as cached, so that later requests do not wait for that writer too.
    yield* Effect.timeoutOrElse(takeTurn, { duration: LONGEST_WAIT, orElse: () => Effect.sync(markUsed) })

    return () => {
      markUsed()
      release()
    }
  })
}
