/** A pilot's items in the words that every view uses. It needs nothing of Node, so a web page can use it too. */
import type { Sample } from "@convoke/core/engine"
import { oneLine } from "../terminal/Text.ts"

/** Each sampled item and its result, under a title. */
export const sampledItems = (sample: Sample = []): Array<Sample[number]["results"][number] & { title: string }> =>
  sample.flatMap(({ items, loop, results }) =>
    results.map((result, index) => {
      const name = result.item === String(index) ? "" : `: ${oneLine(result.item)}`
      return { ...result, title: `Item ${index + 1} of ${items}${loop ? " or more" : ""}${name}` }
    }),
  )
