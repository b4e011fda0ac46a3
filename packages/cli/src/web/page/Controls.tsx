/** The buttons that steer a run and its calls. A shared page shows none of them. */
import type { RunState } from "@convoke/core/engine"
import type { VNode } from "preact"
import { useLayoutEffect, useState } from "preact/hooks"
import { ResumeDialog, StopDialog } from "./Dialogs.tsx"
import { type Run, useKeys } from "./Hooks.ts"
import { send } from "./Source.ts"
import { singleClick, useSteering } from "./UseSteering.tsx"

/** Pause, continue, stop and resume. The two that cost money ask first. */
export const Controls = ({ run }: { readonly run: Run }): VNode => {
  const { status, paused, halting } = run.state
  const { steer, feedback } = useSteering(`${status} ${paused}`)
  const [asking, setAsking] = useState<"stop" | "resume">()
  const close = (): void => setAsking(undefined)
  const isRunning = status === "running"
  useLayoutEffect(close, [isRunning])
  const toggle = (): void =>
    isRunning ? steer(() => send(run.id, { _tag: paused ? "Continue" : "Pause" })) : setAsking("resume")
  const stop = (): void => setAsking("stop")
  const canToggle = isRunning ? paused || halting === undefined : status !== "completed"
  useKeys({ p: canToggle && toggle, x: isRunning && stop })
  return (
    <div class="controls">
      <div class="buttons">
        {canToggle && (
          <button class={isRunning && !paused ? "" : "primary"} aria-keyshortcuts="p" onClick={singleClick(toggle)}>
            {isRunning ? (paused ? "Continue" : "Pause") : "Resume"}
          </button>
        )}
        {isRunning && (
          <button aria-keyshortcuts="x" onClick={singleClick(stop)}>
            Stop
          </button>
        )}
      </div>
      {feedback}
      {asking === "stop" && <StopDialog run={run} close={close} />}
      {asking === "resume" && <ResumeDialog run={run} close={close} />}
    </div>
  )
}

/** Retry and skip, for a call that has yet to end. */
export const CallControls = ({ run, call }: { readonly run: Run; readonly call: RunState.CallState }): VNode => {
  const { steer, feedback } = useSteering(call.tries)
  const control = (_tag: "Retry" | "Skip") => (): void => steer(() => send(run.id, { _tag, call: call.id }))
  const canRetry = call.kind === "agent" && call.status !== "queued"
  useKeys({ r: canRetry && control("Retry") })
  return (
    <>
      <div class="buttons">
        {call.kind === "agent" && (
          <button aria-keyshortcuts="r" disabled={!canRetry} onClick={singleClick(control("Retry"))}>
            Retry
          </button>
        )}
        <button onClick={singleClick(control("Skip"))}>Skip</button>
      </div>
      {feedback}
    </>
  )
}
