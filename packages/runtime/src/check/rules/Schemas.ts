/** Schemas that cannot be used, or that nothing can satisfy. */
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import type { SchemaCompiler } from "../../frontends/script/JsonSchema.ts"
import { optionNode } from "../flow/AgentShapes.ts"
import type { Facts } from "../flow/Facts.ts"
import type { Rule } from "./AuditRule.ts"

const TYPES: ReadonlyArray<unknown> = ["object", "array", "string", "number", "integer", "boolean", "null"]
const BOUNDS = [
  ["minimum", "maximum"],
  ["minItems", "maxItems"],
  ["minLength", "maxLength"],
  ["minProperties", "maxProperties"],
] as const

const isSet = (value: unknown, fits: (member: unknown) => boolean): boolean =>
  Array.isArray(value) && new Set(value).size === value.length && value.every(fits)
const isCount = (value: unknown): boolean => Number.isInteger(value) && (value as number) >= 0

/** The common keywords, each with a test that only what the validator accepts can pass. */
const PLAIN: Readonly<Record<string, (value: unknown) => boolean>> = {
  type: (value) => isSet([value].flat(), (type) => TYPES.includes(type)) && [value].flat().length > 0,
  properties: (value) => Predicate.isObject(value) && Object.values(value).every(isPlain),
  items: (value) => isPlain(value),
  additionalProperties: (value) => Predicate.isBoolean(value) || isPlain(value),
  required: (value) => isSet(value, Predicate.isString),
  enum: (value) => isSet(value, (member) => typeof member !== "object") && (value as Array<unknown>).length > 0,
  examples: Array.isArray,
  description: Predicate.isString,
  title: Predicate.isString,
  minimum: Number.isFinite,
  maximum: Number.isFinite,
  minItems: isCount,
  maxItems: isCount,
  minLength: isCount,
  maxLength: isCount,
}

/** Most schemas are plainly valid, which spares a check the time that the validator takes to load. */
const isPlain = (schema: unknown): boolean =>
  schema === undefined ||
  (Predicate.isObject(schema) &&
    Object.entries(schema).every(
      ([key, value]) => value === undefined || (Object.hasOwn(PLAIN, key) && PLAIN[key]!(value)),
    ))

/** Whether some schema needs the real validator. */
export const needsValidator = ({ calls }: Facts): boolean =>
  calls.some(({ schema }) => schema !== null && !isPlain(schema))

/** Why nothing fits a schema, and the correction. */
const contradiction = (schema: unknown, path: string): readonly [message: string, fix: string] | undefined => {
  if (!Predicate.isObject(schema)) return undefined
  const crossed = BOUNDS.find(([least, most]) => (schema[least] as number) > (schema[most] as number))
  if (crossed) return [`${path}: \`${crossed[0]}\` is above \`${crossed[1]}\`.`, "Swap them, or drop one."]
  const properties = "properties" in schema ? schema.properties : {}
  if (!Predicate.isObject(properties)) return undefined
  const isClosed = schema.additionalProperties === false && !("patternProperties" in schema)
  const lacking =
    isClosed && Array.isArray(schema.required) && schema.required.find((key) => !Object.hasOwn(properties, key))
  if (lacking) {
    return [`${path}: "${lacking}" is required, but the object is closed and lacks it.`, "Add it to `properties`."]
  }
  const parts = Object.entries(properties).map(([key, part]) => [`properties/${key}`, part] as const)
  return [...parts, ["items", schema.items] as const]
    .map(([key, part]) => contradiction(part, `${path}/${key}`))
    .find(Boolean)
}

/** `compile` is the validator that `run` uses. */
export const schemaRule = (compile: SchemaCompiler | undefined): Rule =>
  function* ({ facts }) {
    for (const call of facts.calls) {
      const { schema } = call
      const compiled = schema === null || isPlain(schema) ? undefined : compile?.(JSON.stringify(schema))
      const refusal = compiled && Result.isFailure(compiled) ? compiled.failure : undefined
      // What a reference points to may be among the parts that are computed.
      const invalid = refusal?.includes("resolve reference") && hasGaps(schema) ? undefined : refusal
      const [message, fix] = invalid
        ? [`${invalid}.`, "Correct it: it must be JSON Schema."]
        : (contradiction(schema, "schema") ?? [])
      if (!message || !fix) continue
      yield {
        rule: "schema-invalid",
        at: optionNode(call, "schema"),
        cause: JSON.stringify(schema),
        message: `No answer can fit this schema: ${message}`,
        fix,
      }
    }
  }

const hasGaps = (value: unknown): boolean =>
  value === undefined || (Predicate.isObjectOrArray(value) && Object.values(value).some(hasGaps))
