/** Files that git does not track: which of them a commit of ours may hold, and how they get into an index. */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { accessSync, constants, type Stats } from "node:fs"
import { join } from "node:path"
import { lstatOf } from "../../host/Files.ts"
import { isSecretFile } from "../../host/SecretFiles.ts"
import { Warnings } from "../../host/Warnings.ts"
import { git, type GitEffect, gitResult, type Repository } from "./Git.ts"
import { foldersOf, terminated } from "./Objects.ts"

/** How many bytes of untracked files may go into the repository: for one file, and for all. */
export interface Room {
  readonly each: number
  readonly total: number
}

/** An untracked file that a snapshot leaves out, with its stamp at that time. */
export interface SetApart {
  readonly path: string
  readonly version: string
}

/** The least that a file takes up as a git object, which is one block of the disk. */
const BLOCK = 4096

/** Changes when a file is written, replaced or removed. For a folder, that is its own entries only. */
export const stampFrom = (stats: Stats | undefined): string =>
  stats ? `${stats.ino} ${stats.mode} ${stats.size} ${stats.mtimeMs}` : "absent"

/** The paths that `git ls-files` gives with these flags. A folder ends in a slash. */
export const listFiles = (repository: Repository, ...flags: ReadonlyArray<string>): GitEffect<ReadonlyArray<string>> =>
  Effect.map(git(repository, ["ls-files", "-z", ...flags]), (listed) => listed.split("\0").filter(Boolean))

/** The files that are neither tracked nor ignored. A repository among them is one entry, which ends in a slash. */
export const untrackedIn = (repository: Repository): GitEffect<ReadonlyArray<string>> =>
  listFiles(repository, "--others", "--exclude-standard")

/** Takes the files that fit in the room, smallest first, and sets the rest and all secrets apart. */
export const sortOut = (
  root: string,
  paths: ReadonlyArray<string>,
  room: Room,
): { readonly taken: ReadonlyArray<string>; readonly apart: ReadonlyArray<SetApart>; readonly left: Room } => {
  const [taken, apart]: [Array<string>, Array<SetApart>] = [[], []]
  let total = room.total
  const sized = paths.map((path) => {
    const stats = lstatOf(`${root}/${path}`)
    return { path, stats, size: Math.max(BLOCK, stats?.size ?? 0) }
  })
  for (const { path, stats, size } of sized.toSorted((a, b) => a.size - b.size)) {
    if (path.endsWith("/") || (size <= Math.min(room.each, total) && !isSecretFile(path))) {
      taken.push(path)
      total -= size
    } else if (stats) apart.push({ path, version: stampFrom(stats) })
  }
  return { taken, apart, left: { ...room, total } }
}

const warnOfLeftOut = (why: string): Effect.Effect<void, never, Warnings> =>
  Warnings.useSync((warn) => warn(`git left out files that it cannot add: ${why}`))

/** Runs `git add`. A file that git cannot take, such as an unreadable one, gets a warning. */
export const add = Effect.fnUntraced(function* (repository: Repository, ...args: ReadonlyArray<string>) {
  const { code, stderr } = yield* gitResult(repository, ["add", "--sparse", "--ignore-errors", ...args], 1)
  if (code !== 0) yield* warnOfLeftOut(stderr.trim())
})

const isReadable = (path: string): boolean =>
  lstatOf(path)?.isSymbolicLink() || Result.isSuccess(Result.try(() => accessSync(path, constants.R_OK)))

/** Stages some of the entries of `untrackedIn`. `git add` would compare each file with every path that it is given. */
export const addUntracked = Effect.fnUntraced(function* (repository: Repository, paths: ReadonlyArray<string>) {
  const { files, repositories, unreadable } = Object.groupBy(paths, (path) =>
    path.endsWith("/") ? "repositories" : isReadable(join(repository.root, path)) ? "files" : "unreadable",
  )
  if (unreadable) yield* warnOfLeftOut(unreadable.join(", "))
  if (files)
    yield* git(repository, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], terminated(files))
  if (repositories) yield* add(repository, "--", ...repositories)
})

/** Stages every file that is not ignored, but for the `furnished` files and folders, which git never even reads. */
export const stageAll = Effect.fnUntraced(function* (repository: Repository, furnished: ReadonlyArray<string>) {
  const leftOut = new Set(furnished)
  if (leftOut.size === 0) return yield* add(repository, "--all")
  const isLeftOut = (path: string): boolean => leftOut.has(path) || foldersOf(path).some((it) => leftOut.has(it))
  // An agent may have staged them itself.
  const staged = (yield* listFiles(repository, "--cached")).filter(isLeftOut)
  if (staged.length > 0) yield* git(repository, ["update-index", "--force-remove", "-z", "--stdin"], terminated(staged))
  yield* add(repository, "--update")
  yield* addUntracked(
    repository,
    (yield* untrackedIn(repository)).filter((path) => !isLeftOut(path)),
  )
})
