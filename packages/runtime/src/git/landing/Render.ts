/** Turns a landing's changes into real files, away from the user's: through git's filters, as a checkout would. */
import type { Landing, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { mkdirSync } from "node:fs"
import { basename, join } from "node:path"
import { git, type GitEffect, onDisk, type Repository } from "../repository/Git.ts"
import { changesBetween, type TreeEntry, isSubmodule, terminated } from "../repository/Objects.ts"
import { keepStripped, mayBeStripped } from "./StrippedBytes.ts"
import { statWithin } from "./Swap.ts"

/** What one path is to become. */
export interface Rendered {
  readonly path: string
  /** A file or link with what it will hold. It is absent for a deletion. */
  readonly content?: string | undefined
  /** The user's file whose owner, mode and so on it keeps: itself, or the one that it was renamed from. */
  readonly source?: string | undefined
  /** Set if the edits change whether it is executable. */
  readonly executable?: boolean | undefined
  /** The permissions that a file with no source had before it was deleted. */
  readonly mode?: number | undefined
}

const isFile = (entry: TreeEntry): entry is string => entry?.startsWith("100") === true
const isExecutable = (entry: TreeEntry): boolean => entry?.startsWith("100755") === true

/** The old name of each renamed file, by its new name. */
const renamesBetween = (repository: Repository, from: string, to: string): GitEffect<Map<string, string>> =>
  Effect.map(git(repository, ["diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", from, to]), (raw) => {
    // oxlint-disable-next-line no-control-regex
    const rows = raw.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g)
    return new Map(rows.map(([, old = "", path = ""]) => [path, old]))
  })

/** Reading the tree also refuses any path that leads out of the working tree, or into `.git`. */
const checkOut = Effect.fnUntraced(function* (
  repository: Repository,
  tree: string,
  paths: ReadonlyArray<string>,
  folder: string,
) {
  if (paths.length === 0) return
  yield* onDisk(() => mkdirSync(folder, { recursive: true }))
  yield* git(repository, ["read-tree", "--no-sparse-checkout", tree])
  yield* git(repository, ["checkout-index", "--force", `--prefix=${folder}/`, "-z", "--stdin"], terminated(paths))
})

/** `from` is the tree of the user's files as they are. The repository's `index` must be a private one. */
export const render = Effect.fnUntraced(function* (
  repository: Repository,
  from: string,
  to: string,
  scratch: string,
): Effect.fn.Return<{ readonly files: ReadonlyArray<Rendered>; readonly refused: Landing["refused"] }, WorkspaceError> {
  const { root } = repository
  const [oldFolder, newFolder] = [join(scratch, "old"), join(scratch, "new")]
  const changes = yield* changesBetween(repository, from, to)
  const written = new Map(changes.flatMap(({ path, after }) => (after && !isSubmodule(after) ? [[path, after]] : [])))
  const present = yield* onDisk(
    () =>
      new Map(
        changes.flatMap(({ path, before }) =>
          isFile(before) && statWithin(root, path)?.isFile() ? [[path, before]] : [],
        ),
      ),
  )
  const mayRename = changes.some(({ after }) => after === undefined)
  const renames = mayRename ? yield* renamesBetween(repository, from, to) : new Map<string, string>()

  // Git prefers the attributes in its working tree to those in the index, so new ones apply only away from the user's.
  const hasNewAttributes = changes.some(({ path }) => basename(path) === ".gitattributes")
  const landed = hasNewAttributes ? { ...repository, root: newFolder } : repository
  yield* checkOut(landed, to, [...written.keys()], newFolder)

  const files = changes.map(({ path }): Rendered => {
    if (!written.has(path)) return { path }
    const [content, source] = [join(newFolder, path), renames.get(path) ?? path]
    if (!present.has(source) || !isFile(written.get(path))) return { path, content }
    const executable = isExecutable(written.get(path))
    return {
      path,
      content,
      source,
      executable: executable === isExecutable(present.get(source)) ? undefined : executable,
    }
  })

  const heirs = new Map(files.map((file) => [file.source, file]))
  const converted = yield* onDisk(() =>
    [...present].filter(([path, entry]) => mayBeStripped(join(root, path), entry, heirs.get(path)?.content)),
  )
  yield* checkOut(
    repository,
    from,
    converted.map(([path]) => path),
    oldFolder,
  )
  const refused: Array<Landing["refused"][number]> = []
  for (const [path, entry] of converted) {
    const heir = heirs.get(path)
    const old = { path, entry, file: join(oldFolder, path) }
    const next = heir && { path: heir.path, entry: written.get(heir.path)!, file: heir.content!, repository: landed }
    const reason = yield* keepStripped(repository, scratch, old, next)
    if (reason !== undefined) refused.push({ files: [path, heir?.path ?? path], reason })
  }
  return { files, refused }
})
