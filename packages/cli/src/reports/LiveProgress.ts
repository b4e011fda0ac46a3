/** Shows a run on stderr as it goes: a live block on a terminal, and plain lines anywhere else. */
import { type RunEvent, RunState } from "@convoke/core/engine"
import { usageReport } from "@convoke/runtime"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { paintErr, sayAbove, warningLine } from "../terminal/Output.ts"
import { count, dollars, duration, fit, oneLine, plain, spinner, table, tokens } from "../terminal/Text.ts"

const FRAME_MS = 100
/** A frame counts every call, so a huge run gets fewer of them. */
const CALLS_PER_MS_OF_REST = 100

const BAR_WIDTH = 16
const MAX_PHASES = 8
const MAX_AGENTS = 8

const bar = (done: number, total: number): string =>
  "█".repeat(total === 0 ? 0 : Math.floor((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, "░")

const phaseRows = (state: RunState.RunState, agents: ReadonlyArray<RunState.CallState>): Array<string> => {
  const byPhase = Map.groupBy(agents, ({ phase }) => phase)
  const titles = [...(byPhase.has(undefined) ? [undefined] : []), ...state.phases]
  const newest = titles.findLastIndex((title) => byPhase.has(title))
  const from = Math.max(0, Math.min(newest - MAX_PHASES + 2, titles.length - MAX_PHASES))
  return table(
    titles.slice(from, from + MAX_PHASES).map((title) => {
      const { total, done, failed, reused } = RunState.tally(byPhase.get(title) ?? [])
      const usage = state.usageByPhase.get(title)
      const asides = [failed > 0 && `${failed} failed`, reused > 0 && `${reused} reused`].filter(Boolean)
      const counts = total === 0 ? [] : [`${done + failed}/${total}`, usage ? dollars(usageReport(usage).usd) : ""]
      return [oneLine(title ?? "Agents", 24), bar(done + failed, total), ...counts, asides.join(", ")]
    }),
  )
}

/** The live block: phases, agents at work and totals. Every line fits, as one that wraps could not be erased. */
const board = (state: RunState.RunState, now: number, columns: number, rows: number): Array<string> => {
  const agents = RunState.agentsOf(state)
  const { total, done, failed, running, waiting } = RunState.tally(agents)
  const { inputTokens, outputTokens, usd } = usageReport(state.usage)
  const ceiling = state.started?.limits.maxUsd
  const totals = [
    `${done + failed}/${total} agents`,
    `${running} running${waiting > 0 ? `, ${waiting} waiting` : ""}`,
    `${tokens(inputTokens + outputTokens)} tokens`,
    `${dollars(usd)}${ceiling === undefined ? "" : ` of $${ceiling}`}`,
    duration(now - (state.started?.at ?? now)),
  ]
  const atWork = agents.filter(({ status }) => status === "running" || status === "waiting").slice(0, MAX_AGENTS)
  const agentRows = atWork.map(({ label, status, detail, startedAt }) => [
    `  ${oneLine(label, Math.floor(columns / 2))}`,
    duration(now - (startedAt ?? now)),
    oneLine(status === "waiting" ? `waiting for ${detail}` : (detail ?? "")),
  ])
  const cut = (line: string): string => fit(line, columns - 1)
  return [
    "",
    ...phaseRows(state, agents).map(cut),
    ...table(agentRows).map((line) => paintErr("dim", cut(line))),
    paintErr("cyan", cut(`${spinner(now, 100)} ${totals.join(" · ")}`)),
  ].slice(-Math.max(1, rows - 1))
}

const finished = (call: RunState.CallState): string => {
  if (call.reused) return `reused  ${oneLine(call.label)}`
  const { outputTokens, usd } = usageReport(call.usage)
  const facts = [duration(call.endedAt! - (call.startedAt ?? call.endedAt!))]
  if (call.kind === "agent") facts.push(`${tokens(outputTokens)} out`, dollars(usd))
  if (call.repairs > 0) facts.push(count(call.repairs, "repair"))
  if (call.retries > 0) facts.push(`${call.retries + 1} tries`)
  return `done    ${oneLine(call.label)} (${facts.join(", ")})`
}

/** What to keep on the screen about an event. `routine` adds what a live view shows in its own way. */
const lineFor = (event: RunEvent, state: RunState.RunState, routine: boolean): string | undefined => {
  const call = "call" in event && event.call !== undefined ? state.calls.get(event.call) : undefined
  switch (event._tag) {
    case "Noted": {
      const text = event.site ? `${event.site}: ${event.text}` : event.text
      if (event.level === "warning") return warningLine(text)
      // A retry may yet make up for a failed call, so only the summary can call it a problem. A replayed one is no news.
      if (call?.status === "failed") return call.reused ? undefined : `${paintErr("red", "failed ")} ${plain(text)}`
      return `${event.level === "log" ? paintErr("dim", "log    ") : paintErr("red", "problem")} ${plain(text)}`
    }
    case "CallRecovered":
      return call && !call.reused ? `retried ${oneLine(call.label)} (call ${call.id}) with success` : undefined
    case "AttemptHalting":
      return paintErr("yellow", plain(event.reason))
    case "BatchAccepted": {
      const batch = state.batches.open.get(event.batch)
      return (
        batch && `batch   ${oneLine(event.id)}: ${count(batch.turns.size, "turn")} sent to ${oneLine(batch.backend)}`
      )
    }
    case "PhaseStarted":
      return routine ? `phase   ${oneLine(event.title)}` : undefined
    case "CallFinished":
      return routine && call?.status === "done" && call.kind !== "timer" ? finished(call) : undefined
    case "TryFailed":
      return routine && call ? `error   ${oneLine(call.label)}: ${oneLine(event.message, 200)}` : undefined
    case "CallWaiting":
      if (routine && call?.kind === "ask")
        return `asks    ${oneLine(call.label, 200)} (call ${call.id}; see convoke answer --help)`
      if (!routine || !call || event.until === undefined) return undefined
      return `waiting ${oneLine(call.label)}: ${duration(event.until - event.at)} for ${oneLine(event.reason)}`
    default:
      return undefined
  }
}

export interface Progress {
  readonly onEvent: (event: RunEvent) => void
  /** Whether any call has waited for a person. Until one has, a huge run need not be searched for questions. */
  readonly hasAsked: () => boolean
  /** Stops drawing while an Effect, such as a prompt, uses the terminal. */
  readonly hold: <A, E, R>(effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
  /** Draws until the scope closes, and then clears the live block away. */
  readonly follow: (state: RunState.RunState) => Effect.Effect<void, never, Scope.Scope>
}

export const make = (): Progress => {
  const { stderr } = process
  const isLive = stderr.isTTY && process.env.TERM !== "dumb"
  let state: RunState.RunState | undefined
  const pending: Array<string> = []
  let held = false
  let asked = false

  const draw = (block: ReadonlyArray<string>): void => {
    if (!held) sayAbove(pending.splice(0), block)
  }

  return {
    hasAsked: () => asked,
    hold: (effect) =>
      Effect.acquireUseRelease(
        Effect.sync(() => (draw([]), (held = true))),
        () => effect,
        () => Effect.sync(() => void (held = false)),
      ),
    onEvent: (event) => {
      asked ||= event._tag === "CallRequested" && event.kind === "ask"
      const line = state && lineFor(event, state, !isLive && !state.started?.dryRun)
      if (line === undefined) return
      if (pending.length === 0 && !isLive) queueMicrotask(() => draw([]))
      pending.push(line)
    },
    follow: Effect.fnUntraced(function* (followed) {
      state = followed
      yield* Effect.addFinalizer(() => Effect.sync(() => draw([])))
      if (!isLive) return
      yield* Effect.suspend(() => Effect.sleep(FRAME_MS + followed.calls.size / CALLS_PER_MS_OF_REST)).pipe(
        Effect.map(() => draw(board(followed, Date.now(), stderr.columns || 80, stderr.rows || 24))),
        Effect.forever,
        Effect.forkScoped,
      )
    }),
  }
}
