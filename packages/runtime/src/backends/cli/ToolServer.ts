/**
 * Lends an agent's tools to a CLI that takes them only from an MCP server. This is the Streamable HTTP transport at
 * its simplest: each request is a POST that gets one JSON reply. An agent's address holds a secret of its own.
 */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { ServerResponse } from "node:http"
import { text } from "node:stream/consumers"
import { jsonReader } from "../kit/LenientFields.ts"
import { mcpReply, McpRequest } from "../kit/McpReplies.ts"
import type { Agent } from "./Driver.ts"
import { serveLoopback } from "./Loopback.ts"

/** Serves an agent's tools until the scope closes, and gives their address. */
export type ToolServer = (agent: Agent) => Effect.Effect<string, never, Scope.Scope>

const decode = jsonReader(McpRequest)

const serve = (agent: Agent, body: string, response: ServerResponse): void => {
  const message = decode(body)
  // Notifications need no answer.
  if (message === undefined) return void response.writeHead(202).end()
  const answer = Effect.map(
    Effect.suspend(() => mcpReply(agent, message)),
    (reply) => void response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply)),
  )
  if (message.method !== "tools/call") return Effect.runSync(answer)
  // A call whose reaction is cut short stays unanswered: an answer would set off another model request.
  agent.postAfterEvents(Effect.suspend(() => (response.closed ? Effect.void : answer)))
}

/** Starts the server, on loopback. Closing the scope ends it. */
export const startToolServer: Effect.Effect<ToolServer, never, Scope.Scope> = Effect.gen(function* () {
  const agents = new Map<string | undefined, Agent>()
  const origin = yield* serveLoopback((request, response) => {
    const agent = agents.get(request.url)
    if (agent === undefined || request.method !== "POST") return void response.writeHead(agent ? 405 : 404).end()
    text(request).then(
      (body) => serve(agent, body, response),
      () => response.destroy(),
    )
  })
  return Effect.fnUntraced(function* (agent) {
    const path = `/${crypto.randomUUID()}`
    agents.set(path, agent)
    yield* Effect.addFinalizer(() => Effect.sync(() => agents.delete(path)))
    return origin + path
  })
})
