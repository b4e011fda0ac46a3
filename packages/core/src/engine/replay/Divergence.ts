/**
 * Notices a workflow that is not deterministic, before it pays or acts again. Given the same code, args and results, a
 * workflow reaches the same points and makes the same requests there. So a call that had begun, and is not requested at
 * its point, proves that something else has come in. A new call that seems to take its place must not start.
 */
import * as Effect from "effect/Effect"
import type { Journal, JournalError } from "../../ports/Journal.ts"
import type { CallKind, EventOf } from "../../run/RunEvent.ts"
import type { CallRecord } from "./History.ts"

/** A call as the workflow asked for it. */
export type CallRequest = Pick<EventOf<"CallRequested">, "kind" | "hash" | "label" | "prompt" | "options">

/** A new call, in the place of recorded ones. */
export interface Diverged {
  readonly request: CallRequest
  readonly site: string | undefined
  /** The first is the nearest match. */
  readonly missing: readonly [CallRecord, ...Array<CallRecord>]
}

interface Suspect {
  readonly request: CallRequest
  readonly point: number
  readonly site: (() => string | undefined) | undefined
}

/** A timer costs nothing and changes nothing, and may have jitter. */
const matters = (kind: CallKind): boolean => kind !== "timer"

export class Divergence {
  /** By `Trail.point`, the recorded calls that had begun, and so must be requested there again. */
  readonly #expected: Map<number | undefined, Array<CallRecord>>
  /** By hash, those of the points reached so far that have not been requested. */
  readonly #missing = new Map<string, CallRecord>()
  #expectedHere: ReadonlySet<string> | undefined
  #suspects: Array<Suspect> = []

  /** `version` names all that the workflow's requests may depend on, besides results. Without one nothing is known. */
  constructor(records: ReadonlyArray<CallRecord>, version: string | undefined) {
    const comparable = records.filter(
      (record) => version !== undefined && record.version === version && record.hasBegun && matters(record.kind),
    )
    this.#expected = Map.groupBy(comparable, ({ point }) => point)
  }

  reach(point: number): void {
    const expected = this.#expected.get(point)
    this.#expected.delete(point)
    this.#expectedHere = expected && new Set(expected.map(({ hash }) => hash))
    for (const record of expected ?? []) this.#missing.set(record.hash, record)
  }

  requested(request: CallRequest, point: number, isReused: boolean, site: Suspect["site"]): void {
    if (this.#missing.size === 0) return
    const isOnTime = this.#expectedHere?.has(request.hash) === true
    if (isReused && !isOnTime && this.#missing.has(request.hash)) this.#expectAnywhere()
    if (isReused || isOnTime) this.#missing.delete(request.hash)
    else if (matters(request.kind)) this.#suspects.push({ request, point, site })
  }

  /** After a live result, a new call may be the workflow's answer to that result. */
  stop(): void {
    this.#expected.clear()
    this.#missing.clear()
  }

  /** A call has come late, as one does after a bare promise, so the calls that followed it have no point any more. */
  #expectAnywhere(): void {
    for (const records of this.#expected.values())
      for (const record of records) if (record.result) this.#missing.set(record.hash, record)
    this.#expected.clear()
  }

  /** Call once the workflow is quiet, before new calls start. */
  check(): Diverged | undefined {
    const suspects = this.#suspects
    if (suspects.length === 0) return undefined
    this.#suspects = []
    const missing = [...this.#missing.values()]
    for (const { request, point, site } of suspects) {
      const nearest =
        missing.find(({ kind, label }) => kind === request.kind && label === request.label) ??
        missing.find((record) => record.point === point || record.hash === request.hash)
      if (nearest) return { request, site: site?.(), missing: [nearest, ...missing.filter((one) => one !== nearest)] }
    }
    return undefined
  }
}

const SHOWN_AROUND = 60
const MAX_NAMED = 10

const textOf = ({ kind, label, prompt, options }: CallRequest): string =>
  [kind, JSON.stringify(prompt ?? label), JSON.stringify(options)].filter((part) => part && part !== "{}").join(" ")

/** Two texts, each cut to the part around their first difference. */
const aroundDifference = (a: string, b: string): Array<string> => {
  let at = 0
  while (at < a.length && a[at] === b[at]) at++
  const [from, to] = [a === b ? 0 : Math.max(0, at - SHOWN_AROUND), at + SHOWN_AROUND]
  return [a, b].map((text) => `${from > 0 ? "…" : ""}${text.slice(from, to)}${to < text.length ? "…" : ""}`)
}

/** Why the run is suspended, with both calls and the fix. */
export const explain = Effect.fnUntraced(function* (
  journal: Journal["Service"],
  { request, site, missing }: Diverged,
): Effect.fn.Return<string, JournalError> {
  const [{ call }] = missing
  let recorded: CallRequest = missing[0]
  yield* journal.read((event) => {
    if (event._tag === "CallRequested" && event.call === call) recorded = event
  })
  const [before, now] = aroundDifference(textOf(recorded), textOf(request))
  const note = before !== now ? "" : recorded.hash === request.hash ? ", at another time" : ", for another key or item"
  const flags = missing.slice(0, MAX_NAMED).map((record) => `--rerun ${record.call}`)
  const rest = missing.length > MAX_NAMED ? `, and so on for ${missing.length - MAX_NAMED} more calls` : ""
  return [
    `${site ? `${site}: ` : ""}The workflow is unchanged, yet it now makes another call than it did here before.`,
    `  Call ${call} was: ${before}`,
    `  Now it is: ${now}${note}`,
    "Get Date.now(), random values, files, the environment and promises inside a step, so that a resume replays them.",
    `To give up the recorded call and make the new one, resume with ${flags.join(" ")}${rest}`,
  ]
    .join("\n")
    .toWellFormed()
})
