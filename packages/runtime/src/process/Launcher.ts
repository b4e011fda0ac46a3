/**
 * Runs short programs from a few shells that stay open. To start one from this process takes several times
 * the CPU time that a quick git command does, and holds up everything else meanwhile.
 */
import * as Effect from "effect/Effect"
import * as Pool from "effect/Pool"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { randomUUID } from "node:crypto"
import type { Env } from "../host/Place.ts"
import { shellLine } from "../host/ShellLine.ts"
import { spawn } from "./Spawn.ts"

/** Gives a program's output, or nothing if it fails. It may be run twice, if the shell dies. `added` is for it alone. */
export type Launcher = (argv: ReadonlyArray<string>, added?: Env) => Effect.Effect<string | undefined>

const TIMEOUT = "60 seconds"
const IDLE_TIME = "30 seconds"
const MAX_SHELLS = 8

const openShell = Effect.fnUntraced(function* (env: Env) {
  const shell = yield* spawn({ argv: ["/bin/sh"], cwd: "/", env })
  const pull = yield* Stream.toPull(Stream.decodeText(shell.stdout))
  // No output can hold this by chance, or by design.
  const mark = randomUUID()
  return Effect.fnUntraced(function* (argv: ReadonlyArray<string>, added: Env) {
    const assignments = Object.entries(added).flatMap(([name, value]) =>
      value ? `${name}=${shellLine([value])} ` : [],
    )
    yield* shell.write(
      `${assignments.join("")}${shellLine(argv)} </dev/null 2>/dev/null && echo ${mark}+ || echo ${mark}-\n`,
    )
    const length = `${mark}+\n`.length
    let [output, end] = ["", ""]
    while (end.length < length || !end.startsWith(mark)) {
      const text = (yield* pull).join("")
      output += text
      end = (end + text).slice(-length)
    }
    return end.endsWith("+\n") ? output.slice(0, -length) : undefined
  })
})

/** No shell starts until one is needed, and none outlives the scope. */
export const makeLauncher = Effect.fnUntraced(function* (env: Env): Effect.fn.Return<Launcher, never, Scope.Scope> {
  const shells = yield* Pool.makeWithTTL({ acquire: openShell(env), min: 0, max: MAX_SHELLS, timeToLive: IDLE_TIME })
  return (argv, added = {}) =>
    Pool.use(shells, (run) =>
      run(argv, added).pipe(
        // The rest of this output must not pass for the next program's.
        Effect.onError(() => Pool.invalidate(shells, run)),
        Effect.timeoutOrElse({ duration: TIMEOUT, orElse: () => Effect.undefined }),
      ),
    ).pipe(
      Effect.retry({ times: 1 }),
      Effect.orElseSucceed(() => undefined),
    )
})
