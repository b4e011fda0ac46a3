/** One `opencode serve` or `kilo serve`, on loopback and behind a password. */
import type { BackendError } from "@convoke/core/engine"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Jsonc from "effect/encoding/Jsonc"
import * as Sse from "effect/encoding/Sse"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { Agent as Connections, type IncomingMessage, request } from "node:http"
import { text } from "node:stream/consumers"
import { spawnMessages } from "../../process/JsonLines.ts"
import type { WatchedProcess } from "../../process/SharedProcess.ts"
import { exited, notStarted } from "../cli/CliFailures.ts"
import type { CliLaunch } from "../cli/Driver.ts"
import { type DeleteOnClose, savedSessions } from "../cli/SavedSessions.ts"
import { failure } from "../kit/Failures.ts"
import { jsonReader } from "../kit/LenientFields.ts"

/** The agent that our sessions use. */
export const AGENT = "convoke"

export interface OpenCodeServer extends WatchedProcess<BackendError> {
  /** Makes a request such as `POST /session`, whose result must fit `result`. */
  readonly ask: <A>(route: string, body: unknown, result: Schema.Decoder<A>) => Effect.Effect<A, BackendError>
  /** The variants, such as efforts, of each `provider/model` that the user can use. */
  readonly models: ReadonlyMap<string, ReadonlyArray<string>>
  /** Who is told of each session's events. */
  readonly listeners: Map<string, (type: string, properties: unknown) => void>
  /** The numbers of the tool servers in use. */
  readonly slots: Set<number>
  readonly deleteOnClose: DeleteOnClose
}

const decodeEvent = jsonReader(
  Schema.Struct({ type: Schema.String, properties: Schema.Record(Schema.String, Schema.Unknown) }),
)
const Model = Schema.Struct({ variants: Schema.optional(Schema.Record(Schema.String, Schema.Unknown)) })
const Providers = Schema.Struct({
  providers: Schema.Array(Schema.Struct({ id: Schema.String, models: Schema.Record(Schema.String, Model) })),
})

const TURNED_OFF = ["AUTOUPDATE", "PROJECT_CONFIG", "CLAUDE_CODE", "LSP_DOWNLOAD"]
/** How long a broken connection waits for the news that the server has died, which says more. */
const DYING_MS = 3000

/** Our settings over any that the user gives in the same variable. */
const settingsOver = (given: string | undefined): string => {
  const parsed = Result.getOrUndefined(Jsonc.parse(given || "{}", { allowTrailingComma: true }))
  if (!Predicate.isObject(parsed)) return given ?? ""
  const permission = { "*": "deny", doom_loop: "allow" }
  const own = { mode: "primary", prompt: "You are a coding agent.", permission }
  const agent = Object.assign({}, parsed.agent, { [AGENT]: own })
  return JSON.stringify(Object.assign({}, parsed, { agent, share: "disabled", snapshot: false }))
}

/** Starts the server. Closing the scope ends it. */
export const startServer = Effect.fnUntraced(function* (
  launch: CliLaunch,
): Effect.fn.Return<OpenCodeServer, BackendError, Scope.Scope> {
  const { name, title } = launch
  const prefix = name.toUpperCase()
  const password = crypto.randomUUID()
  const env = {
    ...launch.env,
    ...Object.fromEntries(TURNED_OFF.map((feature) => [`${prefix}_DISABLE_${feature}`, "1"])),
    [`${prefix}_SERVER_USERNAME`]: name,
    [`${prefix}_SERVER_PASSWORD`]: password,
    [`${prefix}_CONFIG_CONTENT`]: settingsOver(launch.env[`${prefix}_CONFIG_CONTENT`]),
  }
  const argv = [...launch.argv, "serve", "--hostname", "127.0.0.1", "--port", "0"]
  const address = (line: string): Option.Option<string> =>
    Option.fromUndefinedOr(/listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(line)?.[1])
  const cli = yield* Effect.mapError(spawnMessages({ ...launch, argv, env }, address), notStarted)
  const receive = Effect.mapError(cli.receive, (end) => exited(title, end))
  const origin = yield* receive
  const died = Deferred.makeUnsafe<never, BackendError>()
  yield* Effect.forkScoped(Deferred.into(Effect.forever(receive), died))

  // Not `fetch`, which gives up on a reply after five minutes. A connection is used once, so none is found closed.
  const agent = new Connections()
  yield* Effect.addFinalizer(() => Effect.sync(() => agent.destroy()))
  const lost = Effect.timeoutOrElse(Deferred.await(died), {
    duration: DYING_MS,
    orElse: () => Effect.fail(failure("crashed", `The connection to ${title} broke.`)),
  })
  const connect = (route: string, body: unknown, signal: AbortSignal): Promise<IncomingMessage> =>
    new Promise((resolve, reject) => {
      const [method, path] = route.split(" ")
      const options = {
        method,
        agent,
        signal,
        auth: `${name}:${password}`,
        headers: { "content-type": "application/json" },
      }
      request(origin + path, options, resolve)
        .on("error", reject)
        .end(JSON.stringify(body))
    })

  const ask = Effect.fnUntraced(function* <A>(route: string, body: unknown, result: Schema.Decoder<A>) {
    const [status, reply] = yield* Effect.tryPromise(async (signal) => {
      const response = await connect(route, body, signal)
      return [response.statusCode, await text(response)] as const
    }).pipe(Effect.catch(() => lost))
    const decoded = status === 200 ? jsonReader(result)(reply) : undefined
    if (decoded !== undefined) return decoded
    return yield* failure("rejected", `${title} answered ${route} with ${status}: ${reply.slice(0, 1000)}`)
  })

  const listeners: OpenCodeServer["listeners"] = new Map()
  const parser = Sse.makeParser((event) => {
    const { type, properties } = (event._tag === "Event" && decodeEvent(event.data)) || {}
    if (type) listeners.get(String(properties?.sessionID))?.(type, properties)
  })
  const signal = yield* Effect.abortSignal
  const events = yield* Effect.catch(
    Effect.tryPromise(() => connect("GET /event", undefined, signal)),
    () => lost,
  )
  events
    .setEncoding("utf8")
    .on("data", (chunk: string) => parser.feed(chunk))
    .on("error", () => {})
  // A server that can no longer be heard is as good as dead.
  const unheard = Effect.callback<void>((resume) => void events.once("close", () => resume(Effect.void)))
  yield* Effect.forkScoped(Effect.catch(Effect.andThen(unheard, lost), (error) => Deferred.fail(died, error)))

  const { providers } = yield* ask("GET /config/providers", undefined, Providers)
  const models = providers.flatMap(({ id, models }) =>
    Object.entries(models).map(([model, { variants = {} }]) => [`${id}/${model}`, Object.keys(variants)] as const),
  )
  const deleteOnClose = yield* savedSessions(launch, (id) => ask(`DELETE /session/${id}`, undefined, Schema.Unknown))
  return { died, ask, deleteOnClose, listeners, models: new Map(models), slots: new Set() }
})
