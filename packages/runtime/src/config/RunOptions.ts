import { Effort, type EventOf } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as SchemaGetter from "effect/SchemaGetter"
import * as SchemaIssue from "effect/SchemaIssue"
import { kebabCase } from "effect/String"
import { reject, Rejected } from "../host/Rejected.ts"
import { plainKey } from "../host/Suggest.ts"
import { checkRule } from "../permissions/rules/Rule.ts"
import { GivenAnswers } from "./GivenAnswers.ts"

const wholeNumber = (minimum: number, maximum: number): Schema.Codec<number> =>
  Schema.Finite.check(
    Schema.makeFilter(
      (n) =>
        (Number.isInteger(n) && n >= minimum && n <= maximum) ||
        `Expected a whole number from ${minimum} to ${maximum}`,
    ),
  )

const TOKEN_COUNT = /^\s*\+?(\d[\d_]*(?:\.\d+)?)\s*([km]?)\s*$/i

const countTokens = (text: string | number): number => {
  const [, digits = "", unit = ""] = TOKEN_COUNT.exec(String(text)) ?? []
  return Math.round(Number(digits.replaceAll("_", "")) * 1000 ** ["", "k", "m"].indexOf(unit.toLowerCase()))
}

/** A number of tokens as people write it: `500k`, `+500k`, `1.5m` or `20000`. */
const TokenCount = Schema.Union([Schema.String, Schema.Finite])
  .check(
    Schema.makeFilter((text) => countTokens(text) > 0 || "Expected a number of tokens, such as 20000, 500k or 1.5m"),
  )
  .pipe(
    Schema.decodeTo(Schema.Finite, { decode: SchemaGetter.transform(countTokens), encode: SchemaGetter.passthrough() }),
  )

/** Agents at once. */
const Concurrency = wholeNumber(1, 1024)
/** Agents in a run. */
const MaxAgents = wholeNumber(1, 1_000_000)
/** A ceiling in US dollars. */
export const Dollars = Schema.Finite.check(Schema.makeFilter((n) => n >= 0 || "Expected an amount of 0 or more"))
/** A rule in Claude Code's syntax. */
export const PermissionRule = Schema.String.check(Schema.makeFilter((rule) => checkRule(rule) ?? true))

/** The options that flags and config have in common. */
export const sharedFields = {
  backend: Schema.optional(Schema.NonEmptyString),
  model: Schema.optional(Schema.NonEmptyString),
  effort: Schema.optional(Effort),
  concurrency: Schema.optional(Concurrency),
  budget: Schema.optional(TokenCount),
  maxUsd: Schema.optional(Dollars),
  maxAgents: Schema.optional(MaxAgents),
  batch: Schema.optional(Schema.Boolean),
  /** Take readers' answers from earlier runs, where all that they looked at is unchanged. */
  reuse: Schema.optional(Schema.Boolean),
}

/** What the user asks of a run. A resume keeps each until it is given a new one. */
const RunOptions = Schema.Struct({
  ...sharedFields,
  /** The Postgres URL through which workers take the calls. */
  queue: Schema.optional(Schema.NonEmptyString),
  allow: Schema.optional(Schema.Array(PermissionRule)),
  readOnly: Schema.optional(Schema.Boolean),
  /** Wait for a quota to reset, instead of suspending. */
  wait: Schema.optional(Schema.Boolean),
  dryRun: Schema.optional(Schema.Boolean),
  /** Take only so many items through each outermost fan-out. A resume keeps it only until that is done. */
  sample: Schema.optional(wholeNumber(1, 1000)),
  /** For a dry run: by label, the answers to give in place of made-up ones. */
  answers: Schema.optional(GivenAnswers),
})
export type RunOptions = typeof RunOptions.Type

/** Picks the options that were given out of a request, or refuses the first bad one by the name of its flag. */
export const decodeOptions = (request: object): Effect.Effect<RunOptions, Rejected> => {
  // A request has other keys too, but a `readonly` or a `maxUSD` that is passed over lifts a limit.
  for (const name of Object.keys(RunOptions.fields)) {
    const slip = Object.keys(request).find((key) => key !== name && plainKey(key) === plainKey(name))
    if (slip) return reject(`There is no option "${slip}". Did you mean "${name}"?`)
  }
  return Schema.decodeEffect(RunOptions)(
    Object.fromEntries(Object.entries(request).filter(([, value]) => value !== undefined)),
  ).pipe(
    Effect.mapError(({ issue }) => {
      const [first] = SchemaIssue.makeFormatterStandardSchemaV1()(issue).issues
      const flag = kebabCase(String(first?.path?.[0] as string))
      return reject(`--${flag}: ${first?.message.replace(/\.?$/, ".")}`)
    }),
  )
}

/** A node of a task file. `group` is the `foreach` node that runs it for each item. */
const GraphNode = Schema.Struct({
  id: Schema.String,
  needs: Schema.Array(Schema.String),
  group: Schema.optionalKey(Schema.String),
})

/** What the journal keeps so that a run can be started again. */
const Launch = Schema.Struct({
  /** The workflow's absolute path, or the name of a built-in one. Neither, if a program passed the workflow itself. */
  path: Schema.optional(Schema.String),
  builtin: Schema.optional(Schema.String),
  /** Those of the built-in workflows that it used. Format 1 has none. */
  revisions: Schema.optional(Schema.Record(Schema.String, Schema.Finite)),
  source: Schema.optional(Schema.String),
  graph: Schema.optional(Schema.Array(GraphNode)),
  folder: Schema.String,
  /** The model of calls that name none, from `--model` or the config. Format 1 has only the option. */
  model: Schema.optional(Schema.String),
  /** The models that the config puts behind the tiers and, as `default`, behind no name. Format 1 has none. */
  tiers: Schema.optional(Schema.Record(Schema.String, Schema.String)),
  options: RunOptions,
})
export type Launch = typeof Launch.Type

/** How a run's latest attempt was launched. */
export const launchOf = (started: EventOf<"AttemptStarted"> | undefined): Launch =>
  Schema.decodeUnknownSync(Launch)(started?.launch)
