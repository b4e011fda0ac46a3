/** What a run's agents and commands wrote with no worktree, from the surveys in its journal. */
import { GIT_STATE, type RunEvent, type RunState } from "@convoke/core/engine"
import { type TreeChange, type TreeEntry, isGarbled } from "../../git/repository/Objects.ts"
import { type Applied, inLayers } from "../../git/stored/AppliedChanges.ts"

export interface Written {
  /** Oldest first. */
  readonly applied: ReadonlyArray<Applied>
  /** The files that a call named to a tool that writes, and that no survey has seen change. Git may ignore them. */
  readonly unseen: ReadonlyArray<{ readonly at: number; readonly call: number | undefined; readonly path: string }>
  /** The calls that were writing when the events end. */
  readonly open: ReadonlyArray<{ readonly call?: number | undefined }>
}

/** Why a file has no versions on record. */
export const NO_COPY =
  "Convoke keeps no copy of a secret, a large file, another repository or a file whose name is not UTF-8."

/** Stands for a version of which there is no copy. */
const UNKEPT = "unkept "

const entryOf = (print: string, kept: string | undefined): TreeEntry =>
  print === "" ? undefined : (kept ?? UNKEPT + print)

export const writtenIn = (events: ReadonlyArray<RunEvent>, { calls }: RunState.RunState): Written => {
  const applied: Array<Applied> = []
  const [named, seen] = [[] as Array<Written["unseen"][number]>, new Set<string>()]
  let open: Written["open"] = []
  // A landing has a record of its own.
  const isWriter = (call: number | undefined): boolean => call !== undefined && calls.get(call)?.lands === undefined
  for (const event of events) {
    if (event._tag === "Acted" && !event.isolated) {
      open = [...open, event]
      for (const path of event.paths ?? []) named.push({ at: event.at, call: event.call, path })
    }
    if (event._tag !== "FilesSurveyed") continue
    open = event.open
    for (const { path, before, after, kept, by = [] } of event.changes) {
      if (path === GIT_STATE || !by.some(isWriter)) continue
      seen.add(path)
      applied.push({
        at: event.at,
        calls: by.filter(isWriter),
        changes: [{ path, before: entryOf(before, kept?.before), after: entryOf(after, kept?.after) }],
        modes:
          after === "" && kept?.mode !== undefined && kept.before?.startsWith("100")
            ? { [path]: kept.mode }
            : undefined,
      })
    }
  }
  return {
    applied,
    unseen: named.filter(({ path }) => !seen.has(path)),
    open: open.filter(({ call }) => isWriter(call)),
  }
}

/** Sums changes up, and sets apart the files of which that needs a version that was not kept. */
export const sumUp = (all: ReadonlyArray<TreeChange>): { changes: Array<TreeChange>; unkept: Array<string> } => {
  const changes = inLayers(all).flat()
  const isUnkept = ({ path, before, after }: TreeChange): boolean =>
    isGarbled(path) || [before, after].some((it) => it?.startsWith(UNKEPT))
  const unkept = new Set(changes.filter(isUnkept).map(({ path }) => path))
  return { changes: changes.filter(({ path }) => !unkept.has(path)), unkept: [...unkept] }
}
