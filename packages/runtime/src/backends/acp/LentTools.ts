/** Lends a workflow's own tools to an ACP agent, as an MCP server of its session. */
import type { ToolDefinition } from "../../tools/Tool.ts"
import type { ToolCall } from "./AcpSession.ts"

const SERVER = "convoke"

/** Carries MCP from standard input to the server. The address holds a secret, so it is not an argument. */
const RELAY = `require("readline").createInterface({ input: process.stdin }).on("line", (body) =>
  require("http").request(process.env.CONVOKE_TOOLS, { method: "POST", agent: false }, async (response) => {
    const reply = await require("stream/consumers").text(response)
    if (reply) console.log(reply)
  }).end(body)).on("close", process.exit)`

/** An entry of `mcpServers`. The protocol has every agent take a command, and only some an address. */
export const serverAt = (url: string, takesHttp: boolean): object =>
  takesHttp
    ? { type: "http", name: SERVER, url, headers: [] }
    : { name: SERVER, command: process.execPath, args: ["-e", RELAY], env: [{ name: "CONVOKE_TOOLS", value: url }] }

/**
 * Whether a call is of a lent tool. The protocol does not name a call's tool, but agents put the two names in its title,
 * as in `convoke_find`, or at the start of its id, as in `mcp_convoke_find__1`.
 */
export const isLent = ({ kind, title, toolCallId }: ToolCall, tools: ReadonlyArray<ToolDefinition>): boolean =>
  (kind ?? "other") === "other" &&
  tools.some(({ name }) => {
    const named = new RegExp(`^(mcp_+)?${SERVER}[-_]+${name}($|__)`)
    return named.test(title ?? "") || named.test(toolCallId)
  })
