import { expect, it } from "@effect/vitest"
import { Effect, Fiber, Schema } from "effect"
import { TestClock } from "effect/testing"
import { ask, parallel, step } from "../src/index.ts"
import { memoryJournal, runTest } from "../src/testing/index.ts"

class Declined extends Schema.TaggedError()("Declined", { code: Schema.Int }) {}
const charge = (work) => step("charge", work, { error: Declined })

it.effect("a declared error is the same on a resume, and is no problem once it is handled", () =>
  Effect.gen(function* () {
    let tries = 0
    const failing = charge(Effect.suspend(() => Effect.fail(new Declined({ code: ++tries }))))
    const flow = Effect.catchTag(failing, "Declined", (error) =>
      Effect.succeed([error instanceof Declined, error.code]),
    )
    const first = yield* runTest(flow)
    for (const run of [first, yield* runTest(flow, { journal: first.journal })])
      expect(run).toMatchObject({ status: "completed", value: [true, 1] })

    expect((yield* runTest(parallel([failing]))).status).toBe("partial")
    const failed = yield* runTest(failing)
    expect(failed.status).toBe("failed")
    expect((yield* runTest(charge(Effect.void), { journal: failed.journal })).status).toBe("completed")
  }),
)

it.effect.each([
  [Effect.fail("other"), "other"],
  [Effect.die(new Declined({ code: 1 })), 'Declined {"code":1}'],
  [Effect.tryPromise(() => Promise.reject(new Error("refused"))), "Error: refused"],
  [
    Effect.promise(() => Promise.reject(new TypeError("fetch failed", { cause: new Error("ECONNRESET") }))),
    "TypeError: fetch failed, caused by Error: ECONNRESET",
  ],
])("any other failure is a StepFailed that names its cause (%#)", ([work, detail]) =>
  Effect.gen(function* () {
    expect((yield* runTest(Effect.flip(charge(work)))).value).toMatchObject({ _tag: "StepFailed", detail })
  }),
)

it.effect("a step's key is the same after a kill at any point, and differs from its equals'", () =>
  Effect.gen(function* () {
    const keys = []
    // The third overtakes the second.
    const send = step("send", (key) =>
      Effect.asVoid(Effect.repeat(Effect.yieldNow, { times: keys.push(key) === 2 ? 50 : 0 })),
    )
    const flow = Effect.all([send, parallel([send, send]), send])
    const { journal } = yield* runTest(flow)
    const first = keys.splice(0)
    expect(new Set(first).size).toBe(4)
    for (let kept = 1; kept < journal.events.length; kept++) {
      const events = journal.events.slice(0, kept)
      yield* runTest(flow, { journal: memoryJournal(events) })
      const finished = events.flatMap(({ _tag, call }) => (_tag === "CallFinished" ? call : []))
      expect(new Set(keys.splice(0))).toEqual(new Set(first.filter((_, at) => !finished.includes(at + 1))))
    }
    yield* runTest(flow, { journal, rerun: ["4"] })
    expect(keys).toHaveLength(1)
    expect(first).not.toContain(keys[0])
  }),
)

it.effect("a retry, by the workflow or a resume, keeps the key", () =>
  Effect.gen(function* () {
    const keys = []
    const flow = Effect.retry(
      step("send", (key) => (keys.push(key), Effect.fail("down"))),
      { times: 1 },
    )
    yield* runTest(flow, { journal: (yield* runTest(flow)).journal })
    expect(keys).toEqual(Array(4).fill(keys[0]))
  }),
)

it.effect("a question's deadline runs from its first asking, and stands once it has passed", () =>
  Effect.gen(function* () {
    const flow = ask("Ship?", { timeoutMs: 3 * 86_400_000 })
    const journal = memoryJournal()
    const after = Effect.fnUntraced(function* (time, options) {
      yield* TestClock.adjust(time)
      return yield* Fiber.join(yield* Effect.forkChild(runTest(flow, { journal, ...options })))
    })
    expect((yield* after(0)).status).toBe("suspended")
    expect((yield* after("2 days")).status).toBe("suspended")
    const expired = { status: "completed", value: undefined, warnings: ['Nobody answered "Ship?" in time.'] }
    expect(yield* after("1 day")).toMatchObject(expired)
    expect(yield* after(0, { reply: () => "yes" })).toMatchObject(expired)
    expect((yield* after(0, { reply: () => "yes", rerun: ["1"] })).value).toBe("yes")
    expect((yield* runTest(ask("Ship?", { timeoutMs: Number.NaN }))).error).toContain("timeoutMs")
  }),
)
