import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { acpGate } from "../../../src/backends/acp/AcpGate.ts"
import { makeProject } from "../../permissions/Project.ts"

it.effect("an ACP agent that asks gets no secret, and replaces a file only after reading it", () =>
  Effect.gen(function* () {
    const { asker, path } = makeProject({ ".env": "A=1\n" })
    const monitor = {
      mayUse: () => Effect.succeed(false),
      toolStarted: () => Effect.void,
      toolEnded: () => {},
      denied: () => {},
    }
    const gate = yield* acpGate({
      asker: asker(),
      tools: [{ name: "find" }],
      monitor,
      beforeTool: Effect.void,
      replied: () => Effect.void,
    })
    let id = 0
    const asks = (kind, rawInput) => gate.permits({ toolCallId: `${id++}`, kind, rawInput })
    expect(yield* asks("read", { path: ".env" })).toBe(false)
    expect(yield* asks("search", { path: "." })).toBe(false)
    expect(yield* asks("execute", { command: "grep -r A ." })).toBe(false)
    expect(yield* asks("search", { path: "src" })).toBe(true)

    const titled = (toolCallId, title, kind = "other") => gate.permits({ toolCallId, kind, title })
    expect(yield* titled("lent", "mcp__convoke__find")).toBe(true)
    expect(yield* titled("command", "convoke_find", "execute")).toBe(false)
    expect([yield* titled("renamed", "task"), yield* titled("renamed", "convoke_find")]).toEqual([false, false])

    const file = { filePath: path("a.txt") }
    expect(yield* asks("edit", { ...file, content: "new" })).toBe(false)
    expect(yield* asks("delete", file)).toBe(false)
    yield* gate.onTool({ toolCallId: "unasked", kind: "read", rawInput: file, status: "completed" })
    expect(yield* asks("edit", { ...file, content: "new" })).toBe(true)
  }),
)
