/** One thread of an agent in any CLI: its turns, its limits, and the order in which its events are handled. */
import { type BackendError, PDF, type Reply, Usage } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Queue from "effect/Queue"
import * as Scope from "effect/Scope"
import { billedAs } from "../../models/Prices.ts"
import type { Toolbox, ToolResult } from "../../tools/Tool.ts"
import { outOfTurns } from "../kit/Failures.ts"
import { promptWith, splitUnanswered, stepsOf, stillToRun } from "../kit/Recap.ts"
import type { Session } from "../kit/Sessions.ts"
import { CARRY_ON } from "../kit/SystemPrompt.ts"
import type { Agent, Driver, Ending, Reaction, Thread } from "./Driver.ts"
import { flawOf } from "./StopReasons.ts"
import { AS_TEXT, replyOf } from "./TextAnswer.ts"
import type { Transcript } from "./Transcript.ts"

/** What stays the same through all of an agent's threads. */
interface AgentBrief extends Pick<Agent, "request" | "asker" | "system" | "searchesWeb"> {
  readonly toolbox: Toolbox
  readonly transcript: Transcript
  /** True if the agent acts through tools of its own, of which Convoke may hear late. */
  readonly ownTools: boolean
}

const STOPPED = { output: "[Interrupted.]", failed: true }
const UNSEEN = "Your very last step may be missing from the record, so look at how things stand first."
/** How long a CLI has to confirm an interruption. */
const STOP_MS = 3000
/** Some CLIs report a reply only if it has usage. For `maxTurns` to hold, this many tool uses count as a turn. */
const TOOLS_PER_TURN = 32

const asShownBy = ({ shows = [] }: Driver, result: ToolResult): ToolResult => {
  const media = result.media?.filter(({ mimeType }) => shows.includes(mimeType === PDF ? "PDFs" : "images"))
  if (media?.length === result.media?.length) return result
  return {
    ...result,
    media,
    output: `${result.output}\n[The file is left out, as this backend cannot show you its kind.]`,
  }
}

/** Starts a thread where the transcript leaves off. Closing the scope ends it. */
export const startThread = Effect.fnUntraced(function* (
  driver: Driver,
  { toolbox, transcript, ownTools, ...brief }: AgentBrief,
): Effect.fn.Return<Session, BackendError, Scope.Scope> {
  const { request } = brief
  const { monitor } = transcript
  const reactions = yield* Queue.unbounded<Reaction>()
  const post = (reaction: Reaction): void => void Queue.offerUnsafe(reactions, reaction)
  let state: "idle" | "busy" | "stopping" = "idle"
  let paid = false
  let toolsInReply = 0
  let endings = 0
  /** What is wrong with the text that the agent has written since its last tool. */
  let flaw: BackendError | undefined

  const charge: Agent["charge"] = ({ model, tokens, usd, isSum }) =>
    monitor.used(isSum ? model : billedAs(model, Usage.totalInput(tokens)), tokens, usd)

  /** Gives true for the first tool of a reply. */
  const countTool = (): boolean => {
    flaw = undefined
    if (state === "stopping" || toolsInReply++ % TOOLS_PER_TURN > 0) return false
    paid = true
    transcript.beginTurn()
    return true
  }
  const checkLimits = Effect.suspend(() =>
    transcript.turns() < request.maxTurns ? monitor.beforeTurn : outOfTurns(request),
  )

  const unrun = stillToRun(transcript.entries).filter(
    ({ tool }) => !ownTools || toolbox.definitions.some(({ name }) => name === tool),
  )
  if (unrun.length > 0) yield* checkLimits
  for (const { id, tool, input } of unrun) yield* toolbox.run(id, tool, input)

  const behindEvents = (reaction: Reaction): Reaction =>
    Effect.suspend(() => {
      if (state === "stopping" || thread.catchUp === undefined) return reaction
      const before = endings
      // The turn's end may be among those events, and the next turn must not take up its tool calls.
      return Effect.map(thread.catchUp, () => post(Effect.suspend(() => (endings === before ? reaction : Effect.void))))
    })

  const thread: Thread = yield* driver.open({
    ...brief,
    monitor,
    tools: toolbox.definitions,
    post,
    postAfterEvents: (reaction) => post(behindEvents(reaction)),
    beforeTool: Effect.suspend(() => (countTool() ? checkLimits : Effect.void)),
    useTool: Effect.fnUntraced(function* (tool, input) {
      if (state === "stopping") return STOPPED
      const [id, isFirst] = [crypto.randomUUID(), countTool()]
      // Kept first, so that an agent that meets a limit here does not pay for this reply again.
      yield* transcript.requested({ id, tool, input })
      if (isFirst) yield* checkLimits
      return asShownBy(driver, yield* toolbox.run(id, tool, input))
    }),
    replied: (used) =>
      Effect.suspend(() => {
        toolsInReply = 0
        paid = true
        return used ? charge(used) : Effect.void
      }),
    charge,
    stoppedFor: (reason) => void (flaw ??= flawOf(reason)),
    searched: Effect.fnUntraced(function* (query, fee) {
      const id = crypto.randomUUID()
      yield* monitor.toolStarted({ id, tool: "WebSearch", input: { query }, writes: false })
      monitor.toolEnded(id, "[The results are not kept.]", false)
      yield* monitor.used(fee, { input: 1, output: 0, cacheRead: 0, cacheWrite: 0 })
    }),
    retrying: (error) => {
      const { kind, message, retryAfterMs } = error
      // The CLI may mend any other failure, as by renewing a token or giving up on WebSockets.
      if (state === "stopping" || (kind !== "busy" && kind !== "quota")) return Effect.void
      // If no paid work would be lost and the delay is known, the engine waits, and gives the agent's slot to another.
      if (kind === "quota" || (!paid && retryAfterMs !== undefined)) return Effect.fail(error)
      return monitor.rest(message, retryAfterMs ?? 0, true)
    },
  })

  const untilEnd: Effect.Effect<Ending, BackendError> = Effect.gen(function* () {
    while (true) {
      const reaction = yield* Queue.take(reactions)
      monitor.alive()
      const ending = yield* reaction
      if (ending === undefined) continue
      transcript.flush()
      state = "idle"
      endings++
      return ending
    }
  })

  const turn = Effect.fnUntraced(function* (text: string): Effect.fn.Return<Reply, BackendError> {
    state = "busy"
    toolsInReply = 0
    flaw = undefined
    yield* thread.send(text)
    const ending = yield* untilEnd
    if (typeof ending !== "string") return yield* ending
    if (flaw) return yield* Effect.fail(flaw)
    paid = true
    const { text: answer, structured } = replyOf(request, ending)
    const restored = structured === undefined ? undefined : thread.restore?.(structured)
    // What is kept must be readable without this thread.
    yield* transcript.answered(restored === undefined ? answer : JSON.stringify(restored))
    return { text: answer, structured: restored ?? structured }
  })

  // The events up to the turn's end are handled, since they say what it used.
  const stop = Effect.suspend(() => {
    state = "stopping"
    const drain = Effect.all([thread.interrupt, untilEnd], { concurrency: 2 })
    return Effect.isSuccess(Effect.timeout(drain, STOP_MS))
  })
  const settle = Effect.suspend(() =>
    Effect.map(state === "idle" ? Effect.succeed(true) : stop, (stopped) => stopped && paid && !thread.forgets),
  )
  const followUp = (text = CARRY_ON): string => (request.schema ? `${text}\n${AS_TEXT}` : text)

  const firstTurn = Effect.gen(function* () {
    const steps = stepsOf(transcript.entries)
    if (steps.length === 0 || thread.recall === undefined) {
      const closing = (text?: string): string =>
        (ownTools && text === undefined ? `${UNSEEN}\n\n` : "") + followUp(text)
      return yield* turn(promptWith(request.prompt, steps, closing))
    }
    const [done, correction] = splitUnanswered(steps)
    yield* thread.recall([{ from: "user", text: request.prompt }, ...done])
    return yield* turn(followUp(correction))
  })
  return { firstTurn, nextTurn: (correction) => turn(followUp(correction)), settle }
})
