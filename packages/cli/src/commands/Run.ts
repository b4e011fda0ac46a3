import { Runs } from "@convoke/runtime"
import * as Effect from "effect/Effect"
import { forecastLines } from "../reports/ForecastLines.ts"
import { type Forecasted, withForecast } from "../reports/WithForecast.ts"
import { approve } from "../supervise/Approve.ts"
import { isDetached } from "../supervise/Detach.ts"
import { gatedBy, type GateFlags, openGate } from "../supervise/FindingsGate.ts"
import { conclude, detach, type RunFlags, supervisor } from "../supervise/Supervise.ts"
import { commandAgain } from "../terminal/Invocation.ts"
import { runsLayer } from "../terminal/Layers.ts"
import { say } from "../terminal/Output.ts"
import { isInteractive } from "../terminal/Prompt.ts"
import { plain } from "../terminal/Text.ts"
import { readAnswers, readArgs } from "./shared/Args.ts"

/** The forecast and the command for the real run, unless the workflow went wrong before any answer. */
const afterDryRun = ({ forecast, agents }: Forecasted): void => {
  if (forecast === undefined)
    return say("That came before any made-up answer, and nothing was spent. Fix it, and try again.")
  say(...forecastLines(forecast))
  const answers = agents.cached === 0 ? "These answers were" : "The answers that are not reused were"
  const what = agents.cached > 0 && agents.live === 0 ? "Nothing" : `${answers} made up, and nothing`
  say(`${what} was spent. To run it for real:`, `  ${plain(commandAgain())}`)
}

export const handler = Effect.fnUntraced(function* (
  flags: RunFlags & GateFlags & { readonly workflow: string; readonly text: ReadonlyArray<string> },
) {
  const runs = yield* Runs
  const args = yield* readArgs(flags.args, flags.text)
  const gate = yield* openGate(flags)
  const answers = yield* readAnswers(flags.answers)
  const start = Effect.fnUntraced(function* (isFirst: boolean) {
    const { hooks, supervise } = supervisor(flags.yes)
    const started = yield* gatedBy(flags, runs.start(flags.workflow, { ...flags, ...hooks, args, answers }))
    if (isFirst && isInteractive && !flags.yes && !flags.dryRun) yield* approve(started, args)
    return { started, finish: supervise(started, "Starting") }
  })
  if (flags.detach && !isDetached) return yield* detach(flags, start(true))

  /** Gives how many more runs the workflow asks for. */
  const once = Effect.fnUntraced(function* (asked: number | undefined) {
    const { started, finish } = yield* start(asked === undefined)
    const report = yield* withForecast(yield* finish, started.attempt.state, started.loaded.varyingPhases)
    const goesOn = !flags.dryRun && (report.status === "completed" || report.status === "partial")
    const left = goesOn ? (asked ?? started.loaded.repeat ?? 1) - 1 : 0
    conclude(started, report, !flags.json ? "text" : left === 0 ? "json" : "none")
    if (left === 0) yield* gate(started, report)
    if (flags.dryRun) afterDryRun(report)
    return left
  }, Effect.scoped)
  for (let left = yield* once(undefined); left > 0;) left = yield* once(left)
}, Effect.provide(runsLayer))
