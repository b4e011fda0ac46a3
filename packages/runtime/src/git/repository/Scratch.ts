/** The folder, outside the user's tree, that holds a run's worktrees and private index files while an attempt lasts. */
import type { WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { randomBytes } from "node:crypto"
import { existsSync, mkdirSync, writeFileSync } from "node:fs"
import { mkdtemp, rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { basename, join } from "node:path"
import { stateFolder, workFolder } from "../../host/Folders.ts"
import { entriesOf, isWithin, realPath } from "../../host/Paths.ts"
import { Place } from "../../host/Place.ts"
import { acquire, isHeld } from "../../journal/Ownership.ts"
import { findRepository, type GitEffect, onDisk, refuse, type Repository } from "./Git.ts"
import { deletions, listRefs, standInDeletions, updateRefs } from "./Refs.ts"
import { scratchFolder } from "./WorktreeRules.ts"

/** Gives a path that is new, so that nothing left of a killed attempt can still be writing to it. */
export type NewPath = () => string

const prefixOf = (folder: string): string => `convoke-${basename(folder)}-`

/** Deletes a file or folder, if it is there. */
export const remove = (path: string): GitEffect<void> =>
  onDisk(() => rm(path, { recursive: true, force: true, maxRetries: 3 }))

/** `git worktree prune` would also forget the user's own worktrees, if their disk is away. */
const unregister = Effect.fnUntraced(function* (repository: Repository, folder: string) {
  const branches = yield* Effect.orElseSucceed(listRefs(repository, "refs/heads/convoke/"), () => [])
  // A worktree leaves its branch before its edits are journaled, so no result names a branch that is still checked out.
  const unsaved = branches.filter(({ worktree }) => isWithin(folder, worktree))
  const standIns = yield* Effect.orElseSucceed(standInDeletions(repository, basename(folder)), () => [])
  yield* Effect.ignore(updateRefs(repository, [...deletions(unsaved), ...standIns]))
  const records = join(repository.commonDir, "worktrees")
  for (const { name } of entriesOf(records)) if (name.startsWith(prefixOf(folder))) yield* remove(join(records, name))
})

/** Removes the worktrees that a killed attempt left. Those of a live one stay. */
export const sweep = Effect.fnUntraced(function* (run: string) {
  const folder = scratchFolder(run, yield* Place)
  if (!existsSync(folder) || (yield* isHeld(join(folder, "lock")))) return
  yield* Effect.ignore(Effect.flatMap(findRepository(), (repository) => unregister(repository, folder)))
  yield* remove(folder)
}, Effect.ignore())

/** Makes the folder. It is removed, with its worktrees, when the scope closes. */
export const openScratch = Effect.fnUntraced(function* (
  repository: Repository,
  run: string,
): Effect.fn.Return<NewPath, WorkspaceError, Place | Scope.Scope> {
  const place = yield* Place
  const folder = scratchFolder(run, place)
  yield* onDisk(() => {
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    // Otherwise each snapshot would take in the journal, and the worktrees of the one before.
    for (const own of [stateFolder(place), workFolder(place)].map(realPath).filter(existsSync)) {
      const ignored = join(own === repository.root ? folder : own, ".gitignore")
      if (isWithin(repository.root, own) && !existsSync(ignored)) writeFileSync(ignored, "*\n")
    }
  })
  yield* Effect.catch(acquire(join(folder, "lock")), ({ message }) => refuse(message))
  yield* Effect.addFinalizer(() => Effect.ignore(Effect.andThen(unregister(repository, folder), remove(folder))))
  return () => join(folder, prefixOf(folder) + randomBytes(4).toString("hex"))
})

/** The repository with an index of its own, until the scope closes. */
export const withIndex = (repository: Repository, index: string): Effect.Effect<Repository, never, Scope.Scope> =>
  Effect.acquireRelease(Effect.succeed({ ...repository, index }), () => Effect.ignore(remove(index)))

/** A path for an index until the scope closes, in a folder that only the user can read. It needs no run. */
export const privateIndex: GitEffect<string, Scope.Scope> = Effect.acquireRelease(
  onDisk(() => mkdtemp(join(tmpdir(), "convoke-index-"))),
  (folder) => Effect.ignore(remove(folder)),
).pipe(Effect.map((folder) => join(folder, "index")))

export const withOwnIndex = (repository: Repository): GitEffect<Repository, Scope.Scope> =>
  Effect.map(privateIndex, (index) => ({ ...repository, index }))
