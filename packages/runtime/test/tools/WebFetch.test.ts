import * as Effect from "effect/Effect"
import * as fc from "fast-check"
import { gzipSync } from "node:zlib"
import { describe, expect, it } from "vitest"
import { connect } from "../../src/host/Http.ts"
import { isPrivateHost, isPublicAddress } from "../../src/permissions/rules/Addresses.ts"
import { hostOf } from "../../src/permissions/rules/Rule.ts"
import { pinned, visit } from "../../src/tools/WebFetch.ts"
import { serve } from "../backends/api/Servers.ts"
import { makeProject } from "../permissions/Project.ts"
import { makeAgent } from "./Agent.ts"

const NAMED = "WebFetch(domain:127.0.0.1)"

/** A site with these pages, each its status, headers and body, and an agent that may read it. */
const site = async (pages, allow = [NAMED]) => {
  const asked = []
  const origin = await serve((request, response) => {
    asked.push(request.url)
    const [status, headers, body] = pages[request.url] ?? [404, {}]
    response.writeHead(status, headers).end(body)
  })
  const agent = makeAgent(undefined, { allow })
  const read = (path, offset = 0) => agent.use("WebFetch", { url: origin + path, offset })
  return { ...agent, origin, asked, read, refuse: (path) => agent.fail("WebFetch", { url: origin + path }) }
}
const html = (body) => [200, { "content-type": "text/html" }, body]

describe("addresses", () => {
  const notPublic = `0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.1.1 172.16.0.1 172.31.255.255 192.168.1.1 198.18.0.1
    224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 ::ffff:7f00:1 64:ff9b::a00:1 64:ff9b:1::1 fc00::1 fd12::1
    fe80::1 fe80::1%eth0 ff02::1 2001::1 2001:db8::1 2002:a00:1:: nonsense`.split(/\s+/)
  const isPublic = "8.8.8.8 100.128.0.1 172.15.255.255 172.32.0.0 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808".split(
    " ",
  )

  it("tells public ones from all others", () => {
    expect([...notPublic, ...isPublic].filter(isPublicAddress)).toEqual(isPublic)
  })

  it("judges every spelling of an address alike", () => {
    const spelledAlike = fc.property(fc.ipV4(), (address) => {
      const number = address.split(".").reduce((sum, part) => sum * 256 + Number(part), 0)
      for (const host of [`${number}`, `0x${number.toString(16)}`, `${address}.`, `[::ffff:${address}]`]) {
        expect(isPrivateHost(hostOf(`http://${host}/`))).toBe(!isPublicAddress(address))
      }
    })
    return fc.assert(spelledAlike, { seed: 1 })
  })
})

describe("WebFetch", () => {
  it("gives a page as text, with whole links and no scripts", async () => {
    const page = `<html><head><style>p{}</style></head><body><nav>Menu</nav><h1>Caf&eacute;</h1><script>run()</script>
      <p>See <a href="../b">this</a>.</p><table><tr><td>1</td><td>2</td></tr></table></body></html>`
    const { read, origin } = await site({ "/docs/a": html(page), "/old": [301, { location: "docs/a" }] })
    expect((await read("/old")).replace(/\s+/g, " ").trim()).toBe(`Café See this [${origin}/b]. 1 | 2 |`)
  })

  it("unpacks and decodes a page, and gives a long one in parts", async () => {
    const headers = { "content-type": "text/plain; charset=ISO-8859-1", "content-encoding": "gzip" }
    const { read } = await site({ "/": [200, headers, gzipSync(Buffer.from(`${"a".repeat(40_000)}é`, "latin1"))] })
    const offset = Number(/go on with offset (\d+)/.exec(await read("/"))[1])
    expect(await read("/", offset)).toBe(`${"a".repeat(40_000 - offset)}é`)
  })

  it("fails for a page that is missing, no text, too large or endless", async () => {
    const { refuse } = await site({
      "/pdf": [200, { "content-type": "application/pdf" }, "%PDF"],
      "/packed": [200, { "content-encoding": "gzip" }, gzipSync(Buffer.alloc(20_000_000))],
      "/loop": [302, { location: "/loop" }],
      "/file": [302, { location: "file:///a.txt" }],
      "/app": html("<script>draw()</script>"),
    })
    expect(await refuse("/gone")).toContain("404")
    expect(await refuse("/pdf")).toContain("not text")
    expect(await refuse("/packed")).toContain("limit of 5 MB")
    expect(await refuse("/loop")).toContain("more than 10 times")
    expect(await refuse("/file")).toContain("not an http or https address")
    expect(await refuse("/app")).toContain("no text")
  })

  it.each([[], ["WebFetch"], ["WebFetch(domain:*)"], ["WebFetch(domain:127.*.*.*)"]])(
    "keeps off loopback with %j",
    async (...allow) => {
      const { refuse, asked, denials } = await site({ "/": html("Private") }, allow)
      await refuse("/")
      expect([asked, denials.map((denial) => denial.allow)]).toEqual([[], [[NAMED]]])
    },
  )

  it("does not follow a redirect to a private host that no rule names", async () => {
    const inner = await site({ "/": html("Private") })
    const location = inner.origin.replace("127.0.0.1", "localhost")
    const { refuse } = await site({ "/": [302, { location }] }, ["WebFetch", NAMED])
    expect(await refuse("/")).toContain("localhost is not a public address")
    expect(inner.asked).toEqual([])
  })

  it("connects to the address that was checked", async () => {
    const { origin, asked } = await site({ "/": html("Page") })
    const lookup = pinned("made-up.localhost", [{ address: "127.0.0.1", family: 4 }])
    const url = new URL(origin.replace("127.0.0.1", "made-up.localhost"))
    const get = (send) => Effect.promise((signal) => send({}, "", signal))
    await Effect.runPromise(Effect.scoped(Effect.flatMap(connect(url, {}, { method: "GET", lookup }), get)))
    expect(asked).toEqual(["/"])
  })

  it("checks what a name resolves to", async () => {
    const { origin, asked } = await site({ "/": html("Private") })
    const url = new URL(origin.replace("127.0.0.1", "localhost"))
    const failure = await Effect.runPromise(Effect.flip(visit(url, makeProject().asker(), false)))
    expect([failure.message, asked]).toEqual([expect.stringContaining("not public"), []])
  })
})
