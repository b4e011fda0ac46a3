/** Follows the log of one job: it has the agent's steps stored, tells the engine the rest, and answers the worker. */
import { BackendError, type Monitor, type Reply } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as CommandLine from "effect/process/CommandLine"
import * as Schema from "effect/Schema"
import { failure } from "../../backends/kit/Failures.ts"
import { Warnings } from "../../host/Warnings.ts"
import { preparePrice } from "../../models/Prices.ts"
import { type Log, type Posted, WORKERS_CHANNEL } from "../wire/Log.ts"
import { briefly } from "../wire/QueueDatabase.ts"
import { type Message, type MessageOf, OWNER, type QueueJob } from "../wire/QueueProtocol.ts"
import type { CallCounts } from "./CallCounts.ts"
import type { Jobs, SentJob } from "./Jobs.ts"
import type { Mirror, EntryMessage } from "./Mirror.ts"

/** What all the jobs of one call share. */
export interface RemoteCall {
  readonly monitor: Monitor
  readonly mirror: Mirror
  readonly counts: CallCounts
  readonly log: Log
  readonly jobs: Jobs
  /** The job as it now stands, for a worker that takes over. */
  readonly handOver: Effect.Effect<QueueJob, BackendError>
  /** Says why the job has no worker. */
  readonly explainWait: Effect.Effect<string>
}

/** The owner's end of one job. */
export interface JobFollower {
  /** Waits for the round to end. It gives nothing if the job has ended first. */
  readonly follow: Effect.Effect<Reply | undefined, BackendError>
  /** Asks the same agent for another round. */
  readonly advance: (correction: string | undefined) => Effect.Effect<void>
  /** Stops an agent that is at work, stores and charges for all that it did, and lands its edits so far. */
  readonly cut: Effect.Effect<void>
  /** Whether an agent has the job and runs no tool, so that its silence would be a stall. */
  readonly expectsNews: () => boolean
  /** Whether the job has left the queue, and its log has been read to the end. */
  readonly isGone: () => boolean
}

/** Failures that may have passed. A later attempt that finds one in the log tries again. */
const PASSING: ReadonlyArray<BackendError["kind"]> = ["busy", "quota", "login", "crashed"]

const isError = Schema.is(BackendError)

/** An `adopted` job is an earlier attempt's, so some of its log is history, and the journal has the start of that. */
export const followJob = Effect.fnUntraced(function* (
  call: RemoteCall,
  sent: SentJob,
  adopted: boolean,
): Effect.fn.Return<JobFollower, never, Warnings> {
  const { monitor, mirror, counts, log, jobs } = call
  const warn = yield* Warnings
  /** Newest first. */
  let unread: Array<Posted> = []
  let round = 0
  let take = OWNER
  let worker = ""
  let asked: MessageOf<"Asked"> | undefined
  /** An agent has `answered` or `failed` its round, or has `left` it with all that it did in the log. */
  let phase: "working" | "answered" | "failed" | "left" = "working"
  let isGone = false
  let waitsFor: string | undefined
  let charged = adopted ? counts.charges - sent.ticket.charges : 0
  /** How many steps are yet to be read that the journal has. */
  let stored = adopted ? mirror.bookmark().stored : 0
  const tools = new Set<string>()

  const readOn = Effect.suspend(() => (sent.wakeUp.closeUnsafe(), log.read(sent.id, sent.read, OWNER))).pipe(
    Effect.map(([posts, count]) => {
      unread = [...posts.reverse(), ...unread]
      sent.read = count
    }),
  )
  const post = (message: Message): Effect.Effect<unknown> => log.post(sent.id, OWNER, [message], WORKERS_CHANNEL)
  const advance: JobFollower["advance"] = Effect.fnUntraced(function* (correction) {
    phase = "working"
    // The journal must have a correction before the agent can reply to it.
    yield* mirror.mark({ round: ++round })
    yield* post({ _tag: "Next", round, correction })
  })

  if (adopted) yield* readOn
  const history = sent.read
  for (const { message } of unread) if (message._tag === "Next") round = Math.max(round, message.round)
  if (adopted && mirror.bookmark().round > round) yield* advance(mirror.correction())

  const charge = Effect.fnUntraced(function* ({ model, tokens, usd }: MessageOf<"Used">) {
    if (charged-- > 0) return
    yield* preparePrice(model)
    counts.charges++
    yield* monitor.used(model, tokens, usd)
  })

  /** Ends the tools of a lost agent, since the engine notices no stall while a tool is running. */
  const endTools = (): void => {
    for (const id of tools) monitor.toolEnded(id, "[Its worker was lost.]", true, { cutShort: true })
    tools.clear()
  }

  const showWait = (reason: string | undefined): void => {
    if (reason !== waitsFor) monitor.queued((waitsFor = reason))
  }

  const step = (message: EntryMessage): Effect.Effect<void, BackendError> => {
    if (message._tag === "ToolStarted") tools.add(message.id)
    if (message._tag === "ToolEnded") tools.delete(message.id)
    if (stored === 0) return mirror.store(message)
    if (message._tag !== "ToolEnded" || !message.cutShort) stored--
    return Effect.void
  }

  const denied = (denial: MessageOf<"Denied">): void => {
    // No rule of the owner's would permit it, so a resume has no reason to run the call again.
    monitor.denied({ ...denial, allow: [] })
    const flags = CommandLine.display(
      denial.allow.flatMap((rule) => ["--allow", rule]),
      { format: "posix" },
    )
    if (flags) warn(`A worker denied ${denial.tool}. Workers have their own allowlist: start them with ${flags}`)
  }

  /** Takes in the oldest unread message, wholly or not at all. It gives the end of the current round, if that is it. */
  const hear = Effect.gen(function* () {
    const { post: number, author, message } = unread.pop()!
    if (message._tag === "Answered" && message.id === asked?.id) asked = undefined
    // Messages from a worker that has lost the job are ignored, except for its usage, which was paid for.
    if (message._tag === "Used") yield* charge(message)
    if (author < take) return undefined
    switch (message._tag) {
      case "RoundEnded":
        asked = undefined
        for (const why of message.lost ?? []) monitor.lostEdit?.(why)
        if (message.round !== round) break
        phase = isError(message.outcome) ? "failed" : "answered"
        return { outcome: message.outcome, isHistory: number <= history }
      case "Left":
        ;[phase, asked] = ["left", undefined]
        break
      case "Taken":
        endTools()
        ;[take, worker, asked, phase] = [author, message.worker, undefined, "working"]
        // This message is likely newer than the last check of the queue. If not, the next check corrects the state.
        if (sent.state === "queued") sent.state = "taken"
        showWait(undefined)
        monitor.alive()
        break
      case "Asked":
        asked = message
        break
      case "Settled":
      case "Kept":
      case "Edited":
      case "ToolStarted":
      case "ToolEnded":
        yield* step(message)
        break
      case "Said":
        if (stored === 0) monitor.said(message.text)
        break
      case "Warned":
        warn(message.text)
        break
      case "Denied":
        if (stored === 0) denied(message)
        break
      case "Waiting":
        if (number > history) monitor.waiting(message.reason, message.ms, message.throttled)
        break
      default:
    }
    return undefined
  }).pipe(Effect.uninterruptible)

  const answer = Effect.fnUntraced(function* ({ id, kind }: MessageOf<"Asked">) {
    if (kind !== "restart") yield* monitor.beforeTurn
    const prompt = kind === "restart" ? yield* mirror.restart : undefined
    const handover = kind === "handover" ? { job: yield* call.handOver, round } : undefined
    yield* post({ _tag: "Answered", id, prompt, handover })
    asked = undefined
  })

  const follow = Effect.gen(function* () {
    for (let isFenced = false; ;) {
      while (unread.length > 0) {
        const ended = yield* hear
        if (ended === undefined) continue
        const { outcome, isHistory } = ended
        yield* mirror.land()
        if (!isError(outcome)) return outcome
        if (isHistory && PASSING.includes(outcome.kind)) yield* advance(undefined)
        else return yield* failure(outcome.kind, `${outcome.message} (on ${worker})`, outcome)
      }
      if (isFenced) break
      const { state } = sent
      if (state === "over" || state === "lost") {
        // A frozen worker may wake up, and must not begin a write that the next job knows nothing of.
        yield* log.fence(sent.id)
        isFenced = true
      } else {
        // A question is answered only after the whole log is read, so that a ceiling cannot discard an answer later in it.
        if (asked) yield* answer(asked)
        showWait(sent.state === "queued" ? yield* call.explainWait : undefined)
        if (sent.state === state) yield* sent.wakeUp.await
      }
      yield* readOn
    }
    endTools()
    showWait(undefined)
    ;[phase, isGone] = ["left", true]
    return sent.state === "lost" ? yield* failure("crashed", "every worker that took the call was lost") : undefined
  })

  const hearOut = Effect.gen(function* () {
    const isWorking = (): boolean => phase === "working"
    while (isWorking()) yield* unread.length > 0 ? hear : Effect.andThen(sent.wakeUp.await, readOn)
  })

  /** Takes the job from a worker that is silent and may yet wake up, and reads the rest of its log. */
  const shutOut = Effect.gen(function* () {
    yield* Effect.andThen(log.fence(sent.id), readOn)
    while (unread.length > 0) yield* hear
  })

  const cut = Effect.gen(function* () {
    if (phase === "working" && (take !== OWNER || sent.state === "taken")) {
      jobs.withdraw(sent)
      yield* briefly(hearOut)
      if (phase === "working") yield* briefly(shutOut)
    }
    // The edits of a stopped agent stay in its folder, as those of a local one do. The journal may be what has failed.
    if (!mirror.bookmark().wasTurnedDown) {
      yield* Effect.catch(mirror.land(briefly), ({ message }) =>
        Effect.sync(() => warn(`An agent was stopped on ${worker}, and ${message}`)),
      )
    }
    // An answer stays in the log until the journal has the call's result.
    if (phase === "left" || phase === "failed") yield* briefly(Effect.map(mirror.mark(), () => jobs.forget(sent)))
  })

  return {
    follow,
    advance,
    cut,
    expectsNews: () => take !== OWNER && sent.state !== "queued" && tools.size === 0,
    isGone: () => isGone,
  }
})
