/** Reads a web page as text. Every address on the way to it must be permitted, and public unless a rule names it. */
import * as Effect from "effect/Effect"
import type { HtmlToTextOptions } from "html-to-text"
import * as Dns from "node:dns"
import type { IncomingMessage } from "node:http"
import type { LookupFunction } from "node:net"
import { pipeline, type Readable } from "node:stream"
import { MIMEType } from "node:util"
import * as Zlib from "node:zlib"
import { Overdue, withDeadline } from "../host/Deadline.ts"
import { connect } from "../host/Http.ts"
import { type Asker, decide } from "../permissions/Decide.ts"
import { bareHost, isPublicAddress, namesHost } from "../permissions/rules/Addresses.ts"
import { hostOf } from "../permissions/rules/Rule.ts"
import { attempt, MAX_OUTPUT, type ToolRun, ToolFailed, toolFailure } from "./LocalTool.ts"
import type * as Spec from "./Specs.ts"

const MAX_MB = 5
const MAX_REDIRECTS = 10
const TIMEOUT_SECONDS = 30
/** Markup can be made to take minutes to convert, during which no other agent would move. */
const CONVERSION_MS = 3000
const PART = MAX_OUTPUT - 200

const HEADERS = {
  accept: "text/markdown, text/html;q=0.9, text/*;q=0.8, application/json;q=0.8, */*;q=0.1",
  "accept-encoding": "gzip, br",
  "user-agent": "Mozilla/5.0 (compatible; convoke)",
}
const UNPACKERS = new Map([
  ["gzip", Zlib.createUnzip],
  ["deflate", Zlib.createUnzip],
  ["br", Zlib.createBrotliDecompress],
])
const TEXT = /^text\/|[/+](json|xml|javascript|yaml|toml)$/

/** A DNS look-up with a fixed answer for one host. Any other name is a proxy's, and is looked up as usual. */
export const pinned =
  (host: string, found: Array<Dns.LookupAddress>): LookupFunction =>
  (name, options, answer) => {
    if (name !== host) Dns.lookup(name, options, answer)
    else if (options.all) process.nextTick(answer, null, found)
    else process.nextTick(answer, null, found[0]?.address, found[0]?.family)
  }

/** Looks a host up once, and has the connection use that answer: a second look-up could give another. */
const checkedLookup = Effect.fnUntraced(function* (url: URL): Effect.fn.Return<LookupFunction, ToolFailed> {
  const host = bareHost(url.hostname)
  const found = yield* Effect.tryPromise({ try: () => Dns.promises.lookup(host, { all: true }), catch: toolFailure })
  if (!found.every(({ address }) => isPublicAddress(address))) {
    return yield* toolFailure(`${host} leads to an address that is not public. It needs WebFetch(domain:${host}).`)
  }
  return pinned(host, found)
})

const bytesOf = async (response: IncomingMessage): Promise<Buffer> => {
  const unpacker = UNPACKERS.get(response.headers["content-encoding"]?.toLowerCase() ?? "")
  const body: Readable = unpacker ? pipeline(response, unpacker(), () => {}) : response
  const chunks: Array<Buffer> = []
  let size = 0
  for await (const chunk of body as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > MAX_MB * 1024 * 1024) throw toolFailure(`The page is over the limit of ${MAX_MB} MB.`)
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

const readable = async (html: string, url: URL): Promise<string> => {
  const { convert } = await import("html-to-text")
  const pathRewrite = (link: string): string => URL.parse(link, url.href)?.href ?? link
  const options: HtmlToTextOptions = {
    wordwrap: false,
    limits: { maxDepth: 200 },
    selectors: [
      ...["script", "style", "template", "svg", "img", "nav"].map((selector) => ({ selector, format: "skip" })),
      ...["title", "tr", "dt", "dd"].map((selector) => ({ selector, format: "block" })),
      ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
      // Agents quote what they read, so headings keep their case.
      ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } })),
      { selector: "a", options: { pathRewrite, hideLinkHrefIfSameAsText: true } },
    ],
  }
  try {
    return withDeadline(CONVERSION_MS, () => convert(html, options))
  } catch (error) {
    throw error instanceof Overdue ? toolFailure("The page's markup is too involved to read.") : error
  }
}

/** Makes one request, to a public address unless `anyAddress`. Gives the page's text, or where it has moved to. */
export const visit = Effect.fnUntraced(function* (url: URL, { place }: Asker, anyAddress: boolean) {
  const lookup = anyAddress ? undefined : yield* checkedLookup(url)
  const request = yield* Effect.mapError(connect(url, place.env, { method: "GET", lookup }), toolFailure)
  const response = yield* Effect.tryPromise({ try: (signal) => request(HEADERS, "", signal), catch: toolFailure })
  const { statusCode = 0, headers } = response.on("error", () => {})
  if (statusCode >= 300 && statusCode < 400 && headers.location)
    return yield* attempt(() => new URL(headers.location!, url))
  if (statusCode >= 300) return yield* toolFailure(`${url.href} answered ${statusCode} ${response.statusMessage}.`)
  const { essence, params } = yield* attempt(() => new MIMEType(headers["content-type"] || "text/plain"))
  if (!TEXT.test(essence)) return yield* toolFailure(`${url.href} is ${essence}, not text. Look for an HTML version.`)
  const bytes = yield* Effect.tryPromise({ try: () => bytesOf(response), catch: toolFailure })
  const text = yield* attempt(() => new TextDecoder(params.get("charset") ?? "utf-8").decode(bytes))
  return essence.includes("html")
    ? yield* Effect.tryPromise({ try: () => readable(text, url), catch: toolFailure })
    : text
}, Effect.scoped)

const follow = Effect.fnUntraced(function* (address: string, asker: Asker): Effect.fn.Return<string, ToolFailed> {
  let url = URL.parse(address)
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (url === null || !/^https?:$/.test(url.protocol) || url.username !== "" || url.password !== "") {
      return yield* toolFailure(`${url?.href ?? address} is not an http or https address without a user name.`)
    }
    const decision = decide(asker, "WebFetch", { url: url.href })
    if (!decision.allowed) return yield* toolFailure(`The page redirects to ${url.href}. ${decision.reason}`)
    const found: string | URL = yield* visit(url, asker, namesHost(asker.policy, hostOf(url.href) ?? ""))
    if (!(found instanceof URL)) return found
    url = found
  }
  return yield* toolFailure(`The page redirects more than ${MAX_REDIRECTS} times.`)
})

/** Gives one part of a page. */
export const webFetch: ToolRun<typeof Spec.WebFetch> = ({ url, offset = 0 }, { asker }) =>
  follow(url, asker).pipe(
    Effect.timeoutOrElse({
      duration: TIMEOUT_SECONDS * 1000,
      orElse: () => toolFailure(`The page took more than ${TIMEOUT_SECONDS} s.`),
    }),
    Effect.flatMap((text) => {
      const end = offset + PART
      const part = text.slice(offset, end)
      if (part.trim() === "")
        return toolFailure(`The page has no text${offset ? " there" : ". It may need JavaScript"}.`)
      return Effect.succeed(end < text.length ? `${part}\n[There is more: go on with offset ${end}.]` : part)
    }),
  )
