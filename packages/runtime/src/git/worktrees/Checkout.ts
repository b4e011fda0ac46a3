/** Gives one call a worktree, and commits the edits that its agent made there. */
import type { Revision, Saved, Workspace, WorkspaceError } from "@convoke/core/engine"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { mkdir } from "node:fs/promises"
import { resolve } from "node:path"
import type { WorktreeConfig } from "../../config/WorktreeConfig.ts"
import { masking } from "../../host/Masking.ts"
import { Place } from "../../host/Place.ts"
import { Warnings } from "../../host/Warnings.ts"
import { currentBranch, DETACHED } from "../repository/Branch.ts"
import { type GitEffect, onDisk, type Repository } from "../repository/Git.ts"
import { revise, revisionOf } from "../repository/Objects.ts"
import { keptRef, updateRefs } from "../repository/Refs.ts"
import type { Snapshot } from "../repository/Snapshot.ts"
import { listFiles } from "../repository/Untracked.ts"
import { releaseBranches } from "./AgentBranches.ts"
import { adoptEdited } from "./BorrowedFiles.ts"
import { capture, lostEdits, treeOf } from "./Capture.ts"
import type { Furnisher } from "./Furnish.ts"
import { findFollowed, findHeld, holding, newHeldRef, type Receipt, restore } from "./HeldFiles.ts"
import { writtenTo } from "./Nested.ts"
import { checkOut, type NewBranch } from "./Pool.ts"
import { tipFor } from "./Publishable.ts"
import { setUp } from "./SetUp.ts"
import { firstCommits } from "./StandIn.ts"
import { watchSubmodules } from "./Submodules.ts"
import { beginTenancy, endTenancy, noteWrites } from "./Tenancy.ts"
import { keepUnfinished, supersede } from "./Unfinished.ts"

/** What the checkouts of an attempt share. */
export interface CheckoutSetup {
  readonly run: string
  readonly config: WorktreeConfig
  readonly repository: Repository
  readonly furnish: Furnisher
  readonly branchOf: (call: number, label: string) => string
  readonly snapshot: GitEffect<Snapshot>
}

const ignoredIn = (worktree: Repository): GitEffect<ReadonlyArray<string>> =>
  listFiles(worktree, "--others", "--ignored", "--exclude-standard", "--directory")

/** The `checkout` of a `Workspace`. */
export const checkouts = Effect.fnUntraced(function* (
  setup: CheckoutSetup,
): Effect.fn.Return<Workspace["checkout"], never, Place | Warnings> {
  const [place, warn] = [yield* Place, yield* Warnings]
  const withServices = Effect.provideContext(Context.make(Place, place).pipe(Context.add(Warnings, warn)))
  const { hide } = masking(place.env)
  const firstCommit = firstCommits(setup.repository, setup.run)
  const checkout = Effect.fnUntraced(function* (...[call, isolation]: Parameters<Workspace["checkout"]>) {
    const { from, setup: ownSetup = [], setupMs, edits = "merge" } = isolation
    const { run, config, repository, furnish } = setup
    const left = yield* findHeld(repository, call.earlier)
    const tried = call.hasBegun || left?.commit !== left?.base ? left : undefined
    const followed = call.follows && (yield* findFollowed(repository, call.follows))
    const held = tried ?? followed
    const startedOn = held?.startedOn ?? (yield* currentBranch(repository))
    const snapshot = from === undefined ? yield* setup.snapshot : undefined
    const start = held?.start ?? snapshot ?? (yield* revisionOf(repository, from!))
    const head = (held ?? snapshot)?.head
    const label = hide(call.label)
    const branch = edits === "merge" ? setup.branchOf(call.id, label) : undefined
    const deleteBranch = branch === undefined ? [] : [`delete refs/heads/${branch}`]
    let isBranchSettled = false
    yield* Effect.addFinalizer(() => Effect.ignore(updateRefs(repository, isBranchSettled ? [] : deleteBranch)))
    const branchAt = (base: Revision): GitEffect<NewBranch | undefined> =>
      branch === undefined
        ? Effect.undefined
        : Effect.map(firstCommit(base, head), (first) => ({ name: branch, first }))
    const apart = (snapshot ?? (edits === "drop" ? yield* setup.snapshot : undefined))?.apart
    const hasSetup = config.setup !== undefined || ownSetup.length > 0
    let on = hasSetup ? undefined : yield* branchAt(start)
    const lent = yield* furnish(start, on, apart, (call.earlier ?? call.follows?.tenure)?.root)
    const { worktree, submodules } = lent
    let { furnished, borrowed } = lent

    const folder = resolve(worktree.root, repository.prefix)
    yield* onDisk(() => mkdir(folder, { recursive: true }))
    let base: Revision = start
    if (config.setup) yield* setUp(config.setup, worktree.root)
    for (const argv of ownSetup) yield* setUp(argv, folder, setupMs)
    if (hasSetup) {
      // What the set-up changed, such as a lock file, is no part of the agent's edits.
      ;({ base, furnished, borrowed } = yield* adoptEdited({ worktree, base, furnished, borrowed }))
      base = yield* revise(repository, base, yield* treeOf(worktree, furnished), "Set up the worktree")
      on = yield* branchAt(base)
      yield* checkOut(worktree, base.commit, on)
    }

    // Ignored files that the config linked or copied in are not the agent's work.
    const isPrepared = furnished.length > 0 || hasSetup
    const changedSubmodules = yield* watchSubmodules(worktree, submodules)
    const given = isPrepared && edits === "merge" ? yield* ignoredIn(worktree) : []

    const terms = {
      run,
      call: call.id,
      label,
      base,
      head,
      furnished,
      borrowed,
      submodules,
      first: on?.first ?? base.commit,
      startedOn,
      heldRef: newHeldRef(run),
      goesOnFrom: tried?.commit,
      follows: call.follows?.edits?.commit,
      isDropped: edits === "drop",
    }
    const tenancy = yield* Effect.acquireRelease(
      onDisk(() => beginTenancy(worktree, terms)),
      () => Effect.ignore(onDisk(() => endTenancy(worktree))),
    )
    if (held) yield* restore(tenancy, held)

    const save = Effect.fnUntraced(function* (): Effect.fn.Return<Saved, WorkspaceError, Warnings> {
      if (edits === "drop") return { lost: [] }
      const lost = lostEdits(tenancy, yield* writtenTo(worktree, yield* changedSubmodules))
      const captured = yield* capture(tenancy)
      // A kill before the answer is stored must not cost the agent its turns.
      const updates = [...holding(tenancy, (captured ?? base).commit, lost), ...(yield* supersede(tenancy))]
      if (captured !== undefined || (yield* currentBranch(worktree)) !== (branch ?? DETACHED))
        yield* releaseBranches(tenancy)
      if (captured?.isAsFollowed) {
        yield* updateRefs(repository, updates)
        return { edits: call.follows?.edits, lost }
      }
      if (captured === undefined) {
        yield* updateRefs(repository, [...updates, ...deleteBranch])
        isBranchSettled = true
        const ignored = edits === "merge" && lost.length === 0 ? yield* ignoredIn(worktree) : []
        const dropped = ignored.find((path) => !given.includes(path))
        if (dropped)
          warn(`Agent "${call.label}" wrote only files that git ignores, such as ${dropped}. They are not kept.`)
        return { lost }
      }
      const { commit, files } = captured
      updates.push(`update ${keptRef(run, commit)} ${commit}`)
      if (branch !== undefined) updates.push(`update refs/heads/${branch} ${yield* tipFor(tenancy, captured)}`)
      yield* updateRefs(repository, updates)
      isBranchSettled = true
      return {
        edits: { branch: branch ?? keptRef(run, commit), commit, base: captured.base.commit, files, startedOn },
        lost,
      }
    })
    const shelve = Effect.suspend(() => {
      isBranchSettled = false
      return keepUnfinished(tenancy)
    })
    const idsOf = ({ commit, tree }: Revision): Revision => ({ commit, tree })
    const receipt = {
      ref: terms.heldRef,
      start: idsOf(start),
      base: base.commit,
      startedOn,
      ...(head && { head: idsOf(head) }),
    } satisfies Receipt
    return {
      folder,
      tenure: { root: worktree.root, receipt },
      isRestored: tried !== undefined,
      willWrite: (paths: ReadonlyArray<string>) => noteWrites(tenancy, paths),
      save: withServices(save()),
      shelve: withServices(shelve),
    }
  })
  return (call, isolation) => withServices(checkout(call, isolation))
})
