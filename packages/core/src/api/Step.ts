import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import { memoize } from "effect/Function"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type { StandardSchemaV1 } from "effect/StandardSchema"
import { failed, type Outcome, succeeded } from "../run/RunEvent.ts"
import { type PureSchema, toAnswerSchema } from "../workflow/AnswerSchema.ts"
import { effectOf } from "../workflow/EffectOf.ts"
import { type Delivery, Engine, type Simulate, type Site } from "../workflow/Engine.ts"
import { describe, describeWithCauses, StepFailed } from "../workflow/Errors.ts"
import { callerOf } from "../workflow/Site.ts"
import { isStandard, validate } from "../workflow/StandardSchema.ts"
import { CurrentItems, describeItems } from "./Item.ts"
import { CurrentPhase, reportFailure } from "./Notes.ts"

/** How a step is journaled. */
export interface StepOptions {
  /** What the step works on; in a `pipeline`, by default the item. With its name, this is its identity. */
  readonly input?: Schema.Json | undefined
  /** The step changes nothing that an agent could see, so running it never makes a resume run later calls again. */
  readonly readOnly?: boolean | undefined
  /**
   * The step only reads the project: these files and folders or, with `true`, any. So it is `readOnly`, and a resume
   * runs it again if they have changed.
   */
  readonly look?: ReadonlyArray<string> | boolean | undefined
  /** @internal For `exec`: the command that the step runs. */
  readonly argv?: ReadonlyArray<string> | undefined
  /** Whether a finished step stays finished when an earlier call writes anew. By default true, unless `readOnly`. */
  readonly once?: boolean | undefined
  /** @internal For `merge`: the commits that the step writes to the working tree. */
  readonly lands?: ReadonlyArray<string> | undefined
  /** @internal For `merge`: a failure is not listed among the run's problems, as the caller reports it in its own words. */
  readonly quiet?: boolean | undefined
  /** It counts against `--concurrency`, as an agent does. Otherwise any number of steps run at once. */
  readonly needsSlot?: boolean | undefined
  /** @internal The `file:line` to report if the step fails; by default that of the caller. */
  readonly site?: Site | undefined
}

/** Refuses an Effect whose value would be lost. `Effect<void>` cannot, as every Effect fits that. */
type NoValue<A> = [A] extends [void] ? unknown : "Give the step a schema to keep its value, or use Effect.asVoid"

/** What a step does. As a function, it is given a key that stays the same when the step is tried again. */
type Work<A, E, R, Check = unknown> =
  | (Effect.Effect<A, E, R> & Check)
  | ((key: string) => Effect.Effect<A, E, R> & Check)

interface ErrorOptions<Kept> {
  /** The errors that the step fails with as they are, on a resume too. Any other becomes `StepFailed`. */
  readonly error?: PureSchema<Kept> | StandardSchemaV1<unknown, Kept> | undefined
}

type StepSchema = PureSchema<unknown> | StandardSchemaV1

interface Codec {
  readonly encode: (value: unknown) => Effect.Effect<Schema.Json, { readonly message: string }>
  readonly decode: (json: Schema.Json) => Effect.Effect<unknown, { readonly message: string }>
}

/** A Standard Schema works in one direction, so what it takes is stored, and is checked as JSON will give it back. */
const standardCodec = (schema: StandardSchemaV1): Codec => {
  const decode: Codec["decode"] = (json) =>
    Effect.suspend(() =>
      Effect.fromResult(Result.mapError(validate(schema, json), (why) => ({ message: `as JSON, ${why}` }))),
    )
  const asJson = (value: unknown): Schema.Json => JSON.parse(JSON.stringify(value) ?? "null")
  return {
    decode,
    encode: (value) =>
      Effect.tap(
        Effect.sync(() => asJson(value)),
        decode,
      ),
  }
}

const codecOf = memoize((schema: StepSchema): Codec => {
  if (isStandard(schema)) return standardCodec(schema)
  const json = Schema.toCodecJson(schema)
  return { encode: Schema.encodeEffect(json), decode: Schema.decodeEffect(json) }
})

const threw = (cause: Cause.Cause<unknown>, codec: Codec | undefined): Effect.Effect<Outcome> => {
  const error = Cause.squash(cause)
  // A command that never started has changed nothing.
  const reason = Predicate.isTagged(error, "CommandRefused") ? "invalid" : "threw"
  const message = describeWithCauses(error)
  if (codec === undefined || !Cause.hasFails(cause)) return Effect.succeed(failed(reason, message))
  return Effect.matchCause(codec.encode(error), {
    onSuccess: (json): Outcome => ({ _tag: "Failed", failure: { reason, message, error: json } }),
    onFailure: () => failed(reason, message),
  })
}

/** The Effect has done its work all the same, so a resume does not try it again. */
const misfit = (cause: Cause.Cause<unknown>): Outcome =>
  failed(
    "schema",
    `it ran, but its value does not fit its schema (${describe(Cause.squash(cause))}). Use --rerun to run it again.`,
  )

const NO_INPUT = "it needs an `input`, as JSON cannot hold its pipeline's item."

/**
 * Runs any Effect once, on the real clock, and journals how it ended. A resume gives the recorded result instead.
 * With a `schema` the step gives its value, and without one its Effect must give none. A dry run skips it, and gives `simulated`
 * or else makes a value up.
 */
export function step<A, E, R, Kept = never>(
  name: string,
  work: Work<NoInfer<A>, E, R>,
  options: StepOptions & ErrorOptions<Kept> & { readonly schema: PureSchema<A>; readonly simulated?: NoInfer<A> },
): Effect.Effect<A, StepFailed | NoInfer<Kept>, R | Engine>
export function step<Input, A, E, R, Kept = never>(
  name: string,
  work: Work<NoInfer<Input>, E, R>,
  options: StepOptions &
    ErrorOptions<Kept> & { readonly schema: StandardSchemaV1<Input, A>; readonly simulated?: NoInfer<Input> },
): Effect.Effect<A, StepFailed | NoInfer<Kept>, R | Engine>
export function step<A, E, R, Kept = never>(
  name: string,
  work: Work<A, E, R, NoValue<A>>,
  options?: StepOptions & ErrorOptions<Kept> & { readonly schema?: undefined },
): Effect.Effect<void, StepFailed | NoInfer<Kept>, R | Engine>
export function step<E, R, Kept>(
  name: string,
  work: Work<unknown, E, R>,
  options: StepOptions &
    ErrorOptions<Kept> & { readonly schema?: StepSchema | undefined; readonly simulated?: unknown } = {},
): Effect.Effect<unknown, StepFailed | Kept, R | Engine> {
  const { schema, input, once, lands, argv, needsSlot = false, site = callerOf(step) } = options
  const look = options.look || undefined
  const readOnly = options.readOnly === true || look !== undefined
  const codec = schema && codecOf(schema)
  const errorCodec = options.error && codecOf(options.error)
  const outcomeOf = (effect: Effect.Effect<unknown, E, R>): Effect.Effect<Outcome, never, R> =>
    Effect.matchCauseEffect(effect, {
      onSuccess: (value) =>
        codec
          ? Effect.matchCause(codec.encode(value), { onSuccess: succeeded, onFailure: misfit })
          : Effect.succeed(succeeded(null)),
      onFailure: (cause) => threw(cause, errorCodec),
    })
  const run = Effect.isEffect(work)
    ? outcomeOf(work)
    : (key: string) => outcomeOf(effectOf("A step", () => (Predicate.isFunction(work) ? work(key) : work)))
  const simulated = (simulate: Simulate): Schema.Json => {
    if (schema === undefined) return null
    return "simulated" in options
      ? Effect.runSync(codecOf(schema).encode(options.simulated))
      : simulate(toAnswerSchema(schema).jsonSchema)
  }
  const fail = (detail: string, call?: number): Effect.Effect<never, StepFailed, Engine> => {
    const error = new StepFailed({ label: name, detail })
    return options.quiet ? Effect.fail(error) : reportFailure(error, site, call)
  }

  const delivery = Effect.withFiber((fiber): Effect.Effect<Delivery, StepFailed, R | Engine> => {
    const items = input === undefined ? fiber.getRef(CurrentItems) : []
    const item = items.length === 0 ? undefined : describeItems(items)
    if (items.length > 0 && item === undefined) return fail(NO_INPUT)
    const phase = fiber.getRef(CurrentPhase)
    const call = { label: name, phase, site, input, item, readOnly, look, argv, once, lands, needsSlot, simulated, run }
    return Engine.use((engine) => engine.step(call))
  })
  return Effect.flatMap(delivery, ({ call, outcome }): Effect.Effect<unknown, StepFailed | Kept, Engine> => {
    if (outcome._tag === "Failed") {
      const { message, error } = outcome.failure
      if (errorCodec === undefined || error === undefined) return fail(message, call)
      // An error that the step declares is the workflow's to handle, so it is no problem of the run's yet.
      return Effect.matchEffect(errorCodec.decode(error), {
        onSuccess: (kept) => Effect.fail(kept as Kept),
        onFailure: () => fail(message, call),
      })
    }
    if (codec === undefined) return Effect.void
    return Effect.catchEager(codec.decode(outcome.value), (error) =>
      fail(`its recorded value does not fit its schema (${error.message}). Use --rerun to run it again.`, call),
    )
  })
}
