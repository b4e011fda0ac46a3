/** What a look told, divided by file, so that a difference can be laid at the door of whoever changed that file. */
import type { Look } from "@convoke/core/engine"
import { digest } from "./Prints.ts"

/** By path, a print. */
export type Parts = Readonly<Record<string, string>>

/** With more, a look keeps only its whole print. */
const MAX_PARTS = 5000

/** `pieces` are each a file and some text about it. */
export const partsOf = (pieces: Iterable<readonly [string, string]>): Parts =>
  Object.fromEntries(
    [...Map.groupBy(pieces, ([file]) => file)]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([file, texts]) => [file, digest(texts.map(([, text]) => text).join("\n")).slice(0, 8)]),
  )

export const withPrint = (look: Look, print: string | null, parts?: Parts): Look => ({
  ...look,
  print,
  parts: parts && Object.keys(parts).length <= MAX_PARTS ? parts : undefined,
})

export const partOf = (parts: Parts, file: string): string | undefined =>
  Object.hasOwn(parts, file) ? parts[file] : undefined

export const differingParts = (a: Parts, b: Parts): Array<string> =>
  Object.keys({ ...a, ...b }).filter((file) => partOf(a, file) !== partOf(b, file))
