/** Reads a unified diff, git's or plain, into a text for each file that depends on nothing but that file's change. */

/** One file of a change, or a part of one that is too long for a reviewer. */
export interface FileDiff {
  readonly path: string
  /** Its hunks, with the line's number in the new version before each line. */
  readonly text: string
}

/** In characters. */
export const MAX_FOR_ONE_REVIEWER = 48_000

const HUNK = /^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/
const TELLING_HEADER = /^((new|deleted) file mode|(old|new) mode|(rename|copy) from|Binary files|GIT binary)/
const ESCAPES: Readonly<Record<string, string>> = { a: "\u0007", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" }

/** git quotes a path that has odd characters as C does, byte by byte. */
const unquoted = (path: string): string => {
  if (!path.startsWith('"')) return path
  const bytes = Buffer.from(path.slice(1, -1))
    .toString("latin1")
    .replaceAll(/\\([0-7]{3}|.)/g, (_, it: string) =>
      it.length === 3 ? String.fromCharCode(parseInt(it, 8)) : (ESCAPES[it] ?? it),
    )
  return Buffer.from(bytes, "latin1").toString()
}

/** The path after `--- ` or `+++ `, which a time may follow. */
const pathIn = (line: string): string => unquoted(line.slice(4).split("\t", 1)[0]!.trimEnd()).replace(/^[ab]\//, "")

/** Unless the file was renamed, which a later line says, the two halves of this line name the same path. */
const pathInOpening = (line: string): string => {
  const both = line.slice("diff --git ".length)
  return pathIn(`+++ ${both.slice(Math.ceil(both.length / 2))}`)
}

/** Cuts at the ends of lines, and within a line only if it is too long by itself. */
const inParts = (lines: ReadonlyArray<string>): Array<string> => {
  const parts = [""]
  for (const line of lines)
    for (let at = 0; at < line.length; at += MAX_FOR_ONE_REVIEWER) {
      const piece = `${line.slice(at, at + MAX_FOR_ONE_REVIEWER).toWellFormed()}\n`
      if (parts.at(-1) !== "" && parts.at(-1)!.length + piece.length > MAX_FOR_ONE_REVIEWER) parts.push("")
      parts[parts.length - 1] += piece
    }
  return parts
}

export const readDiff = (diff: string): Array<FileDiff> => {
  const files: Array<{ path: string; readonly lines: Array<string>; isNamed: boolean }> = []
  const all = diff.replace(/^\uFEFF/, "").split(/\r?\n/)
  let [oldLeft, newLeft, number] = [0, 0, 0]
  for (const [at, line] of all.entries()) {
    const file = files.at(-1)
    const hunk = HUNK.exec(line)
    // An editor may have stripped the space from an empty line of context.
    if (file && oldLeft + newLeft > 0 && /^([ +-]|$)/.test(line)) {
      if (line[0] !== "+") oldLeft--
      if (line[0] !== "-") newLeft--
      file.lines.push(`${line[0] === "-" ? "" : number++}\t${line || " "}`)
    } else if (line.startsWith("diff --git ")) {
      files.push({ path: pathInOpening(line), lines: [], isNamed: false })
      oldLeft = newLeft = 0
    } else if (line.startsWith("+++ ") && all[at - 1]?.startsWith("--- ")) {
      const path = pathIn(line) === "/dev/null" ? pathIn(all[at - 1]!) : pathIn(line)
      if (file && !file.isNamed) Object.assign(file, { path, isNamed: true })
      else files.push({ path, lines: [], isNamed: true })
    } else if (file && hunk) {
      ;[oldLeft, number, newLeft] = [Number(hunk[1] ?? 1), Number(hunk[2]), Number(hunk[3] ?? 1)]
      file.lines.push(`@@${line.slice(hunk[0].length)}`)
    } else if (file && /^(rename|copy) to /.test(line)) file.path = unquoted(line.replace(/^\w+ to /, ""))
    else if (file && TELLING_HEADER.test(line)) file.lines.push(line)
    // A diff that was written by hand may have no counts, or wrong ones. None of its changes is passed over.
    else if (file?.isNamed && /^[+-]/.test(line) && !all[at + 1]?.startsWith("+++ ") && line !== "-- ")
      file.lines.push(`\t${line}`)
  }
  return files.flatMap(({ path, lines }) => inParts(lines).map((text) => ({ path, text })))
}

/** For a prompt. */
export const shown = (files: ReadonlyArray<FileDiff>): string =>
  files.map(({ path, text }) => `=== ${path}\n${text}`).join("\n")
