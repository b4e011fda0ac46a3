/**
 * Over ACP, Gemini CLI calls a cut or blocked reply `end_turn`, and gives tokens only as a sum at the end. Its
 * OpenTelemetry log has both for each request, so the log is sent to a server of ours.
 */
import type { BackendError } from "@convoke/core/engine"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { text } from "node:stream/consumers"
import type { Env } from "../../host/Place.ts"
import { splitCached, type Used } from "../cli/Driver.ts"
import { serveLoopback } from "../cli/Loopback.ts"
import type { Rpc } from "../cli/Rpc.ts"
import { failure } from "../kit/Failures.ts"
import { jsonReader, maybe, Text } from "../kit/LenientFields.ts"

/** The CLI sends its log every second. */
const FLUSH_MS = 30_000

const listOf = <Fields extends Schema.Struct.Fields>(fields: Fields) => Schema.Array(Schema.Struct(fields))
const Value = Schema.Struct({ stringValue: Text, intValue: maybe(Schema.Union([Schema.Finite, Schema.String])) })
const logRecords = listOf({ attributes: listOf({ key: Schema.String, value: Value }) })
const readLogs = jsonReader(Schema.Struct({ resourceLogs: listOf({ scopeLogs: listOf({ logRecords }) }) }))
const readChunks = jsonReader(
  listOf({
    candidates: maybe(listOf({ finishReason: Text })),
    promptFeedback: maybe(Schema.Struct({ blockReason: Text })),
  }),
)

type Attributes = Readonly<Record<string, string | number | null | undefined>>

const recordsIn = (body: string): ReadonlyArray<Attributes> =>
  (readLogs(body)?.resourceLogs ?? [])
    .flatMap(({ scopeLogs }) => scopeLogs.flatMap((scope) => scope.logRecords))
    .map(({ attributes }) =>
      Object.fromEntries(attributes.map(({ key, value }) => [key, value.stringValue ?? value.intValue])),
    )

/** The log's own `finish_reasons` has "stop" for a reason that is absent or unknown, so the response itself is read. */
const stopReasonOf = ({ response_text: response }: Attributes): string | undefined => {
  const chunks = readChunks(String(response)) ?? []
  if (chunks.some(({ promptFeedback }) => promptFeedback?.blockReason)) return "SAFETY"
  return chunks.flatMap(({ candidates }) => candidates?.[0]?.finishReason ?? []).at(-1)
}

const usedIn = (record: Attributes): Used => {
  const count = (name: string): number => Number(record[`${name}_token_count`] ?? 0)
  const tokens = splitCached(count("input"), count("output") + count("thoughts"), count("cached_content"), 0)
  return { model: String(record.model), tokens }
}

export interface SessionLog {
  /** Run between turns. It waits for the rest of the log, and gives the stop reason of the agent's last reply. */
  readonly lastStop: Effect.Effect<string | undefined, BackendError>
}

interface Telemetry {
  /** The environment in which a CLI sends its log here. */
  readonly envOver: (given: Env) => Env
  /** Follows a session until the scope closes. */
  readonly follow: (
    rpc: Rpc,
    sessionId: string,
    charge: (used: Used, isReply: boolean) => Effect.Effect<void>,
  ) => Effect.Effect<SessionLog, never, Scope.Scope>
}

/** Starts the server. Closing the scope ends it. */
export const startTelemetry: Effect.Effect<Telemetry, never, Scope.Scope> = Effect.gen(function* () {
  const fork = Effect.runForkWith(yield* Effect.context())
  const secret = crypto.randomUUID()
  const sessions = new Map<unknown, (record: Attributes) => Effect.Effect<unknown>>()
  const deliver = Effect.forEach((record: Attributes) => sessions.get(record["session.id"])?.(record) ?? Effect.void)
  const origin = yield* serveLoopback((request, response) => {
    // Traces and metrics come too, and are of no use.
    if (request.url !== `/${secret}/v1/logs`) return void request.resume().on("end", () => response.end("{}"))
    text(request).then(
      (body) => fork(deliver(recordsIn(body))).addObserver(() => response.end("{}")),
      () => response.destroy(),
    )
  })

  const follow: Telemetry["follow"] = Effect.fnUntraced(function* (rpc, sessionId, charge) {
    let stopReason: string | undefined
    let flushed = Deferred.makeUnsafe<void>()
    sessions.set(sessionId, (record) => {
      if (record.to_mode === "default") return Deferred.succeed(flushed, undefined)
      if (record["event.name"] !== "gemini_cli.api_response") return Effect.void
      // The others are the CLI's own requests, as to search the web or to look for a loop.
      const isReply = record.role === "main"
      if (isReply) stopReason = stopReasonOf(record)
      return charge(usedIn(record), isReply)
    })
    yield* Effect.addFinalizer(() => Effect.sync(() => sessions.delete(sessionId)))
    const lastStop = Effect.gen(function* () {
      flushed = Deferred.makeUnsafe()
      // A change of mode is logged, and so marks the end of what the turn logged.
      for (const modeId of ["autoEdit", "default"]) yield* rpc.tell("session/set_mode", { sessionId, modeId })
      yield* Effect.timeoutOrElse(Effect.raceFirst(Deferred.await(flushed), Deferred.await(rpc.died)), {
        duration: FLUSH_MS,
        orElse: () => failure("crashed", "Gemini CLI sent no log, so it is not known whether its answer is whole."),
      })
      return stopReason
    })
    return { lastStop }
  })

  const envOver = (given: Env): Env => ({
    // The user's OpenTelemetry settings could compress the log, cut it short or turn it off.
    ...Record.filter(given, (_, name) => !name.startsWith("OTEL_")),
    GEMINI_TELEMETRY_ENABLED: "true",
    GEMINI_TELEMETRY_TARGET: "local",
    GEMINI_TELEMETRY_OTLP_ENDPOINT: `${origin}/${secret}`,
    GEMINI_TELEMETRY_OTLP_PROTOCOL: "http",
    // Only then does the log hold the model's responses.
    GEMINI_TELEMETRY_LOG_PROMPTS: "true",
    GEMINI_TELEMETRY_OUTFILE: "",
    GEMINI_TELEMETRY_TRACES_ENABLED: "false",
    GEMINI_TELEMETRY_USE_CLI_AUTH: "false",
  })
  return { envOver, follow }
})
