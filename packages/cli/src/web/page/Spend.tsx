import type { VNode } from "preact"
import { dollars } from "../../terminal/Text.ts"
import type { Run } from "./Hooks.ts"
import { type Scale, xOf } from "./TimelineLayout.ts"

/** Under a ceiling that is further off than this, the line would lie flat, so the ceiling is only named. */
const FURTHEST_CEILING = 4
const ROOM_FOR_NAMES = 24

/** Dollars spent over time, against the ceiling of each attempt. It is part of the timeline's picture. */
export const Spend = ({ run, scale, top, height }: { run: Run; scale: Scale; top: number; height: number }): VNode => {
  const { spend, attempts } = run.history
  const peak = spend.reduce((most, [, usd]) => Math.max(most, usd), 0)
  const isNear = (usd: number | undefined): usd is number => usd !== undefined && usd <= peak * FURTHEST_CEILING
  const highest = Math.max(peak, ...attempts.map(({ maxUsd }) => maxUsd).filter(isNear)) || 1
  const floor = top + height
  const x = (at: number): number => Math.round(Math.max(0, Math.min(scale.width, xOf(scale, at))))
  const y = (usd: number): number => floor - (usd / highest) * (height - ROOM_FOR_NAMES)

  // The last amount of each pixel.
  const steps = new Map(spend.filter(([at]) => at <= scale.to).map(([at, usd]) => [x(at), usd]))
  const end = x(run.elapsed)
  const line = `M0 ${floor}${[...steps].map(([at, usd]) => `H${at}V${y(usd).toFixed(1)}`).join("")}H${end}`
  const ceilings = attempts.map(({ from, maxUsd }, at) =>
    isNear(maxUsd) ? `M${x(from)} ${y(maxUsd)}H${x(attempts[at + 1]?.from ?? Infinity)}` : "",
  )
  const ceiling = attempts.at(-1)?.maxUsd
  return (
    <g class="spend">
      <path class="area" d={`${line}V${floor}z`} />
      <path class="line" d={line} />
      <path class="ceiling" d={ceilings.join("")} />
      <text x={scale.width - 8} y={top + ROOM_FOR_NAMES / 2 + 1} text-anchor="end">
        {dollars([...steps.values()].at(-1) ?? 0)}
        {ceiling !== undefined && ` of a $${ceiling} ceiling${isNear(ceiling) ? "" : " (off the chart)"}`}
      </text>
    </g>
  )
}
