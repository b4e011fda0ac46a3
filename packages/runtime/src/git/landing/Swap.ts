/**
 * Replaces, adds or deletes one of the user's files with one rename, and takes that back with another. The new file and
 * the old one wait in a stage: a folder near the file, and so on its file system. What has happened to a swap is read
 * from the disk alone, so any process can go on with it.
 */
import { hash } from "node:crypto"
import * as Fs from "node:fs"
import { dirname, join } from "node:path"
import { foldersOf } from "../repository/Objects.ts"

/** What a file holds, in short. It is `null` where there is no file or link. */
export type Fingerprint = string | null

/** One file's part in a landing. Paths are from the repository's root. */
export interface Swap {
  readonly path: string
  readonly before: Fingerprint
  readonly after: Fingerprint
  /** Where the new file waits. */
  readonly staged: string
  /** Where the old file is kept until the landing ends. */
  readonly backup: string
}

/** `disturbed` means that someone has changed a file that was still to be swapped, or put a swapped one back. */
export type SwapState = "waiting" | "done" | "disturbed"

const statOf = (path: string): Fs.Stats | undefined => Fs.lstatSync(path, { throwIfNoEntry: false })

/** What is at a path. A path that leads through a link has nothing, as in git. */
export const statWithin = (root: string, path: string): Fs.Stats | undefined =>
  foldersOf(path)
    .toReversed()
    .every((folder) => statOf(join(root, folder))?.isDirectory())
    ? statOf(join(root, path))
    : undefined

/** Reads a file's fingerprint. */
export const fingerprint = (root: string, path: string): Fingerprint => {
  const stats = statWithin(root, path)
  if (stats === undefined || stats.isDirectory()) return null
  if (stats.isSymbolicLink()) return `link ${Fs.readlinkSync(join(root, path))}`
  return `${stats.mode} ${stats.isFile() ? hash("sha256", Fs.readFileSync(join(root, path))) : ""}`
}

export const isLink = (print: string): boolean => print.startsWith("link ")

/** A file that was swapped and then edited is `done`: the user has built on the new version. */
export const stateOf = (root: string, { path, before, after, staged, backup }: Swap): SwapState => {
  const now = fingerprint(root, path)
  const isMade = after === null ? statWithin(root, backup) !== undefined : statWithin(root, staged) === undefined
  if (!isMade) return now === before ? "waiting" : "disturbed"
  // With its whole stage deleted, as by `git clean -x`, nothing shows that the swap was made but the file itself.
  return now === after || (now !== before && statWithin(root, dirname(staged))) ? "done" : "disturbed"
}

/** Fails if there is a file anywhere inside. */
const removeEmptyTree = (folder: string): void => {
  for (const entry of Fs.readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) removeEmptyTree(join(folder, entry.name))
  Fs.rmdirSync(folder)
}

const moveIn = (root: string, from: string, path: string): void => {
  for (const folder of foldersOf(path).toReversed())
    if (!statOf(join(root, folder))?.isDirectory()) Fs.mkdirSync(join(root, folder))
  if (statOf(join(root, path))?.isDirectory()) removeEmptyTree(join(root, path))
  Fs.renameSync(join(root, from), join(root, path))
}

/** Makes a swap. Gives false, and does nothing, if the file is no longer as it was. */
export const makeSwap = (root: string, { path, before, after, staged, backup }: Swap): boolean => {
  if (fingerprint(root, path) !== before) return false
  if (after === null) Fs.renameSync(join(root, path), join(root, backup))
  else if (before === null) moveIn(root, staged, path)
  else Fs.renameSync(join(root, staged), join(root, path))
  return true
}

/** Takes a swap back, unless it was never made or the file has changed since. */
export const undoSwap = (root: string, swap: Swap): void => {
  const { path, before, after, backup } = swap
  if (stateOf(root, swap) !== "done" || fingerprint(root, path) !== after) return
  if (before === null) Fs.unlinkSync(join(root, path))
  else if (statWithin(root, backup)) moveIn(root, backup, path)
}
