/** A run's edits can leave the working tree with no undo, by `git restore`, and a fresh clone never had them. */
import * as Effect from "effect/Effect"
import { misplaced } from "../../git/repository/Branch.ts"
import { reclaim } from "../../git/stored/TakeBack.ts"
import { editsOf } from "../../git/stored/Unmerged.ts"
import { reject } from "../../host/Rejected.ts"
import { Warnings } from "../../host/Warnings.ts"
import { historyOf, openRun } from "./RunEdits.ts"
import { NO_COPY, sumUp } from "./Written.ts"

/** Has them wait for a merge again, if all are gone. On another branch they are not lost, unless they are wanted `here`. */
export const reclaimLost = Effect.fnUntraced(
  function* (id: string, here: boolean) {
    const run = yield* openRun(id)
    const { repository, state } = run
    const { applied, marks, undos } = yield* historyOf(run)
    if (applied.length === 0) return false
    if (!here && (yield* misplaced(repository, editsOf([...state.calls.values()]))).length > 0) return false
    const { changes, unkept } = sumUp(applied.flatMap((it) => it.changes))
    const isLost = yield* reclaim(repository, { run: id, number: undos.length + 1, applied, changes, marks })
    if (isLost && unkept.length > 0)
      (yield* Warnings)(`The run's edits of ${unkept.join(", ")} cannot land. ${NO_COPY}`)
    return isLost
  },
  Effect.scoped,
  Effect.mapError(({ message }) => reject(message)),
)
