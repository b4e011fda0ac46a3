/** Shows changes as `git diff` would. */
import type { WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { readFileSync } from "node:fs"
import { git, onDisk, type Repository } from "../repository/Git.ts"
import { type TreeChange, treeWith } from "../repository/Objects.ts"
import { inLayers } from "./AppliedChanges.ts"

/** How many lines of a file changed. A binary file has no counts. */
export interface FileStat {
  readonly path: string
  /** Its old name, if it was renamed. */
  readonly from?: string | undefined
  readonly added: number | null
  readonly removed: number | null
}

export interface Patch {
  readonly files: ReadonlyArray<FileStat>
  /** As the files have them, which need not be UTF-8. */
  readonly bytes: Buffer
}

const DIFF = ["-c", "core.quotePath=false", "diff-tree", "-r", "-M", "--no-ext-diff", "--no-color"]
// oxlint-disable-next-line no-control-regex
const NUMSTAT = /([\d-]+)\t([\d-]+)\t(?:\0([^\0]+)\0)?([^\0]+)\0/g

const countOf = (text: string | undefined): number | null => (text === "-" ? null : Number(text))

/** Reads the output of `--numstat -z`. */
export const statsIn = (raw: string): Array<FileStat> =>
  Array.from(raw.matchAll(NUMSTAT), ([, added, removed, from, path = ""]) => ({
    path,
    from,
    added: countOf(added),
    removed: countOf(removed),
  }))

/** The repository's `index` must be a private one, in a scratch folder. */
export const patchOf = Effect.fnUntraced(function* (
  repository: Repository,
  changes: ReadonlyArray<TreeChange>,
): Effect.fn.Return<Patch, WorkspaceError> {
  const [files, parts]: [Array<FileStat>, Array<Buffer>] = [[], []]
  const output = `${repository.index}.patch`
  for (const layer of inLayers(changes)) {
    const side = (name: "before" | "after") =>
      treeWith(
        { ...repository, index: `${repository.index}.${name}` },
        undefined,
        layer.flatMap((change) => (change[name] ? { ...change, after: change[name] } : [])),
      )
    const trees = yield* Effect.all([side("before"), side("after")], { concurrency: 2 })
    const write = (...flags: Array<string>) => git(repository, [...DIFF, ...flags, `--output=${output}`, ...trees])
    const [counts] = yield* Effect.all([git(repository, [...DIFF, "--numstat", "-z", ...trees]), write("--patch")], {
      concurrency: 2,
    })
    for (const stat of statsIn(counts)) files.push(stat)
    // Given its whole id, `git apply` takes a binary file from the repository.
    if (files.some(({ added }) => added === null)) yield* write("--patch", "--full-index")
    parts.push(yield* onDisk(() => readFileSync(output)))
  }
  return { files, bytes: Buffer.concat(parts) }
})
