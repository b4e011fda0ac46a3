/** Schemas of Zod, Valibot, ArkType and any other library that follows https://standardschema.dev. */
import type { JsonSchema } from "effect/JsonSchema"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "effect/StandardSchema"
import { describe } from "./Errors.ts"

/** An Effect Schema may follow the standard too, but its own JSON codec can do more. */
export const isStandard = (schema: unknown): schema is StandardSchemaV1 =>
  !Schema.isSchema(schema) && Predicate.hasProperty(schema, "~standard")

/** Issues as one line, each after its path. */
export const describeIssues = (issues: ReadonlyArray<StandardSchemaV1.Issue>): string =>
  Array.from(issues, ({ path = [], message }) => {
    const keys = Array.from(path, (part) => String(typeof part === "object" ? part.key : part))
    return keys.length > 0 ? `${keys.join(".")}: ${message}` : message
  }).join("; ")

/** Gives the schema's output, or what is wrong. A library may change its input, so it gets a copy. */
export const validate = <A>(schema: StandardSchemaV1<unknown, A>, json: unknown): Result.Result<A, string> => {
  const result = schema["~standard"].validate(structuredClone(json))
  if (result instanceof Promise) {
    result.catch(() => {})
    throw new TypeError("The schema has a check that is asynchronous, or that throws. Make that check in a step.")
  }
  return result.issues ? Result.fail(describeIssues(result.issues)) : Result.succeed(result.value)
}

/** The JSON Schema of what the schema takes. It throws if there is none. */
export const jsonSchemaOf = (schema: StandardSchemaV1): JsonSchema => {
  const { vendor, jsonSchema } = schema["~standard"] as Partial<StandardJSONSchemaV1.Props>
  const cannot = (more: string): TypeError =>
    new TypeError(`This ${vendor} schema cannot describe itself as JSON Schema. ${more}`)
  if (jsonSchema === undefined) {
    const fix =
      vendor === "valibot"
        ? "Wrap it in toStandardJsonSchema, from @valibot/to-json-schema."
        : "Use a version of the library that has Standard JSON Schema, such as Zod 4.2 and not its mini or v3."
    throw cannot(fix)
  }
  const { $schema: _dialect, ...described } = Result.getOrThrowWith(
    Result.try(() => jsonSchema.input({ target: "draft-2020-12" })),
    (error) => cannot(`${describe(error)}. Take only what JSON can hold, and transform that.`),
  )
  return described
}
