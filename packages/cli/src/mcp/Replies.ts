/** What a client is told of a run. It goes into a model's context, so every part has a bound. */
import type { Report } from "@convoke/runtime"
import { batchText } from "../reports/BatchLines.ts"
import { findingCounts } from "../reports/FindingLines.ts"
import type { Forecasted } from "../reports/WithForecast.ts"
import { commandFor } from "../terminal/Invocation.ts"

const PAGE = 20_000
const MAX_ITEMS = 10
const MAX_FINDINGS = 20
const MAX_CHARACTERS = 1000

const short = (text: string): string =>
  text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS).toWellFormed()}…` : text

const few = (all: ReadonlyArray<string>): Array<string> | undefined => {
  const rest = all.length > MAX_ITEMS ? [`and ${all.length - MAX_ITEMS} more`] : []
  return all.length === 0 ? undefined : [...all.slice(0, MAX_ITEMS).map(short), ...rest]
}

const nextStep = ({ run, status, questions, dryRun, batches, sample }: Report): string | undefined => {
  if (questions.length > 0) return `Only the user can answer its questions: ${commandFor("watch", run)}`
  if (batches && status === "running")
    return `It waits for batches, which can take hours, and goes on without you. Call \`status\` later.`
  if (dryRun && status !== "running") return "These answers were made up. Run it without `dryRun` for real ones."
  if (sample) return "Show the user the `sample`. `run` with `resume` does the rest, and pays for nothing again."
  return {
    running: `Call \`wait\`. The user can follow it with: ${commandFor("watch", run)}`,
    completed: undefined,
    partial: "The answer is incomplete: see `problems`. `run` with `resume` tries the failed calls again.",
    failed: "Fix the cause, and call `run` with `resume` to keep the answers so far.",
    suspended: `See \`error\`. Only the user can raise a ceiling: ${commandFor("show", run)} says how.`,
    interrupted: "`run` with `resume` goes on from here.",
  }[status]
}

const someFindings = ({ run, findings }: Report): object | undefined => {
  if (findings.length === 0) return undefined
  return {
    findings: findings
      .slice(0, MAX_FINDINGS)
      .map((it) => ({ ...it, file: short(it.file), message: short(it.message), rule: it.rule && short(it.rule) })),
    moreFindings:
      findings.length > MAX_FINDINGS
        ? `These are the most severe of ${findingCounts(findings)}. All: ${commandFor("show", run, "--json")}`
        : undefined,
  }
}

/** A run's state and cost, and what to do next. */
export const standing = (report: Forecasted): object => ({
  run: report.run,
  name: short(report.name),
  status: report.status,
  error: report.error && short(report.error),
  agents: report.agents,
  usd: report.usage.usd,
  batches: few(report.batches?.map(batchText) ?? []),
  ...someFindings(report),
  problems: few(report.problems),
  warnings: few(report.warnings),
  denied: few(report.denied),
  questions: few(report.questions.map(({ question }) => question)),
  unmerged: few(report.unmerged.map(({ branch }) => branch)),
  unfinished: few(report.unfinished.map(({ branch }) => branch)),
  aboutUnfinished:
    report.unfinished.length > 0
      ? `Edits of agents that gave no answer. See one with \`git show BRANCH\`. If the user wants it: ${commandFor("merge", report.run, "--unfinished", "BRANCH")}`
      : undefined,
  sample: report.sample && {
    results: few(report.sample.fanOuts.flatMap(({ results }) => results.map((result) => JSON.stringify(result)))),
    rest: report.sample.rest,
  },
  forecast: report.forecast && {
    calls: report.forecast.calls,
    cost: report.forecast.cost,
    unreached: few(report.forecast.unreached),
    caveats: few(report.forecast.caveats),
  },
  next: nextStep(report),
})

const textOf = ({ result }: Report): string => (typeof result === "string" ? result : JSON.stringify(result))

/** Part of the answer as text. The pages join up to the whole, and none splits a character. */
export const page = (report: Report, offset: number): object => {
  const text = textOf(report)
  const end = offset + PAGE - Number((text.codePointAt(offset + PAGE - 1) ?? 0) > 0xffff)
  return {
    format: typeof report.result === "string" ? "text" : "json",
    length: text.length,
    text: text.slice(offset, end),
    nextOffset: end < text.length ? end : undefined,
  }
}

/** A run's state, with its whole answer if that fits, or else the answer's first page. */
export const outcome = (report: Forecasted): object => {
  if (report.status !== "completed" && report.status !== "partial") return standing(report)
  if (textOf(report).length <= PAGE) return { ...standing(report), result: report.result }
  const more = "The answer is long. Call `result` with `nextOffset` for the next page."
  return { ...standing(report), resultPage: page(report, 0), more }
}
