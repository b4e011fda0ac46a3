/**
 * A copy of the CLI's session, kept among the call's turns in the journal. So it is masked, forked and deleted with its
 * run, and a stopped agent can go on in any folder.
 *
 * The CLI mirrors each line of its session file, but up to 100 ms late, when a tool may have written already. Its
 * messages come at once. So a message is stored as it comes and its line later, without the content, and a message
 * whose line never came is given one when the session is put together again.
 */
import { type Entry, type Media, type Reply, type Turns } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { randomUUID } from "node:crypto"
import { isDeepStrictEqual } from "node:util"
import {
  type Block,
  blocksOf,
  Item,
  itemsIn,
  type SessionLine,
  type Message,
  STATE_NAME,
} from "../kit/StoredSession.ts"
import { CUT_SHORT, NOT_RUN } from "../kit/SystemPrompt.ts"

/** With `cost-state` a new process would report old usage again. The others repeat text, or name a stale last line. */
const NOT_KEPT = new Set(["cost-state", "call-started", "queue-operation", "last-prompt"])

/** A session for a new process to go on from. */
export interface Resumption {
  readonly lines: ReadonlyArray<SessionLine>
  /** The id of the last line. */
  readonly leaf: string
}

export interface SessionLog {
  /** How many replies the agent has had since its last answer, or `undefined` if it has never had one. */
  readonly turnsUsed: () => number | undefined
  /** The agent's answer, if nothing has happened since. */
  readonly answer: () => Reply | undefined
  /** Meets the answer with these words: a correction, or the next prompt of a conversation. */
  readonly correct: (text: string) => void
  /** Those words, until the session has them. */
  readonly unsent: () => string | undefined
  readonly unsentMedia: () => ReadonlyArray<Media> | undefined
  /** Whether the session ends with words from Convoke, so that no more are needed. */
  readonly awaitsReply: () => boolean
  readonly addMessage: (message: Message, isOwn?: boolean) => void
  readonly addLines: (lines: ReadonlyArray<SessionLine>) => void
  readonly addAnswer: (reply: Reply) => void
  /** What was added is in the journal when this returns. */
  readonly save: Effect.Effect<void>
  /** Closes the tool calls that have no result, and gives the whole session, unless a line of it is missing. */
  readonly resume: () => Resumption | undefined
  readonly clear: () => void
}

/** A message from Convoke, as the CLI stores one. */
export const ownMessage = (content: Message["message"]["content"]): Message => ({
  type: "user",
  uuid: randomUUID(),
  timestamp: new Date().toISOString(),
  message: { role: "user", content },
})

/** Lines with a `parentUuid`, even a null one, form the conversation. */
const isChained = (line: SessionLine): boolean => "parentUuid" in line && line.isSidechain !== true

/** The CLI reads back from the last line, and at a gap it silently goes on without all that came before. */
const isWhole = (lines: ReadonlyArray<SessionLine>, leaf: string): boolean => {
  const parents = new Map<unknown, unknown>(lines.filter(isChained).map((line) => [line.uuid, line.parentUuid]))
  let at: unknown = leaf
  for (let steps = 0; at && steps <= parents.size; steps++) at = parents.get(at)
  return at === null
}

/** Whether the tool call with that id had been let go ahead, and may write. */
export type MayHaveWritten = (id: string) => boolean

/** Results for the tool calls of the latest reply that have none. */
const missingResults = (messages: ReadonlyArray<Message>, mayHaveWritten: MayHaveWritten): ReadonlyArray<Block> => {
  const latest = messages.findLast(({ type }) => type === "assistant")?.message.id
  const blocks = messages.slice(messages.findIndex(({ message }) => message.id === latest)).flatMap(blocksOf)
  return blocks
    .filter(({ type, id }) => type === "tool_use" && !blocks.some(({ tool_use_id }) => tool_use_id === id))
    .map(({ id }) => ({
      type: "tool_result",
      tool_use_id: id,
      is_error: true,
      content: mayHaveWritten(id!) ? `${CUT_SHORT} Check before you make it again.` : NOT_RUN,
    }))
}

/** `earlier` comes from `sessionIn`. `root` is the checkout that the agent works in now. */
export const makeSessionLog = (
  earlier: ReadonlyArray<Entry>,
  root: string,
  keep: Turns["keep"] | undefined,
  mayHaveWritten: MayHaveWritten,
): SessionLog => {
  const messages = new Map<string, Message>()
  const lines: Array<SessionLine> = []
  const lined = new Set<string | undefined>()
  /** The ids of the replies since the last answer. Each block of a reply is a message of its own. */
  const replies = new Set<unknown>()
  let answer: Reply | undefined
  let unsent: string | undefined
  let media: ReadonlyArray<Media> | undefined
  let isPaid = false
  let awaitsReply = false
  const unsaved: Array<Item> = []

  const apply = Item.match({
    Message: ({ message, isOwn = false }) => {
      messages.set(message.uuid, message)
      answer = undefined
      if (isOwn) unsent = undefined
      if (blocksOf(message).length > 0) awaitsReply = isOwn
      if (message.type !== "assistant") return
      replies.add(message.message.id)
      isPaid = true
    },
    Line: ({ line }) => {
      lines.push(line)
      lined.add(line.uuid)
    },
    Answer: (item) => {
      answer = Struct.omit(item, ["_tag"])
      replies.clear()
    },
  })
  const add = (item: Item): void => {
    apply(item)
    unsaved.push(item)
  }
  const correct = (text: string, attached?: ReadonlyArray<Media>): void => {
    media = attached
    unsent = text
    answer = undefined
    replies.clear()
  }
  for (const entry of earlier) {
    if (entry._tag === "Correction") correct(entry.text, entry.media)
    for (const item of itemsIn(entry, root) ?? []) apply(item)
  }

  const contentOf = ({ uuid = "" }: SessionLine): unknown => messages.get(uuid)?.message.content
  const addLine = (whole: SessionLine): void => {
    // `toolUseResult` is for the CLI's own screen, and may hold a whole file.
    const { toolUseResult: _, ...line } = whole
    const { content, ...rest } = Predicate.isObject(line.message) ? line.message : {}
    const isRepeat = content !== undefined && isDeepStrictEqual(content, contentOf(line))
    add({ _tag: "Line", line: isRepeat ? { ...line, message: rest } : line })
  }
  const addMessage = (message: Message, isOwn = false): void =>
    add({
      _tag: "Message",
      message: Struct.pick(message, ["type", "uuid", "timestamp", "message"]),
      ...(isOwn && { isOwn }),
    })
  const append = (message: Message): void =>
    addLine({ ...message, parentUuid: lines.findLast(isChained)?.uuid ?? null })

  const resume = (): Resumption | undefined => {
    const results = missingResults([...messages.values()], mayHaveWritten)
    if (results.length > 0) addMessage(ownMessage(results))
    // A message before the last one with a line is one that the CLI threw away, such as half a reply.
    const all = [...messages.values()]
    all.slice(all.findLastIndex(({ uuid }) => lined.has(uuid)) + 1).forEach(append)
    // The CLI makes up a reply to a session that ends on the user's side. Resuming at this empty line cuts that off.
    const end = ownMessage([])
    append(end)
    if (!isWhole(lines, end.uuid)) return undefined
    const filled = (line: SessionLine): SessionLine =>
      Predicate.isObject(line.message)
        ? { ...line, message: { content: contentOf(line) ?? [], ...line.message } }
        : line
    return { lines: lines.map(filled), leaf: end.uuid }
  }

  return {
    turnsUsed: () => (isPaid ? replies.size : undefined),
    answer: () => answer,
    correct,
    unsent: () => unsent,
    unsentMedia: () => (unsent === undefined ? undefined : media),
    awaitsReply: () => awaitsReply,
    addMessage,
    addLines: (mirrored) => mirrored.filter(({ type }) => !NOT_KEPT.has(type)).forEach(addLine),
    addAnswer: (reply) => add({ _tag: "Answer", ...reply }),
    save: Effect.suspend(() => {
      if (!isPaid || unsaved.length === 0) return Effect.void
      const value = { root, items: unsaved.splice(0) } as Schema.Json
      return keep?.({ _tag: "State", name: STATE_NAME, value }) ?? Effect.void
    }),
    resume,
    clear: () => {
      for (const collection of [messages, lined, replies]) collection.clear()
      lines.length = unsaved.length = 0
      answer = unsent = undefined
      isPaid = false
    },
  }
}
