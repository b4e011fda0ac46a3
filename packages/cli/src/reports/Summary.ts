/** How a run went, what it cost and how to go on. `run` and `show` end with this. */
import { RunState } from "@convoke/core/engine"
import { launchOf, type Report, type RunOptions } from "@convoke/runtime"
import * as CommandLine from "effect/process/CommandLine"
import { kebabCase } from "effect/String"
import { commandFor } from "../terminal/Invocation.ts"
import type { Paint } from "../terminal/Output.ts"
import { count, dollars, duration, oneLine, plain, some, table, usageCells } from "../terminal/Text.ts"
import { batchLines } from "./BatchLines.ts"
import { higherCeilings } from "./Ceilings.ts"
import { unfinishedLines, unmergedLines } from "./EditLines.ts"
import { findingCounts, findingLine } from "./FindingLines.ts"
import { ceilingsForRest, restOfSample } from "./SampleLines.ts"
import { savingsOf } from "./Savings.ts"

const COLOURS = {
  completed: "green",
  partial: "yellow",
  suspended: "yellow",
  interrupted: "yellow",
  failed: "red",
  running: "cyan",
} as const

const indent = (line: string): string => `  ${line.replaceAll("\n", "\n    ")}`

const headline = (
  { run, name, status, agents, usage, dryRun }: Report,
  state: RunState.RunState,
  paint: Paint,
): string => {
  const asides = [
    agents.cached > 0 && `${agents.live} live, ${agents.cached} reused`,
    agents.failed > 0 && `${agents.failed} failed`,
  ]
  const aside = asides.filter(Boolean).join(", ")
  const unstarted = RunState.agentsOf(state).filter(
    (call) => call.status === "stopped" && call.startedAt === undefined,
  ).length
  const facts = [
    `${oneLine(name)} (run ${run})`,
    `${count(agents.total - unstarted, dryRun ? "simulated agent" : "agent")}${aside && ` (${aside})`}`,
    ...(unstarted > 0 ? [`${unstarted} not started`] : []),
    ...(dryRun ? [] : usageCells(usage)),
    ...(usage.assumedUsd ? [`counted as ${dollars(usage.assumedUsd)}`] : []),
    duration((state.endedAt ?? Date.now()) - (state.started?.at ?? 0)),
  ]
  return `${paint(["bold", COLOURS[status]], status)} ${facts.join(" · ")}`
}

const costs = ({ byPhase, byModel, saved, agents, dryRun }: Report, state: RunState.RunState): Array<string> => {
  if (dryRun) return []
  const phases = byPhase.some(({ phase }) => phase !== null) ? byPhase : []
  const savings = savingsOf(state).join(" · ")
  const lines = table([
    ...phases.map((cost) => [`phase ${oneLine(cost.phase ?? "(none)", 40)}`, ...usageCells(cost)]),
    ...byModel.map((cost) => [`model ${oneLine(cost.model, 40)}`, ...usageCells(cost)]),
    ...(agents.cached > 0 ? [["saved by reuse", ...usageCells(saved)]] : []),
  ])
  return savings ? [...lines, savings] : lines
}

const cutShort = ({ status }: Report, state: RunState.RunState, paint: Paint): Array<string> => {
  const labels = RunState.agentsOf(state).flatMap((call) =>
    call.status === "stopped" && call.startedAt ? [call.label] : [],
  )
  if (labels.length === 0 || (status !== "completed" && status !== "partial")) return []
  return [
    paint(
      "yellow",
      `The workflow did not wait for ${count(labels.length, "agent")}, which ${labels.length === 1 ? "was" : "were"} stopped: ${some(labels)}`,
    ),
  ]
}

const problems = ({ problems: all, run }: Report, most: number, paint: Paint): Array<string> => {
  if (all.length === 0) return []
  const rest = all.length > most ? [`and ${all.length - most} more: ${commandFor("show", run)}`] : []
  return [paint("red", `${count(all.length, "problem")}:`), ...[...all.slice(0, most).map(plain), ...rest].map(indent)]
}

const findings = ({ findings: all, run }: Report, most: number, paint: Paint): Array<string> => {
  if (all.length === 0) return []
  const rest = all.length > most ? [`and ${all.length - most} more: ${commandFor("show", run)}`] : []
  return [paint("bold", `${findingCounts(all)}:`), ...[...all.slice(0, most).map(findingLine), ...rest].map(indent)]
}

/** A failed call that ends the workflow is both a problem and the error, and is told once. */
const cause = ({ error, status, problems: all }: Report, most: number, paint: Paint): Array<string> =>
  error === undefined || all.slice(0, most).includes(error) ? [] : [paint(COLOURS[status], plain(error))]

const denials = (
  { run, denied }: Report,
  state: RunState.RunState,
  { allow = [] }: RunOptions,
  paint: Paint,
): Array<string> => {
  const all = RunState.agentsOf(state).flatMap((call) => call.denials)
  if (all.length === 0) return []
  const tools = [...new Set(all.map(({ tool }) => oneLine(tool)))].join(", ")
  const opening = paint("yellow", `Agents were denied ${count(all.length, "tool use")} (${tools}).`)
  if (denied.length === 0) return [`${opening} No rule can permit them.`]
  const permittable = RunState.agentsOf(state).filter((call) => call.denials.some((one) => one.allow.length > 0))
  const kept = permittable.filter(({ builtOn }) => builtOn).map(({ label }) => label)
  const flags = [...new Set([...allow, ...denied])].flatMap((rule) => ["--allow", rule])
  if (kept.length === permittable.length)
    return [
      `${opening} Edits have landed on their answers, so a resume keeps those. For a new run, add:`,
      indent(plain(CommandLine.display(flags, { format: "posix" }))),
    ]
  return [
    `${opening} To permit them and run those agents again:`,
    indent(plain(commandFor("resume", run, ...flags))),
    ...(kept.length > 0 ? [indent(`That keeps the answers on which edits have landed: ${some(kept)}`)] : []),
  ]
}

const questions = ({ run, questions: open }: Report, paint: Paint): Array<string> =>
  open.flatMap(({ call, question }) => [
    paint("yellow", `It asks: ${plain(question)}`),
    indent(`${commandFor("answer", run, ...(open.length > 1 ? ["--call", String(call)] : []))} VALUE`),
  ])

const atAssumedPrice = ({ usage }: Report): string => (usage.usd === null ? ", at an assumed price" : "")

const restOfCost = (report: Report): Array<string> => {
  if (!report.toFinish?.usd) return []
  const { agents, usd, basis } = report.toFinish
  const [left, more] = [count(agents, "unfinished agent"), `${dollars(usd)} more${atAssumedPrice(report)}`]
  return [
    basis === "guess"
      ? `No agent has finished, so this is a guess: the ${left} may cost ${more}.`
      : `Finishing is likely to cost ${more}, with ${left}. A phase that has not begun would add to that.`,
  ]
}

const nextStep = (report: Report, state: RunState.RunState): Array<string> => {
  const { run, status, agents, dryRun } = report
  if (dryRun || status === "running" || status === "completed") return []
  const ceilings = Object.entries({ ...higherCeilings(report, state), ...ceilingsForRest(report, state) })
  const resume = commandFor("resume", run, ...ceilings.flatMap(([name, to]) => [`--${kebabCase(name)}`, String(to)]))
  const anyFailed = state.calls
    .values()
    .some((call) => call.status === "failed" && !call.recovered && call.attempt === state.attempt)
  if (status === "partial") return anyFailed ? [`Try the failed calls again: ${resume}`] : []
  if (status === "failed")
    return agents.total > 0 ? [`Once that is fixed, go on with the answers so far: ${resume}`] : []
  return [
    `Every answer and turn is kept (${dollars(state.usage.usd)} spent so far${atAssumedPrice(report)}). Go on with: ${resume}`,
  ]
}

/** The summary, with at most so many of the run's problems, and of its findings. */
export const summaryOf = (
  report: Report,
  state: RunState.RunState,
  mostProblems: number,
  paint: Paint,
): Array<string> => {
  const options = state.started ? launchOf(state.started).options : {}
  const idle =
    report.agents.total + report.findings.length === 0 && (report.status === "completed" || report.status === "partial")
  return [
    headline(report, state, paint),
    ...costs(report, state).map((line) => paint("dim", indent(line))),
    ...(idle
      ? [paint("yellow", "No agent ran. If that is a surprise, read the result and the log, and check the args.")]
      : []),
    ...findings(report, mostProblems, paint),
    ...cutShort(report, state, paint),
    ...problems(report, mostProblems, paint),
    ...denials(report, state, options, paint),
    ...cause(report, mostProblems, paint),
    ...questions(report, paint),
    ...unmergedLines(report, mostProblems, paint),
    ...unfinishedLines(report, mostProblems, paint),
    ...batchLines(report, mostProblems),
    ...restOfCost(report),
    ...(report.sample && report.unmerged.length > 0
      ? [`Read the sample's edits: ${commandFor("diff", report.run)}`]
      : []),
    ...restOfSample(report, options.sample),
    ...nextStep(report, state),
  ]
}
