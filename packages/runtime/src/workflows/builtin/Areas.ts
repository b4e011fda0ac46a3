/** Divides a project's files into the areas that `sweep` searches. */
import { problem } from "@convoke/core"
import * as Effect from "effect/Effect"
import { upFrom } from "../../looks/Survey.ts"
import { divider, isGenerated, nameOf } from "./Groups.ts"
import { look, madeUpInDryRun, MAX_BYTES } from "./Looking.ts"

export interface Area {
  readonly name: string
  /** What its finder is told. */
  readonly task: string
}

const FEWEST_FILES = 16
/** A longer list of files is given by its folders. */
const MAX_LISTED = 200

const NOT_TEXT = /\.(png|jpe?g|gif|webp|ico|pdf|woff2?|[ot]tf|eot|zip|t?gz|jar|wasm|mp[34]|so|dll|exe)$/i
const VENDORED = /(^|\/)(node_modules|\.git)\//

const listFiles = Effect.fnUntraced(function* (paths: ReadonlyArray<string>) {
  const inGit = yield* look(["git", "ls-files", "-z", "-co", "--exclude-standard", "--", ...paths])
  const { code, stdout, stderr } =
    inGit.code === 0
      ? inGit
      : yield* look([
          "find",
          ...paths.map((it) => `./${it}`),
          ...(paths.length > 0 ? [] : ["."]),
          "-name",
          "node_modules",
          "-prune",
          "-o",
          "-type",
          "f",
          "-print0",
        ])
  if (code !== 0) yield* problem(`Not every file could be listed: ${stderr.trim().split("\n", 1)[0]}`)
  if (Buffer.byteLength(stdout) > MAX_BYTES) {
    yield* problem("The list of files is over the limit of 8 MB. Name the `paths` to search.")
    return []
  }
  const all = new Set(stdout.split("\0").map((path) => path.replace(/^(\.\/)+/, "")))
  const files = [...all].filter((path) => path && !isGenerated(path) && !NOT_TEXT.test(path) && !VENDORED.test(path))
  return files.length > 0 ? files : yield* madeUpInDryRun("No file was found.", ["simulated.js"], Effect.succeed(files))
})

const countByFolder = (files: ReadonlyArray<string>): Map<string, number> => {
  const counts = new Map<string, number>()
  for (const file of files) for (const above of upFrom(file)) counts.set(above, (counts.get(above) ?? 0) + 1)
  return counts
}

/** Names a folder in place of its files, where the area has them all. */
const byFolders = (files: ReadonlyArray<string>, inProject: ReadonlyMap<string, number>): Array<string> => {
  const inArea = countByFolder(files)
  const highest = (file: string): string => [...upFrom(file)].findLast((it) => inArea.get(it) === inProject.get(it))!
  return [...new Set(files.map((file) => (highest(file) === file ? file : `${highest(file)}/`)))]
}

/** At most so many areas. Their size only ever doubles, so that they seldom move as the project grows. */
export const findAreas = Effect.fnUntraced(function* (paths: ReadonlyArray<string>, maxAreas: number) {
  const files = yield* listFiles(paths)
  const divide = divider(files.map((path) => ({ path })))
  const atMost = (size: number): ReturnType<typeof divide> => {
    const groups = divide(({ length }) => length <= size)
    return groups.length <= maxAreas ? groups : atMost(size * 2)
  }
  const inProject = countByFolder(files)
  return atMost(FEWEST_FILES).map((group): Area => {
    const own = group.map(({ path }) => path)
    const listed = own.length > MAX_LISTED && paths.length === 0 ? byFolders(own, inProject) : own
    return { name: nameOf(group), task: `Those of these files that could hold the problem:\n${listed.join("\n")}` }
  })
})
