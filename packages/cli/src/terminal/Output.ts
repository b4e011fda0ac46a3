/** The process's streams and exit code. Results go to stdout and all else to stderr. Neither can bring a run down. */
import * as Effect from "effect/Effect"
import { fstatSync } from "node:fs"
import { styleText } from "node:util"
import { jsonText, plain } from "./Text.ts"

const EXIT_CODES = { completed: 0, failed: 1, rejected: 2, partial: 3, suspended: 4, findings: 5, interrupted: 130 }

type Style = Parameters<typeof styleText>[0]

/** Sets the exit code for a status. */
export const exitWith = (status: keyof typeof EXIT_CODES): void => void (process.exitCode = EXIT_CODES[status])

process.stderr.on("error", () => {})
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may leave when it likes. Anything else has lost the user their result.
  if (error.code === "EPIPE" || error.code === "EIO") return
  say(`Cannot write the output (${error.message}). A run's result is still in the journal: convoke show`)
  process.exitCode ||= EXIT_CODES.failed
})

/** Whether this is a step of GitHub Actions. */
export const isOnGitHub: boolean = process.env.GITHUB_ACTIONS === "true"

/** GitHub's runner obeys a line that starts with `::` or holds `##[`, on either stream. In JSON, the escape means the same. */
const inert = (text: string): string =>
  isOnGitHub ? text.replaceAll(/^([^\S\n]*):(?=:)/gm, "$1\\u003a").replaceAll("##[", "##\\u005b") : text

/** Gives commands to GitHub's runner. They go to stderr, so that stdout holds only the result. */
export const tellRunner = (commands: ReadonlyArray<string>): void =>
  void process.stderr.write(commands.map((command) => `${command}\n`).join(""))

let blockHeight = 0

/** Writes lines to stderr, and under them a block that the next write erases. */
export const sayAbove = (lines: ReadonlyArray<string>, block: ReadonlyArray<string>): void => {
  const erase = blockHeight > 0 ? `\r\u001b[${blockHeight}A\u001b[J` : ""
  const text = erase + [...lines, ...block].map((line) => `${line}\n`).join("")
  if (text !== "") process.stderr.write(inert(text))
  blockHeight = block.length
}

/** Writes lines to stderr. */
export const say = (...lines: ReadonlyArray<string>): void => sayAbove(lines, [])

/** Writes lines to stdout. */
export const print = (lines: ReadonlyArray<string>): void => {
  if (lines.length > 0) process.stdout.write(inert(`${lines.join("\n")}\n`))
}

/**
 * Writes to stdout what a program may need byte for byte. A pipe may as well lead to GitHub's runner, so what that would
 * obey is put between two lines that turn its commands off and on. `git apply` and `patch` pass over both.
 */
export const printExactly = (bytes: Buffer): void => {
  // The runner also trims U+0085 from the start of a line.
  const mayBeObeyed = isOnGitHub && /^(?:[^\S\n\r]|\u0085)*::|##\[/m.test(bytes.toString()) && !fstatSync(1).isFile()
  if (!mayBeObeyed) return void process.stdout.write(bytes)
  const token = crypto.randomUUID()
  process.stdout.write(
    Buffer.concat([Buffer.from(`::stop-commands::${token}\n`), bytes, Buffer.from(`::${token}::\n`)]),
  )
}

/** Writes the one object of `--json`. */
export const writeJson = (value: unknown): void => print([jsonText(value)])

/** Colours text if the stream that it is for shows colour. */
export type Paint = (style: Style, text: string) => string

const paintFor = (stream: NodeJS.WriteStream): Paint =>
  styleText("bold", "x", { stream }) === "x" ? (_, text) => text : (style, text) => styleText(style, text, { stream })

export const paintOut: Paint = paintFor(process.stdout)
export const paintErr: Paint = paintFor(process.stderr)

/** A warning, wherever it comes from. */
export const warningLine = (text: string): string => `${paintErr("yellow", "warning")} ${plain(text)}`

/** Waits until a slow reader has taken everything. */
export const flush: Effect.Effect<void> = Effect.forEach(
  [process.stdout, process.stderr],
  (stream) => Effect.callback<void>((resume) => void stream.write("", () => setImmediate(() => resume(Effect.void)))),
  { discard: true },
)
