import type { Backend } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { Place } from "../../host/Place.ts"
import { Warnings } from "../../host/Warnings.ts"
import { plainName, TIERS } from "../../models/ModelNames.ts"
import { Briefing } from "../../project/Briefing.ts"
import { localTool, toolFailure, type ToolWork } from "../../tools/LocalTool.ts"
import { WebSearch } from "../../tools/Specs.ts"
import { makeAgentKit } from "../kit/AgentKit.ts"
import type { BackendServices, BackendSetup } from "../kit/BackendKind.ts"
import { failure, requirePrompt } from "../kit/Failures.ts"
import { storedTurns } from "../kit/StoredReplies.ts"
import { systemParts } from "../kit/SystemPrompt.ts"
import { modelResolver } from "../kit/Tiers.ts"
import { converse } from "./AgentLoop.ts"
import { makePromptCache } from "./PromptCache.ts"
import type { Provider, SearchLog } from "./Provider.ts"
import { type Caller, send, textOf } from "./Request.ts"

const DEFAULT_TIER = "sonnet"

const SEARCH_SECONDS = 180
const SEARCH_INSTRUCTIONS =
  "Search the web once for the user's query. Then sum up briefly what the most relevant results say, and nothing else."

/**
 * The provider's own web search. It runs in a request of its own, so that each search passes the permission check and
 * the pages found do not fill the agent's context. A limit, a quota or a bad login fails the agent's try.
 */
const webSearch = Effect.fnUntraced(
  function* (caller: Caller, query: string) {
    if (query.trim() === "") return yield* toolFailure("The query is empty.")
    const search: SearchLog = { count: 0, sources: new Map() }
    const context = {
      systemPrompt: SEARCH_INSTRUCTIONS,
      messages: [{ role: "user" as const, content: query, timestamp: 0 }],
    }
    const { message, failure: error } = yield* send(caller, { context, effort: undefined, search })
    if (error) {
      return yield* ["busy", "quota", "login"].includes(error.kind) ? error : toolFailure(error.message)
    }
    // With no source, the summary would be the model's memory.
    if (search.sources.size === 0) {
      if (search.count > 0) return "Nothing found."
      return yield* toolFailure(`No search was made${search.error ? `: ${search.error}` : ""}.`)
    }
    const sources = Array.from(search.sources, ([url, title]) => `- ${title && `${title}: `}${url}`)
    return `${textOf(message)}\n\nSources:\n${sources.join("\n")}`.trim()
  },
  // The engine does not watch for stalls while a tool runs, so the search needs its own limit.
  Effect.timeoutOrElse({
    duration: SEARCH_SECONDS * 1000,
    orElse: () => toolFailure(`The search took more than ${SEARCH_SECONDS} s.`),
  }),
  // A wait near the ceiling is no part of that limit.
  (search, caller) => Effect.andThen(caller.monitor.beforeTurn, search),
) satisfies (caller: Caller, query: string) => ToolWork

/** The backend that runs agents in this process, on any provider. */
export const apiBackend = Effect.fnUntraced(function* (
  name: string,
  provider: Provider,
  setup: BackendSetup,
): Effect.fn.Return<Backend, never, BackendServices> {
  const warn = yield* Warnings
  const { toolboxFor } = yield* makeAgentKit(setup)
  const place = yield* Place
  const cache = makePromptCache(provider.discountsCache === true)
  // A tier with no model fails its call in `open`, which can say why.
  const resolve = modelResolver(setup.tiers, {
    defaultModel: provider.defaultModel ?? DEFAULT_TIER,
    modelOf: provider.tier,
    whenMissing: (tier) => tier,
  })

  return {
    name,
    announcesWrites: true,
    announcesReads: true,
    continues: true,
    takesCustomTools: true,
    takesMedia: true,
    model: resolve,
    open: Effect.fnUntraced(function* (request, monitor) {
      const model = request.model ?? resolve(undefined) ?? DEFAULT_TIER
      yield* requirePrompt(request)
      if (TIERS.includes(plainName(model))) {
        const message = `${name} has no model for the tier ${model}. Set backends.${name}.model in your config.`
        return yield* failure("rejected", message)
      }
      if (!provider.searchFee && request.tools?.includes(WebSearch.name)) {
        warn(`${name} has no web search, so its agents go without WebSearch.`)
      }
      const caller = { provider, model, monitor, warn }
      const search = provider.searchFee ? [localTool(WebSearch, ({ query }) => webSearch(caller, query))] : []
      const { prompt, media, earlier } = yield* storedTurns(request, monitor.turns)
      const system = systemParts(request, (yield* Briefing).instructions)
      return converse({
        ...caller,
        system: request.folder === place.folder ? [system.join("")] : system,
        cache,
        toolbox: yield* toolboxFor(request, monitor, search, earlier),
        request: { ...request, prompt, media },
        earlier,
      })
    }),
  }
})
