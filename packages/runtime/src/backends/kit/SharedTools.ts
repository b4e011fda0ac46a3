/** The sandbox and MCP servers that a run's agents share. Nothing is started until an agent needs it. */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"
import { Config } from "../../config/Config.ts"
import { Place } from "../../host/Place.ts"
import { Warnings } from "../../host/Warnings.ts"
import type { Asker } from "../../permissions/rules/Decision.ts"
import type { Policy } from "../../permissions/rules/Policy.ts"
import type { Role } from "../../project/Project.ts"
import { attempt, type Confine, type LocalTool, toolFailure } from "../../tools/LocalTool.ts"
import { projectServers } from "../../tools/mcp/Servers.ts"
import { findSandbox } from "../../tools/ShellSandbox.ts"

export interface SharedTools {
  readonly confine: Confine
  /** The tools of the project's MCP servers that an agent may use. */
  readonly mcpTools: (asker: Asker, agentType?: string) => Effect.Effect<ReadonlyArray<LocalTool>>
}

const makeConfine = Effect.fnUntraced(function* (required: boolean) {
  const warn = yield* Warnings
  const found = yield* Effect.result(findSandbox).pipe(
    Effect.provideService(Place, yield* Place),
    Effect.cached,
    Effect.map(Effect.uninterruptible),
  )
  const confine: Confine = (argv, asker) =>
    Effect.flatMap(found, (sandbox) => {
      if (Result.isSuccess(sandbox)) return attempt(() => sandbox.success.wrap(argv, asker))
      const { installed, message } = sandbox.failure
      if (required) {
        const why = `No shell command can run: the config has "sandbox: true", and ${message}.`
        warn(why)
        return toolFailure(why)
      }
      if (installed) warn(`Shell commands run without a sandbox: ${message}. To accept that, set "sandbox: false".`)
      return Effect.succeed(argv)
    })
  return confine
})

/** If the config does not set `sandbox`, shells are confined where that is possible. */
export const makeSharedTools = Effect.fnUntraced(function* (
  policy: Policy,
  trustsProject: boolean,
  roles: ReadonlyArray<Role> = [],
): Effect.fn.Return<SharedTools, never, Place | Config | Warnings | Scope.Scope> {
  const { sandbox } = yield* Config
  const usesMcp = policy.allow.some((rule) => rule.includes("mcp__"))
  return {
    confine: sandbox === false ? Effect.succeed : yield* makeConfine(sandbox === true),
    // `.mcp.json` is read now, as the user trusted it, before any agent has run.
    mcpTools: usesMcp ? yield* projectServers(trustsProject, roles) : () => Effect.succeed([]),
  }
})
