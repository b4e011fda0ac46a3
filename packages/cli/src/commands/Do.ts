/** `do`: one run writes a workflow and another runs it, both under one ceiling. */
import { Rejected, type Report, type Run, Runs, type StartOptions } from "@convoke/runtime"
import {
  author,
  type Authored,
  keepScript,
  planOutput,
  readWorkflowText,
  type AuthorRequest,
  writeFile,
} from "@convoke/runtime/authoring"
import { type Place, reject } from "@convoke/runtime/host"
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import { summaryOf } from "../reports/Summary.ts"
import { decide } from "../supervise/Approve.ts"
import { flagsOf } from "../supervise/Detach.ts"
import { conclude, leaveInBackground, MAX_PROBLEMS, supervisor } from "../supervise/Supervise.ts"
import { commandFor, commandName } from "../terminal/Invocation.ts"
import { runsLayer } from "../terminal/Layers.ts"
import { exitWith, paintErr, print, say, writeJson } from "../terminal/Output.ts"
import { isInteractive, readLine } from "../terminal/Prompt.ts"
import { count, dollars, plain } from "../terminal/Text.ts"
import { readArgs } from "./shared/Args.ts"

type Options = Omit<StartOptions, "args">

interface DoFlags extends Options {
  readonly words: ReadonlyArray<string>
  readonly args: string | undefined
  readonly auto: boolean
  readonly out: string | undefined
  readonly from: string | undefined
  readonly resume: string | undefined
  readonly force: boolean
  readonly detach: boolean
  readonly yes: boolean
  readonly json: boolean
}

/** How far one `do` has come, over all of its runs. */
interface Progress {
  readonly flags: DoFlags
  /** The options of the next run, with what is left of the ceilings. */
  options: Options
  /** Each run so far. */
  readonly reports: Array<Report>
  /** The file of the latest workflow. */
  script?: string
}

/** The next run of the authoring workflow. */
type Writing =
  | { readonly _tag: "Start"; readonly request: AuthorRequest }
  | { readonly _tag: "Resume"; readonly run: string }

const start = (request: AuthorRequest): Writing => ({ _tag: "Start", request })

const MAX_WORKFLOWS = 5

/** Takes what a run spent off the ceilings of the next. */
const charge = (progress: Progress, { options, settings, attempt }: Run, report: Report): void => {
  const { usd, output } = attempt.state.usage
  const maxUsd =
    settings.maxUsd === undefined ? undefined : Math.max(0, Math.floor((settings.maxUsd - usd) * 1e4) / 1e4)
  const budget = settings.budget === undefined ? undefined : Math.max(1, settings.budget - output)
  // The journal stores the queue's URL without its password, so the flag comes first.
  progress.options = { ...options, queue: progress.flags.queue ?? options.queue, maxUsd, budget }
  progress.reports.push(report)
}

/** With `--json`: a run's report, with the file and what every run of this command used. */
const finishWith = ({ flags, reports, script }: Progress, report: Report): void => {
  if (flags.json)
    writeJson({
      ...report,
      script,
      runs: reports.map(({ run, name, status, usage }) => ({ run, name, status, usage })),
    })
}

const requestOf = Effect.fnUntraced(function* (flags: DoFlags): Effect.fn.Return<AuthorRequest, Rejected, Place> {
  const task = flags.words.join(" ").trim()
  if (task === "") return yield* reject(`Say what you want done, as in: ${commandName} do "find every ignored error"`)
  const from = flags.from === undefined ? undefined : yield* readWorkflowText(flags.from)
  const out =
    flags.out === undefined ? undefined : yield* planOutput(flags.out, (path) => flags.force || path === from?.path)
  const { maxUsd, budget, maxAgents, readOnly, allow } = flags
  return {
    task,
    out,
    args: yield* readArgs(flags.args),
    from: from && { source: from.source, isTask: from.kind === "task" },
    earlier: flags.auto ? [] : undefined,
    limits: JSON.stringify({ maxUsd, budget, maxAgents, readOnly, allow }),
  }
})

/** Runs the authoring workflow. It gives nothing if that stopped short, which it has then explained. */
const write = Effect.fnUntraced(function* (progress: Progress, given: Writing) {
  const runs = yield* Runs
  const { hooks, supervise } = supervisor(progress.flags.yes)
  const [workflow, options] = [author, { ...progress.options, ...hooks }]
  if (given._tag === "Resume" && (yield* runs.inspect(given.run)).state.started?.name !== workflow.name) {
    return yield* reject(`Run ${given.run} was not writing a workflow. Use: ${commandFor("resume", given.run)}`)
  }
  const run = yield* given._tag === "Resume"
    ? runs.resume(given.run, { ...options, workflow })
    : runs.start(workflow, { ...options, args: JSON.parse(JSON.stringify(given.request)) })
  const report = yield* supervise(run, given._tag === "Resume" ? "Resuming" : "Starting")
  charge(progress, run, report)
  const request = run.attempt.state.started?.args as AuthorRequest
  const authored = report.result as Authored | null
  if (report.status === "completed" && authored && !report.dryRun) return { request, authored, report }

  const resume = commandFor("resume", run.id)
  const summary = summaryOf(report, run.attempt.state, MAX_PROBLEMS, paintErr)
    // Once the repairs are used up, a resume would only replay them.
    .filter((line) => !authored?.source || !line.includes(resume))
    .map((line) => line.replace(resume, `${commandName} do --resume ${run.id}`))
  say("", ...summary)
  if (report.dryRun)
    say("No workflow was written, and nothing was spent. To have one written and not run, use --out FILE.")
  else if (authored?.source) {
    progress.script = yield* keepScript(run.id, authored.source, authored.isTask)
    say(plain(`The last draft is in ${progress.script}`))
    say(`Mend it by hand, or have it revised: ${commandName} do --from FILE "fix its faults"`)
  }
  if (report.status !== "running") exitWith(report.status)
  return finishWith(progress, report)
}, Effect.scoped)

const detach = Effect.fnUntraced(function* (progress: Progress, script: string, args: Schema.Json | undefined) {
  const given = {
    ...progress.options,
    args: args === undefined ? undefined : (progress.flags.args ?? JSON.stringify(args)),
    yes: progress.flags.yes,
  }
  finishWith(progress, yield* leaveInBackground(["run", script, ...flagsOf(given)], progress.flags.json))
})

/** Asks for approval, and runs the script. It gives the report, or what the person wants instead. */
const launch = Effect.fnUntraced(function* (progress: Progress, script: string, args: Schema.Json | undefined) {
  const { yes, json } = progress.flags
  const later = `To run it later: ${commandFor("run", script, ...(progress.flags.args ? ["--args", progress.flags.args] : []))}`
  if (!yes && !isInteractive)
    return yield* reject(`A workflow that a model wrote needs your approval: on a terminal, or with --yes.\n${later}`)
  const { hooks, supervise } = supervisor(yes)
  const run = yield* (yield* Runs).start(script, { ...progress.options, ...hooks, args })
  const decision = yes ? "yes" : yield* decide(run, args, true)
  if (decision === "no") return yield* reject(`Nothing was run. ${later}`)
  if (decision !== "yes") return decision
  if (progress.flags.detach) return yield* detach(progress, script, args)
  const report = yield* supervise(run, "Starting")
  charge(progress, run, report)
  conclude(run, report, json ? "none" : "text")
  return report
}, Effect.scoped)

export const handler = Effect.fnUntraced(function* (flags: DoFlags) {
  const { resume, args: _args, ...options } = flags
  if (flags.auto && (flags.detach || flags.out !== undefined))
    return yield* reject("--auto cannot go with --detach or --out.")
  if (resume !== undefined && (flags.words.length > 0 || flags.from || flags.out || flags.args)) {
    return yield* reject("--resume goes on with the earlier request, so it takes no task, --args, --from or --out.")
  }
  const progress: Progress = { flags, options, reports: [] }
  let next: Writing = resume === undefined ? start(yield* requestOf(flags)) : { _tag: "Resume", run: resume }
  let last: Report | undefined
  while (true) {
    const written: Effect.Success<ReturnType<typeof write>> = yield* write(progress, next)
    if (!written) return
    const { request, authored, report } = written
    const { source, reason, isTask, doubts, decision } = authored
    say(
      plain(reason),
      paintErr("dim", `Writing took ${count(report.agents.total, "call")} and ${dollars(report.usage.usd)}.`),
    )
    if (source === undefined) {
      if (decision === "decline" && !last) return yield* reject(`No workflow was written: ${reason}`)
      if (decision === "decline") exitWith("partial")
      return finishWith(
        progress,
        decision === "decline" ? { ...last!, status: "partial", error: reason } : (last ?? report),
      )
    }
    say(...doubts.map((doubt) => paintErr("yellow", plain(doubt))))
    if (request.out !== undefined) {
      progress.script = yield* writeFile(request.out, source, flags.force || request.from !== undefined)
      return flags.json ? finishWith(progress, report) : print([plain(progress.script)])
    }
    const script = (progress.script = yield* keepScript(report.run, source, isTask))
    say(plain(`The workflow is in ${script}`))

    let outcome = yield* launch(progress, script, request.args)
    while (outcome === "edited") outcome = yield* launch(progress, script, request.args)
    if (!outcome) return
    if (outcome === "amend") {
      const change = yield* readLine("What should be different? ")
      if (change === undefined) return yield* Effect.interrupt
      const from = { source: (yield* readWorkflowText(script)).source, isTask }
      next = start({ ...request, from, task: `${request.task}\n\nThe user has seen a draft, and adds: ${change}` })
      continue
    }
    last = outcome
    const { name, status, result } = outcome
    if (!request.earlier || (status !== "completed" && status !== "partial")) return finishWith(progress, last)
    if (request.earlier.length + 1 === MAX_WORKFLOWS) {
      say(paintErr("yellow", `--auto stops after ${MAX_WORKFLOWS} workflows, so the job may not be finished.`))
      return finishWith(progress, last)
    }
    next = start({ ...request, from: undefined, earlier: [...request.earlier, { name, status, result }] })
  }
}, Effect.provide(runsLayer))
