import { evaluate } from "./Expressions.ts"
import type { Facts } from "./Facts.ts"
import { invoke } from "./FunctionCalls.ts"
import { GaveUp, Machine } from "./Machine.ts"
import type { Outline } from "./Outline.ts"
import { execute } from "./Statements.ts"

/** Follows a script's values without running it. Gives nothing if the script is too large or too deep for that. */
export const trace = (outline: Outline): Facts | undefined => {
  const machine = new Machine(outline, { evaluate, execute, invoke })
  try {
    machine.execute(outline.tree)
    return machine.facts
  } catch (error) {
    if (error instanceof GaveUp || error instanceof RangeError) return undefined
    throw error
  }
}
