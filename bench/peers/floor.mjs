// The least a durable engine on Effect and SQLite can do: one row per result, handed over only
// after its commit. Results that are ready together share a commit. No events, hashes or sandbox.
import * as SqliteClient from "@effect/sql-sqlite-node/SqliteClient"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Queue from "effect/Queue"
import * as SqlClient from "effect/sql/SqlClient"
import { beforeFinish, concurrency, depth, file, laneIds, measure, step } from "./workload.mjs"

const program = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient
  yield* sql`PRAGMA synchronous = FULL`
  yield* sql`PRAGMA wal_autocheckpoint = 250`
  yield* sql`CREATE TABLE IF NOT EXISTS results (seq INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, json TEXT NOT NULL)`
  const rows = yield* sql`SELECT key, json FROM results`
  const stored = new Map(rows.map(({ key, json }) => [key, json]))

  const pending = yield* Queue.unbounded()
  const commitBatch = Effect.gen(function* () {
    const batch = yield* Queue.takeAll(pending)
    // One statement is one transaction.
    const outcome = yield* Effect.exit(sql`INSERT INTO results ${sql.insert(batch.map(({ row }) => row))}`)
    for (const { committed } of batch) yield* Deferred.done(committed, outcome)
  })
  yield* Effect.forkScoped(Effect.forever(commitBatch))

  const durable = Effect.fnUntraced(function* (key, compute) {
    if (stored.has(key)) return JSON.parse(stored.get(key))
    const result = compute()
    const committed = yield* Deferred.make()
    yield* Queue.offer(pending, { row: { key, json: JSON.stringify(result) }, committed })
    yield* Deferred.await(committed)
    return result
  })

  const runLane = Effect.fnUntraced(function* (lane) {
    let value = lane
    for (let stage = 0; stage < depth; stage++) {
      value = (yield* durable(`${lane}/${stage}`, () => step(value, stage))).value
    }
    return value
  })

  const values = yield* Effect.forEach(laneIds, runLane, { concurrency })
  yield* Effect.promise(beforeFinish)
  const [{ synchronous }] = yield* sql`PRAGMA synchronous`
  return { values, synchronous }
})

await measure(() =>
  program.pipe(Effect.scoped, Effect.provide(SqliteClient.layer({ filename: file })), Effect.runPromise),
)
