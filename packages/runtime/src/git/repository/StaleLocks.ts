/** A git that is killed while it changes refs leaves lock files, which stop every later change to those refs. */
import * as Effect from "effect/Effect"
import { globSync, rmSync, statSync } from "node:fs"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { type GitEffect, onDisk, type Repository } from "./Git.ts"

/** Twice as long as git itself waits for a lock. */
const STALE_MS = 2000
/** How soon after its start a git of ours has taken its locks. */
const LOCKED_WITHIN_MS = 10_000

const madeAt = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.mtimeMs

/** Waits until a lock is too old to be a live git's, and then removes it and the files that it guards. */
const removeIfStale = (lock: string, ...guarded: ReadonlyArray<string>): GitEffect<void> =>
  onDisk(async () => {
    const made = madeAt(lock)
    if (made === undefined) return
    await setTimeout(Math.min(STALE_MS, Math.max(0, made + STALE_MS - Date.now())))
    if (madeAt(lock) === made) for (const path of [...guarded, lock]) rmSync(path, { force: true })
  })

const removeAll = ({ commonDir }: Repository, locks: ReadonlyArray<string>): GitEffect<void> =>
  Effect.forEach(locks, (lock) => removeIfStale(join(commonDir, lock)), { concurrency: "unbounded", discard: true })

/** Frees the refs of a run that this process owns. */
export const unlockRun = (repository: Repository, run: string): GitEffect<void> =>
  onDisk(() => globSync(`refs/{heads/,}convoke/${run}/**/*.lock`, { cwd: repository.commonDir })).pipe(
    Effect.flatMap((locks) => removeAll(repository, locks)),
  )

/** Frees what a killed `git update-ref` held, given its commands and the time at which it started. */
export const unlockTransaction = Effect.fnUntraced(function* (
  repository: Repository,
  commands: ReadonlyArray<string>,
  startedAt: number,
) {
  yield* removeAll(
    repository,
    commands.map((command) => `${command.split(" ")[1]}.lock`),
  )
  // The user's gits take this lock too, so only one from that very moment counts as ours.
  const packed = join(repository.commonDir, "packed-refs")
  const after = (madeAt(`${packed}.lock`) ?? Infinity) - startedAt
  if (after >= 0 && after < LOCKED_WITHIN_MS) yield* removeIfStale(`${packed}.lock`, `${packed}.new`)
})
