import { RunState } from "@convoke/core/engine"
import { type ResumeOptions, Runs } from "@convoke/runtime"
import * as Effect from "effect/Effect"
import { forecastLines } from "../reports/ForecastLines.ts"
import { planLines, planOf } from "../reports/ResumePlan.ts"
import { withForecast } from "../reports/WithForecast.ts"
import { isDetached } from "../supervise/Detach.ts"
import { openConsulting } from "../supervise/Doubts.ts"
import { gatedBy, type GateFlags, openGate } from "../supervise/FindingsGate.ts"
import { conclude, detach, type RunFlags, supervisor } from "../supervise/Supervise.ts"
import { runsLayer } from "../terminal/Layers.ts"
import { print, say, warningLine, writeJson } from "../terminal/Output.ts"
import { isInteractive } from "../terminal/Prompt.ts"
import { count, some } from "../terminal/Text.ts"
import { readAnswers, readArgs } from "./shared/Args.ts"
import { sayWhere } from "./shared/Whereabouts.ts"

type ResumeFlags = RunFlags & GateFlags & Omit<ResumeOptions, "args" | "answers"> & { readonly run: string }

const changesAnything = ({ run: _run, yes: _yes, json: _json, detach: _detach, ...rest }: ResumeFlags): boolean =>
  Object.entries(rest).some(
    ([name, value]) => value !== undefined && (value !== false || !["plan", "keepCache"].includes(name)),
  )

/** A run that is still finishing its calls after a pause goes on in the process that it has. */
const unpause = Effect.fnUntraced(function* (flags: ResumeFlags) {
  const runs = yield* Runs
  const { id } = yield* runs.control(flags.run, { _tag: "Continue" })
  if (flags.json) writeJson(yield* Effect.flatMap(runs.inspect(id), runs.report))
  say(`Run ${id} had not finished pausing, so it goes on in its own process.`)
})

const whatIsKept = (state: RunState.RunState): string => {
  const agents = RunState.agentsOf(state)
  // A kill leaves agents as running or waiting, not as stopped.
  const halfDone = agents.filter(
    ({ status, tools, abandoned }) => status !== "done" && status !== "failed" && tools > 0 && !abandoned,
  )
  const turns = halfDone.length > 0 ? `, and the turns of ${count(halfDone.length, "stopped agent")}` : ""
  return `Its last attempt left ${count(RunState.tally(agents).done, "answer")} to reuse${turns}.`
}

/** With `fork`, the run goes on as a new run. */
export const resumer = (fork: boolean) =>
  Effect.fnUntraced(
    function* (flags: ResumeFlags) {
      const runs = yield* Runs
      const { hooks, supervise } = supervisor(flags.yes)
      const args = yield* readArgs(flags.args)
      const gate = yield* openGate(flags)
      const answers = yield* readAnswers(flags.answers)
      const open = (chosen?: ResumeOptions) =>
        gatedBy(flags, runs.resume(flags.run, { ...flags, ...hooks, args, answers, fork, ...chosen }))
      if (flags.detach && !flags.plan && !isDetached) return yield* detach(flags, open())

      const resumed = yield* isInteractive && !flags.yes && !flags.plan ? openConsulting(open, flags.rerun) : open()
      const { state } = resumed.attempt
      const { changedFiles } = resumed.attempt.fileCheck
      const { folder } = resumed.place
      yield* sayWhere({ folder, movedFrom: resumed.movedFrom }, "To go on in this project instead, add --here.")
      if (!flags.plan) say(whatIsKept(state))
      if (changedFiles.length > 0) say(`Changed since: ${some(changedFiles)}. Each answer is checked against that.`)
      if (!flags.plan) {
        const report = yield* withForecast(yield* supervise(resumed, fork ? "Forking" : "Resuming"), state)
        conclude(resumed, report, flags.json ? "json" : "text")
        if (report.forecast) say(...forecastLines(report.forecast))
        return yield* gate(resumed, report)
      }
      for (const text of resumed.rewritten) say(warningLine(text))
      yield* resumed.finish
      const plan = planOf(resumed)
      return flags.json ? writeJson({ run: resumed.id, plan: plan }) : print(planLines(plan))
    },
    Effect.scoped,
    (attempted, flags) =>
      Effect.catchTag(attempted, "Rejected", (refusal) =>
        fork || isDetached || changesAnything(flags)
          ? Effect.fail(refusal)
          : Effect.mapError(unpause(flags), () => refusal),
      ),
    Effect.provide(runsLayer),
  )

export const handler = resumer(false)
