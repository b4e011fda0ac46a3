/** Gemini CLI: a process for each agent, in its ACP mode. One process slows down badly as its sessions add up. */
import type { BackendError, Effort } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { hash } from "node:crypto"
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import type { Env } from "../../host/Place.ts"
import { Warnings } from "../../host/Warnings.ts"
import { acpThread, type Dialect, startAcp } from "../acp/AcpSession.ts"
import { classify } from "../cli/CliFailures.ts"
import { type Adapter, type Agent, type Ending, type CliLaunch, nearestEffort } from "../cli/Driver.ts"
import type { Rpc } from "../cli/Rpc.ts"
import { flawOf } from "../cli/StopReasons.ts"
import { startToolServer } from "../cli/ToolServer.ts"
import { failure } from "../kit/Failures.ts"
import { maybe } from "../kit/LenientFields.ts"
import { makeProcessPool } from "../kit/ProcessPool.ts"
import { type SessionLog, startTelemetry } from "./Telemetry.ts"

const FLASH = "gemini-3.8-flash"
const PRO = "gemini-3.1-pro-preview"
const TIERS = { haiku: "gemini-3.5-flash-lite", sonnet: FLASH, opus: PRO, fable: PRO }

const PROCESS_MEGABYTES = 300
const SERVER = "convoke"

const Session = Schema.Struct({
  sessionId: Schema.String,
  models: maybe(Schema.Struct({ currentModelId: Schema.String })),
})

const rule = (selector: string, decision: string, priority: number): string =>
  `[[rule]]\n${selector}\ndecision = "${decision}"\npriority = ${priority}\n`

interface Settings {
  readonly model: string
  readonly effort?: Effort | undefined
  readonly searchesWeb: boolean
}

/** In its ACP mode, the CLI does not read the variables that choose a login. */
const loginIn = (env: Env): string | undefined => {
  if (env.GOOGLE_GENAI_USE_GCA === "true") return "oauth-personal"
  if (env.GOOGLE_GENAI_USE_VERTEXAI === "true") return "vertex-ai"
  // With the login `gateway`, which an address alone selects, the CLI replaces a preview model with an older one.
  return env.GOOGLE_GEMINI_BASE_URL && env.GEMINI_API_KEY ? "gemini-api-key" : undefined
}

/** The CLI takes most settings only from files, so each combination of them has a folder to run in. */
const filesFor = ({ model, effort, searchesWeb }: Settings, env: Env): Readonly<Record<string, string>> => {
  // Older models have no levels.
  const levels = model.startsWith("gemini-2") ? [] : ["low", "medium", "high"]
  const thinkingLevel = nearestEffort(effort, levels)?.toUpperCase()
  const thinking = { match: { model }, modelConfig: { generateContentConfig: { thinkingConfig: { thinkingLevel } } } }
  return {
    ".gemini/settings.json": JSON.stringify({
      model: { name: model, maxSessionTurns: -1 },
      modelConfigs: { customOverrides: thinkingLevel ? [thinking] : [] },
      general: { enableAutoUpdate: false, checkpointing: { enabled: false } },
      context: { includeDirectoryTree: false },
      security: { auth: { selectedType: loginIn(env) } },
      tools: { sandbox: false },
      hooksConfig: { enabled: false },
      skills: { enabled: false },
      experimental: { enableAgents: false, autoMemory: false },
    }),
    // Ours is the only MCP server, and its tools check their own permissions.
    "policy.toml": [
      rule('toolName = "*"', "deny", 998),
      rule('toolName = "*"\nmcpName = "*"', "allow", 999),
      searchesWeb ? rule('toolName = "google_web_search"', "allow", 999) : "",
    ].join("\n"),
    // The CLI's own prompt is about tools that the agent does not have.
    "system.md": "You are a coding agent. Follow the instructions at the start of the first message.",
  }
}

/** Other runs may be reading the same files, so each appears whole. */
const writeAll = (folder: string, files: Readonly<Record<string, string>>): void => {
  for (const [name, content] of Object.entries(files)) {
    const file = join(folder, name)
    if (existsSync(file)) continue
    const draft = `${file}.${crypto.randomUUID()}`
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(draft, content)
    renameSync(draft, file)
  }
}

/** Makes sure of the folder for some settings, and gives its path. */
const folderFor = (launch: CliLaunch, settings: Settings): string => {
  const files = filesFor(settings, launch.env)
  const folder = join(launch.cwd, `convoke-${hash("sha256", JSON.stringify(files)).slice(0, 12)}`)
  writeAll(folder, files)
  return folder
}

const start = (launch: CliLaunch, cwd: string, model: string): Effect.Effect<Rpc, BackendError, Scope.Scope> =>
  startAcp({
    ...launch,
    cwd,
    argv: [
      ...launch.argv,
      "--acp",
      `--model=${model}`,
      "--approval-mode=default",
      "--policy=policy.toml",
      "--extensions=none",
      `--allowed-mcp-server-names=${SERVER}`,
    ],
    env: {
      ...launch.env,
      PWD: cwd,
      // The folder that is trusted is ours, and not the project.
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      GEMINI_CLI_NO_RELAUNCH: "true",
      GEMINI_SANDBOX: "false",
      GEMINI_SYSTEM_MD: join(cwd, "system.md"),
      NO_BROWSER: "true",
    },
  })

/** The CLI's own notice. A model's thoughts come with a heading in front, so they cannot pass for one. */
const RETRY = /^\[Retry \d+\/\d+\] (.*)\. Retrying in (\d+)s\.\.\.$/s

/** When its replies keep failing, the CLI ends the turn as if all were well, and drops the turn's message. */
const checked = (text: string, stopReason = "no stop reason"): Ending =>
  flawOf(stopReason) ?? (text.trim() === "" ? failure("crashed", "The model's reply was empty.") : text)

const dialectOf = (agent: Agent, model: string, { lastStop }: SessionLog): Dialect => ({
  model,
  conclude: (ending) =>
    typeof ending === "string"
      ? Effect.map(lastStop, (reason) => checked(ending, reason))
      : Effect.as(Effect.ignore(lastStop), ending),
  updatesEachRequest: true,
  // The telemetry switches modes between two turns, which the next reply would begin with.
  notice: /^\[MODE_UPDATE\] \w+$/,
  // The CLI asks before a lent tool edits a build file, despite its policy. Lent tools check for themselves.
  permits: ({ _meta }) => Effect.succeed(JSON.stringify(_meta?.["gemini-cli"] ?? {}).startsWith('{"mcp":')),
  // Lent tools report themselves, and search is the only other.
  onTool: Effect.fnUntraced(function* ({ kind, status, title }) {
    if (kind !== "search" || (status !== "completed" && status !== "failed")) return
    yield* agent.beforeTool
    const fee = model.startsWith("gemini-2") ? "gemini-2 web search" : "google web search"
    if (status === "completed") yield* agent.searched(title ?? "", fee)
  }),
  onThought: (text) => {
    const [, message, seconds] = RETRY.exec(text) ?? []
    // A code such as MALFORMED_FUNCTION_CALL is the model's fault and no outage. Waiting would pay for it again and again.
    if (message === undefined || /^[A-Z_]+$/.test(message)) return Effect.void
    // The CLI retries only passing failures, so this counts as a 503 unless it names a spent quota.
    return agent.retrying(classify({ message, status: 503, retryAfterMs: Number(seconds) * 1000 }, "busy"))
  },
})

export const gemini: Adapter = {
  drive: Effect.fnUntraced(function* (launch) {
    const serveTools = yield* startToolServer
    const warn = yield* Warnings
    const telemetry = yield* startTelemetry
    const logging = { ...launch, env: telemetry.envOver(launch.env) }
    const { concurrency, take } = yield* makeProcessPool<Rpc, BackendError>(launch.name, PROCESS_MEGABYTES)
    return {
      tiers: TIERS,
      // With no model, the CLI would pay for a request to choose one.
      defaultModel: "sonnet",
      shows: ["images", "PDFs"],
      concurrency,
      open: Effect.fnUntraced(function* (agent) {
        const { model = FLASH, effort } = agent.request
        const cwd = folderFor(launch, { model, effort, searchesWeb: agent.searchesWeb })
        const rpc = yield* take(cwd, start(logging, cwd, model))
        const mcpServers = [{ type: "http", name: SERVER, url: yield* serveTools(agent), headers: [] }]
        const { sessionId, models } = yield* rpc.ask("session/new", { cwd, mcpServers }, Session)
        const log = yield* telemetry.follow(rpc, sessionId, (used, isReply) => {
          // Any other name is an alias, such as `pro`.
          if (isReply && /^gemini-\d/.test(model) && !used.model.includes(model))
            warn(`Gemini CLI used ${used.model} in place of ${model}, which your login may not offer.`)
          return agent.charge(used)
        })
        const thread = yield* acpThread(rpc, sessionId, agent, dialectOf(agent, models?.currentModelId ?? model, log))
        // Setting the mode changes nothing. Its response comes after every event that the CLI has written so far.
        return {
          ...thread,
          forgets: true,
          catchUp: Effect.ignore(rpc.tell("session/set_mode", { sessionId, modeId: "default" })),
        }
      }),
    }
  }),
  login: Effect.fnUntraced(function* (launch) {
    const cwd = folderFor(launch, { model: FLASH, searchesWeb: false })
    yield* (yield* start(launch, cwd, FLASH)).tell("session/new", { cwd, mcpServers: [] })
    return undefined
  }),
}
