/** The journal of every run on this machine: one SQLite file that owners and viewers share. */
import {
  decodeEvent,
  type EventOf,
  type Journal,
  JournalError,
  type Offer,
  readable,
  type RunEvent,
} from "@convoke/core/engine"
import * as Cache from "effect/Cache"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Scope from "effect/Scope"
import type { SqlError } from "effect/sql/SqlError"
import type { Statement } from "effect/sql/Statement"
import { hash } from "node:crypto"
import { rmSync } from "node:fs"
import { join } from "node:path"
import { crc32 } from "node:zlib"
import { type Sealed, withoutMeanings } from "../host/Masking.ts"
import * as Bodies from "./Bodies.ts"
import * as Database from "./Database.ts"
import * as Inbox from "./Inbox.ts"
import { ATTEMPT_START, SURVEY, UNPARSED } from "./Migrations.ts"
import * as Ownership from "./Ownership.ts"

/** A row of the list of runs. */
export interface RunRow {
  readonly id: string
  /** The repository, or else the folder, that it was started in. */
  readonly project: string
  readonly dry: boolean
}

/** A run and the cached summary that `summarize` last gave it, if that still holds. */
export interface ListedRun extends RunRow {
  readonly summary: string | null
}

type Visit = (event: RunEvent) => void

export interface Store {
  /** Newest first. */
  readonly list: (filter: {
    readonly prefix?: string | undefined
    readonly project?: string | undefined
    readonly limit?: number | undefined
    readonly withoutDry?: boolean | undefined
    /** Leaves out the runs that are known to have ended, or to have another name than this. */
    readonly unfinishedOf?: string | undefined
  }) => Effect.Effect<ReadonlyArray<ListedRun>, JournalError>
  readonly has: (run: string) => Effect.Effect<boolean, JournalError>
  /** The ids of the project's runs that began after this one, oldest first. Most that have another `name` are left out. */
  readonly laterRuns: (run: string, name: string) => Effect.Effect<ReadonlyArray<string>, JournalError>
  /**
   * Visits a run's events after the first `after`, and gives how far it came: to the end, or to at least `enough` more.
   * An `outline` has long turns blank.
   */
  readonly read: (
    run: string,
    visit: Visit,
    after?: number,
    outline?: boolean,
    enough?: number,
  ) => Effect.Effect<number, JournalError>
  /** As people are shown them. */
  readonly eventsOfCall: (run: string, call: number) => Effect.Effect<Array<RunEvent>, JournalError>
  readonly latestStart: (run: string) => Effect.Effect<Sealed<EventOf<"AttemptStarted">>, JournalError>
  /**
   * The `Journal` that a run's owner writes to. The run is listed from its first append, which copies the events of
   * `forkOf`. Like `latestStart`, and unlike the other readers, it gives events with the meanings of their marks.
   */
  readonly journal: (run: RunRow, options?: { readonly forkOf?: string | undefined }) => Journal["Service"]
  /** The newest answers that real runs offer under a hash. Their events have the meanings of their marks, and no turns. */
  readonly offers: (hash: string, most: number) => Effect.Effect<ReadonlyArray<Offer>>
  /** What a run's surveys found, oldest first. */
  readonly surveys: (run: string) => Effect.Effect<ReadonlyArray<EventOf<"FilesSurveyed">>, JournalError>
  /** Owns the run until the scope closes. Gives false if a live process does. */
  readonly own: (run: string) => Effect.Effect<boolean, JournalError, Scope.Scope>
  readonly isOwned: (run: string) => Effect.Effect<boolean, JournalError>
  /** Counts as watching the run until the scope closes. */
  readonly attend: (run: string) => Effect.Effect<void, JournalError, Scope.Scope>
  readonly isAttended: (run: string) => Effect.Effect<boolean, JournalError>
  readonly inbox: Inbox.Inbox
  /** Caches a summary. A reader that does not own the run says how many events it saw, and is ignored if there are more. */
  readonly summarize: (run: string, summary: string, seen?: number) => Effect.Effect<void, JournalError>
  /** Deletes a run that the caller owns. */
  readonly remove: (run: string) => Effect.Effect<void, JournalError>
  /** Fails if the file, or one of the newest runs in it, is damaged. */
  readonly verify: Effect.Effect<void, JournalError>
  /** Gives the space of deleted runs back to the disk. */
  readonly compact: Effect.Effect<void, JournalError>
}

type Commit = readonly [seq: number, crc: number, data: string]

/** A row is closed once it is this long, so that reading it takes little memory. */
const ROW_LENGTH = 256 * 1024
/** A read ends after this many rows, or with the first long one. */
const ROWS_PER_READ = 250
const LONG_ROW_BYTES = 32 * 1024
const ROWS_CACHED = 128
const RUNS_VERIFIED = 20

/** Some events of a batch as JSON, and the index after the last of them. */
interface Row {
  readonly text: string
  readonly end: number
}

const rowFrom = (events: ReadonlyArray<RunEvent>, start: number): Row => {
  let text = ""
  let end = start
  while (end < events.length && text.length < ROW_LENGTH) text += `${text ? "," : "["}${JSON.stringify(events[end++])}`
  return { text: `${text}]`, end }
}

const damagedRun = (run: string, detail: string): JournalError =>
  new JournalError({
    run,
    message: `The record of run ${run} is damaged: ${detail}. Restore the journal from a backup, or start a new run.`,
  })

const decode = (run: string, [, crc, data]: Commit): Effect.Effect<Array<RunEvent>, JournalError> => {
  const events = crc32(data) === crc ? (JSON.parse(data) as Array<unknown>).map(decodeEvent) : undefined
  return events?.every(Predicate.isNotUndefined) ? Effect.succeed(events) : damagedRun(run, "an event is unreadable")
}

/** Opens the journal in a state folder. */
export const open = Effect.fnUntraced(function* (
  stateFolder: string,
): Effect.fn.Return<Store, JournalError, Scope.Scope> {
  const database = yield* Database.open(join(stateFolder, "journal.db"))
  const { sql, guard, damaged } = database
  const viewersOf = (run: string): string => `${lockOf(run)}.viewers`
  const lockOf = (run: string): string => join(stateFolder, "locks", run)

  const select = (query: Statement<object>): Effect.Effect<ReadonlyArray<Commit>, JournalError> =>
    guard(query.values) as Effect.Effect<ReadonlyArray<Commit>, JournalError>

  const pageAfter = (run: string, seq: number): Effect.Effect<ReadonlyArray<Commit>, JournalError> =>
    select(sql`
      WITH page AS NOT MATERIALIZED (
        SELECT seq, octet_length(data) AS bytes FROM commits WHERE run = ${run} AND seq > ${seq} ORDER BY seq LIMIT ${ROWS_PER_READ}
      )
      SELECT seq, crc, data FROM commits WHERE run = ${run} AND seq > ${seq}
        AND seq <= coalesce((SELECT seq FROM page WHERE bytes > ${LONG_ROW_BYTES} LIMIT 1), ${Number.MAX_SAFE_INTEGER})
      ORDER BY seq LIMIT ${ROWS_PER_READ}`)

  const withBody = (run: string, head: Bodies.Head): Effect.Effect<RunEvent, JournalError> =>
    head.body === undefined
      ? Effect.succeed(head)
      : Effect.flatMap(
          guard(sql`SELECT data FROM bodies WHERE run = ${run} AND seq = ${head.body}`.values),
          ([row]) => {
            const event = row && Bodies.join(head, row[0] as Uint8Array)
            return event ? Effect.succeed(event) : damagedRun(run, "a turn is unreadable")
          },
        )

  const read: Store["read"] = Effect.fnUntraced(function* (run, visit, after = 0, outline = false, enough = Infinity) {
    let count = after
    for (let page; count - after < enough && (page = yield* pageAfter(run, count)).length > 0;) {
      for (const commit of page) {
        const events = yield* decode(run, commit)
        if ((count += events.length) !== commit[0]) return yield* damagedRun(run, "events are missing")
        for (const event of events) visit(outline ? Bodies.withoutBody(event) : yield* withBody(run, event))
      }
    }
    return count
  })

  /** The rows that the index lists for a call, oldest first. They may hold events of other calls too. */
  const rowsOf = (run: string, call: number): Effect.Effect<ReadonlyArray<Commit>, JournalError> =>
    select(sql`SELECT seq, crc, data FROM commits WHERE run = ${run}
      AND seq IN (SELECT seq FROM commit_index WHERE run = ${run} AND call IN (${call}, ${UNPARSED})) ORDER BY seq`)

  /** `upTo` is the number of the run's events to look at. */
  const readCall = Effect.fnUntraced(function* (run: string, call: number, upTo = Infinity) {
    const events: Array<RunEvent> = []
    for (const row of yield* rowsOf(run, call))
      for (const event of row[0] <= upTo ? yield* decode(run, row) : [])
        if ("call" in event && event.call === call) events.push(yield* withBody(run, event))
    return events
  })

  /** Calls that ran together share their rows, and a later run asks for them together. */
  const rowCache = yield* Cache.make({
    capacity: ROWS_CACHED,
    lookup: Effect.fnUntraced(function* (key: string) {
      const [run = "", seq] = key.split(" ")
      const [row] = yield* select(sql`SELECT seq, crc, data FROM commits WHERE run = ${run} AND seq = ${Number(seq)}`)
      const events = row ? yield* decode(run, row) : yield* damagedRun(run, "events are missing")
      return Map.groupBy(events.map(Bodies.withoutBody), (event) => ("call" in event ? event.call : undefined))
    }),
  })
  const outlineOfCall = Effect.fnUntraced(function* (run: string, call: number) {
    const rows = yield* guard(sql<{ seq: number }>`
      SELECT seq FROM commit_index WHERE run = ${run} AND call IN (${call}, ${UNPARSED}) ORDER BY seq`)
    const byCall = yield* Effect.forEach(rows, ({ seq }) => Cache.get(rowCache, `${run} ${seq}`))
    return byCall.flatMap((events) => events.get(call) ?? [])
  })

  const journal: Store["journal"] = ({ id, project, dry }, { forkOf } = {}) => {
    let stored = 0
    let listed = false
    const enlist = Effect.gen(function* () {
      yield* sql`INSERT INTO runs (id, project, dry) VALUES (${id}, ${project}, ${Number(dry)})
        ON CONFLICT (id) DO UPDATE SET summary = NULL, project = excluded.project`
      if (forkOf === undefined) return
      yield* sql`INSERT INTO commits SELECT ${id}, seq, crc, data FROM commits WHERE run = ${forkOf} AND seq <= ${stored}`
      yield* sql`INSERT INTO bodies SELECT ${id}, seq, data FROM bodies WHERE run = ${forkOf} AND seq <= ${stored}`
    })
    /** Rows are made one by one, as a batch may hold a thousand long prompts. */
    const insert = (events: ReadonlyArray<RunEvent>, { text: data, end }: Row): Effect.Effect<unknown, SqlError> => {
      const row = sql.unsafe("INSERT INTO commits VALUES (?, ?, ?, ?)", [id, stored + end, crc32(data), data]).raw
      return end < events.length ? Effect.flatMap(row, () => insert(events, rowFrom(events, end))) : row
    }
    const write = (events: ReadonlyArray<RunEvent>): Effect.Effect<unknown, SqlError> => {
      const statements: Array<Effect.Effect<unknown, SqlError>> = listed ? [] : [enlist]
      const heads = events.map((event, at) => {
        const { head, body } = Bodies.split(event, stored + at + 1)
        if (body) statements.push(sql.unsafe("INSERT INTO bodies VALUES (?, ?, ?)", [id, head.body, body]).raw)
        return head
      })
      const first = rowFrom(heads, 0)
      const rows = insert(heads, first)
      // One statement is a transaction by itself.
      return statements.length === 0 && first.end === heads.length
        ? rows
        : sql.withTransaction(Effect.all([...statements, rows], { discard: true }))
    }
    return {
      read: (visit) =>
        listed
          ? Effect.asVoid(read(id, visit, 0, true))
          : Effect.map(read(forkOf ?? id, visit, 0, true), (count) => void (stored = count)),
      readCall: (call) => Effect.suspend(() => readCall(listed ? id : (forkOf ?? id), call, stored)),
      append: (events) =>
        Effect.map(guard(write(events)), () => {
          stored += events.length
          listed = true
        }),
      digest: (identity) => hash("sha256", identity, "base64url").slice(0, 22),
    }
  }

  return {
    list: ({ prefix = "", project, limit = -1, withoutDry = false, unfinishedOf }) =>
      guard(
        sql<{ id: string; project: string; dry: number; summary: string | null }>`
          SELECT id, project, dry, summary FROM runs
          WHERE substr(id, 1, ${prefix.length}) = ${prefix} AND dry <= ${Number(!withoutDry)}
          ${project === undefined ? sql`` : sql`AND project = ${project}`}
          ${unfinishedOf === undefined ? sql`` : sql`AND (summary IS NULL OR summary ->> 'name' = ${unfinishedOf} AND summary ->> 'status' IN ('suspended', 'interrupted'))`}
          ORDER BY number DESC LIMIT ${limit}`,
      ).pipe(Effect.map((rows) => rows.map((row) => ({ ...row, dry: row.dry === 1 })))),
    has: (run) => Effect.map(guard(sql`SELECT 1 FROM runs WHERE id = ${run}`), (rows) => rows.length > 0),
    laterRuns: (run, name) =>
      guard(sql<{ id: string }>`
        SELECT later.id FROM runs, runs AS later
        WHERE runs.id = ${run} AND later.project = runs.project AND later.number > runs.number
          AND coalesce(later.summary ->> 'name', ${name}) = ${name}
        ORDER BY later.number`).pipe(Effect.map((rows) => rows.map(({ id }) => id))),
    read: (run, visit, ...rest) => read(run, (event) => visit(withoutMeanings(event)), ...rest),
    eventsOfCall: (run, call) =>
      Effect.map(readCall(run, call), (events) => events.map(withoutMeanings).map(readable())),
    latestStart: Effect.fnUntraced(function* (run) {
      for (const row of (yield* rowsOf(run, ATTEMPT_START)).toReversed()) {
        const start = (yield* decode(run, row)).findLast((event) => event._tag === "AttemptStarted")
        if (start) return start
      }
      return yield* damagedRun(run, "it has no start")
    }),
    journal,
    // What cannot be read is merely paid for again.
    offers: (key, most) =>
      guard(sql<{ origin: string; run: string; call: number }>`
        SELECT origin, run, call FROM offers INDEXED BY offers_by_hash WHERE hash = ${key} ORDER BY number DESC LIMIT ${most}`).pipe(
        Effect.orElseSucceed(() => []),
        Effect.map((rows) =>
          rows.map(({ origin, run, call }) => ({
            origin,
            run,
            events: Effect.orElseSucceed(outlineOfCall(run, call), () => []),
          })),
        ),
      ),
    surveys: Effect.fnUntraced(function* (run) {
      const events = yield* Effect.forEach(yield* rowsOf(run, SURVEY), (row) => decode(run, row))
      return events.flat().filter((event) => event._tag === "FilesSurveyed")
    }),
    own: (run) => Ownership.acquire(lockOf(run)),
    isOwned: (run) => Ownership.isHeld(lockOf(run)),
    attend: (run) => Ownership.share(viewersOf(run)),
    isAttended: (run) => Ownership.isShared(viewersOf(run)),
    inbox: Inbox.make(database),
    summarize: (run, summary, seen = Number.MAX_SAFE_INTEGER) =>
      guard(sql`UPDATE runs SET summary = ${summary}
        WHERE id = ${run} AND NOT EXISTS (SELECT 1 FROM commits WHERE run = ${run} AND seq > ${seen})`).pipe(
        Effect.asVoid,
      ),
    remove: (run) =>
      guard(
        sql.withTransaction(
          Effect.all([
            sql`DELETE FROM commits WHERE run = ${run}`,
            sql`DELETE FROM bodies WHERE run = ${run}`,
            sql`DELETE FROM commit_index WHERE run = ${run}`,
            sql`DELETE FROM offers WHERE run = ${run}`,
            sql`DELETE FROM inbox WHERE run = ${run}`,
            sql`DELETE FROM runs WHERE id = ${run}`,
          ]),
        ),
      ).pipe(Effect.map(() => [lockOf(run), viewersOf(run)].forEach((lock) => rmSync(lock, { force: true })))),
    verify: Effect.gen(function* () {
      const [check] = yield* guard(sql<{ quick_check: string }>`PRAGMA quick_check(1)`)
      if (check?.quick_check !== "ok") return yield* damaged(String(check?.quick_check))
      const newest = yield* guard(sql<{ id: string }>`SELECT id FROM runs ORDER BY number DESC LIMIT ${RUNS_VERIFIED}`)
      for (const { id } of newest) yield* read(id, () => {}, 0, true)
    }),
    compact: Effect.asVoid(guard(Effect.all([sql`VACUUM`, sql`PRAGMA wal_checkpoint(TRUNCATE)`]))),
  }
})
