/** Looks at stored runs, from any process. */
import { type JournalError, readable, type RunEvent, RunState } from "@convoke/core/engine"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import { launchOf } from "../../config/RunOptions.ts"
import { releaseRun } from "../../git/stored/Release.ts"
import { leftEdits } from "../../git/stored/Unmerged.ts"
import { Place } from "../../host/Place.ts"
import { reject, type Rejected } from "../../host/Rejected.ts"
import type { ListedRun, Store } from "../../journal/Store.ts"
import { isInCopy, newestRun } from "./Copies.ts"
import { type Report, report, type Summary, summary } from "./Report.ts"

const FOLLOW_EVERY = "100 millis"

/** A stored run. */
export interface Inspected {
  readonly id: string
  readonly state: RunState.RunState
}

/** Which runs to list. */
interface ListOptions {
  readonly limit?: number | undefined
  /** Only those of the working folder's project. */
  readonly here?: boolean | undefined
}

/** Which runs to delete: those that are both old enough and not among the newest. */
interface CollectOptions {
  readonly olderThanMs: number
  readonly keep: number
  /** Only say what would go. */
  readonly dryRun?: boolean | undefined
}

interface FollowOptions {
  readonly acrossResumes?: boolean
  readonly outline?: boolean
}

interface Part {
  readonly events: ReadonlyArray<RunEvent>
  /** Whether the next part may be stored already. */
  readonly more: boolean
}

export interface Archive {
  /** Resolves an id, a unique prefix, or `last`: the newest run of this project, or of one that it is a copy of. */
  readonly find: (reference: string, withoutDry?: boolean) => Effect.Effect<ListedRun, Rejected | JournalError>
  readonly inspect: (reference: string) => Effect.Effect<Inspected, Rejected | JournalError>
  /** A run as JSON, with what its repository says of its edits. */
  readonly report: (run: Inspected) => Effect.Effect<Report>
  /**
   * A run's events from its first, and then as they are stored, in batches. An attempt whose owner died is closed with
   * an `AttemptEnded`. The stream ends when no attempt is running or about to, unless it is to wait for a resume.
   * An `outline` is far quicker to read: it may lack what agents said, and what their tools took and gave.
   */
  readonly follow: (run: string, options?: FollowOptions) => Stream.Stream<RunEvent, JournalError>
  /** @internal The same in parts of about `size` events, so that a reader can work on one while the next is read. */
  readonly followInParts: (run: string, size: number, options?: FollowOptions) => Stream.Stream<Part, JournalError>
  readonly eventsOfCall: (run: string, call: number) => Effect.Effect<ReadonlyArray<RunEvent>, JournalError>
  /** Newest first. */
  readonly list: (options?: ListOptions) => Effect.Effect<ReadonlyArray<Summary>, JournalError>
  /**
   * This project's runs of a workflow that have no owner and could go on now, oldest first: those that were cut short
   * by anything but a person's stop, and those with a question that has an answer or is past its deadline.
   */
  readonly resumable: (workflow: { readonly name: string }) => Effect.Effect<ReadonlyArray<Summary>, JournalError>
  /** Deletes runs, but never a live one or one with unmerged or unfinished edits, and gives those that went. */
  readonly collect: (options: CollectOptions) => Effect.Effect<ReadonlyArray<Summary>, JournalError>
}

/** How far a reader has come. */
interface Cursor {
  count: number
  at: number
  running: boolean
  /** The questions that have no result, each with the JSON of the answer that the reader has been told of. */
  readonly questions: Map<number, string | undefined>
}

const start = (): Cursor => ({ count: 0, at: 0, running: false, questions: new Map() })

/** Whether a resume would get any further, and no person has ruled that out. */
export const canGoOn = (state: RunState.RunState, now: number): boolean => {
  if (state.status === "interrupted") return !state.stopped
  if (state.status !== "suspended" || state.paused) return false
  const isWaiting = (call: RunState.CallState): boolean =>
    call.kind === "ask" && call.attempt === state.attempt && call.status === "stopped" && !call.abandoned
  return state.calls
    .values()
    .some((call) => isWaiting(call) && (RunState.isAnswered(call) || RunState.isOverdue(call, now)))
}

/** `opening` holds the runs for which this process has made an attempt that has stored nothing yet. */
export const make = (store: Store, project: string, place: Place, opening: ReadonlySet<string>): Archive => {
  const inPlaceOf = ({ started }: RunState.RunState) =>
    Effect.provideService(Place, started ? { ...place, folder: launchOf(started).folder } : place)

  const find: Archive["find"] = Effect.fnUntraced(function* (reference, withoutDry = false) {
    const prefix = reference.trim().toLowerCase()
    const isLast = prefix === "last"
    const newest = isLast ? yield* newestRun(store, place, withoutDry) : undefined
    if (newest) return newest
    const found = prefix === "" || isLast ? [] : yield* store.list({ prefix, limit: 5 })
    if (found.length === 1) return found[0]!
    const none = isLast ? `This project has no ${withoutDry ? "real " : ""}run yet.` : `There is no run "${reference}".`
    const several = `"${reference}" fits several runs: ${found.map(({ id }) => id).join(", ")}.`
    return yield* reject(`${found.length === 0 ? none : several} See: convoke runs`)
  })

  /** An answer waits in the inbox until the run takes it, and its question is no longer open meanwhile. */
  const answersLeft = (
    run: string,
    { questions, at }: Pick<Cursor, "questions" | "at">,
    visit: (event: RunEvent) => void,
  ) =>
    questions.size === 0
      ? Effect.void
      : Effect.map(store.inbox.replies(run), (replies) => {
          for (const { call, value } of replies) {
            if (!questions.has(call) || questions.get(call) === JSON.stringify(value)) continue
            questions.set(call, JSON.stringify(value))
            visit({ _tag: "AnswerLeft", at, call, value })
          }
        })

  /** Visits the events after the cursor, and moves it on. Gives true if it stopped at `enough` of them. */
  const catchUp = Effect.fnUntraced(function* (
    run: string,
    cursor: Cursor,
    visit: (event: RunEvent) => void,
    outline = true,
    enough = Infinity,
  ) {
    const from = cursor.count
    const track = (event: RunEvent): void => {
      cursor.running = event._tag !== "AttemptEnded"
      cursor.at = event.at
      if (event._tag === "CallRequested" && event.kind === "ask") cursor.questions.set(event.call, undefined)
      if (event._tag === "CallFinished") cursor.questions.delete(event.call)
      visit(event)
    }
    const read = Effect.map(
      Effect.suspend(() => store.read(run, track, cursor.count, outline, enough)),
      (count) => cursor.count < (cursor.count = count),
    )
    yield* read
    if (cursor.count - from >= enough) return true
    // An owner may finish, and another start, between a look at the events and a look at the lock.
    while (cursor.running && !(yield* store.isOwned(run))) {
      if (!(yield* read))
        track({ _tag: "AttemptEnded", at: cursor.at, status: "interrupted", error: "Its process died." })
    }
    yield* answersLeft(run, cursor, visit)
    return false
  })

  const stateOf = Effect.fnUntraced(function* (run: string, cursor: Cursor = start()) {
    const state = RunState.empty()
    yield* catchUp(run, cursor, (event) => RunState.advance(state, event))
    return state
  })

  const followInParts: Archive["followInParts"] = (run, size, { acrossResumes = false, outline = false } = {}) =>
    Stream.suspend(() => {
      const [forPeople, cursor] = [readable(), start()]
      const next = Effect.fnUntraced(function* (last: Part | undefined) {
        if (last?.more === false) yield* Effect.sleep(FOLLOW_EVERY)
        const events: Array<RunEvent> = []
        // This comes before the read, or the first events could be stored between the two.
        const isOpening =
          opening.has(run) || (cursor.count === 0 && (yield* store.isOwned(run)) && !(yield* store.has(run)))
        const more = yield* catchUp(run, cursor, (event) => events.push(forPeople(event)), outline, size)
        const part = { events, more }
        const isNews = events.length > 0 || last?.more === true
        return [
          isNews ? [part] : [],
          more || isOpening || cursor.running || acrossResumes ? Option.some(part) : Option.none(),
        ] as const
      })
      return Stream.paginate(undefined, next)
    })

  const follow: Archive["follow"] = (run, options) =>
    Stream.flatMap(followInParts(run, Infinity, options), ({ events }) => Stream.fromArray(events))

  /** A run whose record is damaged is still listed, so that it hides no other and can be deleted. */
  const orUnknown = <E extends JournalError>(
    state: Effect.Effect<RunState.RunState, E>,
  ): Effect.Effect<RunState.RunState, E> =>
    Effect.catchIf(
      state,
      ({ run }) => run !== undefined,
      () => Effect.succeed<RunState.RunState>({ ...RunState.empty(), status: "failed" }),
    )

  const summarize = Effect.fnUntraced(function* (row: ListedRun): Effect.fn.Return<Summary, JournalError> {
    if (row.summary !== null) return JSON.parse(row.summary)
    const cursor = start()
    const state = yield* orUnknown(stateOf(row.id, cursor))
    const made = summary(row.id, row.project, state)
    if (state.started === undefined) return { ...made, name: "(damaged)" }
    // The run's owner died before it cached a summary. A list is not held up by a journal that is locked or full.
    if (!cursor.running)
      yield* store
        .summarize(row.id, JSON.stringify(made), cursor.count)
        .pipe(Effect.timeout("100 millis"), Effect.ignore)
    return made
  })

  const list: Archive["list"] = ({ limit, here } = {}) =>
    Effect.flatMap(store.list({ limit, project: here ? project : undefined }), Effect.forEach(summarize))

  const resumable: Archive["resumable"] = Effect.fnUntraced(function* ({ name }) {
    const now = yield* Clock.currentTimeMillis
    const rows = yield* store.list({ project, withoutDry: true, unfinishedOf: name })
    const unowned = yield* Effect.filter(rows, ({ id, summary: cached }) =>
      cached === null ? Effect.map(store.isOwned(id), (isOwned) => !isOwned) : Effect.succeed(true),
    )
    const isDue = Effect.fnUntraced(function* (run: Summary) {
      // This rules out most waiting runs without reading their events.
      const mayBeDue =
        run.status === "interrupted" ||
        Date.parse(run.deadline ?? "") <= now ||
        (yield* store.inbox.replies(run.run)).length > 0
      if (run.name !== name || !mayBeDue || (yield* store.isOwned(run.run))) return false
      return canGoOn(yield* orUnknown(stateOf(run.run)), now)
    })
    return yield* Effect.filter(yield* Effect.forEach(unowned.toReversed(), summarize), isDue)
  })

  const collect: Archive["collect"] = Effect.fnUntraced(function* ({ olderThanMs, keep, dryRun }) {
    const before = (yield* Effect.clockWith((clock) => clock.currentTimeMillis)) - olderThanMs
    const old = (yield* list())
      .slice(keep)
      .filter(
        ({ status, startedAt, durationMs }) => status !== "running" && Date.parse(startedAt) + durationMs <= before,
      )
    const remove = Effect.fnUntraced(function* ({ run, project: its }: Summary) {
      if (!(yield* store.own(run))) return false
      const state = yield* orUnknown(stateOf(run))
      const row = { id: run, project: its, dry: state.started?.dryRun === true }
      const isFree = yield* releaseRun(run, state, {
        folder: state.started && launchOf(state.started).folder,
        isInCopy: Effect.orElseSucceed(isInCopy(store, row, place), () => false),
        dryRun,
      }).pipe(Effect.provideService(Place, place))
      if (isFree && !dryRun) yield* store.remove(run)
      return isFree
    }, Effect.scoped)
    const removed = yield* Effect.filter(old, remove)
    // Compacting holds the write lock for long, which would hold up a live run.
    if (!dryRun && removed.length > 0 && (yield* list()).every(({ status }) => status !== "running"))
      yield* store.compact
    return removed
  })

  /** The owner's own state is folded from the journal alone. */
  const withAnswersLeft = ({ id, state }: Inspected): Effect.Effect<void> =>
    Effect.suspend(() => {
      const questions = new Map(RunState.openQuestions(state).map((call) => [call.id, undefined]))
      return Effect.ignore(
        answersLeft(id, { questions, at: state.lastEventAt }, (event) => RunState.advance(state, event)),
      )
    })

  return {
    find,
    inspect: (reference) =>
      Effect.flatMap(find(reference), ({ id }) => Effect.map(stateOf(id), (state) => ({ id, state }))),
    report: Effect.fnUntraced(function* ({ id, state }) {
      yield* withAnswersLeft({ id, state })
      return report(id, state, yield* leftEdits(id, state).pipe(inPlaceOf(state)))
    }),
    follow,
    followInParts,
    eventsOfCall: store.eventsOfCall,
    list,
    resumable,
    collect,
  }
}
