/** Where the timeline's bars go. */

import type { Band, Span } from "./History.ts"
import type { Run } from "./Hooks.ts"
import type { Row } from "./Rows.ts"

/** The part of the run's clock that is in sight, and how many pixels it takes. */
export interface Scale {
  readonly from: number
  readonly to: number
  readonly width: number
}

/** A band's place. Its lanes start at `first`, and are `lane` pixels apart. */
export interface Strip {
  readonly band: Band
  readonly top: number
  readonly height: number
  readonly first: number
  readonly lane: number
}

/** A span's rectangle. */
export interface Bar {
  readonly row: Row
  /** Its class. */
  readonly look: string
  readonly x: number
  readonly y: number
  readonly width: number
  readonly height: number
}

/** Room above the bands, for the names of barriers and resumes. */
export const HEADROOM = 26
const [TALLEST_LANE, ALL_LANES, TALLEST_BAND, SHORTEST_BAND, PADDING] = [18, 340, 200, 32, 6]
const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400]

/** The pixel of a time. */
export const xOf = ({ from, to, width }: Scale, at: number): number => ((at - from) / (to - from)) * width

/** The time of a pixel. */
export const timeOf = ({ from, to, width }: Scale, x: number): number => from + (x / width) * (to - from)

/** `0:05`, `12:00` or `1:10:00`, with tenths of a second if asked. */
const clock = (ms: number, tenths: boolean): string =>
  `${Math.floor(ms / 3_600_000)}:${new Date(ms).toISOString().slice(14, tenths ? 21 : 19)}`.replace(/^0:0?/, "")

/** Round times along the axis, with their names. */
export const ticksOf = (scale: Scale): Array<{ readonly x: number; readonly text: string }> => {
  const least = timeOf(scale, 90) - scale.from
  const step = (TICK_SECONDS.find((seconds) => seconds * 1000 >= least) ?? least / 1000) * 1000
  const ticks = []
  for (let at = Math.ceil(scale.from / step) * step; at < scale.to; at += step)
    ticks.push({ x: xOf(scale, at), text: clock(at, step < 1000) })
  return ticks
}

/** Stacks the bands, with lanes as tall as the room allows. `caption` is room above each band's lanes for its name. */
export const stripsOf = (bands: ReadonlyArray<Band>, caption = 0): Array<Strip> => {
  const lanes = bands.reduce((sum, { busy }) => sum + busy.length, 0)
  const usual = Math.max(4, Math.min(TALLEST_LANE, Math.floor(ALL_LANES / lanes)))
  let bottom = HEADROOM
  return bands.map((band) => {
    const count = band.busy.length
    const lane = Math.min(TALLEST_BAND / count, Math.max(usual, Math.floor(TALLEST_LANE / count)))
    const [top, height] = [bottom, Math.max(SHORTEST_BAND, Math.ceil(lane * count) + 2 * PADDING)]
    bottom += caption + height
    return { band, top, height: caption + height, first: top + caption + Math.floor((height - lane * count) / 2), lane }
  })
}

const lookOf = ({ kind, attempt }: Span, { tone, lag }: Row, ranIn: number): string => {
  if (kind === "wait") return "waiting"
  if (kind === "lost") return tone === "stopped" || tone === "unused" ? tone : "retried"
  // It ran again in a later attempt, so this result was set aside.
  if (attempt < ranIn) return "unused"
  if (tone === "failed" || tone === "unused" || tone === "stopped") return tone
  return lag ? "straggler" : tone === "waiting" ? "running" : tone
}

/** Where room is short, the others are drawn a pixel larger. */
const isRoutine = (look: string): boolean => !["straggler", "retried", "failed"].includes(look)

/** The bars in sight. One that would be hidden under the last of its lane is left out. */
export const barsOf = (
  run: Run,
  strips: ReadonlyArray<Strip>,
  scale: Scale,
  isLit: (row: Row) => boolean,
): Array<Bar> => {
  const bars: Array<Bar> = []
  for (const { band, first, lane } of strips) {
    const latest: Array<Bar | undefined> = []
    for (const span of band.spans) {
      const row = run.rows.get(span.call)
      const [left, right] = [xOf(scale, span.from), xOf(scale, span.to ?? run.elapsed)]
      if (!row || right < 0 || left > scale.width) continue
      const look = isLit(row) ? lookOf(span, row, run.history.ranIn.get(span.call)!) : "dimmed"
      const [x, before] = [Math.floor(Math.max(0, left)), latest[span.lane]]
      if (before?.look === look && right < before.x + before.width + 1) continue
      const room = Math.floor(Math.min(scale.width, right)) - x
      const gap = lane >= 10 ? 2 : lane >= 3 && isRoutine(look) ? 1 : 0
      const full = Math.max(1, lane - gap)
      const height = look === "waiting" || span.kind === "refused" ? Math.min(3, full) : full
      const y = first + span.lane * lane + (full - height) / 2
      const width = room > 4 ? room - 1 : Math.max(room, isRoutine(look) ? 1 : 2)
      bars.push((latest[span.lane] = { row, look, x, y, width, height }))
    }
  }
  return bars
}

/** Rectangles as one SVG path, which is far cheaper than an element for each. */
export const pathOf = (bars: ReadonlyArray<Bar>): string =>
  bars.map(({ x, y, width, height }) => `M${x} ${y}h${width}v${height}h${-width}z`).join("")

/** The bar under a point, or within two pixels of it. */
export const barAt = (bars: ReadonlyArray<Bar>, x: number, y: number): Bar | undefined => {
  const within = (slack: number): Bar | undefined =>
    bars.findLast(
      (bar) =>
        x >= bar.x - slack && x <= bar.x + bar.width + slack && y >= bar.y - slack && y <= bar.y + bar.height + slack,
    )
  return within(0) ?? within(2)
}
