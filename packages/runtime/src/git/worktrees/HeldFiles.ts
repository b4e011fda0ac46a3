/**
 * Gives a stopped agent its files back. However a try ends, a ref of its own, `refs/convoke/RUN/held/ID`, is then set
 * to the commit of its worktree. The ref is never moved, so a fork can go on from it too. Without it the files are lost.
 */
import { type Followed, Revision, type Tenure, type WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { randomUUID } from "node:crypto"
import { join } from "node:path"
import { currentBranch } from "../repository/Branch.ts"
import { git, type GitEffect, type Repository } from "../repository/Git.ts"
import { changesBetween, revisionOf, terminated } from "../repository/Objects.ts"
import { listRefs } from "../repository/Refs.ts"
import { remove, withIndex } from "../repository/Scratch.ts"
import { noteWrites, type Tenancy } from "./Tenancy.ts"

/** What the journal keeps of a try's worktree. */
const Receipt = Schema.Struct({
  ref: Schema.String,
  /** The files before the set-up, and the commit of those after it. */
  start: Revision,
  base: Schema.String,
  /** The user's HEAD, if the call started from their working tree, and their branch. */
  head: Schema.optional(Revision),
  startedOn: Schema.String,
})
export type Receipt = typeof Receipt.Type

/** A worktree as an earlier try left it. */
export interface Held extends Omit<Receipt, "ref"> {
  readonly commit: string
}

export const newHeldRef = (run: string): string => `refs/convoke/${run}/held/${randomUUID()}`

/** The command that sets the ref, unless an edit is `lost`: an agent that went on would believe that it had been made. */
export const holding = ({ heldRef }: Tenancy, commit: string, lost: ReadonlyArray<string>): Array<string> =>
  lost.length > 0 ? [] : [`update ${heldRef} ${commit}`]

export const findHeld = (repository: Repository, tenure: Tenure | undefined): GitEffect<Held | undefined> => {
  const receipt: unknown = tenure?.receipt
  if (!Schema.is(Receipt)(receipt)) return Effect.undefined
  return Effect.map(listRefs(repository, receipt.ref), ([ref]) => ref && { ...receipt, commit: ref.commit })
}

/** The files that a conversation's last send left. If its ref is gone, or it never had one, its edits have them too. */
export const findFollowed = Effect.fnUntraced(function* (
  repository: Repository,
  { tenure, edits }: Followed,
): Effect.fn.Return<Held | undefined, WorkspaceError> {
  const held = yield* findHeld(repository, tenure)
  if (held || edits === undefined) return held
  const { base, commit, startedOn = yield* currentBranch(repository) } = edits
  return { start: yield* revisionOf(repository, base), base, commit, startedOn }
})

/** Makes the earlier try's edits again, as if this agent's tools had. None is staged. */
export const restore = Effect.fnUntraced(function* (
  tenancy: Tenancy,
  { base, commit }: Held,
): Effect.fn.Return<void, WorkspaceError, Scope.Scope> {
  if (commit === base) return
  const { worktree } = tenancy
  const changes = yield* changesBetween(worktree, base, commit)
  noteWrites(
    tenancy,
    changes.map(({ path }) => join(worktree.root, path)),
  )
  for (const { path, after } of changes) if (after === undefined) yield* remove(join(worktree.root, path))
  const written = changes.flatMap(({ path, after }) => (after === undefined ? [] : [path]))
  const own = yield* withIndex(worktree, join(worktree.gitDir, "convoke-index"))
  yield* git(own, ["read-tree", "--no-sparse-checkout", commit])
  yield* git(own, ["checkout-index", "--force", "--ignore-skip-worktree-bits", "-z", "--stdin"], terminated(written))
}, Effect.scoped)
