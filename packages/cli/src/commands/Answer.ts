import { Runs } from "@convoke/runtime"
import * as Effect from "effect/Effect"
import { commandFor } from "../terminal/Invocation.ts"
import { runsLayer } from "../terminal/Layers.ts"
import { confirm, type RunTarget } from "./shared/SendControl.ts"

export const handler = Effect.fnUntraced(function* ({
  run,
  value,
  call,
  json,
}: RunTarget & { readonly value: ReadonlyArray<string>; readonly call: number | undefined }) {
  const { id, state } = yield* (yield* Runs).answer(run, value.join(" "), call)
  confirm(
    id,
    json,
    state.status === "running"
      ? `Run ${id} has the answer.`
      : `The answer is stored. Go on with: ${commandFor("resume", id)}`,
  )
}, Effect.provide(runsLayer))
