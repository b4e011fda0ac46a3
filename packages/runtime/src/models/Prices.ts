/**
 * List prices. Some models charge more for a request above a certain length: such a request is reported under a name
 * of its own, such as `claude-haiku-5-5[over 100000]`, so that each name has one price.
 */
import type { Usage } from "@convoke/core/engine"
import type { Api, Model } from "@earendil-works/pi-ai"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import { findEntry } from "./ClaudeModels.ts"
import { anthropicId, plainName, undated } from "./ModelNames.ts"

type Cost = Model<Api>["cost"]

/** A search is reported as one input token of its fee's name, so that ceilings and summaries count it like any spend. */
const perThousand = (usd: number): Cost => ({ input: usd * 1000, output: 0, cacheRead: 0, cacheWrite: 0 })

/** All but Claude's prices. The catalogues of other vendors join as they are loaded. */
const others = new Map<string, Cost>([
  ["anthropic web search", perThousand(10)],
  ["openai web search", perThousand(10)],
  ["google web search", perThousand(14)],
  ["gemini-2 web search", perThousand(35)],
])

/** What `costOf` has found since the last catalogue joined. */
const found = new Map<string, Cost | undefined>()

const add = (models: Readonly<Record<string, { readonly cost: Cost }>>): void => {
  // A router that picks the model lists a price below zero.
  for (const [id, { cost }] of Object.entries(models)) if (cost.input >= 0) others.set(plainName(id), cost)
  found.clear()
}

/** Agent CLIs may put the vendor before an id, and write Claude's versions with a dot. */
const findCost = (model: string): Cost | undefined => {
  const id = plainName(model)
  const own = id.replace(/^(anthropic|openai|google|models|xai|deepseek|mistral|moonshotai|openrouter)\//, "")
  return (
    others.get(id) ??
    findEntry(anthropicId(own).replaceAll(".", "-"))?.cost ??
    others.get(own) ??
    others.get(undated(own))
  )
}

const costOf = (model: string): Cost | undefined => {
  if (!found.has(model)) found.set(model, findCost(model))
  return found.get(model)
}

const addVendorPrices = async (): Promise<void> => (await import("./VendorCatalogs.ts")).VENDOR_MODELS.forEach(add)

/** Loads the prices of OpenRouter's models, which hold only there. */
export const addOpenRouterPrices = async (): Promise<void> =>
  add((await import("@earendil-works/pi-ai/providers/openrouter.models")).OPENROUTER_MODELS)

let vendorsAdded: Promise<void> | undefined

/** Loads the catalogue that a model may be in, unless its price is known. With no model, an agent may pick any. */
export const preparePrice = (model: string | undefined): Effect.Effect<void> =>
  model !== undefined && costOf(model) !== undefined
    ? Effect.void
    : Effect.promise(() =>
        model?.startsWith("openrouter/") ? addOpenRouterPrices() : (vendorsAdded ??= addVendorPrices()),
      )

/** About how many tokens a text has, for what is charged and was not counted. */
export const tokensIn = (characters: number): number => Math.ceil(characters / 4)

/** The name under which to report one request that read so many tokens, cached ones included. */
export const billedAs = (model: string, inputTokens: number): string => {
  const passed = costOf(model)?.tiers?.filter((rate) => inputTokens > rate.inputTokensAbove) ?? []
  return passed.length === 0 ? model : `${model}[over ${Math.max(...passed.map((rate) => rate.inputTokensAbove))}]`
}

const REGIONAL = "[regional]"

/** The name under which to report a model that Vertex serves from one region. */
export const regional = (model: string): string => model + REGIONAL

const HOUR = "[1h cache]"

/** The name under which to report writes to Anthropic's one-hour cache. */
export const cachedForAnHour = (model: string): string => model + HOUR

/** The price of what is reported under a name, given its model's. An hour in the cache costs twice the input. */
export const withCacheLife = (model: string, price: Usage.Price): Usage.Price =>
  model.includes(HOUR) ? { ...price, cacheWrite: 2 * price.input } : price

/** Both clouds charge a tenth more for Claude unless any region may serve it. On Bedrock, the id says which. */
const markup = (model: string): number => {
  const [onBedrock, profile] = /(?:^|\/)(?:([a-z-]+)\.)?anthropic\.claude-/.exec(plainName(model)) ?? []
  return model.includes(REGIONAL) || (onBedrock && profile !== "global") ? 1.1 : 1
}

/** The name under which to report a model that OpenAI serves faster or slower than usual, as at `priority` or `flex`. */
export const atServiceTier = (model: string, tier: string | null | undefined): string =>
  tier && !["default", "auto"].includes(tier) ? `${model}[service ${tier}]` : model

/** `flex` is the only tier that costs less, so one that is not known counts as `priority`. */
const serviceFactor = (model: string): number => {
  if (!model.includes("[service ")) return 1
  if (model.includes("[service flex]")) return 0.5
  return plainName(model) === "gpt-5.5" ? 2.5 : 2
}

/** The price of a model or a tier, after `preparePrice`. One that the catalogues lack has none, and is never free. */
export const listPrice = (model: string): Usage.Price | undefined => {
  const cost = costOf(model)
  if (cost === undefined) return undefined
  const { input, output, cacheRead, cacheWrite } =
    cost.tiers?.find((rate) => model.includes(`[over ${rate.inputTokensAbove}]`)) ?? cost
  // The catalogues have 0 where a cached token has no price of its own.
  const price = { input, output, cacheRead: cacheRead || input, cacheWrite: cacheWrite || input }
  const factor = markup(model) * serviceFactor(model)
  return Record.map(withCacheLife(model, price), (usd) => usd * factor)
}
