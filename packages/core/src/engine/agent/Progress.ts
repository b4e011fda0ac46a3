/** How far an agent had come when it was stopped, folded from the events of its call. */
import { startsAfresh } from "../../run/Look.ts"
import type { RunEvent, Tenure } from "../../run/RunEvent.ts"
import { type Entry, relocated, type ToolRequest } from "../../run/Turn.ts"
import { isDeadEnd } from "../replay/History.ts"

/** A tool use that may have changed something. */
export interface PastWrite {
  readonly use: Pick<ToolRequest, "id" | "tool" | "input">
  ended: "done" | "failed" | undefined
}

export interface Progress {
  /** The conversation since it last started over. Any prefix that ends before a `Reply` is one to go on from, too. */
  entries: Array<Entry>
  /** Whether it has started over, and what was added to the prompt then. */
  isRestarted: boolean
  note: string
  /** Over all of the call's conversations. */
  changes: Array<PastWrite>
  /** A try died where it could have written without the journal hearing of it. */
  mayHaveChanged: boolean
  worktree: Tenure | undefined
  /** The call failed, and would only fail again if it went on from these turns. */
  isDeadEnd: boolean
}

export const none = (): Progress => ({
  entries: [],
  isRestarted: false,
  note: "",
  changes: [],
  mayHaveChanged: false,
  worktree: undefined,
  isDeadEnd: false,
})

export const hasBegun = ({ entries, changes, mayHaveChanged }: Progress): boolean =>
  entries.length > 0 || changes.length > 0 || mayHaveChanged

/** The agent has its worktree back, perhaps at another path. */
export const moveTo = (progress: Progress, worktree: Tenure | undefined): void => {
  const [from, to] = [progress.worktree?.root, worktree?.root]
  progress.worktree = worktree
  if (from === undefined || to === undefined) return
  // A backend's own state may name where it was made, as a CLI's session does.
  progress.entries = progress.entries.map((entry) => (entry._tag === "State" ? entry : relocated(entry, from, to)))
  progress.changes = relocated(progress.changes, from, to)
  progress.note = relocated(progress.note, from, to)
}

/** `events` are all those of one call, whole and in order. */
export const fold = (events: ReadonlyArray<RunEvent>): Progress => {
  let progress = none()
  let said = ""
  let requests: ReadonlyArray<ToolRequest> = []
  let isBlind = false
  let isReset = false
  let wasRejected = false
  /** By the index of each look, how many entries came before its use. */
  const lookedAt: Array<number> = []
  for (const event of events) {
    const { entries, changes } = progress
    switch (event._tag) {
      // A stale agent loses its turns and any worktree. The list of what it changed in the working folder stays.
      case "CallRequested":
        if (event.stale) Object.assign(progress, { entries: [], isDeadEnd: progress.isDeadEnd || !!progress.worktree })
        break
      // The try that a reset cuts short may still report, so the reset takes effect with the next.
      case "CallReset":
        isReset = true
        break
      case "Looked":
        if (event.use !== undefined)
          lookedAt[event.index] = entries.findLastIndex((entry) => entry._tag === "ToolUse" && entry.id === event.use)
        break
      case "CallOutdated":
        isReset ||= startsAfresh(event)
        if (event.rewindTo !== undefined) entries.splice(Math.max(0, lookedAt[event.rewindTo] ?? 0))
        if (event.notice !== undefined && entries.length > 0)
          entries.push({ _tag: "Correction", text: event.notice, isNotice: true })
        break
      case "TryStarted":
        progress.mayHaveChanged ||= isBlind
        if (isReset) [progress, wasRejected] = [none(), false]
        moveTo(progress, event.worktree)
        progress.isDeadEnd = isReset = false
        isBlind = event.blind === true
        break
      case "TryFailed":
        isBlind = false
        break
      case "AgentRestarted":
        Object.assign(progress, { entries: [], isRestarted: true, note: event.note })
        break
      case "AgentSaid":
        said = event.text
        break
      case "AgentReplied":
        requests = event.requests ?? []
        entries.push({ _tag: "Reply", text: event.text ?? said, requests, final: event.final, native: event.native })
        wasRejected = false
        break
      case "StateKept":
        entries.push({ _tag: "State", name: event.name, value: event.value })
        break
      case "ToolStarted": {
        const { id, tool, writes, request } = event
        const use = { id, tool, input: request === undefined ? event.input : (requests[request]?.input ?? null) }
        entries.push({ _tag: "ToolUse", ...use, writes })
        if (writes) changes.push({ use, ended: undefined })
        wasRejected = false
        break
      }
      case "ToolEnded": {
        const { id, output, failed, memo, media, cutShort } = event
        if (cutShort) break
        entries.push({ _tag: "ToolResult", id, output, failed, memo, ...(media && { media }) })
        const change = changes.findLast(({ use }) => use.id === id)
        if (change) change.ended ??= failed ? "failed" : "done"
        break
      }
      case "AnswerRejected":
        if (event.correction !== undefined) entries.push({ _tag: "Correction", text: event.correction })
        break
      case "CallFinished": {
        isBlind = false
        if (event.outcome._tag === "Succeeded") break
        const { reason } = event.outcome.failure
        // One rejection may be due to a mistyped model. Two in a row mean that the conversation is at fault.
        progress.isDeadEnd ||= reason === "rejected" ? wasRejected : isDeadEnd(reason)
        wasRejected ||= reason === "rejected"
        break
      }
      default:
    }
  }
  progress.mayHaveChanged ||= isBlind
  return isReset ? none() : progress
}
