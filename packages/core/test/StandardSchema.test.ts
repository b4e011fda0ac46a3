import { describe, expect, it } from "@effect/vitest"
import { toStandardJsonSchema } from "@valibot/to-json-schema"
import { type } from "arktype"
import * as Effect from "effect/Effect"
import * as v from "valibot"
import { z } from "zod"
import { agent, step, Workflow } from "../src/index.ts"
import { runTest } from "../src/testing/index.ts"

/** Each takes `{ id, tags: "a,b" }`, and gives the tags as a list. */
const split = (text) => text.split(",")
const TICKETS = {
  zod: z.object({ id: z.int(), tags: z.string().transform(split) }),
  valibot: toStandardJsonSchema(
    v.object({ id: v.pipe(v.number(), v.integer()), tags: v.pipe(v.string(), v.transform(split)) }),
  ),
  arktype: type({ id: "number.integer", tags: type("string").pipe(split) }),
}
const [given, decoded] = [
  { id: 7, tags: "a,b" },
  { id: 7, tags: ["a", "b"] },
]

describe.each(Object.entries(TICKETS))("a schema of %s", (_, schema) => {
  it.live("is shown to the model, sends a misfit back, and decodes a reused answer alike", () =>
    Effect.gen(function* () {
      const corrections = []
      const answer = (_, { correction }) => (correction ? (corrections.push(correction), given) : { ...given, id: "x" })
      const first = yield* runTest(agent("Sort it", { schema }), { answer })
      expect(first.value).toEqual(decoded)
      expect(first.requests[0].schema).toMatchObject({
        properties: { id: { type: "integer" }, tags: { type: "string" } },
      })
      expect(corrections).toEqual([expect.stringContaining("id: ")])
      const second = yield* runTest(agent("Sort it", { schema }), { journal: first.journal })
      expect(second).toMatchObject({ value: decoded, prompts: [] })
    }),
  )

  it.live("checks args and a step's value", () =>
    Effect.gen(function* () {
      const run = (args) => Effect.all([Effect.succeed(args), step("load", Effect.succeed(given), { schema })])
      const flow = Workflow.make({ name: "w", description: "", args: schema, run })
      expect((yield* runTest(flow, { args: given })).value).toEqual([decoded, decoded])
      expect((yield* Effect.flip(runTest(flow, { args: { id: 7 } }))).message).toContain("tags: ")
      const misfit = yield* runTest(step("load", Effect.succeed({ id: 1.5, tags: "" }), { schema }))
      expect(misfit.error).toMatch(/does not fit its schema.*id: /)
    }),
  )
})

const limit = z.number().default(100)

it.live.each([
  [z.object({ limit }), { limt: 2 }, "limt: Unknown key"],
  [v.object({ all: v.array(v.object({})) }), { all: [{}, { x: null }] }, "all.1.x: Unknown key"],
  [z.looseObject({ limit }), { more: 2 }, "completed"],
  [z.object({ limit }), { limit: 2, more: undefined }, "completed"],
  [z.object({ limit }).transform((it) => ({ most: it.limit })), { limit: 100 }, "completed"],
  [z.object({ body: z.unknown() }).transform((it) => ({ payload: it.body })), { body: 1 }, "completed"],
])("args are refused only for a key that their schema ignores (%#)", ([schema, args, expected]) =>
  runTest(Workflow.make({ name: "w", description: "", args: schema, run: Effect.succeed }), { args }).pipe(
    Effect.match({ onSuccess: ({ status }) => status, onFailure: ({ message }) => message }),
    Effect.map((outcome) => expect(outcome).toContain(expected)),
  ),
)

it.live("a throw inside a library is reported at the user's line", () =>
  Effect.map(runTest(Effect.sync(() => z.toJSONSchema(z.date()))), ({ error }) =>
    expect(error).toMatch(/^\S*StandardSchema.test.ts:\d+: /),
  ),
)

it.live.each([
  [z.date(), "only what JSON can hold"],
  [v.string(), "toStandardJsonSchema"],
  [z.string().refine(async () => true), "asynchronous"],
  [{ type: "string" }, "not a schema"],
])("a schema that cannot be used says why (%#)", ([schema, why]) =>
  Effect.map(runTest(agent("Go", { schema })), ({ error }) => expect(error).toContain(why)),
)
