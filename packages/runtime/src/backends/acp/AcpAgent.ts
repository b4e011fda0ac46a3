/** Any agent that speaks ACP: a process for each call. It keeps its own tools, and is judged only when it asks. */
import type { BackendError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Warnings } from "../../host/Warnings.ts"
import { type Adapter, type Agent, nearestEffort } from "../cli/Driver.ts"
import type { Rpc } from "../cli/Rpc.ts"
import { startToolServer } from "../cli/ToolServer.ts"
import { failure } from "../kit/Failures.ts"
import { maybe, Text } from "../kit/LenientFields.ts"
import { makeProcessPool } from "../kit/ProcessPool.ts"
import { acpGate } from "./AcpGate.ts"
import { type AcpProcess, acpThread, startAcp } from "./AcpSession.ts"
import { serverAt } from "./LentTools.ts"

/** ACP agents differ in size, so this assumes a large one. */
const PROCESS_MEGABYTES = 500

const Options = maybe(
  Schema.Array(
    Schema.Struct({
      id: Schema.String,
      category: Text,
      currentValue: Schema.optional(Schema.Unknown),
      options: maybe(Schema.Array(Schema.Struct({ value: Text }))),
    }),
  ),
)
const Configured = Schema.Struct({ configOptions: Options })
const Session = Schema.Struct({
  sessionId: Schema.String,
  configOptions: Options,
  models: maybe(Schema.Struct({ currentModelId: Schema.String })),
})

/** Sets the model and the effort, and gives the model's name. */
const configure = Effect.fnUntraced(function* (
  rpc: Rpc,
  { sessionId, configOptions, models }: typeof Session.Type,
  { model, effort }: Agent["request"],
): Effect.fn.Return<string | undefined, BackendError> {
  const set = (configId: string, value: string): Effect.Effect<typeof Configured.Type, BackendError> =>
    rpc.ask("session/set_config_option", { sessionId, configId, value }, Configured)
  const choice = configOptions?.find(({ category }) => category === "model")
  let options = configOptions
  if (model !== undefined) {
    if (choice) options = (yield* set(choice.id, model)).configOptions
    else if (models) yield* rpc.tell("session/set_model", { sessionId, modelId: model })
    else return yield* failure("rejected", `This agent offers no choice of model, so it cannot use ${model}.`)
  }
  const thought = options?.find(({ category }) => category === "thought_level")
  const level = nearestEffort(effort, thought?.options?.flatMap(({ value }) => value ?? []) ?? [])
  if (thought && level) yield* set(thought.id, level)
  return model ?? (typeof choice?.currentValue === "string" ? choice.currentValue : models?.currentModelId)
})

export const acpAgent: Adapter = {
  drive: Effect.fnUntraced(function* (launch) {
    const { name } = launch
    const warn = yield* Warnings
    const serveTools = yield* startToolServer
    const { concurrency, take } = yield* makeProcessPool<AcpProcess, BackendError>(launch.name, PROCESS_MEGABYTES)
    return {
      tiers: {},
      concurrency,
      open: Effect.fnUntraced(function* (agent) {
        const { request } = agent
        warn(`${name} uses its own tools and settings. Convoke's rules apply only when it asks for permission.`)
        const rpc = yield* take(name, startAcp(launch))
        const mcpServers = agent.tools.length > 0 ? [serverAt(yield* serveTools(agent), rpc.takesHttp)] : []
        const session = yield* rpc.ask("session/new", { cwd: request.folder, mcpServers }, Session)
        const model = (yield* configure(rpc, session, request)) ?? name
        return yield* acpThread(rpc, session.sessionId, agent, { model, ...(yield* acpGate(agent)) })
      }),
    }
  }),
}
