/** Many runs in one long-lived program. */
import { agent, ask, step, tool, Workflow } from "@convoke/core"
import { agentError, scriptedBackend } from "@convoke/core/testing"
import { Deferred, Effect, Fiber, Schema, Stream } from "effect"
import { execFileSync } from "node:child_process"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, vi } from "vitest"
import { layer, Runs, runWorkflow } from "../../src/index.ts"
import { scratch } from "../frontends/script/Harness.ts"

const make = (run, name = "flow") => Workflow.make({ name, description: "", run })
const finish = (opening) => Effect.scoped(Effect.flatMap(opening, (run) => run.finish))
const placeIn = ({ root }, script = () => "done", more = {}) => ({
  folder: root,
  home: root,
  env: { CONVOKE_HOME: join(root, "state") },
  backends: [{ ...scriptedBackend(script), ...more }],
})
const hosted = (options, body) =>
  Runs.use(Effect.fnUntraced(body)).pipe(Effect.scoped, Effect.provide(layer(options)), Effect.runPromise)
const ids = (runs, workflow) => Effect.map(runs.resumable(workflow), (all) => all.map(({ run }) => run))

it("follow waits for an attempt that has yet to store anything", () =>
  hosted(placeIn(scratch()), function* (runs) {
    const flow = make(() => agent("Hi"))
    const followed = Effect.fnUntraced(function* (opening) {
      const run = yield* opening
      const following = yield* Effect.forkChild(Stream.runCollect(runs.follow(run.id)))
      yield* Effect.delay(run.finish, 30)
      return (yield* Fiber.join(following)).filter(({ _tag }) => _tag === "AttemptEnded").length
    }, Effect.scoped)
    expect(yield* followed(runs.start(flow))).toBe(1)
    expect(yield* followed(runs.resume("last", { workflow: flow }))).toBe(2)
    const { id } = yield* Effect.scoped(runs.start(flow))
    expect(yield* Stream.runCollect(runs.follow(id))).toEqual([])
  }))

it("finish runs an attempt once, and only in its scope", () => {
  let calls = 0
  const script = (prompt) => (calls++, prompt === "Hang" ? Effect.never : "done")
  return hosted(placeIn(scratch(), script), function* (runs) {
    const flow = make(agent)
    const run = yield* runs.start(flow, { args: "Hi" })
    const reports = [...(yield* Effect.all([run.finish, run.finish], { concurrency: 2 })), yield* run.finish]
    expect([reports.map(({ status, value }) => `${status} ${value}`), calls]).toEqual([
      Array(3).fill("completed done"),
      1,
    ])

    const closed = yield* Effect.scoped(runs.start(flow, { args: "Hi" }))
    expect(String(yield* Effect.exit(closed.finish))).toContain("same Effect.scoped")

    const waiting = yield* Effect.gen(function* () {
      const fiber = yield* Effect.forkDetach((yield* runs.start(flow, { args: "Hang" })).finish)
      yield* Effect.promise(() => vi.waitUntil(() => calls === 2, 20_000))
      return fiber
    }).pipe(Effect.scoped)
    expect((yield* Fiber.join(waiting)).status).toBe("interrupted")
  })
})

it("a listener that fails costs one warning, and no work", async () => {
  using warned = vi.spyOn(process, "emitWarning").mockImplementation(() => {})
  const listeners = { onEvent: () => JSON.parse("{"), onText: () => Promise.reject(new Error("socket closed")) }
  const flow = make(() => Effect.all([agent("a"), agent("b")]))
  const script = (_, { monitor }) => (monitor.streamed("do"), "done")
  expect((await runWorkflow(flow, { ...placeIn(scratch(), script), ...listeners })).status).toBe("completed")
  expect(warned.mock.calls.map(([text]) => text).filter((text) => text.startsWith("on"))).toEqual([
    expect.stringMatching(/^onEvent failed.*SyntaxError/),
    expect.stringMatching(/^onText failed.*socket closed/),
  ])
})

it("a bad limit is refused when its layer is built, and a misspelt one when its run starts", async () => {
  const place = placeIn(scratch())
  await expect(hosted({ ...place, concurrency: 0 }, function* () {})).rejects.toThrow("concurrency: Expected")
  await expect(runWorkflow(make(agent), { ...place, readonly: true })).rejects.toThrow('Did you mean "readOnly"?')
})

it("a run is resumed only with a workflow of its name", async () => {
  const place = placeIn(scratch())
  const { run } = await runWorkflow(
    make(() => agent("Hi")),
    place,
  )
  const other = make(() => agent("Hi"), "other")
  await expect(runWorkflow(other, { ...place, resume: run })).rejects.toThrow('is of the workflow "flow"')
  expect((await runWorkflow(other, { ...place, resume: run, fork: true })).agents.cached).toBe(1)
})

it("a key gives one run, to starts at once, in other layers and later", async () => {
  let calls = 0
  const place = placeIn(
    scratch(),
    (prompt) => (calls++, prompt === "Bad" ? agentError("no") : Effect.delay(Effect.succeed("ok"), 50)),
  )
  const flow = make(() => Effect.as(Effect.all([agent("Hi"), Effect.ignore(agent("Bad"))]), new Date(5)))
  const start = (more) => runWorkflow(flow, { ...place, key: "a", args: { n: 1, m: 2 }, ...more })
  const all = [...(await Promise.all([start(), start(), start()])), await start({ args: { m: 2, n: 1 } })]
  for (const report of all) expect(report).toMatchObject({ run: all[0].run, status: "partial", value: new Date(5) })
  expect(calls).toBe(2)
  await expect(start({ args: { n: 2 } })).rejects.toThrow("other args")
  await expect(start({ key: "" })).rejects.toThrow("not empty")
  for (const more of [{ key: "b" }, { dryRun: true }]) expect((await start(more)).run).not.toBe(all[0].run)
})

it("a run that was cut short is found and goes on with its steps' keys, unless a person stopped it", () =>
  hosted(placeIn(scratch()), function* (runs) {
    const keys = []
    let reached
    const flow = make(() =>
      step(
        "pay",
        (key) => (keys.push(key), reached ? Effect.andThen(Deferred.succeed(reached, 0), Effect.never) : Effect.void),
      ),
    )
    const cut = Effect.fnUntraced(function* (key, end) {
      reached = Deferred.makeUnsafe()
      const run = yield* runs.start(flow, { key })
      const running = yield* Effect.forkChild(run.finish)
      yield* Deferred.await(reached)
      expect(yield* ids(runs, flow)).not.toContain(run.id)
      yield* end(running, run.id)
      return run.id
    }, Effect.scoped)
    const id = yield* cut("a", Fiber.interrupt)
    yield* cut("b", (running, stopped) => Effect.andThen(runs.control(stopped, { _tag: "Stop" }), Fiber.await(running)))
    reached = undefined
    expect([yield* ids(runs, flow), yield* ids(runs, { name: "other" })]).toEqual([[id], []])
    yield* finish(runs.resume(id, { workflow: flow, fork: true }))
    expect((yield* finish(runs.start(flow, { key: "a" }))).status).toBe("completed")
    expect((yield* finish(runs.start(flow, { key: "b" }))).status).toBe("interrupted")
    expect(keys.map((key) => key === keys[0])).toEqual([true, false, true, true])
    expect(yield* ids(runs, flow)).toEqual([])
  }))

it("a waiting run can go on once it has an answer or its deadline has passed, and a late answer is refused", () =>
  hosted(placeIn(scratch()), function* (runs) {
    const flow = make((timeoutMs) => ask("Ship?", { schema: Schema.Boolean, timeoutMs }))
    const open = (args) => finish(runs.start(flow, { args }))
    const [answered, , late] = [yield* open(86_400_000), yield* open(86_400_000), yield* open(3000)]
    yield* runs.answer(answered.run, "true")
    yield* Effect.sleep(Date.parse(late.questions[0].deadline) - Date.now() + 5)
    expect(yield* ids(runs, flow)).toEqual([answered.run, late.run])
    expect((yield* Effect.flip(runs.answer(late.run, "true"))).message).toContain("closed at")
    for (const [{ run }, value] of [
      [answered, true],
      [late, undefined],
    ])
      expect(yield* finish(runs.resume(run, { workflow: flow }))).toMatchObject({ status: "completed", value })
    expect(yield* ids(runs, flow)).toEqual([])
  }))

it("a script's question gives null at its deadline", async () => {
  const place = placeIn(scratch())
  const body =
    "export const meta = { name: 'a', description: 'b' }\nreturn [await convoke.ask('Ship?', { timeoutMs: 20 }) === null]"
  writeFileSync(join(place.folder, "flow.js"), body)
  expect((await runWorkflow("flow.js", { ...place, answersQuestions: true })).result).toEqual([true])
})

it.each([
  ["the layer's limit", { concurrency: 3 }, {}, 3],
  ["the default limit", {}, {}, 16],
  ["a backend's own limit", {}, { concurrency: 4 }, 4],
])("runs share %s", (_, options, backend, limit) => {
  let [active, peak] = [0, 0]
  const full = Deferred.makeUnsafe()
  const script = Effect.fnUntraced(function* () {
    if ((peak = Math.max(peak, ++active)) === limit) yield* Effect.delay(Deferred.succeed(full, 0), 100)
    yield* Deferred.await(full)
    return String(active--)
  })
  return hosted({ ...placeIn(scratch(), script, backend), ...options }, function* (runs) {
    const flow = make(() => Effect.all([agent("A"), agent("B")], { concurrency: 2 }))
    const all = yield* Effect.all(Array(12).fill(finish(runs.start(flow, { concurrency: 2 }))), { concurrency: 12 })
    expect([peak, ...new Set(all.map(({ status }) => status))]).toEqual([limit, "completed"])
  })
})

it("a refusal in one run narrows the next", () => {
  let [active, peak, isRefused] = [0, 0, false]
  const script = Effect.fnUntraced(function* (prompt) {
    if (prompt === "First") return isRefused ? "ok" : ((isRefused = true), yield* agentError("429", "busy"))
    peak = Math.max(peak, ++active)
    yield* Effect.sleep(20)
    return String(active--)
  })
  return hosted(placeIn(scratch(), script), function* (runs) {
    yield* finish(runs.start(make(() => agent("First"))))
    yield* finish(runs.start(make(() => Effect.all(Array(6).fill(agent("Next")), { concurrency: 6 }))))
    expect(peak).toBeLessThan(6)
  })
})

it("a tool can start a run while its agent holds the only place", () => {
  const script = (prompt, turn) => (prompt === "Outer" ? Effect.map(turn.use("sub"), ({ output }) => output) : "inner")
  return hosted({ ...placeIn(scratch(), script), concurrency: 1 }, function* (runs) {
    const run = () => Effect.map(finish(runs.start(make(() => agent("Inner")))), ({ value }) => value)
    const sub = tool("sub", { description: "Delegates", input: Schema.Struct({}), run })
    expect((yield* finish(runs.start(make(() => agent("Outer", { tools: [sub] }))))).value).toBe("inner")
  })
})

it("an embedded resume loads edited imports, and leaves the other modules as they are", () => {
  const { root } = scratch()
  const [core, runtime, effect] = ["@convoke/core", "../../src/index.ts", "effect/Effect"].map((name) =>
    JSON.stringify(import.meta.resolve(name)),
  )
  const files = {
    "state.mjs": "export const loads = (globalThis.loads = (globalThis.loads ?? 0) + 1)",
    "middle.mjs": 'export { word } from "./word.mjs"',
    "word.mjs": 'export const word = "one"',
    "flow.mts": `import { Workflow } from ${core}; import * as Effect from ${effect}
      import { word } from "./middle.mjs"; import { loads } from "./state.mjs"
      export default Workflow.make({ name: "a", description: "", run: () => Effect.succeed(word + loads) })`,
    "host.mjs": `import { runWorkflow } from ${runtime}; import { writeFileSync } from "node:fs"
      const run = (resume) => runWorkflow("flow.mts", { dryRun: true, resume }).then((it) => (console.log(it.value), it.run), () => console.log("refused"))
      const id = await run()
      for (const [file, text] of [["word", 'export const word = "two"'], ["word", 'export * from "./new.mjs"'], ["new", 'export const word = "three"']]) {
        writeFileSync(file + ".mjs", text)
        await run(id)
      }`,
  }
  for (const [name, text] of Object.entries(files)) writeFileSync(join(root, name), text)
  const printed = execFileSync(process.execPath, ["host.mjs"], { cwd: root, env: { HOME: root }, encoding: "utf8" })
  expect(printed).toBe("one1\ntwo1\nrefused\nthree1\n")
})
