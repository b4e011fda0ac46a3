/** How the journal holds a session of Claude Code. Its backend writes that, and any backend may go on from it. */
import { type Entry, relocated } from "@convoke/core/engine"
import * as Schema from "effect/Schema"
import { maybe, Text } from "./LenientFields.ts"

/** An object with these fields, which keeps its other fields too. */
const open = <const Fields extends Schema.Struct.Fields>(fields: Fields) =>
  Schema.StructWithRest(Schema.Struct(fields), [Schema.Record(Schema.String, Schema.Unknown)])

const Block = open({
  type: Schema.String,
  text: Text,
  id: Text,
  tool_use_id: Text,
  is_error: maybe(Schema.Boolean),
  content: Schema.optional(Schema.Unknown),
})
export type Block = typeof Block.Type

export const messageFields = {
  uuid: Schema.String,
  timestamp: Text,
  message: open({ id: Text, content: Schema.Union([Schema.String, Schema.Array(Block)]) }),
}
/** One message of the conversation, whole. Each block of a reply is a message of its own. */
const Message = Schema.Struct({ type: Schema.Literals(["user", "assistant"]), ...messageFields })
export type Message = typeof Message.Type

export const blocksOf = ({ message: { content } }: Message): ReadonlyArray<Block> =>
  typeof content === "string" ? [{ type: "text", text: content }] : content

/** The text in a message's or a tool result's content. */
export const textOf = (content: unknown): string => {
  if (typeof content === "string") return content
  return Array.isArray(content) ? content.map((block: Partial<Block> | null) => block?.text ?? "").join("") : ""
}

/** One line of the CLI's session file. */
export const SessionLine = open({
  type: Schema.String,
  uuid: Schema.optional(Schema.String),
  message: Schema.optional(Schema.Unknown),
})
export type SessionLine = typeof SessionLine.Type

export const Item = Schema.TaggedUnion({
  /** `isOwn` marks Convoke's words. The CLI adds words too, such as to go on with an answer that was cut off. */
  Message: { message: Message, isOwn: Schema.optional(Schema.Boolean) },
  Line: { line: SessionLine },
  Answer: { text: Schema.String, structured: Schema.optional(Schema.Json) },
})
export type Item = typeof Item.Type

/** The value of one `State` entry. `root` is the checkout that the agent then worked in. */
const Part = Schema.Struct({ root: Schema.String, items: Schema.Array(Item) })
const isPart = Schema.is(Part)
export const STATE_NAME = "claude session"

const partIn = (entry: Entry): typeof Part.Type | undefined =>
  entry._tag === "State" && entry.name === STATE_NAME && isPart(entry.value) ? entry.value : undefined

/** What an entry holds of a session, if it is part of one, as it would read had the agent always worked in `root`. */
export const itemsIn = (entry: Entry, root: string): ReadonlyArray<Item> | undefined => {
  const part = partIn(entry)
  return part && relocated(part.items, part.root, root)
}

/** The end of the entries that is one session, with no other backend's turns in it. It may be empty. */
export const sessionIn = (earlier: ReadonlyArray<Entry>): ReadonlyArray<Entry> => {
  const last = earlier.findLastIndex((entry) => entry._tag === "Reply" || (entry._tag === "State" && !partIn(entry)))
  const first = earlier.findIndex((entry, at) => at > last && entry._tag === "State")
  return first < 0 ? [] : earlier.slice(first)
}
