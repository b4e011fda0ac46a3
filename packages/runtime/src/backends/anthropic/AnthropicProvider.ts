/** Anthropic's Messages API. pi-ai writes each request and reads its reply, and `Http` carries them. */
import type { BetaRawMessageStreamEvent, BetaStopReason } from "@anthropic-ai/sdk/resources/beta/messages/messages"
import type { Effort } from "@convoke/core/engine"
import type { Context } from "@earendil-works/pi-ai"
import { type AnthropicOptions, stream } from "@earendil-works/pi-ai/api/anthropic-messages"
import { thinkingBudgetForLevel } from "@earendil-works/pi-ai/api/simple-options"
import { normalizeContext } from "@earendil-works/pi-ai/utils/transcript"
import type { IncomingMessage } from "node:http"
import type { Env } from "../../host/Place.ts"
import { type CatalogEntry, findEntry, newestOf } from "../../models/ClaudeModels.ts"
import { modelIn, pinnedModel } from "../../models/ModelNames.ts"
import { type StopMeaning, type Endings, outcomeOf } from "../api/Endings.ts"
import type { Provider, RequestOutcome, SearchLog, Server, ModelRequest } from "../api/Provider.ts"
import { withPdfs } from "../api/RequestMedia.ts"
import { replyOf, streamRequest } from "../api/StreamRequest.ts"
import { readAnthropicError } from "./AnthropicErrors.ts"
import { type Cached, withBreakpoints } from "./Breakpoints.ts"
import { messagesApi, type Platform } from "./Platform.ts"

const ENDINGS: Endings = {
  end_turn: "whole",
  tool_use: "whole",
  stop_sequence: "whole",
  max_tokens: "length",
  model_context_window_exceeded: "truncated",
  refusal: "refusal",
  sensitive: "refusal",
  server_timeout: "busy",
  pause_turn: "crashed",
  schema_enforcement_failed: "crashed",
  // Convoke never asks for it.
  compaction: "rejected",
} satisfies Record<BetaStopReason | "sensitive", StopMeaning>

const UNLISTED: Omit<CatalogEntry, "id"> = {
  name: "An unlisted model",
  api: "anthropic-messages",
  provider: "anthropic",
  baseUrl: "",
  reasoning: true,
  input: ["text", "image"],
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  contextWindow: 200_000,
  maxTokens: 32_000,
  compat: { forceAdaptiveThinking: true },
  thinkingLevelMap: { xhigh: "xhigh", max: "max" },
}

const entryFor = (id: string): CatalogEntry => {
  const entry = findEntry(id) ?? UNLISTED
  // For each ability in `compat`, pi-ai sends fields that Convoke has no use for and that a gateway may refuse.
  const forceAdaptiveThinking = entry.compat?.forceAdaptiveThinking === true
  return { ...entry, id, compat: { forceAdaptiveThinking, supportsEagerToolInputStreaming: false } }
}

/** A level that the model lacks becomes `high`. A model with no levels thinks within a budget of tokens. */
const thinking = (entry: CatalogEntry, effort: Effort | undefined): AnthropicOptions => {
  if (effort === undefined) return {}
  const lacking = (effort === "xhigh" || effort === "max") && !entry.thinkingLevelMap?.[effort]
  return {
    thinkingEnabled: true,
    effort: lacking ? "high" : effort,
    thinkingBudgetTokens: thinkingBudgetForLevel(effort),
  }
}

/** The part of a `Response` that pi-ai reads. pi-ai drops pings, which are all that silent thinking sends. */
const asResponse = (response: IncomingMessage, { events }: Platform, { alive }: ModelRequest): object => {
  const chunks = (events?.(response) ?? response)[Symbol.asyncIterator]()
  const reader = { read: () => chunks.next().finally(alive), releaseLock: () => response.destroy() }
  return { status: response.statusCode, headers: new Map(), body: { getReader: () => reader } }
}

/** A request as pi-ai writes it. */
interface Written extends Cached {
  readonly model: string
  readonly stream: boolean
  readonly betas?: ReadonlyArray<string>
}

/**
 * Stands in for the client of Anthropic's SDK, of which pi-ai calls one method. Otherwise pi-ai builds a client for
 * each request, which reads `process.env` and costs more than all the rest of the request.
 */
const clientOf = (create: (params: Written) => Promise<object>): AnthropicOptions["client"] =>
  ({
    beta: { messages: { create: (params: Written) => ({ asResponse: () => create(params) }) } },
  }) as unknown as AnthropicOptions["client"]

const WEB_SEARCH = { type: "web_search_20250305", name: "web_search", max_uses: 3 }

/** It lets a model with a thinking budget think between tool calls too. */
const isUsedBeta = (beta: string): boolean => beta.startsWith("interleaved-thinking")

/** A search that fails is not charged for. */
const noteSearch = (log: SearchLog, event: BetaRawMessageStreamEvent): void => {
  if (event.type !== "content_block_start" || event.content_block.type !== "web_search_tool_result") return
  const { content } = event.content_block
  if (!Array.isArray(content)) return void (log.error = content.error_code)
  log.count++
  for (const { url, title } of content) log.sources.set(url, title)
}

const request = async (platform: Platform, turn: ModelRequest): Promise<RequestOutcome> => {
  const { search, caching } = turn
  // A suffix such as `[1m]` is Claude Code's own, and no part of the id.
  const model = turn.model.replace(/\[.*/s, "")
  const { open, explain } = streamRequest(platform.serverFor(model), turn, platform.sign)
  const client = clientOf(async ({ model: _model, stream: _stream, betas = [], ...written }) => {
    const rest = { ...written, messages: withPdfs(written.messages) }
    const params = search ? { ...rest, tools: [WEB_SEARCH] } : caching ? withBreakpoints(rest, caching) : rest
    const { path, headers, body } = platform.write({ model, betas: betas.filter(isUsedBeta), params })
    return asResponse(await open(path, JSON.stringify(body), headers), platform, turn)
  })
  /** pi-ai throws at a stop reason that it does not know, before it has read this count. */
  let output = 0
  const note = (event: BetaRawMessageStreamEvent): void => {
    if (event.type === "message_start") caching?.begun()
    if (event.type === "content_block_start") turn.thinks(event.content_block.type === "thinking")
    if (event.type === "content_block_stop") turn.thinks(false)
    if (event.type === "message_delta") output = event.usage?.output_tokens ?? output
    if (search) noteSearch(search, event)
  }
  const entry = entryFor(model)
  const events = stream(entry, normalizeContext(turn.context), {
    ...thinking(entry, turn.effort),
    // The API forces no tool on a model that is asked to think.
    ...(turn.mustCall && turn.effort === undefined && { toolChoice: { type: "tool", name: turn.mustCall } }),
    client,
    cacheRetention: search ? "none" : "short",
    signal: turn.signal,
    onProviderStreamEvent: (event) => note(event as BetaRawMessageStreamEvent),
  })
  const message = await replyOf(events, turn)
  message.usage.output = Math.max(message.usage.output, output)
  return outcomeOf(ENDINGS, message, () => explain(readAnthropicError, message.errorMessage ?? ""))
}

/** Some gateways, and some models on Bedrock, have no cache of an hour. */
const requestAnyLife = async (platform: Platform, turn: ModelRequest): Promise<RequestOutcome> => {
  const outcome = await request(platform, turn)
  const { caching } = turn
  const isRefused =
    caching?.forAnHour && outcome.failure?.kind === "rejected" && /ttl|cache/i.test(outcome.failure.message)
  return isRefused ? request(platform, { ...turn, caching: { ...caching, forAnHour: false } }) : outcome
}

const withoutThinking = (context: Context): Context => ({
  ...context,
  messages: context.messages.map((message) =>
    message.role === "assistant"
      ? { ...message, content: message.content.filter(({ type }) => type !== "thinking") }
      : message,
  ),
})

/** Claude on any platform. `env` may pin models, as it does for Claude Code. */
export const claudeProvider = (env: Env, platform: Platform): Provider => ({
  tier: (name) => {
    const pinned = pinnedModel(env, name)
    const id = newestOf(pinned ?? name) ?? pinned ?? name
    return id.startsWith("claude-") && findEntry(id) ? platform.idOf(id) : pinned
  },
  defaultModel: modelIn(env, "ANTHROPIC_MODEL"),
  billedAs: platform.billedAs,
  searchFee: platform.canSearch ? () => "anthropic web search" : undefined,
  discountsCache: true,
  send: async (turn) => {
    const outcome = await requestAnyLife(platform, turn)
    // Thinking is bound to the account and the conversation that made it, and a gateway may change either.
    const unbound =
      outcome.failure?.kind === "rejected" && /Invalid .signature. in .thinking/.test(outcome.failure.message)
    return unbound ? requestAnyLife(platform, { ...turn, context: withoutThinking(turn.context) }) : outcome
  },
})

export const anthropicProvider = (server: Server, env: Env): Provider => claudeProvider(env, messagesApi(server))
