import { expect, it } from "@effect/vitest"
import { Context, Data, Effect, Fiber, Redacted, Schema } from "effect"
import { TestClock } from "effect/testing"
import { z } from "zod"
import { tool } from "../src/api/Tool.ts"
import { agent, ask, conversation } from "../src/index.ts"
import { agentError, runTest, scriptedBackend } from "../src/testing/index.ts"

const Crm = Context.Service("Crm")
class NoCustomer extends Data.TaggedError("NoCustomer") {}
const spec = { description: "Finds a customer", input: Schema.Struct({ id: Schema.Int }), readOnly: true }
const lookUp = tool("lookUp", { ...spec, run: ({ id }) => Crm.use((crm) => crm.find(id)) })
const crm = { find: (id) => (id === 1 ? Effect.succeed({ name: "Ada" }) : Effect.fail(new NoCustomer({ id }))) }
const refund = tool("refund", { description: "Pays back", input: z.int(), run: () => Effect.void })
const using = (name, input) => (_, turn) => Effect.map(turn.use(name, input), (it) => `${it.failed} ${it.output}`)
const png = (text) => ({ name: "a.png", data: Buffer.from(`\x89PNG${text}`, "latin1") })

it.effect.each([
  ["lookUp", { id: 1 }, /^false {"name":"Ada"}$/],
  ["lookUp", { id: 2 }, /^true NoCustomer {"id":2}$/],
  ["lookUp", { id: "x" }, /^true The input of lookUp is not valid/],
  ["refund", { value: 5 }, /^false Done/],
  ["Bash", {}, /^true This agent has no Bash/],
])("a use of %j gives the model its result", ([name, input, expected]) =>
  Effect.gen(function* () {
    const flow = agent("Help", { tools: [lookUp, refund] }).pipe(Effect.provideService(Crm, crm))
    const { value, journal } = yield* runTest(flow, { answer: using(name, input) })
    expect(value).toMatch(expected)
    expect(journal.events.find(({ _tag }) => _tag === "CallFinished").writes).toBe(name === "refund")
  }),
)

it.effect.each([
  [{ tools: ["lookUp"] }, 'there is no tool "lookUp"'],
  [{ tools: { lookUp } }, "must be a list"],
  [{ tools: [undefined] }, "must be a list"],
  [{ tools: [lookUp, lookUp] }, "two tools named lookUp"],
  [{ tools: [refund], readOnly: true }, "its tool refund is not"],
  [{ tools: [lookUp] }, "cannot give an agent tools of your own"],
  [{ files: [png("")] }, "takes no image or PDF"],
  [{ files: [png("x".repeat(4e6))] }, "over the limit of 3.75 MB"],
  [{ files: [{ name: "a.zip", data: new Uint8Array([80, 75, 0]) }] }, '"a.zip" is not PNG'],
  [{ files: ["a.png"] }, "must be { name, data }"],
])("a call that cannot be met is refused unpaid (%#)", ([options, why]) =>
  Effect.gen(function* () {
    const backend = { ...scriptedBackend(() => ""), takesCustomTools: false, takesMedia: false }
    const { error, prompts } = yield* runTest(agent("Help", options), { backend })
    expect([error, prompts]).toEqual([expect.stringContaining(why), []])
  }),
)

const cycle = { id: 1 }
cycle.self = cycle

it.effect.each([
  [
    () => Effect.succeed({ tags: new Set(["a"]), key: Redacted.make("k") }),
    /^false {"tags":\["a"\],"key":"<redacted>"}$/,
    0,
  ],
  [() => Effect.succeed(cycle), /^false {"id":1}$/, 0],
  [() => Effect.fail(new NoCustomer({ id: 1, request: { key: "k" } })), /^true NoCustomer {"id":1}$/, 0],
  [() => JSON.parse("{"), /^true SyntaxError/, 1],
  [() => Promise.reject(new Error("late")), /^true Error: late$/, 0],
  [async () => ({ id: 1 }), /^false {"id":1}$/, 0],
])("the model gets all that a tool gives, and a bug in one is a warning (%#)", ([run, expected, bugs]) =>
  Effect.gen(function* () {
    const flow = agent("Help", { tools: [tool("lookUp", { ...spec, run })] })
    const { value, warnings } = yield* runTest(flow, { answer: using("lookUp", { id: 1 }) })
    expect([value, warnings.length]).toEqual([expect.stringMatching(expected), bugs])
  }),
)

it.effect("a resume reuses an answer only with the same tools, files and instructions", () =>
  Effect.gen(function* () {
    const options = { tools: [lookUp], files: [png("1")], instructions: "Be brief" }
    const paidAfter = Effect.fnUntraced(function* (change) {
      const { journal } = yield* runTest(agent("Help", options))
      return (yield* runTest(agent("Help", { ...options, ...change }), { journal })).prompts.length
    })
    const like = (more) => ({ tools: [tool("lookUp", { ...spec, run: () => Effect.void, ...more })] })
    const changes = [like({}), like({ description: "Other" }), { files: [png("2")] }, { instructions: "Be kind" }]
    expect(yield* Effect.forEach(changes, paidAfter)).toEqual([0, 1, 1, 1])
  }),
)

it.effect("a conversation keeps the images of its answered sends, and quotes text", () =>
  Effect.gen(function* () {
    const flow = Effect.gen(function* () {
      const chat = yield* conversation({ files: [png("1")] })
      yield* chat.send("one")
      yield* Effect.ignore(chat.send("fail", { files: [png("2")] }))
      yield* chat.send("three", { files: [png("3"), { name: "log", data: Buffer.from("\ufeffdisk full") }] })
    })
    const answer = (prompt) => (prompt.startsWith("fail") ? agentError("400") : "ok")
    const { requests, prompts } = yield* runTest(flow, { answer })
    expect(requests.map(({ media }) => media.map(({ data }) => atob(data).at(-1)).join(""))).toEqual(["1", "12", "13"])
    expect(prompts[2]).toMatch(/"log":\n<data.*>\ndisk full\n/)
  }),
)

it.effect("a test answers questions, and one with no fitting reply suspends the run", () =>
  Effect.gen(function* () {
    const flow = ask("Refund?", { schema: Schema.Boolean })
    const first = yield* runTest(flow, { reply: () => "perhaps" })
    expect(first).toMatchObject({ status: "suspended", questions: ["Refund?"] })
    expect((yield* runTest(flow, { journal: first.journal, reply: () => true })).value).toBe(true)
  }),
)

it.effect("one move of the TestClock passes retries, timers and a question's timeout", () =>
  Effect.gen(function* () {
    let tries = 0
    const answer = () => (++tries < 3 ? agentError("429", "busy") : "ok")
    const flow = Effect.gen(function* () {
      for (const day of [1, 2]) yield* Effect.andThen(agent(`Day ${day}`), Effect.sleep("1 day"))
      yield* Effect.timeoutOption(ask("Still there?"), "1 day")
      return yield* Effect.clockWith((clock) => clock.currentTimeMillis)
    })
    const run = yield* Effect.forkChild(runTest(flow, { answer }))
    yield* TestClock.adjust("4 days")
    expect(Math.floor((yield* Fiber.join(run)).value / 86_400_000)).toBe(3)
  }),
)

it.effect("a sleep ends when the TestClock has moved by just that much", () =>
  Effect.gen(function* () {
    const run = yield* Effect.forkChild(runTest(Effect.andThen(agent("Start"), Effect.sleep("1 day"))))
    yield* TestClock.adjust("1 day")
    expect((yield* Fiber.join(run)).status).toBe("completed")
  }),
)
