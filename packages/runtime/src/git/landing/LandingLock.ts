/** Lets one process at a time land edits in a working tree. The lock's file is there only while it is held. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { existsSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { lstatOf } from "../../host/Files.ts"
import { acquire } from "../../journal/Ownership.ts"
import { type GitEffect, onDisk, refuse, type Repository } from "../repository/Git.ts"
import { remove } from "../repository/Scratch.ts"

const ifFree = Effect.fnUntraced(function* <A>(file: string, effect: GitEffect<A>) {
  // To open a file that this process has locked, and close it, would free the lock.
  yield* onDisk(() => existsSync(file) || writeFileSync(file, "", { flag: "a" }))
  const inode = lstatOf(file)?.ino
  const isHeld = yield* Effect.catch(acquire(file), ({ message }) => refuse(message))
  // The last holder removes the file, and a lock on a removed file keeps nobody out.
  if (!isHeld || inode === undefined || lstatOf(file)?.ino !== inode) return Option.none<A>()
  return Option.some(yield* Effect.ensuring(effect, Effect.ignore(remove(file))))
}, Effect.scoped)

/** Waits for the lock, and runs an Effect while holding it. */
export const withLandingLock = Effect.fnUntraced(function* <A>({ gitDir }: Repository, effect: GitEffect<A>) {
  for (;;) {
    const outcome = yield* ifFree(join(gitDir, "convoke-landing-lock"), effect)
    if (Option.isSome(outcome)) return outcome.value
    yield* Effect.sleep("200 millis")
  }
})
