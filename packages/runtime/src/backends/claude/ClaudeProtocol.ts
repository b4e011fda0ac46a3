/**
 * The part of the CLI's `stream-json` protocol that Convoke uses, as the Claude Agent SDK publishes it. Every field
 * that can be done without is optional: an event that does not fit is dropped, and the CLI changes often.
 */
import { type Media, PDF } from "@convoke/core/engine"
import * as Schema from "effect/Schema"
import { Count, maybe, Text } from "../kit/LenientFields.ts"
import { SessionLine, type Message, messageFields } from "../kit/StoredSession.ts"

const typed = <const Type extends string, const Fields extends Schema.Struct.Fields>(type: Type, fields: Fields) =>
  Schema.Struct({ type: Schema.Literal(type), ...fields })

export const contentOf = (text: string, media: ReadonlyArray<Media> = []): Message["message"]["content"] =>
  media.length === 0
    ? text
    : [
        ...media.map(({ mimeType, data }) => ({
          type: mimeType === PDF ? "document" : "image",
          source: { type: "base64", media_type: mimeType, data },
        })),
        { type: "text", text },
      ]

const ApiUsage = Schema.Struct({
  input_tokens: Count,
  output_tokens: Count,
  cache_read_input_tokens: Count,
  cache_creation_input_tokens: Count,
  cache_creation: maybe(Schema.Struct({ ephemeral_1h_input_tokens: Count })),
})
export type ApiUsage = typeof ApiUsage.Type

/** One event of the model's own stream. */
const ApiEvent = Schema.Struct({
  type: Schema.String,
  message: maybe(Schema.Struct({ model: Schema.String, usage: ApiUsage })),
  usage: maybe(ApiUsage),
  delta: maybe(Schema.Struct({ stop_reason: Text, text: Text, thinking: Text, partial_json: Text })),
})
export type ApiEvent = typeof ApiEvent.Type

/** Ends a turn. Its `modelUsage` holds running totals for the process. */
const Result = typed("result", {
  subtype: Text,
  is_error: Schema.Boolean,
  result: Text,
  structured_output: Schema.optional(Schema.Json),
  errors: maybe(Schema.Array(Schema.String)),
  stop_reason: Text,
  terminal_reason: Text,
  api_error_status: Count,
  modelUsage: maybe(
    Schema.Record(
      Schema.String,
      Schema.Struct({
        inputTokens: Count,
        outputTokens: Count,
        cacheReadInputTokens: Count,
        cacheCreationInputTokens: Count,
        cacheCreationEphemeral1hInputTokens: Count,
        webSearchRequests: Count,
        costUSD: Count,
        costBasis: Text,
        canonicalModel: Text,
      }),
    ),
  ),
})
export type Result = typeof Result.Type

const Notice = typed("system", {
  subtype: Schema.String,
  // init
  tools: maybe(Schema.Array(Schema.String)),
  mcp_servers: maybe(Schema.Array(Schema.Struct({ status: Text }))),
  // api_retry
  error: Text,
  error_status: Count,
  retry_delay_ms: Count,
  usage_limit: maybe(Schema.Struct({ resets_at: Count })),
  // model_fallback
  original_model: Text,
  // permission_denied
  tool_use_id: Text,
})
export type Notice = typeof Notice.Type

const ToolCall = Schema.Struct({
  hook_event_name: Schema.Literal("PreToolUse"),
  tool_name: Schema.String,
  tool_input: Schema.Json,
  tool_use_id: Schema.String,
  transcript_path: Text,
})
/** A tool use that waits for a verdict. */
export type ToolCall = typeof ToolCall.Type

const ToolOutcome = Schema.Struct({
  ...ToolCall.fields,
  hook_event_name: Schema.Literals(["PostToolUse", "PostToolUseFailure"]),
  tool_response: Schema.optional(Schema.Unknown),
  error: Schema.optional(Schema.Unknown),
})
/** A tool use that has ended, and whose result the model has yet to see. */
export type ToolOutcome = typeof ToolOutcome.Type

const Hook = Schema.Union([
  ToolCall,
  ToolOutcome,
  Schema.Struct({ hook_event_name: Schema.Literals(["UserPromptSubmit", "PostToolBatch"]), transcript_path: Text }),
])
export type Hook = typeof Hook.Type

/** The state of a subscription. Times are in epoch seconds. */
const RateLimit = Schema.Struct({
  status: Schema.String,
  resetsAt: Count,
  isUsingOverage: maybe(Schema.Boolean),
  overageInUse: maybe(Schema.Boolean),
})
export type RateLimit = typeof RateLimit.Type

/** How many searches a use of WebSearch made. */
export const isSearchOutput = Schema.is(Schema.Struct({ searchCount: Schema.Finite }))

/** What the CLI writes. */
export const Event = Schema.Union([
  typed("stream_event", { event: ApiEvent }),
  // With `error`, the message is the CLI's own wording of a failure.
  typed("assistant", { ...messageFields, error: Text }),
  typed("user", { ...messageFields, tool_use_result: Schema.optional(Schema.Unknown) }),
  typed("transcript_mirror", { filePath: Schema.String, entries: Schema.Array(SessionLine) }),
  typed("control_request", {
    request_id: Schema.String,
    request: Schema.Union([
      Schema.Struct({ input: Hook }),
      Schema.Struct({ input: Schema.optional(Schema.Never), subtype: Text, message: Schema.optional(Schema.Unknown) }),
    ]),
  }),
  typed("rate_limit_event", { rate_limit_info: RateLimit }),
  Notice,
  Result,
])
export type Event = typeof Event.Type

/** In seconds. A hook may wait for a person, or for room under the run's ceiling. */
const HOOK_TIMEOUT = 24 * 60 * 60

/** The first line. It carries what may be too large for argv, and has the CLI wait for us around each tool and request. */
export const initialize = (settings: object): unknown => {
  const wait = [{ hookCallbackIds: ["convoke"], timeout: HOOK_TIMEOUT, onFailure: "block" }]
  const hooks = {
    UserPromptSubmit: wait,
    PreToolUse: wait,
    PostToolUse: wait,
    PostToolUseFailure: wait,
    PostToolBatch: wait,
  }
  const request = { subtype: "initialize", hooks, ...settings }
  return { type: "control_request", request_id: "initialize", request }
}

/**
 * Starts a turn. With empty content, the CLI repeats the request that failed. Without `client_composed`, it would run a
 * leading `/` as a command and read the file after an `@`.
 */
export const userMessage = (message: Message): unknown => ({ ...message, client_composed: true })

/** Ends the turn at once, with a result. */
export const interrupt: unknown = { type: "control_request", request_id: "stop", request: { subtype: "interrupt" } }

export const reply = (request_id: string, response: object): unknown => ({
  type: "control_response",
  response: { subtype: "success", request_id, response },
})

/** Answers a request that Convoke does not serve. A tool that waits on it is blocked. */
export const refusal = (request_id: string): unknown => ({
  type: "control_response",
  response: { subtype: "error", request_id, error: "No one is here to answer." },
})

/** A tool runs unless there is a reason why not. With `input`, it runs on that in place of the model's. */
export interface ToolVerdict {
  readonly whyNot?: string | undefined
  readonly input?: Schema.Json | undefined
}

/** What the model is told beside a tool's result, and what it gets in place of that. */
export interface Addendum {
  readonly notes: ReadonlyArray<string>
  readonly output?: Schema.Json | undefined
}

/** The reply to the hook that follows a tool. */
export const addendum = ({ hook_event_name }: ToolOutcome, { notes, output }: Addendum): Schema.JsonObject => ({
  hookSpecificOutput: {
    hookEventName: hook_event_name,
    ...(notes.length > 0 && { additionalContext: notes.join("\n\n") }),
    ...(output !== undefined && { updatedToolOutput: output }),
  },
})

/** The reply to a tool's hook. */
export const verdict = ({ whyNot, input }: ToolVerdict): Schema.JsonObject => ({
  hookSpecificOutput: {
    hookEventName: "PreToolUse",
    permissionDecision: whyNot === undefined ? "allow" : "deny",
    permissionDecisionReason: whyNot ?? "",
    ...(input !== undefined && { updatedInput: input }),
  },
})
