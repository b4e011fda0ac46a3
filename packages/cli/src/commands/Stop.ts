import { Runs } from "@convoke/runtime"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { batchCount } from "../reports/BatchLines.ts"
import { commandFor } from "../terminal/Invocation.ts"
import { runsLayer } from "../terminal/Layers.ts"
import { say, warningLine } from "../terminal/Output.ts"
import { confirm, type RunTarget } from "./shared/SendControl.ts"

export const handler = Effect.fnUntraced(function* ({ run, json }: RunTarget) {
  const runs = yield* Runs
  const { id, state: before } = yield* runs.control(run, { _tag: "Stop" })
  yield* Stream.runDrain(runs.follow(id, { outline: true }))
  const { batches } = before
  const { notes } = batches.open.size > 0 ? (yield* runs.inspect(id)).state : before
  const warnings = notes.slice(before.notes.length).filter(({ level }) => level === "warning")
  for (const { text } of warnings) say(warningLine(text))
  const cancelled =
    batches.open.size > 0 && warnings.length === 0 ? `, and cancelled ${batchCount(batches.open.size)}` : ""
  confirm(id, json, `Run ${id} has stopped${cancelled}. Go on with: ${commandFor("resume", id)}`)
}, Effect.provide(runsLayer))
