/** A conversation's edits are always one commit of all that it has changed. If a merge has landed some, this is the rest. */
import type { Edits, Survey, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { makeDraft } from "../repository/Draft.ts"
import { git, type Repository } from "../repository/Git.ts"
import { changesBetween, changesOf, commitTree, isGarbled, presentAmong, revisionOf } from "../repository/Objects.ts"

/** Gives the edits themselves if none of them have landed. */
const remainderOf = Effect.fnUntraced(function* (
  repository: Repository,
  edits: Edits,
  hasLanded: (edits: Pick<Edits, "branch" | "commit">) => boolean,
): Effect.fn.Return<Edits, WorkspaceError> {
  const base = edits.replaces?.findLast(hasLanded)?.commit
  if (base === undefined) return edits
  // The two commits may also differ in what each worktree's set-up made.
  const edited = new Set([...edits.files, ...(yield* changesOf(repository, [base]))(base).map(({ path }) => path)])
  const changes = (yield* changesBetween(repository, base, edits.commit)).filter(({ path }) => edited.has(path))
  const draft = yield* makeDraft(repository, (yield* revisionOf(repository, base)).tree)
  draft.apply(changes)
  const message = yield* git(repository, ["rev-list", "-1", "--no-commit-header", "--format=%B", edits.commit])
  const commit = yield* commitTree(repository, yield* draft.tree, base, message.trim())
  return { ...edits, commit, base, files: changes.map(({ path }) => path) }
})

const LOST =
  "this repository lacks its commit, or the one that it was made on. To make it again, resume with --rerun and its label."

/** A journal can outlive the repository that had its edits. To git, a commit that it lacks has changed nothing. */
const lostAmong = Effect.fnUntraced(function* (repository: Repository, edits: ReadonlyArray<Edits>) {
  const found = yield* presentAmong(repository, new Set(edits.flatMap(({ commit, base }) => [commit, base])))
  return new Set(edits.filter(({ commit, base }) => !found.has(commit) || !found.has(base)))
})

/**
 * Sorts edits into those that have landed, those that are `lost`, and what is left of the others. Each of those names its
 * whole `edit`.
 */
export const whatIsLeft = Effect.fnUntraced(function* (
  repository: Repository,
  edits: ReadonlyArray<Edits>,
  hasLanded: (edits: Pick<Edits, "branch" | "commit">) => boolean,
) {
  const unlanded = edits.filter((edit) => !hasLanded(edit))
  const gone = yield* lostAmong(repository, unlanded)
  const lost = Array.from(gone, ({ commit }) => ({ edit: commit, reason: LOST }))
  const whole = unlanded.filter((edit) => !gone.has(edit))
  const waiting = yield* Effect.forEach(whole, (edit) =>
    Effect.map(remainderOf(repository, edit, hasLanded), (rest) => ({ ...rest, edit: edit.commit })),
  )
  const remainders: Survey["remainders"] = waiting.flatMap(({ edit, commit, base, files }) =>
    commit === edit ? [] : { edit, commit, base, files },
  )
  return { landed: edits.filter(hasLanded).map(({ commit }) => commit), lost, whole, waiting, remainders }
})

/** The edits that only git itself can land, each with what to tell the user. */
export const unlandable = (edits: ReadonlyArray<Edits>): Array<{ readonly edit: string; readonly reason: string }> =>
  edits.flatMap(({ commit, branch, files }) => {
    const file = files.find(isGarbled)
    return file ? { edit: commit, reason: `the name of ${file} is not UTF-8. Land it with: git merge ${branch}` } : []
  })
