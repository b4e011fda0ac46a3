/** Looks at and removes a run's refs, from any process. */
import type { Edits } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import type { Place } from "../../host/Place.ts"
import { makeDraft } from "../repository/Draft.ts"
import { findRepository } from "../repository/Git.ts"
import { changesOf } from "../repository/Objects.ts"
import { deleteRun, listRefs } from "../repository/Refs.ts"
import { withOwnIndex } from "../repository/Scratch.ts"
import { overlay } from "../repository/Snapshot.ts"

export interface OffBranch {
  /** The edited files that the branch leaves out, such as untracked ones. Only `convoke merge` lands these. */
  readonly offBranch?: ReadonlyArray<string>
}

/**
 * The edits that have a branch, and that nobody has merged, picked or copied to the working tree. If git cannot say,
 * that is all of them.
 */
export const stillWaiting = <A extends Edits>(
  edits: ReadonlyArray<A>,
): Effect.Effect<ReadonlyArray<A & OffBranch>, never, Place> =>
  Effect.gen(function* () {
    const repository = yield* findRepository()
    const named = new Set(edits.map(({ branch }) => `refs/heads/${branch}`))
    const all = (yield* listRefs(repository, "refs/heads/convoke/")).filter(({ name }) => named.has(name))
    if (all.length === 0) return []
    const branches = new Map(all.map((ref) => [ref.name, ref]))
    const merged = new Set((yield* listRefs(repository, "--merged=HEAD", "refs/heads/convoke/")).map((it) => it.name))
    const changes = yield* changesOf(
      repository,
      [...all, ...edits].map(({ commit }) => commit),
    )
    const unmerged = edits.flatMap((edit): Array<A & OffBranch> => {
      const ref = branches.get(`refs/heads/${edit.branch}`)
      if (ref === undefined) return []
      const onBranch = new Set(changes(ref.commit).map(({ path }) => path))
      const offBranch = ref.isOurs ? edit.files.filter((file) => !onBranch.has(file)) : []
      return offBranch.length > 0 ? [{ ...edit, offBranch }] : merged.has(ref.name) ? [] : [edit]
    })
    if (unmerged.length === 0) return []
    const own = yield* withOwnIndex(repository)
    const draft = yield* makeDraft(
      own,
      yield* overlay(
        own,
        "HEAD",
        unmerged.flatMap(({ files }) => files),
      ),
    )
    return yield* Effect.filter(unmerged, ({ commit }) =>
      Effect.map(
        draft.attempt(commit, changes(commit)),
        (trial) => trial._tag === "Conflicted" || trial.changes.length > 0,
      ),
    )
  }).pipe(
    Effect.scoped,
    Effect.orElseSucceed(() => edits),
  )

/** Deletes a run's refs, if its repository is still there. */
export const forget = (run: string): Effect.Effect<void, never, Place> =>
  Effect.ignore(Effect.flatMap(findRepository(), (repository) => deleteRun(repository, run)))
