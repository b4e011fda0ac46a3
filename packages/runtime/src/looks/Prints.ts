/** Fingerprints of files. That of a file's bytes is git's own, so a committed file need not be read to have one. */
import { createHash, hash } from "node:crypto"
import * as Fs from "node:fs"
import { dirname, join } from "node:path"
import { ancestors, lstatOf, statOf, tried } from "../host/Files.ts"
import { entriesOf } from "../host/Paths.ts"
import { isSecretFile } from "../host/SecretFiles.ts"

/** The print of a file that is not there. */
export const ABSENT = ""

/** Of the hexadecimal id of a blob. */
export const PRINT_LENGTH = 20

/** A longer file is known by its times. */
const MAX_BYTES = 32 * 1024 * 1024

/** A file's clock may be this coarse, so a file that changed so lately can change again and keep its times. */
const COARSEST_CLOCK_MS = 2000

export const digest = (text: string): string => hash("sha256", text, "base64url").slice(0, 16)

const timesOf = ({ ino, mtimeMs, ctimeMs }: Fs.Stats): string => `${ino}:${mtimeMs}:${ctimeMs}`

/** Changes whenever the file does. A file that has only just changed has none. */
export const stampOf = (stats: Fs.Stats): string | undefined =>
  Date.now() - stats.ctimeMs > COARSEST_CLOCK_MS ? timesOf(stats) : undefined

const blobPrint = (bytes: Buffer): string =>
  createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex").slice(0, PRINT_LENGTH)

/** A folder, and all beneath it but a repository's own files. */
const statsBelow = (top: string, most = Infinity): Array<Fs.Stats> => {
  const paths = [top]
  return paths
    .values()
    .flatMap((path) => {
      const stats = lstatOf(path)
      if (stats?.isDirectory())
        for (const { name } of entriesOf(path)) if (name !== ".git") paths.push(join(path, name))
      return stats ? [stats] : []
    })
    .take(most)
    .toArray()
}

/** The digest of a weak secret would give it away, so a file of secrets is known by its times too. */
export const printOf = (path: string, stats: Fs.Stats | undefined, mostBytes = MAX_BYTES): string => {
  if (stats === undefined) return ABSENT
  if (stats.isDirectory())
    return digest(
      statsBelow(path)
        .filter((it) => !it.isDirectory())
        .map(timesOf)
        .join(),
    )
  const isRead = stats.isFile() && stats.size <= mostBytes && !isSecretFile(path)
  const bytes = tried(() =>
    stats.isSymbolicLink() ? Fs.readlinkSync(path, "buffer") : isRead ? Fs.readFileSync(path) : undefined,
  )
  return bytes ? blobPrint(bytes) : digest(timesOf(stats))
}

/** The lines that Read was asked for, from 1. */
export interface LineRange {
  readonly offset?: number | undefined
  readonly limit?: number | undefined
}

/** What Read would show of a real path. */
export const printOfRead = (path: string, { offset, limit }: LineRange = {}): string => {
  const stats = statOf(path)
  if (stats?.isDirectory()) return "folder"
  const isPaged = Boolean(offset || limit) && stats?.isFile() && stats.size <= MAX_BYTES && !isSecretFile(path)
  const lines = (isPaged && tried(() => Fs.readFileSync(path, "latin1").split("\n"))) || []
  const [from, to] = [Math.max(0, (offset ?? 0) - 1), limit ? (offset || 1) - 1 + limit : Infinity]
  // Where the page reaches the file's end, the agent learns that too.
  return from + 1 < lines.length
    ? digest(JSON.stringify([lines.slice(from, to), to + 1 < lines.length, lines[to] === ""]))
    : printOf(path, stats)
}

/**
 * When anything at a path last changed. A deletion shows in the time of the nearest folder that is left. With `most`
 * entries or more there, it gives up and says `Infinity`.
 */
export const lastChangeAt = (path: string, most = Infinity): number => {
  const found = statsBelow(path, most)
  if (found.length === most) return Infinity
  if (found.length > 0) return found.reduce((latest, { ctimeMs }) => Math.max(latest, Math.floor(ctimeMs)), 0)
  return Math.floor(ancestors(dirname(path)).values().map(statOf).find(Boolean)?.ctimeMs ?? Infinity)
}
