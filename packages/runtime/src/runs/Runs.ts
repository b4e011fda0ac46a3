/** The one service behind every interface: it starts, resumes and looks at runs. */
import { Engine, type Workflow } from "@convoke/core"
import {
  type Attempt,
  type JournalError,
  type Presence,
  type RunEvent,
  type RunState,
  SampleSize,
  SharedLimits,
} from "@convoke/core/engine"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as RcRef from "effect/RcRef"
import type * as Scope from "effect/Scope"
import { existsSync } from "node:fs"
import type { BackendKind } from "../backends/kit/BackendKind.ts"
import { Config } from "../config/Config.ts"
import { labelPattern } from "../config/GivenAnswers.ts"
import { decodeOptions, launchOf, type RunOptions } from "../config/RunOptions.ts"
import type { AskTrust } from "../config/Trust.ts"
import { projectRoot, stateFolder } from "../host/Folders.ts"
import { Place } from "../host/Place.ts"
import { reject, type Rejected } from "../host/Rejected.ts"
import { didYouMean } from "../host/Suggest.ts"
import { Warnings } from "../host/Warnings.ts"
import * as Store from "../journal/Store.ts"
import { openGit } from "../looks/Programs.ts"
import { locateWorkflow } from "../workflows/Locate.ts"
import { stoppingBatches } from "./Batching.ts"
import { type KeyedRun, startOnce } from "./KeyedRuns.ts"
import { prepare, type Preparation, type Prepared } from "./Prepare.ts"
import { keyedId, newId } from "./RunIds.ts"
import { runOnce } from "./RunOnce.ts"
import * as Archive from "./stored/Archive.ts"
import { bringForResume, saveRun } from "./stored/CarriedEdits.ts"
import { inCopy, newestRun, startOf, type Whereabouts, whereabouts } from "./stored/Copies.ts"
import { type Report, summary } from "./stored/Report.ts"
import * as Steering from "./stored/Steering.ts"

/** A workflow, the path of its file, or the name of a saved or built-in one. */
export type Target<A = unknown, E = unknown, R = never, Input = unknown> =
  | string
  | Workflow.Workflow<never, A, E, R, Input>

/** How to start a run. */
export interface StartOptions<Input = unknown> extends Omit<RunOptions, "budget"> {
  /** Output tokens, as a number or as text such as `500k`. */
  readonly budget?: number | string | undefined
  readonly args?: Workflow.JsonArgs<NoInfer<Input>> | undefined
  /** Decides on commands and permissions that the project's own files supply. By default they are not trusted. */
  readonly askTrust?: AskTrust | undefined
  /** Store nothing, so that the run is never listed and cannot be resumed. */
  readonly ephemeral?: boolean | undefined
  /** The caller will answer the workflow's questions, through `attempt.control`, so they do not suspend the run. */
  readonly answersQuestions?: boolean | undefined
  /**
   * Names the code of a workflow that is passed as a value, such as your program's commit. A resume with the same
   * version is suspended if the workflow is not deterministic. With none, a call that differs counts as an edit.
   */
  readonly version?: string | undefined
  /** Told of each event once it is stored. */
  readonly onEvent?: ((event: RunEvent) => void) | undefined
  /** Told of each piece of text that a live agent writes, as it comes. */
  readonly onText?: Attempt.Options["onText"]
}

export interface KeyOptions {
  /** Makes a start idempotent: the project has one run of this workflow for each key. */
  readonly key?: string | undefined
}

/** How to resume a run. It keeps its earlier args and options unless it is given new ones. */
export interface ResumeOptions<A = unknown, E = unknown, R = never, Input = unknown> extends StartOptions<Input> {
  /** By default the run's own file, read again. */
  readonly workflow?: Target<A, E, R, Input> | undefined
  /** Resume into a new run, and leave this one as it is. */
  readonly fork?: boolean | undefined
  /** Go on in this project and not in the run's own. By default it does if this is a copy of that, such as another clone. */
  readonly here?: boolean | undefined
  /** Calls to run again, by label or number. In a label, `*` stands for anything. */
  readonly rerun?: ReadonlyArray<string> | undefined
  /** Keep every answer, whatever has changed since it was given. */
  readonly keepCache?: boolean | undefined
  /** The numbers of calls to keep although files have changed. Unlike `keepCache`, it keeps no others. */
  readonly accept?: ReadonlyArray<number> | undefined
  /** Store and start nothing, so that `attempt.plan` can say what would run. */
  readonly plan?: boolean | undefined
}

/** A run that this process owns until its scope closes. */
export interface Run<A = unknown, E = unknown> extends Omit<Prepared, "attempt"> {
  readonly id: string
  readonly place: Place
  /** The folder that it worked in before, if it now goes on in a copy of its project. */
  readonly movedFrom?: string | undefined
  /** Its live state, and the means to halt it. */
  readonly attempt: Attempt.Attempt<A, E>
  /** Runs it to its end. `value` is what the workflow returned, as it was. */
  readonly finish: Effect.Effect<Report & { readonly value: A | undefined }>
}

/** Starts, resumes and looks at runs. */
export class Runs extends Context.Service<
  Runs,
  Archive.Archive &
    Steering.Steering & {
      /** Where a stored run would go on. `here` is as for a resume. */
      readonly locate: (run: string, here?: boolean) => Effect.Effect<Whereabouts, Rejected | JournalError>
      readonly start: {
        <A = unknown, E = unknown, R = never, Input = unknown>(
          workflow: Target<A, E, R, Input>,
          options?: StartOptions<Input> & { readonly key?: undefined },
        ): Effect.Effect<Run<A, E>, Rejected | JournalError, Scope.Scope | R>
        <A = unknown, E = unknown, R = never, Input = unknown>(
          workflow: Target<A, E, R, Input>,
          options: StartOptions<Input> & KeyOptions,
        ): Effect.Effect<KeyedRun<A, E>, Rejected | JournalError, Scope.Scope | R>
      }
      readonly resume: <A = unknown, E = unknown, R = never, Input = unknown>(
        run: string,
        options?: ResumeOptions<A, E, R, Input>,
      ) => Effect.Effect<Run<A, E>, Rejected | JournalError, Scope.Scope | R>
    }
>()("convoke/Runs") {}

const matcher = (pattern: string): ((label: string, call: number) => boolean) => {
  const wildcard = labelPattern(pattern)
  return (label, call) => pattern === String(call) || wildcard.test(label)
}

/** What a workflow gets of its caller's services. Only one that is passed as a value can ask for Convoke's own. */
const givenTo = (
  { _tag }: Preparation["workflow"],
  caller: Context.Context<never>,
  place: Place,
): Context.Context<never> => {
  if (_tag !== "Value") return Context.omit(Runs, Place, Config, Warnings)(caller)
  // A resumed run stays in its own folder.
  return Option.isSome(Context.getOption(caller, Place)) ? Context.add(caller, Place, place) : caller
}

const make = Effect.fnUntraced(function* (backends: ReadonlyArray<BackendKind>, concurrency: number | undefined) {
  const place = yield* Place
  const store = yield* Store.open(stateFolder(place))
  const project = projectRoot(place)
  const opening = new Set<string>()
  const archive = Archive.make(store, project, place, opening)
  const limits = new SharedLimits()
  // Its shells close with the last run, so that an idle layer does not keep the process alive.
  const git = yield* RcRef.make({ acquire: openGit(place) })

  const find = (target: Target, { version }: StartOptions): Effect.Effect<Preparation["workflow"], Rejected> =>
    Predicate.isString(target)
      ? Effect.provideService(locateWorkflow(target), Place, place)
      : Effect.succeed({ _tag: "Value", value: target, version })

  const own = (id: string): Effect.Effect<void, Rejected | JournalError, Scope.Scope> =>
    Effect.flatMap(store.own(id), (owned) =>
      owned
        ? Effect.void
        : reject(`Run ${id} is still running in another process. Stop that first, or: convoke fork ${id}`),
    )

  const open = Effect.fnUntraced(function* (
    row: Store.RunRow,
    { askTrust = () => Effect.succeed("no"), onEvent, onText, plan, ephemeral = plan, answersQuestions }: ResumeOptions,
    what: Pick<Preparation, "workflow" | "args" | "options" | "again"> & Pick<Run, "place">,
    isOwned = false,
  ) {
    const { id } = row
    const journal: Preparation["journal"] = () => {
      const stored = store.journal(row, { forkOf: what.again?.forkOf })
      return ephemeral ? { ...stored, append: () => Effect.void } : stored
    }
    const presence: Presence = (to) =>
      to === "question" && answersQuestions
        ? Effect.succeed(true)
        : Effect.orElseSucceed(store.isAttended(id), () => false)
    const caller = yield* Effect.context()
    const given = givenTo(what.workflow, caller, what.place)
    // A run that an agent's tool starts would wait for ever for the place that the agent holds.
    const isNested = Option.isSome(Context.getOption(caller, Engine))
    const shared = {
      limits: isNested || row.dry ? new SharedLimits() : limits,
      git: yield* RcRef.get(git),
      concurrency,
    }
    const opened = (): void => void (ephemeral || opening.delete(id))
    if (!ephemeral)
      yield* Effect.acquireRelease(
        Effect.sync(() => opening.add(id)),
        () => Effect.sync(opened),
      )
    // This runs after the attempt's own finalizers, which make the last of its refs.
    let ended: RunState.RunState | undefined
    yield* Effect.addFinalizer(() =>
      ended ? Effect.provideService(saveRun(store, { id, state: ended }), Place, what.place) : Effect.void,
    )
    const prepared = yield* prepare({
      ...what,
      id,
      given,
      journal,
      store,
      backends,
      askTrust,
      presence,
      shared,
      onEvent: (event) => (opened(), onEvent?.(event)),
      onText,
    }).pipe(
      Effect.provideService(Place, what.place),
      Effect.provideService(SampleSize, what.options.sample),
      Effect.onError(() => Effect.sync(opened)),
    )
    const { attempt } = prepared
    if (plan) attempt.halt("interrupted", "This is only a plan.")
    // A new run takes its lock this late so that a refusal leaves nothing behind.
    if (!ephemeral && !isOwned) yield* own(id)
    const cacheSummary = Effect.suspend(() =>
      ephemeral || attempt.state.status === "interrupted"
        ? Effect.void
        : Effect.ignore(store.summarize(id, JSON.stringify(summary(id, row.project, attempt.state)))),
    )
    const ending = yield* Effect.gen(function* () {
      if (!ephemeral) ended = attempt.state
      if (!ephemeral) yield* Effect.ignore(Steering.obey(store, id, attempt, what.again))
      return yield* Effect.tap(attempt.run, cacheSummary)
    }).pipe(Effect.scoped, runOnce)
    const finish = Effect.gen(function* () {
      const exit = yield* ending
      const value = exit?._tag === "Success" ? exit.value : undefined
      return { ...(yield* archive.report({ id, state: attempt.state })), value }
    })
    return { ...prepared, id, place: what.place, finish } satisfies Run
  })

  const start = Effect.fnUntraced(function* (target: Target, request: StartOptions & KeyOptions = {}) {
    // Nothing could collect the batches of a run that is not stored, so the config does not put it in any.
    const options = yield* decodeOptions({
      ...request,
      batch: request.batch ?? (request.ephemeral ? false : undefined),
    })
    const { key, args } = request
    const [workflow, dry] = [yield* find(target, request), options.dryRun === true]
    const what = { workflow, place, args, options }
    if (key === undefined) return yield* open({ id: newId(), project, dry }, request, what)
    if (!Predicate.isString(key) || key === "") return yield* reject("A run's key must be text, and not empty.")
    if (request.ephemeral) return yield* reject("A run that is not stored cannot have a key. Leave one of them out.")
    const name =
      workflow._tag === "Value" ? workflow.value.name : workflow._tag === "File" ? workflow.path : workflow.builtin
    const id = keyedId(project, name, key, dry)
    return yield* startOnce(store, archive, {
      id,
      key,
      args,
      storedArgs: Effect.map(startOf(store, id, place), (started) => started.args),
      begin: open({ id, project, dry }, request, what, true),
      resume: resume(id, { ...request, workflow: target }, { isOwned: true }),
      replay: resume(id, { workflow: target, plan: true, keepCache: true }, { keepsFailures: true }),
    })
  })

  /** `last` passes over runs that have no file to read again, such as those of `convoke merge`, unless one is named. */
  const findResumable = Effect.fnUntraced(function* (reference: string, hasWorkflow: boolean) {
    const passesOver = !hasWorkflow && reference.trim().toLowerCase() === "last"
    const hasFile = ({ id }: Store.RunRow) =>
      Effect.map(Effect.map(store.latestStart(id), launchOf), ({ path, builtin }) => (path ?? builtin) !== undefined)
    return (passesOver && (yield* newestRun(store, place, true, hasFile))) || (yield* archive.find(reference, true))
  })

  const resume = Effect.fnUntraced(function* (
    reference: string,
    request: ResumeOptions = {},
    { isOwned = false, keepsFailures = false } = {},
  ) {
    const earlier = yield* findResumable(reference, request.workflow !== undefined)
    if (earlier.dry && request.dryRun === false) {
      return yield* reject(`Run ${earlier.id} was a dry run, whose answers a real run cannot use. Use: convoke run`)
    }
    // Simulated answers must never enter a real run.
    const forks = (request.fork === true && !request.plan) || (request.dryRun === true && !earlier.dry)
    if (!forks && !request.plan && !isOwned) yield* own(earlier.id)
    const started = yield* startOf(store, earlier.id, place)
    const { builtin, ...launch } = launchOf(started)
    const where = yield* whereabouts(store, earlier, place, request.here)
    const { root, folder, movedFrom } = where
    const path = launch.path && inCopy(launch.path, earlier.project, root)
    if (!existsSync(folder)) {
      const orHere = root === project ? "" : ", or go on in this project with --here"
      return yield* reject(`The folder of run ${earlier.id} is gone. Put it back at ${folder}${orHere}`)
    }
    if (request.workflow === undefined && path !== undefined && !existsSync(path)) {
      return yield* reject(
        `${path} is gone. Name its new place, or get it back with: convoke show ${earlier.id} --source`,
      )
    }
    const origin =
      path === undefined ? builtin && ({ _tag: "Builtin", builtin } as const) : ({ _tag: "File", path } as const)
    const workflow = request.workflow === undefined ? origin : yield* find(request.workflow, request)
    if (!workflow) return yield* reject(`A program started run ${earlier.id}. Resume it there, or name its .ts file.`)

    const isOwnFile = workflow._tag === "File" && workflow.path === path
    const given = yield* decodeOptions(request)
    // A pilot that was cut short stays one, and so does a fork, which is how another prompt or model is tried.
    const doesTheRest =
      launch.options.sample !== undefined && !request.fork && (yield* archive.inspect(earlier.id)).state.sample
    const options = { ...launch.options, ...(doesTheRest && { sample: undefined }), ...given }
    const patterns = (request.rerun ?? []).map((text) => ({ text, fits: matcher(text) }))
    if (!request.plan && !options.dryRun)
      yield* bringForResume(archive.inspect(earlier.id), earlier.id, where).pipe(Effect.provideService(Place, place))
    const row = { ...earlier, project: root }
    const run = yield* open(
      forks ? { ...row, id: newId(), dry: options.dryRun === true } : row,
      request,
      {
        workflow,
        place: { ...place, folder },
        args: request.args === undefined ? started.args : request.args,
        options,
        again: {
          forkOf: forks ? earlier.id : undefined,
          name: forks || isOwnFile ? undefined : started.name,
          keepCache: request.keepCache,
          keepsFailures,
          accept: request.accept,
          rerun: (label, call) => patterns.some(({ fits }) => fits(label, call)),
          onlyPlans: request.plan === true,
          earlierOptions: launch.options,
          earlierRevisions: launch.revisions,
          givenOptions: given,
        },
      },
      !forks,
    )
    const calls = [...run.attempt.state.calls.values()]
    const unmatched = patterns.find(({ fits }) => !calls.some(({ label, id }) => fits(label, id)))?.text
    if (unmatched === undefined) return { ...run, movedFrom }
    const hint = didYouMean(unmatched, new Set(calls.map(({ label }) => label))) || `See: convoke show ${earlier.id}`
    return yield* reject(`No call of run ${earlier.id} has the label "${unmatched}". ${hint}`)
  })

  const steering = Steering.make(store, archive)
  // A typed workflow's `A`, `E` and `R` pass through untouched, which the untyped front ends cannot express.
  return Runs.of({
    ...archive,
    ...steering,
    control: stoppingBatches(steering.control, archive, backends, place),
    locate: (reference, here) => Effect.flatMap(archive.find(reference), (row) => whereabouts(store, row, place, here)),
    start: start as Runs["Service"]["start"],
    resume: ((run: string, options?: ResumeOptions) => resume(run, options)) as Runs["Service"]["resume"],
  })
})

/** The engine on its SQLite journal, with every front end and backend. Backends of your own come before Convoke's. */
export const layer = (
  backends: ReadonlyArray<BackendKind> = [],
  concurrency?: number,
): Layer.Layer<Runs, JournalError, Place> => Layer.effect(Runs, make(backends, concurrency))
