/** Lines of styled text that fit a width. Every span's text must already have passed `plain` or `oneLine`. */
import type { Paint } from "../terminal/Output.ts"
import { displayWidth, fit } from "../terminal/Text.ts"

export type Style = Parameters<Paint>[0]
export type Span = readonly [text: string, style?: Style | undefined]
export type StyledLine = ReadonlyArray<Span>

/** Text that is safe to cut anywhere. Any other needs a segmenter, which is slow for a long answer. */
const ASCII = /^[ -~]*$/
const graphemes = new Intl.Segmenter()

const lengthOf = (line: StyledLine): number => line.reduce((sum, [text]) => sum + displayWidth(text), 0)
const gap = (columns: number): string => " ".repeat(Math.max(0, columns))

/** Cuts a line to a number of columns. */
export const clip = (line: StyledLine, columns: number): StyledLine => {
  let room = columns
  return line.flatMap(([text, style]): StyledLine => {
    const shown = displayWidth(text) <= room ? text : room > 0 ? fit(text, room) : ""
    room = shown === text ? room - displayWidth(text) : 0
    return shown === "" ? [] : [[shown, style]]
  })
}

/** Sets one line at the left edge and another at the right. If both do not fit, the left one is cut. */
export const spread = (left: StyledLine, right: StyledLine, columns: number): StyledLine => {
  const kept = clip(left, columns - lengthOf(right) - 2)
  return [...kept, [gap(columns - lengthOf(kept) - lengthOf(right))], ...right]
}

/** Joins the parts that are present, with a dot between them. */
export const dotted = (parts: ReadonlyArray<Span | false>): StyledLine =>
  parts.filter((part) => part !== false).flatMap((part, at): StyledLine => (at === 0 ? [part] : [[" · ", "dim"], part]))

/** The longest start of a text that fits. It has at least one character. */
const head = (text: string, columns: number): string => {
  if (ASCII.test(text.slice(0, columns + 1))) return text.slice(0, columns)
  let [taken, width] = ["", 0]
  for (const { segment } of graphemes.segment(text.slice(0, 16 * columns))) {
    width += displayWidth(segment)
    if (width > columns && taken !== "") break
    taken += segment
  }
  return taken
}

function* folded(text: string, columns: number): Generator<string> {
  // Indenting text with CRLF line ends puts spaces between the two.
  for (const line of text.replaceAll("\t", "  ").split(/\r *\n|[\r\n]/)) {
    let rest = line.trim()
    const indent = gap(Math.min(line.length - line.trimStart().length, Math.floor(columns / 2)))
    do {
      const most = head(rest, Math.max(1, columns - indent.length))
      const space = most === rest ? -1 : rest.lastIndexOf(" ", most.length)
      const taken = space > most.length / 2 ? most.slice(0, space) : most
      yield indent + taken
      rest = rest.slice(taken.length).trimStart()
    } while (rest !== "")
  }
}

/** Breaks text at spaces and keeps its indents. Past `most` lines, the last one says `more`. */
export const wrap = (
  text: string,
  columns: number,
  {
    style,
    most = Infinity,
    more = "…",
  }: { readonly style?: Style; readonly most?: number; readonly more?: string } = {},
): Array<StyledLine> => {
  const lines = Array.from(folded(text, columns).take(most + 1), (line): StyledLine => [[line, style]])
  return lines.length > most ? [...lines.slice(0, most - 1), [[more, "dim"]]] : lines
}

/** A column of a table. Widths do not depend on the rows, so nothing shifts as they change. */
export interface Column<Row> {
  readonly title: string
  /** Columns with none share what is left. */
  readonly width?: number
  readonly right?: boolean
  /** It is left out of a table narrower than this. */
  readonly from?: number
  readonly cell: (row: Row) => StyledLine
}

const WIDEST_SHARE = 60

/** Lays out a heading, and any row that is asked for. */
export const grid = <Row>(
  all: ReadonlyArray<Column<Row>>,
  columns: number,
): { readonly heading: StyledLine; readonly row: (row: Row) => StyledLine } => {
  const shown = all.filter(({ from = 0 }) => columns >= from)
  const spare = shown.reduce((left, { width = 0 }) => left - width - 2, columns + 2)
  const share = Math.floor(spare / shown.filter(({ width }) => width === undefined).length)
  const lay = (cellOf: (column: Column<Row>) => StyledLine): StyledLine =>
    shown.flatMap((column, at): StyledLine => {
      const width = column.width ?? Math.max(8, Math.min(share, WIDEST_SHARE))
      const cell = clip(cellOf(column), width)
      const padding: Span = [gap(width - lengthOf(cell))]
      return [[at === 0 ? "" : "  "], ...(column.right ? [padding, ...cell] : [...cell, padding])]
    })
  return { heading: lay(({ title }) => [[title, "dim"]]), row: (row) => lay(({ cell }) => cell(row)) }
}
