/** The worker's end of one job: it plays the rounds that the owner asks for, and puts the agent's questions. */
import { BackendError, describe, type WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Latch from "effect/Latch"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import { randomUUID } from "node:crypto"
import { failure, rejection } from "../../backends/kit/Failures.ts"
import { channelOf, type ReceivedJob } from "../wire/Log.ts"
import type { Database } from "../wire/QueueDatabase.ts"
import type { MessageOf, QueueJob } from "../wire/QueueProtocol.ts"
import { type OwnerLink, startAgent } from "./HostedAgent.ts"
import type { HostedAttempt } from "./HostedAttempt.ts"
import type { Lease } from "./Leases.ts"
import { openOutbox, type Outbox } from "./Outbox.ts"

/** What all the jobs of a worker share. */
export interface WorkerContext {
  /** How the owner's messages name this worker. */
  readonly name: string
  readonly database: Database
  readonly isDraining: () => boolean
  readonly attemptOf: (job: QueueJob) => Effect.Effect<HostedAttempt, WorkspaceError, Scope.Scope>
}

const PULSE_MS = 500

// The kind is `crashed`, so that a resume carries the call on.
const ORPHANED = failure("crashed", "the run's owner was out of reach")

const isError = Schema.is(BackendError)

/** Holds the conversation until it is interrupted, leaves a draining worker, or has answered an owner who is gone. */
const converse = Effect.fnUntraced(function* (
  { database, attemptOf, isDraining }: WorkerContext,
  lease: Lease,
  { job, missing, log }: ReceivedJob,
  outbox: Outbox,
) {
  const fork = Effect.runForkWith(yield* Effect.context<never>())
  if (!(yield* lease.isAttended)) return

  let pulsedAt = performance.now()
  const alive = (): void => {
    if (performance.now() - pulsedAt < PULSE_MS) return
    pulsedAt = performance.now()
    fork(database.notify(channelOf(job.run), `alive ${lease.id}`))
  }
  const answered = Latch.makeUnsafe()
  let asked = ""
  let answer: MessageOf<"Answered">
  const ask = (kind: MessageOf<"Asked">["kind"]): Effect.Effect<MessageOf<"Answered">, BackendError> =>
    Effect.suspend(() => {
      answered.closeUnsafe()
      outbox.send({ _tag: "Asked", id: (asked = randomUUID()), kind })
      return Effect.raceFirst(answered.await, Effect.andThen(lease.dismissal, Effect.fail(ORPHANED)))
    }).pipe(Effect.map(() => answer))
  let isOver = false
  const leave = Effect.sync(() => ((isOver = true), lease.wakeUp.openUnsafe()))
  const line: OwnerLink = {
    outbox,
    alive,
    beforeTurn: (canMove) => (canMove && isDraining() ? Effect.andThen(leave, Effect.never) : ask("turn")),
    restart: Effect.map(ask("restart"), ({ prompt }) => prompt!),
  }

  /** A worker that takes over has no round until the owner has handed the job over. */
  let round = lease.take === 0 ? 0 : undefined
  let isWorking = true
  const end = (ended: Pick<MessageOf<"RoundEnded">, "outcome" | "lost">): void => {
    if (round === undefined) return
    isWorking = false
    outbox.send({ _tag: "RoundEnded", round, ...ended })
    if (!lease.attended) lease.wakeUp.openUnsafe()
  }
  const orEnd = <A, R>(
    effect: Effect.Effect<A, BackendError | WorkspaceError, R>,
  ): Effect.Effect<A | undefined, never, R> =>
    effect.pipe(
      Effect.catchDefect((defect) => Effect.fail(failure("crashed", describe(defect)))),
      Effect.tapError((error) => Effect.sync(() => end({ outcome: isError(error) ? error : rejection(error) }))),
      Effect.orElseSucceed(() => undefined),
    )
  yield* Effect.addFinalizer(() => Effect.sync(() => isWorking && outbox.send({ _tag: "Left" })))

  const start = Effect.gen(function* () {
    const current = lease.take === 0 ? job : (yield* ask("handover")).handover!.job
    if (missing.length > 0) {
      const message = `its prompt needs ${missing.join(" and ")}. Give the workers the same value as the run, and resume.`
      return yield* failure("rejected", message)
    }
    return yield* startAgent(yield* attemptOf(current), current, line)
  })
  // Fetching a large snapshot, or a long set-up, must not count as a stall.
  const pulse = Effect.forever(Effect.delay(Effect.sync(alive), PULSE_MS))
  const agentScope = yield* Scope.fork(yield* Effect.scope)
  const starting = yield* Effect.forkScoped(Effect.raceFirst(orEnd(Scope.provide(start, agentScope)), pulse))
  const play = (correction?: string): Effect.Effect<Fiber.Fiber<unknown>, never, Scope.Scope> =>
    Effect.forkScoped(
      Effect.flatMap(Fiber.join(starting), (next): Effect.Effect<unknown> =>
        next ? orEnd(Effect.map(next(correction), end)) : leave,
      ),
    )

  const goesOn = (): boolean => !isOver && (lease.attended || isWorking)
  for (let playing = yield* play(); goesOn();) {
    yield* lease.wakeUp.await
    lease.wakeUp.closeUnsafe()
    const [posts, count] = yield* log.read(lease.id, lease.read, lease.take)
    lease.read = count
    for (const { message } of posts) {
      if (message._tag === "Answered" && message.id === asked) {
        ;[answer, round] = [message, message.handover?.round ?? round]
        answered.openUnsafe()
      }
      if (message._tag !== "Next" || round === undefined) continue
      yield* Fiber.interrupt(playing)
      ;[round, isWorking] = [message.round, true]
      playing = yield* play(message.correction)
    }
  }
}, Effect.scoped)

/** Serves a job until its lease ends, and returns once all that there is to say is in the log. */
export const serve = Effect.fnUntraced(function* (worker: WorkerContext, lease: Lease, received: ReceivedJob) {
  const { job, log } = received
  const outbox = yield* openOutbox((messages) =>
    Effect.onExit(log.post(lease.id, lease.take, messages, channelOf(job.run)), (isOurs) =>
      Exit.isSuccess(isOurs) && isOurs.value ? Effect.void : lease.ended.open,
    ),
  )
  // From this post on, the owner hears only of usage from the workers that had the job before.
  outbox.send({ _tag: "Taken", worker: worker.name })
  yield* Effect.raceFirst(converse(worker, lease, received, outbox), lease.ended.await)
  yield* outbox.close
})
