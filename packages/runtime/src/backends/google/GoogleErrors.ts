/** What the Gemini API's errors mean: https://ai.google.dev/gemini-api/docs/troubleshooting */
import * as DateTime from "effect/DateTime"
import * as Schema from "effect/Schema"
import type { ReadError } from "../api/StreamRequest.ts"
import { jsonReader } from "../kit/LenientFields.ts"

const Text = Schema.optional(Schema.String)
/** The fields of `ErrorInfo`, `RetryInfo` and `QuotaFailure`. */
const Detail = Schema.Struct({
  reason: Text,
  retryDelay: Text,
  violations: Schema.optional(Schema.Array(Schema.Struct({ quotaId: Text }))),
})
const decodeBody = jsonReader(
  Schema.Struct({
    error: Schema.Struct({
      code: Schema.optional(Schema.Unknown),
      message: Schema.String,
      status: Text,
      details: Schema.optional(Schema.Array(Detail)),
    }),
  }),
)

/** Every 429 speaks of a quota and of billing, even one that passes in a second. These do not pass. */
const SPENT = /credits are depleted|spend(ing)? cap|limit: 0\b/i

/** Daily quotas reset at midnight Pacific time. */
const nextMidnight = (now: number): number =>
  DateTime.toEpochMillis(DateTime.endOf(DateTime.makeZonedUnsafe(now, { timeZone: "America/Los_Angeles" }), "day")) + 1

/** Reads a response's body, or an error in a stream. */
export const readGoogleError: ReadError = (body, now) => {
  const error = decodeBody(body)?.error
  if (error === undefined) return undefined
  const { message, details = [] } = error
  const reading = { message, status: Number(error.code) || 500 }
  // A bad key is a 400, and so is a country that needs a paid plan.
  if (error.status === "FAILED_PRECONDITION" || details.some(({ reason }) => reason?.startsWith("API_KEY_"))) {
    return { ...reading, kind: "login" }
  }
  if (reading.status !== 429) return reading
  if (SPENT.test(message)) return { ...reading, kind: "quota" }
  if (details.some(({ violations }) => violations?.some(({ quotaId }) => quotaId?.includes("PerDay")))) {
    return { ...reading, kind: "quota", resetsAt: nextMidnight(now) }
  }
  const delay = details.find(({ retryDelay }) => retryDelay)?.retryDelay
  return { ...reading, retryAfterMs: Number.parseFloat(delay ?? "") * 1000 || undefined }
}
