import type { RunState } from "@convoke/core/engine"
import { launchOf, Runs, usageReport } from "@convoke/runtime"
import { reject } from "@convoke/runtime/host"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { sampledResults } from "../reports/SampleLines.ts"
import { summaryOf } from "../reports/Summary.ts"
import { transcript } from "../reports/Transcript.ts"
import { withForecast } from "../reports/WithForecast.ts"
import { runsLayer } from "../terminal/Layers.ts"
import { flush, paintOut, print, printExactly, writeJson } from "../terminal/Output.ts"
import { count, dollars, duration, jsonText, oneLine, plain, table, tokens, valueText } from "../terminal/Text.ts"
import { pageFor } from "../web/Page.ts"
import { findCall } from "./shared/Args.ts"

interface ShowFlags {
  readonly run: string
  readonly call: string | undefined
  readonly wait: boolean
  readonly events: boolean
  readonly html: boolean
  readonly source: boolean
  readonly json: boolean
}

const callJson = ({ usage, attempt: _attempt, denials: _denials, ...call }: RunState.CallState): object => ({
  ...call,
  usage: usageReport(usage),
})

const callTable = (calls: ReadonlyArray<RunState.CallState>): Array<string> => {
  const [heading = "", ...rows] = table([
    ["CALL", "STATUS", "LABEL", "PHASE", "OUT", "COST", "TOOK", ""],
    ...calls.map(({ id, status, reused, label, phase, usage, startedAt, endedAt, repairs, tries, detail }) => [
      String(id),
      reused && status === "done" ? "reused" : status,
      oneLine(label, 40),
      oneLine(phase ?? "", 20),
      tokens(usage.output),
      dollars(usageReport(usage).usd),
      startedAt === undefined ? "" : duration((endedAt ?? Date.now()) - startedAt),
      oneLine(
        [tries > 1 && `${tries} tries`, repairs > 0 && count(repairs, "repair"), detail].filter(Boolean).join("; "),
        60,
      ),
    ]),
  ])
  return [paintOut("dim", heading), ...rows]
}

const section = (title: string, lines: ReadonlyArray<string>): Array<string> =>
  lines.length === 0 ? [] : ["", paintOut("bold", title), ...lines]

export const handler = Effect.fnUntraced(function* (flags: ShowFlags) {
  const runs = yield* Runs
  const { id } = yield* runs.find(flags.run)
  if (flags.events) {
    const lines = Stream.map(runs.follow(id), ({ _tag, ...event }) => jsonText({ type: _tag, ...event }))
    return yield* Stream.runForEachArray(lines, (batch) => Effect.sync(() => print(batch)).pipe(Effect.andThen(flush)))
  }
  if (flags.wait) yield* Stream.runDrain(runs.follow(id, { outline: true }))
  if (flags.html) return printExactly(Buffer.from(`${yield* pageFor(id)}\n`))
  const inspected = yield* runs.inspect(id)
  const { state } = inspected
  const reported = yield* runs.report(inspected)
  const calls = [...state.calls.values()].filter(({ kind, attempt }) => kind !== "timer" && attempt === state.attempt)

  if (flags.source) {
    const { source } = launchOf(state.started)
    if (source === undefined) return yield* reject(`Run ${id} did not come from a file.`)
    return flags.json ? writeJson({ ...reported, source }) : print([plain(source).replace(/\n$/, "")])
  }
  if (flags.call !== undefined) {
    const call = yield* findCall(inspected, flags.call)
    const events = yield* runs.eventsOfCall(id, call.id)
    if (!flags.json) return print([...callTable([call]), "", ...transcript(events)])
    const { prompt, options } = events.findLast((event) => event._tag === "CallRequested") ?? {}
    const outcome = events.findLast((event) => event._tag === "CallFinished")?.outcome
    const result = call.status === "done" && outcome?._tag === "Succeeded" ? outcome.value : null
    return writeJson({ ...reported, calls: [{ ...callJson(call), prompt, options, result, events }] })
  }
  if (flags.json)
    return writeJson({
      ...(yield* withForecast(reported, state)),
      args: state.started?.args,
      calls: calls.map(callJson),
    })
  print([
    ...(calls.length > 0 ? callTable(calls) : []),
    ...section("Log", reported.logs.map(plain)),
    ...section("Warnings", reported.warnings.map(plain)),
    ...section("Sample", sampledResults(reported, paintOut)),
    ...section("Result", reported.result === null ? [] : [valueText(reported.result)]),
    "",
    ...summaryOf(reported, state, Infinity, paintOut),
  ])
}, Effect.provide(runsLayer))
