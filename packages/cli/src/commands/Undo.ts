import { openRun, undoRun } from "@convoke/runtime/edits"
import * as Effect from "effect/Effect"
import { commandFor } from "../terminal/Invocation.ts"
import { runsLayer } from "../terminal/Layers.ts"
import { exitWith, paintErr, print, say, warningLine, writeJson } from "../terminal/Output.ts"
import { count, oneLine, plain, some } from "../terminal/Text.ts"
import { sayWhere } from "./shared/Whereabouts.ts"

interface UndoFlags {
  readonly run: string
  readonly keep: ReadonlyArray<string> | undefined
  readonly json: boolean
}

export const handler = Effect.fnUntraced(
  function* (flags: UndoFlags) {
    const run = yield* openRun(flags.run)
    yield* sayWhere(run.where)
    const { id } = run
    const undone = yield* undoRun(run, flags.keep)
    const { files, blocked } = undone
    if (flags.json) writeJson({ run: id, ...undone })
    else print(files.map((file) => oneLine(file, 4096)))
    say(...undone.warnings.map(warningLine))
    if (undone.warnings.length > 0) exitWith("partial")
    if (blocked.length > 0) {
      const keep = new Set([...(flags.keep ?? []), ...blocked.flatMap((it) => it.files)])
      say(
        ...blocked.map((it) => paintErr("red", `${some(it.files)}: ${plain(it.reason)}`)),
        "Nothing was undone. To leave those files as they are, and undo the rest:",
        `  ${plain(commandFor("undo", id, ...[...keep].flatMap((file) => ["--keep", file])))}`,
      )
      return exitWith("failed")
    }
    if (files.length === 0) return say(`Run ${id} has no edits in the working tree.`)
    say(
      `Undid the edits of run ${id} in ${count(files.length, "file")}. Land them again with: ${commandFor("merge", id)}`,
    )
  },
  Effect.scoped,
  Effect.provide(runsLayer),
)
