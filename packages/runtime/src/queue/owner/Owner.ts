/** Gives a run backends whose agents run on workers. All else about the run stays with its owner. */
import type { Backends } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import type * as Scope from "effect/Scope"
import { randomUUID } from "node:crypto"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { chooseBackend } from "../../backends/Choose.ts"
import { kindsFor } from "../../backends/Kinds.ts"
import type { BackendKind, BackendServices, BackendSetup } from "../../backends/kit/BackendKind.ts"
import { makeBackends } from "../../backends/Routing.ts"
import { Config } from "../../config/Config.ts"
import { scratchFolder, withWorktreeRules } from "../../git/repository/WorktreeRules.ts"
import { projectRoot } from "../../host/Folders.ts"
import { masking, SecretVariables } from "../../host/Masking.ts"
import { escapeGlob } from "../../host/Paths.ts"
import { Place } from "../../host/Place.ts"
import { reject, Rejected } from "../../host/Rejected.ts"
import { Warnings } from "../../host/Warnings.ts"
import type { Policy } from "../../permissions/rules/Policy.ts"
import { readProject } from "../../project/Project.ts"
import { addressOf } from "../wire/Address.ts"
import { makeLog } from "../wire/Log.ts"
import { connect, type Database } from "../wire/QueueDatabase.ts"
import { ANY_BACKEND, parseWorkerName, PROTOCOL, WORKTREES } from "../wire/QueueProtocol.ts"
import { openJournalCounts } from "./CallCounts.ts"
import { openJobs } from "./Jobs.ts"
import { type OwnerContext, remoteBackend } from "./Remote.ts"
import { openFolders } from "./SentFolders.ts"

/** What the owner of a run needs to send its calls to workers. */
interface OwnerSetup extends Pick<BackendSetup, "policy" | "trustsProject"> {
  /** As the user gave it or, on a resume, as `storedUrl` was. */
  readonly url: string
  readonly run: string
  /** The run's `--backend`, if it has one. */
  readonly backend: string | undefined
  /** What the run would use with no queue. Its prices hold for workers too. */
  readonly local: Backends["Service"]
  /** The names of the front end's own backends, such as a task file's commands. */
  readonly ownNames: ReadonlyArray<string>
}

/** A run's way to its workers. */
interface Connected {
  readonly backends: Backends["Service"]
  /** What the journal keeps of the URL, and the user is shown. It holds no password. */
  readonly storedUrl: string
}

/** The owner cannot know this backend, so the worker's own config decides whether it has a shell. */
const ANY_WORKER: Omit<BackendKind, "probe" | "make"> = { name: ANY_BACKEND, hasOwnShell: false }

const LEASE_SECONDS = 15
/** The least that pg-boss allows. */
const SHORTEST_LEASE_SECONDS = 10

const leaseLength = Effect.flatMap(Place, ({ env }) => {
  const seconds = Number(env.CONVOKE_LEASE_SECONDS?.trim() || LEASE_SECONDS)
  if (Number.isInteger(seconds) && seconds >= SHORTEST_LEASE_SECONDS && seconds <= 3600) return Effect.succeed(seconds)
  return reject(`CONVOKE_LEASE_SECONDS: Expected a whole number from ${SHORTEST_LEASE_SECONDS} to 3600.`)
})

/** Says what a call with no worker waits for, and warns if no worker could ever take it. */
const waitExplainer = Effect.fnUntraced(function* ({ boss, shown }: Database) {
  const warn = yield* Warnings
  const instances = boss((it) => it.getInstances())
  const listed = yield* Effect.cachedWithTTL(instances, "2 seconds")
  return Effect.fnUntraced(
    function* (backend: string) {
      const workers = (yield* listed).flatMap(({ live, name }) => (live && name && parseWorkerName(name)) || [])
      const fitting = workers.filter((worker) => backend === ANY_BACKEND || worker.backend === backend)
      if (fitting.some(({ protocol }) => protocol === PROTOCOL)) return "a free worker"
      const flag = backend === ANY_BACKEND ? "" : ` --backend ${backend}`
      const wanted = `a worker${flag && ` with${flag}`}`
      const other = fitting[0]?.protocol
      const why =
        other === undefined
          ? `There is none. Start one with: convoke worker --queue ${shown}${flag}`
          : `This run speaks protocol ${PROTOCOL}, and those there speak ${other}. Use one version of Convoke for both.`
      warn(`Waiting for ${wanted}. ${why}`)
      return other === undefined ? wanted : `${wanted} of protocol ${PROTOCOL}`
    },
    Effect.orElseSucceed(() => "the queue"),
  )
})

/** The run's deny rules, with those that name the repository by its path here made to hold on a worker. */
const portableDenials = (run: string, policy: Policy, place: Place): ReadonlyArray<string> =>
  withWorktreeRules(policy, run, place, {}).deny.map((rule) =>
    rule.replace(escapeGlob(scratchFolder(run, place)), WORKTREES),
  )

/** Connects to the queue for one attempt. */
export const connectQueue: (owner: OwnerSetup) => Effect.Effect<Connected, Rejected, BackendServices | Scope.Scope> =
  Effect.fnUntraced(
    function* ({ url, run, policy, trustsProject, backend, local, ownNames }: OwnerSetup) {
      const [place, config, warn] = [yield* Place, yield* Config, yield* Warnings]
      const address = yield* addressOf(url)
      const leaseSeconds = yield* leaseLength
      const database = yield* connect(address)
      yield* address.remember

      const attempt = randomUUID()
      const log = makeLog(database, masking(place.env, yield* SecretVariables))
      const journalCounts = yield* openJournalCounts(run)
      const jobs = yield* openJobs({ database, log, journalCounts, run, attempt, leaseSeconds })
      const inRepository = existsSync(join(projectRoot(place), ".git"))
      const folders = inRepository ? yield* openFolders(database, { run, attempt }) : undefined
      if (!inRepository) {
        warn(
          `${place.folder} is not in a git repository, so agents on workers get an empty folder, and no edit comes back.`,
        )
      }
      if (ownNames.length > 0) {
        warn(`A job cannot name a command, so these run here and not on workers: ${ownNames.join(", ")}.`)
      }

      const project = readProject(place, trustsProject, config.hooks)
      if (Object.keys(project.env).length > 0 || project.roles.some((it) => Object.keys(it.mcpServers).length > 0))
        warn(
          "Agents on workers go without your settings' env and agent types' MCP servers. A worker uses its own settings.",
        )
      const owner: OwnerContext = {
        run,
        attempt,
        log,
        journalCounts,
        jobs,
        folders,
        deny: portableDenials(run, policy, place),
        hooks: project.hooks,
        explainWait: yield* waitExplainer(database),
      }
      const kinds = [ANY_WORKER, ...kindsFor(config)].map(
        (kind: Pick<BackendKind, "name" | "hasOwnShell" | "modelFamily" | "runsHooks">): BackendKind => ({
          name: kind.name,
          hasOwnShell: kind.hasOwnShell,
          modelFamily: kind.modelFamily,
          probe: () => Effect.succeed({ usable: true, detail: address.shown, paidBy: "an API key" }),
          make: ({ tiers }) => remoteBackend(owner, kind, tiers),
        }),
      )
      const own = Record.fromIterableWith(ownNames, (name) => [
        name,
        () => Effect.orDie(Effect.map(local.route(name, undefined), (route) => route.backend)),
      ])
      const chosen = (yield* chooseBackend(kinds, backend)).kind.name
      // The worker runs the hooks, and briefs the agent from its snapshot.
      const projectIn = () => ({ ...project, hooks: [], roles: [] })
      return {
        backends: yield* makeBackends({ kinds, chosen, own, policy, trustsProject, projectIn }),
        storedUrl: address.shown,
      }
    },
    Effect.mapError(({ message }) => reject(message)),
  )
