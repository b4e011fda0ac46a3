/** Carries a Jupyter notebook's outputs over to an edited version, cell by cell. A merge by lines cannot follow a cell that moves. */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { isDeepStrictEqual } from "node:util"

type Fields = Readonly<Record<string, unknown>>
interface Notebook extends Fields {
  readonly cells: ReadonlyArray<Fields>
}

const isNotebook = Schema.is(Schema.Struct({ cells: Schema.Array(Schema.Record(Schema.String, Schema.Unknown)) }))
const { rawJSON } = JSON as unknown as { readonly rawJSON: (text: string) => unknown }

/** Numbers keep their spelling, such as `1.0`, and all their digits. */
const parse = Option.liftThrowable((text: string): unknown =>
  JSON.parse(text, (_, value, context?: { readonly source: string }) =>
    typeof value === "number" ? rawJSON(context!.source) : value,
  ),
)
const notebookOf = (text: string): Notebook | undefined => Option.getOrUndefined(Option.filter(parse(text), isNotebook))
const sourceOf = ({ source }: Fields): string => [source].flat().join("")
const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype

/** `theirs`, with all that `mine` has beyond `base`. */
const restore = (mine: unknown, base: unknown, theirs: unknown): unknown => {
  if (isDeepStrictEqual(mine, base)) return theirs
  if (!isFields(mine) || !isFields(base) || !isFields(theirs) || isDeepStrictEqual(base, theirs)) return mine
  const keys = new Set([...Object.keys(mine), ...Object.keys(theirs)])
  // Jupyter sorts them.
  return Object.fromEntries([...keys].toSorted().map((key) => [key, restore(mine[key], base[key], theirs[key])]))
}

/** For each new cell, the index of the old one that it is: one with its source, or else the one that it was edited from. */
const originsOf = (old: ReadonlyArray<string>, next: ReadonlyArray<string>): Array<number | undefined> => {
  const bySource = Map.groupBy(old.keys(), (index) => old[index]!)
  const counts = Map.groupBy(next, (source) => source)
  // If one of several equal cells has come or gone, nothing says which.
  const isSure = new Set(next.filter((source) => bySource.get(source)?.length === counts.get(source)!.length))
  const origins = next.map((source) => (isSure.has(source) ? bySource.get(source)!.shift() : undefined))
  const taken = new Set(origins)
  let start = 0
  for (let end = 0; end <= next.length; end++) {
    if (end < next.length && origins[end] === undefined) continue
    // Cells between two known ones were edited in place if there are as many as before.
    const first = (origins[start - 1] ?? -1) + 1
    const gap = Array.from({ length: end - start }, (_, offset) => first + offset)
    if (first + gap.length === (origins[end] ?? old.length) && !gap.some((index) => taken.has(index)))
      for (const [offset, index] of gap.entries()) origins[start + offset] = index
    start = end + 1
  }
  return origins
}

/** Takes the user's notebook, git's version of it, and the new version. Gives nothing if an output would be lost. */
export const mergeNotebook = (texts: ReadonlyArray<string>): string | undefined => {
  const [mine, base, theirs] = texts.map(notebookOf)
  if (!mine || !base || !theirs || !isDeepStrictEqual(mine.cells.map(sourceOf), base.cells.map(sourceOf)))
    return undefined
  const origins = originsOf(base.cells.map(sourceOf), theirs.cells.map(sourceOf))
  const kept = new Set(origins)
  const isLost = ({ outputs, attachments, metadata }: Fields, index: number): boolean => {
    const stored = base.cells[index]!
    return (
      !kept.has(index) &&
      !isDeepStrictEqual([outputs, attachments, metadata], [stored.outputs, stored.attachments, stored.metadata])
    )
  }
  if (mine.cells.some(isLost)) return undefined
  const cells = theirs.cells.map((cell, index) => {
    const origin = origins[index]
    return origin === undefined ? cell : restore(mine.cells[origin], base.cells[origin], cell)
  })
  const rest = restore({ ...mine, cells }, { ...base, cells }, { ...theirs, cells })
  const [own = ""] = texts
  const text = JSON.stringify(rest, null, /^[ \t]+/m.exec(own)?.[0]) + (own.endsWith("\n") ? "\n" : "")
  return own.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text
}
