/** What a run is expected to call and cost, as a dry run and the request for approval both say it. */
import type { Forecast } from "@convoke/runtime/authoring"
import { paintErr } from "../terminal/Output.ts"
import { count, dollars, oneLine, plain, table } from "../terminal/Text.ts"

const MAX_ROWS = 20

/** The calls by phase and model, their cost, and what could make either wrong. */
export const forecastLines = ({ rows, cost, unreached, caveats }: Forecast): Array<string> => {
  const total = rows.reduce((sum, { calls }) => sum + calls, 0)
  const cells = rows
    .slice(0, MAX_ROWS)
    .map(({ phase, model, calls, varies }) => [
      oneLine(phase ?? "(no phase)", 40),
      oneLine(model, 40),
      String(calls),
      varies ? "depends on answers" : "",
    ])
  const about = unreached.length > 0 ? "at least " : rows.some(({ varies }) => varies) ? "about " : ""
  const range = cost && [...new Set([dollars(cost.low), dollars(cost.high)])].join(" to ")
  return [
    ...(total > 0 ? [`Forecast: ${about}${count(total, "call")}`] : []),
    ...table(cells).map((row) => `  ${row}`),
    ...(rows.length > MAX_ROWS ? [`  and ${rows.length - MAX_ROWS} more rows`] : []),
    ...(cost ? [`Cost: ${range}, ${cost.basis}.`] : []),
    ...caveats.map((caveat) => paintErr("yellow", plain(caveat))),
  ]
}
