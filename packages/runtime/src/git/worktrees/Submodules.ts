/**
 * Fills a worktree's submodules from the user's clones. Each becomes a repository of its own that borrows the clone's
 * objects, so nothing is fetched, and nothing that an agent does there reaches the user's.
 */
import type { WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { hash } from "node:crypto"
import { existsSync } from "node:fs"
import { mkdir, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { lstatOf } from "../../host/Files.ts"
import { Warnings } from "../../host/Warnings.ts"
import { git, type GitEffect, onDisk, type Repository } from "../repository/Git.ts"
import { changesBetween, entriesOf, type TreeEntry } from "../repository/Objects.ts"
import { remove } from "../repository/Scratch.ts"
import { listFiles } from "../repository/Untracked.ts"
import { copy, deepStampOf, type Furnishing, stampOf } from "./Furnishing.ts"

/** A submodule as it is on disk. */
interface Clone {
  readonly repository: Repository
  readonly head: string
  readonly format: string
  /** All that is not ignored. */
  readonly files: ReadonlyArray<string>
  /** Its own submodules, by path. One that was never cloned has none. */
  readonly nested: ReadonlyMap<string, Clone | undefined>
  /** Changes when its commit or any of those files does. */
  readonly version: string
}

const GITLINK = "160000 "
const COPIES_AT_ONCE = 8

const inside = (parent: Repository, path: string): Repository => {
  const root = join(parent.root, path)
  return { ...parent, root, prefix: "", gitDir: join(root, ".git"), commonDir: join(root, ".git"), index: undefined }
}

const readClone = Effect.fnUntraced(function* (
  parent: Repository,
  path: string,
): Effect.fn.Return<Clone | undefined, WorkspaceError> {
  const repository = inside(parent, path)
  if (!existsSync(repository.gitDir)) return undefined
  const asked = ["rev-parse", "--path-format=absolute", "--git-common-dir", "--show-object-format", "HEAD"]
  const found = yield* Effect.option(git(repository, asked))
  if (Option.isNone(found)) return undefined
  const [commonDir = "", format = "", head = ""] = found.value.split("\n")
  const files: Array<string> = []
  const nested = new Map<string, Clone | undefined>()
  for (const name of new Set(yield* listFiles(repository, "--cached", "--others", "--exclude-standard"))) {
    const stats = lstatOf(join(repository.root, name))
    if (stats?.isDirectory()) nested.set(name, yield* readClone(repository, name))
    else if (stats) files.push(name)
  }
  const stamps = files.toSorted().map((name) => `${name} ${stampOf(join(repository.root, name))}`)
  const version = hash("sha1", [head, ...stamps, ...nested.values().map((clone) => clone?.version)].join("\0"))
  return { repository: { ...repository, commonDir }, head, format, files, nested, version }
})

/** Gives an Effect that names the submodules whose commit, or a file that they do not ignore, has changed since now. */
export const watchSubmodules = (
  worktree: Repository,
  paths: ReadonlyArray<string>,
): GitEffect<GitEffect<ReadonlyArray<string>>> => {
  const versions = Effect.forEach(paths, (path) =>
    Effect.map(readClone(worktree, path), (clone) => clone?.version ?? deepStampOf(join(worktree.root, path))),
  )
  return Effect.map(versions, (before) =>
    Effect.map(versions, (now) => paths.filter((_, at) => now[at] !== before[at])),
  )
}

/** Copies the files, since a checkout would need the clone's filters and would lack its uncommitted work. */
const duplicate = Effect.fnUntraced(function* (
  clone: Clone | undefined,
  target: Repository,
): Effect.fn.Return<void, WorkspaceError> {
  yield* onDisk(() => mkdir(target.root, { recursive: true }))
  if (clone === undefined) return
  const { root, commonDir } = clone.repository
  yield* git(target, ["init", "--quiet", "--template=", `--object-format=${clone.format}`])
  yield* onDisk(async () => {
    await writeFile(join(target.gitDir, "objects/info/alternates"), `${join(commonDir, "objects")}\n`)
    await writeFile(join(target.gitDir, "HEAD"), `${clone.head}\n`)
    if (existsSync(join(commonDir, "shallow"))) await copy(join(commonDir, "shallow"), join(target.gitDir, "shallow"))
  })
  const copying = { concurrency: COPIES_AT_ONCE, discard: true }
  yield* Effect.forEach(clone.files, (name) => onDisk(() => copy(join(root, name), join(target.root, name))), copying)
  for (const [name, inner] of clone.nested) yield* duplicate(inner, inside(target, name))
  yield* git(target, ["reset", "--quiet", "--mixed", "--refresh"])
})

/** Gives the commit of each submodule of a tree, by path. It reads only what differs from the tree before. */
const gitlinkFinder = (repository: Repository): ((tree: string) => GitEffect<ReadonlyMap<string, string>>) => {
  let last: { readonly tree: string; readonly links: ReadonlyMap<string, string> } | undefined
  return Effect.fnUntraced(function* (tree) {
    const known = last
    if (known?.tree === tree) return known.links
    const entries: Iterable<readonly [string, TreeEntry]> = known
      ? (yield* changesBetween(repository, known.tree, tree)).map(({ path, after }) => [path, after] as const)
      : yield* entriesOf(repository, tree)
    const links = new Map(known?.links)
    for (const [path, entry] of entries) {
      if (entry?.startsWith(GITLINK)) links.set(path, entry.slice(GITLINK.length))
      else links.delete(path)
    }
    last = { tree, links }
    return links
  })
}

/** Gives the submodules of a tree, with or without the user's uncommitted work in them. */
export const submoduleFiller = Effect.fnUntraced(function* (repository: Repository) {
  const warn = yield* Warnings
  const gitlinksOf = gitlinkFinder(repository)
  return Effect.fnUntraced(function* (tree: string, withUncommitted: boolean) {
    const furnishings: Array<Furnishing> = []
    for (const [path, commit] of yield* gitlinksOf(tree)) {
      const clone = yield* readClone(repository, path)
      const make = Effect.fnUntraced(function* (worktree: Repository) {
        const target = inside(worktree, path)
        yield* duplicate(clone, target)
        if (clone === undefined || (withUncommitted && clone.head === commit)) return
        if (yield* Effect.isSuccess(git(target, ["checkout", "--quiet", "--force", "--detach", commit, "--"])))
          return yield* Effect.asVoid(git(target, ["clean", "-ffdxq"]))
        warn(`The submodule ${path} is left empty, as your clone cannot check out ${commit}. Run git submodule update.`)
        yield* Effect.andThen(remove(target.root), duplicate(undefined, target))
      })
      furnishings.push({ path, version: `${commit} ${withUncommitted} ${clone?.version}`, make })
    }
    return furnishings
  })
})
