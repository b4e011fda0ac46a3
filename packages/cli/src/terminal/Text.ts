/** Words and numbers for a terminal. Text from agents and scripts must pass through `plain` or `oneLine`. */
import type { Usage } from "@convoke/core/engine"
import type { UsageReport } from "@convoke/runtime"
import * as CliOutput from "effect/cli/CliOutput"

// oxlint-disable-next-line no-control-regex
const ALIVE = /[\u0000-\u0008\u000b\u000c\u000e-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]|\r(?!\n)/g

/** The columns that text takes. Splitting it into graphemes is slow, and most text has no need of that. */
export const displayWidth = (text: string): number =>
  /^[ -~…·]*$/.test(text) ? text.length : CliOutput.displayWidth(text)

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`

/** Spells out every character that a terminal would act on, but for line ends and tabs. */
export const plain = (text: string): string => text.replaceAll(ALIVE, escaped)

/** JSON that is as harmless to print, and means the same. */
export const jsonText = (value: unknown, indent?: number): string => plain(JSON.stringify(value, undefined, indent))

/** Cuts text that has no colour in it to a number of columns. */
export const fit = (text: string, columns: number): string => {
  if (displayWidth(text) <= columns) return text
  let cut = text.slice(0, columns).toWellFormed()
  while (cut !== "" && displayWidth(cut) >= columns) cut = cut.slice(0, -1).toWellFormed()
  return `${cut}…`
}

/** Text on one line of at most so many columns. */
export const oneLine = (text: string, columns = 100): string =>
  fit(plain(text.slice(0, 8 * columns).replaceAll(/\s+/g, " ")).trim(), columns)

/** A result as people read it: text as it is, and anything else as indented JSON. */
export const valueText = (value: unknown): string => (typeof value === "string" ? plain(value) : jsonText(value, 2))

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"

/** A mark that moves on every so many milliseconds. */
export const spinner = (now: number, everyMs: number): string => SPINNER[Math.floor(now / everyMs) % SPINNER.length]!

/** `1 agent`, `2 agents`. */
export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? "" : "s"}`

const MAX_NAMED = 10

/** The first few names of a list. */
export const some = (names: ReadonlyArray<string>): string => {
  const rest = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : ""
  const named = names.slice(0, MAX_NAMED).map((name) => oneLine(name))
  return named.join(", ") + rest
}

/** `950`, `12.3k`, `1.2M`. */
export const tokens = (n: number): string =>
  n < 1000 ? String(n) : n < 999_950 ? `${(n / 1e3).toFixed(1)}k` : `${(n / 1e6).toFixed(1)}M`

/** Dollars, with more digits for an amount that would look like nothing. */
export const dollars = (usd: number | null): string =>
  usd === null ? "unpriced" : `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`

/** What some usage cost. If only a part of it has a known price, that part is followed by a plus. */
export const costOf = ({ usd, unpriced }: Usage.Usage, pricedUsd = 0): string =>
  unpriced && pricedUsd > 0 ? `${dollars(pricedUsd)}+` : dollars(unpriced ? null : usd)

/** Tokens in, tokens out and dollars, a cell each. */
export const usageCells = ({ inputTokens, outputTokens, usd }: UsageReport): ReadonlyArray<string> => [
  `${tokens(inputTokens)} in`,
  `${tokens(outputTokens)} out`,
  dollars(usd),
]

/** `0.4s`, `42s`, `3m 05s`, `1h 20m`. */
export const duration = (ms: number): string => {
  const seconds = Math.floor(ms / 1000)
  const two = (n: number): string => String(n % 60).padStart(2, "0")
  if (seconds < 60) return seconds < 10 ? `${(ms / 1000).toFixed(1)}s` : `${seconds}s`
  const minutes = Math.floor(seconds / 60)
  return minutes < 60 ? `${minutes}m ${two(seconds)}s` : `${Math.floor(minutes / 60)}h ${two(minutes)}m`
}

/** Lines up cells in columns. Cells that start with a digit or a dollar sign are set to the right, but for the first. */
export const table = (rows: ReadonlyArray<ReadonlyArray<string>>): Array<string> => {
  const widths: Array<number> = []
  for (const row of rows) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, displayWidth(cell))))
  const isNumeric = widths.map(
    (_, at) =>
      at > 0 &&
      rows.slice(1).some((row) => row[at]) &&
      rows.slice(1).every((row) => /^([\d$]|unpriced|$)/.test(row[at] ?? "")),
  )
  return rows.map((row) =>
    row
      .map((cell, at) => {
        const gap = " ".repeat(widths[at]! - displayWidth(cell))
        return isNumeric[at] ? gap + cell : cell + gap
      })
      .join("  ")
      .trimEnd(),
  )
}
