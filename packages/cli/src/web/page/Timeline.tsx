/** Every call against time, a band for each phase, with the run's spend on the same axis. */
import type { VNode } from "preact"
import { useMemo, useState } from "preact/hooks"
import { costOf, count, duration, oneLine } from "../../terminal/Text.ts"
import { linkTo, type Run, useKeys, useNarrow, useWidth } from "./Hooks.ts"
import { figure, Flags, Status, took } from "./Parts.tsx"
import type { Row } from "./Rows.ts"
import { Spend } from "./Spend.tsx"
import { useKept } from "./StoredChoices.ts"
import {
  type Bar,
  barAt,
  barsOf,
  HEADROOM,
  pathOf,
  type Scale,
  stripsOf,
  ticksOf,
  timeOf,
  xOf,
} from "./TimelineLayout.ts"

const SPEND_HEIGHT = 88
const AXIS_HEIGHT = 22
const SHORTEST_VIEW_MS = 200
const ROOM_FOR_TWO_LINES = 44
/** On a narrow screen a band's name is above its bars, and not beside them. */
const CAPTION = 16
const MIN_DRAG = 5
const CHARACTER_WIDTH = 6.3
/** The order of painting, so that a rare kind of bar is never hidden under a common one. */
const LOOKS = "dimmed unused done reused running stopped waiting straggler retried failed".split(" ")

/** In the band of Review, `review:auth` is just `auth`. */
const shortLabel = ({ call: { label, phase } }: Row): string =>
  phase && label.toLowerCase().startsWith(`${phase.toLowerCase()}:`) ? label.slice(phase.length + 1) : label

const Bars = ({ bars }: { readonly bars: ReadonlyArray<Bar> }): VNode => {
  const byLook = Map.groupBy(bars, ({ look }) => look)
  const named = bars.filter(({ width, height, look }) => width > 44 && height >= 12 && look !== "retried")
  return (
    <g class="bars">
      {LOOKS.map((look) => byLook.has(look) && <path key={look} class={look} d={pathOf(byLook.get(look)!)} />)}
      {named.map(({ row, look, x, y, width, height }) => (
        <text class={look} x={x + 5} y={y + height / 2}>
          {oneLine(shortLabel(row), Math.floor((width - 8) / CHARACTER_WIDTH))}
        </text>
      ))}
    </g>
  )
}

/** Barriers and resumes. Each is named where there is room, and resumes get the room first. */
const Markers = ({ run, scale, bottom }: { run: Run; scale: Scale; bottom: number }): VNode => {
  const { attempts, barriers } = run.history
  const taken: Array<readonly [number, number]> = []
  const name = (x: number, ...wordings: ReadonlyArray<string>): VNode | undefined => {
    for (const text of wordings) {
      const width = text.length * CHARACTER_WIDTH + 8
      for (const left of [x - width, x]) {
        const isFree =
          left >= 0 && left + width <= scale.width && taken.every(([a, b]) => left >= b || left + width <= a)
        if (!isFree) continue
        taken.push([left, left + width])
        return (
          <text x={left < x ? x - 6 : x + 6} y={HEADROOM / 2} text-anchor={left < x ? "end" : "start"}>
            {text}
          </text>
        )
      }
    }
    return undefined
  }
  let lastX = -Infinity
  return (
    <>
      {attempts.slice(1).map(({ from, reused }) => {
        const x = Math.round(xOf(scale, from))
        return (
          <g class="marker resume">
            <path d={`M${x} 4V${bottom}`} />
            {name(x, `Resumed: ${figure(reused)} reused`, "Resumed")}
          </g>
        )
      })}
      {barriers.map(({ at, aloneFrom, call }) => {
        const [x, alone] = [Math.round(xOf(scale, at)), Math.max(0, xOf(scale, aloneFrom))]
        if (x < 0 || alone > scale.width || x - lastX < 3) return undefined
        lastX = x
        const held = `Barrier: ${duration(at - aloneFrom)}`
        const label = oneLine(run.rows.get(call)?.call.label ?? "", 30)
        return (
          <g class="marker barrier">
            <rect x={alone} y={HEADROOM} width={Math.max(0, x - alone)} height={bottom - HEADROOM} />
            <path d={`M${x} 4V${bottom}`} />
            {name(x, `${held} behind ${label}`, held, "Barrier")}
          </g>
        )
      })}
    </>
  )
}

const Tip = ({ row, x, y, flip }: { row: Row; x: number; y: number; flip: boolean }): VNode => (
  <div class={`card tip ${flip ? "flip" : ""}`} role="tooltip" style={{ left: `${x}px`, top: `${y}px` }}>
    <b>{oneLine(row.call.label, 60)}</b>
    <p>
      <Status of={row.tone} /> {took(row.ms)} {row.call.model && costOf(row.call.usage)} <Flags row={row} />
    </p>
  </div>
)

const phaseCost = ({ state }: Run, phase: string): string | undefined => {
  const usage = state.usageByPhase.get(phase)
  return usage && costOf(usage, state.pricedByPhase.get(phase)?.usd)
}

interface Props {
  readonly run: Run
  /** The rows that a filter lets through, if there is one. */
  readonly lit: ReadonlySet<Row> | undefined
  readonly opened: number | undefined
}

/** A drag zooms in, and a click opens a call. */
export const Timeline = ({ run, lit, opened }: Props): VNode => {
  const [plot, width] = useWidth()
  const [view, setView] = useKept<readonly [number, number] | undefined>(`${run.id} zoom`, undefined)
  const [pointer, setPointer] = useState<{ x: number; y: number; downAt?: number | undefined }>()
  const whole = Math.max(run.elapsed * 1.01, SHORTEST_VIEW_MS)
  const scale = useMemo(() => ({ from: view?.[0] ?? 0, to: view?.[1] ?? whole, width }), [view, whole, width])
  const isNarrow = useNarrow()
  const strips = useMemo(() => stripsOf([...run.history.bands.values()], isNarrow ? CAPTION : 0), [run, isNarrow])
  const bottom = strips.reduce((sum, { height }) => sum + height, HEADROOM)
  const height = bottom + SPEND_HEIGHT + AXIS_HEIGHT
  const bars = useMemo(
    () => (width === 0 ? [] : barsOf(run, strips, scale, (row) => !lit || lit.has(row))),
    [strips, scale, lit],
  )
  const picture = useMemo(
    () =>
      width > 0 && (
        <>
          {ticksOf(scale).map(({ x, text }) => (
            <g class="tick">
              <path d={`M${x} ${HEADROOM}V${height - AXIS_HEIGHT + 4}`} />
              {x < width - 50 && (
                <text x={x + 4} y={height - AXIS_HEIGHT / 2}>
                  {text}
                </text>
              )}
            </g>
          ))}
          <path
            class="rules"
            d={[...strips.map(({ top }) => top), bottom, bottom + SPEND_HEIGHT]
              .map((y) => `M0 ${y - 0.5}H${width}`)
              .join("")}
          />
          <Markers run={run} scale={scale} bottom={bottom} />
          <Bars bars={bars} />
          <Spend run={run} scale={scale} top={bottom} height={SPEND_HEIGHT} />
        </>
      ),
    [bars],
  )

  const show = (from: number, wanted: number): void => {
    const length = Math.max(wanted, SHORTEST_VIEW_MS)
    const start = Math.max(0, Math.min(from, whole - length))
    setView(length >= whole ? undefined : [start, start + length])
  }
  const length = scale.to - scale.from
  const moves = {
    "+": () => show(scale.from + length / 4, length / 2),
    "-": () => show(scale.from - length / 2, length * 2),
    "0": () => setView(undefined),
    "[": () => show(scale.from - length / 3, length),
    "]": () => show(scale.from + length / 3, length),
  }
  useKeys({ ...moves, "=": moves["+"] })

  const dragged = pointer?.downAt !== undefined && Math.abs(pointer.x - pointer.downAt) > MIN_DRAG
  const [left = 0, right = 0] = dragged ? [pointer.x, pointer.downAt!].toSorted((a, b) => a - b) : []
  const hovered = pointer && !dragged ? barAt(bars, pointer.x, pointer.y)?.row : undefined
  const track = (event: PointerEvent): void => {
    const box = plot.current!.getBoundingClientRect()
    const [x, y] = [event.clientX - box.left, event.clientY - box.top]
    if (event.type === "pointerdown") plot.current!.setPointerCapture(event.pointerId)
    setPointer({ x, y, downAt: event.type === "pointerdown" ? x : pointer?.downAt })
  }
  const release = ({ button }: PointerEvent): void => {
    if (dragged) show(timeOf(scale, left), timeOf(scale, right) - timeOf(scale, left))
    else if (hovered && button === 0) location.hash = linkTo(run.id, hovered.call.id)
    setPointer(undefined)
  }

  const picked = bars.filter(({ row }) => row.call.id === opened || row === hovered)
  return (
    <section class="card timeline" aria-label="Timeline">
      <div class="lanes">
        <div class="zoom" style={{ height: `${HEADROOM}px` }}>
          <button aria-label="Zoom in" onClick={moves["+"]}>
            +
          </button>
          <button aria-label="Zoom out" disabled={!view} onClick={moves["-"]}>
            −
          </button>
          {view ? <button onClick={moves["0"]}>Whole run</button> : <span class="soft">or drag to zoom</span>}
        </div>
        {strips.map(({ band, height }) => (
          <div key={band.title} style={{ height: `${height}px` }}>
            <b>{oneLine(band.title, 40)}</b>
            {height >= ROOM_FOR_TWO_LINES && <span class="soft">{phaseCost(run, band.title)}</span>}
          </div>
        ))}
        <div style={{ height: `${SPEND_HEIGHT}px` }}>
          <b>Spend</b>
        </div>
        <div />
      </div>
      <div
        ref={plot}
        class={hovered ? "plot pointing" : "plot"}
        onPointerDown={track}
        onPointerMove={track}
        onPointerUp={release}
        onPointerLeave={() => setPointer(undefined)}
      >
        <svg
          height={height}
          role="img"
          aria-label={`Calls over time, with ${count(run.history.barriers.length, "barrier")}`}
        >
          {picture}
        </svg>
        <svg class="overlay" height={height} aria-hidden="true">
          <path d={pathOf(picked)} />
          {dragged && <rect x={left} width={right - left} height={height} />}
          <pattern id="hatch" width="4" height="4" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
            <rect width="4" height="4" opacity="0.3" />
            <rect width="2" height="4" />
          </pattern>
        </svg>
        {pointer && hovered && <Tip row={hovered} x={pointer.x} y={pointer.y} flip={pointer.x > width / 2} />}
      </div>
    </section>
  )
}
