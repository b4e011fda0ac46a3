/** What goes into a shared page: only what the page shows, so that its sender can see all that they send. */
import { type EventOf, type RunEvent, RunState } from "@convoke/core/engine"
import { launchOf } from "@convoke/runtime"
import { oneLine } from "../terminal/Text.ts"
import type { Graph } from "./Wire.ts"

type Tag = RunEvent["_tag"]

/** The fields that are shown of every event of a kind. A field that is not listed here or in `inContext` stays out. */
const ALWAYS_SHOWN: { readonly [T in Tag]?: ReadonlyArray<keyof EventOf<T>> } = {
  CallRequested: ["call", "kind"],
  CallReused: ["call"],
  TryStarted: ["call", "backend", "model"],
  TryFailed: ["call", "message"],
  CallWaiting: ["call", "reason", "until"],
  CallContinued: ["call"],
  CallReset: ["call"],
  CallOutdated: ["call", "reason"],
  AnswerTaken: ["call", "usage", "from"],
  AgentSaid: ["call", "text"],
  AnswerRejected: ["call", "problem"],
  ToolStarted: ["call", "id", "tool", "input"],
  ToolEnded: ["call", "id", "output", "failed"],
  ToolDenied: ["call", "tool", "input"],
  PermissionAsked: ["call", "tool", "input"],
  PermissionDecided: ["call", "granted"],
  BatchOpened: ["batch", "backend"],
  TurnBatched: ["call", "batch", "usd"],
  BatchAccepted: ["batch", "id"],
  BatchEnded: ["batch"],
  TokensUsed: ["call", "model", "usage"],
  CallFinished: ["call"],
  CallRecovered: ["call"],
  AnswerLeft: ["call"],
  CallAbandoned: ["call"],
  AttemptHalting: ["paused"],
  AttemptEnded: ["status"],
}

/** The page has no more room than this for a name, a label or a description. */
const [NAME_COLUMNS, LABEL_COLUMNS, DESCRIPTION_COLUMNS] = [100, 200, 300]

const opening = (event: EventOf<"AttemptStarted">, isLatest: boolean): object => {
  const { maxUsd, budget, concurrency } = event.limits
  // Of an earlier attempt, the chart of spending needs the ceiling, and whether a new bill began.
  if (!isLatest) return { limits: { maxUsd }, forkOf: event.forkOf && "" }
  return {
    name: oneLine(event.name, NAME_COLUMNS),
    description: oneLine(event.description, DESCRIPTION_COLUMNS),
    limits: { maxUsd, budget, concurrency },
    dryRun: event.dryRun,
    forkOf: event.forkOf,
    launch: (launchOf(event).graph as Graph | undefined)?.map(({ id, needs, group }) => ({ id, needs, group })),
  }
}

const sampleOf = ({ sample }: EventOf<"AttemptEnded">): object | undefined =>
  sample?.map(({ items, loop, results }) => ({ items, loop: loop && {}, results }))

/** The fields that are shown only in part, or only as they last stood. `state` is that of the whole run. */
const inContext = (event: RunEvent, state: RunState.RunState, isLatest: boolean): object | undefined => {
  switch (event._tag) {
    case "AttemptStarted":
      return opening(event, isLatest)
    case "CallRequested":
    case "CallReused": {
      const call = state.calls.get(event.call)
      if (call === undefined || call.kind === "timer") return undefined
      const asked = event._tag === "CallRequested" && { prompt: event.prompt, options: event.options }
      // A question is shown in full.
      const label = call.kind === "ask" ? call.label : oneLine(call.label, LABEL_COLUMNS)
      return { label, phase: event.phase, ...asked }
    }
    case "CallFinished": {
      const { outcome } = event
      if (outcome._tag === "Failed")
        return { outcome: { _tag: "Failed", failure: { message: outcome.failure.message } } }
      const edits = state.calls.get(event.call)?.edits
      return { outcome: { _tag: "Succeeded", value: outcome.value, edits: edits && { branch: edits.branch } } }
    }
    case "AnswerTaken":
      return { origin: event.origin && { run: event.origin.run } }
    case "Noted":
      return isLatest ? { level: event.level, text: event.text, site: event.site, call: event.call } : undefined
    case "FindingReported":
      return isLatest ? { finding: event.finding } : undefined
    case "AttemptHalting":
      return { reason: isLatest && state.status === "running" ? state.halting : undefined }
    case "AttemptEnded":
      return isLatest ? { result: event.result, error: event.error, sample: sampleOf(event) } : undefined
    default:
      return undefined
  }
}

const NEVER_SHOWN = new Set<Tag>(["FilesSurveyed", "Looked", "SawMore", "Acted", "LooksChecked", "AnswerOffered"])

/** Every other event keeps its tag and its time, from which the charts are drawn. */
export const sharedEvents = (all: ReadonlyArray<RunEvent>): ReadonlyArray<RunEvent> => {
  const events = all.filter(({ _tag }) => !NEVER_SHOWN.has(_tag))
  const state = RunState.fold(events)
  const latestStart = events.findLastIndex(({ _tag }) => _tag === "AttemptStarted")
  return events.map((event, at) => {
    const fields: ReadonlyArray<string> = ["_tag", "at", ...(ALWAYS_SHOWN[event._tag] ?? [])]
    const shown = Object.fromEntries(Object.entries(event).filter(([field]) => fields.includes(field)))
    // The page reads none of the fields that are left out, though their types say that they are there.
    return { ...shown, ...inContext(event, state, at >= latestStart) } as RunEvent
  })
}
