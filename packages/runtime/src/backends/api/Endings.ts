/** What the end of a reply means. Each vendor has a table of its stop reasons, which its SDK's types keep complete. */
import type { BackendError } from "@convoke/core/engine"
import type { AssistantMessage } from "@earendil-works/pi-ai"
import { failure } from "../kit/Failures.ts"
import type { RequestOutcome } from "./Provider.ts"

/**
 * `whole` is a reply that the model finished, and `length` one that was cut at the token limit. With `error`, the
 * stream has an error that says more. The rest are kinds of failure.
 */
export type StopMeaning =
  | "whole"
  | "length"
  | "error"
  | Extract<BackendError["kind"], "busy" | "crashed" | "login" | "refusal" | "rejected" | "truncated">

/** Endings by stop reason. */
export type Endings = Readonly<Record<string, StopMeaning>>

/** A reason that the table lacks fails the call: the reply may be half of one, and asking again would pay for the same. */
export const outcomeOf = (
  endings: Endings,
  message: AssistantMessage,
  explainError: () => Omit<RequestOutcome, "message">,
): RequestOutcome => {
  const { model, rawStopReason: reason, stopReason, errorMessage } = message
  const ending = reason === undefined ? "error" : Object.hasOwn(endings, reason) ? endings[reason]! : "rejected"
  const failed: AssistantMessage = { ...message, stopReason: "error" }
  switch (ending) {
    case "whole":
    case "length":
      // The stream can still break after its stop reason.
      if (stopReason === "error" || stopReason === "aborted") return { message: failed, ...explainError() }
      return { message: ending === "length" ? { ...message, stopReason: "length" } : message }
    case "error":
      return { message: failed, ...explainError() }
    case "refusal":
      return { message: failed, failure: failure(ending, `${model} refused: ${errorMessage ?? reason}`) }
    default:
      return { message: failed, failure: failure(ending, `${model} stopped early: ${reason}.`) }
  }
}
