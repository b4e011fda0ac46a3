/** Writes merged edits to the user's working tree. No other code of a merge writes there. */
import { type Edits, LANDED, type Landing, type Revision, type WorkspaceError } from "@convoke/core/engine"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { misplaced } from "../repository/Branch.ts"
import { checkSettled, type GitEffect, onDisk, type Repository } from "../repository/Git.ts"
import { type TreeChange, changesBetween, commitTree } from "../repository/Objects.ts"
import { landedRef, listRefs } from "../repository/Refs.ts"
import { remove } from "../repository/Scratch.ts"
import { overlay } from "../repository/Snapshot.ts"
import { memosOf, type Modes, modesOfDeleted, withMemo } from "./LandingMemo.ts"
import { render } from "./Render.ts"
import { fingerprint, statWithin } from "./Swap.ts"
import { exclusively, notWritten, transact } from "./Transaction.ts"
import { isUndoneBranch } from "./Undos.ts"

/** Where the file system ignores case, to delete the old name of such a rename would delete the new one. */
const caseRenames = (root: string, changes: ReadonlyArray<TreeChange>): Landing["refused"] =>
  [...Map.groupBy(changes, ({ path }) => path.normalize().toLowerCase()).values()].flatMap((same) => {
    const files = same.map(({ path }) => path)
    const [one, other] = files.length > 1 ? files.map((path) => statWithin(root, path)?.ino) : []
    if (one === undefined || one !== other) return []
    return {
      files,
      reason: `${files.join(" and ")} are one file on this disk. Rename it with git mv, and merge again.`,
    }
  })

/** What an undo adds to a landing: its changes to refs, and the permissions of the files that it brings back. */
export interface Extras {
  readonly refs?: ReadonlyArray<string>
  readonly modes?: Modes
}

/** Undone edits bring back the files that the undo deleted. */
const modesKeptBy = (repository: Repository, edits: ReadonlyArray<Edits>): GitEffect<Modes> => {
  const undone = edits.flatMap(({ branch, commit }) => (isUndoneBranch(branch) ? commit : []))
  return Effect.map(memosOf(repository, undone), (memos) => Object.assign({}, ...memos.values().map((it) => it.modes)))
}

const write = Effect.fnUntraced(function* (
  repository: Repository,
  onto: Revision,
  head: Revision,
  edits: ReadonlyArray<Edits>,
  extras: Extras,
  scratch: string,
): Effect.fn.Return<Landing, WorkspaceError> {
  const { root } = repository
  // A landing that was killed has been finished by now, and the user may since have changed its files.
  const marks = edits.length === 0 ? [] : yield* listRefs(repository, "refs/convoke/*/landed/*")
  const marked = new Set(marks.map(({ name }) => name))
  if (edits.length > 0 && edits.every((edit) => marked.has(landedRef(edit)))) return LANDED
  yield* checkSettled(repository)
  if ((yield* misplaced(repository, edits)).length > 0) return { changed: ["HEAD"], refused: [] }

  const changes = yield* changesBetween(repository, onto.tree, head.tree)
  const wanted = new Map(changes.map(({ path, after }) => [path, after]))
  // These come first, so that a save at any later moment is noticed before its file is replaced.
  const seen = yield* onDisk(() => new Map(changes.map(({ path }) => [path, fingerprint(root, path)])))
  const now = yield* overlay(repository, onto.tree, [...wanted.keys()])
  const changed = (yield* changesBetween(repository, onto.tree, now))
    .filter(({ path, after }) => !wanted.has(path) || wanted.get(path) !== after)
    .map(({ path }) => path)
  if (changed.length > 0) return { changed, refused: [] }

  const rendered = yield* Effect.catch(render(repository, now, head.tree, scratch), notWritten)
  const refused = [...rendered.refused, ...(yield* onDisk(() => caseRenames(root, changes)))]
  if (refused.length > 0) return { changed: [], refused }
  const memo = { at: yield* Clock.currentTimeMillis, modes: modesOfDeleted(root, changes) }
  const commit = yield* commitTree(repository, head.tree, onto.commit, withMemo("Land merged edits", memo))
  const modes = new Map(Object.entries(extras.modes ?? (yield* modesKeptBy(repository, edits))))
  const files = rendered.files.map((file) => ({
    ...file,
    mode: seen.get(file.path) ? undefined : modes.get(file.path),
  }))
  const saved = yield* transact(repository, files, seen, { edits, commit, refs: extras.refs })
  return saved === undefined ? LANDED : { changed: [saved], refused: [] }
})

/**
 * Lands the difference between two revisions, or says what stops it. A file that is already as it should be stops
 * nothing, so landing again is harmless. The repository's `index` must be a private one, in a scratch folder.
 */
export const land = (
  repository: Repository,
  onto: Revision,
  head: Revision,
  edits: ReadonlyArray<Edits>,
  extras: Extras = {},
): GitEffect<Landing> => {
  const scratch = `${repository.index}.files`
  return exclusively(repository, Effect.uninterruptible(write(repository, onto, head, edits, extras, scratch))).pipe(
    Effect.ensuring(Effect.ignore(remove(scratch))),
  )
}
