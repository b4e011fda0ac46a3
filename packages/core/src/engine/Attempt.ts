/** One attempt at a run: it replays what the journal has, runs the rest, and records how it ended. */
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Data from "effect/Data"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { identity } from "effect/Function"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import { Scheduler } from "effect/Scheduler"
import type * as Schema from "effect/Schema"
import { fork as forkScope, Scope } from "effect/Scope"
import { AgentTypes } from "../ports/AgentTypes.ts"
import { Backends } from "../ports/Backend.ts"
import { Commands } from "../ports/Commands.ts"
import { Journal, JournalError } from "../ports/Journal.ts"
import type { Looks } from "../ports/Looks.ts"
import { Workspace } from "../ports/Workspace.ts"
import { Control } from "../run/Control.ts"
import { readable } from "../run/Readable.ts"
import type { EventOf, Note, RunEvent } from "../run/RunEvent.ts"
import * as RunState from "../run/RunState.ts"
import * as Usage from "../run/Usage.ts"
import type { Simulate } from "../workflow/Engine.ts"
import { describe, type WorkflowFailed } from "../workflow/Errors.ts"
import { siteOf } from "../workflow/Site.ts"
import type * as Workflow from "../workflow/Workflow.ts"
import { billed, pricing } from "./admission/Billing.ts"
import { Budget, Ledger } from "./admission/Ledger.ts"
import { SharedLimits } from "./admission/SharedLimits.ts"
import * as Agents from "./agent/AgentOperation.ts"
import type { AgentText } from "./agent/TextStream.ts"
import * as Batches from "./batch/Batches.ts"
import { Calls } from "./calls/Calls.ts"
import { Halt } from "./calls/Operation.ts"
import { makePilot, SampleSize } from "./calls/Pilot.ts"
import type { Plan } from "./calls/Plan.ts"
import * as Questions from "./calls/Questions.ts"
import * as Divergence from "./replay/Divergence.ts"
import { Evidence } from "./replay/Evidence.ts"
import * as FileCheck from "./replay/FileCheck.ts"
import { History } from "./replay/History.ts"
import * as Identity from "./replay/Identity.ts"
import * as Recorder from "./replay/Recorder.ts"
import * as Retries from "./replay/Retries.ts"
import { Trail } from "./replay/Trail.ts"
import * as Watcher from "./replay/Watcher.ts"
import type { Settings } from "./shared/Settings.ts"
import * as WorkflowContext from "./WorkflowContext.ts"

/** The args do not fit the workflow's schema. */
export class InvalidArgs extends Data.TaggedError("InvalidArgs")<{ readonly message: string }> {}

export interface Options
  extends Retries.Options, Pick<EventOf<"AttemptStarted">, "args" | "keepCache" | "forkOf" | "launch"> {
  readonly settings: Settings
  /** The run's id, which keeps its steps' keys apart from those of other runs. */
  readonly run?: string | undefined
  /** The limits that it shares with the host's other attempts, and how many agents they may have in all. */
  readonly shared?: Agents.Options["shared"] | undefined
  /** Names the workflow's code and all that it loads. With it, a resume stops a workflow that is not deterministic. */
  readonly version?: string | undefined
  /** Without it, nothing is known of the files, and no answer is checked against them. */
  readonly looks?: Looks | undefined
  /** The calls to keep, whatever files have changed. */
  readonly accept?: ReadonlyArray<number> | undefined
  /** Hides secrets in an event before `state` and `onEvent` get it. */
  readonly mask?: ((event: RunEvent) => RunEvent) | undefined
  /** Makes this a dry run, in which no step runs. */
  readonly simulate?: Simulate | undefined
  /** By default nobody is there. */
  readonly presence?: Questions.Presence | undefined
  readonly warnings?: ReadonlyArray<string> | undefined
  /** Told of each new event once it is stored and `state` reflects it. */
  readonly onEvent?: ((event: RunEvent) => void) | undefined
  /** Told of each piece of text that a live agent writes. */
  readonly onText?: ((text: AgentText) => void) | undefined
}

export interface Attempt<A, E> {
  /** The run so far. It changes as the attempt goes on. */
  readonly state: RunState.RunState
  /** Runs to the end, and gives the workflow's own exit if it reached one. Interrupting it records that too. */
  readonly run: Effect.Effect<Exit.Exit<A, E> | undefined>
  /** Starts nothing new, and ends the attempt once the calls in flight have finished. Views show `notice` meanwhile. */
  readonly halt: (status: "suspended" | "interrupted", reason: string, notice?: string) => void
  /** Ends the attempt now, and the calls in flight with it. */
  readonly abort: (reason: string) => void
  /** Does what a person asks of a live run. What no longer applies is ignored. */
  readonly control: (control: Control) => void
  readonly warn: (text: string) => void
  /** What was found when the records were checked against the files. */
  readonly fileCheck: FileCheck.FileCheck
  /** After a halted `run`: what would have come next. */
  readonly plan: () => Plan
}

const PAUSE = new Halt({ status: "suspended", reason: "It was paused.", paused: true })

/** A forked fiber that never waits must not keep a finished workflow open. */
const LAST_YIELDS = 100

type Ending = Omit<EventOf<"AttemptEnded">, "_tag" | "at">

const shorten = (site: string, { folder }: Settings): string =>
  site.startsWith(`${folder}/`) ? site.slice(folder.length + 1) : site

const failedWith = (cause: Cause.Cause<unknown>, settings: Settings): Ending => {
  const error = Cause.squash(cause)
  if (Predicate.isTagged(error, "WorkflowFailed")) {
    const { message, result } = error as WorkflowFailed
    return { status: "failed", error: message, result }
  }
  const site = Cause.hasDies(cause) && Predicate.isError(error) ? siteOf(error) : undefined
  return { status: "failed", error: site ? `${shorten(site, settings)}: ${describe(error)}` : describe(error) }
}

const returned = (value: unknown, hadProblems: boolean): Ending =>
  Result.match(
    Result.try((): Schema.Json => JSON.parse(JSON.stringify(value) ?? "null")),
    {
      onSuccess: (result): Ending => ({ status: hadProblems ? "partial" : "completed", result }),
      onFailure: (error): Ending => ({ status: "failed", error: `The result is not JSON: ${describe(error)}` }),
    },
  )

/**
 * Reads the journal and gets an attempt ready. Nothing is written or started until its `run`. The workflow sees
 * `given`, its own layer, the `Engine` and the ports that the API uses, and nothing else of the host's context.
 */
export const make = Effect.fnUntraced(function* <A, E, R>(
  workflow: Workflow.Workflow<never, A, E, R>,
  given: Context.Context<R>,
  options: Options,
): Effect.fn.Return<Attempt<A, E>, InvalidArgs | JournalError, Journal | Backends | Workspace> {
  const { settings, args, keepCache, forkOf, launch, simulate, mask = identity } = options
  const bound = workflow.bind(args)
  if (Result.isFailure(bound)) {
    return yield* new InvalidArgs({ message: `The args do not fit the workflow "${workflow.name}": ${bound.failure}` })
  }
  const host = yield* Effect.context<Journal | Backends | Workspace>()
  const journal = Context.get(host, Journal)
  const clock = yield* Clock.Clock
  const now = (): number => clock.currentTimeMillisUnsafe()

  const history = new History()
  const evidence = new Evidence()
  const state = RunState.empty()
  yield* journal.read((event) => {
    history.apply(event)
    evidence.apply(event)
    RunState.advance(state, mask(event))
  })
  if (state.started && state.started.identity !== Identity.VERSION) {
    return yield* new JournalError({ message: "A newer Convoke made this run. Upgrade, or every call is paid again." })
  }
  const { name, description, phases } = workflow
  const { concurrency, maxAgents, maxUsd, budget } = settings
  // A workflow can read its budget. Every other limit reaches it only through results.
  const version =
    options.version && !simulate ? journal.digest(JSON.stringify([options.version, args, budget])) : undefined
  const { retry, afresh } = yield* Retries.toRetry(history, options, (call) => state.calls.get(call)?.builtOn === true)
  const started: RunEvent = {
    _tag: "AttemptStarted",
    at: now(),
    name,
    description,
    phases,
    args,
    keepCache,
    forkOf,
    launch,
    limits: { concurrency, maxAgents, maxUsd, budget },
    identity: Identity.VERSION,
    version,
    retry,
    dryRun: simulate && true,
  }
  const budgets = [new Budget("output", budget ?? Infinity, "flag")]
  budgets[0]?.spend(history.usage)
  if (maxUsd !== undefined) budgets.push(new Budget("usd", maxUsd, "owner"))
  // A fork keeps the answers, and with them the script's count of tokens, but it has a bill of its own.
  if (forkOf === undefined) budgets[1]?.spend(state.usage)

  const forPeople = readable()
  const publish = (stored: RunEvent): void => {
    const event = mask(forPeople(stored))
    RunState.advance(state, event)
    options.onEvent?.(event)
  }
  const recorder = Recorder.observed(Recorder.make(journal, now, publish), (event) => evidence.apply(event))
  const fork = Effect.runForkWith(host)
  const watcher = options.looks && Watcher.make(options.looks, evidence, recorder, fork)
  const warned = new Set<string>()
  /** The calls that have a problem. `undefined` stands for the problems of no one call. */
  const problems = new Set<number | undefined>()
  const note = (line: Note): void => {
    if (line.level === "warning" && warned.size === warned.add(line.text).size) return
    if (line.level === "problem") problems.add(line.call)
    recorder.record({ _tag: "Noted", ...line, site: line.site && shorten(line.site, settings) })
  }
  const warn = (text: string): void => note({ level: "warning", text })
  const opening = Recorder.observed(recorder, (event) => history.apply(event))
  opening.record(started)
  for (const call of afresh) opening.record({ _tag: "CallReset", call })
  const fileCheck = yield* FileCheck.run(
    watcher,
    history,
    opening.record,
    (call) => keepCache === true || options.accept?.includes(call) === true,
  )
  options.warnings?.forEach(warn)

  const ending = Deferred.makeUnsafe<Ending>()
  const end = (how: Ending): boolean => Deferred.doneUnsafe(ending, Exit.succeed(how))
  const stuck = Retries.whyStuck(history, options)
  const sampleSize = yield* SampleSize
  const pilot = sampleSize === undefined ? undefined : makePilot(sampleSize, state, (site) => shorten(site, settings))
  const calls = new Calls({
    history,
    recorder,
    concurrency,
    lendsSlots: settings.batch,
    budgets,
    keepCache: keepCache === true,
    trail: new Trail(args),
    version,
    doubts: fileCheck.doubts,
    changedSince: watcher?.changedSince ?? (() => Effect.succeed([])),
    explain: ({ site, ...diverged }) =>
      Effect.catch(Divergence.explain(journal, { ...diverged, site: site && shorten(site, settings) }), ({ message }) =>
        Effect.succeed(message),
      ),
    note,
    onRecovered: (call) => void problems.delete(call),
    hostScheduler: yield* Scheduler,
    fork,
    whenIdle: pilot?.ending,
    onHalted: ({ status, reason, sample }) => end({ status, error: reason, ...(sample && { sample }) }),
  })
  if (stuck) calls.halt(new Halt({ status: "suspended", reason: stuck }), "Nothing new starts.")
  const questions = Questions.make({
    recorder,
    warn,
    allowedEarlier: state.allowed,
    presence: options.presence ?? (() => Effect.succeed(false)),
    waitsOnlyForPeople: () => calls.waitsOnlyForPeople,
  })
  const [backends, workspace, { digest }] = [yield* Backends, yield* Workspace, journal]
  const [ledger, price] = [new Ledger(), pricing(backends, warn)]
  const batches = Batches.make({
    settings,
    backends,
    ledger,
    budgets,
    recorder,
    state: state.batches,
    now,
    warn,
    isBusy: () => calls.isBusy,
    charge: (call, charge, batchShare) => {
      const bill = billed(price, charge, { batchShare })
      if (bill === undefined) return Usage.zero
      const status = state.calls.get(call)?.status
      calls.charge(call, bill.usage, status === "done" || (status === "failed" && !retry.includes(call)))
      recorder.record({ _tag: "TokensUsed", call, ...bill })
      return bill.usage
    },
  })
  const agentOperation = Agents.make({
    shared: options.shared ?? { limits: new SharedLimits(), concurrency },
    ledger,
    price,
    batches,
    halt: (halt) => calls.halt(halt),
    settings,
    backends,
    workspace,
    recorder,
    questions,
    journal,
    onText: options.onText,
    watcher,
    hasTried: (call) => (state.calls.get(call)?.tries ?? 0) > 0,
    digest,
    now,
  })
  const services = yield* WorkflowContext.make({
    calls,
    recorder,
    watcher,
    agentOperation,
    questions,
    budgets,
    journal,
    note,
    state,
    simulate,
    pilot,
    seed: history.startedAt[0] ?? 0,
    folder: settings.folder,
    stepKeys: history.stepKeys,
    firstRun: history.firstRun ?? options.run,
  })

  const reportUnawaited = Effect.gen(function* () {
    // A fiber that has only just been forked has yet to make its call.
    for (let left = LAST_YIELDS; left > 0 && calls.sequencer.hasTasks; left--) yield* Effect.yieldNow
    calls.reportUnawaited()
  })

  let exit: Exit.Exit<A, E> | undefined
  const runWorkflow = Effect.gen(function* () {
    const outer = Context.merge(given, Context.pick(Workspace, Commands, AgentTypes)(host))
    const provided = yield* Effect.setContext(Layer.build(workflow.layer), Context.add(outer, Scope, yield* Scope))
    const context = Context.mergeAll(outer, provided, services)
    const body = Effect.provideContext(
      Effect.andThen(Effect.yieldNow, Effect.tap(bound.success, reportUnawaited)),
      context,
    )
    calls.begin()
    const fiber = Effect.runForkWith(context)(body)
    yield* Effect.addFinalizer(() => calls.close(fiber))
    fiber.addObserver((reached) => {
      if (Deferred.isDoneUnsafe(ending)) return
      exit = reached
      calls.stop()
      end(Exit.isSuccess(reached) ? returned(reached.value, problems.size > 0) : failedWith(reached.cause, settings))
    })
    return yield* Effect.never
  }).pipe(
    Effect.scoped,
    Effect.catchCause((cause) => Effect.sync(() => Cause.hasInterruptsOnly(cause) || end(failedWith(cause, settings)))),
  )

  const run = Effect.gen(function* () {
    yield* recorder.run.pipe(
      Effect.catch(({ message }) => Effect.sync(() => end({ status: "interrupted", error: message }))),
      Effect.forkScoped,
    )
    yield* Effect.addFinalizer(() =>
      Effect.gen(function* () {
        if (watcher) yield* watcher.close
        recorder.record({ _tag: "AttemptEnded", ...(yield* Deferred.await(ending)) })
        const failure = yield* recorder.drain
        if (failure === undefined) return
        // Views get this event although it cannot be stored. The journal will show the attempt as interrupted too.
        exit = undefined
        publish({ _tag: "AttemptEnded", at: now(), status: "interrupted", error: failure.message })
      }),
    )
    // Any other ending leaves the batches running, for a resume to collect.
    const wantsNoBatches = Effect.map(
      Deferred.await(ending),
      ({ status, stopped }) => stopped || status === "completed" || status === "partial",
    )
    const batchScope = yield* Effect.flatMap(Effect.scope, forkScope)
    yield* Effect.addFinalizer(() => Effect.flatMap(wantsNoBatches, batches.close))
    const begin = Effect.andThen(recorder.stored, Effect.provideService(batches.start, Scope, batchScope))
    yield* Effect.forkScoped(Effect.andThen(begin, runWorkflow))
    yield* Effect.onInterrupt(Deferred.await(ending), () => Effect.sync(() => end({ status: "interrupted" })))
  }).pipe(
    Effect.scoped,
    Effect.map(() => exit),
  )

  const abort = (reason: string): void => void end({ status: "interrupted", error: reason })
  return {
    state,
    run,
    halt: (status, reason, notice) => calls.halt(new Halt({ status, reason }), notice),
    abort,
    control: Control.match({
      Pause: () => calls.halt(PAUSE),
      Continue: () => calls.unpause(),
      Stop: () => void end({ status: "interrupted", error: "It was stopped.", stopped: true }),
      Skip: ({ call }) => calls.skip(call),
      Retry: ({ call }) => calls.retry(call),
      Reply: (control) => questions.reply(control),
    }),
    warn,
    fileCheck,
    plan: () => ({ ...calls.plan(), ...(stuck && { stopsFor: stuck }) }),
  }
})
