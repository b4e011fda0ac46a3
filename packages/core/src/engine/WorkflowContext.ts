/** The services that a workflow's fibers see: the `Engine`, and a scheduler, clock and randomness that replay. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { memoize } from "effect/Function"
import * as Random from "effect/Random"
import { Scheduler } from "effect/Scheduler"
import type * as Schema from "effect/Schema"
import type { Journal } from "../ports/Journal.ts"
import { tidyPath } from "../run/Finding.ts"
import { type Note, type Outcome, succeeded } from "../run/RunEvent.ts"
import type { RunState } from "../run/RunState.ts"
import { withTag } from "../run/StoredEvent.ts"
import {
  type AgentCall,
  type BudgetState,
  type Denied,
  Engine,
  type PendingEdits,
  type Question,
  type Simulate,
  type StepCall,
} from "../workflow/Engine.ts"
import { CurrentSampler } from "../workflow/Sampler.ts"
import { Budget } from "./admission/Ledger.ts"
import { type Group, Limit } from "./admission/Limit.ts"
import type { ToOperation } from "./agent/AgentOperation.ts"
import type { Calls } from "./calls/Calls.ts"
import { Halt, type Operation } from "./calls/Operation.ts"
import type { Pilot } from "./calls/Pilot.ts"
import type { Questions } from "./calls/Questions.ts"
import { Rehearsal, withGivenAnswer } from "./calls/Rehearsal.ts"
import * as Identity from "./replay/Identity.ts"
import type { Recorder } from "./replay/Recorder.ts"
import type { StepKeys } from "./replay/StepKeys.ts"
import { watched } from "./replay/StepWatch.ts"
import { toolInputs } from "./replay/ToolInputs.ts"
import type { Watcher } from "./replay/Watcher.ts"

/** A loop that swallows refusals and calls again would otherwise fill the disk. */
const MAX_REFUSALS_IN_A_ROW = 10_000

const LONG_TIMER_MS = 60_000

export interface Options {
  readonly calls: Calls
  readonly recorder: Recorder
  readonly watcher: Watcher | undefined
  readonly agentOperation: ToOperation
  readonly questions: Questions
  /** The run's own, outermost first. */
  readonly budgets: ReadonlyArray<Budget>
  readonly journal: Journal["Service"]
  readonly note: (note: Note) => void
  readonly state: RunState
  readonly simulate: Simulate | undefined
  readonly pilot: Pilot | undefined
  readonly seed: number
  readonly folder: string
  readonly stepKeys: StepKeys
  /** The id of the run or, for a fork, of the one that began it all. */
  readonly firstRun: string | undefined
}

const stateOf = (budgets: ReadonlyArray<Budget>): BudgetState => {
  const ofTokens = budgets.filter(({ unit }) => unit === "output")
  const { limit, delivered } = ofTokens.at(-1)!
  const remaining = Math.min(...ofTokens.map((budget) => budget.limit - budget.delivered))
  return { total: limit === Infinity ? null : limit, spent: delivered, remaining: Math.max(0, remaining) }
}

const journaledClock = (now: () => number, sleep: (ms: number) => Effect.Effect<unknown>): Clock.Clock => {
  const nanos = (): bigint => BigInt(Math.round(now())) * 1_000_000n
  return {
    currentTimeMillisUnsafe: now,
    currentTimeMillis: Effect.sync(now),
    currentTimeNanosUnsafe: nanos,
    currentTimeNanos: Effect.sync(nanos),
    monotonicTimeNanosUnsafe: nanos,
    monotonicTimeNanos: Effect.sync(nanos),
    sleep: (duration) =>
      Duration.isFinite(duration) ? Effect.asVoid(sleep(Duration.toMillis(duration))) : Effect.never,
  }
}

export const make = Effect.fnUntraced(function* (options: Options): Effect.fn.Return<Context.Context<Engine>> {
  const { calls, recorder, questions, journal, note, simulate, watcher, stepKeys, pilot } = options
  const rehearsal = yield* Rehearsal
  const { digest } = journal
  const Budgets = Context.Reference("convoke/Budgets", { defaultValue: () => options.budgets })
  const Groups = Context.Reference<ReadonlyArray<Group>>("convoke/Groups", { defaultValue: () => [] })
  const clockOfHost = yield* Clock.Clock
  const phases = new Set<string>()
  const findings = new Set<string>()
  const pendingEdits = new Map<number, PendingEdits>()
  const stepLane = { limit: Infinity }
  let refusalsInARow = 0

  /** A plain read-only command is a look, whether or not the workflow says so. */
  const withLook = <R>(step: StepCall<R>): StepCall<R> =>
    step.argv && watcher?.looks.onlyReads(step.argv) ? { ...step, readOnly: true, look: { argv: step.argv } } : step

  const runStep = <R>(
    step: StepCall<R>,
    context: Context.Context<R>,
    call: number,
    hash: string,
  ): Effect.Effect<Outcome> => {
    const started = (serial?: number): unknown =>
      recorder.record({ _tag: "TryStarted", call, blind: !step.readOnly || undefined, serial })
    // A dry run can tell which answers `--reuse` would find only if its prompts are the real ones.
    const isLook = watcher?.looks.offers && step.look && step.look !== true
    const commands = Context.get(context, Rehearsal)
    const given = step.argv && commands?.resultOf(step.label)
    if (given !== undefined) return (started(), Effect.succeed(succeeded(given)))
    const isHarmless = isLook || (step.argv && commands?.runs(step.argv))
    if (simulate && !isHarmless) return (started(), Effect.succeed(succeeded(step.simulated(simulate))))
    const perform = (work: Effect.Effect<Outcome, never, R>): Effect.Effect<Outcome> => {
      // The outcome comes from the workflow's own copy of this package, which may be older than the engine's.
      const run = Effect.map(Effect.setContext(work, forStep(context) as Context.Context<R>), withTag)
      return watcher ? watched(watcher, call, step, run) : run
    }
    if (Effect.isEffect(step.run)) return (started(), perform(step.run))
    const serial = stepKeys.take(hash)
    started(serial)
    // How a key is made is part of the journal's format.
    const key = digest(JSON.stringify([options.firstRun, options.seed, hash, serial]))
    return Effect.onExit(Effect.andThen(recorder.stored, perform(step.run(key))), (exit) =>
      Effect.sync(() => stepKeys.ended(hash, serial, Exit.isSuccess(exit) ? exit.value : undefined)),
    )
  }

  const stepOperation = <R>(step: StepCall<R>, context: Context.Context<R>): Operation => {
    const hash = Identity.ofStep(digest, step, step.item)
    return {
      kind: "step",
      hash,
      formerHash: step.item === undefined ? undefined : () => Identity.ofStep(digest, step, undefined),
      once: step.once ?? !step.readOnly,
      lands: step.lands,
      label: step.label,
      phase: step.phase,
      options: step.input,
      writes: !step.readOnly,
      lane: step.needsSlot ? stepLane : undefined,
      budgets: [],
      run: ({ call }) => Effect.suspend(() => runStep(step, context, call, hash)),
    }
  }

  const askOperation = (question: Question): Operation => {
    const schema = question.schema?.jsonSchema
    let askedAt: number | undefined
    return {
      kind: "ask",
      hash: Identity.ofQuestion(digest, question),
      once: question.isSelfContained,
      item: question.item,
      label: question.label,
      phase: question.phase,
      lingers: true,
      options: { schema } as Schema.Json,
      budgets: [],
      run: (live) =>
        simulate
          ? Effect.succeed(succeeded(schema ? simulate(schema) : "[simulated answer]"))
          : questions.question(question, live, (askedAt ??= clockOfHost.currentTimeMillisUnsafe())),
      claimed: (record) => (askedAt = record.askedAt),
    }
  }

  const timerOperation = (ms: number): Operation => ({
    kind: "timer",
    hash: Identity.ofTimer(ms),
    label: `wait ${ms} ms`,
    lingers: ms > LONG_TIMER_MS,
    budgets: [],
    // A dry run shortens long waits and keeps their order.
    run: ({ idle }) => Effect.as(idle(Effect.sleep(simulate ? Math.min(ms, 200 + ms / 1000) : ms)), succeeded(null)),
  })

  const watchRefusals = (outcome: Outcome): void => {
    const refused =
      outcome._tag === "Failed" && (outcome.failure.reason === "budget" || outcome.failure.reason === "cap")
    refusalsInARow = refused ? refusalsInARow + 1 : 0
    if (refused && refusalsInARow >= MAX_REFUSALS_IN_A_ROW) {
      const reason = `The workflow goes on calling agents after ${refusalsInARow} refusals: ${outcome.failure.message}`
      calls.halt(new Halt({ status: "failed", reason }))
    }
  }

  const deniedTo = (call: number): Denied | undefined => {
    const { denials = [], tools = 0 } = options.state.calls.get(call) ?? {}
    if (denials.length === 0) return undefined
    return { tools: [...new Set(denials.map(({ tool }) => tool))], isEveryUse: tools <= denials.length }
  }

  /** A tool runs as a step does: with its caller's services, on the real clock. */
  const withServices = (agent: AgentCall, context: Context.Context<never>): AgentCall => {
    const customTools = agent.customTools?.map((tool) => ({
      ...tool,
      run: (input: Schema.Json) => Effect.setContext(tool.run(input), forStep(context)),
    }))
    return customTools ? { ...agent, customTools } : agent
  }

  const engine = Engine.of({
    agent: (agent) =>
      Effect.withFiber((fiber) =>
        Effect.map(
          calls.request(
            withGivenAnswer(
              rehearsal,
              options.agentOperation(withServices(agent, fiber.context), fiber.getRef(Budgets), fiber.getRef(Groups)),
              agent.schema,
            ),
            agent.site,
          ),
          (delivery) => {
            const { call, outcome } = delivery
            const { label, schema, named } = agent
            watchRefusals(outcome)
            if (outcome._tag === "Failed") return delivery
            if (outcome.value === "" && !schema)
              note({ level: "warning", text: `Agent "${label}" answered nothing.`, call })
            for (const why of outcome.lost ?? [])
              note({ level: "problem", text: `An edit of "${label}" is not kept: ${why}`, call })
            const isNew = outcome.edits?.commit !== agent.thread?.edits?.commit
            if (outcome.edits && isNew && named.isolation?.edits !== "keep") {
              for (const earlier of agent.thread?.sends ?? []) pendingEdits.delete(earlier.call)
              pendingEdits.set(call, { ...outcome.edits, call, label })
            }
            return { ...delivery, denied: deniedTo(call) }
          },
        ),
      ),
    step: <R>(step: StepCall<R>) =>
      Effect.contextWith((context: Context.Context<R>) =>
        calls.request(stepOperation(withLook(step), context), step.site),
      ),
    ask: (question) =>
      calls.request(withGivenAnswer(rehearsal, askOperation(question), question.schema), question.site),
    takeEdits: (commits) => {
      const wanted = commits && new Set(commits)
      const taken = [...pendingEdits.values()].filter(({ commit }) => wanted?.has(commit) ?? true)
      for (const { call } of taken) pendingEdits.delete(call)
      return taken
    },
    toolInputs: (tool) => toolInputs(journal, tool),
    note,
    finding: (given) =>
      Effect.sync(() => {
        const finding = { ...given, file: tidyPath(given.file, options.folder) }
        if (findings.size < findings.add(JSON.stringify(finding)).size)
          recorder.record({ _tag: "FindingReported", finding })
      }),
    enterPhase: (title) => {
      if (!phases.has(title)) recorder.record({ _tag: "PhaseStarted", title })
      phases.add(title)
    },
    limit: (size) => {
      if (size === Infinity) return (_, effect) => effect
      const limit = new Limit(size, (task) => calls.whenQuiet(task))
      return (rank, effect) =>
        Effect.acquireUseRelease(
          Effect.sync(() => limit.join(rank)),
          (group) => Effect.updateService(effect, Groups, (outer) => [...outer, group]),
          (group) => Effect.sync(() => limit.leave(group)),
        )
    },
    budget: Effect.withFiber((fiber) => Effect.succeed(stateOf(fiber.getRef(Budgets)))),
    withBudget: ({ tokens, usd }, effect) =>
      Effect.updateService(effect, Budgets, (outer) => [
        ...outer,
        ...(tokens === undefined ? [] : [new Budget("output", tokens, "workflow")]),
        ...(usd === undefined ? [] : [new Budget("usd", usd, "workflow")]),
      ]),
  })

  const nested = (): Effect.Effect<never> =>
    Effect.die(
      new Error(
        "finding, agent, step and ask cannot be used inside a step, which a resume does not enter, or inside a tool",
      ),
    )
  const insideStep = Context.make(Engine, {
    ...engine,
    agent: nested,
    step: nested,
    ask: nested,
    finding: nested,
  }).pipe(
    Context.add(Scheduler, yield* Scheduler),
    Context.add(CurrentSampler, undefined),
    Context.add(Clock.Clock, clockOfHost),
    Context.add(Random.Random, yield* Random.Random),
  )

  const forStep = memoize((context: Context.Context<never>) => Context.merge(context, insideStep))

  const clock = journaledClock(
    () => calls.time,
    (ms) => calls.request(timerOperation(ms)),
  )
  const piloted = pilot ? Engine.of({ ...engine, agent: (agent) => pilot.agent(agent, engine.agent(agent)) }) : engine
  return Context.make(Engine, piloted).pipe(
    Context.add(Scheduler, calls.sequencer.scheduler),
    Context.add(Clock.Clock, clock),
    Context.add(Random.Random, yield* Random.withSeed(Effect.service(Random.Random), options.seed)),
    Context.add(Budgets, options.budgets),
    Context.add(CurrentSampler, pilot),
    Context.add(Rehearsal, rehearsal),
  )
})
