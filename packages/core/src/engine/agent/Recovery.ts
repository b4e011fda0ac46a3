/** What to do about each way in which a try can fail. Only a fault of the call itself ever becomes its result. */
import type { BackendError } from "../../ports/Backend.ts"
import type { Outcome } from "../../run/RunEvent.ts"
import { Halt } from "../calls/Operation.ts"
import type { Settings } from "../shared/Settings.ts"
import type { Overdue } from "./CallTimeout.ts"

const MAX_STALLS = 6
const MAX_CRASHES = 3
const FIRST_BACKOFF_MS = 500
const LONGEST_BACKOFF_MS = 30_000

/** A try that went silent. */
export interface Stall {
  readonly kind: "stalled"
  readonly message: string
}

/** Wait and try again, fail the call, or halt the whole attempt. */
type Remedy = { readonly _tag: "Retry"; readonly waitMs: number } | Extract<Outcome, { readonly _tag: "Failed" }> | Halt

interface Circumstances {
  readonly call: number
  readonly backend: string
  /** When that backend last answered anyone. */
  readonly lastSuccessAt: number
  readonly now: number
  /** A random number from 0 to 1. */
  readonly jitter: number
}

/** The policy for one call. It remembers that call's earlier failures. */
export type Policy = (error: BackendError | Stall | Overdue, circumstances: Circumstances) => Remedy

const suspend = (reason: string): Remedy => new Halt({ status: "suspended", reason })

const sentence = (text: string): string => text.trim().replace(/(?<![.!?])$/, ".")

export const make = ({ outageMs, waitForQuota }: Settings): Policy => {
  const counts = { stalled: 0, crashed: 0, busy: 0 }
  let failingSince: number | undefined

  const untilReset = (what: string, resetsAt: number | undefined, now: number): Remedy => {
    if (resetsAt === undefined) return suspend(`${what} Resume once that is put right, or with another --backend.`)
    if (waitForQuota)
      return { _tag: "Retry", waitMs: Math.max(resetsAt - now, LONGEST_BACKOFF_MS * Number(resetsAt <= now)) }
    return suspend(`${what} It resets at ${new Date(resetsAt).toISOString()}: resume then, or now with --wait.`)
  }

  return (error, { call, backend, lastSuccessAt, now, jitter }) => {
    const message = sentence(error.message)
    switch (error.kind) {
      case "busy": {
        const asked = error.retryAfterMs ?? 0
        if (asked > outageMs) return untilReset(`${backend} is rate limited: ${message}`, now + asked, now)
        // While the backend answers other calls, this is no outage.
        if (failingSince === undefined || lastSuccessAt >= failingSince) [failingSince, counts.busy] = [now, 0]
        // Worked out once: on a clock with fractions, a sum and a difference may round apart, and leave no wait.
        const left = failingSince + outageMs - now
        if (left < 1)
          return suspend(
            `${backend} is still unavailable for call ${call}: ${message} Resume later; if only that call is stuck, skip it.`,
          )
        const backoff = Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** counts.busy++) * (1 - jitter / 2)
        return { _tag: "Retry", waitMs: Math.max(asked, Math.min(backoff, left)) }
      }
      case "quota":
        return untilReset(`The quota of ${backend} is spent: ${message}`, error.resetsAt, now)
      case "login":
        return suspend(`${backend} refused the login: ${message} Log in or set a valid key, then resume.`)
      case "stalled":
      case "crashed": {
        const tries = ++counts[error.kind]
        if (tries < (error.kind === "stalled" ? MAX_STALLS : MAX_CRASHES)) return { _tag: "Retry", waitMs: 0 }
        return {
          _tag: "Failed",
          failure: { reason: error.kind, message: `${tries} tries ${error.kind}. The last: ${message}` },
        }
      }
      default:
        return { _tag: "Failed", failure: { reason: error.kind === "ceiling" ? "budget" : error.kind, message } }
    }
  }
}
