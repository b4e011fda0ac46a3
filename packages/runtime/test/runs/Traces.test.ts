import { once } from "node:events"
import { createServer } from "node:http"
import { buffer } from "node:stream/consumers"
import { expect, test } from "vitest"
import { makeProject, script } from "../../../../test-support/Cli.ts"
import { providerNames } from "../../src/runs/traces/Attributes.ts"
import { wantsTraces } from "../../src/runs/traces/Export.ts"

/** Takes a project's OTLP requests. With no status, it never answers them. */
const collect = async (project, env = {}, status: number | null = 200) => {
  const requests = []
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await buffer(request) })
    if (status) response.writeHead(status).end()
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const endpoint = `http://127.0.0.1:${server.address().port}`
  Object.assign(project.env, { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" }, env)
  const flat = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]))
  return {
    requests,
    text: () => requests.map(({ body }) => body).join(""),
    spans: () =>
      requests
        .flatMap(({ body }) => JSON.parse(body).resourceSpans)
        .flatMap(({ resource, scopeSpans }) =>
          scopeSpans[0].spans.map((span) => ({ ...span, ...flat(resource.attributes), ...flat(span.attributes) })),
        ),
    [Symbol.asyncDispose]: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  }
}

const FLOW = script(`
  phase("Find")
  await agent('private <<tool Read {"file_path":"private.txt"}>>', { label: "reader" })
  phase("Verify")
  await parallel([() => agent("private <<fail 400>>"), () => agent("<data>" + "private words ".repeat(30))])`)
const FILES = { "flow.js": FLOW, "private.txt": "private" }

test("a run is one trace of phases, agents and tools, with no text of a prompt or an answer", async () => {
  await using project = await makeProject(FILES)
  await using collector = await collect(project, { OTEL_EXPORTER_OTLP_HEADERS: "x-team=a%20b" })
  const { json } = await project.convoke("run", "flow.js", "--json")
  const spans = collector.spans()
  const above = (span) => spans.find(({ spanId }) => spanId === span.parentSpanId)
  const pathOf = (span) => (above(span) ? `${pathOf(above(span))} > ${span.name}` : span.name)
  expect(spans.map(pathOf).toSorted((a, b) => a.localeCompare(b))).toEqual([
    "invoke_workflow flow",
    "invoke_workflow flow > phase Find",
    "invoke_workflow flow > phase Find > invoke_agent reader",
    "invoke_workflow flow > phase Find > invoke_agent reader > execute_tool Read",
    "invoke_workflow flow > phase Verify",
    "invoke_workflow flow > phase Verify > invoke_agent",
    "invoke_workflow flow > phase Verify > invoke_agent",
  ])
  for (const span of spans.filter(above)) {
    expect(span.traceId).toBe(above(span).traceId)
    expect(BigInt(span.startTimeUnixNano)).toBeGreaterThanOrEqual(BigInt(above(span).startTimeUnixNano))
    expect(BigInt(span.endTimeUnixNano)).toBeLessThanOrEqual(BigInt(above(span).endTimeUnixNano))
  }
  expect(spans.find(({ name }) => name === "invoke_agent reader")).toMatchObject({
    "service.name": "convoke",
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.provider.name": "anthropic",
    "gen_ai.request.model": project.provider.requests[0].body.model,
  })
  const sum = (key) => spans.reduce((total, span) => total + Number(span[key] ?? 0), 0)
  expect([sum("gen_ai.usage.input_tokens"), sum("gen_ai.usage.output_tokens")]).toEqual([3000, 300])
  expect(spans.filter(({ status }) => status.code === 2)).toMatchObject([{ "error.type": "rejected" }])
  expect(spans.at(-1)).toMatchObject({
    "convoke.run.id": json.run,
    "convoke.status": "partial",
    "convoke.cost.usd": expect.closeTo(json.usage.usd, 6),
  })
  expect(collector.requests[0]).toMatchObject({ url: "/v1/traces", headers: { "x-team": "a b" } })
  expect(collector.text()).not.toContain("private")

  collector.requests.length = 0
  await project.convoke("resume", "last")
  expect(collector.spans().filter(({ name }) => name.startsWith("invoke_"))).toMatchObject([
    { "error.type": "rejected" },
    { "convoke.run.attempt": 2, "convoke.agents.reused": 2 },
  ])
})

test("it joins its caller's trace, and exports text when asked, but for provider keys", async () => {
  await using project = await makeProject({ "flow.js": script(`return agent("key " + args)`) })
  const [traceId, parentSpanId] = ["ab".repeat(16), "cd".repeat(8)]
  await using collector = await collect(project, {
    TRACEPARENT: `00-${traceId}-${parentSpanId}-01`,
    OTEL_RESOURCE_ATTRIBUTES: "service.name=nightly",
    // A key from a file with CRLF, and a placeholder that is no secret.
    MISTRAL_API_KEY: "a-made-up-key-from-a-file\r",
    OLLAMA_API_KEY: "key",
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true",
  })
  await project.convoke("run", "flow.js", `${project.env.ANTHROPIC_API_KEY} a-made-up-key-from-a-file`)
  const [agent, run] = collector.spans()
  expect(run).toMatchObject({ traceId, parentSpanId, "service.name": "nightly" })
  expect(JSON.parse(agent["gen_ai.input.messages"])[0].parts).toEqual([
    { type: "text", content: "key {{env:ANTHROPIC_API_KEY}} {{env:MISTRAL_API_KEY}}" },
  ])
  expect(agent["gen_ai.output.messages"]).toContain("echo:key")
  expect(collector.text()).not.toContain(project.env.ANTHROPIC_API_KEY)
})

test("the protocol is protobuf by default, and a question's text stays out of its span", async () => {
  await using project = await makeProject({ "flow.js": script(`return convoke.ask("private?")`) })
  await using collector = await collect(project, { OTEL_EXPORTER_OTLP_PROTOCOL: "" })
  await project.convoke("run", "flow.js")
  expect(collector.requests[0].headers["content-type"]).toBe("application/x-protobuf")
  expect(collector.text()).toMatch(/ask.*a person.*suspended/s)
  expect(collector.text()).not.toContain("private")
})

test.each([
  ["refuses", {}, 401, "401"],
  ["never answers", { OTEL_EXPORTER_OTLP_TIMEOUT: "300" }, null, "did not answer"],
  ["wants gRPC", { OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, 200, "http/protobuf"],
  ["has a bad setting", { OTEL_BSP_SCHEDULE_DELAY: "soon" }, 200, "OTEL_BSP_SCHEDULE_DELAY"],
  ["has a bad address", { OTEL_EXPORTER_OTLP_ENDPOINT: "not a url" }, 200, "OTEL_EXPORTER_OTLP_ENDPOINT"],
])("a collector that %s costs one warning, and not the run", async (_, env, status, cause) => {
  await using project = await makeProject({ "flow.js": script(`return agent("hi")`) })
  await using _collector = await collect(project, env, status)
  const { code, json, stderr } = await project.convoke("run", "flow.js", "--json")
  expect([code, json.result]).toEqual([0, "echo:hi"])
  expect(stderr.match(/Traces were not.*/g)).toEqual([expect.stringContaining(cause)])
  expect(stderr).not.toMatch(/^\s+at /m)
})

test.each([
  [{}, false],
  [{ OTEL_SERVICE_NAME: "x", OTEL_EXPORTER_OTLP_ENDPOINT: " " }, false],
  [{ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "x" }, true],
  [{ OTEL_TRACES_EXPORTER: "console, OTLP" }, true],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: "x", OTEL_TRACES_EXPORTER: "none" }, false],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: "x", OTEL_SDK_DISABLED: "TRUE" }, false],
])("%j asks for traces: %s", (env, wanted) => expect(wantsTraces(env)).toBe(wanted))

test.each([
  [{}, "google", "gcp.gemini"],
  [{}, "gemini", "gcp.gemini"],
  [{ CLAUDE_CODE_USE_BEDROCK: "1" }, "anthropic", "aws.bedrock"],
  [{ CLAUDE_CODE_USE_VERTEX: "true" }, "claude", "gcp.vertex_ai"],
])("with %j, names the provider of %s %s", (env, backend, name) => expect(providerNames(env).get(backend)).toBe(name))
