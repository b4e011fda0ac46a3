import * as Effect from "effect/Effect"
import { relative } from "node:path"
import { git, type GitEffect, type Repository } from "../../git/repository/Git.ts"
import { isWithin } from "../../host/Paths.ts"

/** Which of these absolute paths are files that git ignores. They are given from the root. */
export const ignoredAmong = (repository: Repository, paths: Iterable<string>): GitEffect<ReadonlyArray<string>> => {
  const { root } = repository
  const inside = new Set([...paths].flatMap((path) => (isWithin(root, path) && relative(root, path)) || []))
  if (inside.size === 0) return Effect.succeed([])
  return Effect.map(
    git(repository, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", ...inside]),
    (listed) => listed.split("\0").filter((path) => inside.has(path)),
  )
}
