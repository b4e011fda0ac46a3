/** Tells the files that an agent writes itself from those that a program makes for it, such as a build's output or log. */
import * as Predicate from "effect/Predicate"
import { basename, join } from "node:path"
import { statOf } from "../host/Files.ts"
import type { JudgedPaths } from "./rules/Decision.ts"
import type { Step } from "./shell/Shell.ts"
import { parseLine } from "./shell/ShellParser.ts"

const isFolder = (path: string): boolean => statOf(path)?.isDirectory() === true

const isAuthoring = ({ words, redirected }: Step, index: number): boolean => {
  const program = words[0]?.value ?? ""
  // Later in a line, `tee` is most likely saving a program's output.
  if (program === "tee") return index === 0
  return (
    /^(cp|mv|sed|touch)$/.test(program) ||
    (program === "git" && words[1]?.value === "mv") ||
    (redirected && /^(cat|echo|printf)$/.test(program))
  )
}

/** The real paths where a permitted tool use may put the agent's own text. */
export const authoredPaths = (
  tool: string,
  input: unknown,
  { read, written, authored, isComplete }: JudgedPaths,
): ReadonlyArray<string> => {
  if (isComplete && authored) return authored
  if (tool !== "Bash" || written.length === 0) return written
  const command = Predicate.hasProperty(input, "command") ? String(input.command) : ""
  const steps = parseLine(command, "/").steps.filter(isAuthoring)
  if (steps.length === 0) return []
  // The last operand of `cp` or `mv` may be a folder, in which the others keep their names.
  const moves = steps.some(({ words }) => /^(cp|mv)$/.test(words[0]!.value))
  const inFolders = written.filter(isFolder).flatMap((to) => [...read, ...written].map((it) => join(to, basename(it))))
  return moves ? [...written, ...inFolders] : written
}
