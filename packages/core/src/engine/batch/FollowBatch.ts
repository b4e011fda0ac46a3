/** Sees one batch through at its provider: finds it if its id was lost, waits for it, and charges the run for it once. */
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import type * as Schema from "effect/Schema"
import { BackendError, type Backends } from "../../ports/Backend.ts"
import { type BatchApi, BatchRefused, type Charge } from "../../ports/BatchApi.ts"
import type { Batch, BatchState } from "../../run/BatchState.ts"
import * as Usage from "../../run/Usage.ts"
import type { Recorder } from "../replay/Recorder.ts"
import type { Settings } from "../shared/Settings.ts"

export interface FollowServices {
  readonly settings: Settings
  readonly recorder: Recorder
  /** It reflects an event once that is stored. */
  readonly state: BatchState
  readonly now: () => number
  readonly warn: (text: string) => void
  /** Journals tokens and counts them against the budgets, at that share of their price, whether or not the call is live. */
  readonly charge: (call: number, charge: Charge, priceShare?: number) => Usage.Usage
}

/** A reply by its call. `usage` is zero if an earlier attempt was charged for it. */
export type Replies = Map<
  number,
  { readonly value: Schema.Json; readonly usage: Usage.Usage; readonly isPaid: boolean }
>

const [SOONEST_POLL_MS, LATEST_POLL_MS] = [250, 30_000]
/** A batch that was sent just before a kill may take this long to be listed, and longer if it is large. */
const [LISTED_WITHIN_MS, LISTED_MS_A_TURN] = [5000, 20]
const CANCEL_PATIENCE = "20 seconds"

const backoff = Schedule.min([Schedule.exponential(SOONEST_POLL_MS), Schedule.spaced(LATEST_POLL_MS)])

/** The id of a call's request in a batch. */
export const requestId = (tag: string, call: number): string => `${tag}-${call}`

const submissionOf = ({ tag, turns, openedAt }: Batch) => ({ tag, size: turns.size, openedAt })

const nothingTaken = (message: string): BatchRefused =>
  new BatchRefused({ error: new BackendError({ kind: "busy", message }), isTooLarge: false })

/** Waits out an outage. */
const patiently = <A, E extends { readonly _tag: string }>({ outageMs }: Settings, effect: Effect.Effect<A, E>) =>
  Effect.retry(effect, {
    while: (error) => error instanceof BackendError && error.kind === "busy",
    schedule: Schedule.upTo(backoff, { duration: outageMs }),
  })

/** The longer a batch has taken, the less often it is asked after. */
const untilNextPoll = (now: number, { openedAt }: Batch): Effect.Effect<void> =>
  Effect.sleep(Math.min(LATEST_POLL_MS, Math.max(SOONEST_POLL_MS, (now - openedAt) / 10)))

const recoverId = Effect.fnUntraced(function* (services: FollowServices, api: BatchApi, batch: Batch, why: string) {
  const { settings, recorder, now } = services
  for (let wasAbsent = false; ;) {
    const found = yield* patiently(settings, api.find(submissionOf(batch)))
    if (found === "undecided") yield* untilNextPoll(now(), batch)
    else if (found !== "absent") {
      recorder.record({ _tag: "BatchAccepted", batch: batch.number, id: found.id })
      return found.id
    } else if (wasAbsent) return yield* nothingTaken(why)
    else yield* Effect.sleep(LISTED_WITHIN_MS + LISTED_MS_A_TURN * batch.turns.size)
    wasAbsent ||= found === "absent"
  }
})

/**
 * `sent` gives the batch's id, or fails if that is not known. Every charge and the `BatchEnded` share one commit, so a
 * reply is counted once, even if no agent ever takes it. After a `BackendError` the batch stays open, for a resume.
 */
export const follow = Effect.fnUntraced(
  function* (
    services: FollowServices,
    api: BatchApi,
    batch: Batch,
    sent: Effect.Effect<string, BatchRefused | BackendError>,
  ): Effect.fn.Return<Replies, BatchRefused | BackendError> {
    const { settings, recorder, state, now, charge } = services
    const id = yield* Effect.catchTag(sent, "BackendError", ({ message }) => recoverId(services, api, batch, message))
    if (!settings.batch) yield* patiently(settings, api.cancel(id))
    const collect = patiently(settings, api.collect(id, batch.model))
    let collected = yield* collect
    while (collected === undefined) collected = yield* Effect.andThen(untilNextPoll(now(), batch), collect)

    const isNew = state.open.has(batch.number)
    const replies: Replies = new Map()
    for (const call of batch.turns.keys()) {
      const reply = collected.get(requestId(batch.tag, call))
      if (reply === undefined) continue
      const usage = (isNew ? reply.charges : [])
        .map((it) => charge(call, it, api.priceShare))
        .reduce(Usage.add, Usage.zero)
      replies.set(call, { value: reply.value, usage, isPaid: reply.charges.length > 0 })
    }
    if (isNew) recorder.record({ _tag: "BatchEnded", batch: batch.number })
    return replies
  },
  (following, { recorder, now, warn }, api, batch) =>
    following.pipe(
      Effect.mapError((error) => {
        if (error._tag === "BatchRefused" || error.kind !== "rejected" || now() - batch.openedAt < api.keptMs)
          return error
        warn(`${batch.backend} no longer has batch ${batch.id}, so its turns are sent again. Its cost is not counted.`)
        return nothingTaken(error.message)
      }),
      Effect.tapErrorTag("BatchRefused", () =>
        Effect.sync(() => recorder.record({ _tag: "BatchEnded", batch: batch.number })),
      ),
    ),
)

/** Cancels batches, and gives a sentence for each that may still be running. */
export const cancelBatches = (
  batches: Iterable<Batch>,
  apiOf: NonNullable<Backends["Service"]["batchApi"]>,
): Effect.Effect<Array<string>> => {
  const cancel = Effect.fnUntraced(function* (batch: Batch) {
    const api = yield* apiOf(batch.backend)
    const found = batch.id === undefined ? yield* api.find(submissionOf(batch)) : { id: batch.id }
    if (found === "undecided") return ["Its id was lost, and it cannot be told from others until it ends."]
    if (found !== "absent") yield* api.cancel(found.id)
    return []
  })
  const tryOne = (batch: Batch): Effect.Effect<Array<string>> =>
    cancel(batch).pipe(
      Effect.retry({ while: ({ kind }) => kind === "busy", schedule: backoff, times: 3 }),
      Effect.catch(({ message }) => Effect.succeed([message])),
      Effect.timeoutOrElse({ duration: CANCEL_PATIENCE, orElse: () => Effect.succeed(["There was no answer."]) }),
      Effect.map((faults) =>
        faults.map((why) => `Batch ${batch.id ?? batch.tag} on ${batch.backend} could not be cancelled. ${why}`),
      ),
    )
  return Effect.map(Effect.forEach([...batches], tryOne, { concurrency: 8 }), (faults) => faults.flat())
}
