/**
 * A run as every view shows it: one fold of its events. It holds no prompts or answers, so it stays small. `advance`
 * updates its state in place, because a run can have a million calls, and it depends on nothing but the event.
 */
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import * as BatchState from "./BatchState.ts"
import type { Finding } from "./Finding.ts"
import { startsAfresh } from "./Look.ts"
import type { CallKind, Edits, EndStatus, EventOf, Note, RunEvent } from "./RunEvent.ts"
import type { Sample } from "./Sample.ts"
import * as Usage from "./Usage.ts"

/** `stopped` is a call that was abandoned, or cut short with its attempt. */
export type CallStatus = "queued" | "running" | "waiting" | "done" | "failed" | "stopped"

export interface CallState {
  readonly id: number
  readonly kind: CallKind
  /** How many calls lead up to this one. */
  readonly depth: number
  label: string
  phase: string | undefined
  status: CallStatus
  /** The latest attempt that asked for it. */
  attempt: number
  /** Whether that attempt took the call's result from the journal, of this run or another. */
  reused: boolean
  backend: string | undefined
  model: string | undefined
  /** Over all its tries. */
  usage: Usage.Usage
  /** What its latest answer cost, wherever that was paid for. */
  answerUsage: Usage.Usage
  /** Why it last had to run again, such as "src/cart.js changed". */
  outdated: string | undefined
  /** The run that paid for its answer, if that is another. */
  takenFrom: string | undefined
  /** Over all attempts. */
  tries: number
  /** The tries after the first, in the latest attempt that ran it. */
  retries: number
  repairs: number
  tools: number
  /** The tool in use, what it waits for, or why it failed. */
  detail: string | undefined
  /** The tool that it asks someone to permit. */
  asking: EventOf<"PermissionAsked"> | undefined
  denials: ReadonlyArray<EventOf<"ToolDenied">>
  /** Whether it has a worktree. */
  readonly isolated: boolean
  edits: Edits | undefined
  /** The edits of its tries that gave no answer, but for those that were killed. */
  unfinished: ReadonlyArray<Edits>
  /** The commits that this step lands. */
  readonly lands: ReadonlyArray<string> | undefined
  /** The call was denied a tool, but edits have since landed on its answer. Permitting the tool does not undo those. */
  builtOn: boolean
  /** The call failed, and the workflow itself tried it again with success. */
  recovered: boolean
  /** The workflow no longer wants the result. */
  abandoned: boolean
  /** As JSON: the answer that a person has left for this question, and the latest that the workflow turned down. */
  answerLeft: string | undefined
  answerRejected: string | undefined
  requestedAt: number
  /** When a wait is due to end. */
  until: number | undefined
  startedAt: number | undefined
  endedAt: number | undefined
}

export interface RunState {
  /** The latest attempt's opening event. */
  started: EventOf<"AttemptStarted"> | undefined
  attempt: number
  /** `running` until the journal says otherwise, whether or not its owner lives. */
  status: EndStatus | "running"
  endedAt: number | undefined
  lastEventAt: number
  /** How long the attempts before the latest took. */
  earlierMs: number
  /** Whether a person ended the latest attempt. */
  stopped: boolean
  /** Why nothing new starts. */
  halting: string | undefined
  /** Whether `halting` is a pause, which can be taken back until the attempt ends. */
  paused: boolean
  result: Schema.Json | undefined
  error: string | undefined
  /** What the latest attempt found, if it was a pilot and came to its end. */
  sample: Sample | undefined
  readonly calls: Map<number, CallState>
  /** The rules that a person has allowed for the whole run. */
  readonly allowed: Set<string>
  /** `phases`, `notes` and `findings` are of the latest attempt. Phases are in order of first mention. */
  phases: Set<string>
  notes: Array<Note>
  findings: Array<Finding>
  /** The outside changes that the latest attempt checked its answers against. */
  changedFiles: ReadonlyArray<string>
  /** Whether any call has changed a file of the project itself, in any attempt. */
  hasWritten: boolean
  /** The three usages are of the whole run. A fork's start from zero. */
  usage: Usage.Usage
  usageByModel: Map<string, Usage.Usage>
  usageByPhase: Map<string | undefined, Usage.Usage>
  /** How much more `usage` would otherwise have cost. */
  savings: Required<Usage.Savings>
  readonly batches: BatchState.BatchState
  /** The part of each phase's usage whose price is known. */
  pricedByPhase: Map<string | undefined, Usage.Usage>
}

/** A run with no events. */
export const empty = (): RunState => ({
  started: undefined,
  attempt: 0,
  status: "running",
  endedAt: undefined,
  lastEventAt: 0,
  earlierMs: 0,
  stopped: false,
  halting: undefined,
  paused: false,
  result: undefined,
  error: undefined,
  sample: undefined,
  calls: new Map(),
  allowed: new Set(),
  phases: new Set(),
  notes: [],
  findings: [],
  changedFiles: [],
  hasWritten: false,
  usage: Usage.zero,
  usageByModel: new Map(),
  usageByPhase: new Map(),
  savings: Usage.noSavings,
  batches: BatchState.empty(),
  pricedByPhase: new Map(),
})

const NONE: ReadonlyArray<never> = []

/** Whether a call has yet to end. */
export const isOpen = ({ status }: CallState): boolean =>
  status === "queued" || status === "running" || status === "waiting"

const stop = (call: CallState, at: number): void => {
  if (isOpen(call)) Object.assign(call, { status: "stopped", detail: undefined, asking: undefined, endedAt: at })
}

const charge = <Key>(totals: Map<Key, Usage.Usage>, key: Key, usage: Usage.Usage): unknown =>
  totals.set(key, Usage.add(totals.get(key) ?? Usage.zero, usage))

/** Applies one event. */
export const advance = (state: RunState, event: RunEvent): void => {
  BatchState.advance(state.batches, event)
  switch (event._tag) {
    case "AttemptStarted": {
      for (const call of state.calls.values()) stop(call, state.lastEventAt)
      const { calls, usage, usageByModel, usageByPhase, pricedByPhase, savings, attempt } = state
      const earlierMs = state.earlierMs + state.lastEventAt - (state.started?.at ?? state.lastEventAt)
      Object.assign(state, empty(), {
        calls,
        batches: state.batches,
        hasWritten: state.hasWritten,
        allowed: state.allowed,
        earlierMs,
        started: event,
        attempt: attempt + 1,
        phases: new Set(event.phases),
      })
      if (event.forkOf === undefined)
        Object.assign(state, { usage, usageByModel, usageByPhase, pricedByPhase, savings })
      break
    }
    case "AttemptHalting":
      state.halting = event.reason
      state.paused = event.paused === true
      break
    case "AttemptContinued":
      state.halting = undefined
      state.paused = false
      break
    case "AttemptEnded":
      for (const call of state.calls.values()) stop(call, event.at)
      Object.assign(state, { status: event.status, result: event.result, error: event.error, endedAt: event.at })
      state.sample = event.sample
      state.stopped = event.stopped === true
      break
    case "BatchAccepted": {
      const batch = state.batches.open.get(event.batch)
      for (const id of batch?.turns.keys() ?? []) {
        const call = state.calls.get(id)
        if (batch && call?.status === "waiting" && state.batches.awaited.get(id) === batch)
          call.detail = BatchState.nameOf(batch)
      }
      break
    }
    case "BatchOpened":
    case "BatchEnded":
    case "Acted":
      break
    case "PhaseStarted":
      state.phases.add(event.title)
      break
    case "Noted":
      state.notes.push(event)
      break
    case "FindingReported":
      state.findings.push(event.finding)
      break
    case "LooksChecked":
      state.changedFiles = event.changedFiles
      break
    case "FilesSurveyed":
      state.hasWritten ||= event.changes.some(({ by }) => by !== undefined)
      break
    case "CallRequested": {
      const earlier = state.calls.get(event.call)
      const kept = event.goesOn ? earlier : undefined
      if (event.phase !== undefined) state.phases.add(event.phase)
      state.calls.set(event.call, {
        id: event.call,
        kind: event.kind,
        depth: event.depth,
        label: event.label,
        phase: event.phase,
        status: "queued",
        attempt: state.attempt,
        reused: false,
        backend: undefined,
        model: undefined,
        usage: earlier?.usage ?? Usage.zero,
        answerUsage: kept?.answerUsage ?? Usage.zero,
        outdated: earlier?.outdated,
        takenFrom: undefined,
        tries: earlier?.tries ?? 0,
        retries: 0,
        repairs: kept?.repairs ?? 0,
        tools: kept?.tools ?? 0,
        detail: undefined,
        asking: undefined,
        denials: kept?.denials ?? NONE,
        isolated: Predicate.hasProperty(event.options, "isolation") && Boolean(event.options.isolation),
        edits: undefined,
        unfinished: earlier?.unfinished ?? NONE,
        lands: event.lands,
        builtOn: false,
        recovered: false,
        abandoned: false,
        answerLeft: undefined,
        answerRejected: earlier?.answerRejected,
        requestedAt: event.at,
        until: undefined,
        startedAt: undefined,
        endedAt: undefined,
      })
      break
    }
    default: {
      const call = state.calls.get(event.call)
      if (call) advanceCall(state, call, event)
    }
  }
  state.lastEventAt = event.at
}

/** An isolated agent counts only if its own edits are among those that landed. */
const markBuiltOn = (state: RunState, landed: ReadonlySet<string | undefined>): void => {
  for (const call of state.calls.values())
    if (call.denials.length > 0 && call.status === "done" && (!call.isolated || landed.has(call.edits?.commit)))
      call.builtOn = true
}

/** A failure that was made up for stays in sight, as a warning. */
const excuse = ({ notes }: RunState, call: number): void => {
  const at = notes.findLastIndex((note) => note.call === call && note.level === "problem")
  if (at >= 0) notes[at] = { ...notes[at]!, level: "warning", text: `${notes[at]!.text} (A retry succeeded.)` }
}

const startOver = (call: CallState): void => void Object.assign(call, { repairs: 0, tools: 0, denials: NONE })

type CallEvent = Exclude<Extract<RunEvent, { readonly call: number }>, EventOf<"CallRequested">>

const advanceCall = (state: RunState, call: CallState, event: CallEvent): void => {
  switch (event._tag) {
    case "CallReused":
      call.label = event.label
      call.phase = event.phase
      call.attempt = state.attempt
      call.reused = true
      call.recovered = false
      if (event.phase !== undefined) state.phases.add(event.phase)
      return
    case "TryStarted":
      call.status = "running"
      call.backend = event.backend
      call.model = event.model
      call.detail = undefined
      call.asking = undefined
      if (call.startedAt !== undefined) call.retries++
      call.startedAt ??= event.at
      call.tries++
      return
    case "CallWaiting":
      if (isOpen(call)) Object.assign(call, { status: "waiting", detail: event.reason, until: event.until })
      return
    case "CallContinued":
      if (call.status === "waiting") Object.assign(call, { status: "running", detail: undefined })
      return
    case "AnswerRejected":
      call.repairs++
      call.answerRejected = JSON.stringify(event.value)
      return
    case "AnswerLeft":
      // A shared page leaves the value out.
      call.answerLeft = JSON.stringify(event.value ?? null)
      return
    case "ToolStarted":
      call.tools++
      call.detail = event.tool
      return
    case "ToolEnded":
      call.detail = undefined
      return
    case "ToolDenied":
      call.denials = [...call.denials, event]
      return
    case "PermissionAsked":
      Object.assign(call, { status: "waiting", detail: "a person", until: undefined, asking: event })
      return
    case "PermissionDecided":
      for (const rule of event.forRun ?? NONE) state.allowed.add(rule)
      if (call.status === "waiting") Object.assign(call, { status: "running", detail: undefined })
      call.asking = undefined
      return
    case "TokensUsed":
      if (call.status === "waiting") Object.assign(call, { status: "running", detail: undefined })
      call.model = event.model
      call.usage = Usage.add(call.usage, event.usage)
      call.answerUsage = Usage.add(call.answerUsage, event.usage)
      state.usage = Usage.add(state.usage, event.usage)
      if (event.saved) state.savings = Usage.addSavings(state.savings, event.saved)
      charge(state.usageByModel, event.model, event.usage)
      charge(state.usageByPhase, call.phase, event.usage)
      if (!event.usage.unpriced) charge(state.pricedByPhase, call.phase, event.usage)
      return
    case "CallFinished":
      call.status = event.outcome._tag === "Failed" ? "failed" : "done"
      call.detail = event.outcome._tag === "Failed" ? event.outcome.failure.message : undefined
      call.edits = event.outcome._tag === "Succeeded" ? event.outcome.edits : undefined
      call.asking = undefined
      call.endedAt = event.at
      if (call.lands && call.status === "done") markBuiltOn(state, new Set(call.lands))
      return
    case "EditsShelved":
      call.unfinished = [...call.unfinished, event.edits]
      return
    case "CallRecovered":
      call.recovered = true
      return excuse(state, call.id)
    case "CallAbandoned":
      call.abandoned = true
      return stop(call, event.at)
    case "CallOutdated":
      call.outdated = event.reason
      return startsAfresh(event) ? startOver(call) : undefined
    case "AnswerTaken":
      call.reused = true
      call.answerUsage = event.usage
      call.takenFrom = event.from === undefined ? event.origin?.run : state.calls.get(event.from)?.takenFrom
      return
    case "CallReset":
      call.outdated = undefined
      call.answerUsage = Usage.zero
      if (isOpen(call)) Object.assign(call, { status: "queued", detail: undefined, asking: undefined })
      return startOver(call)
    case "AgentRestarted":
      return startOver(call)
    case "TryFailed":
      call.asking = undefined
      return
    case "Looked":
    case "SawMore":
    case "AnswerOffered":
    case "AgentReplied":
    case "StateKept":
    case "TurnBatched":
    case "AgentSaid":
  }
}

/** The state after these events. */
export const fold = (events: Iterable<RunEvent>): RunState => {
  const state = empty()
  for (const event of events) advance(state, event)
  return state
}
