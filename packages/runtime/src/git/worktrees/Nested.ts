/** Repositories inside a worktree. Git records each as one commit id, so it would drop the files that an agent wrote there. */
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { entriesOf as entriesOnDisk } from "../../host/Paths.ts"
import { git, type GitEffect, type Repository } from "../repository/Git.ts"
import { type TreeChange, foldersOf, isSubmodule, terminated } from "../repository/Objects.ts"
import { remove } from "../repository/Scratch.ts"

/** Makes plain folders of the untracked repositories, such as a scaffolding tool leaves. */
export const flatten = (worktree: Repository, done: ReadonlyArray<string> = []): GitEffect<void> =>
  Effect.flatMap(git(worktree, ["ls-files", "-z", "--others", "--exclude-standard"]), (untracked) => {
    // Git lists a folder only if it is a repository, and then does not look inside.
    const nested = untracked.split("\0").filter((path) => path.endsWith("/") && !done.includes(path))
    const removals = Effect.forEach(nested, (path) => remove(join(worktree.root, path, ".git")))
    return nested.length === 0 ? Effect.void : Effect.andThen(removals, flatten(worktree, [...done, ...nested]))
  })

/** Makes plain folders of the repositories that hold these files, which `flatten` misses if git ignores them. */
export const flattenAround = (worktree: Repository, files: ReadonlyArray<string>): GitEffect<void> =>
  Effect.forEach(
    Array.from(new Set(files.flatMap(foldersOf)), (folder) => join(worktree.root, folder, ".git")).filter(existsSync),
    remove,
    { discard: true },
  )

/** Unstages the repositories that an agent added with no `.gitmodules` to fetch them by. Gives whether there were any. */
export const unstageNested = (worktree: Repository, changes: ReadonlyArray<TreeChange>): GitEffect<boolean> => {
  const added = changes.filter(({ before, after }) => isSubmodule(after) && !isSubmodule(before))
  if (added.length === 0 || changes.some(({ path }) => path === ".gitmodules")) return Effect.succeed(false)
  const paths = terminated(added.map(({ path }) => path))
  return Effect.as(git(worktree, ["update-index", "--force-remove", "-z", "--stdin"], paths), true)
}

/** The submodules that hold files which no commit has. */
export const writtenTo = (worktree: Repository, submodules: ReadonlyArray<string>): GitEffect<ReadonlyArray<string>> =>
  Effect.filter(submodules, (path) =>
    existsSync(join(worktree.root, path, ".git"))
      ? Effect.map(git(worktree, ["diff-files", "--name-only", "--ignore-submodules=none", "--", path]), Boolean)
      : Effect.succeed(entriesOnDisk(join(worktree.root, path)).length > 0),
  )
