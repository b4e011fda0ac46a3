/** The server's side of MCP, for a CLI that is lent tools that way. */
import { type Media, PDF } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { ToolDefinition, ToolResult } from "../../tools/Tool.ts"
import { Text } from "./LenientFields.ts"

/** A message that awaits a reply. A notification has no id. */
export const McpRequest = Schema.Struct({
  id: Schema.Union([Schema.String, Schema.Finite]),
  method: Schema.String,
  params: Schema.optional(
    Schema.Struct({ protocolVersion: Text, name: Text, arguments: Schema.optional(Schema.Json) }),
  ),
})
export type McpRequest = typeof McpRequest.Type

/** The tools that are served. */
interface Lender<E> {
  readonly tools: ReadonlyArray<ToolDefinition>
  readonly useTool: (name: string, input: Schema.Json) => Effect.Effect<ToolResult, E>
}

const blockOf = ({ mimeType, data }: Media): object =>
  mimeType === PDF
    ? { type: "resource", resource: { uri: "file:///attachment.pdf", mimeType, blob: data } }
    : { type: "image", mimeType, data }

export const mcpReply = <E>(
  { tools, useTool }: Lender<E>,
  { id, method, params }: McpRequest,
): Effect.Effect<object, E> => {
  const reply = (result: object): object => ({ jsonrpc: "2.0", id, result })
  switch (method) {
    case "initialize": {
      const serverInfo = { name: "convoke", version: "1" }
      return Effect.succeed(
        reply({ protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo }),
      )
    }
    case "ping":
      return Effect.succeed(reply({}))
    case "tools/list": {
      const listed = tools.map(({ name, description, parameters }) => ({ name, description, inputSchema: parameters }))
      return Effect.succeed(reply({ tools: listed }))
    }
    case "tools/call":
      return Effect.map(useTool(params?.name ?? "", params?.arguments ?? {}), ({ output, failed, media = [] }) =>
        reply({ content: [{ type: "text", text: output }, ...media.map(blockOf)], isError: failed }),
      )
    default:
      return Effect.succeed({ jsonrpc: "2.0", id, error: { code: -32601, message: "Method not found" } })
  }
}
