/** The owner's side of the files: it sends snapshots of a call's folder, and lands the commits that come back. */
import type { Monitor, WorkspaceError } from "@convoke/core/engine"
import * as Cache from "effect/Cache"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import { join } from "node:path"
import { land } from "../../git/landing/Land.ts"
import { landedIgnored } from "../../git/landing/LandedIgnored.ts"
import { settleLanding } from "../../git/landing/Transaction.ts"
import { currentBranch, describeBranch } from "../../git/repository/Branch.ts"
import {
  findRepository,
  type GitEffect,
  gitResult,
  openRepository,
  refuse,
  type Repository,
} from "../../git/repository/Git.ts"
import { changesBetween, commitTree, mergeChange, revise } from "../../git/repository/Objects.ts"
import { keep, landedRef, updateRefs } from "../../git/repository/Refs.ts"
import { openScratch, withIndex } from "../../git/repository/Scratch.ts"
import { overlay, type Snapshot, snapshots, UNCOMMITTED } from "../../git/repository/Snapshot.ts"
import { queueScratchOf } from "../../git/repository/WorktreeRules.ts"
import { inFolder, Place } from "../../host/Place.ts"
import { isSecretFile } from "../../host/SecretFiles.ts"
import type { Warnings } from "../../host/Warnings.ts"
import { ignoredAmong } from "../wire/IgnoredPaths.ts"
import { pack, unpack } from "../wire/Packs.ts"
import { type Database, TABLES } from "../wire/QueueDatabase.ts"
import type { Files, PackedEdits } from "../wire/QueueProtocol.ts"

/** What a worker's agent has changed, once its objects are here. */
export interface ReceivedEdits extends Pick<PackedEdits, "commit" | "base"> {
  /** The earlier commit of the same agent that the folder has already. */
  readonly landed?: string | undefined
  /** The branch that the folder was on when its snapshot was sent. */
  readonly startedOn?: string | undefined
}

/** The working tree, and the worktrees of isolated calls. */
export interface SentFolders {
  readonly rootOf: (folder: string) => GitEffect<string>
  /** Puts a folder's files where workers can get them, with those of the `written` paths that git ignores. */
  readonly send: (folder: string, written: ReadonlyArray<string>) => GitEffect<{ files: Files; startedOn: string }>
  /** Keeps a call's latest edits in the repository, and changes no file. */
  readonly receive: (call: number, work: PackedEdits) => GitEffect<void>
  /** Writes them to a folder, all or none. */
  readonly apply: (folder: string, work: ReceivedEdits, willWrite: Monitor["willWrite"]) => GitEffect<void>
}

const MAX_SNAPSHOT_MEGABYTES = 1024
const PART_BYTES = 4 * 1024 * 1024
const FILES_NAMED = 10
/** A worker has only what a snapshot holds, so large untracked files go in too. Secrets never do. */
const EVERYTHING = { each: Infinity, total: Infinity }

/** Opens the repository of the working folder for one attempt. */
export const openFolders = Effect.fnUntraced(function* (
  { query, persist }: Database,
  { run, attempt }: { readonly run: string; readonly attempt: string },
): Effect.fn.Return<SentFolders, WorkspaceError, Place | Warnings | Scope.Scope> {
  const place = yield* Place
  const main = yield* openRepository()
  const newPath = yield* openScratch(main, queueScratchOf(run))
  const ignored = yield* landedIgnored(main, run, newPath)
  const folders = yield* Cache.make({
    capacity: Infinity,
    lookup: Effect.fnUntraced(function* (folder: string) {
      const repository = folder === place.folder ? main : yield* findRepository().pipe(inFolder(folder))
      const turn = Semaphore.makeUnsafe(1)
      return { repository, turn, snapshot: yield* snapshots(repository, newPath(), turn, EVERYTHING) }
    }),
  })

  // Each pack holds only what the one before lacks, so a worker takes them in order.
  const packsFor = new Map<string, number>()
  let numbered = 0
  let latest: ReadonlyArray<string> = []
  const upload = Effect.fnUntraced(
    function* ({ commit, head }: Snapshot) {
      if (packsFor.has(commit)) return
      const commits = [commit, head.commit]
      const bytes = yield* pack(main, commits, latest, MAX_SNAPSHOT_MEGABYTES)
      const number = ++numbered
      // Part 0 is written last, so a worker that finds it knows that the pack is whole.
      for (let part = Math.floor((bytes.length - 1) / PART_BYTES); part >= 0; part--) {
        const data = bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES)
        const insert = `INSERT INTO ${TABLES}.packs VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`
        yield* persist(query(insert, [run, attempt, number, part, data]))
      }
      latest = commits
      packsFor.set(commit, number)
    },
    Semaphore.withPermit(Semaphore.makeUnsafe(1)),
  )

  /** A stopped agent must find the files that it wrote, even where git ignores them. */
  const withWritten = Effect.fnUntraced(function* (
    repository: Repository,
    taken: Snapshot,
    written: ReadonlyArray<string>,
  ) {
    const paths = (yield* ignoredAmong(repository, written)).filter((path) => !isSecretFile(path))
    if (paths.length === 0) return taken
    const tree = yield* overlay(yield* withIndex(repository, newPath()), taken.tree, paths)
    return { ...taken, ...(yield* revise(repository, taken.head, tree, UNCOMMITTED)) }
  }, Effect.scoped)

  const send: SentFolders["send"] = Effect.fnUntraced(function* (folder, written) {
    const { repository, snapshot } = yield* Cache.get(folders, folder)
    // A merge may have landed ignored files since the last call.
    const whole = Effect.flatMap(Effect.all([snapshot, ignored.refresh], { concurrency: 2 }), ([it]) =>
      ignored.addTo(it),
    )
    const taken = yield* withWritten(repository, yield* repository === main ? whole : snapshot, written)
    const { commit, head } = taken
    const startedOn = yield* currentBranch(repository)
    if (!packsFor.has(commit)) yield* upload(taken)
    return { files: { commit, head: head.commit, prefix: repository.prefix, packs: packsFor.get(commit)! }, startedOn }
  })

  const receive: SentFolders["receive"] = (call, work) =>
    Effect.andThen(
      unpack(main, Buffer.from(work.pack, "base64")),
      updateRefs(main, [`update refs/convoke/${run}/received/${call} ${work.commit}`]),
    )

  const apply = Effect.fnUntraced(function* (
    folder: string,
    { landed, startedOn, ...work }: ReceivedEdits,
    willWrite: Monitor["willWrite"],
  ) {
    const { repository, turn } = yield* Cache.get(folders, folder)
    const own = yield* withIndex(repository, newPath())
    yield* turn.withPermit(settleLanding(repository))
    // The journal hears of a landing only afterwards. In a worktree, nobody else writes, so to land twice is harmless.
    const marks = repository === main ? [{ ...work, branch: `convoke/${run}/queue`, files: [] }] : []
    for (const mark of marks) {
      if ((yield* gitResult(own, ["rev-parse", "--quiet", "--verify", landedRef(mark)], 1)).code === 0) return
    }
    const base = landed ?? work.base
    const commit = landed ? yield* commitTree(own, `${work.commit}^{tree}`, base, "Further edits") : work.commit
    const paths = (yield* changesBetween(own, base, commit)).map(({ path }) => path)
    const turnDown = (why: string): GitEffect<never> =>
      Effect.andThen(keep(main, run, [commit]), refuse(`${why} They are kept: git show ${commit}`))
    const branch = yield* currentBranch(repository)
    if (repository === main && startedOn !== branch)
      return yield* turnDown(`you have switched to ${describeBranch(branch)}, so none of its edits was applied.`)
    willWrite?.(paths.map((path) => join(repository.root, path)))
    const { changed: clashes, refused } = yield* turn.withPermit(
      Effect.gen(function* () {
        const onto = { commit: base, tree: yield* overlay(own, base, paths) }
        const { tree, clean, conflicts } = yield* mergeChange(own, onto.tree, commit)
        return clean ? yield* land(own, onto, { commit, tree }, marks) : { changed: conflicts, refused: [] }
      }),
    )
    if (refused[0]) return yield* turnDown(`${refused[0].reason} None of its edits was applied.`)
    if (clashes.length === 0) return yield* repository === main ? ignored.refresh : Effect.void
    const named = clashes.slice(0, FILES_NAMED).join(", ") + (clashes.length > FILES_NAMED ? " and more" : "")
    return yield* turnDown(`its edits clash with changes made meanwhile to ${named}, so none was applied.`)
  }, Effect.scoped)

  const rootOf: SentFolders["rootOf"] = (folder) => Effect.map(Cache.get(folders, folder), (it) => it.repository.root)

  return { rootOf, send, receive, apply }
})
