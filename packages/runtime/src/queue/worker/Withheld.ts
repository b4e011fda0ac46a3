/** What a worker's set-up put into a worktree and must not leave the machine: secrets, and large files that are new. */
import type { Revision, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { join } from "node:path"
import { git, type GitEffect, type Repository } from "../../git/repository/Git.ts"
import { changesBetween, commitTree, terminated } from "../../git/repository/Objects.ts"
import { ROOM } from "../../git/repository/Snapshot.ts"
import { isSecretFile } from "../../host/SecretFiles.ts"

export interface Withheld {
  /** What the agent started from, as the owner may see it. */
  readonly base: Revision
  /** Gives a tree with those files as the snapshot has them, and names the ones that the agent has changed. */
  readonly strip: (tree: string) => GitEffect<{ readonly tree: string; readonly edited: ReadonlyArray<string> }>
}

/** `start` is the `snapshot` after the set-up. */
export const withhold = Effect.fnUntraced(function* (
  worktree: Repository,
  snapshot: string,
  start: Revision,
): Effect.fn.Return<Withheld, WorkspaceError> {
  const nothing: Withheld = { base: start, strip: (tree) => Effect.succeed({ tree, edited: [] }) }
  if (start.commit === snapshot) return nothing
  const made = (yield* changesBetween(worktree, snapshot, start.tree)).filter(({ after }) => after !== undefined)
  const ids = made.map(({ after }) => `${after!.split(" ")[1]}\n`).join("")
  const sizes = (yield* git(worktree, ["cat-file", "--batch-check=%(objectsize)"], ids)).split("\n")
  const kept = made.filter(({ path, before }, at) => isSecretFile(path) || (!before && Number(sizes[at]) > ROOM.each))
  if (kept.length === 0) return nothing

  const own = { ...worktree, index: join(worktree.gitDir, "withheld-index") }
  const absent = `0 ${"0".repeat(snapshot.length)}`
  const resets = terminated(kept.map(({ path, before }) => `${before ?? absent}\t${path}`))
  const paths = new Set(kept.map(({ path }) => path))
  const strip: Withheld["strip"] = Effect.fnUntraced(function* (tree) {
    const edited = (yield* changesBetween(own, start.tree, tree)).flatMap(({ path }) => (paths.has(path) ? path : []))
    yield* git(own, ["read-tree", tree])
    yield* git(own, ["update-index", "-z", "--index-info"], resets)
    return { tree: yield* git(own, ["write-tree"]), edited }
  })
  const { tree } = yield* strip(start.tree)
  return { base: { tree, commit: yield* commitTree(own, tree, snapshot, "Set up the worktree") }, strip }
})
