/** Opens a reply's stream, and sorts a failure by what the engine should do about it. */
import { BackendError } from "@convoke/core/engine"
import type { AssistantMessage, AssistantMessageEventStream } from "@earendil-works/pi-ai"
import { once } from "node:events"
import type { IncomingMessage } from "node:http"
import { Readable } from "node:stream"
import { failure } from "../kit/Failures.ts"
import type { RequestOutcome, Served, Server, ModelRequest } from "./Provider.ts"

/** What a vendor's error body says, beyond what its HTTP status means everywhere. */
export interface VendorError {
  readonly message: string
  /** For an error in the middle of a stream, which has no status of its own. */
  readonly status: number
  /** Set if the status alone would give the wrong kind. */
  readonly kind?: "quota" | "login" | "refusal" | "rejected" | "busy" | undefined
  readonly retryAfterMs?: number | undefined
  readonly resetsAt?: number | undefined
}

/** Reads an error's body, if it is in the vendor's format. */
export type ReadError = (body: string, now: number) => VendorError | undefined

/** A response that is not a stream, or with no status, a failed connection. */
interface Refused {
  readonly status: number | undefined
  readonly retryAfter: string | undefined
  readonly body: string
}

/** Gives the headers that prove who sends a request. It rejects if there are no credentials. */
export type Signer = (url: URL, body: string) => Promise<Server["headers"]>

const MAX_BODY = 64 * 1024
const MAX_DETAIL = 400

export const refusalOf = async (response: IncomingMessage): Promise<Refused> => {
  let body = ""
  for await (const chunk of response.setEncoding("utf8")) {
    body += chunk
    if (body.length > MAX_BODY) break
  }
  return { status: response.statusCode, retryAfter: response.headers["retry-after"], body }
}

/** A path below a server's base, with the base's own query. */
export const targetOf = ({ base: { pathname, search } }: Server, path: string): string =>
  pathname.replace(/\/$/, "") + path + (path.includes("?") ? search.replace("?", "&") : search)

/** So that one reader serves for both, a batch's reply is given the form of a direct one. */
const asResponse = (served: Served): IncomingMessage => {
  const asEvent = (event: { type?: string }): string => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`
  const [statusCode, text] =
    served._tag === "Stream" ? [200, served.events.map(asEvent).join("")] : [served.status, served.error]
  return Object.assign(Readable.from([Buffer.from(text)], { objectMode: false }), {
    statusCode,
    headers: {},
  }) as IncomingMessage
}

/** A connection that failed is tried again, unless only the user can mend it. */
const unreachable = (origin: string, detail: string): BackendError => {
  const message = `The connection to ${origin} failed: ${detail}.`
  if (/certificate/i.test(detail)) {
    return failure("login", `${message} To trust an issuer, set NODE_EXTRA_CA_CERTS.`)
  }
  if (/HTTP\/\S+ 40[37]\b/.test(detail)) return failure("login", `${message} Check HTTPS_PROXY.`)
  return failure("busy", message)
}

/** `retry-after` holds seconds or a date. */
const delayOf = (retryAfter: string | undefined, now: number): number | undefined => {
  if (!retryAfter) return undefined
  const ms = Number.isNaN(Number(retryAfter)) ? Date.parse(retryAfter) - now : Number(retryAfter) * 1000
  return Number.isFinite(ms) ? Math.max(0, ms) : undefined
}

const kindOf = (status: number): BackendError["kind"] => {
  if (status === 402) return "quota"
  if (status === 401 || status === 403 || status === 407) return "login"
  return [408, 409, 424, 429].includes(status) || (status >= 500 && status !== 501) ? "busy" : "rejected"
}

type Failed = Omit<RequestOutcome, "message">

/**
 * An error's text, fit to show. A gateway may quote a key back, and AWS quotes a session's token, so no header's value
 * stays. A very short value is a placeholder, and would match ordinary words.
 */
const detailOf = (text: string, headers: Server["headers"]): string =>
  Object.entries(headers)
    .filter(([name]) => !/^(anthropic-(version|beta)|host)$/.test(name))
    .map(([, value]) => value.replace(/^(Bearer|Basic) /i, ""))
    .reduce((rest, secret) => (secret.length < 8 ? rest : rest.replaceAll(secret, "[key]")), text)
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, MAX_DETAIL)
    .replace(/\.$/, "")

export const classify = (
  { base, headers, setIn }: Server,
  model: string,
  refused: Refused,
  read: ReadError,
): Failed => {
  const now = Date.now()
  const vendor = read(refused.body, now)
  const status = refused.status === 200 && vendor ? vendor.status : (refused.status ?? vendor?.status)
  const detail = detailOf(vendor?.message ?? refused.body, headers)
  if (status === undefined) return { failure: unreachable(base.origin, detail) }

  const message = `${base.origin} answered ${status}${detail && `: ${detail}`}.`
  const retryAfterMs = delayOf(refused.retryAfter, now) ?? vendor?.retryAfterMs
  const kind = vendor?.kind ?? kindOf(status)
  const resetsAt = vendor?.resetsAt ?? (retryAfterMs === undefined ? undefined : now + retryAfterMs)
  const failed = (why: string): Failed => ({ failure: failure(kind, why, { retryAfterMs, resetsAt }) })
  if (kind === "busy" || kind === "quota") return failed(message)
  if (kind === "login") return failed(`${message} Check ${status === 407 ? "HTTP_PROXY" : setIn.key}.`)
  if (status === 404 ? /\bmodels?\b/i.test(detail) : /model identifier is invalid/.test(detail)) {
    return failed(
      `${base.origin} has no model "${model}" for this key. Use haiku, sonnet, opus, fable or a model's id.`,
    )
  }
  const noSuchPath = status < 400 || status === 404 || status === 405 || status === 501
  return noSuchPath ? { ...failed(`${message} Check ${setIn.base}.`), noSuchPath } : failed(message)
}

/** One request and its response. */
export interface StreamRequest {
  /** Posts JSON to a path below the server's base. It rejects unless a stream comes back. */
  readonly open: (path: string, body: string, headers?: Server["headers"]) => Promise<IncomingMessage>
  /** Why there is no reply. `text` is an error from the stream or its reader, and serves if the stream did open. */
  readonly explain: (read: ReadError, text: string) => Failed
}

/** The libraries that find credentials take no signal, and may wait long for a server. */
const unlessAborted = <A>(signal: AbortSignal, work: Promise<A>): Promise<A> =>
  Promise.race([work, once(signal, "abort").then(() => Promise.reject(signal.reason))])

export const streamRequest = (server: Server, turn: ModelRequest, sign?: Signer): StreamRequest => {
  let refused: Refused | undefined
  /** Why the request was never made. */
  let unsent: BackendError | undefined
  let headers = server.headers
  return {
    open: async (path, body, own) => {
      const served = await turn
        .batched?.({ model: turn.model, variant: JSON.stringify(own ?? {}), body })
        .catch((error: unknown) => {
          if (error instanceof BackendError) unsent = error
          throw error
        })
      const target = targetOf(server, path)
      const signed =
        sign &&
        (await unlessAborted(turn.signal, sign(new URL(server.base.origin + target), body)).catch((error: Error) => {
          const why = `No request could be signed: ${detailOf(error.message, headers)}. Check ${server.setIn.key}.`
          unsent = failure("login", why)
          throw error
        }))
      headers = { ...own, ...server.headers, ...signed }
      const all = { "user-agent": "convoke", ...headers, "content-type": "application/json" }
      const response = served
        ? asResponse(served)
        : await server.post(all, body, turn.signal, target).catch((error: NodeJS.ErrnoException) => {
            refused = { status: undefined, retryAfter: undefined, body: error.message || String(error.code) }
            throw error
          })
      if (response.statusCode === 200 && !/html|json/.test(response.headers["content-type"] ?? "")) return response
      refused = await refusalOf(response)
      // The wording of the vendors' SDKs, which pi-ai's test for a full context window reads.
      throw new Error(`${refused.status} ${refused.body}`)
    },
    explain: (read, text) => {
      if (unsent) return { failure: unsent }
      const cause = refused ?? { status: undefined, retryAfter: undefined, body: text }
      return classify({ ...server, headers }, turn.model, cause, read)
    },
  }
}

/** The reply that pi-ai reads from a stream. The events are drained, or pi-ai would hold them all in memory. */
export const replyOf = async (
  events: AssistantMessageEventStream,
  { streamed }: ModelRequest,
): Promise<AssistantMessage> => {
  for await (const event of events) if (event.type === "text_delta") streamed?.(event.delta)
  return events.result()
}
