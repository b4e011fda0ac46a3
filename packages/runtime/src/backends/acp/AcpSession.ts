/** Version 1 of the Agent Client Protocol: what Gemini CLI and any other such agent have in common. */
import type { BackendError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { classify } from "../cli/CliFailures.ts"
import {
  type Agent,
  type Ending,
  type CliLaunch,
  type Reaction,
  splitCached,
  type Thread,
  type Used,
} from "../cli/Driver.ts"
import { type EventHandler, on } from "../cli/EventHandler.ts"
import { type Fault, type Incoming, type Rpc, startRpc } from "../cli/Rpc.ts"
import { flawOf } from "../cli/StopReasons.ts"
import { failure } from "../kit/Failures.ts"
import { Count, maybe, Text } from "../kit/LenientFields.ts"

const AUTH_REQUIRED = -32000
const INTERNAL_ERROR = -32603

const Content = Schema.Struct({ text: Text })

/** A tool use, or the part of it that has changed. */
export const ToolCall = Schema.Struct({
  toolCallId: Schema.String,
  kind: Text,
  title: Text,
  status: Text,
  rawInput: Schema.optional(Schema.Json),
  locations: maybe(Schema.Array(Schema.Struct({ path: Schema.String }))),
  content: maybe(Schema.Array(Schema.Struct({ path: Text, content: maybe(Content) }))),
  _meta: maybe(Schema.Record(Schema.String, Schema.Unknown)),
})
export type ToolCall = typeof ToolCall.Type

const Result = Schema.Struct({
  stopReason: Schema.String,
  usage: maybe(
    Schema.Struct({
      inputTokens: Schema.Finite,
      outputTokens: Schema.Finite,
      totalTokens: Count,
      cachedReadTokens: Count,
      cachedWriteTokens: Count,
      thoughtTokens: Count,
    }),
  ),
})

/** Agents agree on no codes but the protocol's own. Some give an HTTP status as the code. */
const errorOf = ({ code, message, data }: Fault): BackendError => {
  const body = data === undefined ? "" : JSON.stringify(data).slice(0, 1000)
  const text = `${message ?? "The agent failed."} ${body}`.trim()
  if (code === AUTH_REQUIRED) return failure("login", text)
  const status = code && code >= 400 && code < 600 ? code : undefined
  return classify({ message: text, status }, code === INTERNAL_ERROR ? "crashed" : "rejected")
}

const Initialized = Schema.Struct({
  agentCapabilities: maybe(Schema.Struct({ mcpCapabilities: maybe(Schema.Struct({ http: maybe(Schema.Boolean) })) })),
})

export interface AcpProcess extends Rpc {
  /** Whether it can reach an MCP server by its address. */
  readonly takesHttp: boolean
}

/** Starts an agent's process. It is offered no files and no terminal of ours. */
export const startAcp = Effect.fnUntraced(function* (
  launch: CliLaunch,
): Effect.fn.Return<AcpProcess, BackendError, Scope.Scope> {
  const rpc = yield* startRpc(launch, { classify: errorOf })
  const hello = { protocolVersion: 1, clientCapabilities: {}, clientInfo: { name: "convoke", version: "1" } }
  const { agentCapabilities } = yield* rpc.ask("initialize", hello, Initialized)
  return { ...rpc, takesHttp: agentCapabilities?.mcpCapabilities?.http === true }
})

/** What is particular to an agent. */
export interface Dialect {
  /** The name to report usage under. */
  readonly model: string
  /** Told of each tool use, and of each change to it. */
  readonly onTool: (call: ToolCall) => Reaction
  readonly permits: (call: ToolCall) => Effect.Effect<boolean, BackendError>
  /** Fits a chunk that the agent's program writes into the reply, and that is not the model's. */
  readonly notice?: RegExp
  readonly onThought?: (text: string) => Reaction
  /** True if there is one `usage_update` for each model request. */
  readonly updatesEachRequest?: boolean
  /** For an agent that tells more in another way: charges for the turn, and says how it really ended. */
  readonly conclude?: (ending: Ending) => Effect.Effect<Ending, BackendError>
}

interface Context {
  readonly agent: Agent
  readonly dialect: Dialect
  /** What the agent has written since its last tool. */
  text: string
  /** In dollars: for the session, and the part of that which has been reported. */
  cost: number
  charged: number
}

const onTool = on(ToolCall.fields, (call, context: Context) => {
  if (context.text !== "") context.agent.monitor.said(context.text)
  context.text = ""
  return context.dialect.onTool(call)
})

const UPDATES: Readonly<Record<string, EventHandler<Context>>> = {
  agent_message_chunk: on(
    { content: Content, _meta: maybe(Schema.Struct({ reset: maybe(Schema.Boolean) })) },
    ({ content, _meta }, context) =>
      Effect.sync(() => {
        if (context.dialect.notice?.test(content.text ?? "")) return
        // An agent that repeats a broken request marks where the new reply begins.
        context.text = (_meta?.reset ? "" : context.text) + (content.text ?? "")
        context.agent.monitor.streamed?.(content.text ?? "")
      }),
  ),
  agent_thought_chunk: on(
    { content: Content },
    ({ content }, { dialect }) => dialect.onThought?.(content.text ?? "") ?? Effect.void,
  ),
  tool_call: onTool,
  tool_call_update: onTool,
  usage_update: on(
    { cost: maybe(Schema.Struct({ amount: Schema.Finite, currency: Schema.String })) },
    ({ cost }, context) => {
      if (cost?.currency === "USD") context.cost = cost.amount
      return context.dialect.updatesEachRequest ? context.agent.replied() : Effect.void
    },
  ),
}

const onUpdate = on({ update: Schema.Record(Schema.String, Schema.Unknown) }, ({ update }, context: Context) =>
  (UPDATES[String(update.sessionUpdate)] ?? (() => Effect.void))(update, context),
)

const onPermission = on(
  { toolCall: ToolCall, options: Schema.Array(Schema.Struct({ optionId: Schema.String, kind: Schema.String })) },
  ({ toolCall, options }, { dialect, respond }: Pick<Incoming, "respond"> & { readonly dialect: Dialect }) =>
    Effect.flatMap(dialect.permits(toolCall), (permitted) => {
      // Never `allow_always`, after which the agent would stop asking.
      const chosen = options.find(({ kind }) => kind === (permitted ? "allow_once" : "reject_once"))
      return respond({
        outcome: chosen ? { outcome: "selected", optionId: chosen.optionId } : { outcome: "cancelled" },
      })
    }),
)

/** What a turn used, as far as the agent says. */
const usedBy = (usage: (typeof Result.Type)["usage"], context: Context): Used | undefined => {
  const usd = context.cost > context.charged ? context.cost - context.charged : undefined
  const { model } = context.dialect
  context.charged = context.cost
  if (!usage) return usd ? { model, usd, tokens: splitCached(0, 0, 0, 0) } : undefined
  const [cacheRead, cacheWrite] = [usage.cachedReadTokens ?? 0, usage.cachedWriteTokens ?? 0]
  const output = usage.outputTokens + (usage.thoughtTokens ?? 0)
  // Agents differ on whether the input includes what was cached. The total tells.
  const apart = (usage.totalTokens ?? 0) >= usage.inputTokens + usage.outputTokens + cacheRead + cacheWrite
  const input = usage.inputTokens + (apart ? cacheRead + cacheWrite : 0)
  return { model, usd, tokens: splitCached(input, output, cacheRead, cacheWrite), isSum: true }
}

const endingOf = (stopReason: string, text: string): Ending => {
  if (stopReason === "end_turn") return text
  if (stopReason === "max_turn_requests") return failure("turns", "The agent stopped at its own limit of turns.")
  return flawOf(stopReason) ?? failure("crashed", `The agent stopped with no answer (${stopReason}).`)
}

export const acpThread = Effect.fnUntraced(function* (
  rpc: Rpc,
  sessionId: string,
  agent: Agent,
  dialect: Dialect,
): Effect.fn.Return<Thread, never, Scope.Scope> {
  const scope = yield* Effect.scope
  const context: Context = { agent, dialect, text: "", cost: 0, charged: 0 }
  yield* rpc.listen(sessionId, agent, ({ method, params, respond }) => {
    if (method === "session/update") return onUpdate(params, context)
    return method === "session/request_permission" ? onPermission(params, { dialect, respond }) : Effect.void
  })

  const end = (usage: (typeof Result.Type)["usage"], reported: () => Ending, isBroken = false): void =>
    agent.post(
      Effect.gen(function* () {
        const used = dialect.conclude ? undefined : usedBy(usage, context)
        if (used) yield* agent.replied(used)
        const ending = dialect.conclude ? yield* dialect.conclude(reported()) : reported()
        if (typeof ending !== "string") return isBroken ? yield* ending : ending
        if (ending.trim() !== "") unanswered = undefined
        return ending
      }),
    )
  // The protocol has no system prompt. In front of the task, it also keeps a leading `/` from running a command.
  let opening = `${agent.system}\n\n# Your task\n\n`
  // An agent may forget the whole of a turn that gave no answer, so its message is sent again.
  let unanswered: string | undefined
  return {
    send: (text) => {
      const message = unanswered === undefined ? opening + text : `${unanswered}\n\n${text}`
      const prompt = [{ type: "text", text: message }]
      unanswered ??= message
      opening = context.text = ""
      return rpc.ask("session/prompt", { sessionId, prompt }, Result).pipe(
        Effect.match({
          onSuccess: ({ usage, stopReason }) => end(usage, () => endingOf(stopReason, context.text)),
          // After a crash, the next turn needs a new process.
          onFailure: (error) => end(undefined, () => error, error.kind === "crashed"),
        }),
        Effect.forkIn(scope),
      )
    },
    interrupt: rpc.notify("session/cancel", { sessionId }),
  }
})
