/**
 * What the charts need beyond a run's state: when each call worked, waited and was tried again. Times here are on the
 * run's own clock, which starts at 0 and stands still between attempts, so a resume a day later leaves no gap.
 */
import { type EventOf, type RunEvent, RunState } from "@convoke/core/engine"

/**
 * A stretch of one call's life. It has no end while it lasts. A `lost` one is a try that gave no result, and a `refused`
 * one led to a failure with no try, as when the budget is spent.
 */
export interface Span {
  readonly call: number
  readonly attempt: number
  readonly lane: number
  readonly from: number
  to: number | undefined
  kind: "work" | "wait" | "lost" | "refused"
}

/** The calls of one phase, packed into as few lanes as will hold them. */
export interface Band {
  readonly title: string
  readonly spans: Array<Span>
  readonly busy: Array<boolean>
}

/** A moment when several calls had all ended, and only then did the workflow ask for more. */
interface Barrier {
  readonly at: number
  /** The call that was the last one still running, and since when. */
  readonly call: number
  readonly aloneFrom: number
}

/** A run's state, and how it came about. */
export interface History {
  readonly state: RunState.RunState
  readonly bands: Map<string, Band>
  readonly barriers: Array<Barrier>
  readonly attempts: Array<{ readonly from: number; readonly maxUsd: number | undefined; reused: number }>
  readonly spend: Array<readonly [at: number, usd: number]>
  /** The number of events of each call, by which an open transcript knows that it is behind. */
  readonly revisions: Map<number, number>
  /** The latest attempt in which each call ran live. */
  readonly ranIn: Map<number, number>
  /** The options of each question, which hold the schema of its answer. */
  readonly questions: Map<number, unknown>
  /** Wall time less the run's clock, in the latest attempt. */
  offset: number
  readonly open: Map<number, { readonly band: Band; readonly span: Span }>
  wave: Wave
}

/** The calls since the last barrier. */
interface Wave {
  readonly outstanding: Set<number>
  /** Each with its place in the order of first mention. */
  readonly phases: Map<string | undefined, number>
  alone?: Omit<Barrier, "at">
  last?: { readonly at: number; readonly phase: string | undefined }
}

const MAX_BANDS = 24

const newWave = (): Wave => ({ outstanding: new Set(), phases: new Map() })

/** A run with no events. */
export const empty = (): History => ({
  state: RunState.empty(),
  bands: new Map(),
  barriers: [],
  attempts: [],
  spend: [],
  revisions: new Map(),
  ranIn: new Map(),
  questions: new Map(),
  offset: 0,
  open: new Map(),
  wave: newWave(),
})

const bandOf = ({ bands }: History, phase = "No phase"): Band => {
  const title = bands.has(phase) || bands.size < MAX_BANDS ? phase : "Later phases"
  if (!bands.has(title)) bands.set(title, { title, spans: [], busy: [] })
  return bands.get(title)!
}

const end = ({ open }: History, call: number, at: number, lost = false): void => {
  const current = open.get(call)
  if (!current) return
  current.span.to = at
  if (lost && current.span.kind === "work") current.span.kind = "lost"
  current.band.busy[current.span.lane] = false
  open.delete(call)
}

const begin = (history: History, call: RunState.CallState, at: number, kind: Span["kind"], lost = false): void => {
  const band = history.open.get(call.id)?.band ?? bandOf(history, call.phase)
  const free = history.open.get(call.id)?.span.lane ?? band.busy.indexOf(false)
  end(history, call.id, at, lost)
  const lane = free < 0 ? band.busy.length : free
  const span: Span = { call: call.id, attempt: history.state.attempt, lane, from: at, to: undefined, kind }
  band.busy[lane] = true
  band.spans.push(span)
  history.open.set(call.id, { band, span })
}

const refuse = (history: History, call: RunState.CallState, at: number): void => {
  const wait = history.open.get(call.id)?.span
  if (wait) wait.kind = "refused"
  else begin(history, call, at, "refused")
}

const endAll = (history: History, at: number): void => {
  for (const call of history.open.keys()) end(history, call, at, true)
  history.wave = newWave()
}

const request = (history: History, { call, phase }: EventOf<"CallRequested">): void => {
  const { outstanding, phases, alone, last } = history.wave
  // A pipeline's last item, going on to a later phase that others have been through, belongs to the same wave.
  if (last && outstanding.size === 0 && (phases.get(phase) ?? -1) <= phases.get(last.phase)!) {
    if (alone) history.barriers.push({ ...alone, at: last.at })
    history.wave = newWave()
  }
  const { wave } = history
  wave.outstanding.add(call)
  if (!wave.phases.has(phase)) wave.phases.set(phase, wave.phases.size)
}

const settle = ({ wave }: History, { id, phase }: RunState.CallState, at: number): void => {
  if (!wave.outstanding.delete(id)) return
  wave.last = { at, phase }
  if (wave.outstanding.size === 1) wave.alone = { call: [...wave.outstanding][0]!, aloneFrom: at }
}

const advanceCall = (history: History, call: RunState.CallState, event: RunEvent, at: number): void => {
  const { open, spend, state } = history
  switch (event._tag) {
    case "CallRequested":
      if (event.kind === "ask") history.questions.set(call.id, event.options)
      history.ranIn.set(call.id, state.attempt)
      return request(history, event)
    case "AnswerTaken":
    case "CallReused":
      history.attempts.at(-1)!.reused++
      return
    case "TryStarted":
      return begin(history, call, at, "work", true)
    case "TryFailed":
      return begin(history, call, at, "wait", true)
    case "CallReset":
      return end(history, call.id, at, true)
    case "CallFinished":
      if (call.status === "failed" && call.startedAt === undefined) refuse(history, call, at)
      settle(history, call, at)
      return end(history, call.id, at)
    case "CallAbandoned":
      settle(history, call, at)
      return end(history, call.id, at, true)
    default: {
      if (event._tag === "TokensUsed") spend.push([at, state.usage.usd])
      const kind = open.get(call.id)?.span.kind
      if (call.status === "waiting" && kind !== "wait") begin(history, call, at, "wait")
      else if (call.status === "running" && kind === "wait") begin(history, call, at, "work")
    }
  }
}

/** Applies one event. */
export const advance = (history: History, event: RunEvent): void => {
  const { state } = history
  const before = state.lastEventAt - history.offset
  RunState.advance(state, event)
  if (event._tag === "AttemptStarted") {
    endAll(history, before)
    history.offset = event.at - before
    history.attempts.push({ from: before, maxUsd: event.limits.maxUsd, reused: 0 })
    history.spend.push([before, state.usage.usd])
  }
  const at = event.at - history.offset
  if (event._tag === "AttemptEnded") endAll(history, at)
  const call = "call" in event && event.call !== undefined ? state.calls.get(event.call) : undefined
  if (!call || call.kind === "timer") return
  history.revisions.set(call.id, (history.revisions.get(call.id) ?? 0) + 1)
  advanceCall(history, call, event, at)
}
