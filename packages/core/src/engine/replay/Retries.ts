/** Chooses the recorded calls that a resume sets aside, to be tried again. */
import * as Effect from "effect/Effect"
import type { EventOf } from "../../run/RunEvent.ts"
import { type CallRecord, hasHappened, type History } from "./History.ts"

export interface Options {
  /** Failed calls are replayed as they ended. */
  readonly keepsFailures?: boolean | undefined
  /** Picks recorded calls to run again. */
  readonly rerun?: ((label: string, call: number) => boolean) | undefined
  /** Picks the calls whose results can no longer be read whole. */
  readonly isLost?: ((call: number) => boolean) | undefined
  /** Whether a tool use that an earlier attempt denied is permitted now, so that its call is to run again. */
  readonly permits?: ((denial: EventOf<"ToolDenied">) => Effect.Effect<boolean>) | undefined
}

const mustNotRepeat = (record: CallRecord): boolean => record.kind === "step" && record.once && hasHappened(record)

/** Why the run cannot go on, if a step that must not be repeated has a result that cannot be replayed. */
export const whyStuck = (history: History, { isLost }: Options): string | undefined => {
  const lost = history.records().filter((record) => mustNotRepeat(record) && isLost?.(record.call))
  if (lost.length === 0) return undefined
  const flags = lost.map(({ call }) => `--rerun ${call}`).join(" ")
  return `The result of step "${lost[0]!.label}" held a secret that has changed. Set it back, or run the step again with ${flags}`
}

interface Retries {
  readonly retry: Array<number>
  /** The agents in `retry` that start afresh. One that has merely failed may go on from its turns. */
  readonly afresh: Array<number>
}

/** `isBuiltOn` picks the calls on whose answers edits have landed, which a new permission does not undo. */
export const toRetry = Effect.fnUntraced(function* (
  history: History,
  { rerun, isLost, permits, keepsFailures }: Options,
  isBuiltOn: (call: number) => boolean,
): Effect.fn.Return<Retries> {
  // A run that was cut short goes on exactly as it would have, and in a completed one no failure mattered.
  const ended = !keepsFailures && (history.status === "partial" || history.status === "failed")
  const { retry, afresh }: Retries = { retry: [], afresh: [] }
  for (const record of history.records()) {
    const { call, label, result, denials } = record
    let again = (result !== undefined || record.hasBegun) && rerun?.(label, call) === true
    again ||= isLost?.(call) === true && !mustNotRepeat(record)
    const holds = (result !== undefined || record.hasTurns) && !history.staleness.isStale(record)
    for (const denial of holds && permits && !isBuiltOn(call) ? denials : []) again ||= yield* permits!(denial)
    if (again && record.kind === "agent") afresh.push(call)
    again ||= holds && ended && result?.outcome._tag === "Failed" && !hasHappened(record) && !record.isRecovered
    if (again) retry.push(call)
  }
  return { retry, afresh }
})
