/**
 * A pilot leaves the items outside its sample waiting, so whatever needs them all waits too. The attempt is suspended
 * once nothing else can go on. The workflow is told nothing, so a resume finds every call that the pilot made.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import { clip } from "../../run/Readable.ts"
import type { RunState } from "../../run/RunState.ts"
import type { Sample } from "../../run/Sample.ts"
import * as Usage from "../../run/Usage.ts"
import type { AgentCall, Delivery } from "../../workflow/Engine.ts"
import { describe } from "../../workflow/Errors.ts"
import { CurrentSampler, type Sampler } from "../../workflow/Sampler.ts"
import { Halt } from "./Operation.ts"
import { type HeldLine, makeLoops } from "./PilotLoops.ts"

type ItemResult = Sample[number]["results"][number]

interface FanOut {
  items: number
  running: number
  waiting: number
  readonly results: Map<number, ItemResult>
  readonly calls: Set<number>
}

/** Makes an attempt a pilot, which takes so many items through each outermost fan-out. */
export const SampleSize = Context.Reference<number | undefined>("convoke/SampleSize", { defaultValue: () => undefined })

/** Whether a pilot holds back loops too. A workflow that declares every call beforehand has no need of that. */
export const SamplesLoops = Context.Reference<boolean>("convoke/SamplesLoops", { defaultValue: () => true })

/** The outermost fan-out that an Effect is in. */
const CurrentFanOut = Context.Reference<FanOut | undefined>("convoke/CurrentFanOut", { defaultValue: () => undefined })

const ITEM_LENGTH = 200

/** An item or its result may be anything, such as a function or a cycle. */
const asJson = (value: unknown): Schema.Json =>
  Result.getOrNull(Result.try((): Schema.Json => JSON.parse(JSON.stringify(value) ?? "null")))

const resultOf = (item: unknown, result: Result.Result<unknown, unknown>): ItemResult => ({
  item: clip(Predicate.isString(item) ? item : JSON.stringify(asJson(item)), ITEM_LENGTH),
  ...(Result.isSuccess(result) ? { value: asJson(result.success) } : { value: null, error: describe(result.failure) }),
})

export interface Pilot extends Sampler {
  /** Makes an agent's call, unless it is outside the sample. */
  readonly agent: (agent: AgentCall, call: Effect.Effect<Delivery>) => Effect.Effect<Delivery>
  /** The end of the attempt, if items wait and every item in the sample has ended. */
  readonly ending: () => Halt | undefined
}

/** `shorten` gives a `file:line` as it is shown. */
export const makePilot = (size: number, state: RunState, shorten: (site: string) => string): Pilot => {
  const fanOuts: Array<FanOut> = []
  const loops = makeLoops(size, ({ phase }) => state.started?.phases.find((declared) => declared === phase))

  const open: Sampler["open"] = (items) => {
    const fanOut: FanOut = { items, running: 0, waiting: 0, results: new Map(), calls: new Set() }
    fanOuts.push(fanOut)
    const counted = <A, R>(
      count: "running" | "waiting",
      work: Effect.Effect<A, never, R>,
    ): Effect.Effect<A, never, R> =>
      Effect.acquireUseRelease(
        Effect.sync(() => fanOut[count]++),
        () => work,
        () => Effect.sync(() => fanOut[count]--),
      )
    const within = Effect.provideContext(
      Context.make(CurrentSampler, undefined).pipe(Context.add(CurrentFanOut, fanOut)),
    )
    return {
      within,
      item: (index, item, work) => {
        fanOut.items = Math.max(fanOut.items, index + 1)
        if (index >= size) return counted("waiting", Effect.never)
        const kept = Effect.map(within(work), (result) => (fanOut.results.set(index, resultOf(item, result)), result))
        return counted("running", kept)
      },
    }
  }

  const agent: Pilot["agent"] = (asked, call) =>
    Effect.withFiber((fiber) => {
      const fanOut = fiber.getRef(CurrentFanOut)
      const counted = Effect.map(call, (delivery) => (fanOut?.calls.add(delivery.call), delivery))
      const isBounded = (fanOut !== undefined && fanOut.items > size) || !fiber.getRef(SamplesLoops)
      return isBounded ? counted : loops.admit(asked, fanOut, counted)
    })

  const costOf = (calls: Iterable<number>): Pick<Sample[number], "agents" | "usd"> => {
    const usages = Array.from(calls, (call) => state.calls.get(call)?.answerUsage ?? Usage.zero)
    const { usd, unpriced } = usages.reduce((sum, usage) => Usage.add(sum, usage), Usage.zero)
    return { agents: usages.length, usd: unpriced ? null : usd }
  }

  const ofFanOut = ({ items, results, calls }: FanOut): Sample[number] => ({
    items,
    results: [...results].sort(([a], [b]) => a - b).map(([, result]) => result),
    ...costOf(calls),
  })

  const ofLoop = ({ site, waiting, results, calls }: HeldLine): Sample[number] => ({
    items: results.length + waiting,
    loop: site === undefined ? {} : { site: shorten(site) },
    results: results.map(([label, result]) => resultOf(label, result)),
    ...costOf(calls),
  })

  const ending = (): Halt | undefined => {
    const unfinished = fanOuts.filter(({ waiting }) => waiting > 0)
    const held = loops.held()
    // An item that waits for a held agent never ends.
    if (held.length === 0 && (unfinished.length === 0 || fanOuts.some(({ running }) => running > 0))) return undefined
    const sample = [...unfinished.map(ofFanOut), ...held.map(ofLoop)]
    return new Halt({ status: "suspended", reason: "The sample is done.", sample })
  }

  return { size, open, agent, ending }
}
