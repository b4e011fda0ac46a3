/** What every control that steers a run needs. */
import type { VNode } from "preact"
import { useLayoutEffect, useRef, useState } from "preact/hooks"
import { plain } from "../../terminal/Text.ts"
import { Notice } from "./Parts.tsx"

/** A request that is answered sooner than this needs no word. */
const SLOW_MS = 400

interface Steering {
  /** Does nothing while an earlier request is on its way. */
  readonly steer: (request: () => Promise<unknown>) => void
  /** Says that the request is slow, or why it failed. */
  readonly feedback: VNode | false
}

/** Sends one request at a time. Its error goes when it is dismissed, or when `situation` changes. */
export const useSteering = (situation?: unknown): Steering => {
  const isBusy = useRef(false)
  const [isSlow, setSlow] = useState(false)
  const [error, setError] = useState<string>()
  const dismiss = (): void => setError(undefined)
  useLayoutEffect(dismiss, [situation])
  const steer: Steering["steer"] = (request) => {
    if (isBusy.current) return
    isBusy.current = true
    dismiss()
    const timer = setTimeout(() => setSlow(true), SLOW_MS)
    void request()
      .catch(({ message }: Error) => setError(message))
      .finally(() => {
        isBusy.current = false
        clearTimeout(timer)
        setSlow(false)
      })
  }
  const refusal = error !== undefined && (
    <Notice tone="failed">
      {plain(error)}{" "}
      <button type="button" onClick={dismiss}>
        Dismiss
      </button>
    </Notice>
  )
  return { steer, feedback: isSlow ? <Notice tone="queued">Waiting for the run…</Notice> : refusal }
}

/** Ignores the second half of a double click, by which time the button may mean something else. */
export const singleClick =
  (act: () => void) =>
  ({ detail }: MouseEvent): void => {
    if (detail < 2) act()
  }
