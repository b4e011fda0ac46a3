/** Convoke inside an application. */
import { type Backend, type JournalError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { BackendKind } from "./backends/kit/BackendKind.ts"
import { asKind } from "./backends/OwnBackends.ts"
import { decodeOptions } from "./config/RunOptions.ts"
import { currentPlace, Place } from "./host/Place.ts"
import { reject, type Rejected } from "./host/Rejected.ts"
import type { KeyedRun } from "./runs/KeyedRuns.ts"
import * as Runs from "./runs/Runs.ts"
import type { Report } from "./runs/stored/Report.ts"

/** Where an embedded Convoke runs. By default that is this process's folder, home and environment. */
export interface EmbedOptions extends Partial<Place> {
  /** Backends of your own. The first is the default. */
  readonly backends?: ReadonlyArray<Backend | BackendKind> | undefined
  /** Agents at once, over all the runs of the layer. By default the config's, unless a run asks for more. */
  readonly concurrency?: number | undefined
}

/** Provides `Runs`: the whole engine, on the same journal and config as the command line. */
export const layer = ({ backends = [], concurrency, ...place }: EmbedOptions = {}): Layer.Layer<
  Runs.Runs,
  JournalError
> =>
  Layer.unwrap(
    Effect.map(Effect.orDie(decodeOptions({ concurrency })), () =>
      Layer.provide(Runs.layer(backends.map(asKind), concurrency), Layer.succeed(Place, currentPlace(place))),
    ),
  )

/** What `runWorkflow` takes. */
export interface RunWorkflowOptions<Input = unknown>
  extends EmbedOptions, Runs.KeyOptions, Omit<Runs.ResumeOptions<unknown, unknown, never, Input>, "workflow" | "plan"> {
  /** The id of a run to resume, or `last`. */
  readonly resume?: string | undefined
  /** Ends the run at once. It can be resumed. */
  readonly signal?: AbortSignal | undefined
}

/**
 * Runs a workflow to its end, for callers who do not use Effect. It rejects only if the run is refused before any
 * call: look at `status` for how it went.
 */
export const runWorkflow = <A = unknown, Input = unknown>(
  workflow: Runs.Target<A, unknown, never, Input>,
  options: RunWorkflowOptions<NoInfer<Input>> = {},
): Promise<Report & { readonly value: A | undefined }> =>
  Effect.gen(function* () {
    const { resume, signal } = options
    const runs = yield* Runs.Runs
    const { id, attempt, finish }: KeyedRun<A> = yield* resume === undefined
      ? runs.start(workflow, options)
      : runs.resume(resume, { ...options, workflow })
    const aborted = Effect.callback<never, Rejected>((fail, done) => {
      const abort = (): void =>
        attempt
          ? attempt.abort("The caller aborted the run.")
          : fail(reject(`The caller gave up waiting for run ${id}.`))
      if (signal?.aborted) abort()
      signal?.addEventListener("abort", abort, { signal: done })
    })
    return yield* Effect.raceFirst(aborted, finish)
  }).pipe(Effect.scoped, Effect.provide(layer(options)), Effect.runPromise)
