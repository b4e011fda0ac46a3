/** Puts a request's cache breakpoints where other requests can read them. Only the division into blocks changes. */
import type { Caching } from "../api/Provider.ts"

const MAX_BREAKPOINTS = 4

interface Block {
  readonly type?: string
  readonly text?: string
  cache_control?: object | undefined
}

/** The parts of a Messages request that are cached, in their order. */
export interface Cached {
  readonly tools?: ReadonlyArray<Block>
  readonly system?: ReadonlyArray<Block>
  readonly messages: ReadonlyArray<{ readonly content: string | ReadonlyArray<Block> }>
}

const blocksOf = (parts: ReadonlyArray<string>): Array<Block> =>
  parts.map((part) => ({ type: "text", text: part.toWellFormed() }))

/** `params` is as pi-ai writes it, with a breakpoint after the tools, the system prompt and the last message. */
export const withBreakpoints = (params: Cached, caching: Caching): Cached => {
  const [system, prompt] = [blocksOf(caching.system), blocksOf(caching.prompt)]
  const first = params.messages[0]!
  const media = typeof first.content === "string" ? [] : first.content.filter(({ type }) => type !== "text")
  const messages = params.messages.with(0, { ...first, content: [...prompt, ...media] })
  const { content } = messages.at(-1)!
  const [last, lastTool] = [typeof content === "string" ? undefined : content.at(-1), params.tools?.at(-1)]
  const openings = prompt.slice(0, -1)
  const byWorth = [last, openings.at(-1), system[0], openings[0], lastTool, system.at(-1)]
  const mark = { type: "ephemeral", ...(caching.forAnHour && { ttl: "1h" }) }
  for (const [at, block] of [...new Set(byWorth.filter((it) => it !== undefined))].entries())
    block.cache_control = at < MAX_BREAKPOINTS ? mark : undefined
  return { ...params, system, messages }
}
