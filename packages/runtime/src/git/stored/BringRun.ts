/** A clone has none of a run's refs, and an older copy lacks the newer ones. */
import type { Edits, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { inFolder, Place } from "../../host/Place.ts"
import { Warnings } from "../../host/Warnings.ts"
import { findRepository, git, refuse, type Repository } from "../repository/Git.ts"
import { asLines } from "../repository/Objects.ts"
import { withOwnIndex } from "../repository/Scratch.ts"
import { recoverWorktrees } from "../worktrees/Unfinished.ts"
import { adopt } from "./Adopt.ts"
import { asMeant, isLasting, noteCheckout, refsOfRun, savedFolder, savedRefs, unpackEdits } from "./SavedEdits.ts"

const FETCH = "fetch --quiet --no-tags --no-write-fetch-head --no-auto-gc --no-recurse-submodules --update-shallow"

/** The repository that the run worked in, if that is still there and has its refs. */
const originalAt = Effect.fnUntraced(function* (folder: string, run: string) {
  const repository = yield* Effect.orElseSucceed(findRepository().pipe(inFolder(folder)), () => undefined)
  if (repository === undefined) return undefined
  // Only this repository can save what a kill left in its worktrees, and the copy would sweep those away.
  const faults: Array<string> = []
  yield* recoverWorktrees(run).pipe(
    Effect.provideService(Warnings, (text) => faults.push(text)),
    inFolder(folder),
  )
  if (faults.length > 0) return yield* refuse(faults.join(" "))
  const refs = yield* refsOfRun(repository, run)
  return refs.size === 0 ? undefined : { repository, refs }
})

/** Gives a repository what it lacks of a run's edits: from the folder `from` if that has them, or else as they were saved. */
export const bringRun = Effect.fnUntraced(function* (
  repository: Repository,
  run: string,
  edits: ReadonlyArray<Edits>,
  from: string | undefined,
): Effect.fn.Return<void, WorkspaceError, Place> {
  const saved = savedFolder(run, yield* Place)
  const original = from === undefined ? undefined : yield* originalAt(from, run)
  const offered = original ? asMeant(original.refs) : savedRefs(saved)
  if (offered.size === 0) return
  for (const { root } of original ? [original.repository, repository] : [repository]) yield* noteCheckout(saved, root)
  const own = yield* refsOfRun(repository, run)
  if (own.size > 0 && offered.entries().every(([name, id]) => !isLasting(name) || own.get(name) === id)) return

  yield* unpackEdits(repository, saved)
  if (original)
    yield* git(repository, [...FETCH.split(" "), "--stdin", original.repository.commonDir], asLines(offered.keys()))
  yield* Effect.scoped(Effect.flatMap(withOwnIndex(repository), (it) => adopt(it, { run, own, offered, edits })))
})
