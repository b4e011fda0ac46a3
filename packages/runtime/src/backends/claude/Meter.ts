/**
 * Counts the tokens of one CLI process. Each request is reported as it ends, so that ceilings act mid-call and a killed
 * try is paid for. A result's totals then add what no stream showed, such as compaction, and what the CLI knows to cost
 * more than the list price, such as fast mode.
 */
import { type Monitor, Usage } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Number from "effect/Number"
import { plainName } from "../../models/ModelNames.ts"
import { billedAs, cachedForAnHour, listPrice, tokensIn } from "../../models/Prices.ts"
import type { ApiEvent, ApiUsage, Result } from "./ClaudeProtocol.ts"

export interface Meter {
  readonly observe: (event: ApiEvent) => Effect.Effect<void>
  /** Reports a request whose stream broke off, if there is one. */
  readonly flush: Effect.Effect<void>
  readonly searched: (count: number) => Effect.Effect<void>
  readonly reconcile: (result: Result) => Effect.Effect<void>
}

/** `hourWrite` is the part of `cacheWrite` that is kept for an hour, as a subscription's is. */
interface Counts extends Usage.Tokens {
  readonly hourWrite: number
}

const SEARCH_FEE = "anthropic web search"
/** No price list has this name, so the dollars that are reported under it count as they are. */
const SURCHARGE = "claude surcharges"
/** Less than this is an error of rounding. */
const MIN_USD = 1e-6

const countsBy = (count: (kind: keyof Counts) => number): Counts => ({
  input: count("input"),
  output: count("output"),
  cacheRead: count("cacheRead"),
  cacheWrite: count("cacheWrite"),
  hourWrite: count("hourWrite"),
})
const NONE = countsBy(() => 0)
const NO_TOKENS: Usage.Tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }
const sum = (all: ReadonlyArray<Counts>): Counts =>
  countsBy((kind) => all.reduce((total, counts) => total + counts[kind], 0))
const minus = (a: Counts, b: Counts): Counts => countsBy((kind) => Math.max(0, a[kind] - b[kind]))

/** A stream's counts are running totals, and later events leave some out. */
const updated = (counts: Counts, usage: ApiUsage | null | undefined): Counts => ({
  input: usage?.input_tokens || counts.input,
  output: usage?.output_tokens || counts.output,
  cacheRead: usage?.cache_read_input_tokens || counts.cacheRead,
  cacheWrite: usage?.cache_creation_input_tokens || counts.cacheWrite,
  hourWrite: usage?.cache_creation?.ephemeral_1h_input_tokens || counts.hourWrite,
})

export const makeMeter = (monitor: Pick<Monitor, "used">): Meter => {
  const reported = new Map<string, Counts>()
  const charged = new Map<string, number>()
  let searches = 0
  /** What all that has been reported comes to, before any prices of the user's own. */
  let listedUsd = 0
  /** Whether some tokens had no list price. The engine has put its own on those, so the CLI's would count them twice. */
  let hasUnlisted = false
  let open: { readonly model: string; readonly counts: Counts; characters: number } | undefined

  const report = (name: string, tokens: Usage.Tokens, usd?: number): Effect.Effect<void> => {
    if (!usd && Usage.totalInput(tokens) + tokens.output === 0) return Effect.void
    const price = listPrice(name)
    listedUsd += price ? Usage.cost(tokens, price) : (usd ?? 0)
    hasUnlisted ||= !price && usd === undefined
    return monitor.used(name, tokens, usd)
  }

  const count = (model: string, name: string, counts: Counts, usd?: number): Effect.Effect<void> => {
    reported.set(model, sum([reported.get(model) ?? NONE, counts]))
    const { hourWrite, ...tokens } = counts
    const forAnHour = listPrice(name) ? Math.min(hourWrite, tokens.cacheWrite) : 0
    return Effect.andThen(
      report(name, { ...tokens, cacheWrite: tokens.cacheWrite - forAnHour }, usd),
      report(cachedForAnHour(name), { ...NO_TOKENS, cacheWrite: forAnHour }),
    )
  }

  const close = (final: (request: NonNullable<typeof open>) => Counts): Effect.Effect<void> => {
    if (open === undefined) return Effect.void
    const { model } = open
    const counts = final(open)
    open = undefined
    return count(model, billedAs(model, Usage.totalInput(counts)), counts)
  }

  // The count of output tokens comes last, so a broken stream has none, though what it sent is charged.
  const flush = Effect.suspend(() =>
    close(({ counts, characters }) => ({ ...counts, output: Math.max(counts.output, tokensIn(characters)) })),
  )

  const observe = ({ type, message, usage, delta }: ApiEvent): Effect.Effect<void> => {
    if (type === "message_delta") return close(({ counts }) => updated(counts, usage))
    if (open && delta) open.characters += (delta.text ?? delta.thinking ?? delta.partial_json ?? "").length
    if (!message) return Effect.void
    return Effect.map(flush, () => {
      open = { model: message.model, counts: updated(NONE, message.usage), characters: 0 }
    })
  }

  const searched = (more: number): Effect.Effect<void> => {
    searches += more
    return report(SEARCH_FEE, { ...NO_TOKENS, input: more })
  }

  const reconcile = Effect.fnUntraced(function* ({ modelUsage }: Result): Effect.fn.Return<void> {
    yield* flush
    const totals = Object.entries(modelUsage ?? {}).map(([key, usage]) => ({
      key,
      model: plainName(usage.canonicalModel ?? key),
      usd: usage.costBasis === "unknown" ? undefined : (usage.costUSD ?? undefined),
      searches: usage.webSearchRequests ?? 0,
      input: usage.inputTokens ?? 0,
      output: usage.outputTokens ?? 0,
      cacheRead: usage.cacheReadInputTokens ?? 0,
      cacheWrite: usage.cacheCreationInputTokens ?? 0,
      hourWrite: usage.cacheCreationEphemeral1hInputTokens ?? 0,
    }))
    yield* searched(Math.max(0, Number.sumAll(totals.map((total) => total.searches)) - searches))
    for (const { key, model, usd, ...total } of totals) {
      // The streams may have spelled the model otherwise, so no model gets more than is missing over all of them.
      const missing = minus(sum(totals), sum([...reported.values()]))
      const own = minus(total, sum([...reported].filter(([name]) => name.startsWith(model)).map(([, used]) => used)))
      const rest = countsBy((kind) => Math.min(missing[kind], own[kind]))
      // The CLI may know the price of a model that is newer than our list. Its figure includes the searches.
      const fees = Usage.cost({ ...NO_TOKENS, input: total.searches }, listPrice(SEARCH_FEE)!)
      const forTokens = usd === undefined || hasUnlisted || listPrice(model) ? undefined : usd - fees
      yield* count(model, model, rest, forTokens && forTokens - (charged.get(key) ?? 0))
      charged.set(key, forTokens ?? 0)
    }
    const surcharge = Number.sumAll(totals.map(({ usd = 0 }) => usd)) - listedUsd
    if (surcharge > MIN_USD && !hasUnlisted) yield* report(SURCHARGE, NO_TOKENS, surcharge)
  })

  return { observe, flush, searched, reconcile }
}
