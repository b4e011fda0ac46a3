/** How models are named, whoever makes them. */
import type { Env } from "../host/Place.ts"

/** A name without its case, its spacing or a suffix such as `[1m]`. */
export const plainName = (name: string): string => name.replace(/\[.*/s, "").trim().toLowerCase()

/** The names that stand for a model on every backend, cheapest first. */
export const TIERS: ReadonlyArray<string> = ["haiku", "sonnet", "opus", "fable"]

/** The tier that a model's name or id holds, such as `opus` in `claude-opus-5`. */
export const tierIn = (model: string | undefined): string | undefined =>
  TIERS.find((tier) => model?.toLowerCase().includes(tier))

/** A plain id without the date of its snapshot. */
export const undated = (id: string): string => id.replace(/[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$/, "")

/** The undated id that Anthropic has for a plain id of Bedrock's or Vertex's, or for an ARN that ends in one. */
export const anthropicId = (id: string): string =>
  undated(id.replace(/^(?:.*[./])?anthropic\.(.+?)(?:-v\d+(?::\d+)?)?$/, "$1"))

/** The model that one of Claude Code's variables names. Its words for "as the session decides" name none here. */
export const modelIn = (env: Env, variable: string): string | undefined => {
  const name = env[variable]?.trim()
  return name && !["inherit", "default", "best", "opusplan"].includes(plainName(name)) ? name : undefined
}

/** The model that the environment puts behind a tier, such as with `ANTHROPIC_DEFAULT_OPUS_MODEL`. */
export const pinnedModel = (env: Env, tier: string): string | undefined =>
  TIERS.includes(tier) ? modelIn(env, `ANTHROPIC_DEFAULT_${tier.toUpperCase()}_MODEL`) : undefined

/** The models behind the tiers at OpenAI, for its API and for Codex. */
export const OPENAI_TIERS = {
  haiku: "gpt-6-luna",
  sonnet: "gpt-6.2-sol",
  opus: "gpt-6.3-astra",
  fable: "gpt-6.3-astra",
} as const
