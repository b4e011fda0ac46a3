/** Lets go of a run that `gc` is about to delete. */
import type { RunState } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { projectRoot } from "../../host/Folders.ts"
import { inFolder, Place } from "../../host/Place.ts"
import { findRepository } from "../repository/Git.ts"
import { remove, sweep } from "../repository/Scratch.ts"
import { queueScratchOf } from "../repository/WorktreeRules.ts"
import { checkoutsOf, kindOf, refsOfRun, type RunRefs, savedFolder, savedRefs } from "./SavedEdits.ts"
import { forget } from "./StoredRefs.ts"
import { holdsEdits } from "./Unmerged.ts"

interface Release {
  /** The run's own, if that is not the working folder. */
  readonly folder?: string | undefined
  /** Whether the working folder is in a copy of the run's project. */
  readonly isInCopy?: Effect.Effect<boolean>
  readonly dryRun?: boolean | undefined
}

const refsAt = (run: string, folder: string): Effect.Effect<RunRefs, never, Place> =>
  findRepository().pipe(
    Effect.flatMap((repository) => refsOfRun(repository, run)),
    Effect.orElseSucceed((): RunRefs => new Map()),
    inFolder(folder),
  )

/**
 * Removes what a run left in every known checkout. Gives false, and removes nothing, if edits
 * wait in any of them, or wait for a fresh clone to take them.
 */
export const releaseRun = Effect.fnUntraced(function* (
  run: string,
  state: RunState.RunState,
  { folder, isInCopy = Effect.succeed(false), dryRun = false }: Release = {},
): Effect.fn.Return<boolean, never, Place> {
  const place = yield* Place
  const saved = savedFolder(run, place)
  const own = folder ?? place.folder
  const isCheckout = (at: string): boolean => existsSync(join(projectRoot({ folder: at }), ".git"))
  // The run's own comes first, as only that can save what a kill left in its worktrees.
  const known = [...new Set([projectRoot({ folder: own }), ...checkoutsOf(saved), projectRoot(place)])]
  const checkouts = known.filter(isCheckout)
  // Any call may have left refs: on a worker, one needs no isolation for that.
  const refs = yield* Effect.forEach(checkouts, (root) => refsAt(run, root))
  const holders = checkouts.filter((_, index) => refs[index]!.size > 0)
  for (const root of holders.length > 0 ? holders : [own])
    if (yield* holdsEdits(run, state).pipe(inFolder(root))) return false
  const names = [...savedRefs(saved).keys()]
  const isOnlySaved = (name: string): boolean => kindOf(name) === "kept" && !refs.some((it) => it.has(name))
  const waits = names.some((name) => kindOf(name) === "branch") && names.some(isOnlySaved)
  if (waits && (isCheckout(own) || (yield* isInCopy))) return false
  if (dryRun) return true
  yield* sweep(queueScratchOf(run)).pipe(inFolder(own))
  for (const root of holders) yield* forget(run).pipe(inFolder(root))
  yield* Effect.ignore(remove(saved))
  return true
})
