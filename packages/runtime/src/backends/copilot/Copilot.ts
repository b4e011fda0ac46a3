/** Copilot CLI: one headless process for the run, through the protocol of its SDK, and a session for each agent. */
import type { BackendError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { Env } from "../../host/Place.ts"
import { HEADERS } from "../../process/Framing.ts"
import { shared } from "../../process/SharedProcess.ts"
import { classify } from "../cli/CliFailures.ts"
import { type Adapter, type Agent, type CliLaunch, nearestEffort, splitCached, type Thread } from "../cli/Driver.ts"
import { type EventHandler, on } from "../cli/EventHandler.ts"
import { type Rpc, startRpc } from "../cli/Rpc.ts"
import { type DeleteOnClose, savedSessions } from "../cli/SavedSessions.ts"
import { failure } from "../kit/Failures.ts"
import { Count, maybe, Text } from "../kit/LenientFields.ts"

const TIERS = {
  haiku: "claude-haiku-5.5",
  sonnet: "claude-sonnet-5.5",
  opus: "claude-opus-5.5",
  fable: "claude-fable-5.2",
}

/** Nothing is loaded from disk, and nothing is carried from one agent to the next. */
const BARE = {
  availableTools: ["custom:*"],
  enableConfigDiscovery: false,
  enableFileHooks: false,
  enableSkills: false,
  enableOnDemandInstructionDiscovery: false,
  enableHostGitOperations: false,
  enableSessionStore: false,
  skipEmbeddingRetrieval: true,
  memory: { enabled: false },
  // Copilot would put a long output in a file that the agent may not read.
  largeOutput: { enabled: false },
}

const Login = Schema.Struct({ isAuthenticated: Schema.Boolean })
const Models = Schema.Struct({
  models: Schema.Array(
    Schema.Struct({ id: Schema.String, supportedReasoningEfforts: maybe(Schema.Array(Schema.String)) }),
  ),
})
const Session = Schema.Struct({ sessionId: Schema.String })

/** The user's own provider. A headless process does not read these variables for itself. */
const providerOf = (env: Env): object | undefined => {
  const setting = (name: string): string | undefined => env[`COPILOT_PROVIDER_${name}`] || undefined
  if (!setting("BASE_URL")) return undefined
  const apiVersion = setting("AZURE_API_VERSION")
  const headers = (setting("HEADERS") ?? "")
    .split(/\r?\n|\\n/)
    .map((line) => /^\s*([^:\s]+)\s*:\s*(.*?)\s*$/.exec(line))
  return {
    type: setting("TYPE") ?? "openai",
    baseUrl: setting("BASE_URL"),
    apiKey: setting("API_KEY"),
    apiKeyCommand: setting("API_KEY_COMMAND"),
    bearerToken: setting("BEARER_TOKEN"),
    wireApi: setting("WIRE_API"),
    transport: setting("TRANSPORT"),
    modelId: setting("MODEL_ID"),
    wireModel: setting("WIRE_MODEL"),
    maxPromptTokens: Number(setting("MAX_PROMPT_TOKENS")) || undefined,
    maxOutputTokens: Number(setting("MAX_OUTPUT_TOKENS")) || undefined,
    azure: apiVersion && { apiVersion },
    headers: Object.fromEntries(headers.flatMap((header) => (header ? [header.slice(1)] : []))),
  }
}

interface Server extends Rpc {
  readonly provider: object | undefined
  readonly deleteOnClose: DeleteOnClose
  readonly models: (typeof Models.Type)["models"]
}

const startServer = Effect.fnUntraced(function* (
  launch: CliLaunch,
): Effect.fn.Return<Server, BackendError, Scope.Scope> {
  const argv = [...launch.argv, "--headless", "--stdio", "--no-auto-update"]
  const rpc = yield* startRpc(
    { ...launch, argv, env: { ...launch.env, COPILOT_ALLOW_ALL: "false" } },
    { framing: HEADERS },
  )
  const provider = providerOf(launch.env)
  const { isAuthenticated } = yield* rpc.ask("auth.getStatus", {}, Login)
  const deleteOnClose = yield* savedSessions(launch, (sessionId) => rpc.tell("session.delete", { sessionId }))
  if (provider !== undefined) return { ...rpc, provider, deleteOnClose, models: [] }
  if (!isAuthenticated) return yield* failure("login", "Copilot CLI is not logged in.")
  const { models } = yield* Effect.orElseSucceed(rpc.ask("models.list", {}, Models), () => ({ models: [] }))
  return { ...rpc, provider, deleteOnClose, models }
})

const KINDS: Readonly<Record<string, BackendError["kind"]>> = {
  authentication: "login",
  authorization: "login",
  quota: "quota",
  context_limit: "truncated",
}

interface Context {
  readonly agent: Agent
  readonly rpc: Rpc
  readonly sessionId: string
  text: string
  error?: BackendError | undefined
}

const HANDLERS: Readonly<Record<string, EventHandler<Context>>> = {
  "assistant.message": on(
    { content: Schema.String, toolRequests: maybe(Schema.Array(Schema.Unknown)) },
    ({ content, toolRequests }, context) =>
      Effect.sync(() => {
        context.text = toolRequests?.length ? "" : content
        if (toolRequests?.length && content !== "") context.agent.monitor.said(content)
      }),
  ),
  "assistant.message_delta": on({ deltaContent: Schema.String }, ({ deltaContent }, { agent }) =>
    Effect.sync(() => agent.monitor.streamed?.(deltaContent)),
  ),
  "assistant.usage": on(
    {
      model: Schema.String,
      finishReason: Text,
      inputTokens: Count,
      outputTokens: Count,
      cacheReadTokens: Count,
      cacheWriteTokens: Count,
    },
    ({ model, finishReason, inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }, { agent }) => {
      if (finishReason) agent.stoppedFor(finishReason)
      return agent.replied({
        model,
        tokens: splitCached(inputTokens ?? 0, outputTokens ?? 0, cacheReadTokens ?? 0, cacheWriteTokens ?? 0),
      })
    },
  ),
  "external_tool.requested": on(
    { requestId: Schema.String, toolName: Schema.String, arguments: Schema.optional(Schema.Json) },
    Effect.fnUntraced(function* ({ requestId, toolName, arguments: input = {} }, { agent, rpc, sessionId }) {
      const { output, failed } = yield* agent.useTool(toolName, input)
      const result = { textResultForLlm: output, resultType: failed ? "failure" : "success" }
      yield* rpc.tell("session.tools.handlePendingToolCall", { sessionId, requestId, result })
    }),
  ),
  "model.call_failure": on({ statusCode: Count, errorMessage: Text, errorCode: Text }, (failed, { agent }) => {
    const { statusCode: status, errorMessage, errorCode: body } = failed
    return agent.retrying(classify({ message: errorMessage ?? "A request failed.", status, body }, "busy"))
  }),
  "session.error": on(
    { errorType: Schema.String, message: Schema.String, statusCode: Count, errorCode: Text },
    ({ errorType, message, statusCode: status, errorCode: body }, context) =>
      Effect.sync(() => {
        const kind = body === "user_weekly_rate_limited" ? "quota" : KINDS[errorType]
        const otherwise = errorType === "rate_limit" ? "busy" : "crashed"
        context.error = kind ? failure(kind, message) : classify({ message, status, body }, otherwise)
      }),
  ),
  "session.idle": on({ aborted: maybe(Schema.Boolean) }, ({ aborted }, { error, text }) =>
    Effect.succeed(error ?? (aborted ? failure("crashed", "The agent was interrupted.") : text)),
  ),
}

const onEvent = on(
  { event: Schema.Struct({ type: Schema.String, data: Schema.Unknown }) },
  ({ event }, context: Context) => HANDLERS[event.type]?.(event.data, context) ?? Effect.void,
)

const openThread = Effect.fnUntraced(function* (
  rpc: Server,
  agent: Agent,
): Effect.fn.Return<Thread, BackendError, Scope.Scope> {
  const { model, effort } = agent.request
  const listed = rpc.models.find(({ id }) => id === model)
  // Copilot would quietly use its default model instead.
  if (model !== undefined && rpc.models.length > 0 && listed === undefined) {
    const offered = rpc.models.map(({ id }) => id).join(", ")
    return yield* failure("rejected", `Copilot does not offer you the model ${model}. It offers: ${offered}.`)
  }
  const settings = {
    ...BARE,
    model,
    provider: rpc.provider,
    reasoningEffort: nearestEffort(effort, listed && (listed.supportedReasoningEfforts ?? [])),
    streaming: true,
    systemMessage: { mode: "replace", content: agent.system },
    // A lent tool checks its own permissions.
    tools: agent.tools.map((tool) => ({ ...tool, skipPermission: true, overridesBuiltInTool: true, defer: "never" })),
  }
  const { sessionId } = yield* rpc.ask("session.create", settings, Session)
  const context: Context = { agent, rpc, sessionId, text: "" }
  yield* rpc.deleteOnClose(sessionId)
  yield* rpc.listen(sessionId, agent, ({ params }) => onEvent(params, context))
  return {
    send: (prompt) => {
      context.text = ""
      context.error = undefined
      return rpc.tell("session.send", { sessionId, prompt })
    },
    interrupt: rpc.tell("session.abort", { sessionId }),
  }
})

export const copilot: Adapter = {
  drive: (launch) =>
    Effect.map(shared(startServer(launch)), (server) => {
      const own = launch.env.COPILOT_MODEL || undefined
      // The user's own provider has none of GitHub's models.
      const tiers = providerOf(launch.env) ? Record.map(TIERS, () => own) : TIERS
      return { tiers, defaultModel: own, open: (agent) => Effect.flatMap(server(), (rpc) => openThread(rpc, agent)) }
    }),
  login: (launch) => Effect.map(startServer(launch), ({ provider }) => (provider ? "an API key" : "a subscription")),
}
