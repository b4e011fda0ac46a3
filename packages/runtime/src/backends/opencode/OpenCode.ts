/** opencode and its twin Kilo: one server for the run, and for each agent a session that is deleted afterwards. */
import type { BackendError } from "@convoke/core/engine"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { didYouMean } from "../../host/Suggest.ts"
import { shared } from "../../process/SharedProcess.ts"
import { classify } from "../cli/CliFailures.ts"
import { type Adapter, type Agent, type Ending, nearestEffort, type Thread } from "../cli/Driver.ts"
import { type EventHandler, on } from "../cli/EventHandler.ts"
import { onClose, postDeath } from "../cli/Rpc.ts"
import { startToolServer } from "../cli/ToolServer.ts"
import { failure } from "../kit/Failures.ts"
import { Count, maybe, Text } from "../kit/LenientFields.ts"
import { AGENT, type OpenCodeServer, startServer } from "./OpenCodeServer.ts"

/** A lent tool may wait for a person, or for room under the run's ceiling. */
const TOOL_TIMEOUT_MS = 24 * 60 * 60 * 1000

const Fault = Schema.Struct({
  name: Schema.String,
  data: Schema.Struct({
    message: Text,
    statusCode: Count,
    responseBody: Text,
    responseHeaders: maybe(Schema.Struct({ "retry-after": Text })),
  }),
})
/** One message. Each of the agent's is one model request. */
const Info = Schema.Struct({
  id: Schema.String,
  modelID: Text,
  cost: Count,
  finish: Text,
  error: maybe(Fault),
  time: Schema.Struct({ completed: Count }),
  tokens: maybe(
    Schema.Struct({
      input: Schema.Finite,
      output: Schema.Finite,
      reasoning: Schema.Finite,
      cache: Schema.Struct({ read: Schema.Finite, write: Schema.Finite }),
    }),
  ),
})
const Part = Schema.Struct({ type: Schema.String, text: Text, time: maybe(Schema.Struct({ end: Count })) })
const Message = Schema.Struct({ info: Info, parts: Schema.Array(Part) })
const Session = Schema.Struct({ id: Schema.String })
const Statuses = Schema.Record(Schema.String, Schema.Struct({ status: Schema.String, error: Text }))

const KINDS: Readonly<Record<string, BackendError["kind"]>> = {
  ProviderAuthError: "login",
  MessageOutputLengthError: "truncated",
  ContextOverflowError: "truncated",
  ContentFilterError: "refusal",
  MessageAbortedError: "crashed",
}

const errorOf = ({ name, data }: typeof Fault.Type): BackendError => {
  const message = data.message ?? name
  if (KINDS[name]) return failure(KINDS[name], message)
  const retryAfterMs = Number(data.responseHeaders?.["retry-after"]) * 1000 || undefined
  const reported = { message, status: data.statusCode, body: data.responseBody, retryAfterMs }
  return classify(reported, name === "APIError" ? "busy" : "rejected")
}

const endingOf = ({ info, parts }: typeof Message.Type): Ending => {
  if (info.error) return errorOf(info.error)
  if (!info.finish) return failure("crashed", "The agent stopped in the middle of a reply.")
  if (info.finish === "tool-calls") return failure("crashed", "The agent stopped at a tool call, with no answer.")
  return parts.flatMap(({ type, text }) => (type === "text" ? (text ?? []) : [])).join("")
}

interface Context {
  readonly agent: Agent
  /** The messages that have been paid for. */
  readonly counted: Set<string>
  /** The latest text, which may be the answer. */
  text: string
}

const count = (
  { id, modelID, cost, finish, tokens, time }: typeof Info.Type,
  { agent, counted }: Context,
): Effect.Effect<void> => {
  if (!time.completed || !tokens || counted.has(id)) return Effect.void
  // A request that failed used nothing, but neither did any on a server that counts no tokens.
  const isFree = tokens.input + tokens.output === 0
  if (isFree && !finish) return Effect.void
  counted.add(id)
  if (finish) agent.stoppedFor(finish)
  if (isFree) return agent.replied()
  const { input, output, reasoning, cache } = tokens
  return agent.replied({
    model: modelID ?? "unknown",
    tokens: { input, output: output + reasoning, cacheRead: cache.read, cacheWrite: cache.write },
    // opencode gives 0 for a model that it has no price for.
    usd: cost || undefined,
  })
}

const HANDLERS: Readonly<Record<string, EventHandler<Context>>> = {
  "message.updated": on({ info: Info }, ({ info }, context) => count(info, context)),
  "message.part.updated": on({ part: Part }, ({ part }, context) =>
    Effect.sync(() => {
      if (part.type === "text" && part.time?.end) context.text = part.text ?? ""
      if (part.type !== "tool" || context.text === "") return
      context.agent.monitor.said(context.text)
      context.text = ""
    }),
  ),
  "session.status": on(
    { status: Schema.Struct({ type: Schema.Literal("retry"), message: Schema.String, next: Schema.Finite }) },
    ({ status: { message, next } }, { agent }) =>
      Effect.flatMap(Clock.currentTimeMillis, (now) =>
        agent.retrying(classify({ message, retryAfterMs: Math.max(0, next - now) }, "busy")),
      ),
  ),
}

/** Tool servers belong to no session, so each agent has its own, under the first free name to suit prompt caches. */
const lend = Effect.fnUntraced(function* ({ ask, slots }: OpenCodeServer, url: string) {
  let slot = 1
  while (slots.has(slot)) slot++
  slots.add(slot)
  const name = `convoke${slot}`
  // A name is used again only if the server is known to be done with it.
  yield* onClose(Effect.map(ask(`POST /mcp/${name}/disconnect`, {}, Schema.Unknown), () => slots.delete(slot)))
  const config = { type: "remote", url, oauth: false, timeout: TOOL_TIMEOUT_MS }
  const { [name]: added } = yield* ask("POST /mcp", { name, config }, Statuses)
  if (added?.status === "connected") return name
  return yield* failure("crashed", `The agent could not be given its tools: ${added?.error ?? added?.status}.`)
})

const openThread = Effect.fnUntraced(function* (
  server: OpenCodeServer,
  agent: Agent,
  toolsUrl: string,
): Effect.fn.Return<Thread, BackendError, Scope.Scope> {
  const { ask, listeners, models } = server
  const { model, effort } = agent.request
  const [providerID, ...rest] = model?.split("/") ?? []
  const modelID = rest.join("/")
  if (model !== undefined && !models.has(model)) {
    const hint = didYouMean(model, [...models.keys()])
    return yield* failure(
      "rejected",
      `There is no model ${model}, or no login for it. Name one as provider/model. ${hint}`.trim(),
    )
  }
  const permission = [
    { permission: "*", pattern: "*", action: "deny" },
    { permission: `${yield* lend(server, toolsUrl)}_*`, pattern: "*", action: "allow" },
  ]
  // Without a title, opencode would pay a model to write one.
  const { id } = yield* ask("POST /session", { title: "Convoke", permission }, Session)
  const context: Context = { agent, counted: new Set(), text: "" }
  listeners.set(id, (type, properties) => agent.post(HANDLERS[type]?.(properties, context) ?? Effect.void))
  yield* server.deleteOnClose(id)
  yield* Effect.addFinalizer(() => Effect.sync(() => listeners.delete(id)))
  yield* postDeath(server, agent)
  const scope = yield* Effect.scope

  // Events may lag behind the reply, so the session's own record settles what was used.
  const countRecord = (query = ""): Effect.Effect<unknown, BackendError> =>
    Effect.flatMap(
      ask(`GET /session/${id}/message${query}`, undefined, Schema.Array(Schema.Struct({ info: Info }))),
      Effect.forEach(({ info }) => count(info, context)),
    )

  const variant = nearestEffort(effort, models.get(model ?? ""))
  const settings = { agent: AGENT, system: agent.system, variant, model: model && { providerID, modelID } }
  return {
    send: (text) => {
      context.text = ""
      return ask(`POST /session/${id}/message`, { ...settings, parts: [{ type: "text", text }] }, Message).pipe(
        Effect.match({
          onSuccess: (last) => agent.post(Effect.as(countRecord(), endingOf(last))),
          onFailure: (error) => agent.post(Effect.fail(error)),
        }),
        Effect.forkIn(scope),
      )
    },
    // The last two messages are the request that called the tool and the one before it.
    catchUp: countRecord("?limit=2"),
    interrupt: ask(`POST /session/${id}/abort`, {}, Schema.Unknown),
  }
})

/** The adapter for opencode and Kilo. They serve many vendors, so they have no tiers of their own. */
export const openCode: Adapter = {
  drive: Effect.fnUntraced(function* (launch) {
    const serveTools = yield* startToolServer
    const running = yield* shared(startServer(launch))
    return {
      tiers: {},
      shows: ["images"],
      reportsCost: true,
      open: Effect.fnUntraced(function* (agent) {
        return yield* openThread(yield* running(), agent, yield* serveTools(agent))
      }),
    }
  }),
}
