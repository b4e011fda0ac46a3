import type { CallKind } from "../../run/RunEvent.ts"
import { type CallRecord, hasHappened } from "../replay/History.ts"
import type { Ticket } from "./Ticket.ts"

/** What a halted attempt would go on to run. */
export interface Plan {
  /** The calls that would start at once. */
  readonly next: ReadonlyArray<{ readonly call: number; readonly kind: CallKind; readonly label: string }>
  /** Recorded agent calls behind those. Each runs again only if a new answer changes its prompt, or follows a write. */
  readonly atRisk: number
  /** What the calls in `atRisk` once cost, in US dollars. */
  readonly usdAtRisk: number
  /** The labels of the recorded steps and questions behind those that a write or a new result would have run again. */
  readonly stepsAtRisk: ReadonlyArray<string>
  /** Why the attempt would be suspended before it starts anything. */
  readonly stopsFor: string | undefined
}

export const planOf = (
  open: ReadonlyArray<Ticket>,
  unclaimed: ReadonlyArray<CallRecord>,
  stopsFor: string | undefined,
): Plan => {
  const shallowest = open.reduce((least, { depth }) => Math.min(least, depth), Infinity)
  const behind = unclaimed.filter(({ kind, depth }) => kind !== "timer" && depth > shallowest)
  return {
    next: open.map(({ call, operation: { kind, label } }) => ({ call, kind, label })),
    atRisk: behind.filter(({ kind }) => kind === "agent").length,
    usdAtRisk: behind.reduce((sum, { usage }) => sum + usage.usd, 0),
    stepsAtRisk: behind.flatMap((record) =>
      record.kind === "agent" || (record.once && hasHappened(record)) ? [] : [record.label],
    ),
    stopsFor,
  }
}
