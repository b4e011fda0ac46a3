/** What a span says, in the words of OpenTelemetry's GenAI conventions where they have any. */
import { type EventOf, Usage } from "@convoke/core/engine"
import type * as Schema from "effect/Schema"
import { cloudIn, isOn } from "../../host/Clouds.ts"
import type { Env } from "../../host/Place.ts"

/** An attribute with no value is left out. */
export type Attributes = Readonly<Record<string, string | number | boolean | undefined>>

/** Makes a prompt or an answer fit to export, or gives nothing if the user has not asked for such text. */
export type Content = (value: Schema.Json | undefined) => string | undefined

const MAX_CHARACTERS = 16_000
const CLOUDS = { bedrock: "aws.bedrock", vertex: "gcp.vertex_ai" }

/** Text goes out only if the user has asked. The events that it comes from are masked already. */
export const contentFilter = (env: Env): Content => {
  const asked = env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? ""
  if (!/^\s*(true|span_only|span_and_event)\s*$/i.test(asked)) return () => undefined
  return (value) =>
    value === undefined
      ? undefined
      : (typeof value === "string" ? value : JSON.stringify(value)).slice(0, MAX_CHARACTERS).toWellFormed()
}

/** One message, in the conventions' JSON. */
export const messages = (role: "user" | "assistant", content: string | undefined): string | undefined =>
  content &&
  JSON.stringify([{ role, parts: [{ type: "text", content }], finish_reason: role === "user" ? undefined : "stop" }])

/** The part of a call's label that its author chose. */
export const chosenName = ({ kind, label, labelled }: EventOf<"CallRequested">): string | undefined => {
  // A question's label is its text, and a command's holds its arguments.
  if (kind !== "agent") return kind === "step" ? label.split(" ", 1)[0] : undefined
  return labelled ? label : undefined
}

/** The conventions' name for the provider behind each built-in backend whose own name is another. */
export const providerNames = (env: Env): ReadonlyMap<string, string> => {
  const cloud = cloudIn(env)
  const anthropic = cloud === undefined ? "anthropic" : CLOUDS[cloud]
  const gemini = isOn(env.GOOGLE_GENAI_USE_VERTEXAI) ? CLOUDS.vertex : "gcp.gemini"
  return new Map(Object.entries({ anthropic, claude: anthropic, codex: "openai", google: "gcp.gemini", gemini }))
}

/** Where a try runs. */
export const route = (
  { backend, model }: EventOf<"TryStarted">,
  providers: ReadonlyMap<string, string>,
): Attributes => ({
  "gen_ai.provider.name": backend && (providers.get(backend) ?? backend),
  "gen_ai.request.model": model,
  "convoke.backend": backend,
})

/** Dollars, unless some of the tokens have no price. */
export const cost = ({ usd, unpriced }: Usage.Usage): Attributes => ({ "convoke.cost.usd": unpriced ? undefined : usd })

/** Tokens go on agents' spans alone, so that a sum over a trace counts each once. */
export const tokens = (usage: Usage.Usage): Attributes => ({
  "gen_ai.usage.input_tokens": Usage.totalInput(usage),
  "gen_ai.usage.output_tokens": usage.output,
  "gen_ai.usage.cache_read.input_tokens": usage.cacheRead || undefined,
  "gen_ai.usage.cache_write.input_tokens": usage.cacheWrite || undefined,
})
