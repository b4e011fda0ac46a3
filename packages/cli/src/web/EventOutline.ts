/** Leaves out of a run's events what the live page does not need. */
import type { RunEvent } from "@convoke/core/engine"
import { launchOf } from "@convoke/runtime"

const TURN_TAGS = new Set<RunEvent["_tag"]>([
  "AgentSaid",
  "AgentReplied",
  "StateKept",
  "ToolStarted",
  "ToolEnded",
  "Looked",
  "SawMore",
  "AnswerOffered",
])

/** Turns are most of a run's events, and tell the page only what an unfinished call is doing. */
export const withoutFinishedTurns = (events: ReadonlyArray<RunEvent>): ReadonlyArray<RunEvent> => {
  const finished = new Set<number | undefined>()
  const isNeeded = (event: RunEvent): boolean => {
    // The last event of a killed attempt says when it ended, whatever that event is.
    if (event._tag === "AttemptStarted") finished.clear()
    if (event._tag === "CallFinished") finished.add(event.call)
    return !(TURN_TAGS.has(event._tag) && "call" in event && finished.has(event.call))
  }
  return events.toReversed().filter(isNeeded).reverse()
}

/** Leaves out prompts, answers and tool text, and of the launch all but a task file's graph. */
export const outline = (event: RunEvent): RunEvent => {
  switch (event._tag) {
    case "AttemptStarted":
      return { ...event, args: undefined, launch: launchOf(event).graph }
    case "CallRequested":
      return { ...event, hash: "", prompt: undefined, options: event.kind === "ask" ? event.options : undefined }
    case "CallFinished":
      return event.outcome._tag === "Succeeded" ? { ...event, outcome: { ...event.outcome, value: null } } : event
    case "AgentSaid":
      return { ...event, text: "" }
    case "AnswerRejected":
      return { ...event, problem: "", correction: undefined }
    case "Looked":
      return { ...event, look: { kind: event.look.kind, paths: [], print: null } }
    case "FilesSurveyed":
      return { ...event, delta: {}, changes: [], open: [] }
    case "Acted":
      return { ...event, paths: undefined }
    case "AnswerOffered":
      return { ...event, hash: "", origin: { ...event.origin, folder: "" } }
    case "AnswerTaken":
      return { ...event, origin: event.origin && { ...event.origin, folder: "" } }
    case "AgentRestarted":
      return { ...event, note: "" }
    case "ToolStarted":
      return { ...event, id: "", input: null }
    case "ToolEnded":
      return { ...event, id: "", output: "" }
    case "AttemptEnded":
      return { ...event, result: undefined }
    default:
      return event
  }
}
