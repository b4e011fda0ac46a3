/** What a pilot found, and what the rest would cost. */
import type { RunState } from "@convoke/core/engine"
import type { Report } from "@convoke/runtime"
import type { Paint } from "../terminal/Output.ts"
import { count, dollars, oneLine, plain, valueText } from "../terminal/Text.ts"
import { sampledItems } from "./SampleItems.ts"

/** Room for an estimate that is too low. */
const MARGIN = 1.5

export const sampledResults = ({ sample }: Report, paint: Paint): Array<string> =>
  sampledItems(sample?.fanOuts).flatMap(({ title, value, error }) => [
    paint("bold", title),
    error === undefined ? valueText(value) : paint("red", plain(error)),
  ])

/** What a pilot left. `size` is its `--sample`. */
export const restOfSample = ({ sample, dryRun, status }: Report, size: number | undefined): Array<string> => {
  if (sample === undefined) {
    const isWhole = size !== undefined && (status === "completed" || status === "partial")
    return isWhole
      ? [`This was the whole run: nothing in it had more than the ${count(size, "item")} of --sample.`]
      : []
  }
  const cost = (agents: number, usd: number | null): string =>
    `about ${count(Math.round(agents), "agent")}${dryRun || usd === null ? "" : ` and ${dollars(usd)}`}`
  const { items, agents, usd, atLeast } = sample.rest
  if (!atLeast)
    return [
      `At this rate, the ${count(items, "item")} left would take ${cost(agents, usd)}. What follows them would add to that.`,
    ]
  const lines = sample.fanOuts.map(({ loop, results, ...all }) => {
    const [taken, left] = [Math.max(1, results.length), all.items - results.length]
    const each = `${cost(all.agents / taken, all.usd && all.usd / taken)} each`
    if (loop === undefined) return `A fan-out has ${count(left, "item")} left, at ${each}.`
    return `The loop${loop.site ? ` at ${oneLine(loop.site)}` : ""} has at least ${count(left, "item")} left, at ${each}.`
  })
  return [...lines, "A pilot cannot tell how long a loop is. A --dry-run of the whole run counts its calls."]
}

/** The ceilings that the rest would pass, each with a value that should do. */
export const ceilingsForRest = (
  { sample, agents }: Report,
  { started, usage }: RunState.RunState,
): { readonly maxUsd?: number; readonly maxAgents?: number } => {
  if (sample === undefined || started === undefined) return {}
  const maxUsd = Math.ceil(usage.usd + MARGIN * (sample.rest.usd ?? 0))
  const maxAgents = Math.ceil(agents.total + MARGIN * sample.rest.agents)
  const spent = usage.usd + (sample.rest.usd ?? 0)
  return {
    ...(spent > (started.limits.maxUsd ?? Infinity) && { maxUsd }),
    ...(agents.total + sample.rest.agents > started.limits.maxAgents && { maxAgents }),
  }
}
