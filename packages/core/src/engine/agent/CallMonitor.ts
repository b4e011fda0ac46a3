/** The `Monitor` of one agent call: it journals what the agent does, charges for it, and notices a stall. */
import * as Effect from "effect/Effect"
import type { BackendError, Denial, Monitor, ToolUse, Turns } from "../../ports/Backend.ts"
import { clip, clipFields } from "../../run/Readable.ts"
import { billed, type PriceOf } from "../admission/Billing.ts"
import type { Reservation } from "../admission/Ledger.ts"
import type { Pace } from "../admission/Pacer.ts"
import type { Throttle } from "../admission/Throttle.ts"
import type { LiveCall } from "../calls/Operation.ts"
import type { Questions } from "../calls/Questions.ts"
import type { Recorder } from "../replay/Recorder.ts"
import type { CallWatch } from "../replay/Watcher.ts"
import type { CallTimeout } from "./CallTimeout.ts"
import type { Stall } from "./Recovery.ts"
import type { TextStream } from "./TextStream.ts"
import * as TurnKeeper from "./TurnKeeper.ts"

const KEPT_TEXT_LENGTH = 100_000

/** What the monitors of an attempt share. */
export interface MonitorServices {
  readonly recorder: Recorder
  readonly questions: Questions
  readonly now: () => number
  readonly price: PriceOf
}

interface MonitoredCall extends Pick<Monitor, "willWrite" | "lostEdit">, Pick<Turns, "earlier" | "restart"> {
  readonly deadline: CallTimeout
  readonly pace: Pace
  readonly watch: CallWatch | undefined
  /** No write can happen before `toolStarted` has returned. */
  readonly announcesWrites: boolean
  readonly words: TextStream
  readonly live: LiveCall
  readonly folder: string
  readonly reservation: Reservation
  readonly throttle: Throttle
  readonly beforeTurn: Effect.Effect<void, BackendError>
}

export interface CallMonitor {
  readonly monitor: Monitor
  /** Shows a wait that is no stall, uses up no `timeoutMs` and holds up no halt. With `aside`, no agent waits for this one. */
  readonly waitFor: <A, E>(
    reason: string,
    wait: Effect.Effect<A, E>,
    options?: { readonly aside: true },
  ) => Effect.Effect<A, E>
  /** Fails once the agent has been silent for that long. */
  readonly stalled: (limitMs: number) => Effect.Effect<never, Stall>
}

export const make = (
  { recorder, questions, now, price }: MonitorServices,
  {
    live,
    folder,
    reservation,
    throttle,
    beforeTurn,
    willWrite,
    lostEdit,
    earlier,
    restart,
    deadline,
    pace,
    watch,
    announcesWrites,
    words,
  }: MonitoredCall,
): CallMonitor => {
  const { call } = live
  const tools = new Set<string>()
  let waits = 0
  let silentSince = 0
  const note: Recorder["record"] = (event) => (silentSince = recorder.record(event))
  const alive = (): void => void (silentSince = now())
  const clipped = ({ tool, input, allow }: Denial): Denial => ({
    tool,
    input: clipFields(input, KEPT_TEXT_LENGTH),
    allow,
  })

  const keeper = TurnKeeper.make(recorder, call, earlier)
  /** A wait that is not the agent's doing is no stall, and no part of its running time. */
  const offTheClock = <A, E>(wait: Effect.Effect<A, E>): Effect.Effect<A, E> =>
    Effect.acquireUseRelease(
      Effect.sync(() => (waits++, deadline.hold())),
      () => wait,
      (release) => Effect.sync(() => (waits--, alive(), release())),
    )
  /** While an agent waits for something other than the `Pacer`, no other agent waits for it. */
  const aside = <A, E>(wait: Effect.Effect<A, E>): Effect.Effect<A, E> =>
    Effect.acquireUseRelease(Effect.sync(pace.standAside), () => offTheClock(wait), Effect.sync)
  const waitFor: CallMonitor["waitFor"] = (reason, wait, options) =>
    Effect.suspend(() => {
      note({ _tag: "CallWaiting", call, reason })
      const waited = (options?.aside ? aside : offTheClock)(live.idle(wait))
      return Effect.tap(waited, () => Effect.sync(() => note({ _tag: "CallContinued", call })))
    })
  let onLeavingQueue: ReadonlyArray<() => void> = []
  const setQueued = (isQueued: boolean): void => {
    for (const release of onLeavingQueue) release()
    onLeavingQueue = isQueued ? [deadline.hold(), pace.standAside()] : []
  }

  const keep: Turns["keep"] = (entry) =>
    Effect.map(keeper.keep(entry), () => {
      if (entry._tag === "Reply" && !entry.final) words.whole(entry.text)
      alive()
    })

  const recordStart = (use: ToolUse): void => {
    keeper.toolStarted(use)
    if (use.writes) live.markWrite()
  }
  /** The writes that wait for a survey of the files. One that is stopped there has not begun, and so may run later. */
  const unbegun = new Set<string>()
  const afterSurvey = (use: ToolUse, surveyed: Effect.Effect<void>): Effect.Effect<void> => {
    unbegun.add(use.id)
    return Effect.flatMap(surveyed, () => {
      unbegun.delete(use.id)
      recordStart(use)
      return recorder.stored
    })
  }

  const monitor: Monitor = {
    turns: { earlier, restart, keep },
    streamed: words.piece,
    alive,
    beforeTurn,
    willWrite,
    lostEdit,
    used: (model, tokens, reported) =>
      Effect.sync(() => {
        const bill = billed(price, { model, tokens }, { reported })
        if (bill === undefined) return
        live.spent(bill.usage)
        note({ _tag: "TokensUsed", call, ...bill })
        reservation.use(bill.usage)
      }),
    said: (text) => {
      words.whole(text)
      note({ _tag: "AgentSaid", call, text: clip(text, KEPT_TEXT_LENGTH) })
    },
    toolStarted: (use) =>
      Effect.suspend(() => {
        tools.add(use.id)
        alive()
        // A request for a tool shows that the backend is answering, even if the call is far from done.
        throttle.succeeded(silentSince)
        const watched = watch?.started(use) ?? Effect.void
        if (use.writes && announcesWrites && !use.inCopy) return afterSurvey(use, watched)
        recordStart(use)
        return use.writes ? Effect.andThen(watched, recorder.stored) : watched
      }),
    toolEnded: (id, output, failed, ending) => {
      tools.delete(id)
      if (!unbegun.delete(id)) keeper.toolEnded(id, output, failed, ending)
      watch?.ended(id)
      alive()
    },
    mayUse: (denial) => aside(Effect.suspend(() => questions.permission(live, clipped(denial)))),
    denied: (denial) => note({ _tag: "ToolDenied", call, ...clipped(denial), folder }),
    waiting: (reason, ms, throttled) => {
      const at = now()
      silentSince = at + ms
      if (throttled) throttle.narrow(at, ms)
      recorder.record({ _tag: "CallWaiting", call, reason, until: at + ms })
    },
    queued: (reason) => {
      setQueued(reason !== undefined)
      note(reason === undefined ? { _tag: "CallContinued", call } : { _tag: "CallWaiting", call, reason })
    },
    rest: (reason, ms, throttled = false) =>
      Effect.suspend(() => (monitor.waiting(reason, ms, throttled), aside(live.idle(Effect.sleep(ms))))),
  }

  const untilSilent = (limitMs: number): Effect.Effect<never, Stall> =>
    Effect.suspend(() => {
      const left = tools.size + waits > 0 ? limitMs : silentSince + limitMs - now()
      if (left > 0) return Effect.andThen(Effect.sleep(left), untilSilent(limitMs))
      return Effect.fail<Stall>({ kind: "stalled", message: `no sign of life for ${limitMs / 1000} s` })
    })
  const stalled: CallMonitor["stalled"] = (limitMs) =>
    Effect.sync(() => (tools.clear(), alive())).pipe(
      Effect.andThen(untilSilent(limitMs)),
      Effect.ensuring(Effect.sync(() => setQueued(false))),
    )
  return { monitor, waitFor, stalled }
}
