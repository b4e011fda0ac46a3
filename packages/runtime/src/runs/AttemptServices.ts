/** What an attempt's calls reach: backends, the repository and commands or, in a dry run, simulations of them. */
import {
  Backends,
  Commands,
  type EventOf,
  type JournalError,
  Rehearsal,
  type Simulate,
  simulatedWorkspace,
  Workspace,
} from "@convoke/core/engine"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { makeBatchApis } from "../backends/BatchApis.ts"
import { chooseDefault } from "../backends/Choose.ts"
import { makeBackends } from "../backends/Routing.ts"
import { Config } from "../config/Config.ts"
import { givenAnswers } from "../config/GivenAnswers.ts"
import type { RunOptions } from "../config/RunOptions.ts"
import type { AskTrust } from "../config/Trust.ts"
import { allowlisted } from "../git/repository/WorkflowCommands.ts"
import { withWorktreeRules } from "../git/repository/WorktreeRules.ts"
import { Place } from "../host/Place.ts"
import { reject, type Rejected } from "../host/Rejected.ts"
import { shellLine } from "../host/ShellLine.ts"
import { Warnings } from "../host/Warnings.ts"
import { decide, decideCommand, onlyReads } from "../permissions/Decide.ts"
import { isLiftedByRules } from "../permissions/LiftedDenials.ts"
import type { Policy } from "../permissions/rules/Policy.ts"
import { checkBatching } from "./Batching.ts"
import { type BackendNeeds, checkBackends } from "./NeededBackends.ts"
import { permit } from "./Permit.ts"
import { workspaceServices } from "./WorkspaceServices.ts"

export interface AttemptServices {
  readonly context: Context.Context<Backends | Workspace>
  /** The options to store, with what has been settled here. */
  readonly options: RunOptions
  /** Where agents run, and who pays. */
  readonly backend?: string | undefined
  /** What its agents may do. A dry run has none. */
  readonly policy?: Policy | undefined
  readonly simulate?: Simulate | undefined
  readonly notify?: ReadonlyArray<string> | undefined
  /** Whether a tool use that an earlier attempt denied would be permitted now. */
  readonly permits?: ((denial: EventOf<"ToolDenied">) => Effect.Effect<boolean>) | undefined
}

export interface ServicesRequest extends BackendNeeds {
  readonly id: string
  readonly forkOf: string | undefined
  readonly options: RunOptions
  readonly askTrust: AskTrust
  /** Whether agents' turns go in batches. */
  readonly batch: boolean
  /** A plan starts nothing, so it needs no backend and no trust. */
  readonly onlyPlans: boolean
  /** The attempt before was read-only, and this one is not. */
  readonly liftsReadOnly: boolean
}

const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }

/** A dry run runs a plain read-only command, if the user's own rules permit it. It asks for no trust. */
const harmlessCommands = Effect.fnUntraced(function* ({ options, loaded }: ServicesRequest) {
  const place = yield* Place
  const permitted = permit({ options, askTrust: () => Effect.succeed("no") }, { ...loaded, needsTrust: [] })
  const { policy } = yield* Effect.provideService(permitted, Warnings, () => {})
  const asker = { policy, place, folder: place.folder, readOnly: true, isWorkflow: true }
  const runs: Rehearsal["runs"] = (argv) =>
    onlyReads("Bash", { command: shellLine(argv) }) && decideCommand(asker, argv).allowed
  return { runs, commands: allowlisted(asker) }
})

export const simulated = Effect.fnUntraced(function* (
  request: ServicesRequest,
): Effect.fn.Return<AttemptServices, Rejected, Place | Config> {
  const { options } = request
  const { runs, commands } = yield* harmlessCommands(request)
  const { makeSimulate, simulatedBackend } = yield* Effect.promise(() => import("../backends/Simulated.ts"))
  const simulate = makeSimulate()
  const backend = simulatedBackend(simulate)
  const route: Backends["Service"]["route"] = (_, model) => Effect.succeed({ backend, model: backend.model(model) })
  return {
    context: Context.make(Backends, { route, price: () => FREE }).pipe(
      Context.add(Workspace, simulatedWorkspace),
      Context.add(Commands, commands),
      Context.add(Rehearsal, { ...givenAnswers(options.answers), runs }),
    ),
    options: { ...options, queue: undefined },
    simulate,
  }
})

const defaultBackend = Effect.fnUntraced(function* ({ kinds, options, loaded, onlyPlans }: ServicesRequest) {
  if (loaded.namesEveryBackend || onlyPlans || options.queue !== undefined) return undefined
  const chosen = yield* chooseDefault(kinds, options)
  const lacking = (loaded.needsTools ?? []).filter((tool) => !chosen.kind.webTools?.includes(tool)).join(" and ")
  if (lacking === "") return chosen
  const message = `${loaded.workflow.name} needs ${lacking}, which ${chosen.kind.name} lacks. Use another --backend.`
  return yield* reject(message)
})

export const real = Effect.fnUntraced(function* (
  request: ServicesRequest,
): Effect.fn.Return<AttemptServices, Rejected | JournalError, Place | Config | Warnings | Scope.Scope> {
  const { id: run, options, kinds, loaded, onlyPlans } = request
  const [place, warn] = [yield* Place, yield* Warnings]
  if (options.answers && !options.dryRun) return yield* reject("--answers is only for a dry run. Add --dry-run.")
  const chosen = yield* defaultBackend(request)
  const asked = onlyPlans ? { ...loaded, needsTrust: [] } : loaded
  const { trustsProject, worktrees, notify, ...permitted } = yield* permit(request, asked)
  const policy = withWorktreeRules(permitted.policy, run, place, worktrees)
  if (request.liftsReadOnly)
    warn("Answers given under --read-only are reused, unless their agent was denied a tool. --rerun LABEL asks again.")

  const setup = { policy, trustsProject }
  const own = loaded.backends ?? {}
  const local = yield* makeBackends({ kinds, chosen: chosen?.kind.name, own, ...setup })
  const url = onlyPlans ? undefined : options.queue
  if (!onlyPlans && url === undefined) yield* checkBackends(request, local.nameFor!)
  const batchApi = onlyPlans ? undefined : yield* makeBatchApis(kinds)
  if (batchApi && request.batch) yield* checkBatching(request, local.nameFor!, batchApi)
  const queue =
    url === undefined
      ? undefined
      : yield* Effect.flatMap(
          Effect.promise(() => import("../queue/owner/Owner.ts")),
          ({ connectQueue }) =>
            connectQueue({ url, run, ...setup, local, backend: options.backend, ownNames: Object.keys(own) }),
        )

  const asker = { policy, place, folder: place.folder, readOnly: options.readOnly === true }
  const workspace = yield* workspaceServices({ ...asker, run, forkOf: request.forkOf, config: worktrees, loaded })
  return {
    context: Context.add(workspace, Backends, queue?.backends ?? { ...local, batchApi }),
    options: { ...options, backend: chosen?.kind.name ?? options.backend, queue: queue?.storedUrl },
    backend: queue
      ? `the workers of ${queue.storedUrl}`
      : chosen && `${chosen.announcement}${request.batch ? ", in batches" : ""}`,
    policy: permitted.policy,
    notify: onlyPlans ? undefined : notify,
    permits: (denial) =>
      Effect.sync(() => {
        const agent = { ...asker, folder: denial.folder }
        return request.liftsReadOnly ? decide(agent, denial.tool, denial.input).allowed : isLiftedByRules(agent, denial)
      }),
  }
})
