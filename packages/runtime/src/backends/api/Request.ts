/** One request to a model, with what it used reported however it ends. */
import { type Monitor, PDF, Usage } from "@convoke/core/engine"
import type { AssistantMessage } from "@earendil-works/pi-ai"
import { estimateMessageTokens } from "@earendil-works/pi-ai/utils/estimate"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { Warn } from "../../host/Warnings.ts"
import { tokensIn } from "../../models/Prices.ts"
import { chargesOf } from "./Charges.ts"
import type { Provider, RequestOutcome, Served, ModelRequest } from "./Provider.ts"

/** Who asks which model. */
export interface Caller {
  readonly provider: Provider
  readonly model: string
  readonly monitor: Monitor
  readonly warn: Warn
}

type Question = Pick<ModelRequest, "context" | "caching" | "effort" | "search" | "mustCall">

/** A reply's words, without its thinking and tool calls. */
export const textOf = (message: AssistantMessage): string =>
  message.content.map((part) => (part.type === "text" ? part.text : "")).join("")

/** Hidden thinking leaves no text to count, so it is estimated from its time, at about the rate of a large model. */
const THOUGHT_TOKENS_A_SECOND = 50

/** Adds up the time for which a model thinks. */
const thinkingTimer = (): { readonly thinks: ModelRequest["thinks"]; readonly tokens: () => number } => {
  let ms = 0
  let since: number | undefined
  const thinks = (now: boolean): void => {
    if (since !== undefined) ms += performance.now() - since
    since = now ? performance.now() : undefined
  }
  return { thinks, tokens: () => (thinks(false), Math.floor(ms / 1000) * THOUGHT_TOKENS_A_SECOND) }
}

const isUncounted = (message: AssistantMessage): boolean =>
  Usage.totalInput(message.usage) === 0 && message.content.length > 0

/** An image costs about as much as this much text, whatever its size in base64. */
const IMAGE_LENGTH = 4800

const withShortMedia = (_key: string, value: unknown): unknown =>
  Predicate.hasProperty(value, "mimeType") ? " ".repeat(IMAGE_LENGTH) : value

/** For a ceiling, so a PDF, which may have hundreds of pages, counts at its full length. */
const tokensSent = (body: string, { context }: Question): number => {
  const images = context.messages
    .flatMap(({ content }) => (Predicate.isString(content) ? [] : [...content]))
    .flatMap((part) => (part.type === "image" && part.mimeType !== PDF ? part.data : []))
  return tokensIn(images.reduce((length, data) => length - data.length + IMAGE_LENGTH, body.length))
}

/** Estimates missing counts, as those tokens are charged too. A broken stream lacks some, and some servers send none. */
const tokensOf = ({ context }: Question, { message, failure }: RequestOutcome, thought: number): Usage.Tokens => {
  const { input, output, cacheRead, cacheWrite } = message.usage
  const uncounted = isUncounted(message)
  const hasFinalCount = message.rawStopReason !== undefined && output > 0
  const broken = uncounted || (failure !== undefined && failure.kind !== "refusal")
  return {
    input: uncounted ? tokensIn(JSON.stringify(context, withShortMedia).length) : input,
    output: broken ? Math.max(output, estimateMessageTokens(message), hasFinalCount ? 0 : thought) : output,
    cacheRead,
    cacheWrite,
  }
}

const report = Effect.fnUntraced(function* (
  { provider, model, monitor, warn }: Caller,
  question: Question,
  outcome: RequestOutcome,
  thought: number,
) {
  const { message, failure, earlier = [] } = outcome
  const searches = question.search?.count
  if (searches && provider.searchFee) {
    yield* monitor.used(provider.searchFee(model), { input: searches, output: 0, cacheRead: 0, cacheWrite: 0 })
  }
  if (!failure && isUncounted(message)) warn(`The server of ${model} counts no tokens, so its costs are estimates.`)
  const name = provider.billedAs?.(model) ?? model
  const { total, totalFromProvider } = message.usage.cost
  for (const tokens of [...earlier, tokensOf(question, outcome, thought)]) {
    if (Usage.totalInput(tokens) + tokens.output === 0) continue
    const charges = chargesOf(name, tokens, message.usage.cacheWrite1h)
    for (const charge of charges)
      yield* monitor.used(
        charge.model,
        charge.tokens,
        totalFromProvider && charge === charges.at(-1) ? total : undefined,
      )
  }
})

/** Makes the request. An interruption aborts it. */
export const send = (caller: Caller, question: Question): Effect.Effect<RequestOutcome> =>
  Effect.acquireUseRelease(
    Effect.map(Effect.context(), (context) => {
      const { provider, model, monitor } = caller
      const controller = new AbortController()
      const { thinks, tokens: thought } = thinkingTimer()
      const streamed = question.search ? undefined : monitor.streamed
      const { signal } = controller
      /** The engine counts a batch's tokens itself. */
      let isCounted = false
      // A search is part of a tool's run, which cannot wait for a batch.
      const through = question.search ? undefined : monitor.batched
      const batched: ModelRequest["batched"] =
        through &&
        (async (request) => {
          const inputTokens = tokensSent(request.body, question)
          const served = await Effect.runPromiseWith(context)(through({ ...request, inputTokens }), { signal })
          isCounted = served !== undefined
          return served as Served | undefined
        })
      const sent = provider.send({
        ...question,
        model,
        streamed,
        signal,
        batched,
        alive: () => monitor.alive(),
        thinks,
      })
      const count = (outcome: RequestOutcome) =>
        isCounted ? Effect.void : report(caller, question, outcome, thought())
      return { controller, count, sent }
    }),
    ({ sent }) => Effect.promise(() => sent),
    ({ controller, count, sent }, exit) => {
      if (exit._tag === "Success") return count(exit.value)
      controller.abort()
      return Effect.flatMap(
        Effect.promise(() => sent),
        count,
      )
    },
  )
