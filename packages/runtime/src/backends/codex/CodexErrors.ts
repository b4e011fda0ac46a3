/** Classifies the errors of Codex's turns. */
import type { BackendError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { classify } from "../cli/CliFailures.ts"
import type { Rpc } from "../cli/Rpc.ts"
import { flawOf } from "../cli/StopReasons.ts"
import { failure } from "../kit/Failures.ts"
import { Count, maybe, Text } from "../kit/LenientFields.ts"

const Limits = Schema.Struct({
  rateLimits: Schema.Struct(
    Record.map({ primary: 0, secondary: 0 }, () =>
      maybe(Schema.Struct({ usedPercent: Schema.Finite, resetsAt: Count })),
    ),
  ),
})
export const TurnError = Schema.Struct({
  message: Schema.String,
  additionalDetails: Text,
  codexErrorInfo: maybe(Schema.Union([Schema.String, Schema.Record(Schema.String, Schema.Unknown)])),
})

const KINDS: ReadonlyArray<readonly [RegExp, BackendError["kind"]]> = [
  [/^(usageLimit|.*SpendLimit)Exceeded$/, "quota"],
  [/^unauthorized$/, "login"],
  [/^(rateLimitExceeded|serverOverloaded|internalServerError|.*Unavailable)$/, "busy"],
  [/Policy(Violation)?$/, "refusal"],
  [/^contextWindowExceeded$/, "truncated"],
]

export const errorOf = ({ message, additionalDetails, codexErrorInfo: info }: typeof TurnError.Type): BackendError => {
  const text = additionalDetails ?? message
  const [, stopReason] = /Incomplete response returned, reason: (\w+)/.exec(text) ?? []
  const flaw = stopReason && flawOf(stopReason)
  if (flaw) return flaw
  if (!info || typeof info === "string")
    return failure(KINDS.find(([name]) => name.test(info ?? ""))?.[1] ?? "rejected", text)
  const status = Object.values(info).find(Predicate.isObject)?.httpStatusCode
  return classify({ message: text, status: Predicate.isNumber(status) ? status : undefined }, "busy")
}

/** Adds when a subscription's quota returns: at the latest reset among its full rate-limit windows. */
export const withReset = (rpc: Rpc, error: BackendError): Effect.Effect<BackendError> =>
  rpc.ask("account/rateLimits/read", undefined, Limits).pipe(
    Effect.map(({ rateLimits }) => {
      const resets = Object.values(rateLimits).map(
        (limit) => (limit && limit.usedPercent >= 100 && limit.resetsAt) || 0,
      )
      return failure("quota", error.message, { resetsAt: Math.max(...resets) * 1000 || undefined })
    }),
    Effect.orElseSucceed(() => error),
  )
