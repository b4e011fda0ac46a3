/** How a list of names becomes a command's words. Each gives `undefined` if that is in doubt. */
import { literal, type ShellWord } from "./Shell.ts"

const WILDCARDS = /\[[^/]*\]|[*?]/g

/** The words of an unquoted variable or substitution. */
export const splitByShell = (text: string): ReadonlyArray<ShellWord> | undefined => {
  const names = text.split(/[ \t\n]+/).filter(Boolean)
  // Some versions of bash take a backslash for an escape. git writes an unusual name with backslashes before digits.
  if (names.some((name) => /\\\D|\\$|\0/.test(name))) return undefined
  return names.map((name) =>
    name.search(WILDCARDS) < 0 ? literal(name) : { source: name, value: name.replaceAll(WILDCARDS, "*"), kind: "glob" },
  )
}

const QUOTED = /"([^"\n]*)"|'([^'\n]*)'/g

/** The arguments that xargs makes of its input. */
export const splitByXargs = (text: string, by: "null" | "line" | "blank"): ReadonlyArray<string> | undefined => {
  if (by === "null") return text.includes("\n") ? undefined : text.split("\0").filter(Boolean)
  if (/["'\\\0\r\v\f]/.test(text.replaceAll(QUOTED, ""))) return undefined
  const names = text.match(by === "line" ? /[^ \t\n].*/g : /(?:"[^"\n]*"|'[^'\n]*'|[^ \t\n"'])+/g) ?? []
  return names.some((name) => /\s$/.test(name)) ? undefined : names.map((name) => name.replaceAll(QUOTED, "$1$2"))
}
