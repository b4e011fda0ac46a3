/**
 * The text of agents' turns is most of a journal, and few readers want it. So the long fields of those events are
 * stored apart, compressed, and `commits` has the rest of each event.
 */
import type { EventOf, RunEvent } from "@convoke/core/engine"
import * as Record from "effect/Record"
import { deflateSync, inflateSync } from "node:zlib"
import { tried } from "../host/Files.ts"

/** By tag, the fields of a body, and what stands in for each. */
const BLANKS: { readonly [Tag in RunEvent["_tag"]]?: Partial<EventOf<Tag>> } = {
  AgentReplied: { text: undefined, requests: undefined, native: undefined },
  AgentSaid: { text: "" },
  StateKept: { value: null },
  ToolEnded: { output: "", memo: undefined, media: undefined },
}

/** A shorter body would gain less than its row costs. */
const MIN_LENGTH = 1024

/** An event as `commits` has it. `body` is its `seq` in `bodies`. */
export type Head = RunEvent & { readonly body?: number }

export const split = (event: RunEvent, seq: number): { readonly head: Head; readonly body?: Uint8Array } => {
  const blanks = BLANKS[event._tag]
  const json = blanks && JSON.stringify(Record.filter(event as Record<string, unknown>, (_, field) => field in blanks))
  if (json === undefined || json.length < MIN_LENGTH) return { head: event }
  return { head: { ...event, ...blanks, body: seq } as Head, body: deflateSync(json) }
}

/** The event with blanks where its body was. */
export const withoutBody = (head: Head): RunEvent => {
  if (head.body === undefined) return head
  const { body: _, ...event } = head
  return event
}

/** Gives nothing if the body is damaged, which zlib's checksum shows. */
export const join = (head: Head, body: Uint8Array): RunEvent | undefined =>
  tried(() => ({ ...withoutBody(head), ...JSON.parse(inflateSync(body).toString()) }))
