/** What a pilot found, and what the items that it left would cost if they are like those that it took. */
import type { Sample } from "@convoke/core/engine"

export interface SampleReport {
  readonly fanOuts: Sample
  /** What follows the fan-outs is not in it. */
  readonly rest: {
    readonly items: number
    readonly agents: number
    /** `null` if a model has no known price. */
    readonly usd: number | null
    /** A loop may have many more items than are counted here. */
    readonly atLeast: boolean
  }
}

export const sampleReport = (fanOuts: Sample): SampleReport => {
  const scaled = (amountOf: (fanOut: Sample[number]) => number): number =>
    fanOuts.reduce((sum, fanOut) => sum + amountOf(fanOut) * (fanOut.items / Math.max(1, fanOut.results.length) - 1), 0)
  const usd = Math.round(scaled((fanOut) => fanOut.usd ?? 0) * 1e6) / 1e6
  return {
    fanOuts,
    rest: {
      items: fanOuts.reduce((sum, { items, results }) => sum + items - results.length, 0),
      agents: Math.round(scaled(({ agents }) => agents)),
      usd: fanOuts.some((fanOut) => fanOut.usd === null) ? null : usd,
      atLeast: fanOuts.some(({ loop }) => loop !== undefined),
    },
  }
}
