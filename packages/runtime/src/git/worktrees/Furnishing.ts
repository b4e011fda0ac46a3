/** Something that a worktree gets beside its commit, and how to tell that a copy is still as it was made. */
import { hash } from "node:crypto"
import { constants, copyFileSync, lstatSync, mkdirSync, utimesSync } from "node:fs"
import { cp } from "node:fs/promises"
import { basename, dirname, join } from "node:path"
import { lstatOf } from "../../host/Files.ts"
import { entriesOf } from "../../host/Paths.ts"
import { type GitEffect, onDisk, type Repository } from "../repository/Git.ts"
import { stampFrom } from "../repository/Untracked.ts"

/** A file, folder or link for a worktree. */
export interface Furnishing {
  /** From the repository's root. */
  readonly path: string
  /** Changes when the original does. */
  readonly version: string
  /** Makes it in a worktree that has nothing at its path. */
  readonly make: (worktree: Repository) => GitEffect<void>
}

const SMALL = 1024 * 1024

/** The stamp of what is at a path now. */
export const stampOf = (path: string): string => stampFrom(lstatOf(path))

/** Changes when anything at or under a path does. Of a `.git` folder only HEAD counts, as reading can rewrite the rest. */
export const deepStampOf = (path: string): string => {
  const stats = lstatOf(path)
  if (!stats?.isDirectory()) return stampFrom(stats)
  if (basename(path) === ".git") return stampOf(join(path, "HEAD"))
  const stamps = entriesOf(path).map((entry) => {
    const inner = join(path, entry.name)
    return `${entry.name} ${entry.isDirectory() ? deepStampOf(inner) : stampOf(inner)}`
  })
  return hash("sha1", stamps.join("\0"))
}

/** Copies a file or folder, sharing its blocks if the disk can. Times are kept, so that any write to the copy shows. */
export const copy = async (source: string, target: string): Promise<void> => {
  const mode = constants.COPYFILE_FICLONE
  const stats = lstatSync(source)
  if (!stats.isFile() || stats.size > SMALL)
    return cp(source, target, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, mode })
  // For a small file, `cp` spends most of its time on checks and on waiting for other threads.
  mkdirSync(dirname(target), { recursive: true })
  copyFileSync(source, target, mode)
  utimesSync(target, stats.atime, stats.mtime)
}

/** A copy of `source` at `path`. */
export const copyOf = (path: string, source: string, version: string = deepStampOf(source)): Furnishing => ({
  path,
  version,
  make: ({ root }) => onDisk(() => copy(source, join(root, path))),
})
