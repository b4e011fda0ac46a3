/**
 * Gives a worktree what its commit does not hold: submodules, the config's links and copies, the files of
 * `.worktreeinclude`, and the untracked files that a snapshot sets apart. Each stays for the worktree's next call, unless
 * it or its original has changed.
 */
import type { Revision, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { existsSync, mkdirSync, realpathSync } from "node:fs"
import { symlink } from "node:fs/promises"
import { basename, dirname, join, relative, resolve } from "node:path"
import type { WorktreeConfig } from "../../config/WorktreeConfig.ts"
import { lstatOf } from "../../host/Files.ts"
import { isWithin, realPath } from "../../host/Paths.ts"
import { isSecretFile } from "../../host/SecretFiles.ts"
import { Warnings } from "../../host/Warnings.ts"
import { type GitEffect, onDisk, refuse, type Repository } from "../repository/Git.ts"
import { changesOf } from "../repository/Objects.ts"
import { type NewPath, remove } from "../repository/Scratch.ts"
import type { Snapshot } from "../repository/Snapshot.ts"
import type { SetApart } from "../repository/Untracked.ts"
import type { Borrowed } from "./BorrowedFiles.ts"
import { copyOf, deepStampOf, type Furnishing } from "./Furnishing.ts"
import { installedPackages, NODE_MODULES } from "./NodeModules.ts"
import { makePool, type NewBranch } from "./Pool.ts"
import { submoduleFiller } from "./Submodules.ts"
import { includedFiles } from "./WorktreeInclude.ts"

/** A worktree with all that an agent needs in it. */
interface Furnished {
  readonly worktree: Repository
  /** The paths that were put there beside the commit, which are no part of the edits. */
  readonly furnished: ReadonlyArray<string>
  readonly borrowed: Borrowed
  /** The paths of the commit's submodules. */
  readonly submodules: ReadonlyArray<string>
}

/**
 * Lends a worktree of a revision until the scope closes. `apart` is that of the snapshot which the revision stems from.
 * Without it, the worktree has none of the user's uncommitted work.
 */
export type Furnisher = (
  start: Revision | Snapshot,
  branch: NewBranch | undefined,
  apart: ReadonlyArray<SetApart> | undefined,
  wantedRoot?: string,
) => GitEffect<Furnished, Scope.Scope>

/** A furnishing in a worktree: the version of its original, and its own stamp when it was made. */
interface Placed {
  readonly version: string
  readonly stamp: string
}

/** Gives the furnishings for one entry of the config's `link` or `copy`. */
const configured = (
  repository: Repository,
  how: "link" | "copy",
  name: string,
): GitEffect<ReadonlyArray<Furnishing>> => {
  const { root } = repository
  const source = resolve(root, name)
  if (!isWithin(root, source)) return refuse(`worktrees.${how} names ${name}, which is outside ${root}.`)
  if (how === "link" && basename(source) === NODE_MODULES) return installedPackages(repository, source)
  const path = relative(root, source)
  const link: Furnishing = {
    path,
    version: "link",
    make: (worktree) => onDisk(() => symlink(source, join(worktree.root, path))),
  }
  return Effect.sync(() => (existsSync(source) ? [how === "link" ? link : copyOf(path, realPath(source))] : []))
}

/** Leaves out the files that merged edits have deleted. The user's tree still has those until the edits land. */
const stillThere = Effect.fnUntraced(function* (
  repository: Repository,
  start: Revision | Snapshot,
  apart: ReadonlyArray<SetApart>,
) {
  if ("apart" in start || apart.length === 0) return apart
  const changes = (yield* changesOf(repository, [start.commit]))(start.commit)
  const deleted = new Set(changes.filter(({ after }) => after === undefined).map(({ path }) => path))
  return apart.filter(({ path }) => isSecretFile(path) || !deleted.has(path))
})

/** Makes a furnishing, unless something is in its place or a link would lead it out of the worktree. Gives whether it did. */
const place = Effect.fnUntraced(function* (worktree: Repository, { path, make }: Furnishing) {
  const target = join(worktree.root, path)
  const folder = dirname(target)
  if (lstatOf(target)) return false
  const real = yield* onDisk(() => (existsSync(folder) ? realpathSync.native(folder) : realPath(folder)))
  if (!isWithin(worktree.root, real)) return false
  yield* onDisk(() => mkdirSync(folder, { recursive: true }))
  yield* make(worktree)
  return true
})

/** The worktrees of one attempt, which go at `newPath`. */
export const makeFurnisher = Effect.fnUntraced(function* (
  repository: Repository,
  config: WorktreeConfig,
  newPath: NewPath,
): Effect.fn.Return<Furnisher, never, Warnings> {
  const warn = yield* Warnings
  const pool = makePool(repository, newPath)
  const submodulesOf = yield* submoduleFiller(repository)
  const included = includedFiles(repository, newPath)
  const fromConfig = (["link", "copy"] as const).flatMap((how) =>
    (config[how] ?? []).map((name) => configured(repository, how, name)),
  )
  const contents = new WeakMap<Repository, ReadonlyMap<string, Placed>>()

  // The user may delete or lock a file at any time, and most calls do not need it.
  const fileAt = (path: string, known?: string): Furnishing => {
    const { version, make } = copyOf(path, `${repository.root}/${path}`, known)
    const leaveOut = ({ message }: WorkspaceError) => Effect.sync(() => warn(`A worktree lacks ${path}: ${message}`))
    return { path, version, make: (worktree) => Effect.catch(make(worktree), leaveOut) }
  }

  return Effect.fnUntraced(function* (start, branch, apart, wantedRoot) {
    const repositories = yield* submodulesOf(start.tree, apart !== undefined)
    const untracked = (yield* stillThere(repository, start, apart ?? [])).map(({ path, version }) =>
      fileAt(path, version),
    )
    const asked = [...(yield* Effect.all(fromConfig)).flat(), ...(yield* included).map((path) => fileAt(path))]
    const files = [...asked, ...untracked]
    const versions = new Map([...repositories, ...files].toReversed().map(({ path, version }) => [path, version]))

    let placed = new Map<string, Placed>()
    const spared = (lent: Repository): ReadonlySet<string> => {
      const isIntact = ([path, { version, stamp }]: readonly [string, Placed]): boolean =>
        versions.get(path) === version && deepStampOf(`${lent.root}/${path}`) === stamp
      placed = new Map(contents.get(lent)?.entries().filter(isIntact))
      return new Set(placed.keys())
    }
    const worktree = yield* pool(start.commit, branch, spared, wantedRoot)
    const stampAt = (path: string): string => deepStampOf(join(worktree.root, path))

    // Git leaves a submodule's folder as it finds it, and makes none outside a sparse checkout.
    const stale = repositories.filter(
      ({ path }) => !placed.has(path) && lstatOf(join(worktree.root, path))?.isDirectory(),
    )
    for (const { path } of stale) yield* remove(join(worktree.root, path))
    // A submodule that is made anew has lost what was put inside it.
    const missing = stale.length > 0 ? files : files.filter(({ path }) => !placed.has(path))
    const made = yield* Effect.filter([...stale, ...missing], (furnishing) => place(worktree, furnishing))
    for (const { path, version } of made) placed.set(path, { version, stamp: stampAt(path) })
    contents.set(worktree, placed)

    const furnished = [...new Set(files.map(({ path }) => path))].filter((path) => placed.has(path))
    // What the config or `.worktreeinclude` names is never an edit, even if git does not ignore it.
    const named = new Set(asked.map(({ path }) => path))
    const copies = untracked.filter(({ path }) => placed.has(path) && !named.has(path))
    const borrowed = { root: repository.root, files: copies.map(({ path }) => ({ path, ...placed.get(path)! })) }
    return { worktree, furnished, borrowed, submodules: repositories.map(({ path }) => path) }
  })
})
