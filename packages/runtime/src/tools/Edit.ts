/**
 * Edit and Write. Each reads, changes and saves a file in one synchronous step, so the edits of concurrent agents
 * cannot interleave. Contents are held as latin1, a character for each byte, so whatever is not replaced stays as it
 * was, in any encoding.
 */
import { randomUUID } from "node:crypto"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { versionOf } from "../permissions/SeenFiles.ts"
import { assertText, missing, statFile, targetOf } from "./FileChecks.ts"
import { attempt, type ToolRun, ToolFailed, toolFailure } from "./LocalTool.ts"
import type * as Spec from "./Specs.ts"

const MAX_MB = 32
const MAX_BYTES = MAX_MB * 1024 * 1024
const BOM = "\xEF\xBB\xBF"

const bytesOf = (value: string): string => Buffer.from(value).toString("latin1")
const withLf = (value: string): string => value.replaceAll("\r\n", "\n")
const tooLarge = (file: string): ToolFailed =>
  toolFailure(`${file} is, or would be, larger than the ${MAX_MB} MB that can be edited.`)

const changedMeanwhile = (file: string): ToolFailed =>
  toolFailure(`${file} has just changed. Read it again, so as not to undo that.`)

/** Replaces a file whole, so a crash or a reader never meets half of it, and other hard links keep their contents. */
const save = (file: string, contents: string, before: Fs.Stats | undefined): void => {
  if (before === undefined) Fs.mkdirSync(Path.dirname(file), { recursive: true })
  else Fs.accessSync(file, Fs.constants.W_OK)
  const draft = Path.join(Path.dirname(file), `.convoke-${randomUUID()}.tmp`)
  try {
    Fs.writeFileSync(draft, contents, { encoding: "latin1", flag: "wx", mode: before?.mode ?? 0o666 })
    if (before !== undefined && process.getuid?.() === 0) Fs.chownSync(draft, before.uid, before.gid)
    if (before !== undefined) Fs.chmodSync(draft, before.mode)
    // Another process may have saved the file while the draft was written.
    if (versionOf(statFile(file)) !== versionOf(before)) throw changedMeanwhile(file)
    Fs.renameSync(draft, file)
  } finally {
    Fs.rmSync(draft, { force: true })
  }
}

/** The line end of the line at `index`. */
const lineEndAt = (contents: string, index: number): string => {
  const next = contents.indexOf("\n", index)
  return contents[(next < 0 ? contents.lastIndexOf("\n") : next) - 1] === "\r" ? "\r\n" : "\n"
}

/** Puts `replacement` between `pieces`, which were cut from the LF form of `contents` at each `old`. */
const splice = (contents: string, pieces: ReadonlyArray<string>, old: string, replacement: string): string => {
  if (!contents.includes("\r\n")) return pieces.join(replacement)
  let at = 0
  const take = (length: number): string => {
    const start = at
    for (let left = length; left > 0; left--) at += contents.startsWith("\r\n", at) ? 2 : 1
    return contents.slice(start, at)
  }
  return pieces.slice(1).reduce(
    (done, piece) => {
      const inserted = replacement.includes("\n") ? replacement.replaceAll("\n", lineEndAt(contents, at)) : replacement
      take(old.length)
      return done + inserted + take(piece.length)
    },
    take(pieces.at(0)!.length),
  )
}

const edit = (file: string, old: string, replacement: string, all: boolean): string => {
  const stats = statFile(file)
  if (old === "" && !stats?.size) return write(file, replacement, stats)
  if (stats === undefined) throw missing(file)
  if (stats.size > MAX_BYTES) throw tooLarge(file)
  if (old === "") throw toolFailure("old_string is empty. Give the text to replace, or use Write.")
  if (old === replacement) throw toolFailure("old_string and new_string are the same.")
  const bytes = Fs.readFileSync(file)
  assertText(file, bytes)
  const contents = bytes.toString("latin1")
  const pieces = withLf(contents).split(withLf(old))
  const found = pieces.length - 1
  if (found === 0) {
    throw toolFailure(`old_string is not in ${file}. Read it again, and copy the text with its whitespace.`)
  }
  if (found > 1 && !all) {
    throw toolFailure(`old_string is in ${file} ${found} times. Add context to it, or set replace_all.`)
  }
  if (stats.size + found * (replacement.length - old.length) > MAX_BYTES) throw tooLarge(file)
  save(file, splice(contents, pieces, withLf(old), withLf(replacement)), stats)
  return `Replaced ${found} ${found === 1 ? "occurrence" : "occurrences"} in ${file}.`
}

/** Read shows neither a byte order mark nor carriage returns, so a file that is rewritten keeps those it had. */
const inStyleOf = (old: string, contents: string): string => {
  const crlf = lineEndAt(old, 0) === "\r\n" && !contents.includes("\r")
  return (
    (old.startsWith(BOM) && !contents.startsWith(BOM) ? BOM : "") +
    (crlf ? contents.replaceAll("\n", "\r\n") : contents)
  )
}

const write = (file: string, contents: string, stats: Fs.Stats | undefined): string => {
  const old = stats === undefined || stats.size > MAX_BYTES ? "" : Fs.readFileSync(file, "latin1")
  save(file, inStyleOf(old, contents), stats)
  return `${stats === undefined ? "Created" : "Replaced"} ${file}.`
}

/** Replaces exact text in a file. */
export const editFile: ToolRun<typeof Spec.Edit> = ({ old_string, new_string, replace_all = false }, agent) =>
  attempt(() => edit(targetOf(agent), bytesOf(old_string), bytesOf(new_string), replace_all))

/** Creates a file or replaces all of it. */
export const writeFile: ToolRun<typeof Spec.Write> = ({ content }, agent) =>
  attempt(() => {
    const file = targetOf(agent)
    const stats = statFile(file)
    if (versionOf(stats) !== agent.versions.get(file)) throw changedMeanwhile(file)
    return write(file, bytesOf(content), stats)
  })
