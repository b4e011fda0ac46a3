/** The branches that an agent makes itself, as with `git checkout -b`. They outlive its call. */
import * as Effect from "effect/Effect"
import { madeRef } from "../../permissions/UsersBranches.ts"
import { currentBranch, DETACHED } from "../repository/Branch.ts"
import { git } from "../repository/Git.ts"
import { changesBetween, commitTree, revisionOf } from "../repository/Objects.ts"
import { listRefs, updateRefs } from "../repository/Refs.ts"
import { tipFor } from "./Publishable.ts"
import type { Tenancy } from "./Tenancy.ts"

/** Gives each branch that the agent built on the user's uncommitted work its changes alone, as one commit. */
const makePublishable = Effect.fnUntraced(function* (tenancy: Tenancy) {
  const { worktree, run, base, first } = tenancy
  for (const ref of yield* listRefs(worktree, `--contains=${first}`, "refs/heads/")) {
    if (ref.worktree !== "" || ref.name.startsWith(`refs/heads/convoke/${run}/`)) continue
    const { tree } = yield* revisionOf(worktree, ref.commit)
    const files = (yield* changesBetween(worktree, base.tree, tree)).map(({ path }) => path)
    const log = ["rev-list", "--reverse", "--first-parent", "--no-commit-header", "--format=%B"]
    const message = (yield* git(worktree, [...log, `${first}..${ref.commit}`])).trim()
    const commit = yield* commitTree(worktree, tree, base.commit, message)
    const tip = files.length === 0 ? `${first}^` : yield* tipFor(tenancy, { commit, base, message, files })
    // Another agent with the same base may have come first.
    yield* Effect.ignore(updateRefs(worktree, [`update ${ref.name} ${tip} ${ref.commit}`]))
  }
})

/** Takes a worktree off its branch, as git lets nobody else delete or check out a branch that a worktree is on. */
export const releaseBranches = Effect.fnUntraced(function* (tenancy: Tenancy) {
  const { worktree, run, base, first } = tenancy
  const branch = yield* currentBranch(worktree)
  yield* git(worktree, ["update-ref", "--no-deref", "HEAD", base.commit])
  if (first !== base.commit) yield* makePublishable(tenancy)
  if (branch === DETACHED || branch.startsWith("convoke/")) return
  // A branch with no commit yet has no ref to record.
  yield* Effect.ignore(updateRefs(worktree, [`update ${madeRef(run, branch)} refs/heads/${branch}`]))
})
