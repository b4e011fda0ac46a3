/** Commits what an agent changed in its worktree, and names the changes that no commit can hold. */
import type { Revision, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { dirname, join, relative } from "node:path"
import { isDeepStrictEqual } from "node:util"
import { isWithin, realPath } from "../../host/Paths.ts"
import { isSecretFile } from "../../host/SecretFiles.ts"
import type { Warnings } from "../../host/Warnings.ts"
import { git, type Repository } from "../repository/Git.ts"
import {
  type TreeChange,
  changesBetween,
  changesOf,
  commitTree,
  revisionOf,
  terminated,
} from "../repository/Objects.ts"
import { remove } from "../repository/Scratch.ts"
import { stageAll } from "../repository/Untracked.ts"
import { adoptEdited, editedOf } from "./BorrowedFiles.ts"
import { flatten, flattenAround, unstageNested } from "./Nested.ts"
import { type Tenancy, versionOf } from "./Tenancy.ts"

/** An agent's edits as one commit on its base. */
export interface Captured {
  readonly commit: string
  readonly base: Revision
  readonly message: string
  readonly files: ReadonlyArray<string>
  /** A send has changed nothing since the send before. */
  readonly isAsFollowed: boolean
}

/** The tree of a worktree's files. It has the `forced` ones even if git ignores them, and never the `furnished` paths. */
export const treeOf = Effect.fnUntraced(function* (
  worktree: Repository,
  furnished: ReadonlyArray<string>,
  forced: ReadonlyArray<string> = [],
) {
  yield* flatten(worktree)
  yield* stageAll(worktree, furnished)
  if (forced.length > 0) {
    yield* flattenAround(worktree, forced)
    yield* git(worktree, ["update-index", "--add", "--replace", "-z", "--stdin"], terminated(forced))
  }
  return yield* git(worktree, ["write-tree"])
})

/** The files that the agent's tools did change or delete, from the worktree's root. */
const writtenBy = ({ worktree: { root }, written, furnished }: Tenancy): Array<string> => {
  const changed = [...written].flatMap(([path, before]) => (versionOf(path) === before ? [] : [path]))
  if (changed.length === 0) return []
  // A write through a link is known by where the link leads.
  const places = ["", ...furnished].map((name) => ({ name, real: realPath(join(root, name)) }))
  return changed.flatMap((path) => {
    const place = places.find(({ real }) => isWithin(real, path))
    return place ? [join(place.name, relative(place.real, path))] : []
  })
}

const holderOf = (folders: ReadonlyArray<string>, path: string): string | undefined =>
  folders.find((folder) => path === folder || path.startsWith(`${folder}/`))

/**
 * What an agent's edits are measured against. If it left its base behind, as `git checkout -b NAME origin/main` and
 * `git reset --hard main` do, that is the commit where it parted. Otherwise its edits would undo the user's work since.
 */
const baseFor = Effect.fnUntraced(function* ({ worktree, base, first }: Tenancy, changes: ReadonlyArray<TreeChange>) {
  const parted = yield* Effect.orElseSucceed(git(worktree, ["merge-base", "HEAD", first]), () => first)
  if (parted === first) return base
  const changed = new Set(changes.map(({ path }) => path))
  // A rebase or a soft reset leaves the base too, but takes the user's work along.
  const hasUsersWork = (yield* changesBetween(worktree, parted, base.tree)).some(({ path }) => !changed.has(path))
  return hasUsersWork ? base : yield* revisionOf(worktree, parted)
})

/** The trailer of a commit of edits that names the branch which the user was on. */
export const STARTED_ON = "Started-on"

/** Gives nothing if the agent changed nothing. A send that undoes all that its conversation did gives an empty commit. */
export const capture = Effect.fnUntraced(function* (
  tenancy: Tenancy,
): Effect.fn.Return<Captured | undefined, WorkspaceError, Warnings> {
  // The agent may have been stopped in the middle of a git command.
  for (const lock of ["index.lock", "convoke-index.lock"]) yield* remove(join(tenancy.worktree.gitDir, lock))
  const adopted = yield* adoptEdited(tenancy)
  const { worktree, furnished, submodules, run, call, label, startedOn } = adopted
  const isPlainFile = (path: string): boolean => {
    const file = join(worktree.root, path)
    return versionOf(file) !== "" && realPath(dirname(file)) === dirname(file) && !path.split("/").includes(".git")
  }
  const apart = [...furnished, ...submodules]
  const forced = writtenBy(tenancy).filter((path) => holderOf(apart, path) === undefined && isPlainFile(path))
  const current = Effect.gen(function* () {
    const tree = yield* treeOf(worktree, furnished, forced)
    return { tree, changes: tree === adopted.base.tree ? [] : yield* changesBetween(worktree, adopted.base.tree, tree) }
  })
  const staged = yield* current
  const { tree, changes: all } = (yield* unstageNested(worktree, staged.changes)) ? yield* current : staged
  const base = all.length === 0 ? adopted.base : yield* baseFor(adopted, all)
  const changes = base === adopted.base ? all : yield* changesBetween(worktree, base.tree, tree)
  const { follows } = tenancy
  if (changes.length === 0 && follows === undefined) return undefined
  const isAsFollowed =
    follows !== undefined && isDeepStrictEqual(changes, (yield* changesOf(worktree, [follows]))(follows))
  const message = `${label}\n\nMade by call ${call} of Convoke run ${run}.`
  const commit = yield* commitTree(worktree, tree, base.commit, `${message}\n\n${STARTED_ON}: ${startedOn}`)
  return { commit, base, message, files: changes.map(({ path }) => path), isAsFollowed }
})

export const lostInSubmodule = (path: string): string => `${path} is a submodule. To edit it, run Convoke inside it.`

/** Says which edits are not kept, and why. The `dirty` submodules are those that hold changes which no commit has. */
export const lostEdits = (tenancy: Tenancy, dirty: ReadonlyArray<string>): Array<string> => {
  const written = writtenBy(tenancy)
  const holders = (folders: ReadonlyArray<string>): Array<string> =>
    written.flatMap((path) => holderOf(folders, path) ?? [])
  const borrowed = new Set(tenancy.borrowed.files.map(({ path }) => path))
  const secrets = editedOf(tenancy).flatMap(({ path }) => (isSecretFile(path) ? [path] : []))
  return [
    ...Array.from(new Set([...dirty, ...holders(tenancy.submodules)]), lostInSubmodule),
    ...Array.from(
      new Set([...holders(tenancy.furnished).filter((path) => !borrowed.has(path)), ...secrets]),
      (path) => `${path} is linked or copied into worktrees. To edit it, use an agent with no isolation.`,
    ),
  ]
}
