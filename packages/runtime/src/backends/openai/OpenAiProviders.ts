/** OpenAI's two APIs: Responses for OpenAI itself, Chat Completions for servers like it. pi-ai speaks both. */
import type { Api, AssistantMessageEventStream, Model, StreamOptions } from "@earendil-works/pi-ai"
import * as Chat from "@earendil-works/pi-ai/api/openai-completions"
import * as Responses from "@earendil-works/pi-ai/api/openai-responses"
import { clampThinkingLevel } from "@earendil-works/pi-ai/models"
import { OPENAI_MODELS } from "@earendil-works/pi-ai/providers/openai.models"
import { normalizeContext } from "@earendil-works/pi-ai/utils/transcript"
import { Readable } from "node:stream"
import type { ChatCompletionChunk } from "openai/resources/chat/completions"
import type { Response as OpenAiResponse, ResponseStatus } from "openai/resources/responses/responses"
import { OPENAI_TIERS, undated } from "../../models/ModelNames.ts"
import { addOpenRouterPrices } from "../../models/Prices.ts"
import { type StopMeaning, type Endings, outcomeOf } from "../api/Endings.ts"
import type { Provider, RequestOutcome, SearchLog, Server, ModelRequest } from "../api/Provider.ts"
import { withPdfs } from "../api/RequestMedia.ts"
import { replyOf, streamRequest } from "../api/StreamRequest.ts"
import { cacheFields, takesBreakpoints } from "./Breakpoints.ts"
import { readOpenAiError } from "./OpenAiErrors.ts"

const TIERS = new Map<string, keyof typeof OPENAI_MODELS>(Object.entries(OPENAI_TIERS))
const TAIL_LENGTH = 8192
const LONGEST_TIMER_MS = 2 ** 31 - 1
const LISTED = new Map<string, Model<Api>>(Object.entries(OPENAI_MODELS))

type FinishReason = NonNullable<ChatCompletionChunk.Choice["finish_reason"]>
type WhyIncomplete = NonNullable<OpenAiResponse.IncompleteDetails["reason"]>

const ENDINGS: Endings = {
  completed: "whole",
  failed: "error",
  cancelled: "crashed",
  in_progress: "crashed",
  queued: "crashed",
  incomplete: "truncated",
  "incomplete.max_output_tokens": "length",
  "incomplete.max_messages": "truncated",
  "incomplete.reasoning_deadline_exceeded": "truncated",
  "incomplete.steered": "crashed",
  "incomplete.content_filter": "refusal",
  // Chat Completions.
  stop: "whole",
  tool_calls: "whole",
  function_call: "whole",
  length: "length",
  content_filter: "refusal",
  // Other servers' own.
  end: "whole",
  error: "error",
  network_error: "error",
  // No stop reason: in both APIs, a refusal is a part of a reply that ends as usual.
  refusal: "refusal",
} satisfies Record<
  ResponseStatus | `incomplete.${WhyIncomplete}` | FinishReason | "end" | "error" | "network_error" | "refusal",
  StopMeaning
>

/** A model as pi-ai wants it described. With no effort given, none is sent, and the model uses its own default. */
const entryFor = <A extends Api>(api: A, id: string, { base }: Server): Model<A> => {
  const listed = LISTED.get(undated(id))
  return {
    id,
    api,
    name: id,
    baseUrl: base.href,
    // Otherwise pi-ai would leave images out unnoticed. A server refuses them if its model cannot see.
    input: ["text", "image"],
    contextWindow: 0,
    maxTokens: 0,
    provider: api === "openai-responses" ? "openai" : base.hostname === "openrouter.ai" ? "openrouter" : "compatible",
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    reasoning: listed?.reasoning ?? !/gpt-[34]/.test(id),
    thinkingLevelMap: { ...listed?.thinkingLevelMap, off: null },
  }
}

const effortFor = (
  entry: Model<Api>,
  { effort }: ModelRequest,
): Pick<Responses.OpenAIResponsesOptions, "reasoningEffort"> => {
  const level = effort && clampThinkingLevel(entry, effort)
  return level && level !== "off" ? { reasoningEffort: level } : {}
}

/** An item of a Responses request or reply, as far as it matters here. */
interface Item {
  id?: string | undefined
  readonly type?: string
  readonly role?: string
  readonly action?: { readonly type: string; readonly sources?: ReadonlyArray<{ readonly url?: string }> }
  readonly content?: ReadonlyArray<{
    readonly refusal?: string
    readonly annotations?: ReadonlyArray<{ readonly url?: string; readonly title?: string }>
  }>
}

interface StreamEvent {
  readonly type?: string
  readonly item?: Item
  readonly response?: { readonly error?: object | null }
  readonly choices?: ReadonlyArray<{ readonly delta?: { readonly refusal?: string | null } }>
}

const refusalIn = ({ type, item, choices }: StreamEvent): string =>
  type === "response.output_item.done"
    ? (item?.content ?? []).map(({ refusal }) => refusal ?? "").join("")
    : (choices?.[0]?.delta?.refusal ?? "")

/** The API refuses an item with an id once the reasoning before it has been dropped to make room. */
const unlink = (input: ReadonlyArray<Item>): void => {
  let reasoned = false
  for (const item of input) {
    if (item.type !== "function_call" && item.role !== "assistant") reasoned = item.type === "reasoning"
    else if (!reasoned) item.id = undefined
  }
}

const noteSearch = (log: SearchLog, { type, item }: StreamEvent): void => {
  if (type !== "response.output_item.done") return
  if (item?.type === "web_search_call" && (item.action?.type ?? "search") === "search") log.count++
  const cited = item?.content?.flatMap(({ annotations }) => annotations ?? []) ?? []
  for (const { url } of item?.action?.sources ?? []) if (url && !log.sources.has(url)) log.sources.set(url, "")
  for (const { url, title = "" } of cited) if (url) log.sources.set(url, title)
}

/**
 * Has pi-ai make one request. The SDK beneath it reads `process.env`, so only the body that it writes is used: the
 * address, the headers and the connection are ours.
 */
const request = async (
  server: Server,
  turn: ModelRequest,
  path: string,
  start: (options: StreamOptions) => AssistantMessageEventStream,
): Promise<RequestOutcome> => {
  const { open, explain } = streamRequest(server, turn)
  /** Why the stream did not open. */
  let unopened: string | undefined
  let refusal = ""
  /** Some servers give a response no status, but the type of its last event says the same. */
  let status: string | undefined
  let failed: object | null | undefined
  /** The end of the stream. The SDK throws at an error event, and pi-ai keeps only its message. */
  let tail = ""
  const onData = (chunk: Buffer): void => {
    tail = (tail + chunk.toString()).slice(-TAIL_LENGTH)
    turn.alive()
  }
  const events = start({
    apiKey: "sk-unused",
    cacheRetention: "short",
    signal: turn.signal,
    // The SDK would give up after ten minutes.
    ...(turn.batched && { timeoutMs: LONGEST_TIMER_MS }),
    fetch: async (_, init) => {
      const response = await open(path, init?.body as string).catch((error: Error) => {
        unopened = error.message
        throw error
      })
      return new Response(Readable.toWeb(response.on("data", onData).pause()) as ReadableStream)
    },
    onProviderStreamEvent: (data) => {
      const event = data as StreamEvent
      // A response is announced before the model has read the request.
      if (event.item ?? event.choices) turn.caching?.begun()
      failed ??= event.response?.error
      refusal += refusalIn(event)
      status ??= /^response\.(completed|incomplete|failed)$/.exec(event.type ?? "")?.[1]
      if (event.item?.type === "reasoning") turn.thinks(event.type === "response.output_item.added")
      if (turn.search) noteSearch(turn.search, event)
    },
  })
  const message = await replyOf(events, turn)
  if (status !== undefined) message.rawStopReason ??= status
  if (unopened !== undefined) message.errorMessage = unopened
  if (refusal !== "") Object.assign(message, { rawStopReason: "refusal", errorMessage: refusal })
  return outcomeOf(ENDINGS, message, () => {
    const event = failed ? JSON.stringify(failed) : /^data:(.*"error".*)$/m.exec(tail)?.[1]
    return explain(readOpenAiError, event && readOpenAiError(event, 0) ? event : (message.errorMessage ?? ""))
  })
}

const chat = (server: Server, turn: ModelRequest): Promise<RequestOutcome> => {
  const entry = { ...entryFor("openai-completions", turn.model, server), compat: { supportsStore: false } }
  const onPayload = (payload: unknown): object => {
    const written = payload as { messages: ReadonlyArray<object> }
    return { ...written, messages: withPdfs(written.messages) }
  }
  const { context, mustCall } = turn
  // Local servers often take "required" but no tool's name, so the other tools are left out.
  const offered = mustCall ? { ...context, tools: context.tools!.filter(({ name }) => name === mustCall) } : context
  const forced = mustCall ? { toolChoice: "required" as const } : {}
  return request(server, turn, "/chat/completions", (options) =>
    Chat.stream(entry, normalizeContext(offered), { ...options, ...effortFor(entry, turn), ...forced, onPayload }),
  )
}

const responses = (server: Server, turn: ModelRequest): Promise<RequestOutcome> => {
  // A tool is strict unless the request says otherwise, which pi-ai does only if it knows of strict tools.
  const entry = { ...entryFor("openai-responses", turn.model, server), compat: { supportsStrictMode: true } }
  const onPayload = (payload: unknown): object => {
    const { input: written, reasoning } = payload as { input: ReadonlyArray<Item>; reasoning?: { effort: string } }
    const input = withPdfs(written)
    unlink(input)
    // Nothing is stored at OpenAI, so reasoning has to travel with the conversation.
    const include = turn.search
      ? ["web_search_call.action.sources"]
      : entry.reasoning
        ? ["reasoning.encrypted_content"]
        : undefined
    return {
      ...(payload as object),
      input,
      ...(turn.caching && takesBreakpoints(LISTED.get(undated(turn.model))) && cacheFields(input, turn.caching)),
      include,
      // pi-ai also asks for a summary, which Convoke never shows and an unverified organisation is refused.
      reasoning: reasoning && { effort: reasoning.effort },
      ...(turn.mustCall && { tool_choice: { type: "function", name: turn.mustCall } }),
      ...(turn.search && { tools: [{ type: "web_search" }], tool_choice: "required" }),
    }
  }
  return request(server, turn, "/responses", (options) =>
    Responses.stream(entry, normalizeContext(turn.context), { ...options, ...effortFor(entry, turn), onPayload }),
  )
}

/** A server with Chat Completions. It has no tiers but those in the config. */
export const compatibleProvider = async (server: Server): Promise<Provider> => {
  if (server.base.hostname === "openrouter.ai") await addOpenRouterPrices()
  /** Effort is only a wish, and some servers refuse it for a model that does not think. */
  const effortless = new Set<string>()
  const send = async (turn: ModelRequest): Promise<RequestOutcome> => {
    const effort = effortless.has(turn.model) ? undefined : turn.effort
    const outcome = await chat(server, { ...turn, effort })
    const why = outcome.failure?.kind === "rejected" ? outcome.failure.message : ""
    if (!effort || !/reasoning.effort|support (thinking|reasoning)/i.test(why)) return outcome
    effortless.add(turn.model)
    return send(turn)
  }
  return { tier: () => undefined, send }
}

/** OpenAI itself. If `OPENAI_BASE_URL` leads to a server that has only Chat Completions, it uses that. */
export const openAiProvider = async (server: Server): Promise<Provider> => {
  const compatible = await compatibleProvider(server)
  let lacksResponses = false
  const send = async (turn: ModelRequest): Promise<RequestOutcome> => {
    if (lacksResponses && !turn.search) return compatible.send(turn)
    const outcome = await responses(server, turn)
    if (!outcome.noSuchPath || outcome.failure?.kind !== "rejected" || turn.search || turn.batched) return outcome
    lacksResponses = true
    return send(turn)
  }
  return { tier: (name) => TIERS.get(name), searchFee: () => "openai web search", discountsCache: true, send }
}
