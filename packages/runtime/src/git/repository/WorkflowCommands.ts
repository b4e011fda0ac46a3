/** The commands that a workflow runs itself: `exec`, `verify` and a worktree's set-up. */
import {
  COMMAND_TIMEOUT_MS,
  CommandRefused,
  type CommandResult,
  type Commands,
  CommandTimedOut,
} from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as CommandLine from "effect/process/CommandLine"
import type { Place } from "../../host/Place.ts"
import { argvToRun, type Asker, decideCommand } from "../../permissions/Decide.ts"
import { run } from "../../process/Spawn.ts"
import { which } from "../../process/Which.ts"
import { childEnv } from "./Git.ts"

const OUTPUT_KEPT = 1000

/** Runs a program with no shell and no provider keys, whether or not a rule allows it. */
export const runProgram = (
  place: Place,
  [name = "", ...args]: ReadonlyArray<string>,
  folder: string,
  timeoutMs: number = COMMAND_TIMEOUT_MS,
): Effect.Effect<CommandResult, CommandRefused | CommandTimedOut> => {
  if (!(timeoutMs > 0)) {
    return Effect.fail(
      new CommandRefused({ message: `A time limit must be above 0 ms, and this one is ${timeoutMs}.` }),
    )
  }
  // With a relative entry on the PATH, `ls` could be a file that an agent wrote.
  const program = name.includes("/") ? name : which(name, place.env.PATH)
  if (program === undefined) {
    return Effect.fail(new CommandRefused({ message: `Could not start ${name}: there is no such program.` }))
  }
  const env = { ...childEnv(place), CONVOKE_DISABLE: "1", GIT_OPTIONAL_LOCKS: "0", GIT_EDITOR: "true", PWD: folder }
  return run({ argv: [program, ...args], cwd: folder, env }, { timeoutMs }).pipe(
    Effect.mapError(({ message }) => new CommandRefused({ message })),
    Effect.flatMap(({ code, stdout, stderr, timedOut }) => {
      if (!timedOut) return Effect.succeed({ code, stdout, stderr })
      const output = `${stdout}${stderr}`.trim().slice(-OUTPUT_KEPT).toWellFormed()
      return Effect.fail(new CommandTimedOut({ program: name, timeoutMs, output }))
    }),
  )
}

/** Runs the commands that an agent's shell would be permitted. */
export const allowlisted =
  (asker: Omit<Asker, "folder">): Commands =>
  (argv, { folder = asker.place.folder, timeoutMs } = {}) => {
    const decision = decideCommand({ ...asker, folder, isWorkflow: true }, argv)
    if (decision.allowed) return runProgram(asker.place, argvToRun(argv, decision), folder, timeoutMs)
    const flags = CommandLine.display(
      decision.allow.flatMap((rule) => ["--allow", rule]),
      { format: "posix" },
    )
    return Effect.fail(new CommandRefused({ message: decision.reason + (flags && ` To permit it: ${flags}`) }))
  }
