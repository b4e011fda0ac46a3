/** One `codex app-server`, with the user's login and none of Codex's own tools. */
import type { BackendError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { CliLaunch } from "../cli/Driver.ts"
import { type Rpc, startRpc } from "../cli/Rpc.ts"
import { failure } from "../kit/Failures.ts"
import { maybe, Text } from "../kit/LenientFields.ts"

/** Each of these acts without asking, or starts work that we cannot see. */
const FEATURES_OFF = `shell_tool view_image hooks plugins apps goals memories image_generation sleep_tool browser_use
  computer_use multi_agent shell_snapshot unbounded_connection_retries`.split(/\s+/)

/** By default, a thread that has ended stays in memory for a long time. */
const SERVER_CONFIG = ["features.plugins=false", "features.apps=false", "thread_unload_delay_secs=0"]

const CONFIG = {
  ...Object.fromEntries(FEATURES_OFF.map((feature) => [`features.${feature}`, false])),
  "agents.enabled": false,
  "skills.include_instructions": false,
  "tools.experimental_request_user_input.enabled": false,
  include_permissions_instructions: false,
  project_doc_max_bytes: 0,
  notify: [],
  // Codex asks a model that it does not know for a summary, which an unverified organisation is refused.
  model_reasoning_summary: "none",
}

const Settings = Schema.Struct({
  config: Schema.Struct({
    mcp_servers: maybe(Schema.Record(Schema.String, Schema.Unknown)),
    openai_base_url: Text,
    model_provider: Text,
    model_providers: maybe(
      Schema.Record(Schema.String, Schema.Struct({ supports_standalone_web_search: maybe(Schema.Boolean) })),
    ),
  }),
})
const Account = Schema.Struct({
  account: maybe(Schema.Struct({ type: Schema.String })),
  requiresOpenaiAuth: Schema.Boolean,
})
const listOf = <S extends Schema.Top>(item: S) => Schema.Struct({ data: Schema.Array(item) })
const Skills = listOf(Schema.Struct({ skills: Schema.Array(Schema.Struct({ name: Schema.String })) }))
const Models = listOf(
  Schema.Struct({
    model: Schema.String,
    supportedReasoningEfforts: Schema.Array(Schema.Struct({ reasoningEffort: Schema.String })),
  }),
)
/** The server, and what each of its threads is started with. */
export interface CodexServer extends Rpc {
  readonly config: object
  readonly paidBy: "an API key" | "a subscription"
  /** The user's own provider, if it lacks the tool through which current models search the web. */
  readonly cannotSearch: string | undefined
  readonly efforts: (model: string) => ReadonlyArray<string> | undefined
}

export const startServer = Effect.fnUntraced(function* (
  launch: CliLaunch,
): Effect.fn.Return<CodexServer, BackendError, Scope.Scope> {
  const { env, cwd } = launch
  const argv = [...launch.argv, "app-server", ...SERVER_CONFIG.flatMap((setting) => ["-c", setting])]
  const rpc = yield* startRpc({ ...launch, argv })
  const clientInfo = { name: "convoke", version: "1" }
  yield* rpc.tell("initialize", { clientInfo, capabilities: { experimentalApi: true } })
  yield* rpc.notify("initialized")
  const { account, requiresOpenaiAuth } = yield* rpc.ask("account/read", {}, Account)
  const { config: settings } = yield* rpc.ask("config/read", { cwd }, Settings)
  const skills = yield* rpc.ask("skills/list", { cwds: [cwd] }, Skills)
  const models = yield* rpc.ask("model/list", { includeHidden: true }, Models)

  // The server takes no key from the environment, except for a provider that names one.
  const key = requiresOpenaiAuth && ["CODEX_API_KEY", ...(account ? [] : ["OPENAI_API_KEY"])].find((name) => env[name])
  if (requiresOpenaiAuth && !account && !key) return yield* failure("login", "Codex is not logged in.")
  const base_url = env.OPENAI_BASE_URL || settings.openai_base_url || "https://api.openai.com/v1"
  const provider = {
    name: "OpenAI API",
    base_url,
    wire_api: "responses",
    env_key: key,
    supports_standalone_web_search: true,
  }
  const config = {
    ...CONFIG,
    ...(key && { model_provider: "convoke", "model_providers.convoke": provider }),
    mcp_servers: Record.map(settings.mcp_servers ?? {}, () => ({ enabled: false })),
    // Otherwise `$name` in a prompt pulls in the skill of that name.
    "skills.config": skills.data.flatMap((found) => found.skills).map(({ name }) => ({ name, enabled: false })),
  }
  const own = key ? undefined : settings.model_providers?.[settings.model_provider ?? ""]
  return {
    ...rpc,
    cannotSearch: own && !own.supports_standalone_web_search ? settings.model_provider! : undefined,
    config,
    paidBy: !key && account?.type === "chatgpt" ? "a subscription" : "an API key",
    efforts: (name) =>
      models.data.find(({ model }) => model === name)?.supportedReasoningEfforts.map((it) => it.reasoningEffort),
  }
})
