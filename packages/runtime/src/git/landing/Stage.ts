/** Gets a landing's files ready beside the user's. All that needs room on the disk happens here, before any file changes. */
import type { WorkspaceError } from "@convoke/core/engine"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as CommandLine from "effect/process/CommandLine"
import * as Result from "effect/Result"
import { randomBytes } from "node:crypto"
import * as Fs from "node:fs"
import { rm, unlink } from "node:fs/promises"
import { basename, dirname, join } from "node:path"
import { promisify } from "node:util"
import { once } from "../../host/Files.ts"
import { run } from "../../process/Spawn.ts"
import { type GitEffect, onDisk, refuse, type Repository } from "../repository/Git.ts"
import { asLines, foldersOf } from "../repository/Objects.ts"
import type { Rendered } from "./Render.ts"
import { type Fingerprint, fingerprint, isLink, statWithin, type Swap } from "./Swap.ts"

/** A file to land, and the folder in which it waits. */
export interface Placed extends Rendered {
  readonly stage: string
}

const FILES_PER_COPY = 200
const AT_ONCE = { concurrency: 8 }
const fsync = promisify(Fs.fsync)

/** Waits until a file, or a folder's list of names, is on the disk itself. */
export const flush = async (path: string): Promise<void> => {
  const file = Fs.openSync(path, "r")
  // Some file systems cannot flush a folder.
  await fsync(file)
    .catch((error) => (/^(EINVAL|ENOTSUP)$/.test(error.code) ? undefined : Promise.reject(error)))
    .finally(() => Fs.closeSync(file))
}

/**
 * Orders the files, and gives each a stage in the nearest folder that will last. A new file made there gets the group
 * and the ACL that its folder hands down.
 */
export const place = (root: string, files: ReadonlyArray<Rendered>): ReadonlyArray<Placed> => {
  const name = `.convoke-landing-${randomBytes(4).toString("hex")}`
  const written = new Set(files.filter(({ content }) => content !== undefined).map(({ path }) => path))
  const needed = new Set(written.values().flatMap(foldersOf))
  const isReplaced = (path: string): boolean => [path, ...foldersOf(path)].some((it) => written.has(it))
  const lasts = once((folder: string) => !isReplaced(folder) && statWithin(root, folder)?.isDirectory() === true)
  // Deletions come last unless they are in the way, so that a renamed file is never under neither name.
  const turn = ({ path }: Rendered): number => (written.has(path) ? 1 : needed.has(path) || isReplaced(path) ? 0 : 2)
  return files
    .toSorted((a, b) => turn(a) - turn(b))
    .map((file) => ({ ...file, stage: join(foldersOf(file.path).find(lasts) ?? "", name) }))
}

/** Copies files with their owner, mode, ACL and extended attributes, which Node cannot do. Each list ends with its target. */
const copyWhole = (root: string, lists: ReadonlyArray<ReadonlyArray<string>>): GitEffect<void> => {
  // A shell starts a program in a fraction of the time that this process takes.
  const commands = lists.map((list) => Result.getOrThrow(CommandLine.join(["cp", "-a", "--", ...list])))
  const env = { PATH: "/usr/bin:/bin:/run/current-system/sw/bin", LC_ALL: "C" }
  return run({ argv: ["sh", "-es"], cwd: root, env }, { stdin: asLines(commands) }).pipe(
    Effect.catch(({ message }) => refuse(message)),
    Effect.flatMap(({ code, stderr }) => (code === 0 ? Effect.void : refuse(stderr.trim()))),
  )
}

/** Replaces a file's bytes. To empty it first would make some file systems write it out at once. */
const overwrite = (path: string, bytes: Buffer): void => {
  const file = Fs.openSync(path, "r+")
  try {
    Fs.writeFileSync(file, bytes)
    Fs.ftruncateSync(file, bytes.length)
  } finally {
    Fs.closeSync(file)
  }
}

/** A file that has a `source` is already at `to`, as a copy of that source, and only its bytes are replaced. */
const fill = (to: string, content: string, { source, executable, mode: former }: Rendered): void => {
  if (source === undefined) {
    const stats = Fs.lstatSync(content)
    if (stats.isSymbolicLink()) return Fs.symlinkSync(Fs.readlinkSync(content, "buffer"), to)
    Fs.writeFileSync(to, Fs.readFileSync(content), { mode: former ?? (stats.mode & 0o100 ? 0o777 : 0o666) })
    return former === undefined ? undefined : Fs.chmodSync(to, former)
  }
  const { mode } = Fs.statSync(to)
  if (!(mode & 0o200)) Fs.chmodSync(to, mode | 0o200)
  overwrite(to, Fs.readFileSync(content))
  Fs.chmodSync(to, executable === undefined ? mode : executable ? mode | ((mode & 0o444) >> 2) : mode & ~0o111)
}

/** Makes the stages and fills them. `seen` has each file as it was when the landing read it. */
export const stage = Effect.fnUntraced(function* (
  { root }: Repository,
  files: ReadonlyArray<Placed>,
  seen: ReadonlyMap<string, Fingerprint>,
): Effect.fn.Return<ReadonlyArray<Swap>, WorkspaceError> {
  const at = (...names: ReadonlyArray<string>): string => join(root, ...names)
  // A copy has the name of its source, so those from each folder get one of their own.
  const origins = new Map(files.map(({ source }, index) => [source && dirname(source), `${index}.copies`]))
  const slots = files.map((file, index) => ({
    ...file,
    staged: file.source
      ? join(file.stage, origins.get(dirname(file.source))!, basename(file.source))
      : join(file.stage, `${index}.new`),
    backup: join(file.stage, `${index}.old`),
  }))
  const stages = new Set(files.map((file) => file.stage))
  const copies = Map.groupBy(
    slots.filter(({ source }) => source !== undefined),
    ({ staged }) => dirname(staged),
  )
  yield* onDisk(() => {
    for (const folder of stages) {
      Fs.mkdirSync(at(folder))
      // Whatever a kill leaves here stays out of `git status`, commits and snapshots.
      Fs.writeFileSync(at(folder, ".gitignore"), "*\n")
    }
    for (const folder of copies.keys()) Fs.mkdirSync(at(folder))
  })
  const lists = [...copies].flatMap(([folder, group]) =>
    Arr.chunksOf(group, FILES_PER_COPY).map((some) => [...some.map(({ source }) => source!), folder]),
  )
  if (lists.length > 0) yield* copyWhole(root, lists)

  const prepare = Effect.fnUntraced(function* (slot: (typeof slots)[number]): Effect.fn.Return<Swap, WorkspaceError> {
    const { path, content, staged, backup } = slot
    const before = seen.get(path) ?? null
    if (content === undefined) return { path, before, after: null, staged, backup }
    const after = yield* onDisk(() => {
      fill(at(staged), content, slot)
      return fingerprint(at(dirname(staged)), basename(staged))
    })
    // Not every file system has hard links.
    if (before !== null)
      yield* Effect.catch(
        onDisk(() => Fs.linkSync(at(path), at(backup))),
        () => copyWhole(root, [[path, backup]]),
      )
    return { path, before, after, staged, backup }
  }, Effect.uninterruptible)
  const swaps = yield* Effect.forEach(slots, prepare)
  // Flushing all at the end lets the file system commit them together.
  const written = swaps.flatMap(({ staged, after }) => (after === null || isLink(after) ? [] : [staged]))
  yield* Effect.forEach([...written, ...copies.keys(), ...stages], (path) => onDisk(() => flush(at(path))), AT_ONCE)
  return swaps.filter(({ before, after }) => before !== after)
})

/** Deleting a file waits for the disk, so many go at once. The `.gitignore` goes last, so that git never sees the rest. */
export const clearStage = async (folder: string): Promise<void> => {
  const entries = Fs.readdirSync(folder, { withFileTypes: true }).filter(({ name }) => name !== ".gitignore")
  await Promise.all(
    entries.map((it) =>
      it.isDirectory() ? rm(join(folder, it.name), { recursive: true }) : unlink(join(folder, it.name)),
    ),
  )
  Fs.rmSync(folder, { recursive: true })
}
