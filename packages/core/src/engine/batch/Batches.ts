/**
 * The batches of one attempt. Agents' requests are gathered until no agent is at work, and then go together. A batch
 * is in the journal before it is sent, so a later attempt can always find it, and it belongs to the run and not to its
 * calls: it is collected and counted even if they have been skipped, or are never made again.
 */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import * as Latch from "effect/Latch"
import * as Random from "effect/Random"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"
import { BackendError, type Backends, type BatchRequest } from "../../ports/Backend.ts"
import type { BatchApi, BatchRefused } from "../../ports/BatchApi.ts"
import { type Batch, expected } from "../../run/BatchState.ts"
import { type Amount, type Budget, type Ledger, Reservation } from "../admission/Ledger.ts"
import { BatchQueue } from "./BatchQueue.ts"
import { cancelBatches, follow, type FollowServices, type Replies, requestId } from "./FollowBatch.ts"

export interface Options extends FollowServices {
  readonly backends: Backends["Service"]
  readonly ledger: Ledger
  /** The run's own. */
  readonly budgets: ReadonlyArray<Budget>
  /** Whether any call is at work, and so may soon have a request to add. */
  readonly isBusy: () => boolean
}

/** One agent's request. */
interface Turn {
  readonly call: number
  readonly backend: string
  readonly api: BatchApi
  readonly request: BatchRequest
  /** The root of the agent's worktree. */
  readonly folder: string | undefined
  readonly amount: Amount
  /** Holds `amount` until the batch has been charged for, or the turn is withdrawn. */
  readonly reservation: Reservation
}

/** How a batch ended. `again` asks for its requests in smaller batches. After a `BackendError`, it is still open. */
type Ending = Result.Result<Replies, BatchRefused | BackendError> | "again"

export interface Batches {
  /** Sends a request with the next batch. Interrupting this withdraws it, unless it has gone. */
  readonly send: (turn: Turn) => Effect.Effect<Ending>
  /** The batch in which an earlier try left the call's next turn, unless its ending has been taken. */
  readonly awaitedBy: (call: number) => Batch | undefined
  /** Waits for that batch. */
  readonly rejoin: (call: number, batch: Batch) => Effect.Effect<Ending>
  /** Follows the batches that earlier attempts left, and sends new ones, until the scope closes. */
  readonly start: Effect.Effect<void, never, Scope.Scope>
  /** Lets each batch that is being sent get its id. Then it cancels the open ones, or leaves them for a resume. */
  readonly close: (cancels: boolean) => Effect.Effect<void>
}

interface Entry extends Turn {
  readonly bytes: number
  readonly ended: Deferred.Deferred<Ending>
  stage: "waiting" | "withdrawn" | "sent"
}

const GATHER_MS = 300
/** An agent whose tools take longer than this goes with a later batch. */
const LONGEST_GATHER_MS = 30_000
const SUBMIT_PATIENCE = "20 seconds"
/** What a provider's format puts around each request. */
const WRAPPING_BYTES = 200

const NO_API = new BackendError({ kind: "rejected", message: "This attempt cannot reach it." })
const ID_LOST = new BackendError({ kind: "busy", message: "The batch did not reach the provider." })

const utf8 = new TextEncoder()

export const make = (options: Options): Batches => {
  const { backends, ledger, budgets, recorder, state, now, warn, charge, isBusy } = options
  const apiOf = backends.batchApi ?? (() => Effect.fail(NO_API))
  const lines = new Map<string, BatchQueue<Entry>>()
  const endings = new WeakMap<Batch, Effect.Effect<Ending>>()
  /** By call, the batch whose result that call has already been given. */
  const taken = new Map<number, Batch | undefined>()
  const submitting = new Set<Fiber.Fiber<unknown, unknown>>()
  const anyWaiting = Latch.makeUnsafe()
  let fork: <A, E>(effect: Effect.Effect<A, E>) => Fiber.Fiber<A, E>
  let [opened, joined] = [0, 0]
  let stopFollowing: Effect.Effect<void> = Effect.void
  let isClosed = false

  const submit = Effect.fnUntraced(function* ({ number, tag }: Batch, entries: ReadonlyArray<Entry>) {
    const requests = new Map(entries.map(({ call, request }) => [requestId(tag, call), request]))
    const id = yield* entries[0]!.api.submit(tag, requests)
    recorder.record({ _tag: "BatchAccepted", batch: number, id })
    yield* recorder.stored
    return id
  })

  /** Journals a batch of the entries that are still wanted, and gives it once that is stored. */
  const open = Effect.fnUntraced(function* (gathered: ReadonlyArray<Entry>) {
    const { api, backend, request, call: first } = gathered[0]!
    for (const warming of yield* api.warm?.(gathered.map((it) => it.request)) ?? Effect.succeed([]))
      charge(first, warming)
    const tag = `cv${now().toString(36)}${(yield* Random.nextIntBetween(0, 36 ** 8)).toString(36)}`
    const entries = gathered.filter(({ stage }) => stage === "waiting")
    if (entries.length === 0 || isClosed) return undefined
    const number = ++opened
    recorder.record({ _tag: "BatchOpened", batch: number, id: tag, backend, model: request.model })
    for (const entry of entries) {
      entry.stage = "sent"
      recorder.record({ _tag: "TurnBatched", call: entry.call, batch: number, ...entry.amount, folder: entry.folder })
    }
    const ended = entries[0]!.ended
    yield* Effect.callback<void>((resume) =>
      // Registers the batch as it is stored. Otherwise an agent that starts again could follow it a second time.
      recorder.commit(() => (endings.set(state.open.get(number)!, Deferred.await(ended)), resume(Effect.void))),
    )
    return { batch: state.open.get(number)!, entries }
  })

  const dispatch = Effect.fnUntraced(function* (line: BatchQueue<Entry>, gathered: ReadonlyArray<Entry>) {
    const made = yield* open(gathered)
    if (made === undefined) return void line.ended(gathered, false)
    const { batch, entries } = made
    if (isClosed) return void recorder.record({ _tag: "BatchEnded", batch: batch.number })
    const sending = fork(submit(batch, entries))
    submitting.add(sending)
    sending.addObserver(() => submitting.delete(sending))
    const result = yield* Effect.result(follow(options, entries[0]!.api, batch, Fiber.join(sending)))
    const refusal = Result.isFailure(result) && result.failure._tag === "BatchRefused" ? result.failure : undefined
    const ending: Ending = line.ended(gathered, refusal?.isTooLarge === true) ? "again" : result
    for (const { ended } of entries) yield* Deferred.succeed(ended, ending)
    for (const { reservation } of entries) yield* ledger.settle(reservation)
  })

  const gather = Effect.gen(function* () {
    yield* anyWaiting.await
    const until = now() + LONGEST_GATHER_MS
    for (let seen = -1; (seen !== joined || isBusy()) && now() < until;) {
      seen = joined
      yield* Effect.sleep(GATHER_MS)
    }
    for (const line of lines.values()) {
      for (let entries; (entries = line.take()).length > 0;) {
        const orCrash = (defect: unknown) => Effect.forEach(entries, ({ ended }) => Deferred.die(ended, defect))
        fork(Effect.catchDefect(dispatch(line, entries), orCrash))
      }
    }
    if (lines.values().every(({ waiting }) => waiting.size === 0)) anyWaiting.closeUnsafe()
  })

  /** Follows a batch of an earlier attempt. */
  const takeUp = (batch: Batch, reservation?: Reservation): Effect.Effect<Ending> => {
    const sent = batch.id === undefined ? Effect.fail(ID_LOST) : Effect.succeed(batch.id)
    const fiber = fork(
      Effect.flatMap(apiOf(batch.backend), (api) => follow(options, api, batch, sent)).pipe(
        Effect.tapErrorTag("BackendError", ({ message }) =>
          Effect.sync(() => warn(`Batch ${batch.id ?? batch.tag} on ${batch.backend} cannot be collected. ${message}`)),
        ),
        Effect.result,
        Effect.ensuring(reservation ? ledger.settle(reservation) : Effect.void),
      ),
    )
    endings.set(batch, Fiber.join(fiber))
    return Fiber.join(fiber)
  }

  return {
    send: (turn) =>
      Effect.suspend(() => {
        const { call, backend, api, request, reservation } = turn
        const key = JSON.stringify([backend, request.model, request.variant])
        const line = lines.get(key) ?? new BatchQueue<Entry>(api)
        const bytes = utf8.encode(request.body).length + WRAPPING_BYTES
        const entry: Entry = { ...turn, bytes, ended: Deferred.makeUnsafe(), stage: "waiting" }
        lines.set(key, line)
        line.waiting.add(entry)
        joined++
        anyWaiting.openUnsafe()
        const withdraw = Effect.suspend(() => {
          if (entry.stage === "sent") return Effect.void
          entry.stage = "withdrawn"
          line.waiting.delete(entry)
          return ledger.settle(reservation)
        })
        return Deferred.await(entry.ended).pipe(
          Effect.onInterrupt(() => withdraw),
          Effect.tap(() => Effect.sync(() => taken.set(call, state.awaited.get(call)))),
        )
      }),
    awaitedBy: (call) => (state.awaited.get(call) === taken.get(call) ? undefined : state.awaited.get(call)),
    rejoin: (call, batch) =>
      Effect.suspend(() => endings.get(batch) ?? takeUp(batch)).pipe(
        Effect.tap(() => Effect.sync(() => taken.set(call, batch))),
      ),
    start: Effect.gen(function* () {
      if (backends.batchApi === undefined || (!options.settings.batch && state.count === 0)) return
      const fibers = yield* FiberSet.make()
      fork = yield* FiberSet.runtime(fibers)()
      stopFollowing = FiberSet.clear(fibers)
      opened = state.count
      for (const batch of state.open.values()) {
        const reservation = new Reservation(budgets, () => expected(batch))
        yield* Effect.ignore(reservation.renew())
        void takeUp(batch, reservation)
      }
      fork(Effect.forever(gather))
    }),
    close: Effect.fnUntraced(function* (cancels) {
      if (backends.batchApi === undefined || opened === 0) return
      isClosed = true
      yield* Effect.ignore(Effect.timeout(Fiber.awaitAll([...submitting]), SUBMIT_PATIENCE))
      yield* stopFollowing
      if (cancels) for (const fault of yield* cancelBatches(state.open.values(), apiOf)) warn(fault)
    }),
  }
}
