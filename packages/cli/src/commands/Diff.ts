import { diffOf, openRun } from "@convoke/runtime/edits"
import * as Effect from "effect/Effect"
import { patchLines, statLines } from "../reports/DiffLines.ts"
import { runsLayer } from "../terminal/Layers.ts"
import { paintOut, print, printExactly, say, warningLine, writeJson } from "../terminal/Output.ts"
import { findCall } from "./shared/Args.ts"

interface DiffFlags {
  readonly run: string
  readonly call: string | undefined
  readonly stat: boolean
  readonly json: boolean
}

export const handler = Effect.fnUntraced(
  function* (flags: DiffFlags) {
    const run = yield* openRun(flags.run)
    const call = flags.call === undefined ? undefined : yield* findCall(run, flags.call)
    const { files, bytes, warnings } = yield* diffOf(run, call)
    if (flags.json)
      return writeJson({
        run: run.id,
        call: call?.id,
        files,
        warnings,
        patch: flags.stat ? undefined : bytes.toString(),
      })
    say(...warnings.map(warningLine))
    if (files.length === 0 && warnings.length > 0) return
    if (files.length === 0) return say(`${call ? `Call ${call.id} of run` : "Run"} ${run.id} changed no file.`)
    if (flags.stat) return print(statLines(files, paintOut))
    // A pipe or a file gets the very bytes, for `git apply`.
    return process.stdout.isTTY ? print(patchLines(bytes.toString(), paintOut)) : printExactly(bytes)
  },
  Effect.scoped,
  Effect.provide(runsLayer),
)
