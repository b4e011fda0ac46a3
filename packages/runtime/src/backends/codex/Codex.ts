/** Codex: one `codex app-server` for the run, and a thread that is never saved for each agent. */
import type { BackendError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { Warnings } from "../../host/Warnings.ts"
import { OPENAI_TIERS } from "../../models/ModelNames.ts"
import { atServiceTier } from "../../models/Prices.ts"
import { decide } from "../../permissions/Decide.ts"
import { denyRules } from "../../permissions/rules/Limits.ts"
import { namesTool } from "../../permissions/rules/Rule.ts"
import { shared } from "../../process/SharedProcess.ts"
import { type Adapter, type Agent, nearestEffort, splitCached, type Thread } from "../cli/Driver.ts"
import { type EventHandler, on } from "../cli/EventHandler.ts"
import { type Incoming, onClose, type Rpc } from "../cli/Rpc.ts"
import { failure } from "../kit/Failures.ts"
import { Count, maybe, Text } from "../kit/LenientFields.ts"
import type { RecapStep } from "../kit/Recap.ts"
import { errorOf, TurnError, withReset } from "./CodexErrors.ts"
import { type CodexServer, startServer } from "./CodexServer.ts"
import { toStrict } from "./StrictSchema.ts"

/** Codex offers apply_patch to the model even when it has no files to act on. */
const NO_PATCHES = "The apply_patch tool does not work here."

/** Codex keeps the prefix `mcp__` for its own servers. */
const lentName = (tool: string): string => tool.replace(/^mcp__/, "lent__")

/** A step of a thread that is gone, as items of the Responses API. */
const itemsOf = (step: RecapStep, index: number): ReadonlyArray<object> => {
  if ("text" in step) {
    const [role, type] = step.from === "user" ? ["user", "input_text"] : ["assistant", "output_text"]
    return [{ type: "message", role, content: [{ type, text: step.text }] }]
  }
  const call_id = `call_earlier_${index}`
  return [
    { type: "function_call", call_id, name: lentName(step.tool), arguments: JSON.stringify(step.input) },
    { type: "function_call_output", call_id, output: step.output },
  ]
}

const Started = Schema.Struct({ thread: Schema.Struct({ id: Schema.String }), model: Schema.String, serviceTier: Text })
const Turn = Schema.Struct({ turn: Schema.Struct({ id: Schema.String }) })
interface Context extends Pick<Incoming, "respond"> {
  readonly agent: Agent
  readonly rpc: Rpc
  readonly state: { readonly model: string; text: string; totalTokens: number }
}

const flush = ({ agent, state }: Context): void => {
  if (state.text !== "") agent.monitor.said(state.text)
  state.text = ""
}

const HANDLERS: Readonly<Record<string, EventHandler<Context>>> = {
  "item/tool/call": on({ tool: Schema.String, arguments: Schema.Json }, (call, context) => {
    flush(context)
    return Effect.flatMap(
      context.agent.useTool(call.tool.replace(/^lent__/, "mcp__"), call.arguments),
      ({ output, failed, media = [] }) => {
        const images = media.map(({ mimeType, data }) => ({
          type: "inputImage",
          imageUrl: `data:${mimeType};base64,${data}`,
        }))
        return context.respond({ success: !failed, contentItems: [{ type: "inputText", text: output }, ...images] })
      },
    )
  }),
  "item/agentMessage/delta": on({ delta: Schema.String }, ({ delta }, { agent }) =>
    Effect.sync(() => agent.monitor.streamed?.(delta)),
  ),
  "item/completed": on(
    { item: Schema.Struct({ type: Schema.String, text: Text, query: Text }) },
    Effect.fnUntraced(function* ({ item: { type, text, query } }, context) {
      if (type === "agentMessage") {
        flush(context)
        context.state.text = text ?? ""
      } else if (type === "webSearch") {
        yield* context.agent.searched(query ?? "", "openai web search")
      }
    }),
  ),
  "thread/tokenUsage/updated": on(
    {
      tokenUsage: Schema.Struct({
        total: Schema.Struct({ totalTokens: Schema.Finite }),
        last: Schema.Struct({
          inputTokens: Schema.Finite,
          outputTokens: Schema.Finite,
          cachedInputTokens: Count,
          cacheWriteInputTokens: Count,
        }),
      }),
    },
    ({ tokenUsage: { total, last } }, { agent, state }) => {
      if (last.inputTokens + last.outputTokens === 0) return agent.replied()
      // Codex sends the same usage again when only the rate limits have changed.
      if (total.totalTokens === state.totalTokens) return Effect.void
      state.totalTokens = total.totalTokens
      const { inputTokens, outputTokens, cachedInputTokens, cacheWriteInputTokens } = last
      const tokens = splitCached(inputTokens, outputTokens, cachedInputTokens ?? 0, cacheWriteInputTokens ?? 0)
      return agent.replied({ model: state.model, tokens })
    },
  ),
  error: on({ error: TurnError, willRetry: Schema.Literal(true) }, ({ error }, context) => {
    // What the broken reply had said is no answer.
    flush(context)
    const failed = errorOf(error)
    // Codex would tell the model that it was blocked, and give the reply to that as the answer.
    return failed.kind === "refusal" ? Effect.fail(failed) : context.agent.retrying(failed)
  }),
  "turn/completed": on(
    { turn: Schema.Struct({ status: Schema.String, error: maybe(TurnError) }) },
    ({ turn }, { rpc, state }) => {
      if (turn.status === "completed") return Effect.succeed(state.text)
      const error = turn.error ? errorOf(turn.error) : failure("crashed", `Codex's turn was ${turn.status}.`)
      return error.kind === "quota" ? withReset(rpc, error) : Effect.succeed(error)
    },
  ),
}

/** A live search can open any URL, so it needs rules that let the agent fetch any. A cached one reaches no site. */
const searchMode = ({ searchesWeb, asker }: Agent): "live" | "cached" | "disabled" => {
  if (!searchesWeb) return "disabled"
  const isLimited = denyRules(asker).some((rule) => namesTool(rule, "WebFetch", "deny"))
  return !isLimited && decide(asker, "WebFetch", {}).allowed ? "live" : "cached"
}

const openThread = Effect.fnUntraced(function* (
  rpc: CodexServer,
  agent: Agent,
): Effect.fn.Return<Thread, BackendError, Scope.Scope> {
  const { request } = agent
  const settings = {
    model: request.model,
    ephemeral: true,
    // With no environment, Codex's own tools can reach no file and no shell.
    environments: [],
    sandbox: "read-only",
    approvalPolicy: "never",
    baseInstructions: `${agent.system}\n\n${NO_PATCHES}`,
    dynamicTools: agent.tools.map(({ name, description, parameters }) => ({
      type: "function",
      name: lentName(name),
      description,
      inputSchema: parameters,
    })),
    config: { ...rpc.config, web_search: searchMode(agent) },
  }
  const { thread, model, serviceTier } = yield* rpc.ask("thread/start", settings, Started)
  const threadId = thread.id
  const state = { model: atServiceTier(model, serviceTier), text: "", totalTokens: 0 }
  yield* onClose(rpc.tell("thread/unsubscribe", { threadId }))
  yield* rpc.listen(
    threadId,
    agent,
    ({ method, params, respond }) => HANDLERS[method]?.(params, { agent, rpc, state, respond }) ?? Effect.void,
  )
  const strict = request.schema && toStrict(request.schema)
  const turn = { threadId, effort: nearestEffort(request.effort, rpc.efforts(model)), outputSchema: strict?.schema }
  const scope = yield* Effect.scope
  // Stopping a turn needs its id, so the request that gives the id is not interrupted.
  let starting: Fiber.Fiber<typeof Turn.Type, BackendError>
  return {
    send: Effect.fnUntraced(function* (text) {
      state.text = ""
      starting = yield* Effect.forkIn(rpc.ask("turn/start", { ...turn, input: [{ type: "text", text }] }, Turn), scope)
      yield* Fiber.join(starting)
    }),
    interrupt: Effect.flatMap(
      Effect.suspend(() => Fiber.join(starting)),
      (started) => rpc.tell("turn/interrupt", { threadId, turnId: started.turn.id }),
    ),
    recall: (steps) => rpc.tell("thread/inject_items", { threadId, items: steps.flatMap(itemsOf) }),
    restore: strict?.restore,
  }
})

export const codex: Adapter = {
  drive: Effect.fnUntraced(function* (launch) {
    const warn = yield* Warnings
    const server = yield* shared(startServer(launch))
    return {
      tiers: OPENAI_TIERS,
      shows: ["images"],
      open: Effect.fnUntraced(function* (agent) {
        const rpc = yield* server()
        if (agent.searchesWeb && rpc.cannotSearch !== undefined) {
          const setting = `model_providers.${rpc.cannotSearch}.supports_standalone_web_search`
          warn(`Codex's current models cannot search the web through your provider unless its config sets ${setting}.`)
        }
        return yield* openThread(rpc, agent)
      }),
    }
  }),
  login: (launch) => Effect.map(startServer(launch), ({ paidBy }) => paidBy),
}
