/** `convoke diff`: what a run, or one of its calls, changed. It shows none of the user's own changes. */
import type { Edits, RunState, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import type { GitEffect } from "../../git/repository/Git.ts"
import { type TreeChange, changesOf } from "../../git/repository/Objects.ts"
import { landedRef, listRefs, markRef } from "../../git/repository/Refs.ts"
import { type Patch, patchOf } from "../../git/stored/Patch.ts"
import { editsOf, standingCalls } from "../../git/stored/Unmerged.ts"
import { reject, type Rejected } from "../../host/Rejected.ts"
import { gapsOf, historyOf, type RunEdits } from "./RunEdits.ts"
import { NO_COPY, sumUp } from "./Written.ts"

const changesIn = ({ repository }: RunEdits, edits: ReadonlyArray<Edits>): GitEffect<ReadonlyArray<TreeChange>> => {
  const commits = [...new Set(edits.map(({ commit }) => commit))]
  return Effect.map(changesOf(repository, commits), (changes) => commits.flatMap(changes))
}

/** What is in the working tree, and then the edits that are elsewhere: undone, waiting, or on a branch. */
const ofRun = Effect.fnUntraced(function* (run: RunEdits): Effect.fn.Return<ReadonlyArray<TreeChange>, WorkspaceError> {
  const [{ applied, marked, undos }, discards] = yield* Effect.all(
    [historyOf(run), listRefs(run.repository, "refs/convoke/*/discarded/*")],
    { concurrency: 2 },
  )
  const discarded = new Set(discards.map(({ name }) => name))
  const held = new Set(undos.flatMap(({ edits }) => edits.replaces ?? []).map(({ commit }) => commit))
  const isElsewhere = (edits: Edits): boolean =>
    !marked.has(landedRef(edits)) && !held.has(edits.commit) && !discarded.has(markRef("discarded", edits))
  const calls = standingCalls(run.state)
  const mergeable = editsOf(calls)
  // A task file's edits are only kept. Beside edits to merge, a kept one is a conflict's resolution.
  const edits = mergeable.length > 0 ? mergeable : calls.flatMap((call) => call.edits ?? [])
  return [
    ...[...applied, ...undos.filter((undo) => isElsewhere(undo.edits))].flatMap(({ changes }) => changes),
    ...(yield* changesIn(run, edits.filter(isElsewhere))),
  ]
})

const ofCall = (run: RunEdits, call: RunState.CallState): GitEffect<ReadonlyArray<TreeChange>> => {
  const edits = call.edits ?? call.unfinished.at(-1)
  return edits
    ? changesIn(run, [edits])
    : Effect.succeed(run.written.applied.flatMap(({ calls, changes }) => (calls?.includes(call.id) ? changes : [])))
}

/** `warnings` name the changes that it cannot show. */
export interface Diff extends Patch {
  readonly warnings: ReadonlyArray<string>
}

/** What a run changed, or one of its calls. */
export const diffOf = (run: RunEdits, call?: RunState.CallState): Effect.Effect<Diff, Rejected> =>
  (call ? ofCall(run, call) : ofRun(run)).pipe(
    Effect.flatMap(
      Effect.fnUntraced(function* (all) {
        const { changes, unkept } = sumUp(all)
        const noCopy = unkept.length > 0 ? [`${unkept.join(", ")} changed too. ${NO_COPY}`] : []
        const warnings = [...noCopy, ...(yield* gapsOf(run, call ? 0 : run.forkedAt, call?.id))]
        return { ...(yield* patchOf(run.repository, changes)), warnings }
      }),
    ),
    Effect.mapError(({ message }) => reject(`The edits of run ${run.id} cannot be read. ${message}`)),
  )
