/** The project's MCP servers. Each starts when an agent could first use it, and serves the whole run. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import { Place } from "../../host/Place.ts"
import { firstOfEachName } from "../../host/Suggest.ts"
import { Warnings } from "../../host/Warnings.ts"
import { type Asker, decide } from "../../permissions/Decide.ts"
import { whyWithheld } from "../../permissions/rules/Limits.ts"
import { parseRules } from "../../permissions/rules/Rule.ts"
import type { Role } from "../../project/Project.ts"
import { type LocalTool, ToolFailed, toolFailure } from "../LocalTool.ts"
import type { Connection } from "./Connection.ts"
import { type Address, readEntry, readServers } from "./McpFile.ts"

/** The longest name that every provider takes for a tool. */
const MAX_NAME = 64

const namePart = (name: string): string => name.replace(/[^\w-]/g, "_")

/** Whether the agent could use any tool of a server, as far as can be told without starting it. */
const couldUse = (asker: Asker, prefix: string): boolean => {
  const mentions = (rules: ReadonlyArray<string>): boolean =>
    parseRules(rules).some(({ tool }) => `${tool}__`.startsWith(prefix))
  const listed = asker.tools === undefined || mentions(asker.tools) || whyWithheld(asker, prefix) === undefined
  const barred = whyWithheld({ ...asker, tools: undefined }, prefix) !== undefined
  return !asker.readOnly && mentions(asker.policy.allow) && listed && !barred
}

/** Shares one connection, and makes another if a server that did start has gone. No agent's end cuts a start short. */
const shared = (address: Address, scope: Scope.Scope): Effect.Effect<Connection, ToolFailed> => {
  const start = Effect.gen(function* () {
    const { connect } = yield* Effect.promise(() => import("./Connection.ts"))
    const own = yield* Scope.fork(scope)
    return yield* Effect.tapError(Scope.provide(connect(address), own), () => Scope.close(own, Exit.void))
  })
  let latest: Fiber.Fiber<Connection, ToolFailed> | undefined
  return Effect.gen(function* () {
    const exit = latest?.pollUnsafe()
    if (!latest || (exit && Exit.isSuccess(exit) && !exit.value.isOpen())) latest = yield* Effect.forkIn(start, scope)
    return yield* Fiber.join(latest)
  })
}

/** Reads `.mcp.json`, and gives the tools that an agent may use. A server that fails costs a warning. */
export const projectServers = Effect.fnUntraced(function* (trustsProject: boolean, roles: ReadonlyArray<Role>) {
  const [place, warn] = [yield* Place, yield* Warnings]
  const scope = yield* Effect.scope
  const entries = [
    ...roles.flatMap(({ name: owner, mcpServers }) =>
      Object.entries(mcpServers).map(([name, entry]) => ({
        name,
        owner,
        address: readEntry(entry, place.folder, place, `the agent type ${owner}`),
      })),
    ),
    ...Array.from(trustsProject ? readServers(place, warn) : [], ([name, address]) => ({
      name,
      address,
      owner: undefined,
    })),
  ]
  const servers = entries.map(({ name, owner, address }) => ({
    name,
    owner,
    prefix: `mcp__${namePart(name)}__`,
    connection: Result.match(address, {
      onSuccess: (found) => shared(found, scope),
      onFailure: (message) => Effect.fail(toolFailure(message)),
    }),
  }))

  const toolsOf = Effect.fnUntraced(function* ({ prefix, connection }: (typeof servers)[number], asker: Asker) {
    return (yield* connection).tools.flatMap(
      ({ name: own, description = "", inputSchema, annotations }): Array<LocalTool> => {
        const name = prefix + namePart(own)
        if (!decide(asker, name, {}).allowed) return []
        if (name.length > MAX_NAME) {
          warn(`${name} is left out: a tool's name can have ${MAX_NAME} characters. Give its server a shorter name.`)
          return []
        }
        const prepare: LocalTool["prepare"] = (input) =>
          Predicate.isObject(input)
            ? Result.succeed(() => Effect.flatMap(connection, ({ call }) => call(own, input as Schema.JsonObject)))
            : Result.fail(toolFailure(`The input of ${name} must be an object.`))
        return [
          {
            definition: { name, description, parameters: inputSchema },
            readOnlyHint: annotations?.readOnlyHint,
            prepare,
          },
        ]
      },
    )
  })

  return (asker: Asker, agentType?: string): Effect.Effect<ReadonlyArray<LocalTool>> =>
    Effect.forEach(
      firstOfEachName(
        servers.filter(({ owner, prefix }) => (!owner || owner === agentType) && couldUse(asker, prefix)),
      ),
      (server) =>
        Effect.catch(toolsOf(server, asker), ({ message }) =>
          Effect.sync(() => (warn(`Agents go without the MCP server "${server.name}": ${message}`), [])),
        ),
      { concurrency: "unbounded" },
    ).pipe(Effect.map((lists) => lists.flat()))
})
