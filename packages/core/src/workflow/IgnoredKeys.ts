/** Finds the keys that Zod and Valibot drop without a word, so that a misspelt arg does not run with its default. */
import * as Equal from "effect/Equal"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import type { StandardSchemaV1 } from "effect/StandardSchema"
import { validate } from "./StandardSchema.ts"

const NONSENSE = [["\0"]]

/**
 * The paths in `json` that the schema ignores, given the `value` that it made of it. A key that is missing from that
 * may only have been renamed by a transform, so the schema must also give the same with nonsense in its place.
 */
export const ignoredKeys = (schema: StandardSchemaV1, json: unknown, value: unknown): Array<Array<string>> => {
  const dropped: Array<Array<string>> = []
  const spoil = (given: unknown, made: unknown, path: Array<string>): unknown => {
    if (Array.isArray(given) && Array.isArray(made))
      return given.map((item, at) => spoil(item, made[at], [...path, String(at)]))
    if (!Predicate.isObject(given) || !Predicate.isObject(made)) return given
    return Object.fromEntries(
      Object.entries(given).map(([key, item]) => {
        if (key in made || item === undefined) return [key, spoil(item, made[key], [...path, key])]
        dropped.push([...path, key])
        return [key, NONSENSE]
      }),
    )
  }
  const spoilt = spoil(json, value, [])
  if (dropped.length === 0) return []
  const again = Result.flatMap(
    Result.try(() => validate(schema, spoilt)),
    (result) => result,
  )
  return Result.isSuccess(again) && Equal.equals(again.success, value) ? dropped : []
}
