/**
 * A file can hold more than git stores of it: a clean filter strips a notebook's outputs, and `text=auto` strips carriage
 * returns. No commit has those bytes, so a landing carries them over to the new version, or does not land.
 */
import type { WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { createHash } from "node:crypto"
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { git, type GitEffect, gitResult, onDisk, type Repository } from "../repository/Git.ts"
import { mergeNotebook } from "./Notebook.ts"

/** One version of a file: what a tree has for it, and the `file` that a checkout made of that. */
export interface Version {
  readonly path: string
  readonly entry: string
  readonly file: string
}

/** The user's file, git's version of it, and the new version. */
type Sides = readonly [mine: string, base: string, theirs: string]

/** In this encoding, any bytes come back unchanged. */
const BYTES = "latin1"

const withLf = (text: string): string => text.replaceAll("\r\n", "\n")
const withCrlf = (text: string): string => text.replaceAll(/\r?\n/g, "\r\n")
const lineEndsOf = (text: string): ((text: string) => string) | undefined =>
  [withLf, withCrlf].find((convert) => convert(text) === text)
const upsideDown = (text: string): string => text.split("\n").toReversed().join("\n")

const isStoredAs = (repository: Repository, file: string, how: string, { entry }: Version): GitEffect<boolean> =>
  Effect.map(git(repository, ["hash-object", how, "--", file]), (id) => entry.endsWith(id))

const mergeLines = Effect.fnUntraced(function* (repository: Repository, scratch: string, sides: Sides) {
  const files = sides.map((_, index) => join(scratch, `side-${index}`))
  yield* onDisk(() => sides.forEach((text, index) => writeFileSync(files[index]!, text, BYTES)))
  const { code } = yield* gitResult(repository, ["merge-file", "--quiet", ...files], 255)
  return code === 0 ? yield* onDisk(() => readFileSync(files[0]!, BYTES)) : undefined
})

/**
 * Where lines repeat, as at the head of each cell, a diff can pin stripped lines on the wrong cell. It errs in one
 * direction, so a merge counts only if it comes out the same from the bottom up.
 */
const mergeSurely = Effect.fnUntraced(function* (repository: Repository, scratch: string, [mine, base, theirs]: Sides) {
  const down = yield* mergeLines(repository, scratch, [mine, base, theirs])
  const up = yield* mergeLines(repository, scratch, [upsideDown(mine), upsideDown(base), upsideDown(theirs)])
  return up !== undefined && upsideDown(up) === down ? down : undefined
})

const mergeCells = (sides: Sides): string | undefined => {
  const merged = mergeNotebook(sides.map((side) => Buffer.from(side, BYTES).toString()))
  return merged && Buffer.from(merged).toString(BYTES)
}

/** False if git stores the user's file byte for byte, and has not given the new version line ends that it may lack. */
export const mayBeStripped = (own: string, entry: string, next: string | undefined): boolean => {
  const [bytes, id] = [readFileSync(own), entry.split(" ")[1]!]
  const blob = createHash(id.length === 40 ? "sha1" : "sha256")
    .update(`blob ${bytes.length}\0`)
    .update(bytes)
  return blob.digest("hex") !== id || (next !== undefined && readFileSync(next).includes("\r\n"))
}

/**
 * Adds to `next.file` what the user's file has beyond `old`, or gives the reason why it cannot. There is no `next` if
 * the file is to be deleted.
 */
export const keepStripped = Effect.fnUntraced(function* (
  repository: Repository,
  scratch: string,
  old: Version,
  next: (Version & { readonly repository: Repository }) | undefined,
): Effect.fn.Return<string | undefined, WorkspaceError> {
  const own = join(repository.root, old.path)
  const [ownBytes, oldBytes] = yield* onDisk(() => [readFileSync(own), readFileSync(old.file)] as const)
  if (ownBytes.equals(oldBytes)) return undefined
  const [mine, base] = yield* onDisk(() => [ownBytes.toString(BYTES), oldBytes.toString(BYTES)] as const)
  const onlyLineEnds = withLf(mine) === withLf(base)
  // Git has every byte of a file that was never smudged, such as an LFS pointer.
  if (!onlyLineEnds && (yield* isStoredAs(repository, own, "--no-filters", old))) return undefined

  const stripped = `${old.path} holds content that git's clean filter strips, such as a notebook's outputs`
  const remedy = "Save a copy, remove that content, and merge again."
  if (next === undefined) return onlyLineEnds ? undefined : `${stripped}, and the edit deletes the file. ${remedy}`
  const theirs = yield* onDisk(() => readFileSync(next.file, BYTES))
  const convert = (lineEndsOf(mine) !== lineEndsOf(base) && lineEndsOf(mine)) || ((text: string) => text)
  const sides = [mine, convert(base), convert(theirs)] as const
  const merged =
    convert(base) === mine
      ? convert(theirs)
      : ((old.path.endsWith(".ipynb") ? mergeCells(sides) : undefined) ??
        (yield* mergeSurely(repository, scratch, sides)))
  if (merged !== undefined) {
    yield* onDisk(() => writeFileSync(next.file, merged, BYTES))
    // Git must see in it exactly what was merged and verified.
    if (yield* isStoredAs(next.repository, next.file, `--path=${next.path}`, next)) return undefined
    yield* onDisk(() => writeFileSync(next.file, theirs, BYTES))
  }
  return onlyLineEnds ? undefined : `${stripped}, and the edit cannot be merged with that. ${remedy}`
})
