/** What a dry run does in place of making a value up: it takes the user's answer, or runs a harmless command. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import { failed, type Outcome } from "../../run/RunEvent.ts"
import type { AnswerSchema } from "../../workflow/AnswerSchema.ts"
import { Halt, type Operation } from "./Operation.ts"

export interface Rehearsal {
  /** What the user has given for the agent or the question with this label. */
  readonly answerTo: (label: string) => Schema.Json | undefined
  /** What the user has given for this command line. */
  readonly resultOf: (command: string) => Schema.Json | undefined
  /** Whether a command is permitted, and known to only read. */
  readonly runs: (argv: ReadonlyArray<string>) => boolean
}

/** The host of a dry run provides it. */
export const Rehearsal = Context.Reference<Rehearsal | undefined>("convoke/Rehearsal", {
  defaultValue: () => undefined,
})

const whyUnfit = (answer: Schema.Json, schema: AnswerSchema<unknown> | undefined): string | undefined => {
  if (schema === undefined) return typeof answer === "string" ? undefined : "It has no schema, so give it text."
  return Result.getOrUndefined(Result.flip(schema.decode(answer)))
}

/** Has a simulated agent or question end with the given answer, if there is one. `null` makes an agent fail. */
export const withGivenAnswer = (
  rehearsal: Rehearsal | undefined,
  operation: Operation,
  schema: AnswerSchema<unknown> | undefined,
): Operation => {
  const { kind, label } = operation
  const value = rehearsal?.answerTo(label)
  if (value === undefined) return operation
  const replace = (outcome: Outcome): Effect.Effect<Outcome, Halt> => {
    if (outcome._tag === "Failed") return Effect.succeed(outcome)
    const unfit = whyUnfit(value, schema)
    if (unfit === undefined) return Effect.succeed({ ...outcome, value })
    if (value === null && kind === "agent") return Effect.succeed(failed("rejected", "--answers gives it null."))
    return Effect.fail(
      new Halt({ status: "failed", reason: `--answers does not fit "${label}": ${unfit.replace(/\.?$/, ".")}` }),
    )
  }
  return { ...operation, run: (live) => Effect.flatMap(operation.run(live), replace) }
}
