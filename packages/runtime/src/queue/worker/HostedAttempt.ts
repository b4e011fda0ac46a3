/** What a worker keeps for one attempt of a run: a backend, the snapshots that it has fetched, and their worktrees. */
import type { BackendError, Route, Workspace, WorkspaceError } from "@convoke/core/engine"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import { appendFileSync, mkdirSync, mkdtempSync } from "node:fs"
import { join, resolve } from "node:path"
import { kindsFor } from "../../backends/Kinds.ts"
import type { BackendServices } from "../../backends/kit/BackendKind.ts"
import { makeBackends } from "../../backends/Routing.ts"
import { Config } from "../../config/Config.ts"
import { openWorkspace } from "../../git/GitWorkspace.ts"
import {
  childEnv,
  findRepository,
  git,
  type GitEffect,
  onDisk,
  refuse,
  type Repository,
} from "../../git/repository/Git.ts"
import { remove } from "../../git/repository/Scratch.ts"
import { scratchFolder } from "../../git/repository/WorktreeRules.ts"
import { escapeGlob, isWithin, realPath } from "../../host/Paths.ts"
import { Place } from "../../host/Place.ts"
import { Warnings } from "../../host/Warnings.ts"
import type { Policy } from "../../permissions/rules/Policy.ts"
import { run } from "../../process/Spawn.ts"
import { type Hook, obstaclesOf } from "../../project/Hooks.ts"
import { readProject } from "../../project/Project.ts"
import { unpack } from "../wire/Packs.ts"
import { type Database, TABLES } from "../wire/QueueDatabase.ts"
import { type Files, type QueueJob, WORKTREES } from "../wire/QueueProtocol.ts"
import { EDITS_LABEL, type Tracker, trackScratch, trackWorktree } from "./Tracker.ts"

/** A folder that one agent has to itself. */
export interface AgentFolder extends Tracker {
  readonly folder: string
  /** The top of the worktree that holds it. */
  readonly root: string
  /** Set before the agent first writes. An untouched folder is used again for the next call. */
  isTouched: boolean
}

/** A worker's side of one attempt. */
export interface HostedAttempt {
  /** Always to the worker's own backend, though a model's name may start with that of another. */
  readonly route: (model: string | undefined) => Effect.Effect<Route, BackendError>
  readonly agentFolder: (files: Files | undefined) => GitEffect<AgentFolder, Scope.Scope>
}

/** The worker's own settings, which no job changes. */
export interface WorkerSettings {
  readonly database: Database
  readonly backend: string
  readonly policy: Policy
  readonly runHooks: boolean | undefined
}

const WORKSPACE = "calls"

/** A new folder inside another, until the scope closes. */
const temporary = (parent: string): GitEffect<string, Scope.Scope> =>
  Effect.acquireRelease(
    onDisk(() => mkdtempSync(`${parent}/`)),
    (folder) => Effect.ignore(remove(folder)),
  )

/** Runs git in a folder, on whatever repository is there. */
const gitIn = (cwd: string, ...args: ReadonlyArray<string>): GitEffect<void, Place> =>
  Effect.flatMap(Place, (place) =>
    run({ argv: ["git", "-c", "core.hooksPath=/dev/null", ...args], cwd, env: childEnv(place) }),
  ).pipe(
    Effect.catch(({ message }) => refuse(`${message} A worker needs git.`)),
    Effect.flatMap(({ code, stderr }) =>
      code === 0 ? Effect.void : refuse(`git ${args[0]} failed: ${stderr.trim()}`),
    ),
  )

/** Sets up for an attempt in a folder of its own, which goes when the scope closes. */
export const hostAttempt = Effect.fnUntraced(function* (
  settings: WorkerSettings,
  { attempt, deny, hooks: sent = [] }: Pick<QueueJob, "attempt" | "deny" | "hooks">,
): Effect.fn.Return<HostedAttempt, WorkspaceError, BackendServices | Scope.Scope> {
  const { database } = settings
  const [workerPlace, config, warn] = [yield* Place, yield* Config, yield* Warnings]
  const scope = yield* Effect.scope
  const home = yield* temporary(workerPlace.folder)
  // The attempt has a repository and a state folder of its own, which the first job with files fills.
  const place = { ...workerPlace, folder: join(home, "repository"), env: { ...workerPlace.env, CONVOKE_HOME: home } }
  const inRepository = Effect.provideContext(Context.add(Context.make(Place, place), Warnings, warn))
  const worktrees = escapeGlob(scratchFolder(WORKSPACE, place))
  const denied = deny.map((rule) => rule.replace(WORKTREES, () => worktrees))
  const policy = { ...settings.policy, deny: [...settings.policy.deny, ...denied] }
  const kinds = kindsFor(config)
  const obstacle = settings.runHooks
    ? undefined
    : "the worker does not run the hooks that runs send. Start it with --run-hooks"
  // The other machine's managed hooks are not those that a CLI here would run.
  const theirs = sent.map((hook): Hook =>
    hook.standing === "untrusted" ? hook : { ...hook, standing: undefined, obstacle: hook.obstacle ?? obstacle },
  )
  const hooks = [...readProject({ ...workerPlace, folder: "/" }, false, config.hooks).hooks, ...theirs]
  // A snapshot gives agents their instructions and skills, and nothing that runs.
  const projectIn = (folder: string) => ({
    ...readProject({ ...place, folder }, false, false),
    hooks,
    // The run's owner has warned of the rest.
    leftOut: obstaclesOf(hooks.filter((hook) => hook.obstacle === obstacle)),
  })
  const setup = { policy, trustsProject: false, projectIn }
  const backends = yield* makeBackends({ kinds, chosen: settings.backend, own: {}, ...setup })

  let repository: Repository | undefined
  let workspace: Workspace | undefined
  let fetched = 0
  const heads = new Set<string>()

  const fetch = Effect.fnUntraced(
    function* ({ head, packs }: Files) {
      if (repository === undefined) {
        yield* onDisk(() => mkdirSync(place.folder, { recursive: true }))
        const format = `--object-format=${head.length > 40 ? "sha256" : "sha1"}`
        yield* gitIn(place.folder, "init", "--quiet", "--template=", format)
        repository = yield* findRepository()
      }
      const here = repository
      for (; fetched < packs; fetched++) {
        const parts: Array<Buffer> = []
        for (const select = `SELECT data FROM ${TABLES}.packs WHERE attempt = $1 AND number = $2 AND part = $3`; ;) {
          const [row] = yield* database.persist(
            database.query<{ data: Buffer }>(select, [attempt, fetched + 1, parts.length]),
          )
          if (row === undefined) break
          parts.push(row.data)
        }
        if (parts.length > 0) yield* unpack(here, Buffer.concat(parts))
      }
      // Git must be told where the history that it has ends.
      if (!heads.has(head)) yield* onDisk(() => appendFileSync(join(here.gitDir, "shallow"), `${head}\n`))
      heads.add(head)
      if (workspace === undefined) {
        yield* git(here, ["update-ref", "--no-deref", "HEAD", head])
        const opening = openWorkspace({ run: WORKSPACE, config: { setup: config.powers.user.worktrees?.setup } })
        workspace = yield* Effect.uninterruptible(Scope.provide(opening, scope))
      }
      return { repository: here, workspace }
    },
    Semaphore.withPermit(Semaphore.makeUnsafe(1)),
    inRepository,
  )

  const newAgentFolder = Effect.fnUntraced(function* (
    files: Files,
  ): Effect.fn.Return<AgentFolder, WorkspaceError, Place | Warnings | Scope.Scope> {
    const opened = yield* fetch(files)
    const call = { id: 0, label: EDITS_LABEL }
    const checkout = yield* opened.workspace.checkout(call, { from: files.commit, edits: "keep" })
    const folder = resolve(checkout.folder, files.prefix)
    if (!isWithin(realPath(checkout.folder), realPath(folder)))
      return yield* refuse("The job names a folder outside its snapshot.")
    yield* onDisk(() => mkdirSync(folder, { recursive: true }))
    // The owner's uncommitted work is uncommitted here too, so that `git diff HEAD` shows it.
    if (files.head !== files.commit) yield* gitIn(checkout.folder, "update-ref", "--no-deref", "HEAD", files.head)

    const tracker = yield* trackWorktree(checkout, files.commit)
    return { ...tracker, folder, root: checkout.folder, isTouched: false }
  }, inRepository)

  // Most agents only read, and the next call on the same files then needs no git and no set-up.
  const untouched: Array<{ readonly files: Files; readonly agentFolder: AgentFolder; readonly own: Scope.Closeable }> =
    []
  const agentFolder: HostedAttempt["agentFolder"] = Effect.fnUntraced(function* (files) {
    if (files === undefined) {
      const folder = yield* temporary(home)
      return { ...trackScratch(folder), folder, root: folder, isTouched: false }
    }
    const spare = untouched.pop()
    const fits =
      spare?.files.commit === files.commit && spare.files.head === files.head && spare.files.prefix === files.prefix
    if (spare && !fits) yield* Scope.close(spare.own, Exit.void)
    const own = fits ? spare.own : yield* Scope.fork(scope)
    let lent = fits ? spare.agentFolder : undefined
    yield* Effect.addFinalizer(() =>
      lent?.isTouched === false
        ? Effect.succeed(untouched.push({ files, agentFolder: lent, own }))
        : Scope.close(own, Exit.void),
    )
    return (lent ??= yield* Scope.provide(newAgentFolder(files), own))
  })

  const route: HostedAttempt["route"] = (model) =>
    backends.route(backends.nameFor?.(undefined, model) === settings.backend ? undefined : settings.backend, model)

  return { route, agentFolder }
})
