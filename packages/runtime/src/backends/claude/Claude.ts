/** The `claude` backend: the Claude Code CLI, with the user's own login. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { type Env, Place } from "../../host/Place.ts"
import { run } from "../../process/Spawn.ts"
import { which } from "../../process/Which.ts"
import type { Availability, BackendKind } from "../kit/BackendKind.ts"
import { jsonReader, maybe } from "../kit/LenientFields.ts"
import { environment } from "./ClaudeLaunch.ts"

const NAME = "claude"
const INSPECT_MS = 15_000

const MISSING: Availability = {
  usable: false,
  detail: "Claude Code is not on the PATH",
  fix: 'Install it with "npm install -g @anthropic-ai/claude-code", then run "claude auth login".',
}

/** Under `claude -p`, each of these wins over a subscription. */
const paysByUse = (env: Env): boolean =>
  Boolean(env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN) ||
  ["BEDROCK", "VERTEX", "FOUNDRY"].some((cloud) => /^(1|true)$/i.test(env[`CLAUDE_CODE_USE_${cloud}`] ?? ""))

const probe = ({ env }: Place): Availability => {
  const program = which(NAME, env.PATH)
  if (program === undefined) return MISSING
  return { usable: true, detail: `Claude Code at ${program}`, paidBy: paysByUse(env) ? "an API key" : "a subscription" }
}

const Login = Schema.Struct({
  loggedIn: Schema.Boolean,
  apiProvider: Schema.optional(Schema.String),
  apiKeySource: maybe(Schema.String),
})

/** Like `probe`, but it asks the CLI for its version and login. It calls no model, so a revoked key passes. */
const inspect = Effect.fnUntraced(function* (place: Place): Effect.fn.Return<Availability> {
  const program = which(NAME, place.env.PATH)
  if (program === undefined) return MISSING
  // Away from the project, whose settings may not be trusted.
  const ask = (...args: Array<string>): Effect.Effect<string> =>
    run({ argv: [program, ...args], cwd: "/", env: environment(place) }, { timeoutMs: INSPECT_MS }).pipe(
      Effect.match({ onSuccess: ({ stdout }) => stdout, onFailure: () => "" }),
    )
  const [printed, status] = yield* Effect.all([ask("--version"), ask("auth", "status")], { concurrency: 2 })
  const version = /\d+\.\d+\.\d+/.exec(printed)?.[0]
  const login = jsonReader(Login)(status)
  if (version === undefined || login === undefined) {
    const fix = 'Run "claude update", or install it again.'
    return { usable: false, detail: `${program} did not report its version and login`, fix }
  }
  const detail = `Claude Code ${version} at ${program}`
  const { loggedIn, apiKeySource, apiProvider = "firstParty" } = login
  const fix = 'Run "claude auth login", or set ANTHROPIC_API_KEY.'
  if (!loggedIn) return { usable: false, detail: `${detail} is not logged in`, fix }
  const byUse = paysByUse(place.env) || Boolean(apiKeySource) || apiProvider !== "firstParty"
  return { usable: true, detail, paidBy: byUse ? "an API key" : "a subscription" }
})

/** Runs agents in the Claude Code CLI. */
export const claude: BackendKind = {
  name: NAME,
  modelFamily: "anthropic",
  hasOwnShell: true,
  runsHooks: true,
  runsManagedHooks: true,
  webTools: ["WebSearch", "WebFetch"],
  probe: (place) => Effect.sync(() => probe(place)),
  inspect,
  make: Effect.fnUntraced(function* (setup) {
    const { claudeBackend } = yield* Effect.promise(() => import("./ClaudeBackend.ts"))
    return yield* claudeBackend(which(NAME, (yield* Place).env.PATH) ?? NAME, setup)
  }),
}
