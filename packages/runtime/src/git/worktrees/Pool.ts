/** Worktrees that are used again, so that disk use follows concurrency and a warm one rewrites only what differs. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import { existsSync } from "node:fs"
import { basename, join } from "node:path"
import { lstatOf } from "../../host/Files.ts"
import { entriesOf, realPath } from "../../host/Paths.ts"
import { git, type GitEffect, onDisk, type Repository } from "../repository/Git.ts"
import { changesBetween, foldersOf, terminated } from "../repository/Objects.ts"
import { type NewPath, remove } from "../repository/Scratch.ts"
import { listFiles } from "../repository/Untracked.ts"
import { copy } from "./Furnishing.ts"

/** Names the files and folders of a worktree that may stay from its last use, though no commit has them. */
type Spared = (worktree: Repository) => ReadonlySet<string>

/** A branch to make, and its commit, which may be a stand-in for the one whose files are wanted. */
export interface NewBranch {
  readonly name: string
  readonly first: string
}

/**
 * Lends a worktree with exactly the files of a commit, on a new branch if one is named, until the scope closes. It is
 * the one at `wanted` if that is free: an agent's prompt has its path, so the provider's cache misses at any other.
 */
export type Pool = (
  commit: string,
  branch: NewBranch | undefined,
  spared: Spared,
  wanted?: string,
) => GitEffect<Repository, Scope.Scope>

/** What an agent's git can leave behind that a forced checkout does not undo. */
const UNFINISHED = /\.lock$|^(rebase-|sequencer|BISECT_|modules)/

const isReusable = ({ root, gitDir }: Repository): boolean =>
  existsSync(join(root, ".git")) && !entriesOf(gitDir).some(({ name }) => UNFINISHED.test(name))

const destroy = ({ root, gitDir }: Repository): Effect.Effect<void> =>
  Effect.ignore(Effect.andThen(remove(gitDir), remove(root)))

/** Deletes all that is untracked and not spared. `git clean` would compare each file with every exception. */
const clean = Effect.fnUntraced(function* (worktree: Repository, spared: ReadonlySet<string>) {
  if (spared.size === 0) return yield* Effect.asVoid(git(worktree, ["clean", "-ffdxq"]))
  const folders = new Set(spared.values().flatMap(foldersOf))
  const doomed = (path: string): Array<string> => {
    if (spared.has(path)) return []
    const at = join(worktree.root, path)
    const holdsSpared = folders.has(path) && lstatOf(at)?.isDirectory()
    return holdsSpared ? entriesOf(at).flatMap(({ name }) => doomed(`${path}/${name}`)) : [at]
  }
  const untracked = yield* listFiles(worktree, "--others", "--directory")
  for (const path of untracked.flatMap((path) => doomed(path.replace(/\/$/, "")))) yield* remove(path)
})

/** A worktree is as sparse as the user's tree. Files that differ from the user's HEAD are wanted outside that too. */
const showChanged = Effect.fnUntraced(function* (repository: Repository, worktree: Repository, commit: string) {
  if (!existsSync(join(worktree.gitDir, "info/sparse-checkout"))) return
  const changes = yield* changesBetween(repository, "HEAD", commit)
  const hidden = changes
    .filter(({ path, after }) => after && !lstatOf(join(worktree.root, path)))
    .map(({ path }) => path)
  if (hidden.length === 0) return
  yield* git(
    worktree,
    ["checkout-index", "--index", "--ignore-skip-worktree-bits", "-z", "--stdin"],
    terminated(hidden),
  )
  yield* git(worktree, ["update-index", "--no-skip-worktree", "-z", "--stdin"], terminated(hidden))
})

/** git-crypt looks for its keys in each working tree's own git folder. */
const shareKeys = (repository: Repository, worktree: Repository): GitEffect<void> =>
  onDisk(async () => {
    const keys = join(repository.gitDir, "git-crypt")
    if (existsSync(keys)) await copy(realPath(keys), join(worktree.gitDir, "git-crypt"))
  })

/** Puts a worktree at a commit, whatever it had. */
export const checkOut = (worktree: Repository, commit: string, branch: NewBranch | undefined): GitEffect<string> => {
  const replaces = ["-c", `core.useReplaceRefs=${branch !== undefined && branch.first !== commit}`]
  const target = branch ? ["-B", branch.name, branch.first] : ["--detach", commit]
  return git(worktree, [...replaces, "checkout", "--quiet", "--force", ...target])
}

/** A pool whose worktrees go at `newPath`. The owner of that folder removes them in the end. */
export const makePool = (repository: Repository, newPath: NewPath): Pool => {
  const idle: Array<Repository> = []
  // `git worktree add` reads the records of the others, and fails on one that is half written.
  const adding = Semaphore.makeUnsafe(1)

  const add = (commit: string): GitEffect<Repository> => {
    const root = newPath()
    return git(repository, ["worktree", "add", "--quiet", "--detach", "--no-checkout", root, commit]).pipe(
      Effect.as({ ...repository, root, gitDir: join(repository.commonDir, "worktrees", basename(root)) }),
      Effect.tap((worktree) => shareKeys(repository, worktree)),
      Effect.uninterruptible,
      Semaphore.withPermit(adding),
    )
  }

  const ready = Effect.fnUntraced(function* (
    commit: string,
    branch: NewBranch | undefined,
    spared: Spared,
    wanted?: string,
  ) {
    // An index of -1 takes the last.
    const [free] = idle.splice(
      idle.findIndex(({ root }) => root === wanted),
      1,
    )
    const worktree = free ?? (yield* add(commit))
    yield* checkOut(worktree, commit, branch).pipe(
      Effect.andThen(() => showChanged(repository, worktree, commit)),
      Effect.andThen(() => clean(worktree, spared(worktree))),
      Effect.onError(() => destroy(worktree)),
    )
    return worktree
  })

  return (commit, branch, spared, wanted) =>
    Effect.acquireRelease(
      // A worktree that cannot be reset is gone by the next try.
      Effect.retry(ready(commit, branch, spared, wanted), { times: 2 }),
      (worktree) => (isReusable(worktree) ? Effect.sync(() => idle.push(worktree)) : destroy(worktree)),
      { interruptible: true },
    )
}
