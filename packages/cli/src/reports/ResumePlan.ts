/** What `resume --plan` says. */
import { RunState, Usage } from "@convoke/core/engine"
import type { Run } from "@convoke/runtime"
import { count, dollars, oneLine, plain, some } from "../terminal/Text.ts"

/** A call that a changed file has reached, and how. */
interface Reason {
  readonly call: number
  readonly label: string
  readonly reason: string
}

export interface Plan {
  /** Agent calls that would start at once. */
  readonly calls: number
  /** With the recorded ones that may have to run again after those. */
  readonly upTo: number
  readonly reused: number
  /** How many of `calls` were stopped halfway, and have turns that are not paid for again. */
  readonly goingOn: number
  readonly labels: ReadonlyArray<string>
  /** Steps and questions that would start at once. */
  readonly steps: ReadonlyArray<string>
  /** Recorded ones that may have to run again after those. A finished step that happens once is never among them. */
  readonly laterSteps: ReadonlyArray<string>
  /** What `calls` and `upTo` would cost, going by the run's answers so far. It is `null` if there are none. */
  readonly usd: number | null
  readonly upToUsd: number | null
  readonly changedFiles: ReadonlyArray<string>
  /** The calls and steps that would start at once because of those. */
  readonly outdated: ReadonlyArray<Reason>
  /** The results that would be kept but cannot be vouched for, so that the run would be partial. */
  readonly doubted: ReadonlyArray<Reason>
  /** Why the workflow would fail or be suspended before that. */
  readonly error: string | undefined
}

const MAX_LISTED = 20

/** The results in doubt that the run has asked for in that attempt or since. An edit may have dropped the others. */
export const doubtsOf = ({ attempt: { fileCheck, state } }: Run, since = state.attempt): Array<Reason> =>
  [...fileCheck.doubts.values()].flatMap(({ call, label, reason }) =>
    state.calls.get(call)!.attempt >= since ? [{ call, label, reason }] : [],
  )

const reasonLines = (title: string, reasons: ReadonlyArray<Reason>): Array<string> => [
  ...(reasons.length > 0 ? [title] : []),
  ...reasons
    .slice(0, MAX_LISTED)
    .map(({ call, label, reason }) => `    ${call} ${oneLine(label, 60)}: ${oneLine(reason, 200)}`),
  ...(reasons.length > MAX_LISTED ? [`    and ${reasons.length - MAX_LISTED} more`] : []),
]

export const doubtLines = (doubts: ReadonlyArray<Reason>): Array<string> =>
  reasonLines("  These may be out of date, and a resume does not repeat them by itself:", doubts)

/** Of a call that is about to start. One that starts afresh has no usage towards its answer. */
const isHalfDone = ({ answerUsage }: RunState.CallState): boolean => answerUsage.output > 0

/** Each is taken to cost what the answers of its phase did, less the turns that it keeps, or else what it has itself. */
const costOf = ({ calls }: RunState.RunState, next: ReadonlyArray<RunState.CallState>): number | null => {
  const done = [...calls.values()].filter(({ kind, status }) => kind === "agent" && status === "done")
  const mean = (some: typeof done): number => some.reduce((sum, it) => sum + it.answerUsage.usd, 0) / some.length
  const byPhase = new Map([...Map.groupBy(done, ({ phase }) => phase)].map(([phase, alike]) => [phase, mean(alike)]))
  const overall = mean(done)
  const costs = next.map(({ phase, usage, answerUsage }) => {
    const usual = byPhase.get(phase)
    return usual === undefined ? usage.usd || overall : Usage.usdToFinish(answerUsage, usual)
  })
  return costs.some(Number.isNaN) ? null : costs.reduce((sum, usd) => sum + usd, 0)
}

/** Reads the plan off a run that was resumed with `plan`, and has finished. */
export const planOf = (run: Run): Plan => {
  const { attempt } = run
  const { next, atRisk, usdAtRisk, stepsAtRisk, stopsFor } = attempt.plan()
  const labelsOf = (...kinds: ReadonlyArray<string>): Array<string> =>
    next.flatMap(({ kind, label }) => (kinds.includes(kind) ? [label] : []))
  const { status, error } = attempt.state
  // A call that the workflow did not wait for would never start.
  const goesOn = status === "interrupted" && stopsFor === undefined
  const [labels, steps] = goesOn ? [labelsOf("agent"), labelsOf("step", "ask")] : [[], []]
  const starting = goesOn ? next : []
  const agents = starting.flatMap(({ kind, call }) => (kind === "agent" ? [attempt.state.calls.get(call)!] : []))
  const usd = costOf(attempt.state, agents)
  return {
    calls: labels.length,
    upTo: goesOn ? labels.length + atRisk : 0,
    reused: RunState.tally(RunState.agentsOf(attempt.state)).reused,
    goingOn: agents.filter(isHalfDone).length,
    labels,
    steps,
    laterSteps: goesOn ? stepsAtRisk : [],
    usd,
    upToUsd: usd !== null && goesOn ? usd + usdAtRisk : usd,
    changedFiles: attempt.fileCheck.changedFiles,
    outdated: starting.flatMap(({ call, label }) => {
      const reason = attempt.state.calls.get(call)?.outdated
      return reason === undefined ? [] : [{ call, label, reason }]
    }),
    // A plan stops at the first call that would run, and the attempt before it shows what lies behind.
    doubted: doubtsOf(run, attempt.state.attempt - Number(goesOn)),
    error: status === "failed" ? error : stopsFor,
  }
}

export const planLines = ({
  calls,
  upTo,
  reused,
  goingOn,
  labels,
  steps,
  laterSteps,
  error,
  usd,
  upToUsd,
  outdated,
  doubted,
}: Plan): Array<string> =>
  [
    `Would run ${count(calls, "call")}${upTo > calls ? `, up to ${upTo}` : ""}, and reuse ${reused}.`,
    calls > 0 && `  First: ${some(labels)}`,
    goingOn > 0 && `  Half done: ${count(goingOn, "agent")}, whose turns so far are kept.`,
    steps.length > 0 && `  Steps: ${some(steps)}`,
    ...reasonLines("  Out of date:", outdated),
    calls > 0 && usd !== null && `  Cost: about ${dollars(usd)}${upToUsd! > usd ? `, up to ${dollars(upToUsd)}` : ""}.`,
    upTo > calls &&
      `  ${count(upTo - calls, "later answer")} may be asked for again, depending on what those say or edit.`,
    laterSteps.length > 0 && `  Later steps and questions that may come again: ${some(laterSteps)}`,
    calls + steps.length > 0 && "  Calls that the run has never reached cannot be counted.",
    ...doubtLines(doubted),
    doubted.length > 0 &&
      "  To keep one makes the run partial. --rerun NUMBER runs one again, and --keep-cache accepts all.",
    error !== undefined && `  It would stop: ${plain(error)}`,
  ].filter((line) => line !== false)
