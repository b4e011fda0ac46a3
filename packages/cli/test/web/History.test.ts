import { agent, parallel, pipeline } from "@convoke/core"
import { agentError, runTest } from "@convoke/core/testing"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Stream from "effect/Stream"
import * as TestClock from "effect/testing/TestClock"
import * as fc from "fast-check"
import { withoutFinishedTurns } from "../../src/web/EventOutline.ts"
import * as History from "../../src/web/page/History.ts"
import { hasMark, rowsOf } from "../../src/web/page/Rows.ts"
import { barAt, barsOf, stripsOf } from "../../src/web/page/TimelineLayout.ts"

/** An agent that takes so many seconds. */
const work = (phase: string, label: string, seconds: number) => agent(`${seconds} ${label}`, { label, phase })
const asAsked = (prompt: string) => Effect.as(Effect.sleep(Number.parseInt(prompt) * 1000), "done")

const inSeconds = (ms: number) => Math.round(ms / 1000)

/** Runs on the real engine and a test clock, and folds the events as the page does. */
const watch = Effect.fnUntraced(function* (workflow, options = {}, history = History.empty()) {
  const onEvent = (event) => History.advance(history, event)
  const running = yield* Effect.forkChild(runTest(workflow, { answer: asAsked, onEvent, ...options }))
  while (!running.pollUnsafe()) yield* TestClock.adjust("1 second")
  const { journal } = yield* Fiber.join(running)
  const { state } = history
  const rows = rowsOf(state, state.lastEventAt)
  const labelOf = (call: number) => state.calls.get(call)!.label
  const run = { history, state, rows, elapsed: state.lastEventAt - history.offset }
  const scale = { from: 0, to: run.elapsed, width: 1000 }
  return {
    history,
    journal,
    run,
    bars: barsOf(run, stripsOf([...history.bands.values()]), scale, () => true),
    barriers: history.barriers.map(({ call, aloneFrom, at }) => [labelOf(call), inSeconds(aloneFrom), inSeconds(at)]),
    marked: (mark) => [...rows.values()].filter((row) => hasMark(row, mark)).map(({ call }) => call.label),
  }
})

const twoStages = (tag: string, ...seconds: Array<number>) =>
  Stream.runDrain(
    pipeline(
      seconds,
      (n) => work("Find", `find ${tag}${n}`, n),
      (_, n) => work("Check", `check ${tag}${n}`, 2),
    ),
  )

describe("the timeline", () => {
  it.effect("marks a barrier with the call that held it, and that call as a straggler", () =>
    Effect.gen(function* () {
      const all = parallel([2, 3, 4, 30].map((n) => work("Find", `find ${n}`, n)))
      const seen = yield* watch(Effect.andThen(all, work("Sum", "sum", 1)))
      expect(seen.barriers).toEqual([["find 30", 4, 30]])
      expect(seen.marked("straggler")).toEqual(["find 30"])
    }),
  )

  it.effect("sees no barrier in a chain or inside a pipeline, but one after a pipeline", () =>
    Effect.gen(function* () {
      expect((yield* watch(Effect.all([work("A", "a", 1), work("A", "b", 1), work("B", "c", 1)]))).barriers).toEqual([])
      expect((yield* watch(twoStages("", 1, 2, 20))).barriers).toEqual([])
      const again = yield* watch(Effect.andThen(twoStages("", 1, 2, 20), twoStages("again ", 1, 2)))
      expect(again.barriers).toEqual([["find 20", 4, 22]])
    }),
  )

  it.effect("shows a failed try, the wait and the next try in one lane", () =>
    Effect.gen(function* () {
      let tries = 0
      const answer = (prompt) =>
        Effect.andThen(asAsked(prompt), ++tries === 1 ? agentError("429", "busy") : asAsked("0"))
      const { bars, marked } = yield* watch(work("A", "a", 5), { answer })
      expect(bars.map(({ look }) => look)).toEqual(["retried", "waiting", "done"])
      expect(new Set(bars.map(({ y, height }) => y + height / 2)).size).toBe(1)
      expect(marked("retried")).toEqual(["a"])
    }),
  )

  it.effect("leaves out the time between attempts, and tells reused calls from those set aside", () =>
    Effect.gen(function* () {
      const first = yield* watch(Effect.all([work("A", "kept", 2), work("A", "dropped", 3)]))
      yield* TestClock.adjust("1 day")
      const edited = Effect.all([work("A", "kept", 2), work("A", "new", 4)])
      const { history, run, bars } = yield* watch(edited, { journal: first.journal }, first.history)
      expect(history.attempts.map(({ from, reused }) => [inSeconds(from), reused])).toEqual([
        [0, 0],
        [5, 1],
      ])
      expect(inSeconds(run.elapsed)).toBe(9)
      expect(bars.map(({ row, look }) => `${row.call.label} ${look}`)).toEqual([
        "kept reused",
        "dropped unused",
        "new done",
      ])
      expect(history.spend.at(-1)).toEqual([run.elapsed, run.state.usage.usd])
    }),
  )

  it.effect("sets aside the first result of a call that ran again, even once the second is reused", () =>
    Effect.gen(function* () {
      const { journal, history } = yield* watch(work("A", "a", 2))
      yield* watch(work("A", "a", 2), { journal, rerun: ["a"] }, history)
      const { bars } = yield* watch(work("A", "a", 2), { journal }, history)
      expect(bars.map(({ look }) => look)).toEqual(["unused", "reused"])
    }),
  )

  it.effect("gives every call a bar of its own, in no more lanes than ran at once", () =>
    Effect.gen(function* () {
      const lengths = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 25 })
      const cases = fc.tuple(lengths, fc.integer({ min: 1, max: 6 }))
      for (const [seconds, concurrency] of yield* Effect.promise(() => fc.sample(cases, { seed: 1, numRuns: 20 }))) {
        const { bars, history } = yield* watch(parallel(seconds.map((n, at) => work("A", `${at}`, n))), { concurrency })
        expect(bars).toHaveLength(seconds.length)
        expect(history.bands.get("A")!.busy).toHaveLength(Math.min(concurrency, seconds.length))
        for (const bar of bars) expect(barAt(bars, bar.x + bar.width / 2, bar.y + bar.height / 2)).toBe(bar)
      }
    }),
  )
})

it("is sent the turns of a call that is at work, and those that a killed attempt ended on", () => {
  const turn = (call: number) => ({ _tag: "ToolStarted", call })
  const [start, finish] = [{ _tag: "AttemptStarted" }, { _tag: "CallFinished", call: 1 }]
  const events = [start, turn(1), start, turn(1), turn(2), finish]
  expect(withoutFinishedTurns(events as never)).toEqual(events.toSpliced(3, 1))
})
