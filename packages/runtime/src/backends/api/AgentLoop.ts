/**
 * The agent loop: ask the model, run the tools that it calls, and ask again until it answers. All state outlives a
 * call of `next`, and only whole replies enter it, so after a failure the loop repeats one request and no tool. Each
 * change to that state is stored too, and a stopped agent gets its state back by making the same changes again.
 */
import {
  type AgentRequest,
  BackendError,
  type Conversation,
  type Entry,
  type EntryOf,
  type Reply,
} from "@convoke/core/engine"
import type { AssistantMessage, Message, ToolCall } from "@earendil-works/pi-ai"
import { isContextOverflow } from "@earendil-works/pi-ai/utils/overflow"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { hash } from "node:crypto"
import type { Toolbox, ToolResult } from "../../tools/Tool.ts"
import { failure, outOfTurns } from "../kit/Failures.ts"
import { ANSWER_TOOL, CUT_SHORT } from "../kit/SystemPrompt.ts"
import { answerTool, isSchemaFault, portable, textAnswerTool, unquote } from "./AnswerTool.ts"
import { makeRoom } from "./MakeRoom.ts"
import type { PromptCache } from "./PromptCache.ts"
import { type Caller, send, textOf } from "./Request.ts"
import { contentOf, dropMedia, hasMedia, mayBeMediaFault, userMessage } from "./RequestMedia.ts"
import { toMessage, toReply } from "./StoredReply.ts"

/** One agent and all that it works with. */
interface Agent extends Caller {
  /** In parts, if the first is shared with agents in other folders. */
  readonly system: ReadonlyArray<string>
  readonly cache: PromptCache
  readonly toolbox: Toolbox
  readonly request: AgentRequest
  /** The stored conversation to go on from. */
  readonly earlier: ReadonlyArray<Entry>
}

/** The model's latest reply, kept until its tool calls have run or its answer is turned down. */
interface Latest {
  readonly text: string
  /** Its first call of the answer tool. */
  readonly answer: ToolCall | undefined
  /** Its other calls that have not been started. */
  readonly waiting: Array<ToolCall>
  /** Whether it is the agent's answer. */
  readonly final: boolean
}

const INTERRUPTED: ToolResult = { output: CUT_SHORT, failed: true }

/** The names of the loop's own `State` entries. */
const [QUOTED, MADE_ROOM, DROPPED_MEDIA] = ["answer is quoted", "made room", "dropped media"]

/** Starts a conversation. Nothing is sent until `next`. */
export const converse = ({ earlier, ...agent }: Agent): Conversation => {
  const { model, monitor, request, toolbox } = agent
  const { schema, effort } = request
  const others = toolbox.definitions.map(portable)
  const plainTools = schema === undefined ? others : [...others, answerTool(schema)]
  let tools = plainTools
  const systemPrompt = agent.system.join("")
  const throughCache = agent.cache({
    model,
    request,
    tools,
    system: agent.system,
    isBatched: monitor.batched !== undefined,
  })
  const setting = hash("sha256", JSON.stringify([systemPrompt, tools]), "base64url").slice(0, 11)
  /** Whether the provider would not take the schema as a tool's, so that the answer comes as JSON text. */
  let quoted = false

  let messages: Array<Message> = [userMessage(request.prompt, request.media)]
  let requests = 0
  let turnsLeft = request.maxTurns
  let latest: Latest | undefined
  /** Whether `next` has returned the latest reply. */
  let delivered = false
  /** Set for the request after prose was turned down, since a small model would only give prose again. */
  let mustCall: string | undefined
  /** The waiting calls that had begun to write when the agent was stopped. */
  const begun = new Set<ToolCall>()

  const keep = monitor.turns?.keep ?? (() => Effect.void)
  const quote = (): void => {
    quoted = true
    tools = [...others, textAnswerTool(schema!)]
  }

  const addResult = (call: ToolCall, { output, failed, media }: ToolResult): void => {
    const content = contentOf(output || "(no output)", media)
    messages.push({
      role: "toolResult",
      toolCallId: call.id,
      toolName: call.name,
      content,
      isError: failed,
      timestamp: 0,
    })
  }

  /** The result of a call that must not run. */
  const refusalOf = (call: ToolCall): ToolResult | undefined => {
    if (begun.has(call)) return INTERRUPTED
    if (latest?.answer && call.name === ANSWER_TOOL)
      return { output: `Only the first call of ${ANSWER_TOOL} counts.`, failed: true }
    return call.argumentsError === undefined ? undefined : { output: call.argumentsError, failed: true }
  }

  const runTool = (call: ToolCall): Effect.Effect<ToolResult, BackendError> => {
    const refusal = refusalOf(call)
    return refusal ? Effect.succeed(refusal) : toolbox.run(call.id, call.name, call.arguments)
  }

  /** One at a time, as a later call may depend on what an earlier one wrote. */
  const runTools = Effect.fnUntraced(function* (waiting: Array<ToolCall>): Effect.fn.Return<void, BackendError> {
    while (waiting.length > 0) {
      const call = waiting.shift()!
      yield* Effect.onExit(runTool(call), (exit) =>
        Effect.sync(() => {
          if (Exit.hasFails(exit)) waiting.unshift(call)
          else addResult(call, Exit.isSuccess(exit) ? exit.value : INTERRUPTED)
        }),
      )
    }
  })

  /** Gets one whole reply, making room for it if need be. */
  const ask = Effect.fnUntraced(function* (): Effect.fn.Return<AssistantMessage, BackendError> {
    while (true) {
      if (requests++ > 0) yield* monitor.beforeTurn
      const { message, failure: error } = yield* throughCache((caching) =>
        send(agent, { effort, caching, mustCall, context: { systemPrompt, tools, messages } }),
      )
      if (error === undefined && message.stopReason !== "length") return message
      const text = textOf(message)
      if (text !== "") monitor.said(text)
      if (error === undefined) {
        const why = `The reply was cut off at the limit of ${message.usage.output} output tokens. Ask for less in one call.`
        return yield* failure("truncated", why)
      }
      const full = (error.kind === "rejected" || error.kind === "truncated") && isContextOverflow(message)
      // Many models take no forced tool while they think, and each server says so in its own words.
      if (!full && mustCall !== undefined && error.kind === "rejected") {
        mustCall = undefined
        continue
      }
      if (!full && schema !== undefined && !quoted && isSchemaFault(error)) {
        quote()
        yield* keep({ _tag: "State", name: QUOTED, value: true })
        continue
      }
      // The model may not see at all, or the files may be broken or too many.
      const blamesMedia = (full || mayBeMediaFault(error)) && messages.some(hasMedia)
      const unillustrated = blamesMedia && dropMedia(messages, error.message)
      if (unillustrated) {
        agent.warn(`An agent on ${model} goes without images or PDFs that its tools gave it. ${error.message}`)
        messages = unillustrated
        yield* keep({ _tag: "State", name: DROPPED_MEDIA, value: error.message })
        continue
      }
      if (!full) return yield* blamesMedia ? failure("rejected", error.message) : error
      const shorter = makeRoom(messages)
      if (shorter === undefined) {
        const what = messages.length === 1 ? "The prompt" : "Even without its tool output, the conversation"
        const why = `${what} is too long for ${model}. Split the task, or name files instead of quoting them. ${error.message}`
        return yield* failure(error.kind, why)
      }
      messages = shorter
      yield* keep({ _tag: "State", name: MADE_ROOM, value: true })
    }
  })

  /** A stored reply may be to an earlier send, which had a schema although this one has none, or the other way round. */
  const accept = (message: AssistantMessage, mayAnswerByTool: boolean): Latest => {
    turnsLeft--
    mustCall = undefined
    const text = textOf(message)
    const calls = message.content.filter((part) => part.type === "toolCall")
    const answer = calls.find(({ name }) => mayAnswerByTool && name === ANSWER_TOOL)
    messages.push(message)
    const final = answer !== undefined || calls.length === 0
    return { text, answer, waiting: calls.filter((call) => call !== answer), final }
  }

  /** Turns down the delivered reply. The agent gets a turn to correct it, even if it had none left. */
  const reopen = (correction: string | undefined): void => {
    const answer = latest?.answer
    if (answer !== undefined) {
      addResult(answer, {
        output: [answer.argumentsError, correction ?? "Answer again."].filter(Boolean).join("\n"),
        failed: true,
      })
    } else if (correction !== undefined) messages.push(userMessage(correction))
    else messages.pop()
    mustCall = schema !== undefined && answer === undefined ? ANSWER_TOOL : undefined
    latest = undefined
    delivered = false
    turnsLeft = Math.max(turnsLeft, 1)
  }

  /** Takes the latest reply as the answer to one send of a conversation, and begins the next. */
  const beginSend = ({ text, media }: EntryOf<"Correction">): void => {
    if (latest?.answer) addResult(latest.answer, { output: "The answer was taken.", failed: false })
    messages.push(userMessage(text, media))
    latest = undefined
    turnsLeft = request.maxTurns
    quoted = false
    tools = plainTools
  }

  /** Gives results to the first waiting calls, which have none stored as they never ran to their end. */
  const passOver = (count: number): void => {
    for (const call of latest?.waiting.splice(0, count) ?? []) addResult(call, refusalOf(call) ?? INTERRUPTED)
  }

  const recall = (entry: Entry): void => {
    switch (entry._tag) {
      case "Reply":
        passOver(Infinity)
        if (latest?.final) reopen(undefined)
        latest = accept(toMessage(entry, setting), entry.final)
        return
      case "ToolUse":
      case "ToolResult": {
        const at = latest?.waiting.findIndex(({ id }) => id === entry.id) ?? -1
        if (latest === undefined || at < 0) return
        passOver(at)
        if (entry._tag === "ToolResult") addResult(latest.waiting.shift()!, entry)
        else if (entry.writes) begun.add(latest.waiting[0]!)
        return
      }
      case "Correction":
        passOver(Infinity)
        return entry.isPrompt ? beginSend(entry) : reopen(entry.text)
      case "State":
        if (entry.name === QUOTED) quote()
        if (entry.name !== MADE_ROOM && entry.name !== DROPPED_MEDIA) return
        passOver(Infinity)
        messages =
          (entry.name === MADE_ROOM ? makeRoom(messages) : dropMedia(messages, entry.value as string)) ?? messages
    }
  }
  earlier.forEach(recall)

  const next = Effect.fnUntraced(function* (correction?: string): Effect.fn.Return<Reply, BackendError> {
    if (delivered) reopen(correction)
    while (true) {
      if (latest === undefined) {
        const message = yield* ask()
        latest = accept(message, schema !== undefined)
        if (!monitor.turns && !latest.final && latest.text !== "") monitor.said(latest.text)
        yield* keep(toReply(message, latest.final, setting))
      }
      const { answer, final, text, waiting } = latest
      // Checked before the tools run: the model would never see what they did.
      if (!final && turnsLeft <= 0) return yield* outOfTurns(request)
      if (waiting.length > 0) yield* runTools(waiting)
      if (final) {
        delivered = true
        return answer === undefined || answer.argumentsError !== undefined
          ? { text }
          : { text, structured: quoted ? unquote(answer.arguments) : answer.arguments }
      }
      latest = undefined
    }
  })

  return { next }
}
