/**
 * The jobs that a worker holds. pg-boss keeps their leases; this renews them, and ends those that are lost.
 *
 * Only an owner can grant a turn, as it keeps the ceilings. An agent that wants one from an owner who is gone is an
 * orphan: it spends nothing and keeps its conversation, for a resume to carry on, until it is dismissed.
 */
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type * as Scope from "effect/Scope"
import type { Job as BossJob } from "pg-boss"
import { Warnings } from "../../host/Warnings.ts"
import { type Database, type QueueError, TABLES, TICK } from "../wire/QueueDatabase.ts"

/** A worker's hold on one job. */
export interface Lease {
  readonly id: string
  /** How many workers had it before. */
  readonly take: number
  /** Opens when the job is withdrawn or is no longer this worker's. */
  readonly ended: Latch.Latch
  /** Opens when there may be more in its log, or `attended` has changed. */
  readonly wakeUp: Latch.Latch
  /** How many posts have been read. */
  read: number
  /** Whether its owner was alive at the last look. */
  attended: boolean
  /** Asks the database whether its owner is alive. */
  readonly isAttended: Effect.Effect<boolean>
  /** Run it while the agent waits for its owner. It ends if the agent is dismissed as an orphan. */
  readonly dismissal: Effect.Effect<void>
}

/** All the leases of a worker. */
export interface Leases {
  /** Renews a job's lease until the scope closes. */
  readonly hold: (job: BossJob<unknown>) => Effect.Effect<Lease, never, Scope.Scope>
  readonly get: (id: string) => Lease | undefined
  readonly endAll: () => void
  /** How many agents have lost their owner. It asks the database, as a resume may just have adopted them. */
  readonly countOrphans: Effect.Effect<number, QueueError>
  /** Dismisses so many orphans, the oldest first. */
  readonly dismiss: (count: number) => void
}

interface Held {
  readonly job: BossJob<unknown>
  readonly lease: Lease
  renewedAt: number
  /** Closed while its agent waits for its owner. */
  readonly waiting: Latch.Latch
}

/** With the database away, nobody can retake a job, so agents get this many leases' time before they are stopped. */
const LEASES_OF_PATIENCE = 2
/** How long an orphan waits. Agent CLIs wait a day for a hook or a tool, and would then go on without a grant. */
const ORPHAN_SECONDS = 3600

/** Time before the server last started does not count: no owner could report while it was down. */
const LOOK = `
  SELECT id, posts, extract(epoch FROM now() - greatest(seen_at, pg_postmaster_start_time()))::float AS unseen
  FROM ${TABLES}.calls WHERE id = ANY($1)`

const secondsOf = ({ job }: Held): number => job.heartbeatSeconds ?? Infinity

/** Renews leases until the scope closes. */
export const keepLeases = Effect.fnUntraced(function* ({
  boss,
  query,
  persist,
}: Database): Effect.fn.Return<Leases, never, Warnings | Scope.Scope> {
  const warn = yield* Warnings
  const held = new Map<string, Held>()

  const look = Effect.fnUntraced(function* (all: ReadonlyArray<Held>) {
    const rows = yield* query<{ id: string; posts: number; unseen: number }>(LOOK, [all.map(({ job }) => job.id)])
    const found = new Map(rows.map((row) => [row.id, row]))
    for (const one of all) {
      const { posts = 0, unseen = Infinity } = found.get(one.job.id) ?? {}
      const attended = unseen < secondsOf(one)
      if (attended !== one.lease.attended || posts > one.lease.read) one.lease.wakeUp.openUnsafe()
      one.lease.attended = attended
      if (unseen > ORPHAN_SECONDS) one.waiting.openUnsafe()
    }
  })

  const renew = Effect.gen(function* () {
    const all = [...held.values()]
    for (const [queue, some] of Object.entries(Arr.groupBy(all, ({ job }) => job.name))) {
      const { settled = [] } = yield* boss((it) =>
        it.touch(
          queue,
          some.map(({ job }) => job),
        ),
      )
      const renewed = new Set(settled)
      for (const one of some) {
        if (renewed.has(one.job.id)) one.renewedAt = performance.now()
        else one.lease.ended.openUnsafe()
      }
    }
    if (all.length > 0) yield* look(all)
  })
  const giveUp = Effect.sync(() => {
    for (const one of held.values()) {
      const isLapsed = performance.now() - one.renewedAt > LEASES_OF_PATIENCE * secondsOf(one) * 1000
      if (isLapsed && one.lease.ended.openUnsafe()) warn("A lease has run out, so its agent is stopped.")
    }
  })
  for (const chore of [persist(renew), giveUp]) yield* Effect.forkScoped(Effect.forever(Effect.delay(chore, TICK)))

  const orphans = (): Array<Held> => [...held.values()].filter((one) => !one.lease.attended && !one.waiting.isOpen())

  return {
    get: (id) => held.get(id)?.lease,
    endAll: () => held.forEach(({ lease }) => lease.ended.openUnsafe()),
    countOrphans: Effect.gen(function* () {
      if (orphans().length > 0) yield* look(orphans())
      return orphans().length
    }),
    dismiss: (count) => {
      for (const { waiting } of orphans().slice(0, count)) waiting.openUnsafe()
    },
    hold: (job) => {
      const waiting = Latch.makeUnsafe(true)
      const one: Held = {
        job,
        waiting,
        renewedAt: performance.now(),
        lease: {
          id: job.id,
          take: job.retryCount,
          ended: Latch.makeUnsafe(),
          wakeUp: Latch.makeUnsafe(),
          read: 0,
          attended: true,
          isAttended: Effect.suspend(() => Effect.map(persist(look([one])), () => one.lease.attended)),
          dismissal: Effect.ensuring(Effect.andThen(waiting.close, waiting.await), waiting.open),
        },
      }
      return Effect.acquireRelease(
        Effect.sync(() => {
          // A worker can retake a job that it has not yet noticed losing.
          held.get(job.id)?.lease.ended.openUnsafe()
          held.set(job.id, one)
          return one.lease
        }),
        () => Effect.sync(() => held.get(job.id) === one && held.delete(job.id)),
      )
    },
  }
})
