/** Decides, reply by reply, whether an agent has answered or is sent back. */
import * as Result from "effect/Result"
import type { Reply } from "../../ports/Backend.ts"
import { failed, type Outcome, succeeded } from "../../run/RunEvent.ts"
import type { AnswerSchema } from "../../workflow/AnswerSchema.ts"
import type { RootSchema } from "./RootSchema.ts"
import { unquoted } from "./Unquoted.ts"

const MAX_MISMATCHES = 5
const MAX_ANSWER_LENGTH = 16 * 1024 * 1024
const MAX_PROBLEM_LENGTH = 2000

export type AnswerVerdict =
  | Outcome
  | { readonly _tag: "SentBack"; readonly problem: string; readonly correction: string }

const TOO_LONG = failed("truncated", "its answer is over the limit of 16 MB. Have it write a file instead.")

const ASK_FOR_TOOL = "Give your answer by calling the StructuredOutput tool. Plain text is not read."

/** Takes any text. An empty answer gets one more try. `sent` are the corrections that the agent has had already. */
export const ofText = (sent: ReadonlyArray<string>): ((reply: Reply) => AnswerVerdict) => {
  let reminded = sent.length > 0
  return ({ text }) => {
    if (text.length > MAX_ANSWER_LENGTH) return TOO_LONG
    if (text.trim() !== "") return succeeded(text)
    if (reminded) return succeeded("")
    reminded = true
    return {
      _tag: "SentBack",
      problem: "the answer was empty",
      correction: "Your reply was empty. Give your final answer now.",
    }
  }
}

/** Takes only what fits the schema. Prose gets one reminder, and a mismatch a few more tries. */
export const ofSchema = (
  schema: AnswerSchema<unknown>,
  root: RootSchema,
  sent: ReadonlyArray<string>,
): ((reply: Reply) => AnswerVerdict) => {
  let reminded = sent.includes(ASK_FOR_TOOL)
  let mismatches = sent.length - Number(reminded)
  return ({ structured }) => {
    if (structured === undefined) {
      const problem = "it answered in prose where a schema was given"
      if (reminded) return failed("schema", `${problem}, even after a reminder.`)
      reminded = true
      return { _tag: "SentBack", problem, correction: ASK_FOR_TOOL }
    }
    const given = root.unwrap(structured)
    if (JSON.stringify(given).length > MAX_ANSWER_LENGTH) return TOO_LONG
    if (Result.isSuccess(schema.decode(given))) return succeeded(given)
    const value = unquoted(schema.jsonSchema, given)
    const decoded = schema.decode(value)
    if (Result.isSuccess(decoded)) return succeeded(value)
    const problem = decoded.failure.slice(0, MAX_PROBLEM_LENGTH)
    if (++mismatches < MAX_MISMATCHES) {
      return {
        _tag: "SentBack",
        problem,
        correction: `That does not fit the schema:\n${problem}\nCall StructuredOutput again, corrected.`,
      }
    }
    return failed("schema", `${mismatches} answers missed the schema. The last: ${problem}`)
  }
}
