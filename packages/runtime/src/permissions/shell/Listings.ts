/** The commands that may be run ahead of a line to learn the names that they list, as they give the same again. */
import { shellLine } from "../../host/ShellLine.ts"
import { readingOf } from "./Reading.ts"
import type { ShellWord, Step } from "./Shell.ts"

/** Runs a command line in one folder if it plainly only reads, and gives its output. */
export type Look = (command: string, folder: string) => string | undefined

/** Every line that a pipeline can print. */
export interface Listing {
  readonly text: string
  /** Whether it prints just this, which is one line at most. */
  readonly isExact: boolean
}

const MAX_NAMES = 50_000

const LISTERS = [
  /^git (ls-files|ls-tree|merge-base|rev-parse|describe|symbolic-ref|branch --show-current)( |$)/,
  /^git diff (.* )?--name-only( |$)/,
  /^(git grep|grep|rg) (.* )?(-[a-zA-Z]*l[a-zA-Z]*|--files|--files-with-matches)( |$)/,
  // What depends on the time could be another list a moment later.
  /^find(?!.* -([acm](time|min)|printf|ls|quit)( |$))( |$)/s,
  /^ls( -[1Aadrt]+)*( [^- ][^ ]*)*$/,
  /^(pwd|echo|seq|basename|dirname)( |$)/,
]
/** Filters that pass on whole lines. Which ones the second kind keeps can depend on their order, so all count. */
const CHOOSES = /^grep( -[EFivwx]+)* [^- ][^ ]*$/
const TRIMS = /^((head|tail)( -n \+?\d+| -n?\d+)?|sort( -[Vfnru]+)*|uniq)$/

const textOf = ({ words }: Step): string => words.map(({ value }) => value.replaceAll(" ", "_")).join(" ")

/** A glob's `value` is wider than the glob, and `$(git merge-base …)` counts as a literal. */
const spell = ({ kind, source, value }: ShellWord): string =>
  kind === "glob" || (source.includes("$(git merge-base ") && source === value) ? source : shellLine([value])

export const listingOf = ([first, ...filters]: ReadonlyArray<Step>, look: Look): Listing | undefined => {
  const [folder, ...others] = first?.folders ?? []
  if (first === undefined || folder === undefined || others.length > 0) return undefined
  if (!LISTERS.some((form) => form.test(textOf(first)))) return undefined
  const chosen = filters.filter((step) => !TRIMS.test(textOf(step)))
  if (!chosen.every((step) => CHOOSES.test(textOf(step)))) return undefined
  const stages = [first, ...chosen]
  const isUnsure = ({ kind, source, end }: ShellWord): boolean =>
    kind === "glob" && (/[{$]/.test(source) || (end === undefined && /[^\w./*-]/.test(source)))
  if (stages.some(({ assignments, words }) => assignments.length > 0 || words.some(isUnsure))) return undefined
  const text = look(stages.map(({ words }) => words.map(spell).join(" ")).join(" | "), folder)
  if (text === undefined || (filters.length > 0 && text.includes("\0"))) return undefined
  const count = text.split(/[\n\0]/).length - 1
  return count > MAX_NAMES ? undefined : { text, isExact: count <= 1 && chosen.length === filters.length }
}

const TAKES_NO_INPUT = /^(echo|printf|test|\[|true|false|:|pwd|basename|dirname|read|mkdir|touch|cp|mv|rm|chmod)$/

/** Whether a command whose effect is known could read its standard input. */
export const mayTakeInput = (step: Step): boolean => {
  const [name, ...args] = step.words.map(({ value }) => value)
  if (name === undefined || TAKES_NO_INPUT.test(name)) return false
  if (name === "git") return args.some((arg) => /^(shortlog|--std.*|--bat.*|-)$/.test(arg))
  const paths = readingOf(step)?.paths ?? []
  return !paths.some((path) => args.includes(path)) || paths.some((path) => /^[-.]$|^\w+=/.test(path))
}
