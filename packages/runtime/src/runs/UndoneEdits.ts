/** A resume replays a call whose edits have since been undone as if they were there. This makes such a run partial. */
import { problem, type Workflow } from "@convoke/core"
import type { RunState } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { existsSync } from "node:fs"
import { basename, join } from "node:path"
import { settleLanding } from "../git/landing/Transaction.ts"
import { listUndos, type Undo } from "../git/landing/Undos.ts"
import { findRepository } from "../git/repository/Git.ts"
import { mergeChange } from "../git/repository/Objects.ts"
import { listRefs } from "../git/repository/Refs.ts"
import { withOwnIndex } from "../git/repository/Scratch.ts"
import { overlay } from "../git/repository/Snapshot.ts"
import { standingCalls } from "../git/stored/Unmerged.ts"
import { projectRoot } from "../host/Folders.ts"
import { Place } from "../host/Place.ts"

/** The undos whose edits have not been merged since, nor come back to the working tree in another way. */
const standingUndos = Effect.fnUntraced(
  function* (run: string) {
    if (!existsSync(join(projectRoot(yield* Place), ".git"))) return []
    const repository = yield* findRepository()
    // An undo that was killed is not on record until it is settled.
    yield* settleLanding(repository)
    const undos = yield* listUndos(repository, run)
    if (undos.length === 0) return []
    const own = yield* withOwnIndex(repository)
    const marks = yield* listRefs(own, "refs/convoke/*/landed/*", "refs/convoke/*/committed/*")
    const marked = new Set(marks.map(({ name }) => basename(name)))
    const held = new Set(undos.flatMap(({ edits }) => edits.replaces ?? []).map(({ commit }) => commit))
    const isOut = Effect.fnUntraced(function* ({ edits }: Undo) {
      if (marked.has(edits.commit) || held.has(edits.commit)) return false
      if (edits.replaces?.length && edits.replaces.every((it) => marked.has(it.commit))) return false
      const now = yield* overlay(own, "HEAD", edits.files)
      return (yield* mergeChange(own, now, edits.commit)).tree !== now
    })
    return yield* Effect.filter(undos, isOut)
  },
  Effect.scoped,
  Effect.orElseSucceed((): ReadonlyArray<Undo> => []),
)

const reliesOn = (state: RunState.RunState, { memo }: Undo): boolean => {
  const calls = standingCalls(state).filter(({ status }) => status === "done")
  const landedAgain = new Set(calls.flatMap(({ requestedAt, lands = [] }) => (requestedAt > memo.at ? lands : [])))
  const held = new Set(memo.holds?.flatMap(({ commit }) => (landedAgain.has(commit) ? [] : commit)))
  const writers = new Set(memo.writers)
  return calls.some(
    ({ id, edits, requestedAt }) => requestedAt < memo.at && (writers.has(id) || held.has(edits?.commit ?? "")),
  )
}

/** The workflow of a resume of that run, which reports any undone edits once it has returned. */
export const reportingUndos = Effect.fnUntraced(function* (
  workflow: Workflow.Any,
  run: string,
  state: () => RunState.RunState,
): Effect.fn.Return<Workflow.Any, never, Place> {
  const undos = yield* standingUndos(run)
  if (undos.length === 0) return workflow
  const tell = ({ edits: { branch, commit } }: Undo) =>
    problem(
      `The edits of run ${run} have been undone, and were not made again. ` +
        `Commit ${commit.slice(0, 12)} has them. While ${branch} exists, this lands them: convoke merge ${run}`,
    )
  const report = Effect.suspend(() =>
    Effect.forEach(
      undos.filter((undo) => reliesOn(state(), undo)),
      tell,
    ),
  )
  return { ...workflow, bind: (args) => Result.map(workflow.bind(args), Effect.tap(report)) }
})
