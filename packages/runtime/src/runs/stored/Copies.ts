/** A run can go on in a copy of its project, such as another clone, or a checkout to which CI has restored the journal. */
import type { JournalError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { existsSync, readFileSync } from "node:fs"
import { join, relative } from "node:path"
import { type Launch, launchOf } from "../../config/RunOptions.ts"
import { projectRoot } from "../../host/Folders.ts"
import { masking } from "../../host/Masking.ts"
import { isWithin, realPath } from "../../host/Paths.ts"
import type { Place } from "../../host/Place.ts"
import type { ListedRun, RunRow, Store } from "../../journal/Store.ts"
import { type GitIn, openGit } from "../../looks/Programs.ts"
import { HEAD } from "../../looks/Survey.ts"

const isRepository = (root: string): boolean => existsSync(join(root, ".git"))

/** The same path in another copy of the project. One outside the project stays as it is. */
export const inCopy = (path: string, from: string, to: string): string =>
  isWithin(from, path) ? join(to, relative(from, path)) : path

/** Commits that the run's repository had. It may be gone, and the copy may be older than it or shallow. */
const commitsOf = Effect.fnUntraced(function* (store: Store, { id, project }: RunRow, git: GitIn) {
  const commits = new Set<string>()
  yield* store.read(id, (event) => event._tag === "FilesSurveyed" && commits.add(event.delta[HEAD] ?? ""), 0, true)
  if (isRepository(project))
    for (const first of ["--max-count=1", "--max-parents=0"])
      for (const commit of (yield* git(project, "rev-list", first, "HEAD"))?.split("\n") ?? []) commits.add(commit)
  return [...commits].filter((commit) => /^\w+$/.test(commit))
})

const hasSameWorkflow = ({ path, source }: Launch, from: string, to: string): boolean =>
  path !== undefined &&
  isWithin(from, path) &&
  existsSync(inCopy(path, from, to)) &&
  readFileSync(inCopy(path, from, to), "utf8") === (existsSync(path) ? readFileSync(path, "utf8") : source)

/** Whether the working folder is in another copy of a run's project: it has one of its commits or, with none to go by, its workflow. */
export const isInCopy = Effect.fnUntraced(function* (
  store: Store,
  run: RunRow,
  place: Place,
): Effect.fn.Return<boolean, JournalError, Scope.Scope> {
  const root = projectRoot(place)
  if (realPath(root) === realPath(run.project)) return false
  const git = yield* openGit(place)
  const commits = isRepository(root) ? yield* commitsOf(store, run, git) : []
  for (const commit of commits) if ((yield* git(root, "cat-file", "-e", commit)) !== undefined) return true
  return commits.length === 0 && hasSameWorkflow(launchOf(yield* store.latestStart(run.id)), run.project, root)
}, Effect.scoped)

const MAX_PASSED_OVER = 20

/** This project's newest run that fits or, if it has none, that of a project of which it is a copy. */
export const newestRun = Effect.fnUntraced(function* (
  store: Store,
  place: Place,
  withoutDry: boolean,
  fits: (run: RunRow) => Effect.Effect<boolean, JournalError> = () => Effect.succeed(true),
): Effect.fn.Return<ListedRun | undefined, JournalError> {
  const filter = { withoutDry, limit: MAX_PASSED_OVER }
  for (const row of yield* store.list({ ...filter, project: projectRoot(place) })) if (yield* fits(row)) return row
  for (const row of yield* store.list(filter))
    if ((yield* Effect.orElseSucceed(isInCopy(store, row, place), () => false)) && (yield* fits(row))) return row
  return undefined
})

/** The start of a run's latest attempt, with its secrets back. */
export const startOf = Effect.fnUntraced(function* (store: Store, run: string, { env }: Place) {
  const sealed = yield* store.latestStart(run)
  // The config, which may name more keys, is not read yet.
  const masked = Object.values(sealed.marks ?? {}).map(({ name }) => name)
  return masking(env, masked).restore(sealed).record
})

/** Where a command takes a stored run up. */
export interface Whereabouts {
  /** The root of the project. */
  readonly root: string
  /** The run's working folder in that. */
  readonly folder: string
  /** The folder that it worked in before, if this is a copy of its project. */
  readonly movedFrom?: string | undefined
}

/** That is the working folder's project if `here` says so or, by default, if it is a copy of the run's own. */
export const whereabouts = Effect.fnUntraced(function* (
  store: Store,
  run: RunRow,
  place: Place,
  here?: boolean,
): Effect.fn.Return<Whereabouts, JournalError> {
  const own = launchOf(yield* startOf(store, run.id, place)).folder
  const root = (here ?? (yield* isInCopy(store, run, place))) ? projectRoot(place) : run.project
  const folder = inCopy(own, run.project, root)
  return { root, folder, movedFrom: folder === own ? undefined : own }
})
