/**
 * Cuts off synchronous work. This uses the `timeout` of V8's `Runtime.evaluate`, in a session within this thread, which
 * opens no port. The `timeout` of `node:vm` starts a thread each time, and so costs more than a script's turn does.
 */
import * as Result from "effect/Result"
import { Session } from "node:inspector"

/** The work ran past its deadline. */
export class Overdue extends Error {}

/** Where the evaluated code finds the work. */
const WORK = Symbol.for("convoke/work")
const expression = `void globalThis[Symbol.for("${WORK.description}")]()`

let session: Session | undefined

/** Gives what the work gives, or throws `Overdue` after `ms`. Work that is cut off runs no `catch` or `finally`. */
export const withDeadline = <A>(ms: number, work: () => A): A => {
  if (session === undefined) (session = new Session()).connect()
  let result: Result.Result<A, unknown> | undefined
  Reflect.set(globalThis, WORK, () => (result = Result.try(work)))
  // Such a session handles a command before `post` returns.
  session.post("Runtime.evaluate", { expression, timeout: Math.max(1, ms) })
  Reflect.set(globalThis, WORK, undefined)
  return Result.getOrThrow(result ?? Result.fail(new Overdue()))
}
