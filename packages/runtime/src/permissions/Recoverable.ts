/** Whether git could bring a file back. It asks about the named files alone, so a repository's size does not matter. */
import { spawnSync } from "node:child_process"
import { createHash } from "node:crypto"
import { existsSync, readFileSync } from "node:fs"
import { dirname, join, relative } from "node:path"
import { statOf, tried } from "../host/Files.ts"
import { projectRoot } from "../host/Folders.ts"
import type { Place } from "../host/Place.ts"
import { forPlainBash } from "../process/ShellEnv.ts"

/** A larger file is taken to exist nowhere else. */
const MAX_BYTES = 64 * 1024 * 1024
const GIT_MS = 10_000

const rootOf = (file: string): string => projectRoot({ folder: dirname(file) })

/** What git prints in the repository at `root`; `undefined` if there is none, or git fails. */
export const ask = (
  { env, home }: Place,
  root: string,
  args: ReadonlyArray<string>,
  input = "",
): Buffer | undefined => {
  if (!existsSync(join(root, ".git"))) return undefined
  const { status, stdout } = spawnSync("git", ["--git-dir=.git", ...args], {
    cwd: root,
    env: forPlainBash({ PATH: env.PATH, HOME: home, XDG_CONFIG_HOME: env.XDG_CONFIG_HOME, GIT_NO_LAZY_FETCH: "1" }),
    input,
    timeout: GIT_MS,
    maxBuffer: MAX_BYTES,
  })
  return status === 0 ? stdout : undefined
}

const bytesOf = (file: string): Buffer | undefined => {
  const stats = statOf(file)
  return stats?.isFile() && stats.size <= MAX_BYTES ? tried(() => readFileSync(file)) : undefined
}

const isBlobOf = (id: string, bytes: Buffer): boolean =>
  createHash(id.length === 64 ? "sha256" : "sha1")
    .update(`blob ${bytes.length}\0`)
    .update(bytes)
    .digest("hex") === id

/**
 * Of these real paths, the files whose text is in their checkout's HEAD as it stands, line ends aside. `headOf` can give
 * another checkout, whose HEAD counts instead.
 */
export const committedAmong = (
  place: Place,
  files: ReadonlyArray<string>,
  headOf = (root: string): string => root,
): ReadonlyArray<string> =>
  [...Map.groupBy(files, rootOf)].flatMap(([root, group]) => {
    const asked = group.filter((file) => !/[\r\n]/.test(file))
    const names = asked.map((file) => `HEAD:${relative(root, file)}\n`).join("")
    const ids =
      ask(place, headOf(root), ["cat-file", "--batch-check=%(objectname)"], names)?.toString().split("\n") ?? []
    return asked.filter((file, at) => {
      const id = ids[at] ?? ""
      const bytes = /^[\da-f]+$/.test(id) ? bytesOf(file) : undefined
      if (bytes === undefined) return false
      return (
        isBlobOf(id, bytes) || isBlobOf(id, Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1"))
      )
    })
  })

/**
 * Whether a checkout of HEAD would bring back all that is in the file at this real path. `git status` cannot tell: it
 * passes over `assume-unchanged` files, and over what a clean filter strips, such as a notebook's outputs.
 */
export const isRecoverable = (place: Place, file: string): boolean => {
  if (committedAmong(place, [file]).length > 0) return true
  const root = rootOf(file)
  const checkedOut = ask(place, root, ["cat-file", "--filters", `HEAD:${relative(root, file)}`])
  return checkedOut !== undefined && bytesOf(file)?.equals(checkedOut) === true
}

/** The files in the index of the repository at `root`, relative to it. */
export const trackedIn = (place: Place, root: string): ReadonlyArray<string> =>
  ask(place, root, ["-c", "core.fsmonitor=", "ls-files", "-z"])?.toString().split("\0") ?? []
