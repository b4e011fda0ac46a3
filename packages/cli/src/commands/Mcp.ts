/** `convoke mcp`: the tools' handlers, served on stdio until the client leaves. The server keeps no state of any run. */
import { type RunOptions, Runs, type StartOptions } from "@convoke/runtime"
import { check } from "@convoke/runtime/check"
import { decodeOptions, Place, reject } from "@convoke/runtime/host"
import { listWorkflows } from "@convoke/runtime/list"
import * as McpProtocol from "effect/ai/McpProtocol"
import * as McpServer from "effect/ai/McpServer"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import * as Stream from "effect/Stream"
import packageJson from "../../package.json" with { type: "json" }
import { compared } from "../mcp/Compared.ts"
import { outcome, page, standing } from "../mcp/Replies.ts"
import { launch, targetOf } from "../mcp/StartRun.ts"
import { Refused, type RunInput, tools } from "../mcp/Tools.ts"
import { compareRuns } from "../reports/Comparison.ts"
import { withForecast } from "../reports/WithForecast.ts"
import { runsLayer } from "../terminal/Layers.ts"

/** Within the minute that clients commonly give a tool. */
const WAIT_SECONDS = 45
const MAX_RUNS = 20
const MAX_FINDINGS = 50
/** Room for args at their limit, and for the escapes in them. */
const LONGEST_MESSAGE = 64 * 1024 * 1024

const INSTRUCTIONS = `Convoke runs workflows: scripts that fan work out to many coding agents and give back one answer. \
Use it when the user asks for a workflow, or for work too wide for one conversation. Start one with \`run\`, and then \
call \`wait\`. A run goes on if this conversation ends, and a resume never pays twice for an answer or a turn.`

const checkInput = Effect.fnUntraced(function* (input: Pick<RunInput, "workflow" | "script">) {
  const target = yield* targetOf(input, yield* (yield* FileSystem.FileSystem).makeTempDirectoryScoped())
  if (target === undefined) return yield* reject("Give `workflow` or `script`.")
  const { findings } = yield* check(target)
  const isBlocker = ({ severity }: (typeof findings)[number]): boolean => severity === "blocker"
  const shown = findings.toSorted((a, b) => Number(isBlocker(b)) - Number(isBlocker(a))).slice(0, MAX_FINDINGS)
  return {
    ok: !findings.some(isBlocker),
    findings: shown.map((finding) => (input.script === undefined ? finding : { ...finding, file: "script" })),
    omitted: findings.length - shown.length || undefined,
  }
}, Effect.scoped)

const handlers = Effect.fnUntraced(function* (own: RunOptions) {
  const runs = yield* Runs
  const services = yield* Effect.context<Runs | Place | FileSystem.FileSystem>()
  const reportOf = (run: string) =>
    Effect.flatMap(runs.inspect(run), (stored) =>
      Effect.flatMap(runs.report(stored), (report) => withForecast(report, stored.state)),
    )
  const ended = (id: string) => Stream.runDrain(runs.follow(id, { outline: true }))
  const reply = (
    answer: Effect.Effect<object, { readonly message: string }, Runs | Place | FileSystem.FileSystem>,
  ): Effect.Effect<string, Refused> =>
    answer.pipe(
      Effect.mapBoth({
        onSuccess: (value) => JSON.stringify(value),
        onFailure: ({ message }) => new Refused({ message }),
      }),
      Effect.provideContext(services),
    )

  return tools.of({
    list: () => reply(Place.useSync(listWorkflows)),
    check: (input) => reply(checkInput(input)),
    run: (input) => reply(launch(input, own).pipe(Effect.flatMap(reportOf), Effect.map(standing))),
    wait: Effect.fnUntraced(function* ({ run, seconds = WAIT_SECONDS }) {
      const { id } = yield* runs.find(run)
      yield* Effect.timeoutOption(ended(id), seconds * 1000)
      return outcome(yield* reportOf(id))
    }, reply),
    status: ({ run }) =>
      reply(
        run === undefined
          ? Effect.map(runs.list({ here: true, limit: MAX_RUNS }), (found) => ({
              runs: found.map(({ run, name, status, startedAt }) => ({ run, name, status, startedAt })),
            }))
          : Effect.map(reportOf(run), standing),
      ),
    result: Effect.fnUntraced(function* ({ run, offset = 0 }) {
      const report = yield* reportOf(run)
      if (report.status === "completed" || report.status === "partial") return page(report, offset)
      return yield* reject(`Run ${report.run} has no answer. Its status is ${report.status}.`)
    }, reply),
    compare: ({ a, b }) => reply(Effect.map(compareRuns(a, b), compared)),
    stop: Effect.fnUntraced(function* ({ run }) {
      const { id } = yield* runs.control(run, { _tag: "Stop" })
      yield* ended(id)
      return standing(yield* reportOf(id))
    }, reply),
  })
})

export const handler = Effect.fnUntraced(
  function* (flags: StartOptions) {
    // A mistake in the server's own flags shows at once, and not at its first run.
    const own = yield* decodeOptions(flags)
    yield* McpServer.runStdio({
      name: "convoke",
      version: packageJson.version,
      instructions: INSTRUCTIONS,
      protocols: [
        McpProtocol.v2026_07_28,
        McpProtocol.v2025_11_25,
        McpProtocol.v2025_06_18,
        McpProtocol.v2025_03_26,
        McpProtocol.v2024_11_05,
      ],
      registrations: McpServer.toolkit(tools).pipe(Layer.provide(tools.toLayer(handlers(own)))),
      onStdinEnd: "interrupt",
      maxBufferSize: LONGEST_MESSAGE,
    })
  },
  Effect.provide([runsLayer, McpServer.McpServer.layer]),
)
