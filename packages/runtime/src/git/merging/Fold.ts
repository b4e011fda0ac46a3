/** The steps of a merge that only make commits. Each takes a repository with a private `index`. */
import type { Candidate, Conflict, Edits, Folded, Revision, Survey, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import { misplaced } from "../repository/Branch.ts"
import { makeDraft, type Trial } from "../repository/Draft.ts"
import type { Repository } from "../repository/Git.ts"
import {
  type TreeChange,
  changesBetween,
  changesOf,
  commitTree,
  countMarkers,
  type TreeEntry,
  foldersOf,
  mergeChange,
  revise,
} from "../repository/Objects.ts"
import { landedRef, listRefs } from "../repository/Refs.ts"
import { overlay, type Snapshot, UNCOMMITTED } from "../repository/Snapshot.ts"
import { commitEach, type Link } from "./Chain.ts"
import { unlandable, whatIsLeft } from "./Remainder.ts"

/** Gives a test for paths that overlap the user's uncommitted work, other than what an agent started from or landed. */
const usersOwn = (
  uncommitted: ReadonlyArray<TreeChange>,
  edited: ReadonlyArray<TreeChange>,
  landed: ReadonlyArray<TreeChange>,
): ((path: string) => boolean) => {
  const version = (path: string, entry: TreeEntry): string => `${entry} ${path}`
  const landings = Map.groupBy(landed, ({ path, before }) => version(path, before))
  const known = new Set([...uncommitted, ...edited].map(({ path, before }) => version(path, before)))
  for (const from of known) for (const { path, after } of landings.get(from) ?? []) known.add(version(path, after))
  const own = new Set(uncommitted.filter(({ path, after }) => !known.has(version(path, after))).map(({ path }) => path))
  const folders = new Set(own.values().flatMap(foldersOf))
  return (path) => folders.has(path) || [path, ...foldersOf(path)].some((name) => own.has(name))
}

/** Which edits have landed already, which belong on another branch, and which conflict with the user's uncommitted work. */
export const survey = Effect.fnUntraced(function* (
  repository: Repository,
  snapshot: Snapshot,
  edits: ReadonlyArray<Edits>,
): Effect.fn.Return<Survey, WorkspaceError> {
  const marks = yield* listRefs(repository, "refs/convoke/*/landed/*")
  const marked = new Set(marks.map(({ name }) => name))
  const { landed, lost, whole, waiting, remainders } = yield* whatIsLeft(repository, edits, (it) =>
    marked.has(landedRef(it)),
  )
  const tree = yield* overlay(
    repository,
    snapshot.tree,
    waiting.flatMap(({ files }) => files),
  )
  const { commit } = yield* revise(repository, snapshot, tree, UNCOMMITTED)

  const landings = [...new Set(marks.map(({ commit }) => commit))]
  const changes = yield* changesOf(repository, [...waiting.map(({ commit }) => commit), ...landings])
  const isUsers = usersOwn(
    yield* changesBetween(repository, snapshot.head.tree, tree),
    waiting.flatMap(({ commit }) => changes(commit)),
    landings.flatMap(changes),
  )
  const contested: Array<Survey["contested"][number]> = []
  for (const { edit, commit, files } of waiting.filter(({ files }) => files.some(isUsers))) {
    const { clean, conflicts } = yield* mergeChange(repository, tree, commit)
    // Git reports a conflict with a renamed file under its new name.
    const theirs = conflicts.filter((file) => isUsers(file) || !files.includes(file))
    if (!clean && theirs.length > 0) contested.push({ edit, files: theirs })
  }
  const unfit = [...lost, ...unlandable(whole), ...(yield* misplaced(repository, whole))]
  return { onto: { commit, tree }, landed, contested, remainders, misplaced: unfit }
})

/** Merges candidates into a revision, in order: as one commit, or as one for `each`. */
export const fold = Effect.fnUntraced(function* (
  repository: Repository,
  onto: Revision,
  candidates: ReadonlyArray<Candidate>,
  each: boolean,
): Effect.fn.Return<Folded, WorkspaceError> {
  const changes = yield* changesOf(repository, candidates.flat())
  const draft = yield* makeDraft(repository, onto.tree)
  const current = Effect.flatMap(draft.tree, (tree) => revise(repository, onto, tree, "Merged edits"))
  const conflicts: Array<Conflict> = []
  const deferred: Array<string> = []
  const blocked = new Set<string>()
  const merged: Array<Link> = []

  for (const [edit, ...resolutions] of candidates) {
    const paths = changes(edit).map(({ path }) => path)
    if (paths.some((path) => blocked.has(path))) {
      deferred.push(edit)
      for (const path of paths) blocked.add(path)
      continue
    }
    let trial: Trial = yield* draft.attempt(edit, changes(edit))
    for (const resolution of resolutions) {
      if (trial._tag === "Clean") break
      const resolved = yield* draft.attempt(resolution, changes(resolution))
      if (resolved._tag === "Clean") trial = resolved
    }
    if (trial._tag === "Clean") {
      draft.apply(trial.changes)
      merged.push({ edit, changes: trial.changes })
      continue
    }
    for (const path of [...paths, ...trial.conflicts]) blocked.add(path)
    const { commit } = yield* current
    const markers = yield* countMarkers(repository, trial.tree, trial.conflicts)
    const isText = trial.conflicts.length > 0 && trial.conflicts.every((file) => markers(file) > 0)
    conflicts.push({
      edit,
      onto: commit,
      files: trial.conflicts.map((file) => posix.relative(`/${repository.prefix}`, `/${file}`)),
      marked: isText ? yield* commitTree(repository, trial.tree, commit, "A merge with conflicts") : null,
    })
  }
  return { head: yield* each ? commitEach(repository, onto, merged) : current, conflicts, deferred }
})

/** What an agent made of a conflict, as one commit on the conflict's `onto`, or `null` if it has new markers. */
export const resolution = Effect.fnUntraced(function* (
  repository: Repository,
  { edit, onto, marked }: Conflict,
  commit: string,
): Effect.fn.Return<string | null, WorkspaceError> {
  // This leaves out whatever the worktree's set-up changed.
  const { tree } = yield* mergeChange(repository, `${marked}^{tree}`, commit)
  const files = (yield* changesBetween(repository, onto, tree)).map(({ path }) => path)
  const count = (name: string) => countMarkers(repository, name, files)
  const [now, ours, theirs, base] = yield* Effect.all([count(tree), count(onto), count(edit), count(`${edit}^`)])
  // A file may legitimately hold lines that look like markers, as a test of a merge tool or a heading in Markdown does.
  const hasNew = (file: string): boolean => now(file) > ours(file) + Math.max(0, theirs(file) - base(file))
  return files.some(hasNew) ? null : yield* commitTree(repository, tree, onto, "Resolve a conflict")
})
