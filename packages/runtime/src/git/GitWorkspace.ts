/** Core's `Workspace`, on git. */
import type { Workspace, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import { Place } from "../host/Place.ts"
import type { Warnings } from "../host/Warnings.ts"
import { land } from "./landing/Land.ts"
import { landedIgnored } from "./landing/LandedIgnored.ts"
import { settleLanding } from "./landing/Transaction.ts"
import { fold, resolution, survey } from "./merging/Fold.ts"
import { landOnBranch, surveyBranch } from "./merging/OnBranch.ts"
import { type GitEffect, openRepository, refuse, type Repository } from "./repository/Git.ts"
import { branchDeletions, branchNames, keep, markRef, updateRefs, withReplaced } from "./repository/Refs.ts"
import { openScratch, withIndex } from "./repository/Scratch.ts"
import { snapshots } from "./repository/Snapshot.ts"
import { unlockRun } from "./repository/StaleLocks.ts"
import { type CheckoutSetup, checkouts } from "./worktrees/Checkout.ts"
import { makeFurnisher } from "./worktrees/Furnish.ts"

/** The run that a workspace is for. */
export interface WorkspaceOptions extends Pick<CheckoutSetup, "run" | "config"> {
  readonly readOnly?: boolean | undefined
}

/** Opens the repository of the working folder for one run. Its worktrees are removed when the scope closes. */
export const openWorkspace = Effect.fnUntraced(function* (
  options: WorkspaceOptions,
): Effect.fn.Return<Workspace, WorkspaceError, Place | Warnings | Scope.Scope> {
  const { run, readOnly } = options
  const repository = yield* openRepository()
  const newPath = yield* openScratch(repository, run)
  yield* unlockRun(repository, run)
  const branchOf = yield* branchNames(repository, run)
  const turn = Semaphore.makeUnsafe(1)
  const ignored = yield* landedIgnored(repository, run, newPath)
  const snapshot = Effect.flatMap(yield* snapshots(repository, newPath(), turn), ignored.addTo)
  const furnish = yield* makeFurnisher(repository, options.config, newPath)

  const privately = <A>(use: (own: Repository) => GitEffect<A>): GitEffect<A> =>
    Effect.scoped(Effect.flatMap(withIndex(repository, newPath()), use))
  const keepAll = (...commits: ReadonlyArray<string | null>): GitEffect<void> =>
    keep(
      repository,
      run,
      commits.filter((commit) => commit !== null),
    )

  const checkout = yield* checkouts({ ...options, repository, snapshot, branchOf, furnish })
  const settled = readOnly ? Effect.void : turn.withPermit(settleLanding(repository))

  return {
    checkout,
    survey: (edits, branch) =>
      privately((own) =>
        branch === undefined
          ? Effect.flatMap(Effect.andThen(settled, snapshot), (taken) => survey(own, taken, edits))
          : surveyBranch(own, { run, branch }, edits),
      ).pipe(
        Effect.tap(({ onto, remainders = [] }) => keepAll(onto.commit, ...remainders.map(({ commit }) => commit))),
      ),
    fold: (onto, candidates, branch) =>
      privately((own) => fold(own, onto, candidates, branch !== undefined)).pipe(
        Effect.tap(({ head, conflicts }) => keepAll(head.commit, ...conflicts.map(({ marked }) => marked))),
      ),
    resolution: (conflict, commit) => Effect.tap(resolution(repository, conflict, commit), keepAll),
    land: (onto, head, edits, branch) => {
      if (readOnly) return refuse("The run is read-only, so no edits can land.")
      if (branch !== undefined) return landOnBranch(repository, { run, branch }, onto, head, edits)
      return turn.withPermit(privately((own) => land(own, onto, head, edits)).pipe(Effect.tap(ignored.refresh)))
    },
    discard: (edits) => {
      const marks = new Set(withReplaced(edits).map((edit) => `update ${markRef("discarded", edit)} ${edit.commit}`))
      return Effect.flatMap(branchDeletions(repository, edits), (rest) => updateRefs(repository, [...marks, ...rest]))
    },
  }
})
