/** The MCP server over stdio, from a client's side: its start, and each tool on runs of three sizes. */
import { createInterface } from "node:readline"
import { startStub } from "../test-support/model-stub.mjs"
import { alternate, insist, ms, scratch, script, table } from "./support/Measure.ts"

const stub = await startStub()

const session = async (agents: number, bytes: number) => {
  using project = scratch(stub.url)
  const times: Record<string, { ms: number }> = {}
  const { child, ended } = project.convoke("mcp")
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]()
  const send = (message: object) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
  const request = async (name: string, method: string, params: object) => {
    const startedAt = performance.now()
    send({ id: name, method, params })
    let reply
    while (reply?.id !== name) reply = JSON.parse((await lines.next()).value)
    times[name] = { ms: performance.now() - startedAt }
    insist(reply.result && !reply.result.isError, JSON.stringify(reply))
    return reply.result
  }
  const tool = async (name: string, input: object) =>
    JSON.stringify(await request(`\`${name}\``, "tools/call", { name, arguments: input }))

  const clientInfo = { name: "bench", version: "1" }
  await request("Start", "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo })
  send({ method: "notifications/initialized" })
  const text =
    script(`const answers = await pipeline(Array(${agents}).fill(0), (_, __, n) => agent(n + 'x'.repeat(${bytes})))
    return answers[0]`)
  await tool("list", {})
  await tool("check", { script: text })
  await tool("run", { script: text })
  insist((await tool("wait", { run: "last" })).includes("completed"), "the run's end")
  await tool("status", { run: "last" })
  await tool("result", { run: "last" })
  child.stdin.end()
  await ended
  stub.reset()
  return times
}

const samples = await alternate(
  {
    "20 agents": () => session(20, 100),
    "1,000 agents": () => session(1000, 100),
    "20 prompts and answers of 1 MB": () => session(20, 1_000_000),
  },
  3,
)
const row = table("Request", ...Object.keys(samples))
for (const name of Object.keys(samples["20 agents"][0]))
  row(name, ...Object.values(samples).map((all) => ms(all.map((times) => times[name]))))
await stub.close()
