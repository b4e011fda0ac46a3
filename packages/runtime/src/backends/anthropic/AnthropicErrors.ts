/** What Anthropic's errors mean: https://platform.claude.com/docs/en/api/errors */
import type * as Messages from "@anthropic-ai/sdk/resources/messages/messages"
import type * as Shared from "@anthropic-ai/sdk/resources/shared"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import type { ReadError, VendorError } from "../api/StreamRequest.ts"
import { jsonReader, maybe } from "../kit/LenientFields.ts"

const Details = Schema.Struct({
  type: maybe(Schema.String),
  message: Schema.String,
  details: Schema.optional(Schema.Unknown),
})
/** Bedrock's own errors have no wrapper. */
const decodeBody = jsonReader(Schema.Union([Schema.Struct({ error: Details }), Details]))

/** An `error` event has a type but no status. Any type not listed is a fault of the server. */
const STATUS_OF_TYPE = new Map(
  Object.entries({
    invalid_request_error: 400,
    authentication_error: 401,
    billing_error: 402,
    permission_error: 403,
    not_found_error: 404,
    conflict_error: 409,
    memory_path_conflict_error: 400,
    memory_precondition_failed_error: 400,
    request_too_large: 413,
    rate_limit_error: 429,
    api_error: 500,
    timeout_error: 504,
    overloaded_error: 529,
  } satisfies Record<Shared.ErrorType | "request_too_large", number>),
)

type CodeIn<Module> = {
  [Name in keyof Module]: Module[Name] extends { prototype: { errorCode: infer Code extends string } } ? Code : never
}[keyof Module]

/** The codes that a request for a message can get. The SDK's others belong to APIs that Convoke never calls. */
type Code =
  | CodeIn<typeof Shared>
  | CodeIn<typeof Messages>
  | Extract<Shared.ErrorDetails["error_code"], `user_profile_${string}`>

/** For a code that is not listed, the status decides. */
const KIND_OF_CODE = new Map<unknown, VendorError["kind"]>(
  Object.entries({
    contract_spend_limit_reached: "quota",
    enforced_spend_limit_reached: "quota",
    linked_organization_billing_unavailable: "quota",
    linked_organization_spend_limit_reached: "quota",
    // Most of these come as a 400, but they would hit every call, so the run stops until the account is mended.
    claude_code_key_creator_not_member: "login",
    claude_code_version_too_old: "login",
    cmek_key_disabled: "login",
    cmek_key_network_blocked: "login",
    cmek_not_approved: "login",
    inference_geo_required: "login",
    organization_on_hold: "login",
    organization_type_not_supported: "login",
    parent_organization_required: "login",
    workspace_human_review_disabled: "login",
    linked_billing_required: "login",
    sandbox_egress_restricted: "login",
    user_profile_required: "login",
    user_profile_billing_not_authorized: "login",
    user_profile_not_billable: "login",
    user_profile_not_found: "login",
    user_profile_cleared: "login",
    ramp_limit_exceeded: "busy",
    cmek_context_unavailable: "busy",
    cmek_key_unreachable: "busy",
    storage_not_ready: "busy",
    schema_compilation_rate_limit_exceeded: "busy",
    compaction_unavailable: "busy",
    available_tools_limit_exceeded: "rejected",
    compaction_block_ambiguous: "rejected",
    compaction_block_misplaced: "rejected",
    compaction_content_mismatch: "rejected",
    compaction_incomplete_turn: "rejected",
    compaction_nothing_to_summarize: "rejected",
    compaction_signature_invalid: "rejected",
    compaction_too_many_tool_references: "rejected",
    compaction_tool_changes_mismatch: "rejected",
    document_text_limit_exceeded: "rejected",
    image_dimensions_too_large: "rejected",
    media_download_failed: "rejected",
    media_processing_failed: "rejected",
    organization_media_urls_disabled: "rejected",
    organization_url_fetch_disabled: "rejected",
    request_body_encoding_invalid: "rejected",
    request_body_encoding_unsupported: "rejected",
    request_body_too_large_after_decoding: "rejected",
    request_json_values_limit_exceeded: "rejected",
    skill_name_taken: "rejected",
    thread_already_continued: "rejected",
    thread_continue_in_flight: "rejected",
    thread_fingerprint_mismatch: "rejected",
    thread_not_found: "rejected",
    thread_unsupported_request: "rejected",
    tool_name_conflict: "rejected",
    tool_reference_unresolved: "rejected",
    unsupported_charset: "rejected",
  } as const satisfies Record<Code, VendorError["kind"]>),
)

// Spent credit and a limit that the owner set come as a plain 400, which only its message tells apart.
// So it is with Bedrock's daily limit, among its other 429s.
const SPENT =
  /^(Your credit balance is too low|You have reached your (specified )?(workspace )?API usage limits|Too many tokens per day)/i

const resetTime = (message: string): number | undefined => {
  const [, day, time] = /regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/.exec(message) ?? []
  return Date.parse(`${day}T${time}Z`) || undefined
}

/** Reads a response's body or an `error` event. */
export const readAnthropicError: ReadError = (body) => {
  const decoded = decodeBody(body)
  if (decoded === undefined) return undefined
  const { message, type, details } = "error" in decoded ? decoded.error : decoded
  const code = Predicate.hasProperty(details, "error_code") ? details.error_code : undefined
  const kind = SPENT.test(message) ? "quota" : KIND_OF_CODE.get(code)
  const status = STATUS_OF_TYPE.get(type ?? "") ?? 500
  return { message, status, kind, resetsAt: resetTime(message) }
}
