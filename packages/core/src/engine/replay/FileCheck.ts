/** Checks a run's records against the files as an attempt starts, and stores what it finds. */
import * as Effect from "effect/Effect"
import type { CallKind } from "../../run/RunEvent.ts"
import type { CallRecord, History } from "./History.ts"
import * as Outdated from "./Outdated.ts"
import type { Recorder } from "./Recorder.ts"
import type { Watcher } from "./Watcher.ts"

/** A recorded call that an outside change has reached. */
export interface Reached {
  readonly call: number
  readonly kind: CallKind
  readonly label: string
  readonly reason: string
}

export interface FileCheck {
  /** The outside changes that some record had not been checked against. */
  readonly changedFiles: ReadonlyArray<string>
  /** By call, the results that are kept but cannot be vouched for. To use one makes the run partial. */
  readonly doubts: ReadonlyMap<number, Reached>
}

const NOTHING: FileCheck = { changedFiles: [], doubts: new Map() }

const isUnfinished = ({ result }: CallRecord): boolean => result === undefined

/** `record` must pass each event on to the `history`, which has had this attempt's start. `keeps` picks what the user vouches for. */
export const run = Effect.fnUntraced(function* (
  watcher: Watcher | undefined,
  history: History,
  record: Recorder["record"],
  keeps: (call: number) => boolean,
): Effect.fn.Return<FileCheck> {
  if (watcher === undefined || watcher.evidence.known.size === 0) return NOTHING
  const { looks, evidence } = watcher
  yield* watcher.survey

  const checked: Array<Outdated.Checked> = []
  const except: Array<number> = []
  for (const earlier of history.records()) {
    const sight = evidence.sights.get(earlier.call)
    if (sight === undefined) continue
    // A record that has missed a write is checked when its call is made, unless it happens once.
    const isStale = history.staleness.isStale(earlier) && !earlier.once
    if (isStale || (isUnfinished(earlier) && !earlier.hasTurns)) except.push(earlier.call)
    else checked.push({ record: earlier, sight })
  }
  const oldest = checked.reduce((least, { sight }) => Math.min(least, sight.checked), Infinity)
  const outside = Outdated.after(evidence.changes.filter(Outdated.isOutside), oldest)
  const changedFiles = Outdated.netChanges(evidence.changes, oldest)

  const doubts = new Map<number, Reached>()
  for (const verdict of yield* Outdated.judge(watcher, checked, isUnfinished)) {
    const { action, reason, altered, sight } = verdict
    const { call, kind, label } = verdict.record
    if (keeps(call) || action === "tell") {
      for (const index of altered) record({ _tag: "Looked", call, index, look: yield* looks.take(sight.looks[index]!) })
      // The answer did not come from these new looks, so no other run may take it on their strength.
      record({ _tag: "SawMore", call })
    }
    if (keeps(call)) continue
    if (action === "doubt") doubts.set(call, { call, kind, label, reason })
    else {
      const rewindTo = action === "rewind" ? altered[0] : undefined
      const notice = action === "tell" ? Outdated.notice(reason) : undefined
      record({ _tag: "CallOutdated", call, reason, rewindTo, notice })
    }
  }
  if (outside.length > 0) record({ _tag: "LooksChecked", except: [...except, ...doubts.keys()], changedFiles })
  return { changedFiles, doubts }
})
