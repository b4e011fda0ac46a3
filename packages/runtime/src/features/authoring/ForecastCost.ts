/** What the calls of a forecast would cost: as reused answers once did, as earlier runs did, or else by assumption. */
import { RunState, Usage } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import { isDeepStrictEqual } from "node:util"
import { pricesOf } from "../../backends/Pricing.ts"
import type { Config } from "../../config/Config.ts"
import { type Launch, launchOf } from "../../config/RunOptions.ts"
import { plainName, tierIn } from "../../models/ModelNames.ts"
import { preparePrice } from "../../models/Prices.ts"
import { Runs } from "../../runs/Runs.ts"

/** The calls of one phase on one model. */
export interface Row {
  readonly phase: string | undefined
  /** `default` if neither the call nor the run names one. */
  readonly model: string
  readonly calls: number
  /** Real answers may make it more or fewer. */
  readonly varies: boolean
}

/** The least and the most, in US dollars, and what they rest on. */
export interface Cost {
  readonly low: number
  readonly high: number
  readonly basis: string
}

/** The run that is to be forecast. */
export interface ForecastSubject extends Pick<Launch, "model" | "tiers"> {
  readonly name: string
  readonly config: Config | undefined
  readonly rows: ReadonlyArray<Row>
  /** The real run makes no more calls than the rows have. */
  readonly isExact: boolean
}

const LIGHT_CALL = { ...Usage.zero, input: 10_000, output: 1000 }
const HEAVY_CALL = { ...Usage.zero, input: 100_000, output: 8000 }
/** A dry run's lists hold one to three items, and real ones are often longer. */
const GROWTH = 3
const ASSUMPTIONS = "assuming 10k to 100k tokens in and 1k to 8k out for each call, at list prices"
const RUNS_SEARCHED = 200
const RUNS_USED = 10

const callsIn = (rows: ReadonlyArray<Row>): number => rows.reduce((sum, { calls }) => sum + calls, 0)

/** The model that the config puts behind a name. */
const behind = (model: string, { tiers = {} }: ForecastSubject): string => {
  const name = model === "default" ? (tiers.default ?? "sonnet") : model
  return tiers[plainName(name)] ?? name
}

const priceOf = Effect.fnUntraced(function* (model: string, subject: ForecastSubject) {
  const id = behind(model, subject)
  for (const name of [id, id.slice(id.indexOf(":") + 1)]) {
    yield* preparePrice(name)
    const price = subject.config && pricesOf(subject.config).price(name)
    if (price !== undefined) return price
  }
  return undefined
})

/** Whether a flag, the config or an edit of the workflow has chosen other models since an earlier run. */
const hasOtherModels = (earlier: RunState.RunState, subject: ForecastSubject): boolean => {
  const { options, model = options.model, tiers = {} } = launchOf(earlier.started)
  if (model !== subject.model || !isDeepStrictEqual(tiers, subject.tiers ?? {})) return true
  const byPhase = Map.groupBy(RunState.agentsOf(earlier), ({ phase }) => phase)
  return subject.rows.some((row) => {
    const tier = row.model === "default" ? undefined : tierIn(behind(row.model, subject))
    const before = byPhase.get(row.phase)?.flatMap((call) => tierIn(call.model) ?? []) ?? []
    return tier !== undefined && before.length > 0 && !before.includes(tier)
  })
}

/** What an earlier run's tokens would cost on this run's models, phase by phase, if those have prices. */
const repriced = Effect.fnUntraced(function* (earlier: RunState.RunState, subject: ForecastSubject) {
  let usd = 0
  for (const [phase, calls] of Map.groupBy(RunState.agentsOf(earlier), (call) => call.phase)) {
    const usage = calls.reduce((sum, call) => Usage.add(sum, call.answerUsage), Usage.zero)
    const own = subject.rows.filter((row) => row.phase === phase)
    const mix = own.length > 0 ? own : [{ phase, model: subject.model ?? "default", calls: 1, varies: false }]
    for (const row of mix) {
      const price = yield* priceOf(row.model, subject)
      if (price === undefined) return undefined
      usd += (Usage.cost(usage, price) * row.calls) / callsIn(mix)
    }
  }
  return usd
})

/** What a run's answers cost, in whichever run they were paid for, and without the discount of batches. */
const fullCost = (state: RunState.RunState): number | undefined => {
  const answers = RunState.agentsOf(state).reduce((sum, call) => Usage.add(sum, call.answerUsage), Usage.zero)
  return answers.unpriced ? undefined : answers.usd * (1 + (state.savings.batch / state.usage.usd || 0))
}

/** What the workflow's latest runs cost. Other args may make another number of calls, so each is scaled to the rows. */
export const fromEarlierRuns = Effect.fnUntraced(function* (
  subject: ForecastSubject,
): Effect.fn.Return<Cost | undefined, never, Runs> {
  const stored = yield* Runs
  const all = yield* Effect.orElseSucceed(stored.list({ here: true, limit: RUNS_SEARCHED }), () => [])
  const latest = all
    .filter(({ name, dryRun, status }) => name === subject.name && !dryRun && /^(?:completed|partial)$/.test(status))
    .filter(({ usage, agents }) => usage.usd && agents.total > 0)
    .slice(0, RUNS_USED)
  const earlier = []
  for (const { run, agents } of latest) {
    const state = Option.getOrUndefined(yield* Effect.option(stored.inspect(run)))?.state
    if (state === undefined) continue
    const isRepriced = hasOtherModels(state, subject)
    const usd = isRepriced ? yield* repriced(state, subject) : fullCost(state)
    // A real run may well make more calls than a dry run whose count is not exact.
    const scale = Math.max(subject.isExact ? 0 : 1, callsIn(subject.rows) / agents.total)
    if (usd !== undefined) earlier.push({ usd: usd * scale, scale, isRepriced })
  }
  if (earlier.length === 0) return undefined
  const costs = earlier.map(({ usd }) => usd)
  const runs = earlier.length === 1 ? "run" : `${earlier.length} runs`
  const scaled = earlier.some(({ scale }) => scale !== 1) ? ", scaled to this number of calls" : ""
  const priced = earlier.some(({ isRepriced }) => isRepriced) ? ", at the prices of this run's models" : ""
  return { low: Math.min(...costs), high: Math.max(...costs), basis: `as its last ${runs} here cost${scaled}${priced}` }
})

/** The cost, and the models that it leaves out for want of a price. */
interface Priced {
  readonly cost: Cost | undefined
  readonly unpriced?: ReadonlyArray<string>
}

const assumed = Effect.fnUntraced(function* (subject: ForecastSubject): Effect.fn.Return<Priced> {
  const { rows } = subject
  const unpriced = new Set<string>()
  let [low, high] = [0, 0]
  for (const { model, calls, varies } of rows) {
    const price = yield* priceOf(model, subject)
    if (price === undefined) unpriced.add(model)
    low += price ? calls * Usage.cost(LIGHT_CALL, price) : 0
    high += price ? calls * (varies ? GROWTH : 1) * Usage.cost(HEAVY_CALL, price) : 0
  }
  const basis = [
    ASSUMPTIONS,
    rows.some(({ model }) => model === "default") && `with ${behind("default", subject)} as the default`,
    rows.some(({ varies }) => varies) && `and up to ${GROWTH} times the calls that depend on answers`,
  ]
  const isPriced = rows.some(({ model }) => !unpriced.has(model))
  const cost = isPriced ? { low, high, basis: basis.filter(Predicate.isString).join(", ") } : undefined
  return { cost, unpriced: [...unpriced] }
})

/** `reuse` is the tally of the dry run, which may have taken earlier answers. */
export const costOf = Effect.fnUntraced(function* (
  subject: ForecastSubject,
  { reused, saved }: RunState.Tally,
): Effect.fn.Return<Priced, never, Runs> {
  const calls = callsIn(subject.rows)
  if (calls === 0)
    return { cost: reused > 0 ? { low: 0, high: 0, basis: "as every answer would be reused" } : undefined }
  if (saved.usd > 0) {
    const usd = (calls * saved.usd) / reused
    return { cost: { low: usd, high: usd, basis: "as the answers that it reuses once cost" } }
  }
  const cost = yield* fromEarlierRuns(subject)
  return cost ? { cost } : yield* assumed(subject)
})

export const inBatches = ({ low, high, basis }: Cost): Cost => ({
  low: low / 2,
  high: high / 2,
  basis: `${basis}, halved for batches`,
})
