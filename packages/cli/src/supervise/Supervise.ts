/** Sees a run through in the foreground: progress, signals, questions, and then its result and summary. */
import { RunState } from "@convoke/core/engine"
import { type Report, type Run, Runs, type StartOptions } from "@convoke/runtime"
import * as Effect from "effect/Effect"
import * as Progress from "../reports/LiveProgress.ts"
import { sampledResults } from "../reports/SampleLines.ts"
import { summaryOf } from "../reports/Summary.ts"
import { commandFor } from "../terminal/Invocation.ts"
import { exitWith, paintErr, paintOut, print, say, writeJson } from "../terminal/Output.ts"
import { discardTypeAhead, isInteractive, readLine } from "../terminal/Prompt.ts"
import { jsonText, oneLine, plain, valueText } from "../terminal/Text.ts"
import { askParent, isDetached, startDetached, tellParent } from "./Detach.ts"
import { obeySignals } from "./Signals.ts"

/** How many problems the summary at the end of a run lists. */
export const MAX_PROBLEMS = 20

export interface Supervisor {
  /** To pass to `Runs.start` or `Runs.resume`. */
  readonly hooks: Pick<StartOptions, "askTrust" | "onEvent" | "answersQuestions">
  /** Says what is starting, with a verb such as `Resuming`, and runs it to its end. */
  readonly supervise: (run: Run, verb: string) => Effect.Effect<Report, never, Runs>
}

const askTrust: NonNullable<StartOptions["askTrust"]> = Effect.fnUntraced(function* (grants) {
  if (isDetached) return yield* askParent(grants)
  if (!isInteractive) return "no"
  say("This project's own files ask to:", ...grants.map((grant) => `  ${plain(grant).replaceAll("\n", "\\n")}`))
  const answer = yield* readLine("Trust these, until they change? [y/N] ")
  if (answer === undefined) return yield* Effect.interrupt
  return /^\s*y(es)?\s*$/i.test(answer) ? "always" : "no"
})

const LOOK_EVERY = "100 millis"

/** Puts a run's questions to the person at the terminal, one at a time. */
const askQuestions = Effect.fnUntraced(function* ({ id, attempt }: Run, progress: Progress.Progress) {
  const runs = yield* Runs
  const putTo = Effect.fnUntraced(function* (question: RunState.CallState) {
    const asked = (yield* runs.eventsOfCall(id, question.id)).findLast((event) => event._tag === "CallRequested")
    const { schema } = (asked?.options ?? {}) as { readonly schema?: unknown }
    yield* discardTypeAhead
    say(
      paintErr("bold", plain(question.label)),
      ...(schema ? [paintErr("dim", `The answer must fit ${jsonText(schema)}`)] : []),
    )
    while (true) {
      const line = yield* readLine("> ")
      if (line === undefined) return attempt.halt("suspended", "It is waiting for an answer.")
      if (line.trim() === "") continue
      const refusal = yield* Effect.match(runs.answer(id, line, question.id), {
        onSuccess: () => "",
        onFailure: ({ message }) => message,
      })
      if (refusal === "") return yield* Effect.never
      say(plain(refusal))
    }
  })
  const pause = Effect.sleep(LOOK_EVERY)
  while (true) {
    yield* pause
    const [question] = progress.hasAsked() && !attempt.state.halting ? RunState.openQuestions(attempt.state) : []
    if (question === undefined) continue
    // The answer may also come from another terminal.
    const closed = Effect.repeat(pause, { while: () => RunState.isOpen(question) })
    yield* progress.hold(Effect.raceFirst(putTo(question), closed))
  }
})

const opening = ({ id, loaded, backend, options, settings }: Run, verb: string): Array<string> => {
  const name = `${verb} ${paintErr("bold", oneLine(loaded.workflow.name))} as run ${id}`
  if (!options.dryRun) return [`${name}${backend ? ` on ${backend}` : ""}, up to $${settings.maxUsd}.`]
  return [`${name}: a dry run, in which every answer is simulated.`, ...(loaded.plan ?? []).map(plain)]
}

/** For one run. With `yes`, the project is trusted without asking. */
export const supervisor = (yes: boolean): Supervisor => {
  const progress = Progress.make()
  let id = ""
  return {
    hooks: {
      askTrust: yes ? () => Effect.succeed("once") : askTrust,
      answersQuestions: isInteractive,
      onEvent: (event) => {
        if (event._tag === "AttemptStarted") Effect.runFork(tellParent({ _tag: "Started", run: id }))
        progress.onEvent(event)
      },
    },
    supervise: Effect.fnUntraced(function* (run, verb) {
      id = run.id
      say(...opening(run, verb))
      yield* obeySignals(run.attempt)
      yield* progress.follow(run.attempt.state)
      if (isInteractive) yield* Effect.forkScoped(Effect.ignore(askQuestions(run, progress)))
      const { value: _value, ...report } = yield* run.finish
      yield* tellParent({ _tag: "Refused", error: report.error ?? "The run could not be stored." })
      return report
    }, Effect.scoped),
  }
}

/** Has a process of its own supervise the run that these words start. With `json`, the caller prints the report. */
export const leaveInBackground = Effect.fnUntraced(function* (words: ReadonlyArray<string>, json: boolean) {
  const run = yield* startDetached(words)
  const report = yield* Runs.use((runs) => Effect.flatMap(runs.inspect(run), runs.report))
  if (!json) print([run])
  say(`Run ${run} goes on in the background. Follow it with: ${commandFor("watch", run)}`)
  return report
})

/** The flags of `run`, `resume` and `fork`. */
export interface RunFlags extends Omit<StartOptions, "args" | "answers"> {
  readonly answers: string | undefined
  readonly args: string | undefined
  readonly detach: boolean
  readonly yes: boolean
  readonly json: boolean
}

/** Hands this same command to a process of its own. `consult` first asks the person here whatever needs asking. */
export const detach = Effect.fnUntraced(function* <E, R>(flags: RunFlags, consult: Effect.Effect<unknown, E, R>) {
  if (isInteractive && !flags.yes) yield* Effect.scoped(consult)
  const report = yield* leaveInBackground(process.argv.slice(2), flags.json)
  if (flags.json) writeJson(report)
})

/** Prints the result, and then the summary, so that a long result never pushes a failure out of sight. */
export const conclude = (run: Run, report: Report, result: "json" | "text" | "none"): void => {
  if (result === "json") writeJson(report)
  else if (result === "text" && report.result !== null) print([valueText(report.result)])
  if (result === "text" && report.sample) print(sampledResults(report, paintOut))
  say("", ...summaryOf(report, run.attempt.state, MAX_PROBLEMS, paintErr))
  if (report.status !== "running") exitWith(report.status)
}
