/** `Monitor.batched` for one agent: it takes the reply that an earlier try paid for, or else sends the request. */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import { BackendError, type Backends, type BatchRequest, type Monitor } from "../../ports/Backend.ts"
import type { BatchApi } from "../../ports/BatchApi.ts"
import { nameOf } from "../../run/BatchState.ts"
import { relocated } from "../../run/Turn.ts"
import * as Usage from "../../run/Usage.ts"
import { type Amount, type Budget, type Ledger, Reservation } from "../admission/Ledger.ts"
import type { Batches } from "../batch/Batches.ts"
import type { Replies } from "../batch/FollowBatch.ts"
import { Halt } from "../calls/Operation.ts"
import type { Recorder } from "../replay/Recorder.ts"
import type { Settings } from "../shared/Settings.ts"
import type { CallMonitor } from "./CallMonitor.ts"

export interface BatchServices {
  readonly settings: Settings
  readonly backends: Backends["Service"]
  readonly batches: Batches
  readonly ledger: Ledger
  readonly recorder: Recorder
  readonly halt: (halt: Halt) => void
}

interface Agent extends Pick<CallMonitor, "waitFor"> {
  readonly call: number
  readonly backend: string
  /** Absent unless the attempt sends batches. */
  readonly api: BatchApi | undefined
  /** The root of its worktree. */
  readonly folder: string | undefined
  readonly budgets: ReadonlyArray<Budget>
  readonly reservation: Reservation
  readonly price: Usage.Price | undefined
  readonly oneTurn: () => Amount
}

const CHARACTERS_PER_TOKEN = 4

const suspension = (reason: string): Halt => new Halt({ status: "suspended", reason })

/** The batch API that a call must use, if any. No call is ever sent at the full price in its place. */
export const batchApiFor = (
  { settings, backends }: BatchServices,
  backend: string,
): Effect.Effect<BatchApi | undefined, Halt> => {
  if (!settings.batch) return Effect.undefined
  const refusal = (why: string): Halt => suspension(`${why} Resume with --no-batch, or give the call another backend.`)
  return backends.batchApi === undefined
    ? Effect.fail(refusal(`${backend} has no batch API.`))
    : Effect.mapError(backends.batchApi(backend), ({ message }) => refusal(message))
}

/** Gives nothing if the agent has no use for batches. */
export const batchedTurns = (services: BatchServices, agent: Agent): Monitor["batched"] => {
  const { batches, ledger, recorder, halt } = services
  const { call, backend, api, folder, budgets, price, waitFor } = agent
  if (api === undefined && batches.awaitedBy(call) === undefined) return undefined

  /** The batch may have been paid for, so its requests are not sent again. */
  const suspendFor = ({ message }: BackendError): Effect.Effect<never> =>
    Effect.suspend(() => {
      halt(
        suspension(
          `A batch on ${backend} cannot be collected. ${message} Resume later, or with --no-batch to do without it.`,
        ),
      )
      return waitFor("a resume", Effect.never)
    })

  const take = (replies: Replies): ReturnType<Replies["get"]> => {
    const reply = replies.get(call)
    replies.delete(call)
    if (reply && reply.usage !== Usage.zero) agent.reservation.use(reply.usage)
    return reply
  }

  /** A request that failed in an earlier try is only sent again: its cause may have been put right since. */
  const paidEarlier = Effect.gen(function* () {
    if (batches.awaitedBy(call) === undefined) return undefined
    // The conversation may have started over just now.
    yield* recorder.stored
    const batch = batches.awaitedBy(call)
    if (batch?.backend !== backend) return undefined
    const ending = yield* waitFor(nameOf(batch), batches.rejoin(call, batch))
    if (ending === "again") return undefined
    if (Result.isFailure(ending))
      return api && ending.failure._tag === "BackendError" ? yield* suspendFor(ending.failure) : undefined
    const reply = take(ending.success)
    if (!reply?.isPaid) return undefined
    const madeIn = batch.turns.get(call)?.folder
    return madeIn && folder ? relocated(reply.value, madeIn, folder) : reply.value
  })

  /** A batch may miss the cache, so the whole request counts. Unlike a direct turn, it waits until there is room for it. */
  const reserve = Effect.fnUntraced(
    function* (reservation: Reservation) {
      yield* agent.reservation.release()
      const hasRoom = yield* reservation.renew()
      yield* ledger.settle(agent.reservation)
      if (!hasRoom)
        yield* waitFor(
          "room in the budget",
          Effect.suspend(() => ledger.admit(reservation)),
          { aside: true },
        )
    },
    Effect.mapError(() => new BackendError({ kind: "ceiling", message: "stopped" })),
  )

  const send = Effect.fnUntraced(function* (
    through: BatchApi,
    request: BatchRequest,
  ): Effect.fn.Return<Schema.Json, BackendError> {
    const { output } = agent.oneTurn()
    const cacheWrite = request.inputTokens ?? request.body.length / CHARACTERS_PER_TOKEN
    const tokens = { ...Usage.zero, cacheWrite, output }
    const amount = { output, usd: price ? through.priceShare * Usage.cost(tokens, price) : 0 }
    const reservation = new Reservation(budgets, () => amount)
    let isHandedOver = false
    const handOver = Effect.suspend(() => {
      isHandedOver = true
      return batches.send({ call, backend, api: through, request, folder, amount, reservation })
    })
    const ending = yield* Effect.andThen(reserve(reservation), waitFor("the next batch", handOver)).pipe(
      Effect.onExit(() => (isHandedOver ? Effect.void : ledger.settle(reservation))),
    )
    if (ending === "again") return yield* send(through, request)
    if (Result.isFailure(ending))
      return yield* ending.failure._tag === "BatchRefused" ? ending.failure.error : suspendFor(ending.failure)
    const reply = take(ending.success)
    if (reply === undefined)
      return yield* new BackendError({ kind: "busy", message: "Its batch expired or was cancelled before its turn." })
    return reply.value
  })

  return Effect.fnUntraced(function* (request) {
    return (yield* paidEarlier) ?? (api && (yield* send(api, request)))
  })
}
