/** Turns what an agent has changed on a worker into messages, each with only what is new since the one before. */
import type { Checkout, Monitor, Revision, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { randomUUID } from "node:crypto"
import { cpSync, existsSync } from "node:fs"
import { join } from "node:path"
import { findRepository, git, type GitEffect, onDisk, type Repository } from "../../git/repository/Git.ts"
import {
  commitTree,
  entriesOf as treeEntries,
  isSubmodule,
  revisionOf,
  terminated,
} from "../../git/repository/Objects.ts"
import { lostInSubmodule } from "../../git/worktrees/Capture.ts"
import type { Receipt } from "../../git/worktrees/HeldFiles.ts"
import { entriesOf, isWithin } from "../../host/Paths.ts"
import { inFolder, type Place } from "../../host/Place.ts"
import { ignoredAmong } from "../wire/IgnoredPaths.ts"
import { pack } from "../wire/Packs.ts"
import type { MessageOf } from "../wire/QueueProtocol.ts"
import { withhold } from "./Withheld.ts"

type Edited = MessageOf<"Edited">

/** Run one of its effects at a time. */
export interface Tracker extends Pick<Monitor, "willWrite"> {
  /** For an agent in mid-work, which notices nothing of it. It gives nothing if the owner knows all. */
  readonly checkpoint: Effect.Effect<Edited | undefined>
  /** For an agent that is at rest. It also says why, for each edit that no commit can hold. */
  readonly save: GitEffect<{ readonly edited: Edited | undefined; readonly lost: ReadonlyArray<string> }>
}

export const EDITS_LABEL = "Edits of an agent on a worker"
const MAX_EDITS_MEGABYTES = 100

const STRANDED: Edited = { _tag: "Edited" }

/** Outside a repository, no file can be sent. */
export const trackScratch = (folder: string): Tracker => {
  const checkpoint = Effect.sync(() => (entriesOf(folder).length > 0 ? STRANDED : undefined))
  return { checkpoint, save: Effect.map(checkpoint, (edited) => ({ edited, lost: [] })) }
}

/** The files that are neither in the index nor ignored, with those inside a repository that the agent has made. */
const newFiles = (worktree: Repository): GitEffect<ReadonlyArray<string>> =>
  git(worktree, ["ls-files", "-z", "--others", "--exclude-standard"]).pipe(
    Effect.flatMap((listed) =>
      Effect.forEach(listed.split("\0").filter(Boolean), (path) => {
        if (!path.endsWith("/")) return Effect.succeed([path])
        const nested = { ...worktree, root: join(worktree.root, path), index: `${worktree.index}.none` }
        return Effect.map(newFiles(nested), (files) => files.map((file) => path + file))
      }),
    ),
    Effect.map((lists) => lists.flat()),
  )

/** `snapshot` is the commit that the owner sent. */
export const trackWorktree = Effect.fnUntraced(function* (
  checkout: Checkout,
  snapshot: string,
): Effect.fn.Return<Tracker, never, Place> {
  const receipt = checkout.tenure!.receipt as Receipt
  const services = yield* Effect.context<Place>()
  // Most agents only read, so this waits for a first write. With an index of our own, the agent's `git diff` stays true.
  const opened = yield* Effect.cached(
    Effect.gen(function* () {
      const found = yield* findRepository().pipe(inFolder(checkout.folder), Effect.provideContext(services))
      const worktree = { ...found, index: join(found.gitDir, "checkpoint-index") }
      // A copy spares us hashing the files that have not changed.
      yield* onDisk(() => cpSync(join(found.gitDir, "index"), worktree.index, { preserveTimestamps: true }))
      const start = yield* revisionOf(worktree, receipt.base)
      const submodules = [...(yield* treeEntries(worktree, start.tree))].flatMap(([path, entry]) =>
        isSubmodule(entry) ? path : [],
      )
      return { worktree, submodules, ...(yield* withhold(worktree, snapshot, start)) }
    }),
  )
  const written = new Set<string>()
  let sent: Revision | undefined
  let isStranded = false
  const told = new Set<string>()

  const report = Effect.fnUntraced(function* (whole: string): Effect.fn.Return<Edited | undefined, WorkspaceError> {
    const { worktree, submodules, base, strip } = yield* opened
    const { tree, edited } = yield* strip(whole)
    const isWrittenTo = (folder: string): boolean =>
      [...written].some((path) => isWithin(join(worktree.root, folder), path) && existsSync(path))
    // The owner hears of these at once, as a worker that takes over will find no trace of them.
    const lost = [
      ...submodules.filter(isWrittenTo).map(lostInSubmodule),
      ...edited.map((path) => `${path} comes from a worker's set-up, and stays on that worker.`),
    ].filter((why) => !told.has(why))
    if (tree === (sent ?? base).tree && !isStranded && lost.length === 0) return undefined
    // The owner lands a commit only once, and the same edit in the same second would be the same commit.
    const commit = yield* commitTree(worktree, tree, base.commit, `${EDITS_LABEL}\n\n${randomUUID()}`)
    const bytes = yield* pack(
      worktree,
      sent ? [commit] : [commit, base.commit],
      [sent?.commit ?? snapshot],
      MAX_EDITS_MEGABYTES,
    )
    ;[sent, isStranded] = [{ commit, tree }, false]
    for (const why of lost) told.add(why)
    return { _tag: "Edited", work: { commit, base: base.commit, pack: bytes.toString("base64") }, lost }
  })

  const checkpoint = Effect.gen(function* () {
    const { worktree } = yield* opened
    yield* git(worktree, ["add", "--update"])
    const added = [...(yield* newFiles(worktree)), ...(yield* ignoredAmong(worktree, written))]
    if (added.length > 0)
      yield* git(worktree, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], terminated(added))
    return yield* report(yield* git(worktree, ["write-tree"]))
  })

  const save = Effect.gen(function* () {
    const { edits, lost } = yield* checkout.save
    // A worktree also reports no edits when its agent has undone just what the owner had not committed.
    if (edits === undefined) return { edited: yield* checkpoint, lost }
    const { worktree } = yield* opened
    return { edited: yield* report((yield* revisionOf(worktree, edits.commit)).tree), lost }
  })

  return {
    willWrite: (paths) => {
      checkout.willWrite(paths)
      for (const path of paths) written.add(path)
    },
    // The agent may yet remove what is in the way, such as a huge file. If it does not, `save` says what is wrong.
    checkpoint: Effect.catchCause(checkpoint, () => Effect.sync(() => ((isStranded = true), STRANDED))),
    save,
  }
})
