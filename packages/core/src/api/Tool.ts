import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Formatter from "effect/Formatter"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as RootSchema from "../engine/agent/RootSchema.ts"
import type { CustomTool, ToolOutput } from "../ports/Backend.ts"
import { type AnySchema, toAnswerSchema } from "../workflow/AnswerSchema.ts"
import { Engine } from "../workflow/Engine.ts"
import { describeWithCauses } from "../workflow/Errors.ts"
import { siteOf } from "../workflow/Site.ts"
import { toJson } from "./Item.ts"

/** A function that an agent may call. `R` is the services that it needs. */
export type Tool<R = never> = CustomTool<R>

/** The services that the tools in a list need. */
export type ToolServices<T> = T extends Tool<infer R> ? R : never

interface Definition<Input, R> {
  /** Tells the model what the tool does, and when to use it. */
  readonly description: string
  readonly input: AnySchema<Input>
  /** It changes nothing, so a read-only agent may have it, and a use that was cut short is made again. */
  readonly readOnly?: boolean | undefined
  /** The model gets a string as it is, any other value as JSON, and the message of a failure. */
  readonly run: (input: Input) => Effect.Effect<unknown, unknown, R> | Promise<unknown>
}

/** Built-in tools start with a capital, and MCP tools have `__`. The length leaves room for a CLI's prefix. */
const NAME = /^(?!.*__)[a-z][\w-]{0,47}$/

/** Takes a promise or a plain value too. The tool has run by then, and after a refusal the model would run it again. */
const outcomeOf = <R>(given: unknown): Effect.Effect<unknown, unknown, R> => {
  if (Effect.isEffect(given)) return given as Effect.Effect<unknown, unknown, R>
  return Predicate.isPromiseLike(given)
    ? Effect.flatMap(
        Effect.tryPromise(() => given),
        outcomeOf<R>,
      )
    : Effect.succeed(given)
}

const textOf = (value: unknown): string => {
  if (value === undefined) return "Done."
  if (Predicate.isString(value)) return value
  // `formatJson` is the fallback: it copes with a cycle, but loses what is in a Map or a Set.
  return Result.getOrElse(
    Result.try(() => toJson(value)),
    () => Formatter.formatJson(value),
  )
}

/** A throw is a bug in the tool, which its author must hear of although the agent goes on. */
const warnOfThrow = (name: string, defect: unknown): Effect.Effect<void> =>
  Effect.map(Effect.serviceOption(Engine), (engine) => {
    const site = Predicate.isError(defect) ? siteOf(defect) : undefined
    const text = `The tool ${name} threw, and its agent was told: ${describeWithCauses(defect)}`
    if (Option.isSome(engine)) engine.value.note({ level: "warning", text, site })
  })

/** Makes a tool, for the `tools` of an agent. It throws if no model could be offered it. */
export const tool = <Input, R = never>(name: string, definition: Definition<Input, R>): Tool<R> => {
  if (!NAME.test(name)) {
    const rule = 'start with a small letter, and have up to 48 letters, digits, "-" and single "_"'
    throw new TypeError(`A tool cannot be named ${JSON.stringify(name)}. Its name must ${rule}.`)
  }
  const { description, readOnly = false } = definition
  const schema = toAnswerSchema(definition.input)
  const root = RootSchema.make(schema.jsonSchema)
  const run: Tool<R>["run"] = (input) =>
    Effect.suspend(() =>
      Result.match(schema.decode(root.unwrap(input)), {
        onSuccess: (decoded) => outcomeOf<R>(definition.run(decoded)),
        onFailure: (problem) => Effect.fail(`The input of ${name} is not valid. ${problem}`),
      }),
    ).pipe(
      Effect.map(textOf),
      Effect.tapDefect((defect) => warnOfThrow(name, defect)),
      Effect.matchCause({
        onSuccess: (output): ToolOutput => ({ output, failed: false }),
        onFailure: (cause): ToolOutput => ({ output: describeWithCauses(Cause.squash(cause)), failed: true }),
      }),
    )
  return { name, description, parameters: root.jsonSchema, readOnly, run }
}
