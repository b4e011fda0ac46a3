/**
 * The requests of a batch run side by side, so each would write the opening that they share. One direct request with
 * `max_tokens: 0` writes it first, for an hour, which is as long as most batches take.
 */
import type { Usage as Counts } from "@anthropic-ai/sdk/resources/messages/messages"
import type { BatchApi, BatchRequest, Charge } from "@convoke/core/engine"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { hash } from "node:crypto"
import { tokensIn } from "../../models/Prices.ts"
import { type BatchClient, paramsOf } from "../api/BatchClient.ts"
import { chargesOf } from "../api/Charges.ts"
import type { Cached } from "./Breakpoints.ts"

/** Warming costs as much as four writes in a batch, and a batch may miss the cache all the same. */
const MIN_SHARERS = 8
/** Most models cache nothing shorter. */
const MIN_TOKENS = 1024
const WARM_FOR_MS = 55 * 60_000

const Warmed = Schema.Struct({ usage: Schema.Record(Schema.String, Schema.Json) })

/** What a message's usage comes to. */
export const chargesFor = (model: string, usage: Partial<Counts> = {}): ReadonlyArray<Charge> => {
  const [input, output] = [usage.input_tokens ?? 0, usage.output_tokens ?? 0]
  const [cacheRead, cacheWrite] = [usage.cache_read_input_tokens ?? 0, usage.cache_creation_input_tokens ?? 0]
  return chargesOf(model, { input, output, cacheRead, cacheWrite }, usage.cache_creation?.ephemeral_1h_input_tokens)
}

const FILLER = [{ role: "user", content: "." }]

/** The openings of an agent's first request that others may share, longest first. Each ends with a breakpoint. */
const OPENINGS: ReadonlyArray<(params: Cached) => Cached | undefined> = [
  (params) => {
    const first = params.messages[0]!
    const shared =
      typeof first.content === "string" ? [] : first.content.filter(({ type }) => type === "text").slice(0, -1)
    return shared.length === 0 ? undefined : { ...params, messages: [{ ...first, content: shared }] }
  },
  (params) => ({ ...params, system: params.system?.slice(0, 1) ?? [], messages: FILLER }),
]

const forAnHour = (key: string, value: unknown): unknown =>
  key === "cache_control" && (value as { type?: unknown } | undefined)?.type === "ephemeral"
    ? { type: "ephemeral", ttl: "1h" }
    : value

/** The bodies of the requests that are worth making. */
const warmingsFor = (requests: ReadonlyArray<BatchRequest>): Array<string> => {
  if (requests.length < MIN_SHARERS) return []
  let left = requests.map(paramsOf<Cached>).filter(({ messages }) => messages.length === 1)
  const bodies: Array<string> = []
  for (const openingOf of OPENINGS) {
    const groups = Map.groupBy(left, (params) => {
      const opening = openingOf(params)
      return opening ? JSON.stringify({ ...opening, max_tokens: 0 }, forAnHour) : ""
    })
    left = []
    for (const [body, sharers] of groups) {
      if (sharers.length >= MIN_SHARERS && tokensIn(body.length) >= MIN_TOKENS) bodies.unshift(body)
      else left = left.concat(sharers)
    }
  }
  return bodies
}

/** A warming that fails only makes the batch dearer. */
export const makeWarm = (client: BatchClient): NonNullable<BatchApi["warm"]> => {
  const warmedAt = new Map<string, number>()
  return Effect.fnUntraced(function* (requests) {
    const { model, variant } = requests[0]!
    const charges: Array<Charge> = []
    // In turn, as each may read what those before it wrote.
    for (const body of warmingsFor(requests)) {
      const [key, now] = [hash("sha1", body), yield* Clock.currentTimeMillis]
      if (now - (warmedAt.get(key) ?? -Infinity) < WARM_FOR_MS) continue
      warmedAt.set(key, now)
      yield* client.json(Warmed, { path: "/messages", body, headers: JSON.parse(variant) }).pipe(
        Effect.map(({ usage }) => charges.push(...chargesFor(model, usage))),
        Effect.timeout("1 minute"),
        Effect.ignore,
      )
    }
    return charges
  })
}
