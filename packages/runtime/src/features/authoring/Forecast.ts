/** What a dry run says of the real one: its calls, which of them depend on answers, and a range for the cost. */
import { RunState } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import { checkedConfig } from "../../backends/ConfigRules.ts"
import { namesOf, optionOf } from "../../check/flow/AgentShapes.ts"
import { Outline } from "../../check/flow/Outline.ts"
import { trace } from "../../check/flow/Trace.ts"
import { union } from "../../check/flow/Value.ts"
import { modelsChosenBy } from "../../config/ChosenModels.ts"
import { type Config } from "../../config/Config.ts"
import { keyFinder } from "../../config/GivenAnswers.ts"
import { type Launch, launchOf } from "../../config/RunOptions.ts"
import { parseScript } from "../../frontends/script/syntax/Parse.ts"
import { tried } from "../../host/Files.ts"
import { Place } from "../../host/Place.ts"
import { type Sourced } from "../../runs/Load.ts"
import { type Run, Runs } from "../../runs/Runs.ts"
import { fileKindOf } from "../../workflows/Locate.ts"
import { type Cost, costOf, fromEarlierRuns, inBatches, type Row } from "./ForecastCost.ts"

/** What a run is likely to do and cost. */
export interface Forecast {
  readonly rows: ReadonlyArray<Row>
  readonly cost: Cost | undefined
  /** The declared phases in which the dry run made no call. */
  readonly unreached: ReadonlyArray<string>
  /** What the counts or the cost leave out. */
  readonly caveats: ReadonlyArray<string>
}

const PATIENCE = "5 seconds"

/** For a script: whether the number of calls in a phase depends on what agents answer. */
const variesInScript = (source: string): ((phase: string | undefined) => boolean) | undefined => {
  const script = Result.getOrUndefined(parseScript("", source))
  const facts = script && tried(() => trace(new Outline(script.tree)))
  if (!facts || facts.globals.some(({ name }) => name === "workflow")) return undefined
  const [answers, verdicts] = [union(facts.calls, ({ mark }) => mark), union(facts.calls, ({ verdict }) => verdict)]
  const varying = facts.calls.filter(({ frames, guard, path }) => {
    const counts = union(
      frames,
      ({ repeat, loop }) => (repeat?.over?.from ?? 0n) | union(loop?.exits ?? [], (exit) => exit),
    )
    return facts.expand(guard | counts) & answers || facts.expand(path) & verdicts
  })
  const phases = varying.flatMap((call): ReadonlyArray<unknown> => {
    if (optionOf(call, "phase") === "absent") return [call.phase]
    return namesOf(call, "phase").length > 0 ? namesOf(call, "phase") : [undefined]
  })
  // A call whose phase is not known may be in any.
  return (phase) => phases.includes(phase) || phases.includes(undefined)
}

/** Whether the number of calls in a phase depends on what agents answer. */
const variesIn = (
  { path, source = "" }: Launch,
  varyingPhases: Sourced["varyingPhases"],
  first: string | undefined,
): ((phase: string | undefined) => boolean) => {
  if (varyingPhases) return (phase) => varyingPhases.includes(phase ?? "")
  const isScript = path !== undefined && fileKindOf(path) === "script"
  // With no script to analyse, assume that any phase after the first depends on answers.
  return (isScript && variesInScript(source)) || ((phase) => phase !== first)
}

const rowsOf = (state: RunState.RunState, varyingPhases: Sourced["varyingPhases"]): Array<Row> => {
  const calls = RunState.agentsOf(state).filter(({ reused }) => !reused)
  const varies = variesIn(launchOf(state.started), varyingPhases, calls[0]?.phase)
  // A call that never started has no model, and is most likely one more like the last of its phase.
  const latest = new Map<string | undefined, string>()
  const modelled = calls.map(
    ({ phase, model = latest.get(phase) ?? "default" }) => (latest.set(phase, model), { phase, model }),
  )
  const groups = Map.groupBy(modelled, (call) => JSON.stringify(call))
  return Array.from(groups.values(), (group) => ({
    ...group[0]!,
    calls: group.length,
    varies: varies(group[0]!.phase),
  }))
}

const configAt = (place: Place): Effect.Effect<Config | undefined> =>
  checkedConfig.pipe(
    Effect.provideService(Place, place),
    Effect.orElseSucceed(() => undefined),
  )

const quoted = (names: ReadonlyArray<string>): string => names.map((name) => JSON.stringify(name)).join(", ")

/** The keys of `--answers` that no call took, as a misspelt one would otherwise pass for a test. */
const unusedKeys = (state: RunState.RunState): ReadonlyArray<string> => {
  const { answers = {} } = launchOf(state.started).options
  const keyOf = keyFinder(answers)
  const used = new Set(Array.from(state.calls.values(), ({ kind, label }) => keyOf(label, kind === "step")))
  return Object.keys(answers).filter((key) => !used.has(key))
}

/** Reads the forecast off a dry run that has ended. */
export const forecastFrom = Effect.fnUntraced(function* (
  state: RunState.RunState,
  place: Place,
  varyingPhases?: Sourced["varyingPhases"],
): Effect.fn.Return<Forecast, never, Runs> {
  const { name, phases, limits } = state.started!
  const { folder, options, model, tiers } = launchOf(state.started)
  const isPilot = state.sample !== undefined
  const rows = rowsOf(state, varyingPhases)
  const caveats: Array<string> = []
  const { maxAgents } = limits
  if (RunState.agentsOf(state).length > maxAgents) {
    caveats.push(`It asks for more than the cap of ${maxAgents} agents. Raise --max-agents.`)
  } else if (!isPilot && state.status !== "completed" && state.status !== "partial") {
    caveats.push(`The dry run ended early, so there may be more calls. ${state.error ?? ""}`.trim())
  }
  const reached = new Set(state.calls.values().map(({ phase, attempt }) => attempt === state.attempt && phase))
  const unreached = isPilot ? [] : phases.filter((phase) => !reached.has(phase))
  if (unreached.length > 0)
    caveats.push(`The dry run made no call in ${quoted(unreached)}. Real answers may lead there, at a further cost.`)
  const isWhole = caveats.length === 0
  const unused = unusedKeys(state)
  if (unused.length > 0) caveats.push(`No call took these keys of --answers: ${quoted(unused)}.`)
  const config = yield* configAt({ ...place, folder })
  const isExact = isWhole && (isPilot || !rows.some(({ varies }) => varies))
  const subject = { name, config, rows, isExact, model, tiers }
  const { cost, unpriced = [] } = yield* costOf(subject, RunState.tally(RunState.agentsOf(state)))
  if (unpriced.length > 0)
    caveats.push(
      `No price is known for ${unpriced.join(", ")}, so this leaves those calls out. Unless they run on this machine, --max-usd counts them at the dearest tier's price.`,
    )
  if (isPilot) caveats.push("This is only the pilot. Leave out --sample to forecast the whole run.")
  return { rows, cost: cost && (options.batch ?? config?.batch) ? inBatches(cost) : cost, unreached, caveats }
})

/** Forecasts a run that has not started, by a dry run that stores nothing. */
export const forecast = Effect.fnUntraced(function* (
  run: Run,
  args: Schema.Json | undefined,
): Effect.fn.Return<Forecast, never, Runs> {
  const { origin }: Sourced = run.loaded
  const config = yield* configAt(run.place)
  const subject = {
    name: run.loaded.workflow.name,
    config,
    rows: [],
    isExact: false,
    ...modelsChosenBy(run.options, config),
  }
  const without = (why: string): Effect.Effect<Forecast, never, Runs> =>
    Effect.map(fromEarlierRuns(subject), (cost) => ({ rows: [], cost, unreached: [], caveats: [why] }))
  // A typed workflow is ordinary code, and what it does outside a step would happen for real.
  if (origin === undefined || (origin._tag === "File" && fileKindOf(origin.path) === "typed")) {
    return yield* without("A typed workflow is not run to count its calls. Use --dry-run for that.")
  }
  const rehearse = Effect.gen(function* () {
    const options = { ...run.options, args, dryRun: true, ephemeral: true }
    const dry = yield* (yield* Runs).start(origin._tag === "File" ? origin.path : origin.builtin, options)
    const ended = yield* Effect.timeoutOption(dry.finish, PATIENCE)
    const made = yield* forecastFrom(dry.attempt.state, dry.place, dry.loaded.varyingPhases)
    return Option.isSome(ended)
      ? made
      : { ...made, caveats: [`The dry run was stopped after ${PATIENCE}, so there may be more calls.`] }
  })
  return yield* Effect.catch(Effect.scoped(rehearse), ({ message }) => without(`It has no dry run: ${message}`))
})
