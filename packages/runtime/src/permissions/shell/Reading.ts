/** Which commands, by their text, do nothing but read. */
import { unwrap } from "./CommandRules.ts"
import { git } from "./GitReader.ts"
import { READERS, type Reading, WILD } from "./Readers.ts"
import type { Line, Step } from "./Shell.ts"

/** A step's program and arguments, with `WILD` for each wildcard; `undefined` if they do not say all. */
export const argvOf = (step: Step): ReadonlyArray<string> | undefined => {
  const { assignments, words } = unwrap(step)
  if (assignments.length > 0 || words.some((word) => word.kind === "unknown")) return undefined
  return words.map(({ kind, value }) => (kind === "glob" ? value.replaceAll("*", WILD) : value))
}

/** What a step reads, if it does nothing else. */
export const readingOf = (step: Step): Reading | undefined => {
  if (step.readsLine) return { paths: [] }
  const argv = argvOf(step)
  if (argv === undefined) return undefined
  const [name, ...args] = argv
  return name === undefined ? { paths: [] } : (name === "git" ? git : READERS.get(name))?.(args)
}

export const lineOnlyReads = ({ opaque, opened, steps }: Line): boolean =>
  !opaque && !opened.some(({ writes }) => writes) && steps.every((step) => readingOf(step) !== undefined)
