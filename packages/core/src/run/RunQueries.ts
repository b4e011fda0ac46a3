/** What views ask of a run's state. */
import { bySeverity, type Finding } from "./Finding.ts"
import { type CallState, type CallStatus, isOpen, type RunState } from "./RunFold.ts"
import * as Usage from "./Usage.ts"

/** Counts of agent calls. `live` ones went to a backend, and `reused` ones came from the journal. */
export interface Tally extends Record<CallStatus | "total" | "live" | "reused", number> {
  /** What the reused calls once cost. */
  saved: Usage.Usage
}

/** The agent calls of the latest attempt. */
export const agentsOf = (state: RunState): Array<CallState> =>
  [...state.calls.values()].filter(({ kind, attempt }) => kind === "agent" && attempt === state.attempt)

/** The findings of the latest attempt, in an order that does not depend on which agent answered first. */
export const findingsOf = ({ findings }: RunState): Array<Finding> =>
  findings.toSorted((a, b) => bySeverity(a, b) || a.message.localeCompare(b.message, "en"))

/** Whether a person has left an answer to this question, which the run has yet to take. */
export const isAnswered = ({ answerLeft, answerRejected }: CallState): boolean =>
  answerLeft !== undefined && answerLeft !== answerRejected

/** The questions of the latest attempt that have no answer. The label of each is its text. */
export const openQuestions = (state: RunState): Array<CallState> =>
  state.status === "completed" || state.status === "partial"
    ? []
    : [...state.calls.values()].filter(
        (call) =>
          call.kind === "ask" &&
          call.attempt === state.attempt &&
          !call.abandoned &&
          !isAnswered(call) &&
          (isOpen(call) || (call.status === "stopped" && state.status !== "running")),
      )

/** Whether a question's deadline came before any answer. */
export const isOverdue = (call: CallState, now: number): boolean =>
  !isAnswered(call) && call.until !== undefined && call.until <= (call.status === "done" ? call.endedAt! : now)

/** The calls that wait for a person, to answer or to permit a tool. A new one comes last, so it moves no other. */
export const openRequests = (state: RunState): Array<CallState> => {
  const askedAt = ({ asking, requestedAt }: CallState): number => asking?.at ?? requestedAt
  const forTools = state.calls.values().filter(({ asking }) => asking)
  return [...openQuestions(state), ...forTools].sort((a, b) => askedAt(a) - askedAt(b))
}

/** Counts calls. */
export const tally = (calls: Iterable<CallState>): Tally => {
  const counts = { total: 0, live: 0, reused: 0, queued: 0, running: 0, waiting: 0, done: 0, failed: 0, stopped: 0 }
  let saved = Usage.zero
  for (const call of calls) {
    counts.total++
    counts[call.status]++
    if (call.reused) {
      counts.reused++
      saved = Usage.add(saved, call.answerUsage)
    } else if (call.startedAt !== undefined) counts.live++
  }
  return { ...counts, saved }
}
