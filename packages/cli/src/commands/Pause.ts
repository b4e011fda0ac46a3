import { Runs } from "@convoke/runtime"
import * as Effect from "effect/Effect"
import { commandFor } from "../terminal/Invocation.ts"
import { runsLayer } from "../terminal/Layers.ts"
import { confirm, type RunTarget } from "./shared/SendControl.ts"

export const handler = Effect.fnUntraced(function* ({ run, json }: RunTarget) {
  const { id } = yield* (yield* Runs).control(run, { _tag: "Pause" })
  confirm(
    id,
    json,
    `Run ${id} starts nothing new, and suspends once its calls in flight finish. Go on with: ${commandFor("resume", id)}`,
  )
}, Effect.provide(runsLayer))
