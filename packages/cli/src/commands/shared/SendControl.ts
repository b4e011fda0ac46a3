/** What the commands that steer a run have in common. */
import type { Control } from "@convoke/core/engine"
import { Runs } from "@convoke/runtime"
import * as Effect from "effect/Effect"
import { runsLayer } from "../../terminal/Layers.ts"
import { say, writeJson } from "../../terminal/Output.ts"
import { findCall } from "./Args.ts"

export interface RunTarget {
  readonly run: string
  readonly json: boolean
}

export const confirm = (run: string, json: boolean, message: string): void =>
  json ? writeJson({ run, ok: true, message }) : say(message)

/** The handler that sends a control for one call. */
export const onCall = (_tag: Extract<Control["_tag"], "Skip" | "Retry">, done: string) =>
  Effect.fnUntraced(function* ({ run, call, json }: RunTarget & { readonly call: string }) {
    const runs = yield* Runs
    const inspected = yield* runs.inspect(run)
    const { id } = yield* findCall(inspected, call)
    yield* runs.control(inspected.id, { _tag, call: id })
    confirm(inspected.id, json, `Call ${id} ${done}.`)
  }, Effect.provide(runsLayer))
