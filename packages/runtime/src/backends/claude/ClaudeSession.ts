/**
 * One CLI process, which holds one conversation. The CLI waits for us before each tool and each further model request,
 * so permissions, the journal and ceilings act before the fact. Events are handled by whoever waits for the turn.
 */
import type { AgentRequest, BackendError, Media, Monitor, Reply } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { JsonLines } from "../../process/JsonLines.ts"
import type { SpawnFailed } from "../../process/Spawn.ts"
import { failure, outOfTurns } from "../kit/Failures.ts"
import { requireNeededTools } from "../kit/NeededTools.ts"
import type { Session } from "../kit/Sessions.ts"
import { blocksOf, textOf } from "../kit/StoredSession.ts"
import { ANSWER_TOOL, CARRY_ON, standsAlone } from "../kit/SystemPrompt.ts"
import type { Warming } from "../kit/Warming.ts"
import type { Opening } from "./ClaudeConversation.ts"
import type { Gate } from "./ClaudeGate.ts"
import type { ClaudeLaunch } from "./ClaudeLaunch.ts"
import * as Protocol from "./ClaudeProtocol.ts"
import { ownName, SERVER, serveCustomTools } from "./CustomTools.ts"
import { makeMeter } from "./Meter.ts"
import type { Overage } from "./Overage.ts"
import type { SessionFiles } from "./SessionFiles.ts"
import { ownMessage } from "./SessionLog.ts"
import { apiErrorKind, died, outcome, timing, type TurnSignals } from "./TurnEnding.ts"

/** All that one agent works with. */
interface Agent {
  readonly request: AgentRequest
  readonly monitor: Monitor
  readonly launch: ClaudeLaunch
  readonly gate: Gate
  readonly overage: Overage
  readonly files: SessionFiles
  /** Gives a process that was started by `launch`, perhaps ahead of need. */
  readonly start: Effect.Effect<JsonLines<Protocol.Event>, SpawnFailed, Scope.Scope>
  readonly awaitCache: ReturnType<Warming>
}

/** What is known of the turn under way. */
interface Turn {
  readonly signals: TurnSignals
  /** Why we told the CLI to stop. */
  stopped?: BackendError
  /** Earlier parts of an answer that the CLI had the model resume. Its result has only the last part. */
  before: string
  /** The text of the latest reply, and why it ended, if it has. */
  text: string
  stopReason?: string | null | undefined
  answered?: boolean
}

type UserEvent = Extract<Protocol.Event, { type: "user" }>

const UNGUARDED = `Claude Code did not run the hooks through which Convoke enforces permissions. Update it, and check \
that no managed setting turns hooks off.`
/** How long the CLI has to confirm an interruption. */
const STOP_MS = 2000

/** Starts the CLI. Closing the scope ends it. */
export const startSession = Effect.fnUntraced(function* (
  { request, monitor, launch, gate, overage, files, start, awaitCache }: Agent,
  { log, resumption, ...opening }: Opening,
): Effect.fn.Return<Session, BackendError, Scope.Scope> {
  const meter = makeMeter(monitor)
  const calls = new Map<string, Protocol.ToolCall>()
  yield* Effect.addFinalizer(() => {
    gate.endAll()
    for (const { tool_use_id, tool_name } of calls.values())
      if (tool_name !== ANSWER_TOOL) monitor.toolEnded(tool_use_id, "Interrupted.", true, { cutShort: true })
    return Effect.andThen(meter.flush, log.save)
  })
  const cli = yield* Effect.mapError(start, ({ message, code }) =>
    failure(code === "ENOENT" || code === "E2BIG" ? "rejected" : "crashed", message),
  )
  yield* cli.send(
    Protocol.initialize({
      ...(standsAlone(request) ? { systemPrompt: [launch.system] } : { appendSystemPrompt: launch.system }),
      jsonSchema: launch.schema,
      sdkMcpServers: request.customTools && [SERVER],
    }),
  )
  const begun = yield* awaitCache

  const structured = request.schema !== undefined
  let guarded = false
  let paid = false
  let busy = false
  /** Whether the conversation ends with words that await the model, so that its request can simply be repeated. */
  let repeatable = true
  /** Whether the CLI has been told to stop. What it then says of its tools is untrue: that the user rejected them. */
  let isAbandoned = false
  let sessionFile: string | null | undefined
  let { turnsLeft } = opening

  const flushText = (turn: Turn): void => {
    if (turn.text !== "") monitor.said(turn.text)
    turn.text = ""
  }

  const onHook = Effect.fnUntraced(function* (turn: Turn, given: Protocol.Hook): Effect.fn.Return<Schema.JsonObject> {
    const hook = "tool_name" in given ? { ...given, tool_name: ownName(request, given.tool_name) } : given
    if (!guarded && hook.transcript_path) files.track((sessionFile = hook.transcript_path))
    guarded = true
    if (hook.hook_event_name === "PreToolUse") {
      flushText(turn)
      if (turn.stopped) return Protocol.verdict({ whyNot: turn.stopped.message })
      calls.set(hook.tool_use_id, hook)
      yield* log.save
      return Protocol.verdict(hook.tool_name === ANSWER_TOOL ? {} : yield* gate.start(hook))
    }
    if ("tool_use_id" in hook) return Protocol.addendum(hook, yield* gate.after(hook))
    if (hook.hook_event_name === "UserPromptSubmit" || turn.answered) return {}
    if (--turnsLeft <= 0) turn.stopped ??= outOfTurns(request)
    turn.stopped ??= yield* Effect.match(Effect.andThen(overage.check, monitor.beforeTurn), {
      onFailure: (error) => error,
      onSuccess: () => undefined,
    })
    return turn.stopped ? { continue: false } : {}
  })

  const onUser = Effect.fnUntraced(function* (turn: Turn, event: UserEvent): Effect.fn.Return<void> {
    log.addMessage(event)
    const results = blocksOf(event).filter((block) => block.type === "tool_result")
    const cut = results.length === 0 && (turn.stopReason === undefined || turn.stopReason === "max_tokens")
    turn.before = cut ? turn.before + turn.text : ""
    flushText(turn)
    // Another turn would not have the first part of a cut answer, so it must ask for the whole.
    repeatable = !cut
    for (const { tool_use_id, content, is_error } of results) {
      turn.signals.refused = false
      const call = calls.get(tool_use_id ?? "")
      calls.delete(tool_use_id ?? "")
      const memo = gate.end(tool_use_id ?? "", !is_error)
      if (call?.tool_name === ANSWER_TOOL) turn.answered ||= !is_error
      else if (call) monitor.toolEnded(call.tool_use_id, textOf(content), is_error === true, memo && { memo })
      if (call?.tool_name === "WebSearch" && Protocol.isSearchOutput(event.tool_use_result))
        yield* meter.searched(event.tool_use_result.searchCount)
    }
    yield* log.save
  })

  const onRetry = ({ signals }: Turn, notice: Protocol.Notice): Effect.Effect<void, BackendError> => {
    const resetsAt = notice.usage_limit?.resets_at
    if (resetsAt) signals.spent = { resetsAt: resetsAt * 1000 }
    signals.error = notice.error
    signals.retryAfterMs = notice.retry_delay_ms ?? undefined
    const kind = apiErrorKind(signals, notice.error_status)
    const reason = notice.error_status ? `HTTP ${notice.error_status} (${notice.error})` : "a broken connection"
    // If no paid work would be lost, the engine does the waiting, and can give the agent's slot to another meanwhile.
    if (kind === "quota" || (kind === "busy" && !paid)) return Effect.fail(failure(kind, reason, timing(signals)))
    // The CLI has nothing to say until its own wait is over.
    return isAbandoned ? Effect.void : monitor.rest(reason, signals.retryAfterMs ?? 0, kind === "busy")
  }

  const onNotice = (turn: Turn, notice: Protocol.Notice): Effect.Effect<void, BackendError> => {
    if (notice.subtype === "api_retry") return Effect.andThen(meter.flush, () => onRetry(turn, notice))
    if (notice.subtype === "model_fallback")
      return Effect.fail(failure("rejected", `Claude Code cannot use the model ${notice.original_model}.`))
    if (notice.subtype === "init" && structured && notice.tools?.includes(ANSWER_TOOL) === false)
      return Effect.fail(failure("rejected", "Claude Code does not take this schema. Check its $refs and patterns."))
    // A server that is still starting has yet to list its tools.
    if (notice.subtype === "init" && notice.tools && !notice.mcp_servers?.some(({ status }) => status === "pending"))
      return requireNeededTools(request, notice.tools)
    // The CLI's own deny rules apply on top of ours, and no `--allow` lifts them.
    const call = notice.subtype === "permission_denied" ? calls.get(notice.tool_use_id ?? "") : undefined
    return call
      ? Effect.sync(() => monitor.denied({ tool: call.tool_name, input: call.tool_input, allow: [] }))
      : Effect.void
  }

  /** A failure here leaves the CLI in mid-turn, and so unusable. */
  const handle = (turn: Turn, event: Exclude<Protocol.Event, Protocol.Result>): Effect.Effect<void, BackendError> => {
    switch (event.type) {
      case "stream_event": {
        const { type, delta } = event.event
        if (type === "message_start") begun()
        if (delta?.text) monitor.streamed?.(delta.text)
        if (type === "message_start") turn.stopReason = undefined
        if (type === "message_delta") turn.stopReason = delta?.stop_reason
        turn.signals.refused ||= turn.stopReason === "refusal"
        return guarded ? meter.observe(event.event) : Effect.fail(failure("rejected", UNGUARDED))
      }
      case "assistant":
        turn.signals.error = event.error
        if (event.error) return Effect.void
        if (!isAbandoned) log.addMessage(event)
        paid = true
        repeatable = false
        turn.text += textOf(event.message.content)
        return guarded ? Effect.void : Effect.fail(failure("rejected", UNGUARDED))
      case "user":
        return isAbandoned ? Effect.void : onUser(turn, event)
      case "transcript_mirror":
        if (!isAbandoned && event.filePath === (sessionFile ?? event.filePath)) log.addLines(event.entries)
        return Effect.void
      case "control_request": {
        const { request_id: id, request: asked } = event
        const respond = (response: object): Effect.Effect<void> => cli.send(Protocol.reply(id, response))
        if (asked.input !== undefined) return Effect.flatMap(onHook(turn, asked.input), respond)
        if (asked.subtype !== "mcp_message") return cli.send(Protocol.refusal(id))
        const served = serveCustomTools(request, asked.message, guarded ? turn.stopped?.message : UNGUARDED)
        return Effect.flatMap(served, (mcp_response) => respond({ mcp_response }))
      }
      case "rate_limit_event": {
        const { status, resetsAt, isUsingOverage } = event.rate_limit_info
        overage.observe(event.rate_limit_info)
        const spent = status === "rejected" && !isUsingOverage
        turn.signals.spent = spent ? { resetsAt: resetsAt ? resetsAt * 1000 : undefined } : undefined
        return Effect.void
      }
      case "system":
        return onNotice(turn, event)
    }
  }

  const untilResult = Effect.fnUntraced(function* (turn: Turn): Effect.fn.Return<Protocol.Result, BackendError> {
    while (true) {
      const event = yield* Effect.mapError(cli.receive, (exited) => died(exited, guarded))
      monitor.alive()
      if (event.type !== "result") {
        yield* handle(turn, event)
        continue
      }
      busy = false
      yield* meter.reconcile(event)
      return event
    }
  })

  /** Stops the spending now, and gives the CLI a moment to report what it has spent. */
  const stop = Effect.fnUntraced(function* (turn: Turn): Effect.fn.Return<void> {
    isAbandoned = true
    if (!busy || !paid) return
    turn.stopped = failure("crashed", "The agent was interrupted.")
    yield* cli.send(Protocol.interrupt)
    yield* Effect.ignore(Effect.timeout(untilResult(turn), STOP_MS))
  })

  const turn = Effect.fnUntraced(function* (
    text: string | undefined,
    media?: ReadonlyArray<Media>,
  ): Effect.fn.Return<Reply | undefined, BackendError> {
    yield* overage.check
    const current: Turn = { signals: {}, before: "", text: "" }
    const message = ownMessage(text === undefined ? (repeatable ? [] : CARRY_ON) : Protocol.contentOf(text, media))
    log.addMessage(message, true)
    busy = repeatable = true
    yield* cli.send(Protocol.userMessage(message))
    return yield* untilResult(current).pipe(
      Effect.onInterrupt(() => stop(current)),
      Effect.flatMap((result): Effect.Effect<Reply | undefined, BackendError> => {
        if (current.stopped) return Effect.fail(current.stopped)
        // The CLI could not read the session, and so never took the prompt.
        if (resumption && !guarded && !current.signals.error) return Effect.undefined
        const joined = (reply: Reply): Reply => ({ ...reply, text: current.before + reply.text })
        return Effect.map(outcome(result, current.signals, structured), joined)
      }),
      Effect.onError(() =>
        Effect.andThen(
          Effect.sync(() => flushText(current)),
          log.save,
        ),
      ),
    )
  })

  // A process reports paid credits only when they begin, so one that has met them is not kept.
  const settle = Effect.map(Effect.isSuccess(overage.check), (isFree) => isFree && paid && !busy && !isAbandoned)
  return { firstTurn: turn(opening.text, opening.media), nextTurn: turn, settle }
})
