/** Asks the person at the terminal what a resume is to do with the results that it cannot vouch for. */
import type { ResumeOptions, Run } from "@convoke/runtime"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import { doubtLines, doubtsOf } from "../reports/ResumePlan.ts"
import { say } from "../terminal/Output.ts"
import { discardTypeAhead, readLine } from "../terminal/Prompt.ts"

const QUESTION = "[r]un them again, [a]ccept them, or [g]o on and end as partial? [r/a/G] "

/** Opens the run and, if the person chooses another way, opens it anew for that. */
export const openConsulting = Effect.fnUntraced(function* <E, R>(
  open: (chosen?: ResumeOptions) => Effect.Effect<Run, E, R | Scope.Scope>,
  rerun: ReadonlyArray<string> = [],
) {
  const scope = yield* Scope.fork(yield* Effect.scope)
  const run = yield* Scope.provide(open(), scope)
  const doubts = doubtsOf(run)
  if (doubts.length === 0) return run
  say(...doubtLines(doubts))
  yield* discardTypeAhead
  const choice = (yield* readLine(QUESTION))?.trim().toLowerCase()
  if (choice === undefined) return yield* Effect.interrupt
  if (!/^[ra]/.test(choice)) return run
  yield* Scope.close(scope, Exit.void)
  const calls = doubts.map(({ call }) => String(call))
  return yield* open(
    choice.startsWith("r") ? { rerun: [...rerun, ...calls] } : { accept: doubts.map(({ call }) => call) },
  )
})
