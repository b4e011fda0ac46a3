/**
 * `git status` reads every file whose times the index cannot vouch for: in a new clone or a restored checkout, that may
 * be all of them. Only to write the index ends that, and the user's is never written, so surveys get a copy.
 */
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import { cp } from "node:fs/promises"
import { resolve } from "node:path"
import { onDisk } from "../git/repository/Git.ts"
import { privateIndex } from "../git/repository/Scratch.ts"
import { statOf } from "../host/Files.ts"
import { stampOf } from "./Prints.ts"
import type { GitIn } from "./Programs.ts"

/** A copy costs about one survey, which a run that only reads would never win back. */
const SURVEYS_WITHOUT = 3

export interface RefreshedIndex {
  /** Run before each survey of all the files. Gives the path of an up-to-date copy, or nothing to use the user's index. */
  readonly current: Effect.Effect<string | undefined>
}

export const makeRefreshedIndex = Effect.fnUntraced(function* (
  git: GitIn,
  root: string,
): Effect.fn.Return<RefreshedIndex, never, Scope.Scope> {
  const opened = yield* Effect.all([privateIndex, git(root, "rev-parse", "--git-path", "index")]).pipe(
    Scope.provide(yield* Effect.scope),
    Effect.uninterruptible,
    Effect.cached,
  )
  let surveys = 0
  let copied: { readonly stamp: string; readonly isUsable: boolean } | undefined

  const current = Effect.gen(function* () {
    if (++surveys <= SURVEYS_WITHOUT) return undefined
    const [index, printed] = yield* opened
    if (printed === undefined) return undefined
    const theirs = resolve(root, printed.trimEnd())
    const stats = statOf(theirs)
    // An index that has only just changed has no stamp, and its files may be too new for a refresh to help.
    const stamp = stats && stampOf(stats)
    if (stamp === undefined) return undefined
    if (copied?.stamp !== stamp) {
      copied = undefined
      // Git goes by the index's time to tell which entries it cannot trust.
      const copy = onDisk(() => cp(theirs, index, { preserveTimestamps: true, dereference: true }))
      const refresh = git({ root, index }, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
      const refreshed = yield* Effect.orElseSucceed(Effect.andThen(copy, refresh), () => undefined)
      copied = { stamp, isUsable: refreshed !== undefined }
    }
    return copied.isUsable ? index : undefined
  }).pipe(Effect.orElseSucceed(() => undefined))
  return { current }
})
