/** What a client is told of a comparison. It goes into a model's context, so it has a bound. */
import { clip } from "@convoke/core/engine"
import type { ComparedCall, Comparison } from "../reports/Comparison.ts"

const MAX_CALLS = 10
const MAX_CHARACTERS = 1000

const brief = (call: ComparedCall | null): object | null =>
  call && {
    label: clip(call.label, MAX_CHARACTERS),
    status: call.status,
    answer: clip(call.error ?? JSON.stringify(call.answer), MAX_CHARACTERS),
    usd: call.usage.usd,
    durationMs: call.durationMs,
  }

/** The totals, and the first calls whose answers are not the same. */
export const compared = ({ calls, ...totals }: Comparison): object => {
  const unlike = calls.filter(({ verdict }) => verdict !== "same" && verdict !== "unanswered")
  const shown = unlike.slice(0, MAX_CALLS).map(({ verdict, a, b }) => ({ verdict, a: brief(a), b: brief(b) }))
  return { ...totals, calls: shown, omitted: unlike.length - shown.length || undefined }
}
