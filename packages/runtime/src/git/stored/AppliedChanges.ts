/** What a run has written to the working tree, and not had taken back. */
import type { Edits, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { memosOf, type Modes } from "../landing/LandingMemo.ts"
import type { Repository } from "../repository/Git.ts"
import { type TreeChange, changesOf } from "../repository/Objects.ts"
import { landedRef, listRefs, type Ref } from "../repository/Refs.ts"

/** Changes that were made together: by a landing, or by `calls` that had no worktree. */
export interface Applied {
  readonly at: number
  readonly changes: ReadonlyArray<TreeChange>
  /** Of the files that were deleted. */
  readonly modes?: Modes | undefined
  readonly calls?: ReadonlyArray<number> | undefined
}

/** A run, with the edits that a fork has from the run that it was copied from. Those count if they landed since. */
export interface Lander {
  readonly run: string
  readonly edits: ReadonlyArray<Edits>
  readonly forkedAt: number
}

/** The landings of a run's edits, the `marks` of every edit in them, and the names of all marks. */
export const landingsOf = Effect.fnUntraced(function* (
  repository: Repository,
  { run, edits, forkedAt }: Lander,
): Effect.fn.Return<
  {
    readonly landings: ReadonlyArray<Applied>
    readonly marks: ReadonlyArray<Ref>
    readonly marked: ReadonlySet<string>
  },
  WorkspaceError
> {
  const all = yield* listRefs(repository, "refs/convoke/*/landed/*")
  const named = new Set(edits.map(landedRef))
  const own = new Set(all.flatMap(({ name, commit }) => (name.startsWith(`refs/convoke/${run}/`) ? commit : [])))
  const candidates = [...own.union(new Set(all.flatMap(({ name, commit }) => (named.has(name) ? commit : []))))]
  const [memos, changes] = yield* Effect.all([memosOf(repository, candidates), changesOf(repository, candidates)], {
    concurrency: 2,
  })
  const commits = new Set(candidates.filter((commit) => own.has(commit) || memos.get(commit)!.at >= forkedAt))
  return {
    landings: Array.from(commits, (commit) => ({ ...memos.get(commit)!, changes: changes(commit) })),
    marks: all.filter(({ commit }) => commits.has(commit)),
    marked: new Set(all.map(({ name }) => name)),
  }
})

/**
 * Sums changes up. Those of a file that follow on from each other become one, so a file has several only if someone
 * else changed it in between. The first list has each file's first change, and so on.
 */
export const inLayers = (changes: ReadonlyArray<TreeChange>): Array<Array<TreeChange>> => {
  const layers: Array<Array<TreeChange>> = []
  for (const ofFile of Map.groupBy(changes, ({ path }) => path).values()) {
    const joined: Array<TreeChange> = []
    let previous: TreeChange | undefined
    for (const change of ofFile) {
      // A worker's edit is recorded both as a landing and as a write.
      if (previous && previous.before === change.before && previous.after === change.after) continue
      const earlier = previous && previous.after === change.before ? joined.pop() : undefined
      joined.push({ ...change, before: (earlier ?? change).before })
      previous = change
    }
    for (const [depth, change] of joined.filter(({ before, after }) => before !== after).entries())
      (layers[depth] ??= []).push(change)
  }
  return layers
}
