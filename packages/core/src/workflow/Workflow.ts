import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as SchemaIssue from "effect/SchemaIssue"
import type { StandardSchemaV1 } from "effect/StandardSchema"
import type { PureSchema } from "./AnswerSchema.ts"
import { effectOf } from "./EffectOf.ts"
import type { Engine } from "./Engine.ts"
import { ignoredKeys } from "./IgnoredKeys.ts"
import { describeIssues, isStandard, validate } from "./StandardSchema.ts"

const TypeId = "~convoke/Workflow"

/** What `make` takes. */
export interface Definition<Args, A, E, R, Provided, LayerError, Needed, Input = unknown> {
  readonly name: string
  readonly description: string
  /** Phase titles, in order, to show before they start. */
  readonly phases?: ReadonlyArray<string> | undefined
  /** Decodes the JSON that the workflow is started with. Without it, `run` gets that JSON as it is. */
  readonly args?: Schema.Codec<Args, Input> | StandardSchemaV1<Input, Args> | undefined
  /** The workflow's own services. It is built before the workflow starts, on every attempt, and is not journaled. */
  readonly layer?: Layer.Layer<Provided, LayerError, Needed> | undefined
  /** Must be deterministic: do other asynchronous work inside `step`. What it returns is stored as JSON. */
  readonly run: (args: Args) => Effect.Effect<A, E, R>
}

/** A named Effect that can be run, journaled and resumed. `R` is what its host must provide, and `Input` what its `args` decode. */
export interface Workflow<in Args, out A, out E = never, out R = never, out Input = unknown> {
  readonly [TypeId]: typeof TypeId
  /** Carries the `Input` type. It has no value at run time. */
  readonly "~input"?: { readonly type: Input }
  readonly name: string
  readonly description: string
  readonly phases: ReadonlyArray<string>
  /** Checks a run's args. It gives the function that `Workflow.call` would, bound to them, or what is wrong. */
  readonly bind: (args: Schema.Json | undefined) => Result.Result<Effect.Effect<A, E, R | Engine>, string>
  readonly run: (args: Args) => Effect.Effect<A, E, R | Engine>
  readonly layer: Layer.Layer<never, E, R>
}

/** The JSON that starts a workflow with that `Input`. A class that JSON has no one form for is left unchecked. */
export type JsonArgs<Input> = Schema.Json extends Input
  ? Schema.Json
  : Input extends string | number | boolean | null
    ? Input
    : Input extends undefined
      ? undefined | null
      : Input extends Date | URL | Uint8Array | bigint
        ? string
        : Input extends ReadonlyArray<unknown>
          ? number extends Input["length"]
            ? ReadonlyArray<JsonArgs<Input[number]>>
            : { readonly [Key in keyof Input]: JsonArgs<Input[Key]> }
          : Input extends Iterable<unknown> | { readonly pipe: unknown }
            ? Schema.Json
            : { readonly [Key in keyof Input]: JsonArgs<Input[Key]> }

/** Any workflow whose host must provide `R`. */
export type Any<R = never> = Workflow<never, unknown, unknown, R>

/** Defines a workflow. Export it as a module's default to run it with `convoke run`. */
export const make = <
  Args = Schema.Json | undefined,
  A = unknown,
  E = never,
  R = never,
  Provided = never,
  LayerError = never,
  Needed = never,
  Input = unknown,
>(
  definition: Definition<Args, A, E, R, Provided, LayerError, Needed, Input>,
): Workflow<Args, A, E | LayerError, Exclude<R, Provided | Engine> | Needed, Input> => {
  type Host = Exclude<R, Provided | Engine> | Needed
  const layer = (definition.layer ?? Layer.empty) as Layer.Layer<Provided, LayerError, Needed>
  // The host has already built the layer, on the real clock. `provide` finds that memoized copy and builds no other.
  const run = (args: Args) =>
    Effect.provide(
      effectOf("The run of a workflow", () => definition.run(args)),
      layer,
    ) as Effect.Effect<A, E | LayerError, Host | Engine>
  return {
    [TypeId]: TypeId,
    name: definition.name,
    description: definition.description,
    phases: definition.phases ?? [],
    bind: (json) => Result.map(decodeArgs(definition.args, json), run),
    run,
    layer,
  }
}

const UNKNOWN_KEY = "Unknown key"

const flatten = SchemaIssue.makeFormatterStandardSchemaV1({
  leafHook: (issue) => (issue._tag === "UnexpectedKey" ? UNKNOWN_KEY : SchemaIssue.defaultLeafHook(issue)),
})

const decodeArgs = <Args>(
  schema: PureSchema<Args> | StandardSchemaV1<unknown, Args> | undefined,
  json: Schema.Json | undefined,
): Result.Result<Args, string> => {
  if (schema === undefined) return Result.succeed(json as Args)
  if (isStandard(schema)) {
    const check = (given: unknown): Result.Result<Args, string> =>
      Result.flatMap(validate(schema as StandardSchemaV1<unknown, Args>, given), (args) => {
        const issues = ignoredKeys(schema, given, args).map((path) => ({ path, message: UNKNOWN_KEY }))
        return issues.length > 0 ? Result.fail(describeIssues(issues)) : Result.succeed(args)
      })
    return json === undefined ? Result.orElse(check(undefined), () => check({})) : check(json)
  }
  const decode = Schema.decodeUnknownResult(Schema.toCodecJson(schema), { errors: "all", onExcessProperty: "error" })
  // No args is JSON's `null` to a schema that allows `undefined`, and `{}` to a struct.
  const decoded = json === undefined ? Result.orElse(decode(null), () => decode({})) : decode(json)
  return Result.mapError(decoded, ({ issue }) => describeIssues(flatten(issue).issues))
}

/** Runs one workflow inside another. They share the run's journal, slots and budgets. */
export const call = <Args, A, E, R>(
  workflow: Workflow<Args, A, E, R>,
  args: NoInfer<Args>,
): Effect.Effect<A, E, R | Engine> => workflow.run(args)

/** Whether a value came from `make`, in this copy of the package or another. */
export const isWorkflow = (value: unknown): value is Any => Predicate.hasProperty(value, TypeId)
