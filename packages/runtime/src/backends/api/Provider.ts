import type { BackendError, BatchRequest, Effort, Usage } from "@convoke/core/engine"
import type { AssistantMessage, Context } from "@earendil-works/pi-ai"
import type { Send } from "../../host/Http.ts"

/** What a provider's web search did in one request. */
export interface SearchLog {
  /** The searches that are charged for. */
  count: number
  /** The title of each page found, by its address. */
  readonly sources: Map<string, string>
  error?: string | undefined
}

/** How a request is to use the provider's prompt cache. */
export interface Caching {
  /** The system prompt and the first message, in parts. Other requests share each part but the last, and may share that. */
  readonly system: ReadonlyArray<string>
  readonly prompt: ReadonlyArray<string>
  readonly forAnHour: boolean
  /** Call when the model has read the request, so that others can read it from the cache. */
  readonly begun: () => void
}

/** A batch's reply to one request, as the stream or the error that a direct request would have had. */
export type Served =
  | { readonly _tag: "Stream"; readonly events: ReadonlyArray<object> }
  | { readonly _tag: "Error"; readonly status: number; readonly error: string }

/** One request to a model. */
export interface ModelRequest {
  readonly model: string
  readonly effort: Effort | undefined
  readonly context: Context
  /** Absent if nothing in the request will be sent again. */
  readonly caching?: Caching | undefined
  /** The name of a tool that the reply must call. A provider that cannot force that rejects the request, or ignores this. */
  readonly mustCall?: string | undefined
  readonly signal: AbortSignal
  /** Takes the place of the request, unless it gives nothing. It rejects with a `BackendError`, or on an abort. */
  readonly batched?: ((request: BatchRequest) => Promise<Served | undefined>) | undefined
  /** Called on each piece of the reply's stream, pings included. */
  readonly alive: () => void
  /** Called with each piece of the reply's text. */
  readonly streamed?: ((text: string) => void) | undefined
  /** Called when the model starts or stops thinking. */
  readonly thinks: (now: boolean) => void
  /** If given, the model has the provider's web search, and what that does is noted here as it happens. */
  readonly search?: SearchLog | undefined
}

export interface RequestOutcome {
  /** As much as arrived, with its usage. */
  readonly message: AssistantMessage
  /** Present if, and only if, the message ended in an error. */
  readonly failure?: BackendError | undefined
  /** What the earlier requests used, if the provider made the reply in several. */
  readonly earlier?: ReadonlyArray<Usage.Tokens> | undefined
  /** The server does not have this API at this address. */
  readonly noSuchPath?: boolean
}

/** All that the agent loop needs from one vendor's API. */
export interface Provider {
  /** The provider's id for a tier, or for a model that it names in its own way. */
  readonly tier: (name: string) => string | undefined
  /** The model of calls that name none, if the account has one. */
  readonly defaultModel?: string | undefined
  /** The name under which a model's tokens are priced, if its id does not say all. */
  readonly billedAs?: ((model: string) => string) | undefined
  /** The name under which a model's web searches are priced. Absent if the provider cannot search. */
  readonly searchFee?: ((model: string) => string) | undefined
  /** True if it charges less for a prompt that it has cached, so that one request is worth waiting for. */
  readonly discountsCache?: boolean | undefined
  /** Never rejects, and settles soon after the signal aborts. */
  readonly send: (turn: ModelRequest) => Promise<RequestOutcome>
}

/** One account at one address. */
export interface Server {
  /** Up to and including the API's version, such as `/v1`. */
  readonly base: URL
  /** They go with every request, and hold the key if the server needs one. */
  readonly headers: Readonly<Record<string, string>>
  /** Where the user set the key and the address, for messages. */
  readonly setIn: { readonly key: string; readonly base: string }
  readonly post: Send
}
