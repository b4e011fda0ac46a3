/**
 * What the errors of OpenAI and of servers like it mean: https://platform.openai.com/docs/guides/error-codes and
 * https://openrouter.ai/docs/api-reference/errors
 */
import * as Schema from "effect/Schema"
import type { ResponseError } from "openai/resources/responses/responses"
import type { ReadError, VendorError } from "../api/StreamRequest.ts"
import { jsonReader, maybe } from "../kit/LenientFields.ts"

const Label = maybe(Schema.Union([Schema.String, Schema.Finite]))
const Details = Schema.Struct({ message: Schema.String, type: Label, code: Label })
/** Ollama's own errors are a bare string, and older vLLM has no wrapper. */
const decodeBody = jsonReader(Schema.Union([Schema.Struct({ error: Schema.Union([Details, Schema.String]) }), Details]))

/** The codes of a response that failed after its stream had opened. */
const KIND_OF_CODE = new Map<unknown, VendorError["kind"]>(
  Object.entries({
    server_error: "busy",
    rate_limit_exceeded: "busy",
    vector_store_timeout: "busy",
    data_residency_mismatch: "login",
    invalid_prompt: "refusal",
    bio_policy: "refusal",
    misalignment_policy_violation: "refusal",
    image_content_policy_violation: "refusal",
    invalid_image: "rejected",
    invalid_image_format: "rejected",
    invalid_base64_image: "rejected",
    invalid_image_url: "rejected",
    image_too_large: "rejected",
    image_too_small: "rejected",
    image_parse_error: "rejected",
    invalid_image_mode: "rejected",
    image_file_too_large: "rejected",
    unsupported_image_media_type: "rejected",
    empty_image_file: "rejected",
    failed_to_download_image: "rejected",
    image_file_not_found: "rejected",
  } as const satisfies Record<ResponseError["code"], VendorError["kind"]>),
)

/** These come first, as they tell apart errors with one code. By an error's code, type and message, in that order. Spent credit is a 429, as a rate limit is. */
const KINDS: ReadonlyArray<readonly [RegExp, VendorError["kind"]]> = [
  [/insufficient_quota|credit_balance_exhausted|_(spend|usage)_limit_exceeded|billing_|free-models-per-day/, "quota"],
  [/^(content_filter|\w+_policy(_violation)?) |requires moderation/, "refusal"],
  // No wait helps a request that is larger than a whole minute's limit.
  [/^(context_length_exceeded|model_not_found) |exceed_context_size_error|Request too large for/, "rejected"],
]

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 }

/** From "try again in 1m20.5s". */
const waitIn = (message: string): number | undefined => {
  const parts = [...(/try again in (\S+)/.exec(message)?.[1] ?? "").matchAll(/([\d.]+)(ms|s|m|h)/g)]
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * UNIT_MS[unit]!, 0) || undefined
}

/** Reads a response's body, or an error in a stream. */
export const readOpenAiError: ReadError = (body) => {
  const decoded = decodeBody(body)
  if (decoded === undefined) return undefined
  const error = "error" in decoded ? decoded.error : decoded
  const { message, type, code }: typeof Details.Type = typeof error === "string" ? { message: error } : error
  const labels = `${code} ${type} ${message}`
  const implied = /^(rate_limit|slow_down)/.test(labels) ? 429 : /^\S* ?invalid_/.test(labels) ? 400 : 500
  const kind = KINDS.find(([pattern]) => pattern.test(labels))?.[1] ?? KIND_OF_CODE.get(code)
  return {
    message,
    kind,
    status: Number(code) >= 400 && Number(code) < 600 ? Number(code) : implied,
    retryAfterMs: waitIn(message),
  }
}
