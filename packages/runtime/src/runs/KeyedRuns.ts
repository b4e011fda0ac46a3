/** Starts a run at most once for each key, whichever process asks and however often. */
import type { Attempt, JournalError } from "@convoke/core/engine"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { isDeepStrictEqual } from "node:util"
import { reject, type Rejected } from "../host/Rejected.ts"
import type { Store } from "../journal/Store.ts"
import { type Archive, canGoOn } from "./stored/Archive.ts"
import type { Report } from "./stored/Report.ts"

type Refusal = Rejected | JournalError

/** The one run that has a key. */
export interface KeyedRun<A = unknown, E = unknown> {
  readonly id: string
  /** Absent if the run has ended, waits, or has another owner. */
  readonly attempt?: Attempt.Attempt<A, E> | undefined
  /** Runs it to its end or, with no `attempt`, waits for whoever does. */
  readonly finish: Effect.Effect<Report & { readonly value: A | undefined }, Refusal>
}

type Opening = Effect.Effect<KeyedRun, Refusal, Scope.Scope>

export interface KeyedStart {
  readonly id: string
  readonly key: string
  readonly args: Schema.Json | undefined
  readonly storedArgs: Effect.Effect<Schema.Json | undefined, JournalError>
  /** `begin` and `resume` are run with the run's lock held. */
  readonly begin: Opening
  readonly resume: Opening
  /** Starts and stores nothing. It is the only way to the workflow's own value, which JSON may not hold. */
  readonly replay: Opening
}

const asStored = (args: unknown): unknown => JSON.parse(JSON.stringify(args) ?? "null")

export const startOnce = (store: Store, archive: Archive, request: KeyedStart): Opening =>
  Effect.gen(function* () {
    const { id, key } = request
    const context = yield* Effect.context()
    const checkArgs = Effect.flatMap(request.storedArgs, (stored) =>
      isDeepStrictEqual(asStored(stored), asStored(request.args))
        ? Effect.void
        : reject(`Run ${id} has the key ${JSON.stringify(key)}, and other args. Give the same args, or another key.`),
    )
    const finishOf = (opening: Opening): KeyedRun["finish"] =>
      Effect.flatMap(opening, ({ finish }) => finish).pipe(Effect.scoped, Effect.provideContext(context))

    const isStored = yield* store.has(id)
    if (isStored) yield* checkArgs
    const isDue = !isStored || canGoOn((yield* archive.inspect(id)).state, yield* Clock.currentTimeMillis)
    // To try a lock that is held would stall this process for a moment.
    const isOurs = isDue && !(yield* store.isOwned(id)) && (yield* store.own(id))
    if (isOurs && !(yield* store.has(id))) return yield* request.begin
    if (isOurs && isStored) return yield* request.resume

    const finish = Effect.gen(function* () {
      yield* Stream.runDrain(archive.follow(id, { outline: true }))
      // The start that came first was refused, or given up.
      if (!(yield* store.has(id))) return yield* finishOf(startOnce(store, archive, request))
      yield* checkArgs
      const report = yield* Effect.flatMap(archive.inspect(id), archive.report)
      const hasValue = report.status === "completed" || report.status === "partial"
      return { ...report, value: hasValue ? (yield* finishOf(request.replay)).value : undefined }
    })
    return { id, finish }
  })
