/** A diff as the two views get it. */
import { diffOf, type FileStat, openRun } from "@convoke/runtime/edits"
import * as Effect from "effect/Effect"

/** Nobody scrolls through more, and `convoke diff` has the rest. */
const MAX_BYTES = 1024 * 1024

export interface ShownDiff {
  readonly files: ReadonlyArray<FileStat>
  readonly patch: string
  readonly isCut: boolean
  readonly warnings: ReadonlyArray<string>
}

/** What a run changed, or the call with that number. */
export const shownDiff = Effect.fnUntraced(function* (id: string, call?: number) {
  const run = yield* openRun(id)
  const only = call === undefined ? undefined : run.state.calls.get(call)
  if (call !== undefined && only === undefined) return { files: [], patch: "", isCut: false, warnings: [] } as ShownDiff
  const { files, bytes, warnings } = yield* diffOf(run, only)
  const isCut = bytes.length > MAX_BYTES
  const end = isCut ? bytes.lastIndexOf("\n", MAX_BYTES) + 1 : bytes.length
  return { files, patch: bytes.toString("utf8", 0, end), isCut, warnings } as ShownDiff
}, Effect.scoped)
