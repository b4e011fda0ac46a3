/** A run as JSON: what `--json` prints, and what a program that embeds Convoke gets. */
import { BatchState, type EndStatus, type Finding, type Note, RunState, Usage } from "@convoke/core/engine"
import * as Record from "effect/Record"
import type * as Schema from "effect/Schema"
import { type LeftEdits, NO_EDITS } from "../../git/stored/Unmerged.ts"
import { type CostToFinish, costToFinish } from "./CostToFinish.ts"
import { type SampleReport, sampleReport } from "./SampleReport.ts"

/** `inputTokens` includes the cached ones. `usd` is `null` if a model has no known price. */
export interface UsageReport {
  readonly inputTokens: number
  readonly outputTokens: number
  readonly cacheReadTokens: number
  readonly cacheWriteTokens: number
  readonly usd: number | null
  /** Only where `usd` is `null`: what the ceiling has counted, at an assumed price for such a model. */
  readonly assumedUsd?: number
}

/** `agents`, `logs`, `problems` and `warnings` are of the latest attempt, and `usage` is of the whole run. */
export interface Report extends LeftEdits {
  readonly run: string
  readonly name: string
  readonly status: EndStatus | "running"
  readonly dryRun: boolean
  readonly result: Schema.Json
  readonly error?: string | undefined
  /** What the latest attempt reported with `finding`, the most severe first. */
  readonly findings: ReadonlyArray<Finding>
  readonly logs: ReadonlyArray<string>
  /** What made the run partial, each with its line. */
  readonly problems: ReadonlyArray<string>
  readonly warnings: ReadonlyArray<string>
  /** The files that had changed, by no doing of the run's, when the latest attempt checked its answers. */
  readonly changedFiles: ReadonlyArray<string>
  /** The `--allow` rules that would permit what agents were denied. */
  readonly denied: ReadonlyArray<string>
  /** What it waits for a person to answer. A `deadline` is in ISO 8601. */
  readonly questions: ReadonlyArray<{ readonly call: number; readonly question: string; readonly deadline?: string }>
  /** `cached` counts the reused calls. */
  readonly agents: Readonly<Record<"total" | "live" | "cached" | "failed", number>>
  readonly usage: UsageReport
  /** Only if the run is suspended at `--max-usd`. */
  readonly toFinish?: CostToFinish | undefined
  /** Only if the run is suspended at the end of its `--sample`. */
  readonly sample?: SampleReport | undefined
  /** What the reused calls once cost. */
  readonly saved: UsageReport
  /** The share of `usage.inputTokens` that came from a provider's cache, from 0 to 1. */
  readonly cachedShare: number
  /** US dollars that were not spent, by the cause. `cache` is net of what writing to it cost. */
  readonly savedUsd: Required<Usage.Savings> & { readonly reuse: number }
  /** The batches that are not yet in `usage`, if there are any. `id` is `null` until the provider has confirmed one. */
  readonly batches?:
    | ReadonlyArray<{
        readonly id: string | null
        readonly backend: string
        readonly turns: number
        readonly expectedUsd: number
      }>
    | undefined
  readonly byModel: ReadonlyArray<{ readonly model: string } & UsageReport>
  readonly byPhase: ReadonlyArray<{ readonly phase: string | null } & UsageReport>
}

/** A line of `convoke runs`. */
export interface Summary extends Pick<Report, "run" | "name" | "status" | "dryRun" | "agents" | "usage"> {
  readonly project: string
  /** When the latest attempt started, in ISO 8601. */
  readonly startedAt: string
  readonly durationMs: number
  /** How long the attempts before the latest took, if there were any. */
  readonly earlierMs?: number | undefined
  /** The run is live, and waits for an answer or for permission to use a tool. */
  readonly needsPerson?: true | undefined
  /** The earliest of its questions. */
  readonly deadline?: string | undefined
}

const rounded = (amount: number): number => Math.round(amount * 1e9) / 1e9

/** Usage as it is reported. */
export const usageReport = (usage: Usage.Usage): UsageReport => ({
  inputTokens: Usage.totalInput(usage),
  outputTokens: usage.output,
  cacheReadTokens: usage.cacheRead,
  cacheWriteTokens: usage.cacheWrite,
  usd: usage.unpriced ? null : rounded(usage.usd),
  ...(usage.unpriced && { assumedUsd: rounded(usage.usd) }),
})

/** Reports a run from its state. */
export const report = (
  run: string,
  state: RunState.RunState,
  { unmerged, unfinished }: LeftEdits = NO_EDITS,
): Report => {
  const agents = RunState.agentsOf(state)
  const { total, live, reused, failed, saved } = RunState.tally(agents)
  const batches = Array.from(state.batches.open.values(), (batch) => ({
    id: batch.id ?? null,
    backend: batch.backend,
    turns: batch.turns.size,
    expectedUsd: rounded(BatchState.expected(batch).usd),
  }))
  const notes = (wanted: Note["level"]): Array<string> =>
    state.notes.flatMap(({ level, text, site }) => (level === wanted ? [site ? `${site}: ${text}` : text] : []))
  return {
    run,
    name: state.started?.name ?? "",
    status: state.status,
    dryRun: state.started?.dryRun === true,
    result: state.result ?? null,
    error: state.error,
    findings: RunState.findingsOf(state),
    logs: notes("log"),
    problems: notes("problem"),
    warnings: notes("warning"),
    changedFiles: state.changedFiles,
    denied: [...new Set(agents.flatMap(({ denials }) => denials.flatMap(({ allow }) => allow)))],
    questions: RunState.openQuestions(state).map(({ id, label, until }) => ({
      call: id,
      question: label,
      ...(until !== undefined && { deadline: new Date(until).toISOString() }),
    })),
    unmerged,
    unfinished,
    agents: { total, live, cached: reused, failed },
    usage: usageReport(state.usage),
    toFinish: costToFinish(state),
    sample: state.sample && sampleReport(state.sample),
    saved: usageReport(saved),
    cachedShare: rounded(Usage.cachedShare(state.usage)),
    savedUsd: Record.map({ ...state.savings, reuse: saved.usd }, rounded),
    batches: batches.length > 0 ? batches : undefined,
    byModel: [...state.usageByModel].map(([model, usage]) => ({ model, ...usageReport(usage) })),
    byPhase: [...state.usageByPhase].map(([phase, usage]) => ({ phase: phase ?? null, ...usageReport(usage) })),
  }
}

/** Sums a run up for the list of runs. */
export const summary = (id: string, project: string, state: RunState.RunState): Summary => {
  const { run, name, status, dryRun, agents, usage, questions } = report(id, state)
  const startedAt = state.started?.at ?? 0
  const times = {
    startedAt: new Date(startedAt).toISOString(),
    durationMs: state.lastEventAt - startedAt,
    earlierMs: state.earlierMs || undefined,
  }
  const needsPerson = (status === "running" && RunState.openRequests(state).length > 0) || undefined
  const [deadline] = questions.flatMap((question) => question.deadline ?? []).toSorted()
  return { run, name, status, dryRun, project, ...times, needsPerson, deadline, agents, usage }
}
