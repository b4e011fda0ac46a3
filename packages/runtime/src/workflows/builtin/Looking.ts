import { type CommandResult as Result, type Engine, step, type StepFailed, warn } from "@convoke/core"
import { CommandResult, Commands, Rehearsal } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as CommandLine from "effect/process/CommandLine"

/** As `exec` of a command that only reads, with the output that a dry run takes if it may not run it. */
export const look = (argv: ReadonlyArray<string>, simulated = ""): Effect.Effect<Result, StepFailed, Engine> =>
  step(
    CommandLine.display(argv, { format: "posix" }),
    Effect.flatMap(Effect.service(Commands), (run) => run(argv)),
    {
      schema: CommandResult,
      input: { exec: argv },
      argv,
      look: true,
      simulated: { code: 0, stdout: simulated, stderr: "" },
    },
  )

/** Where a dry run finds nothing to work on, it says why and makes something up, so that it goes through every phase. */
export const madeUpInDryRun = Effect.fnUntraced(function* <A, E>(
  why: string,
  madeUp: A,
  otherwise: Effect.Effect<A, E>,
) {
  if ((yield* Rehearsal) === undefined) return yield* otherwise
  yield* warn(`${why} This dry run goes on with a made-up file.`)
  return madeUp
})

/** Half of what is kept of a command's output, so that no list or diff is ever taken cut short. */
export const MAX_BYTES = 8 * 1024 * 1024
