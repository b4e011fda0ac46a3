import type * as Effect from "effect/Effect"
import type { StepCall } from "../../workflow/Engine.ts"
import type { Watcher } from "./Watcher.ts"

/**
 * Runs a step, and records what it does to the files: a `look` step reads them, and a landing or a command acts on
 * them. What any other step reads is unknown and never checked, and what it changes counts as the run's own change.
 */
export const watched = <A>(
  watcher: Watcher,
  call: number,
  { look, lands, argv, readOnly }: StepCall<unknown>,
  work: Effect.Effect<A>,
): Effect.Effect<A> => {
  if (look) return watcher.during(call, () => watcher.looks.ofStep(look), work)
  if (lands || argv) return watcher.during(call, () => [{ _tag: "Act", opaque: argv && true }], work)
  return readOnly ? work : watcher.duringAny(work)
}
