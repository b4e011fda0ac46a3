import { describe } from "@convoke/core/engine"

/** Keeps a fault in a program's listener, such as a write to a closed socket, from ending paid work. It warns once. */
export const guarded = <A>(name: string, listen: (value: A) => unknown): ((value: A) => void) => {
  let hasWarned = false
  const warn = (error: unknown): void => {
    if (!hasWarned) process.emitWarning(`${name} failed, and the run goes on: ${describe(error)}`, "ConvokeWarning")
    hasWarned = true
  }
  return (value) => {
    try {
      const result = listen(value)
      if (result instanceof Promise) result.catch(warn)
    } catch (error) {
      warn(error)
    }
  }
}
