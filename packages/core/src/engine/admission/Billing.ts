/** Turns tokens into dollars. */
import type { Backends } from "../../ports/Backend.ts"
import type { Charge } from "../../ports/BatchApi.ts"
import type { EventOf } from "../../run/RunEvent.ts"
import * as Usage from "../../run/Usage.ts"

/** For a model with no price, it warns and assumes one, unless its cost is counted in another way. */
export type PriceOf = (
  model: string,
  isCounted: boolean,
) => { readonly price: Usage.Price | undefined; readonly isAssumed: boolean }

export const pricing = (backends: Backends["Service"], warn: (text: string) => void): PriceOf => {
  const warned = new Set<string>()
  return (model, isCounted) => {
    const listed = backends.price(model)
    if (listed || isCounted) return { price: listed, isAssumed: false }
    const { assumedPrice: price } = backends
    if (warned.size === warned.add(model).size) return { price, isAssumed: true }
    const counted = price
      ? `so it counts at the dearest tier's price: $${price.input} a million tokens in, $${price.output} out`
      : "and is not counted"
    warn(`The model ${model} is unpriced, ${counted}. Give it a price under "prices" in your config.`)
    return { price, isAssumed: true }
  }
}

interface Terms {
  /** What the backend says that it cost. It serves if the model has no listed price. */
  readonly reported?: number | undefined
  /** The share of the price that is paid, if the request went in a batch. */
  readonly batchShare?: number | undefined
}

/** What to journal of a charge, or nothing if it is empty. */
export const billed = (
  priceOf: PriceOf,
  { model, tokens }: Charge,
  { reported, batchShare }: Terms,
): Pick<EventOf<"TokensUsed">, "model" | "usage" | "saved"> | undefined => {
  const { input, output, cacheRead, cacheWrite } = tokens
  if (Usage.totalInput(tokens) + output === 0 && !reported) return undefined
  const { price, isAssumed } = priceOf(model, reported !== undefined)
  const full = (price ? Usage.cost(tokens, price) : reported) ?? 0
  const usage = { input, output, cacheRead, cacheWrite, usd: full * (batchShare ?? 1), unpriced: isAssumed }
  const saved = price && !isAssumed ? Usage.savings(tokens, price) : undefined
  if (batchShare === undefined) return { model, usage, saved }
  return {
    model: `${model}[batch]`,
    usage,
    saved: isAssumed ? undefined : { cache: 0, ...saved, batch: full - usage.usd },
  }
}
