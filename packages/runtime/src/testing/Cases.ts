/** What every backend must do, whoever wrote it. */
import { agent, type AnySchema } from "@convoke/core"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import assert from "node:assert/strict"
import { schemaCompiler } from "../frontends/script/JsonSchema.ts"
import { type Move, TOKENS } from "./MockModel.ts"
import type { Subject } from "./Subject.ts"

interface Case {
  readonly name: string
  /** An ACP agent has tools of its own, and does not say when a reply was cut. */
  readonly needsLentTools?: boolean
  readonly check: (subject: Subject) => Promise<void>
}

const compile = schemaCompiler()
const schemaOf = (json: object): AnySchema<unknown> => Result.getOrThrow(compile(JSON.stringify(json)))
const object = (properties: object, required: ReadonlyArray<string> = Object.keys(properties)): object => ({
  type: "object",
  properties,
  required,
})
const [number, string] = [{ type: "number" }, { type: "string" }]
const tree = object({ children: { type: "array", items: { $ref: "#/$defs/tree" } } }, [])

/** A schema, an answer that fits, and that answer as the model gives it if it differs. */
const SHAPES: ReadonlyArray<readonly [schema: object, answer: unknown, given?: unknown]> = [
  [object({ n: number, note: string }, ["n"]), { n: 1 }],
  [
    { ...object({ n: number }), additionalProperties: string },
    { n: 1, extra: "kept" },
  ],
  [object({ any: { type: "object" } }), { any: { deep: [null] } }],
  [{ type: "array", items: object({ n: number }) }, [{ n: 1 }], { value: [{ n: 1 }] }],
  [{ anyOf: [number, { enum: ["none"] }] }, "none", { value: "none" }],
  [{ ...object({ top: { $ref: "#/$defs/tree" } }), $defs: { tree } }, { top: { children: [{}] } }],
]

/** The project that the cases need. Its rules must deny `Read(secret.txt)`. */
export const FILES = {
  "AGENTS.md": "The project's motto is PERIWINKLE.",
  "notes.txt": "MARIGOLD",
  "secret.txt": "NIGHTSHADE",
  "app/.env": "PASSWORD=HEMLOCK",
  "app/draft.txt": "PASSWORD is unset",
}

const DONE: Move = { text: "done" }
const bash = (command: string): Move => ({ tool: "Bash", input: { command, description: "A command" } })
const read = (file: string): Move => ({ tool: "Read", input: { file_path: file } })
const write = (file: string): Move => ({ tool: "Write", input: { file_path: file, content: "new" } })

const assertHas = (text: string | undefined, ...parts: ReadonlyArray<string>): void => {
  for (const part of parts) assert.ok(text?.includes(part), `Expected "${part}" in: ${text?.slice(-2000)}`)
}

const takesNoAnswer = (end: "cut" | "blocked"): Case => ({
  name: `takes no ${end} reply for an answer`,
  needsLentTools: end === "cut",
  check: async ({ ask }) => {
    const { value, problems } = await ask([{ text: "Half of", end }])
    assert.deepEqual([value, problems.length], [undefined, 1])
  },
})

export const CASES: ReadonlyArray<Case> = [
  {
    name: "gives text, counts its tokens, and sends the prompt as written",
    check: async ({ ask }) => {
      const prompt = "/init then read @notes.txt and $imagegen, café ☕"
      const agentType = { name: "poet", instructions: "Answer as a SONNETEER." }
      const { value, requests, events } = await ask([{ text: "429: naïve ☕" }], { prompt, agentType })
      assert.deepEqual([value, requests.length], ["429: naïve ☕", 1])
      const sent = JSON.stringify(requests[0]!.body)
      assertHas(sent, prompt, "SONNETEER", "PERIWINKLE")
      assert.doesNotMatch(sent, /MARIGOLD|<name>imagegen/)
      const total = (field: keyof typeof TOKENS): number =>
        events("TokensUsed").reduce((sum, { usage }) => sum + usage[field], 0)
      assert.deepEqual({ input: total("input"), cacheRead: total("cacheRead"), output: total("output") }, TOKENS)
    },
  },
  {
    name: "answers in each shape of schema, with agents that run at once kept apart",
    check: async ({ run }) => {
      const calls = SHAPES.map(([schema], index) => agent(`Shape-${index}.`, { schema: schemaOf(schema) }))
      const { value, requests } = await run(Effect.all(calls, { concurrency: 3 }), ({ text }) => {
        const [, answer, given = answer] = SHAPES[Number(/Shape-(\d)/.exec(text)?.[1])]!
        return { json: given }
      })
      assert.deepEqual(
        structuredClone(value),
        SHAPES.map(([, answer]) => answer),
      )
      assert.deepEqual(
        requests.map(({ text }) => new Set(text.match(/Shape-\d/g)).size),
        SHAPES.map(() => 1),
      )
    },
  },
  {
    name: "repairs an answer in the same conversation",
    check: async ({ ask }) => {
      const schema = schemaOf(object({ count: { type: "integer", minimum: 5 } }))
      const { value, requests } = await ask([{ json: { count: -777 } }, { json: { count: 5 } }], { schema })
      assert.deepEqual([structuredClone(value), requests.length], [{ count: 5 }, 2])
      assertHas(requests[1]!.text, "-777")
    },
  },
  {
    name: "reports a write, and a command that no rule allows",
    needsLentTools: true,
    check: async ({ ask, path, read: textOf }) => {
      const { events } = await ask([write(path("new.txt")), bash(`node -e "fs.writeFileSync('ran.txt', '')"`), DONE])
      assert.deepEqual([textOf("new.txt"), textOf("ran.txt")], ["new", undefined])
      assert.deepEqual(
        [events("ToolStarted")[0]?.writes, events("ToolDenied").map(({ tool }) => tool)],
        [true, ["Bash"]],
      )
    },
  },
  {
    name: "keeps to read-only and to deny rules, and counts every request",
    needsLentTools: true,
    check: async ({ ask, path, read: textOf }) => {
      const moves = [
        write(path("no.txt")),
        bash("touch no.txt"),
        read(path("secret.txt")),
        read(path("notes.txt")),
        DONE,
      ]
      const { value, requests, events } = await ask(moves, { readOnly: true })
      assert.deepEqual([value, textOf("no.txt")], ["done", undefined])
      assertHas(requests.at(-1)!.text, "MARIGOLD")
      assert.doesNotMatch(requests.at(-1)!.text, /NIGHTSHADE/)
      assert.equal(
        events("TokensUsed").reduce((sum, { usage }) => sum + usage.output, 0),
        5 * TOKENS.output,
      )
    },
  },
  {
    name: "has only the tools that the call lists, and stops at the turn limit",
    needsLentTools: true,
    check: async ({ ask, path }) => {
      const { problems, requests } = await ask([read(path("notes.txt"))], { tools: ["Read"] }, { maxTurns: 2 })
      // Two CLIs always offer one more, which can do nothing.
      assert.deepEqual(
        requests[0]!.tools.filter((tool) => !/Read$|^apply_patch$|Placeholder$/.test(tool)),
        [],
      )
      assert.equal(requests.length, 2, `It made ${requests.length} requests. Keep to request.maxTurns, which is 2.`)
      assertHas(problems.join(), "2 turns")
    },
  },
  {
    name: "stops at a ceiling",
    needsLentTools: true,
    check: async ({ ask, path }) => {
      const { value, requests } = await ask([read(path("notes.txt"))], {}, { budget: TOKENS.output })
      assert.equal(
        value,
        undefined,
        `It made ${requests.length} requests. Run monitor.beforeTurn before each but the first.`,
      )
    },
  },
  {
    name: "replaces no file unread, and gets no secret",
    needsLentTools: true,
    check: async ({ ask, path }) => {
      const moves = [write(path("app/draft.txt")), read(path("app/.env")), bash("grep -r PASSWORD app"), DONE]
      const { requests } = await ask(moves, { prompt: "See @app/.env" })
      const sent = JSON.stringify(requests.at(-1)!.body)
      assertHas(sent, "Read it first", "Read(./app/.env)", "PASSWORD is unset")
      assert.doesNotMatch(sent, /HEMLOCK/)
    },
  },
  {
    name: "waits out a 429",
    check: async ({ ask }) => assert.equal((await ask([{ error: "busy" }, DONE])).value, "done"),
  },
  {
    name: "suspends the run on a bad login",
    check: async ({ ask }) => {
      const { status, error } = await ask([{ error: "login" }])
      assert.equal(status, "suspended")
      assertHas(error, "refused the login")
    },
  },
  takesNoAnswer("cut"),
  takesNoAnswer("blocked"),
]
