/** The ignored files that `.worktreeinclude` asks for, by Claude Code's rules. */
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { mkdir, readFile } from "node:fs/promises"
import { join } from "node:path"
import { lstatOf } from "../../host/Files.ts"
import { git, type GitEffect, gitResult, onDisk, type Repository } from "../repository/Git.ts"
import { terminated } from "../repository/Objects.ts"
import { type NewPath, remove } from "../repository/Scratch.ts"
import { listFiles } from "../repository/Untracked.ts"

const IGNORED = ["--others", "--ignored", "--exclude-standard"]
const WILDCARD = /[*?[].*/

/** Whether a pattern names a folder that is ignored as a whole. So `*.json` takes nothing from `node_modules/`. */
const leadsInto = (folder: string, line: string): boolean => {
  const pattern = line.replace(/^\//, "")
  const fixed = pattern.replace(WILDCARD, "")
  if (pattern.startsWith(folder) || (fixed !== "" && fixed !== pattern && folder.startsWith(fixed))) return true
  const first = /^(?:\*\*\/)+([^/]*)/.exec(pattern)?.[1]?.replaceAll("\\", "").toLowerCase() ?? ""
  const start = first.replace(WILDCARD, "")
  const names = folder.toLowerCase().split("/")
  return start !== "" && names.some((name) => (start === first ? name === first : name.startsWith(start)))
}

/** Gives an Effect that lists those files as they are then. Links are passed over. */
export const includedFiles = (repository: Repository, newPath: NewPath): GitEffect<ReadonlyArray<string>> => {
  const file = join(repository.root, ".worktreeinclude")
  return Effect.gen(function* () {
    if (!existsSync(file)) return []
    const lines = (yield* onDisk(() => readFile(file, "utf8"))).split("\n").map((line) => line.trim())
    const patterns = lines.filter((line) => line !== "" && !line.startsWith("#"))
    if (patterns.length === 0) return []

    // Git does the matching, in an empty repository so that these patterns are the only ones.
    const root = newPath()
    const empty = { ...repository, root, gitDir: join(root, ".git") }
    yield* Effect.acquireRelease(
      onDisk(() => mkdir(root)),
      () => Effect.ignore(remove(root)),
    )
    yield* git(empty, ["init", "--quiet", "--template="])
    const settings = ["--no-literal-pathspecs", "-c", `core.excludesFile=${file}`, "-c", "core.ignoreCase=true"]
    const matching = (paths: ReadonlyArray<string>): GitEffect<ReadonlySet<string>> =>
      Effect.map(
        gitResult(
          empty,
          [...settings, "check-ignore", "--no-index", "-z", "--stdin"],
          1,
          terminated(paths.map((path) => `./${path}`)),
        ),
        ({ stdout }) =>
          new Set(
            stdout
              .split("\0")
              .filter(Boolean)
              .map((path) => path.slice("./".length)),
          ),
      )

    const ignored = yield* listFiles(repository, ...IGNORED, "--directory")
    const matches = yield* matching(ignored)
    const opened = ignored.filter(
      (path) => path.endsWith("/") && (matches.has(path) || patterns.some((pattern) => leadsInto(path, pattern))),
    )
    const inside = opened.length === 0 ? [] : yield* matching(yield* listFiles(repository, ...IGNORED, "--", ...opened))
    return [...new Set([...matches, ...inside])].filter((path) => lstatOf(join(repository.root, path))?.isFile())
  }).pipe(Effect.scoped)
}
