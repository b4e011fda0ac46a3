/**
 * The one way that every call goes: replay lookup, slot, work, commit, delivery. Agents, steps, questions and timers
 * differ only in their `Operation`. This is callback code, because requests and deliveries must keep one exact order.
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type { Scheduler } from "effect/Scheduler"
import { type EventOf, failed, type Note, type Outcome } from "../../run/RunEvent.ts"
import * as Usage from "../../run/Usage.ts"
import type { Delivery, Site } from "../../workflow/Engine.ts"
import type { Budget } from "../admission/Ledger.ts"
import { type Diverged, Divergence } from "../replay/Divergence.ts"
import type { FileCheck } from "../replay/FileCheck.ts"
import type { CallRecord, History, Recorded } from "../replay/History.ts"
import { Matcher } from "../replay/Matcher.ts"
import * as Outdated from "../replay/Outdated.ts"
import type { Recorder } from "../replay/Recorder.ts"
import { Sequencer } from "../replay/Sequencer.ts"
import type { Trail } from "../replay/Trail.ts"
import { Heap } from "../shared/Heap.ts"
import { Halt, type LiveCall, type Operation } from "./Operation.ts"
import { type Plan, planOf } from "./Plan.ts"
import { SlotLine } from "./SlotLine.ts"
import type { Ticket } from "./Ticket.ts"

export interface Options {
  readonly history: History
  readonly recorder: Recorder
  readonly concurrency: number
  /** Whether a call gives up its slot while it is idle. */
  readonly lendsSlots: boolean
  /** The run's own. */
  readonly budgets: ReadonlyArray<Budget>
  readonly keepCache: boolean
  readonly trail: Trail
  readonly version: string | undefined
  readonly doubts: FileCheck["doubts"]
  /** The files that the run has changed, in that attempt or a later one. */
  readonly changedSince: (attempt: number) => Effect.Effect<ReadonlyArray<string>>
  readonly explain: (diverged: Diverged) => Effect.Effect<string>
  readonly note: (note: Note) => void
  /** A failed call's problem is no longer one. */
  readonly onRecovered: (call: number) => void
  readonly hostScheduler: Scheduler
  readonly fork: <A, E>(effect: Effect.Effect<A, E>) => Fiber.Fiber<A, E>
  /** Asked whenever the workflow waits for no call but timers. It may end the attempt. */
  readonly whenIdle?: (() => Halt | undefined) | undefined
  /** A halt has taken full effect: nothing runs, and nothing is left to deliver. */
  readonly onHalted: (halt: Halt) => void
}

const SKIPPED: Outcome = failed("skipped", "it was skipped.")

export class Calls {
  readonly sequencer: Sequencer
  /** The workflow's clock: when the latest result that it was given was committed. */
  time: number

  readonly #options: Options
  readonly #matcher: Matcher
  readonly #divergence: Divergence
  readonly #slots: SlotLine
  readonly #open = new Map<number, Ticket>()
  /** The calls that have started, and whose results are not yet committed. */
  readonly #inFlight = new Set<Ticket>()
  /** The open calls, newest first. Only a recorded timer needs this, so without one it is absent. */
  readonly #newest: Heap<Ticket> | undefined
  /** By call, what it has been charged while it was not open. */
  readonly #chargedAhead = new Map<number, Usage.Usage>()
  readonly #untilQuiet: Array<() => void> = []
  #depth = 0
  #agentsBefore = 0
  #halt: Halt | undefined
  #diverged: string | undefined
  #phase: "ready" | "begun" | "over" = "ready"

  constructor(options: Options) {
    const records = options.history.takeRecords()
    this.#options = options
    this.#matcher = new Matcher(records, options.history, options.keepCache)
    this.#divergence = new Divergence(records, options.version)
    this.#divergence.reach(options.trail.point)
    this.#slots = new SlotLine(options.concurrency, () => this.sequencer.wake())
    this.#newest = records.some(({ kind }) => kind === "timer") ? new Heap((a, b) => a.since > b.since) : undefined
    this.sequencer = new Sequencer(options.hostScheduler, () => this.#onQuiet())
    this.time = options.history.startedAt[0] ?? 0
  }

  /** Call once the workflow has started. Before that, an empty queue does not mean that the workflow waits. */
  begin(): void {
    this.#phase = "begun"
  }

  /** Starts and delivers nothing more. */
  stop(): void {
    this.#phase = "over"
  }

  /** Stops, and ends the workflow and the calls in flight. */
  close(workflow: Fiber.Fiber<unknown, unknown>): Effect.Effect<void> {
    return Effect.suspend(() => {
      this.stop()
      const fibers = [...this.#inFlight].flatMap(({ fiber }) => fiber ?? [])
      workflow.interruptUnsafe()
      // Some of the workflow's fibers may be waiting in an uninterruptible region.
      for (const ticket of this.#open.values()) ticket.resume(Effect.interrupt)
      return Fiber.interruptAll([...fibers, workflow])
    })
  }

  /** Makes a call from a workflow's fiber. */
  request(operation: Operation, site?: Site): Effect.Effect<Delivery> {
    return Effect.callback((resume) => {
      if (this.#phase === "over") return resume(Effect.interrupt)
      const { history, trail } = this.#options
      const basis = operation.kind === "ask" && !operation.once ? trail.basis(operation.item) : undefined
      const holding = this.#matcher.claim(operation, basis)
      const record = holding ?? this.#matcher.claimStoppedWriter(operation.hash)
      this.#divergence.requested(operation, trail.point, record?.result !== undefined, site)
      const ticket: Ticket = {
        call: record?.call ?? history.nextCall++,
        operation,
        site,
        depth: this.#depth,
        agentsBefore: this.#agentsBefore,
        since: record?.since ?? history.attempt,
        point: trail.point,
        basis,
        follows: trail.follows(operation.kind, operation.hash),
        resume,
        stage: "settled",
        cut: undefined,
        usage: Usage.add(this.#chargedAhead.get(record?.call ?? 0) ?? Usage.zero, record?.usage ?? Usage.zero),
        hasSlot: false,
        fiber: undefined,
      }
      this.#open.set(ticket.call, ticket)
      this.#newest?.push(ticket)
      // The run's own ceilings have counted every earlier attempt already.
      for (const budget of operation.budgets) if (budget.setBy === "workflow") budget.spend(ticket.usage)
      if (record) operation.claimed?.(record)
      const doubt = holding && this.#options.doubts.get(holding.call)
      if (doubt)
        this.#options.note({ level: "problem", text: Outdated.doubtProblem(holding, doubt.reason), site: site?.() })
      const goesOn = (record?.hasTurns && !record.isDeadEnd) || undefined
      if (record?.result) this.#checkAndReuse(ticket, record, record.result, site)
      else this.#runLive(ticket, record === holding ? { goesOn } : { stale: true })
      return Effect.sync(() => this.#abandon(ticket))
    })
  }

  /** Starts nothing new. Calls in flight finish and are delivered. The first halt is the one that counts. */
  halt(halt: Halt, notice = `${halt.reason} Calls in flight finish first.`): void {
    if (this.#halt || this.#phase === "over") return
    this.#halt = halt
    this.#options.recorder.record({ _tag: "AttemptHalting", reason: notice, paused: halt.paused })
    this.#options.recorder.commit()
    for (const ticket of this.#inFlight) if (ticket.stage === "idle") this.#cut(ticket, "to start again")
    this.sequencer.wake()
  }

  /** Runs a task once the workflow is quiet, before any more calls start. */
  whenQuiet(task: () => void): void {
    this.#untilQuiet.push(task)
    this.sequencer.wake()
  }

  /** Takes back a pause, unless the attempt has ended. */
  unpause(): void {
    if (!this.#halt?.paused || this.#phase === "over") return
    this.#halt = undefined
    this.#options.recorder.record({ _tag: "AttemptContinued" })
    this.sequencer.wake()
  }

  /** Ends a call that has no result yet, as a failure. */
  skip(call: number): void {
    const ticket = this.#open.get(call)
    if (!ticket || ticket.stage === "settled") return
    if (ticket.stage === "queued") this.#commit(ticket, SKIPPED)
    else this.#cut(ticket, "to skip")
  }

  /** Ends a running call, which then starts afresh. */
  retry(call: number): void {
    const ticket = this.#open.get(call)
    if (!ticket?.fiber) return
    if (ticket.operation.kind === "agent") this.#options.recorder.record({ _tag: "CallReset", call })
    this.#cut(ticket, "to start again")
  }

  /** Counts what a call has used, against its own budgets if it is live, and else against the run's. */
  charge(call: number, usage: Usage.Usage, isFinished: boolean): void {
    const ticket = this.#open.get(call)
    if (ticket && ticket.stage !== "settled") return this.#liveCall(ticket).spent(usage)
    for (const budget of this.#options.budgets) budget.spend(usage)
    if (!ticket && !isFinished)
      this.#chargedAhead.set(call, Usage.add(this.#chargedAhead.get(call) ?? Usage.zero, usage))
  }

  /** Whether any call is at work, or is about to be. */
  get isBusy(): boolean {
    return (
      !this.sequencer.isQuiet ||
      this.#inFlight.values().some(({ stage, operation }) => stage !== "idle" && operation.lane)
    )
  }

  /** Whether the workflow has nothing to wait for but people and long timers. */
  get waitsOnlyForPeople(): boolean {
    return (
      this.sequencer.isQuiet &&
      this.#open.values().every(({ operation, stage }) => operation.lingers && stage === "idle")
    )
  }

  /** Call when the workflow returns. A race has ended its losers by then, so any open call has been forgotten. */
  reportUnawaited(): void {
    for (const { operation, site } of this.#open.values()) {
      if (operation.kind === "timer") continue
      const text = `Nothing waited for "${operation.label}", so its result is lost. Join or interrupt its fiber.`
      this.#options.note({ level: "problem", text, site: site?.() })
    }
  }

  plan(): Plan {
    return planOf([...this.#open.values()], this.#matcher.unclaimed(), this.#diverged)
  }

  #cut(ticket: Ticket, why: Ticket["cut"]): void {
    if (ticket.cut !== "to skip") ticket.cut = why
    ticket.fiber?.interruptUnsafe()
  }

  #isOpen(ticket: Ticket): boolean {
    return this.#phase !== "over" && this.#open.has(ticket.call)
  }

  /** A step that happens once is kept across a write. If the write changed a file, the user must decide on it. */
  #checkAndReuse(ticket: Ticket, record: CallRecord, result: Recorded, site: Site | undefined): void {
    const { history, keepCache, note, fork, changedSince } = this.#options
    const reuse = (missed: string | undefined): void => {
      if (this.#phase === "over") return
      if (missed) note({ level: "problem", text: Outdated.missedProblem(record, missed), site: site?.() })
      this.#reuse(ticket, record, result, missed)
    }
    if (keepCache || record.kind !== "step") return reuse(undefined)
    if (record.missed || !history.staleness.isStale(record)) return reuse(record.missed)
    this.sequencer.holdFor(fork(changedSince(record.lastUsed + 1)), (files) =>
      reuse(Outdated.listed(files) || undefined),
    )
  }

  #reuse(ticket: Ticket, record: CallRecord, result: Recorded, missed: string | undefined): void {
    const { call, point, basis } = ticket
    const { label, phase, kind } = ticket.operation
    const { history, recorder } = this.#options
    const stale = history.staleness.isStale(record) || undefined
    const hash = record.hash === ticket.operation.hash ? undefined : ticket.operation.hash
    recorder.record({ _tag: "CallReused", call, label, phase, stale, point, basis, hash, missed })
    this.sequencer.offerRecorded(result.committed, () => {
      if (!this.#isOpen(ticket)) return
      // A recorded timeout must not cut short a call that is newer than it, so the timer runs again.
      if (kind === "timer" && this.#newestOpen() > result.attempt) return this.#runLive(ticket)
      if (result.writes) history.staleness.replayedWrite(result.committed)
      this.#deliver(ticket, result)
    })
  }

  /** The latest attempt in which a call that is still open was created or marked to be tried again. */
  #newestOpen(): number {
    const newest = this.#newest
    while (newest?.peek() && !this.#isOpen(newest.peek()!)) newest.pop()
    return newest?.peek()?.since ?? 0
  }

  #runLive(ticket: Ticket, earlier?: Pick<EventOf<"CallRequested">, "goesOn" | "stale">): void {
    const { kind, hash, label, labelled, phase, prompt, options, lands } = ticket.operation
    const { call, depth, point, basis } = ticket
    const once = ticket.operation.once || undefined
    this.#options.recorder.record({
      _tag: "CallRequested",
      call,
      kind,
      hash,
      depth,
      label,
      labelled,
      phase,
      prompt,
      options,
      point,
      basis,
      once,
      ...earlier,
      lands,
    })
    this.#enqueue(ticket)
  }

  #enqueue(ticket: Ticket): void {
    ticket.stage = "queued"
    const waiting = ticket.operation.groups?.find(({ state }) => state === "waiting")
    // The call may be skipped while its group waits.
    if (waiting) waiting.held.push(() => ticket.stage === "queued" && this.#enqueue(ticket))
    else this.#slots.join(ticket)
    this.sequencer.wake()
  }

  #onQuiet(): void {
    if (this.#phase !== "begun") return
    const diverged = this.#divergence.check()
    if (diverged) return this.#suspendFor(diverged)
    this.#haltIfIdle()
    const halt = this.#halt
    if (!halt) for (const task of this.#untilQuiet.splice(0)) task()
    this.#slots.admit(
      (ticket) => this.#start(ticket),
      () => this.#halt !== undefined,
    )
    if (halt && this.#inFlight.size === 0) this.#options.onHalted(halt)
  }

  #haltIfIdle(): void {
    const { whenIdle } = this.#options
    if (!whenIdle || this.#halt || this.#open.values().some(({ operation }) => operation.kind !== "timer")) return
    const halt = whenIdle()
    if (halt) this.halt(halt, halt.reason)
  }

  #suspendFor(diverged: Diverged): void {
    this.sequencer.holdFor(this.#options.fork(this.#options.explain(diverged)), (reason) => {
      this.#diverged = reason
      // No answer could reach a question that is different each time, so none is listed as open.
      for (const { call, operation, stage } of this.#open.values())
        if (operation.hash === diverged.request.hash && stage === "queued")
          this.#options.recorder.record({ _tag: "CallAbandoned", call })
      // A pause could be taken back, and the new call would then start.
      if (this.#halt?.paused) this.#halt = undefined
      this.halt(new Halt({ status: "suspended", reason }), "The workflow is not deterministic, so nothing new starts.")
    })
  }

  #start(ticket: Ticket): void {
    const release = (): void => this.#slots.release(ticket)
    if (ticket.stage !== "queued" || !this.#isOpen(ticket)) return release()
    // Replay is over. If an equal step has finished and no call has claimed it, this one must not run again.
    const done = ticket.operation.once ? this.#matcher.claimHappened(ticket.operation.hash) : undefined
    if (done) return this.#commit(ticket, done.result!.outcome, release, done.call)
    ticket.stage = "running"
    this.#inFlight.add(ticket)
    ticket.fiber = this.#options.fork(ticket.operation.run(this.#liveCall(ticket)))
    ticket.fiber.addObserver((exit) => {
      ticket.fiber = undefined
      // The slot is held until the commit, so a kill loses no more results than there are slots.
      if (Exit.isSuccess(exit) || ticket.cut === "to skip")
        return this.#commit(ticket, Exit.isSuccess(exit) ? exit.value : SKIPPED, release)
      release()
      this.#inFlight.delete(ticket)
      this.sequencer.wake()
      if (!this.#isOpen(ticket)) return
      if (!ticket.cut) {
        const error = Cause.squash(exit.cause)
        this.halt(error instanceof Halt ? error : new Halt({ status: "failed", reason: Cause.pretty(exit.cause) }))
      }
      ticket.cut = undefined
      this.#enqueue(ticket)
    })
  }

  #liveCall(ticket: Ticket): LiveCall {
    const { hash, budgets } = ticket.operation
    return {
      call: ticket.call,
      stage: ticket.agentsBefore,
      usage: () => ticket.usage,
      takeStale: () => this.#matcher.claimStaleAnswer(hash),
      isAskedAgain: this.#options.history.askedAgain.has(hash),
      markWrite: () => void this.#options.history.writers.add(hash),
      spent: (usage) => {
        ticket.usage = Usage.add(ticket.usage, usage)
        for (const budget of budgets) budget.spend(usage)
      },
      idle: (wait) =>
        Effect.suspend(() => {
          if (this.#halt) {
            // Cuts the whole call: a backend may wait in a fiber of its own, and to interrupt that is not enough.
            this.#cut(ticket, "to start again")
            return Effect.interrupt
          }
          ticket.stage = "idle"
          const waited = Effect.ensuring(
            wait,
            Effect.sync(() => (ticket.stage = "running")),
          )
          return this.#options.lendsSlots ? this.#slots.lendDuring(ticket, waited) : waited
        }),
    }
  }

  #commit(ticket: Ticket, outcome: Outcome, release?: () => void, takenFrom?: number): void {
    const { recorder, history } = this.#options
    const neverRan = outcome._tag === "Failed" && outcome.failure.reason === "invalid"
    const writes = (ticket.operation.writes === true && !neverRan) || history.writers.has(ticket.operation.hash)
    if (writes) history.staleness.liveWrite(history.attempt)
    ticket.stage = "settled"
    this.#inFlight.add(ticket)
    const at = recorder.record({ _tag: "CallFinished", call: ticket.call, outcome, writes, takenFrom })
    recorder.commit(() => {
      release?.()
      this.#inFlight.delete(ticket)
      this.sequencer.offerLive(() =>
        this.#deliver(ticket, { outcome, at, attempt: history.attempt, committed: Infinity }),
      )
    })
  }

  #deliver(ticket: Ticket, { outcome, at, attempt, committed }: Omit<Recorded, "writes">): void {
    if (!this.#isOpen(ticket)) return
    const { trail, recorder, onRecovered } = this.#options
    const { call, follows, operation } = ticket
    for (const failure of trail.advance({
      call,
      kind: operation.kind,
      hash: operation.hash,
      outcome,
      attempt,
      follows,
    })) {
      recorder.record({ _tag: "CallRecovered", call: failure, by: call })
      onRecovered(failure)
    }
    if (operation.kind !== "timer") this.#matcher.delivered(committed)
    if (committed === Infinity && operation.kind !== "timer") this.#divergence.stop()
    this.#divergence.reach(trail.point)
    this.#open.delete(ticket.call)
    for (const budget of ticket.operation.budgets) budget.delivered += ticket.usage.output
    this.time = Math.max(this.time, at)
    this.#depth = ticket.depth + 1
    this.#agentsBefore = ticket.agentsBefore + Number(operation.kind === "agent")
    ticket.resume(Effect.succeed({ call: ticket.call, attempt, outcome }))
  }

  #abandon(ticket: Ticket): void {
    if (!this.#isOpen(ticket)) return
    this.#open.delete(ticket.call)
    this.#options.recorder.record({ _tag: "CallAbandoned", call: ticket.call })
    ticket.fiber?.interruptUnsafe()
  }
}
