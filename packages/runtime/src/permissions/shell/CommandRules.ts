/** How `Bash(…)` rules meet one simple command. An allow rule must surely match it; a deny rule only possibly. */
import * as Path from "node:path"
import { commandPattern, fitsCommand } from "../rules/Rule.ts"
import { harmfulToGit } from "./GitReader.ts"
import { isScratchVariable, type ShellWord, type Step } from "./Shell.ts"

/** Variables that change how a program presents things, and not what it runs. */
const HARMLESS_ASSIGNMENT =
  /^(?:(?:CI|NODE_ENV|NO_COLOR|FORCE_COLOR|TERM|TZ|LANG|LC_[A-Z]+)=[\w.-]*|(?:GIT_)?PAGER=cat)$/

/** Programs that run the rest of their arguments as they are, with the pattern of their own arguments. */
const WRAPPERS = new Map([
  ["timeout", /^\d+(\.\d+)?[smh]?$/],
  ["nice", /^(-n|-?\d+)$/],
  ["stdbuf", /^-[ioe]\w+$/],
  ["nohup", /(?!)/],
  ["xargs", /(?!)/],
])
const LAUNCHERS =
  /^(timeout|time|nice|ionice|stdbuf|nohup|xargs|env|sudo|doas|exec|command|builtin|setsid|flock|watch|find)$/
const MAX_LAUNCHER_WORDS = 64
const SUBCOMMANDED =
  /^(git|gh|npm|npx|pnpm|yarn|bun|deno|cargo|go|uv|pip3?|poetry|docker|kubectl|make|dotnet|mvn|gradle)$/

/** What xargs adds to a command. */
const FROM_INPUT: ShellWord = { source: "", value: "", kind: "unknown" }

/** The step without the prefixes that make no difference to what it may do, such as `CI=1` or `timeout 30`. */
export const unwrap = (step: Step): Step => {
  const assignments = step.assignments.filter(
    (text) =>
      !HARMLESS_ASSIGNMENT.test(text) && !(step.words.length === 0 && isScratchVariable(text.split("=", 1)[0]!)),
  )
  const [name, ...args] = step.words
  const own = WRAPPERS.get(name?.source ?? "")
  const start = own === undefined ? -1 : args.findIndex((word) => !own.test(word.source))
  if (start < 0 || args[start]!.value.startsWith("-") || args.length > MAX_LAUNCHER_WORDS)
    return { ...step, assignments }
  return unwrap({ ...step, words: [...args.slice(start), ...(name?.source === "xargs" ? [FROM_INPUT] : [])] })
}

/** A step as it was typed. */
export const sourceOf = ({ assignments, words }: Step): string =>
  [...assignments, ...words.map((word) => word.source)].join(" ").trimEnd()

/** Quotes come off a word unless that would make it look like several. */
const unquoted = ({ assignments, words }: Step): string =>
  [
    ...assignments,
    ...words.map(({ source, value, kind }) => (kind === "literal" && /^\S+$/.test(value) ? value : source)),
  ]
    .join(" ")
    .trimEnd()

const ESCAPES = new Map([
  ["find", /^-(exec|ok|delete|fprint|fls)/],
  ["rg", /^--(pre|hostname-bin)(=|$)/],
  ["sort", /^(--[oc]|-[^-kt]*o)/],
])

/** The words that make, or could make, a command for reading write or run another. A rule has to spell them out. */
const escapesOf = ({ words: [name, ...args] }: Step): ReadonlyArray<ShellWord> => {
  const pattern = ESCAPES.get(name?.value ?? "")
  const escapes =
    name?.value === "git"
      ? harmfulToGit(args.map((word) => word.value))
      : pattern && ((arg: string) => pattern.test(arg))
  return escapes === undefined ? [] : args.filter((word) => word.kind === "unknown" || escapes(word.value))
}

/** Whether an allow rule's specifier covers a step. */
export const permits = (specifier: string, step: Step): boolean => {
  if (specifier === sourceOf(step)) return true
  const inner = unwrap(step)
  return (
    [step, inner].some((form) => fitsCommand(specifier, sourceOf(form)) || fitsCommand(specifier, unquoted(form))) &&
    escapesOf(inner).every((word) => word !== FROM_INPUT && specifier.includes(` ${word.source.split("=", 1)[0]}`))
  )
}

/** The commands that a step could amount to: itself, and whatever a launcher such as `env` or `sudo` could start. */
export const launched = ({ words }: Step): ReadonlyArray<ReadonlyArray<ShellWord>> => {
  const starts = LAUNCHERS.test(Path.basename(words[0]?.value ?? "")) ? MAX_LAUNCHER_WORDS : 1
  return words
    .slice(0, starts)
    .map((name, at) => [{ ...name, value: Path.basename(name.value) }, ...words.slice(at + 1)])
}

/** Whether a deny rule's specifier covers a step, or could once its variables and globs are filled in. */
export const forbids = (specifier: string, step: Step): boolean =>
  fitsCommand(specifier, sourceOf(step)) ||
  [step.words, ...launched(step)].some((words) => {
    if (fitsCommand(specifier, words.map((word) => word.value).join(" "))) return true
    const open = words.findIndex((word, at) => word.kind === "unknown" || (word.kind === "glob" && at < 2))
    if (open < 0) return false
    const known = words.slice(0, open).reduce((text, word) => `${text}${word.value} `, "")
    const [wanted = ""] = commandPattern(specifier).split("*", 1)
    const word = words[open]!
    return word.kind === "glob"
      ? wanted.startsWith(known) && fitsCommand(word.value, wanted.slice(known.length).split(" ", 1)[0]!)
      : wanted.startsWith(known) || known.startsWith(wanted)
  })

/** A rule that permits a step and its close relatives. */
export const ruleFor = (step: Step): string => {
  const inner = unwrap(step)
  const [name = "", second = "", third = ""] = inner.words.map((word) => word.source)
  // `gh pr *` would permit `gh pr merge` for the sake of `gh pr diff`.
  const takesTwo = second === "run" || (name === "gh" && second !== "api")
  const named = SUBCOMMANDED.test(name) ? (takesTwo ? [second, third] : [second]) : []
  const start = [...inner.assignments, name, ...named.filter((word) => /^\w[\w:.-]*$/.test(word))].join(" ")
  const wide = `${start} *`
  return `Bash(${permits(wide, step) && (named.length === 0 || start.endsWith(named.at(-1)!)) ? wide : sourceOf(step)})`
}
