/** Surveys leave out what git ignores. This finds the ignored files that a look reaches through a folder, if they have changed. */
import type { Look } from "@convoke/core/engine"
import { basename, dirname, resolve } from "node:path"
import { lstatOf, once } from "../host/Files.ts"
import { globTest } from "../host/Paths.ts"
import { lastChangeAt } from "./Prints.ts"
import type { Search } from "./Searches.ts"
import { type Coverage, upFrom } from "./Survey.ts"

/** A file's time comes from a coarser clock than ours. */
export const FILE_CLOCK_LAG_MS = 10

const ONLY_GIT = /^\s*git\b[^;&\n]*$/
const GIT_SHOWS_IGNORED = /\s(--(ign|oth|no-index|no-exclude)|-\w*[oi]\w*(\s|$))/
/** It lists a folder, and nothing deeper. */
const PLAIN_LS = /^\s*ls\b[^;&|\n*?[R]*$/

/** An ignored file or folder, and when it last changed. */
interface Changed {
  readonly path: string
  readonly at: number
}

export const changedIgnored = (root: string, { ignored, since, isSurveyed }: Coverage) => {
  const beneath = Map.groupBy(
    ignored.flatMap((path) => (isSurveyed(path) ? [] : Array.from(upFrom(path).drop(1), (at) => ({ at, path })))),
    ({ at }) => at,
  )
  const deepTime = once((path: string) => lastChangeAt(resolve(root, path)))
  const ownTime = (path: string): number => Math.floor(lstatOf(resolve(root, path))?.ctimeMs ?? deepTime(path))

  const find = once((key: string): ReadonlyArray<Changed> => {
    const [folder, reach] = JSON.parse(key) as [string, string]
    const fits = reach.startsWith("--glob=") ? globTest(reach.slice("--glob=".length).replace(/^\//, "")) : undefined
    return beneath.get(folder)!.flatMap(({ path }) => {
      const inside = folder === "." ? path : path.slice(folder.length + 1)
      if (reach === "top" ? dirname(path) !== folder : fits && !fits(inside) && !fits(basename(path))) return []
      const at = reach === "top" ? ownTime(path) : deepTime(path)
      return at + FILE_CLOCK_LAG_MS > since ? { path, at } : []
    })
  })

  /** For ripgrep, a glob that fits a file wins over a rule that ignores it. */
  const reachOf = ({ kind, input }: Look): string | undefined => {
    if (kind === "search") return (input as Search).filters.find((filter) => /^--glob=[^!]/.test(filter))
    if (kind !== "command") return undefined
    const command = input as string
    if (ONLY_GIT.test(command) && !GIT_SHOWS_IGNORED.test(command)) return undefined
    return PLAIN_LS.test(command) ? "top" : "all"
  }

  return (look: Look): ReadonlyArray<Changed> => {
    const reach = beneath.size > 0 ? reachOf(look) : undefined
    if (reach === undefined) return []
    return look.paths.flatMap((folder) => (beneath.has(folder) ? find(JSON.stringify([folder, reach])) : []))
  }
}
