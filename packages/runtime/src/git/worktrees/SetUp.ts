/** The commands that prepare a worktree before its agent starts. */
import * as Effect from "effect/Effect"
import * as CommandLine from "effect/process/CommandLine"
import { Place } from "../../host/Place.ts"
import { refuse } from "../repository/Git.ts"
import { runProgram } from "../repository/WorkflowCommands.ts"

const SETUP_MS = 600_000
const SETUP_OUTPUT_KEPT = 1000

/** Runs one set-up command, and fails with the end of its output if the command does. */
export const setUp = Effect.fnUntraced(function* (argv: ReadonlyArray<string>, folder: string, ms = SETUP_MS) {
  const place = yield* Place
  const { code, stdout, stderr } = yield* Effect.catch(runProgram(place, argv, folder, ms), ({ message }) =>
    refuse(`the worktree's set-up failed. ${message}`),
  )
  if (code === 0) return
  const output = `${stdout}${stderr}`.trim().slice(-SETUP_OUTPUT_KEPT).toWellFormed()
  return yield* refuse(`the worktree's set-up, \`${CommandLine.display(argv)}\`, exits with ${code}. ${output}`.trim())
})
