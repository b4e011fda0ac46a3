/** The journal holds each turn once, and whole. People are shown less of it: what follows makes their version. */
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import type * as Schema from "effect/Schema"
import type { RunEvent } from "./RunEvent.ts"
import type { ToolRequest } from "./Turn.ts"

/** People get only the start of a tool's input and output. */
export const TOOL_TEXT_LENGTH = 4000

export const clip = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length).toWellFormed()}… (${text.length - length} more characters)`

/** The first `most` names, and a count of the rest: `a, b and 3 more`. */
export const firstFew = (names: ReadonlyArray<string>, most: number): string =>
  names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "")

export const clipFields = (input: Schema.Json, length: number): Schema.Json =>
  Predicate.isObject(input)
    ? Record.map(input as Schema.JsonObject, (field) => (Predicate.isString(field) ? clip(field, length) : field))
    : input

/** Gives a function to pass a run's or a call's events through, in order. It leaves out what only a backend needs. */
export const readable = (): ((event: RunEvent) => RunEvent) => {
  /** By call, what its latest reply asked for. */
  const requests = new Map<number, ReadonlyArray<ToolRequest>>()
  return (event) => {
    switch (event._tag) {
      case "AgentReplied":
        requests.set(event.call, event.requests ?? [])
        return { _tag: event._tag, call: event.call, final: event.final, at: event.at }
      case "StateKept":
        return { ...event, value: null }
      case "ToolStarted": {
        if (event.request === undefined) return event
        const { request, ...rest } = event
        return { ...rest, input: clipFields(requests.get(event.call)?.[request]?.input ?? null, TOOL_TEXT_LENGTH) }
      }
      case "ToolEnded": {
        const { memo: _, media: _media, whole, ...rest } = event
        return whole ? { ...rest, output: clip(event.output, TOOL_TEXT_LENGTH) } : rest
      }
      case "FilesSurveyed":
        return { ...event, delta: {} }
      case "Looked":
        return event.look.parts ? { ...event, look: { ...event.look, parts: undefined } } : event
      case "CallFinished":
        requests.delete(event.call)
        return event
      case "AttemptStarted":
        requests.clear()
        return event
      default:
        return event
    }
  }
}
