/** Which files a task file may read, and reading them. A failure is the rest of a sentence that starts with the file. */
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import { isUtf8 } from "node:buffer"
import { readFileSync, statSync } from "node:fs"
import { join, relative, sep } from "node:path"
import { tried } from "../../../host/Files.ts"
import { isWithin } from "../../../host/Paths.ts"

const MEGABYTE = 1024 * 1024
const CLOSED_FOLDERS = new Set(["execution-stages", "execution-results", "preflight", "locks"])

/** The most megabytes in a task file or a config. */
export const MAX_SOURCE_MB = 2

/** The text of a regular UTF-8 file, with CRLF read as LF. */
export const readTextFile = (path: string, maxMegabytes = 16): Result.Result<string, string> =>
  Result.try({
    try: () => {
      const stats = statSync(path)
      if (!stats.isFile()) return Result.fail("is not a regular file")
      if (stats.size > maxMegabytes * MEGABYTE) return Result.fail(`is over the limit of ${maxMegabytes} MB`)
      const bytes = readFileSync(path)
      if (!isUtf8(bytes) || bytes.includes(0)) return Result.fail("is not UTF-8 text")
      return Result.succeed(new TextDecoder().decode(bytes).replaceAll("\r\n", "\n"))
    },
    catch: (error) => {
      const { code } = error as NodeJS.ErrnoException
      return code === "ENOENT" || code === "ENOTDIR" ? "does not exist" : `cannot be read (${code})`
    },
  }).pipe(Result.flatMap((read): Result.Result<string, string> => read))

const hasEnded = (folder: string, run: string): boolean => {
  const text = readTextFile(join(folder, ".crewplane", "execution-stages", run, "manifests", "run.json"))
  const manifest = tried((): unknown => JSON.parse(Result.getOrThrow(text)))
  return Predicate.hasProperty(manifest, "status") && manifest.status !== "running"
}

/** Whether a real path is neither in the project nor in one of the `allowed` paths. */
export const isOutside = (folder: string, allowed: ReadonlyArray<string>, path: string): boolean =>
  ![folder, ...allowed].some((open) => isWithin(open, path))

/** Why a task file in that project may not read a real path, if it may not. */
export const whyClosed = (folder: string, allowed: ReadonlyArray<string>, path: string): string | undefined => {
  if (isOutside(folder, allowed, path)) return "is outside the project"
  const [top, inner = "", run = ""] = relative(folder, path).split(sep)
  if (top !== ".crewplane" || !CLOSED_FOLDERS.has(inner)) return undefined
  if (inner !== "execution-results") return `is in .crewplane/${inner}, which is closed to workflows`
  return hasEnded(folder, run)
    ? undefined
    : "is in .crewplane/execution-results, which is closed until its run has ended"
}
