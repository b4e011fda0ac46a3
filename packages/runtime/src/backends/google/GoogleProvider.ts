/**
 * The Gemini API: https://ai.google.dev/api/generate-content. It is spoken directly, since Google's SDK takes its
 * settings from `process.env` and prints to standard output.
 */
import type { Effort, Usage } from "@convoke/core/engine"
import type { AssistantMessage, Message, ToolCall } from "@earendil-works/pi-ai"
import type { FinishReason } from "@google/genai"
import * as Sse from "effect/encoding/Sse"
import { randomUUID } from "node:crypto"
import { type StopMeaning, type Endings, outcomeOf } from "../api/Endings.ts"
import type { Provider, RequestOutcome, SearchLog, Server, ModelRequest } from "../api/Provider.ts"
import { streamRequest } from "../api/StreamRequest.ts"
import { readGoogleError } from "./GoogleErrors.ts"

const TIERS = new Map([
  ["haiku", "gemini-3.5-flash-lite"],
  ["sonnet", "gemini-4-hydrogen"],
  ["opus", "gemini-4-carbon"],
  ["fable", "gemini-4-carbon"],
])

/** Gemini 2 thinks within a budget of tokens, and charges for a searching request once. */
const isGemini2 = (model: string): boolean => model.includes("gemini-2")
const BUDGETS: Record<Effort, number> = { low: 2048, medium: 8192, high: 24_576, xhigh: 24_576, max: 24_576 }
const LEVELS: Record<Effort, string> = { low: "LOW", medium: "MEDIUM", high: "HIGH", xhigh: "HIGH", max: "HIGH" }

/** The models that think unless they are told not to. */
const THINKS = /gemini-(?!1|2\.0|2\.5-flash-lite)/

const ENDINGS: Endings = {
  STOP: "whole",
  FUNCTION_CALL: "whole",
  MAX_TOKENS: "length",
  // Only if the reply can be continued no further.
  CONTINUATION: "length",
  // A malformed reply is a slip, which another try seldom repeats.
  MALFORMED_FUNCTION_CALL: "crashed",
  MALFORMED_RESPONSE: "crashed",
  UNEXPECTED_TOOL_CALL: "crashed",
  TOO_MANY_TOOL_CALLS: "crashed",
  SAFETY: "refusal",
  RECITATION: "refusal",
  LANGUAGE: "refusal",
  BLOCKLIST: "refusal",
  PROHIBITED_CONTENT: "refusal",
  SPII: "refusal",
  ESCALATION: "refusal",
  MODEL_ARMOR: "refusal",
  IMAGE_SAFETY: "refusal",
  IMAGE_PROHIBITED_CONTENT: "refusal",
  IMAGE_RECITATION: "refusal",
  // The account is limited or disabled, which hits every call.
  PUP_LIMITED_DISABLED: "login",
  FINISH_REASON_UNSPECIFIED: "rejected",
  OTHER: "rejected",
  IMAGE_OTHER: "rejected",
  NO_IMAGE: "rejected",
  MISSING_THOUGHT_SIGNATURE: "rejected",
} satisfies Record<`${FinishReason}` | "FUNCTION_CALL", StopMeaning>

/** No ceiling is checked between the requests of one reply, so their number has a limit. */
const MAX_REQUESTS = 8

/** Marks the id of a call that came without one, and so must go back without one. */
const OWN_ID = "convoke-"

interface Part {
  readonly text?: string
  readonly thought?: boolean
  /** Must go back on the part that it came with. */
  readonly thoughtSignature?: string | undefined
  readonly functionCall?: {
    readonly id?: string | undefined
    readonly name: string
    readonly args?: ToolCall["arguments"]
  }
}

interface Candidate {
  readonly content?: { readonly parts?: ReadonlyArray<Part> }
  readonly finishReason?: string
  readonly continuationToken?: string
  readonly groundingMetadata?: {
    readonly webSearchQueries?: ReadonlyArray<string>
    readonly groundingChunks?: ReadonlyArray<{ readonly web?: { readonly uri?: string; readonly title?: string } }>
  }
}

interface Chunk {
  readonly error?: unknown
  readonly candidates?: ReadonlyArray<Candidate>
  readonly promptFeedback?: { readonly blockReason?: string }
  readonly usageMetadata?: Partial<
    Record<`${"prompt" | "cachedContent" | "candidates" | "thoughts"}TokenCount`, number>
  >
}

const givenId = (id: string): string | undefined => (id.startsWith(OWN_ID) ? undefined : id)

/** What Google asks for on a call that the model did not make itself: https://ai.google.dev/gemini-api/docs/thought-signatures */
const NOT_SIGNED = "skip_thought_signature_validator"

const mediaOf = ({ content }: Message): ReadonlyArray<object> =>
  typeof content === "string"
    ? []
    : content.flatMap((part) =>
        part.type === "image" ? [{ inlineData: { mimeType: part.mimeType, data: part.data } }] : [],
      )

const partsOf = (message: Message, model: string): ReadonlyArray<object> => {
  if (typeof message.content === "string") return [{ text: message.content.toWellFormed() }]
  if (message.role === "toolResult") {
    const text = message.content.map((part) => (part.type === "text" ? part.text.toWellFormed() : "")).join("")
    const response = message.isError ? { error: text } : { output: text }
    return [{ functionResponse: { id: givenId(message.toolCallId), name: message.toolName, response } }]
  }
  const isOwn = message.role === "assistant" && message.provider === "google" && message.model === model
  return message.content.flatMap((part): Array<Part> => {
    if (part.type === "text") return [{ text: part.text, thoughtSignature: isOwn ? part.textSignature : undefined }]
    if (part.type !== "toolCall") return []
    const functionCall = { id: givenId(part.id), name: part.name, args: part.arguments }
    return [{ functionCall, thoughtSignature: isOwn ? part.thoughtSignature : NOT_SIGNED }]
  })
}

/** The results of one reply's calls must share a turn, and no turn may be empty. */
const contentsOf = (messages: ReadonlyArray<Message>, model: string): ReadonlyArray<object> => {
  const contents: Array<{ readonly role: string; readonly parts: Array<object> }> = []
  const media: Array<object> = []
  for (const [at, message] of messages.entries()) {
    const role = message.role === "assistant" ? "model" : "user"
    const parts = partsOf(message, model)
    if (parts.length > 0 && contents.at(-1)?.role !== role) contents.push({ role, parts: [] })
    contents.at(-1)?.parts.push(...parts)
    media.push(...mediaOf(message))
    // Media follow the last of the results.
    if (messages[at + 1]?.role !== "toolResult") contents.at(-1)?.parts.push(...media.splice(0))
  }
  return contents
}

const bodyOf = ({
  model,
  effort,
  search,
  mustCall,
  context: { systemPrompt, messages, tools = [] },
}: ModelRequest): object => {
  const functionDeclarations = tools.map(({ name, description, parameters }) => ({
    name,
    description,
    parametersJsonSchema: parameters,
  }))
  const depth = effort && (isGemini2(model) ? { thinkingBudget: BUDGETS[effort] } : { thinkingLevel: LEVELS[effort] })
  return {
    systemInstruction: { parts: [{ text: systemPrompt }] },
    contents: contentsOf(messages, model),
    tools: search ? [{ googleSearch: {} }] : tools.length > 0 ? [{ functionDeclarations }] : undefined,
    toolConfig: mustCall && { functionCallingConfig: { mode: "ANY", allowedFunctionNames: [mustCall] } },
    // Unless its thoughts are streamed, a model that thinks sends no sign of life.
    generationConfig: depth || THINKS.test(model) ? { thinkingConfig: { ...depth, includeThoughts: true } } : undefined,
  }
}

const addPart = ({ content }: AssistantMessage, { text, thought, thoughtSignature, functionCall }: Part): void => {
  if (functionCall) {
    const { id = OWN_ID + randomUUID(), name, args = {} } = functionCall
    content.push({ type: "toolCall", id, name, arguments: args, ...(thoughtSignature && { thoughtSignature }) })
  } else if (text !== undefined && !thought) {
    const last = content.at(-1)
    const signed = thoughtSignature ? { textSignature: thoughtSignature } : {}
    if (last?.type === "text") Object.assign(last, { text: last.text + text }, signed)
    else if (text !== "") content.push({ type: "text", text, ...signed })
  }
}

const noteSearch = (log: SearchLog, model: string, { groundingMetadata: found }: Candidate): void => {
  const queries = found?.webSearchQueries?.length ?? 0
  log.count = Math.max(log.count, isGemini2(model) ? Math.min(queries, 1) : queries)
  for (const { web } of found?.groundingChunks ?? []) if (web?.uri) log.sources.set(web.uri, web.title ?? "")
}

/** Gives the chunk's token for continuing the reply, if it has one. */
const addChunk = (message: AssistantMessage, turn: ModelRequest, json: string): string | undefined => {
  const { error, candidates: [candidate = {}] = [], promptFeedback, usageMetadata }: Chunk = JSON.parse(json)
  if (error) throw new Error(json)
  for (const part of candidate.content?.parts ?? []) {
    turn.thinks(part.thought === true)
    addPart(message, part)
    if (part.text && !part.thought) turn.streamed?.(part.text)
  }
  if (turn.search) noteSearch(turn.search, turn.model, candidate)
  if (candidate.finishReason) message.rawStopReason = candidate.finishReason
  if (promptFeedback?.blockReason) {
    message.rawStopReason = "PROHIBITED_CONTENT"
    message.errorMessage = `the prompt was blocked (${promptFeedback.blockReason})`
  }
  if (usageMetadata === undefined) return candidate.continuationToken
  const {
    promptTokenCount = 0,
    cachedContentTokenCount = 0,
    candidatesTokenCount = 0,
    thoughtsTokenCount = 0,
  } = usageMetadata
  message.usage.input = promptTokenCount - cachedContentTokenCount
  message.usage.cacheRead = cachedContentTokenCount
  message.usage.output = candidatesTokenCount + thoughtsTokenCount
  return candidate.continuationToken
}

const emptyReply = (model: string): AssistantMessage => {
  const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }
  const usage = { ...none, totalTokens: 0, cost: { ...none, total: 0 } }
  const source = { api: "google-generative-ai", provider: "google", model }
  return { ...source, role: "assistant", content: [], usage, stopReason: "stop", timestamp: 0 }
}

/** Where a reply goes on from. */
interface Continuation {
  readonly token: string
  readonly content: AssistantMessage["content"]
  /** What each request so far has used. */
  readonly earlier: ReadonlyArray<Usage.Tokens>
}

/** A long reply stops at `CONTINUATION`, and goes on when the same request is made again with the reply's token. */
const request = async (server: Server, turn: ModelRequest, from?: Continuation): Promise<RequestOutcome> => {
  const { open, explain } = streamRequest(server, turn)
  const message = { ...emptyReply(turn.model), content: from?.content ?? [] }
  const earlier = from?.earlier ?? []
  let token: string | undefined
  try {
    const path = `/models/${encodeURIComponent(turn.model.replace(/^models\//, ""))}:streamGenerateContent?alt=sse`
    const response = await open(path, JSON.stringify({ ...bodyOf(turn), continuationToken: from?.token }))
    const parser = Sse.makeParser((event) => {
      if (event._tag === "Event") token = addChunk(message, turn, event.data) ?? token
    })
    for await (const text of response.setEncoding("utf8")) {
      turn.alive()
      turn.caching?.begun()
      const fault = parser.feed(text)
      if (fault) throw fault
    }
  } catch (error) {
    Object.assign(message, { stopReason: "error", errorMessage: (error as Error).message })
  }
  const goesOn = message.rawStopReason === "CONTINUATION" && earlier.length + 1 < MAX_REQUESTS
  if (goesOn && token !== undefined && token !== from?.token) {
    const { input, output, cacheRead, cacheWrite } = message.usage
    const used = [...earlier, { input, output, cacheRead, cacheWrite }]
    return request(server, turn, { token, content: message.content, earlier: used })
  }
  const explainError = () => explain(readGoogleError, message.errorMessage ?? "the reply ended early")
  return { ...outcomeOf(ENDINGS, message, explainError), earlier }
}

export const googleProvider = (server: Server): Provider => ({
  tier: (name) => TIERS.get(name),
  searchFee: (model) => (isGemini2(model) ? "gemini-2 web search" : "google web search"),
  discountsCache: true,
  send: (turn) => request(server, turn),
})
