/** A backend of your own: what it is given, the contract, and loading it from the config. */
import { agent, Workflow } from "@convoke/core"
import * as Effect from "effect/Effect"
import { join } from "node:path"
import { describe, expect, it, onTestFinished } from "vitest"
import { temporaryFolder, writeFile } from "../../../../../test-support/Files.ts"
import { runWorkflow } from "../../../src/index.ts"
import { backendContract, startMockModel } from "../../../src/testing/index.ts"
import { chat } from "./fixtures/chat.ts"

const flow = Workflow.make({ name: "one", description: "", run: () => agent("Go.") })
const runIn = (files, options) => {
  const root = temporaryFolder("own")
  for (const [path, text] of Object.entries({ "project/a.txt": "MARIGOLD", ...files }))
    writeFile(join(root, path), text)
  return runWorkflow(flow, { folder: join(root, "project"), home: root, env: {}, ...options })
}
const CONFIG = "backends:\n  mine: { module: mine.mjs }\n"
const configured = (source) => ({ ".config/convoke/config.yml": CONFIG, ".config/convoke/mine.mjs": source })

describe("one that is built on equip", () => {
  for (const { name, run } of backendContract(chat)) it(name, run)
})

it("the contract fails one that gives an answer of its own making", async () => {
  const open = () => Effect.succeed({ next: () => Effect.succeed({ text: "made up" }) })
  const make = () => Effect.succeed({ name: "chat", model: (name) => name, open })
  await expect(backendContract((url) => ({ ...chat(url), make }))[0].run()).rejects.toThrow("made up")
})

it.each([
  ["turn limit", "request.maxTurns", (request, monitor) => [{ ...request, maxTurns: Infinity }, monitor]],
  ["ceiling", "monitor.beforeTurn", (request, monitor) => [request, { ...monitor, beforeTurn: Effect.void }]],
])("the contract fails one that ignores its %s, and says what to do", async (limit, fix, without) => {
  const careless = (url) => ({
    ...chat(url),
    make: (setup) =>
      Effect.map(chat(url).make(setup), (backend) => ({
        ...backend,
        open: (...given) => backend.open(...without(...given)),
      })),
  })
  await expect(
    backendContract(careless)
      .find(({ name }) => name.endsWith(limit))
      .run(),
  ).rejects.toThrow(fix)
})

it("check judges a tool that the backend runs itself", async () => {
  const make = ({ equip }) => {
    const open = Effect.fnUntraced(function* (request, monitor) {
      const { check } = yield* equip(request, monitor)
      const verdicts = yield* Effect.forEach(["ls", "npm test", "npm publish"], (command) =>
        check("1", "Bash", { command }),
      )
      return { next: () => Effect.succeed({ text: verdicts.map((it) => `${it.allowed} ${it.writes}`).join() }) }
    })
    return Effect.succeed({ name: "chat", model: (name) => name, open })
  }
  const { value } = await runIn({}, { backends: [{ ...chat(""), make }], allow: ["Bash(npm test)"] })
  expect(value).toBe("true false,true true,false undefined")
})

it("the user's config loads one, and its text reaches onText", async () => {
  const moves = [{ tool: "Read", input: { file_path: "a.txt" } }, { text: "done" }]
  const model = await startMockModel(({ number }) => moves[number - 1])
  onTestFinished(model.close)
  const source = `import { chat } from "${join(import.meta.dirname, "fixtures/chat.ts")}"\nexport default chat("${model.url}")`
  const texts = []
  const { value } = await runIn(configured(source), { backend: "mine", onText: (text) => texts.push(text) })
  expect([value, texts]).toEqual(["done", [{ call: 1, label: "Go.", text: "done" }]])
  expect(model.requests[1].text).toContain("MARIGOLD")
})

it.each([
  [configured("export default {}"), "is not a BackendKind"],
  [configured("throw new Error('broken')"), "mine.mjs cannot be loaded: Error: broken"],
  [{ "project/.convoke/config.yml": CONFIG }, "cannot set a backend's module"],
])("a module that cannot be used is refused (%#)", async (files, why) => {
  await expect(runIn(files, { backend: "mine" })).rejects.toThrow(why)
})
