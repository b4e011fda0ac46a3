/** Commits the user's files as they are, through an index of our own, so that theirs is never written or locked. */
import type { Revision, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import type * as Semaphore from "effect/Semaphore"
import { cpSync, existsSync, rmSync, statSync } from "node:fs"
import { join } from "node:path"
import { lstatOf, once } from "../../host/Files.ts"
import { entriesOf } from "../../host/Paths.ts"
import { isSecretFile } from "../../host/SecretFiles.ts"
import { Warnings } from "../../host/Warnings.ts"
import { checkSettled, git, type GitEffect, onDisk, type Repository } from "./Git.ts"
import { foldersOf, revise, revisionOf, terminated } from "./Objects.ts"
import { add, addUntracked, listFiles, type Room, type SetApart, sortOut, untrackedIn } from "./Untracked.ts"

/** The working tree as a commit on top of `head`, or as `head` itself if nothing is uncommitted. */
export interface Snapshot extends Revision {
  readonly head: Revision
  /** The files that the commit lacks: uncommitted secrets, and the untracked files that there was no room for. */
  readonly apart: ReadonlyArray<SetApart>
}

/** The message of such a commit. */
export const UNCOMMITTED = "Uncommitted changes in the working tree"

/** A snapshot's objects stay in the user's repository until git expires them, so it takes in little that is untracked. */
export const ROOM: Room = { each: 1024 * 1024, total: 64 * 1024 * 1024 }

const versionOf = (file: string): string | undefined => {
  const stats = statSync(file, { throwIfNoEntry: false })
  return stats && `${stats.ino} ${stats.ctimeMs} ${stats.size}`
}

/**
 * Gives an Effect that takes a snapshot. Callers that wait together share one, but only one that began after they
 * asked. Whatever writes to the working tree should hold `turn`.
 */
export const snapshots = Effect.fnUntraced(function* (
  repository: Repository,
  index: string,
  turn: Semaphore.Semaphore,
  room: Room = ROOM,
): Effect.fn.Return<GitEffect<Snapshot>, never, Warnings> {
  const warn = yield* Warnings
  const own = { ...repository, index }
  const theirs = join(repository.gitDir, "index")
  let copied: string | undefined
  /** The untracked files in our index, and the room that they leave. */
  const added = new Set<string>()
  let left = room
  /** Tracked secrets that are not as they were committed, and so are out of our index. */
  let withheld: ReadonlyArray<string> = []
  let written: { readonly tree: string; readonly version: string | undefined } | undefined
  let asked = 0
  let latest: { readonly serves: number; readonly snapshot: Snapshot } | undefined

  const copyIndex = onDisk(() => {
    copied = versionOf(theirs)
    // The user's index says which ignored files are tracked, and spares us hashing the unchanged ones. Git goes by its
    // time to tell which files may have changed as it was written.
    if (copied) cpSync(theirs, index, { preserveTimestamps: true, dereference: true })
    else rmSync(index, { force: true })
    added.clear()
    left = room
    withheld = []
  })

  /** Brings the files of our index up to date, and gives those that it lacks. */
  const update = Effect.gen(function* () {
    if (existsSync(index) && copied === versionOf(theirs)) {
      const listed = yield* listFiles(own, "-t", "--modified", "--others", "--exclude-standard")
      const tagged = (tag: string): Array<string> => listed.flatMap((line) => (line[0] === tag ? line.slice(2) : []))
      const modified = tagged("C")
      const grown = sortOut(
        repository.root,
        modified.filter((path) => added.has(path)),
        left,
      )
      if (grown.apart.length === 0) {
        left = grown.left
        if (modified.length > 0) yield* add(own, "--update")
        return tagged("?")
      }
    }
    yield* copyIndex
    yield* add(own, "--update")
    return yield* untrackedIn(own)
  })

  const writeTree = Effect.gen(function* () {
    const args = ["diff-index", "--cached", "--name-only", "-z", "--no-renames", "--diff-filter=AM", "HEAD"]
    const secrets = (yield* git(own, args)).split("\0").filter(isSecretFile)
    if (secrets.length > 0) yield* git(own, ["update-index", "--force-remove", "-z", "--stdin"], terminated(secrets))
    withheld = [...withheld, ...secrets]
    return { tree: yield* git(own, ["write-tree"]), version: versionOf(index) }
  })

  const stage = Effect.gen(function* () {
    const untracked = yield* update
    const sorted = sortOut(repository.root, untracked, left)
    left = sorted.left
    for (const path of sorted.taken) added.add(path)
    yield* addUntracked(own, sorted.taken)
    // Git rewrites an index only to change it.
    if (written === undefined || written.version !== versionOf(index)) written = yield* writeTree
    const unlisted = withheld.filter((path) => !untracked.includes(path))
    return { tree: written.tree, apart: [...sorted.apart, ...sortOut(repository.root, unlisted, left).apart] }
  })

  const take = Effect.gen(function* () {
    const serves = asked
    yield* checkSettled(repository)
    const [head, { tree, apart }] = yield* Effect.all([revisionOf(repository, "HEAD"), stage], { concurrency: 2 })
    const last = latest?.snapshot
    const same = last?.tree === tree && last.head.commit === head.commit
    const { commit } = same ? last : yield* revise(repository, head, tree, UNCOMMITTED)
    latest = { serves, snapshot: { commit, tree, head, apart } }
    return latest.snapshot
  }).pipe(Effect.provideService(Warnings, warn))

  // @effect-diagnostics-next-line returnEffectInGen:off
  return Effect.suspend(() => {
    const ticket = ++asked
    return turn.withPermit(
      // A git that is ended halfway could leave the index locked for everyone after.
      Effect.suspend(() =>
        latest && latest.serves >= ticket ? Effect.succeed(latest.snapshot) : Effect.uninterruptible(take),
      ),
    )
  })
})

const kindAt = (path: string): "file" | "folder" | undefined => {
  const stats = lstatOf(path)
  // To git, a nested repository is one entry.
  return stats && (stats.isDirectory() && !existsSync(join(path, ".git")) ? "folder" : "file")
}

const filesUnder = (root: string, path: string): Array<string> =>
  kindAt(join(root, path)) === "folder"
    ? entriesOf(join(root, path)).flatMap(({ name }) => filesUnder(root, `${path}/${name}`))
    : [path]

/** The files that writing to some paths would destroy: each itself, one where its folder should be, or those inside it. */
const filesInTheWay = (root: string, paths: ReadonlyArray<string>): Array<string> => {
  const kindOf = once((path: string) => kindAt(join(root, path)))
  return paths.flatMap((path) => {
    const last = [path, ...foldersOf(path)].findLast((it) => kindOf(it) !== "folder")
    return last === undefined ? filesUnder(root, path) : kindOf(last) === "file" ? last : []
  })
}

/**
 * A tree with some paths as they are on disk now, even if git ignores them or is told to assume them unchanged. The
 * repository's `index` must be a private one, and is left holding that tree.
 */
export const overlay = Effect.fnUntraced(function* (
  repository: Repository,
  tree: string,
  paths: ReadonlyArray<string>,
): Effect.fn.Return<string, WorkspaceError> {
  const present = new Set(filesInTheWay(repository.root, paths))
  const absent = paths.filter((path) => !present.has(path))
  yield* git(repository, ["read-tree", "--no-sparse-checkout", tree])
  if (absent.length > 0) yield* git(repository, ["update-index", "--force-remove", "-z", "--stdin"], terminated(absent))
  yield* git(repository, ["update-index", "--add", "--replace", "-z", "--stdin"], terminated(present))
  return yield* git(repository, ["write-tree"])
})
