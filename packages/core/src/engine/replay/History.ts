/**
 * What earlier attempts left for this one to reuse, folded from their events. Positions are counts of events, so
 * they order requests and commits across attempts.
 */
import { startsAfresh } from "../../run/Look.ts"
import type { CallKind, EndStatus, EventOf, Failure, Outcome, RunEvent } from "../../run/RunEvent.ts"
import * as Usage from "../../run/Usage.ts"
import { Staleness } from "./Staleness.ts"
import { StepKeys } from "./StepKeys.ts"

/** A result in the journal. */
export interface Recorded {
  readonly outcome: Outcome
  readonly writes: boolean
  /** The position of its `CallFinished`. */
  readonly committed: number
  readonly attempt: number
  readonly at: number
}

/** A call of an earlier attempt. One that runs again keeps its record, and so its order among calls with the same hash. */
export interface CallRecord {
  readonly call: number
  readonly kind: CallKind
  hash: string
  label: string
  depth: number
  /** The position of the request that began its conversation: its answer saw every write committed before that. */
  requested: number
  /** Whether its agent has stored turns that another try would go on from. */
  hasTurns: boolean
  /** Whether it has failed in such a way that another try starts afresh all the same. */
  isDeadEnd: boolean
  /** The attempt that created it, or marked it to be tried again. */
  since: number
  /** The latest attempt that asked for it. */
  lastUsed: number
  usage: Usage.Usage
  denials: ReadonlyArray<EventOf<"ToolDenied">>
  result: Recorded | undefined
  once: boolean
  /** Whether a try has begun, or a person has been asked, since the call was last set aside. */
  hasBegun: boolean
  /** When a person was first asked, since the call was last set aside. */
  askedAt: number | undefined
  /** The serial number in a step's idempotency key, once the step has begun. */
  serial: number | undefined
  /** The `version` of the latest attempt that asked for it, and its `point` and `basis` there. Format 1 has none. */
  version: string | undefined
  point: number | undefined
  basis: number | undefined
  /** The files that the run has changed ahead of this step since the step ran. */
  missed: string | undefined
  /** The call with which the workflow itself made up for this one's failure, and whether the latest attempt did so. */
  recoveredBy: number | undefined
  isRecovered: boolean
}

/** Whether a step or a question has done its work. A step has, even if its value then missed its schema. */
export const hasHappened = ({ kind, result }: CallRecord): boolean =>
  (kind === "step" || kind === "ask") &&
  result !== undefined &&
  (result.outcome._tag === "Succeeded" || (result.writes && result.outcome.failure.reason === "schema"))

/** These stop an agent from outside. Any other failure lies in what the agent said, or is the user's choice. */
const STOPS: ReadonlySet<Failure["reason"]> = new Set([
  "turns",
  "timeout",
  "stalled",
  "crashed",
  "budget",
  "cap",
  "invalid",
  "rejected",
])

/** Whether an agent that went on from its turns would only repeat this failure. */
export const isDeadEnd = (reason: Failure["reason"]): boolean => !STOPS.has(reason)

export class History {
  /** Oldest first. */
  readonly #records = new Map<number, CallRecord>()
  /** The hashes of tries that wrote, or died where they could have. */
  readonly writers = new Set<string>()
  /** The hashes of agents that were set aside to be asked again, which no earlier answer may stand in for. */
  readonly askedAgain = new Set<string>()
  readonly staleness = new Staleness()
  readonly stepKeys = new StepKeys()
  attempt = 0
  nextCall = 1
  /** What every try of every call has used. */
  usage = Usage.zero
  /** When each attempt started. */
  readonly startedAt: Array<number> = []
  /** If this is a fork, the run that began it all. */
  firstRun: string | undefined
  /** How the latest attempt ended, unless its process died first. */
  status: EndStatus | undefined

  #position = 0
  #keepCache = false
  #version: string | undefined
  /** By hash, the failed calls of format 1 in the current attempt. */
  readonly #oldFailures = new Map<string, Array<CallRecord>>()
  readonly #blindTries = new Set<CallRecord>()

  apply(event: RunEvent): void {
    const position = ++this.#position
    const record = "call" in event && event.call !== undefined ? this.#records.get(event.call) : undefined
    switch (event._tag) {
      case "AttemptStarted":
        if (this.#blindTries.size > 0) this.#noteWrite()
        this.attempt++
        this.startedAt.push(event.at)
        this.firstRun ??= event.forkOf
        this.#version = event.version
        this.#oldFailures.clear()
        this.status = undefined
        this.#keepCache = event.keepCache === true
        for (const died of this.#blindTries) this.writers.add(died.hash)
        this.#blindTries.clear()
        return this.#setAside(event.retry.flatMap((call) => this.#records.get(call) ?? []))
      case "AttemptEnded":
        this.status = event.status
        return
      case "CallRequested":
        this.nextCall = Math.max(this.nextCall, event.call + 1)
        this.#records.set(event.call, {
          call: event.call,
          kind: event.kind,
          hash: event.hash,
          label: event.label,
          depth: event.depth,
          requested: event.goesOn && record && !this.#keepCache ? record.requested : position,
          hasTurns: event.goesOn === true,
          isDeadEnd: false,
          since: record?.since ?? this.attempt,
          lastUsed: this.attempt,
          usage: record?.usage ?? Usage.zero,
          denials: (event.goesOn && record?.denials) || [],
          result: undefined,
          once: event.once === true,
          hasBegun: record?.hasBegun ?? false,
          askedAt: record?.askedAt,
          serial: undefined,
          version: this.#version,
          point: event.point,
          basis: event.basis,
          missed: undefined,
          recoveredBy: undefined,
          isRecovered: false,
        })
        return
      default:
        if (record) this.#applyToCall(record, event, position)
    }
  }

  #setAside(records: ReadonlyArray<CallRecord>): void {
    for (const record of records)
      Object.assign(record, { result: undefined, hasBegun: false, askedAt: undefined, since: this.attempt })
    // An edit of the workflow has removed the retry that succeeded. Drops the failed records, so that the call claims
    // that retry's result.
    const retries = new Set(records.flatMap(({ recoveredBy }) => recoveredBy ?? []))
    for (const { call, recoveredBy } of retries.size > 0 ? this.records() : [])
      if (recoveredBy && retries.has(recoveredBy) && this.#records.get(recoveredBy)?.result) this.#records.delete(call)
  }

  /** Format 1 has no `CallRecovered`. A wrong guess costs one resume, which replays the failure and stores the truth. */
  #guessRecovery(record: CallRecord, outcome: Outcome): void {
    const failures = this.#oldFailures.get(record.hash) ?? []
    if (outcome._tag === "Failed") return void this.#oldFailures.set(record.hash, [...failures, record])
    for (const failure of failures)
      failure.isRecovered ||= failure.depth < record.depth && (failure.result?.committed ?? 0) < record.requested
  }

  #applyToCall(record: CallRecord, event: RunEvent, position: number): void {
    switch (event._tag) {
      case "CallReused":
        record.label = event.label
        record.lastUsed = this.attempt
        record.hash = event.hash ?? record.hash
        record.version = this.#version
        record.point = event.point
        record.basis = event.basis
        record.missed = event.missed
        record.isRecovered = false
        // The answer has been kept across a write, so later resumes keep it too.
        if (event.stale) record.requested = position
        if (event.point === undefined && record.result) this.#guessRecovery(record, record.result.outcome)
        return
      case "CallRecovered":
        record.recoveredBy = event.by
        record.isRecovered = true
        return
      case "CallWaiting":
        record.hasBegun ||= event.forPerson === true
        if (event.forPerson) record.askedAt ??= event.at
        return
      case "TryStarted":
        record.hasBegun = true
        if (event.blind) this.#blindTries.add(record)
        record.serial = event.serial
        if (record.serial !== undefined) this.stepKeys.began(record.hash, record.serial)
        return
      case "CallAbandoned":
        if (record.serial !== undefined && !record.result) this.stepKeys.ended(record.hash, record.serial, undefined)
        return
      case "AgentReplied":
      case "StateKept":
        record.hasTurns = true
        return
      case "CallReset":
      case "AgentRestarted":
        if (event._tag === "CallReset") this.askedAgain.add(record.hash)
        Object.assign(record, { hasTurns: false, denials: [] })
        return
      case "CallOutdated":
        if (!startsAfresh(event)) return
        Object.assign(record, { hasTurns: false, denials: [] })
        return this.#setAside([record])
      case "AnswerTaken":
        if (event.from !== undefined) this.#records.delete(event.from)
        return
      case "TryFailed":
        this.#blindTries.delete(record)
        return
      case "ToolStarted":
        if (!event.writes) return
        this.writers.add(record.hash)
        // The call may never finish, and the write has happened all the same.
        this.#noteWrite()
        return
      case "ToolDenied":
        record.denials = [...record.denials, event]
        return
      case "TokensUsed":
        this.usage = Usage.add(this.usage, event.usage)
        // A batch can be charged for after its call has ended, and the workflow has been told what the call used.
        if (!record.result) record.usage = Usage.add(record.usage, event.usage)
        return
      case "CallFinished": {
        const { outcome, writes, at } = event
        this.#blindTries.delete(record)
        record.result = { outcome, writes, committed: position, attempt: this.attempt, at }
        record.hasBegun = true
        record.isDeadEnd = outcome._tag === "Failed" && isDeadEnd(outcome.failure.reason)
        if (record.serial !== undefined) this.stepKeys.ended(record.hash, record.serial, outcome)
        if (writes) this.#noteWrite()
        if (event.takenFrom !== undefined) this.#records.delete(event.takenFrom)
        if (record.point === undefined) this.#guessRecovery(record, outcome)
        return
      }
      default:
    }
  }

  #noteWrite(): void {
    if (!this.#keepCache) this.staleness.liveWrite(this.attempt)
  }

  /** Oldest first. */
  records(): Array<CallRecord> {
    return [...this.#records.values()]
  }

  /** Gives the records and forgets them, so that an answer's memory is freed once it has been delivered. */
  takeRecords(): Array<CallRecord> {
    const records = this.records()
    this.#records.clear()
    return records
  }
}
