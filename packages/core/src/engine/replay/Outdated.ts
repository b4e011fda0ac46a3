/**
 * What a resume does about changes that the run did not make. A reader whose look differs runs again. Anything else is
 * kept, since an outside change never repeats a write, and is doubted if it cannot be vouched for.
 */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { Difference, Looks } from "../../ports/Looks.ts"
import { type FileChange, GIT_STATE, type Look } from "../../run/Look.ts"
import { firstFew } from "../../run/Readable.ts"
import type { SurveyedChange, Evidence, Sight } from "./Evidence.ts"
import type { CallRecord } from "./History.ts"

/** A record, and what its call saw. */
export interface Checked {
  readonly record: CallRecord
  readonly sight: Sight
}

/** What becomes of a record that an outside change has reached. */
export interface RecordVerdict extends Checked {
  /** `rewind` and `tell` are for an agent that was stopped halfway. */
  readonly action: "run again" | "doubt" | "rewind" | "tell"
  readonly reason: string
  /** The indexes of the looks that differ. */
  readonly altered: ReadonlyArray<number>
}

const MAX_NAMED = 5

export const isOutside = ({ by }: FileChange): boolean => by === undefined

/** The changes from a position on. */
export const after = (changes: ReadonlyArray<SurveyedChange>, position: number): ReadonlyArray<SurveyedChange> =>
  changes.filter((change) => change.position > position)

/** Some files in a sentence. */
export const listed = (files: Iterable<string>): string => {
  const all = [...new Set(files)]
  const names = all.length === 1 && all[0] === GIT_STATE ? ["git's HEAD, refs or index"] : all.filter(isFile)
  return firstFew(names, MAX_NAMED)
}

const isFile = (path: string): boolean => path !== GIT_STATE

/** The files that an outside change since a position has left different. One that anybody has changed back is not. */
export const netChanges = (changes: ReadonlyArray<SurveyedChange>, position: number): Array<string> =>
  [...Map.groupBy(after(changes, position), ({ path }) => path)].flatMap(([path, ofFile]) => {
    const first = ofFile.find(isOutside)
    return first && isFile(path) && first.before !== ofFile.at(-1)!.after ? [path] : []
  })

/** Calls that have missed the same changes are compared together, so that they share the work. */
const compare = Effect.fnUntraced(function* (
  { looks, evidence }: { readonly looks: Looks; readonly evidence: Evidence },
  calls: ReadonlyArray<Checked>,
  changes: ReadonlyArray<SurveyedChange>,
  from: (sight: Sight) => number,
): Effect.fn.Return<Map<Sight, ReadonlyArray<Difference | undefined>>> {
  const surveys = [...new Set(changes.map(({ position }) => position))]
  const found = new Map<Sight, ReadonlyArray<Difference | undefined>>()
  for (const [first, group] of Map.groupBy(calls, ({ sight }) => surveys.find((at) => at > from(sight)) ?? Infinity)) {
    const all = group.flatMap(({ sight }) => sight.looks)
    const differences = yield* looks.compare(all, after(changes, first - 1), evidence.known)
    let at = 0
    for (const { sight } of group) found.set(sight, differences.slice(at, (at += sight.looks.length)))
  }
  return found
})

/** By call, the outside changes that have put a file back as it was before the call changed it. */
const undoneEdits = (changes: ReadonlyArray<SurveyedChange>): Map<number, Array<SurveyedChange>> => {
  const undone = new Map<number, Array<SurveyedChange>>()
  for (const [path, ofFile] of Map.groupBy(changes, (change) => change.path)) {
    const last = ofFile.at(-1)!
    if (!isOutside(last) || !isFile(path)) continue
    const first = ofFile.findIndex((change) => !isOutside(change) && change.before === last.after)
    for (const call of new Set(first < 0 ? [] : ofFile.slice(first).flatMap(({ by }) => by ?? []))) {
      if (!undone.has(call)) undone.set(call, [])
      undone.get(call)!.push(last)
    }
  }
  return undone
}

const isFailedCommand = ({ kind, once, result }: CallRecord): boolean =>
  kind === "step" &&
  !once &&
  result?.outcome._tag === "Succeeded" &&
  Predicate.hasProperty(result.outcome.value, "code") &&
  result.outcome.value.code !== 0

const latestByPath = (changes: ReadonlyArray<SurveyedChange>): Map<string, SurveyedChange> =>
  new Map(changes.map((change) => [change.path, change]))

/** `isUnfinished` picks the agents that are to go on from their turns. */
export const judge = Effect.fnUntraced(function* (
  files: { readonly looks: Looks; readonly evidence: Evidence },
  calls: ReadonlyArray<Checked>,
  isUnfinished: (record: CallRecord) => boolean,
): Effect.fn.Return<ReadonlyArray<RecordVerdict>> {
  const { changes, lastAct, lastWrite } = files.evidence
  const [outside, own] = [changes.filter(isOutside), changes.filter((change) => !isOutside(change))]
  const [lastOutside, lastOwn] = [latestByPath(outside), latestByPath(own)]
  const isOwnSince = ({ since }: Sight, file: string): boolean => (lastOwn.get(file)?.position ?? 0) > since

  /** The files at which a look differs by no doing of the run's. */
  const causes = (sight: Sight, { files: all, isExact, unsurveyedAt }: Difference): ReadonlyArray<string> => {
    // Of a file that surveys leave out, only its time tells whether the run changed it.
    if (unsurveyedAt !== undefined) return lastAct.position > sight.since && unsurveyedAt <= lastAct.until ? [] : all
    if (!isExact) return all
    return all.filter((file) => (lastOutside.get(file)?.position ?? 0) > sight.checked || !isOwnSince(sight, file))
  }
  const byOutside = yield* compare(files, calls, outside, ({ checked }) => checked)
  const alterations = ({ sight }: Checked): Array<{ readonly index: number; readonly at: ReadonlyArray<string> }> =>
    byOutside.get(sight)!.flatMap((difference, index) => {
      const at = difference ? causes(sight, difference) : []
      return at.length > 0 ? { index, at } : []
    })

  const readers = calls.filter((call) => !call.sight.hasActed && alterations(call).length > 0)
  const byOwn = yield* compare(files, own.length > 0 ? readers : [], own, ({ since }) => since)
  const sawLastWrite = ({ kind, paths, print }: Look): boolean =>
    kind === "file" && lastOwn.get(paths[0]!)?.after === print
  /** Whether the run itself has since changed a file that the call looked at. */
  const isHistory = (sight: Sight): boolean =>
    (byOwn.get(sight) ?? []).some(
      (difference, at) => difference?.files.some((file) => isOwnSince(sight, file)) && !sawLastWrite(sight.looks[at]!),
    )

  const undone = undoneEdits(changes)
  const editedBy = Map.groupBy(
    own.flatMap(({ path, by }) => by!.map((call) => ({ call, path }))),
    ({ call }) => call,
  )

  return calls.flatMap((call): Array<RecordVerdict> => {
    const { record, sight } = call
    const found = alterations(call)
    const altered = found.flatMap(({ at }) => at)
    const verdict = (action: RecordVerdict["action"], reason: string): Array<RecordVerdict> => [
      { ...call, action, reason, altered: found.map(({ index }) => index) },
    ]
    const changed = (
      action: RecordVerdict["action"],
      ...lists: ReadonlyArray<ReadonlyArray<string>>
    ): Array<RecordVerdict> =>
      lists.every(({ length }) => length === 0) ? [] : verdict(action, `${listed(lists.flat())} changed`)
    const putBack = after(undone.get(record.call) ?? [], sight.checked).map(({ path }) => path)

    if (isUnfinished(record) && !sight.isInCopy) return changed(sight.hasActed ? "tell" : "rewind", altered, putBack)
    if (putBack.length > 0) return verdict("doubt", `its edit of ${listed(putBack)} has been undone`)
    if (altered.length > 0 && !sight.hasActed && !record.once && (isUnfinished(record) || !isHistory(sight)))
      return changed("run again", altered)

    const edited = new Set([...(sight.edited ?? []), ...(editedBy.get(record.call) ?? []).map(({ path }) => path)])
    const isLatest = sight.opaqueAt > 0 && sight.opaqueAt >= lastWrite
    const since = isLatest ? netChanges(changes, Math.max(sight.checked, sight.opaqueAt)) : []
    if (isFailedCommand(record) && since.length > 0) return changed("run again", since)
    return changed(
      "doubt",
      altered.filter((file) => !edited.has(file)),
      since,
    )
  })
})

const choices = (call: number): string =>
  `Resume with --rerun ${call} to run it again, or with --keep-cache to accept it as it is.`

/** What the user is told of a result that is kept in doubt. */
export const doubtProblem = ({ kind, label, call }: CallRecord, reason: string): string =>
  `${kind === "agent" ? "Agent" : "Step"} "${label}" was not run again, and may be out of date: ${reason}. ${choices(call)}`

/** The same for a step that happens once, and that has missed the run's own writes. */
export const missedProblem = ({ label, call }: CallRecord, files: string): string =>
  `Step "${label}" was not run again, though the run has since changed ${files} ahead of it. ${choices(call)}`

/** What an agent that goes on is told. */
export const notice = (reason: string): string =>
  `You were interrupted, and meanwhile ${reason}. Look there again before you rely on what you saw, and carry on.`
