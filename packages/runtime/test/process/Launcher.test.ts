import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { allEnded } from "../../../../test-support/Processes.ts"
import { makeLauncher } from "../../src/process/Launcher.ts"

const launcher = makeLauncher({ PATH: "/usr/bin:/bin" })
const SHELL_ID = ["sh", "-c", "echo $PPID"]

it.live("passes words as they are, and gives each program its own whole output", () =>
  Effect.gen(function* () {
    const launch = yield* launcher
    const words = ["", "a\nb\t'c' \\n", "$(echo no) `echo no`; exit", "é".repeat(50_000)]
    const outputs = yield* Effect.forEach(words, (word) => launch(["printf", "%s", word]), { concurrency: 4 })
    expect(outputs).toEqual(words)
    expect([yield* launch(["false"]), yield* launch(["/no/such"]), yield* launch(["cat"])]).toEqual([
      undefined,
      undefined,
      "",
    ])
  }),
)

it.live("goes on after its shell is killed or a program is interrupted, and leaves no shell behind", () =>
  Effect.gen(function* () {
    const last = yield* Effect.scoped(
      Effect.gen(function* () {
        const launch = yield* launcher
        const first = Number(yield* launch(SHELL_ID))
        process.kill(first, "SIGKILL")
        expect(yield* launch(["echo", "a"])).toBe("a\n")
        yield* Effect.ignore(Effect.timeout(launch(["sh", "-c", "echo stale; sleep 600"]), 50))
        expect(yield* launch(["echo", "b"])).toBe("b\n")
        return Number(yield* launch(SHELL_ID))
      }),
    )
    yield* Effect.promise(() => allEnded([last]))
  }),
)

it.live("serves many callers from a few shells, and a slow program does not hold up the rest", () =>
  Effect.gen(function* () {
    const launch = yield* launcher
    const slow = yield* Effect.forkScoped(launch(["sleep", "600"]), { startImmediately: true })
    const ids = yield* Effect.forEach(Array(100).keys(), () => launch(SHELL_ID), { concurrency: "unbounded" })
    expect(ids.filter((id) => /^\d+\n$/.test(id))).toHaveLength(100)
    expect(new Set(ids).size).toBeLessThanOrEqual(8)
    expect(slow.pollUnsafe()).toBeUndefined()
  }),
)
