/** An agent call's options as far as they are known, and the shape of its answer. */
import type { AnyNode } from "acorn"
import * as Predicate from "effect/Predicate"
import type { Call } from "./Facts.ts"
import type { Machine } from "./Machine.ts"
import { type Field, isNullish, loosen, make, type Marks, optionsOf, unknown, type Value } from "./Value.ts"

const MAX_DEPTH = 12
const COMPOSITE = ["$ref", "anyOf", "oneOf", "allOf", "if"]

/** One option of a call. It is `absent` only if all of the options are known. */
export const optionOf = ({ options }: Pick<Call, "options">, key: string): Field | "absent" | "unknown" => {
  if (options === undefined || isNullish(options)) return "absent"
  if (options.shape.kind !== "object") return "unknown"
  const field = options.shape.fields.get(key)
  if (field === undefined) return options.shape.open ? "unknown" : "absent"
  const value = options.loose ? loosen(field.value) : field.value
  return isNullish(value) ? "absent" : { ...field, value }
}

/** Where an option is written, or else the call. */
export const optionNode = (call: Call, key: string): AnyNode => {
  const option = optionOf(call, key)
  return (typeof option === "string" ? undefined : option.node) ?? call.at
}

/** The strings that an option may be, if it is a constant. */
export const namesOf = (call: Call, key: string): ReadonlyArray<string> => {
  const option = optionOf(call, key)
  return Predicate.isString(option) ? [] : optionsOf(option.value).filter(Predicate.isString)
}

/** A value as JSON, with `undefined` for each part that is not known. */
export const jsonOf = ({ shape, blanks, loose }: Value, depth = 0): unknown => {
  if (shape.kind === "constant") return shape.options.length === 1 ? shape.options[0] : undefined
  if (depth > MAX_DEPTH || blanks || loose) return undefined
  if (shape.kind === "list") {
    const items = shape.items?.map((item) => jsonOf(item, depth + 1))
    return items?.includes(undefined) ? undefined : items
  }
  if (shape.kind !== "object" || shape.open || shape.merged || shape.answer) return undefined
  return Object.fromEntries(Array.from(shape.fields, ([key, { value }]) => [key, jsonOf(value, depth + 1)]))
}

/** What an answer that fits a schema looks like. */
export const answerFor = (m: Machine, schema: unknown, marks: Pick<Call, "mark" | "verdict">): Value => {
  const from: Marks = marks.mark
  const vague = unknown(from | marks.verdict)
  if (!Predicate.isObject(schema) || COMPOSITE.some((key) => key in schema)) return vague
  if ("enum" in schema) return vague
  if (schema.type === "string") return make({ kind: "text", words: "" }, from)
  if (schema.type === "array") {
    const width = Predicate.isNumber(schema.maxItems) ? schema.maxItems : undefined
    const element = answerFor(m, schema.items, marks)
    return make({ kind: "list", element, width, unbounded: !("maxItems" in schema) }, from | m.whole())
  }
  if (schema.type !== "object") return vague

  const properties = Object.entries(Predicate.isObject(schema.properties) ? schema.properties : {})
  const required = "required" in schema ? schema.required : []
  const fields = new Map<string, Field>()
  for (const [key, part] of properties) {
    const value = answerFor(m, part, marks)
    const isOptional = Array.isArray(required) && !required.includes(key) && /^(?:list|text)$/.test(value.shape.kind)
    const maybe = isOptional ? m.doubt() : 0n
    m.facts.optional |= maybe
    fields.set(key, { node: undefined, value: { ...value, maybe } })
  }
  for (const key of Array.isArray(required) ? required : []) {
    if (!fields.has(key)) fields.set(key, { node: undefined, value: vague })
  }
  const takesMore =
    "patternProperties" in schema || ("additionalProperties" in schema && schema.additionalProperties !== false)
  return make(
    { kind: "object", fields, open: properties.length === 0 || takesMore, rest: vague.from, answer: true },
    from,
  )
}
