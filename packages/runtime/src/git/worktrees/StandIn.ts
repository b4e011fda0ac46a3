/**
 * An agent works on a branch, from a commit that may have the user's untracked files, and `git push --all` publishes
 * every branch. So the branch starts at a stand-in: an empty commit on the user's HEAD, which a `git replace` ref shows
 * as the agent's base. A push goes by the real commit. All agents with one base share a stand-in, until the attempt ends.
 */
import type { Revision } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import type { GitEffect, Repository } from "../repository/Git.ts"
import { commitTree } from "../repository/Objects.ts"
import { standInRefs, updateRefs } from "../repository/Refs.ts"
import { originOf } from "./Publishable.ts"

/** Gives the commit for a branch to start at: the base itself, if it has no uncommitted work. */
export type FirstCommit = (base: Revision, head: Revision | undefined) => GitEffect<string>

export const firstCommits = (repository: Repository, run: string): FirstCommit => {
  const standIns = new Map<string, string>()
  return Effect.fnUntraced(function* (base, head) {
    const origin = yield* originOf(repository, { base, head })
    if (origin === undefined) return base.commit
    const key = `${origin.head.commit} ${base.tree}`
    if (standIns.has(key)) return standIns.get(key)!
    const message = `Agents of Convoke run ${run} start here\n\nThis stands in for the tree ${base.tree}.`
    const commit = yield* commitTree(repository, origin.head.tree, origin.head.commit, message)
    const updates = standInRefs(run, commit).map((ref) => `update ${ref} ${base.commit}`)
    yield* updateRefs(repository, updates)
    standIns.set(key, commit)
    return commit
  })
}
