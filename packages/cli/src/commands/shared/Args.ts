import type { RunState } from "@convoke/core/engine"
import { type Inspected, Rejected, type RunOptions } from "@convoke/runtime"
import { Place, reject } from "@convoke/runtime/host"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import { readFileSync } from "node:fs"
import { resolve } from "node:path"
import { commandFor } from "../../terminal/Invocation.ts"

const messageOf = (error: unknown): string => (error as Error).message

const parse = (text: string, source: string, fix: string): Effect.Effect<Schema.Json, Rejected> =>
  Effect.try({
    try: (): Schema.Json => JSON.parse(text),
    catch: (error) => reject(`${source} is not valid JSON: ${messageOf(error)}.\n${fix}`),
  })

const readJson = (file: string, what: string): Effect.Effect<Schema.Json, Rejected, Place> =>
  Place.use(({ folder }) =>
    Effect.try({
      try: () => new TextDecoder().decode(readFileSync(resolve(folder, file))),
      catch: (error) => reject(`Cannot read the ${what} in ${file}: ${messageOf(error)}`),
    }),
  ).pipe(Effect.flatMap((text) => parse(text, file, "Correct it, and save it as UTF-8.")))

/** A workflow's args, from `--args` or from the words after its name, which stay text. */
export const readArgs = (
  flag: string | undefined,
  words: ReadonlyArray<string> = [],
): Effect.Effect<Schema.Json | undefined, Rejected, Place> => {
  if (flag === undefined) return Effect.succeed(words.length > 0 ? words.join(" ") : undefined)
  if (words.length > 0) {
    const message = `There are both --args and the text "${words.join(" ")}". Give one, and put JSON in single quotes.`
    return Effect.fail(reject(message))
  }
  if (!flag.startsWith("@")) {
    return parse(flag, "--args", `Put it in single quotes, as in --args '{"path":"src"}'. Plain text needs no flag.`)
  }
  return readJson(flag.slice(1), "args")
}

/** The answers for a dry run, from the file that `--answers` names. */
export const readAnswers = Effect.fnUntraced(function* (file: string | undefined) {
  if (file === undefined) return undefined
  const answers = yield* readJson(file, "answers")
  if (Predicate.isObject(answers)) return answers as RunOptions["answers"]
  return yield* reject(`${file} must hold one object of answers by label, such as { "audit:*": "No findings." }`)
})

const MAX_LISTED = 20

/** The call with that number, or the only one of the latest attempt with that label. */
export const findCall = ({ id, state }: Inspected, wanted: string): Effect.Effect<RunState.CallState, Rejected> => {
  const numbered = state.calls.get(Number(wanted))
  const labelled = [...state.calls.values()].filter(
    ({ label, attempt }) => label === wanted && attempt === state.attempt,
  )
  const [only, another] = numbered ? [numbered] : labelled
  if (only && !another) return Effect.succeed(only)
  const numbers = labelled.slice(0, MAX_LISTED).map((call) => call.id)
  const message = only
    ? `Several calls have that label. Give a number: ${numbers.join(", ")}`
    : `Run ${id} has no call "${wanted}". See: ${commandFor("show", id)}`
  return Effect.fail(reject(message))
}
