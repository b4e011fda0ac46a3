/** Reads a stored Claude Code session as the replies and results that other backends go on from. */
import type { Entry, EntryOf, ToolRequest } from "@convoke/core/engine"
import type * as Schema from "effect/Schema"
import { type Block, blocksOf, type Item, itemsIn, textOf } from "./StoredSession.ts"
import { ANSWER_TOOL, CUT_SHORT, NOT_RUN, NOT_SHOWN } from "./SystemPrompt.ts"

const answerOf = ({ text, structured }: Extract<Item, { _tag: "Answer" }>, id: string): EntryOf<"Reply"> => ({
  _tag: "Reply",
  text,
  requests: structured === undefined ? [] : [{ id, tool: ANSWER_TOOL, input: structured }],
  final: true,
})

const outputOf = ({ content }: Block): string =>
  textOf(content) + (Array.isArray(content) && content.some(({ text }) => text === undefined) ? NOT_SHOWN : "")

/**
 * Other entries stay as they are. Each of the CLI's tool calls gets a result, as no other backend may have that tool.
 * `root` is the checkout that the agent works in now.
 */
export const sessionsAsReplies = (earlier: ReadonlyArray<Entry>, root: string): ReadonlyArray<Entry> => {
  const items = earlier.map((entry) => itemsIn(entry, root))
  const messages = items.flatMap((all = []) => all.flatMap((item) => (item._tag === "Message" ? item.message : [])))
  const blocks = messages.flatMap(blocksOf)
  const callIds = new Set(blocks.flatMap(({ type, id }) => (type === "tool_use" ? id : [])))
  const results = new Map(blocks.flatMap((block) => (block.tool_use_id ? [[block.tool_use_id, block]] : [])))
  const uses = new Map(earlier.flatMap((entry) => (entry._tag === "ToolUse" ? [[entry.id, entry]] : [])))
  const ends = new Map(earlier.flatMap((entry) => (entry._tag === "ToolResult" ? [[entry.id, entry]] : [])))
  const unread = Map.groupBy(messages, ({ message }) => message.id)

  const resultOf = ({ id }: ToolRequest): Entry => {
    const result = results.get(id)
    if (!result) return { _tag: "ToolResult", id, output: uses.get(id)?.writes ? CUT_SHORT : NOT_RUN, failed: true }
    return { _tag: "ToolResult", id, output: outputOf(result), failed: !!result.is_error, memo: ends.get(id)?.memo }
  }
  /** Half a reply that the CLI threw away has no call that was put to use, and an answer is an item of its own. */
  const turnOf = (reply: string): ReadonlyArray<Entry> => {
    const content = unread.get(reply)?.flatMap(blocksOf) ?? []
    unread.delete(reply)
    const requests = content.flatMap(({ type, id, name, input }) =>
      type === "tool_use" && id && name !== ANSWER_TOOL && (uses.has(id) || results.has(id))
        ? { id, tool: String(name), input: input as Schema.Json }
        : [],
    )
    if (requests.length === 0) return []
    return [{ _tag: "Reply", text: textOf(content), requests, final: false }, ...requests.map(resultOf)]
  }

  return earlier.flatMap(
    (entry, at) =>
      items[at]?.flatMap((item) => {
        if (item._tag === "Answer") return answerOf(item, `answer_${at}`)
        const reply = item._tag === "Message" && item.message.type === "assistant" && item.message.message.id
        return reply ? turnOf(reply) : []
      }) ?? ("id" in entry && callIds.has(entry.id) ? [] : entry),
  )
}
