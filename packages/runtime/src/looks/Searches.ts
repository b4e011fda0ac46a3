/** Glob and Grep as looks. Their prints are Convoke's own, so they are the same whichever backend's tool was used. */
import type { Look } from "@convoke/core/engine"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { existsSync } from "node:fs"
import { relative, resolve } from "node:path"
import { globTest, splitSearchGlob } from "../host/Paths.ts"
import { isSecretFile } from "../host/SecretFiles.ts"
import { fileAccess } from "../permissions/FileAccess.ts"
import type { Asker } from "../permissions/rules/Decision.ts"
import { secretsAmong } from "../permissions/Secrets.ts"
import { type Parts, partsOf, withPrint } from "./PartsByFile.ts"
import { digest, printOfRead } from "./Prints.ts"
import { itemsOf, ripgrep } from "./Programs.ts"

/** Where a look is taken: for whom, and the root of that one's project or worktree. */
export interface LookSite {
  readonly asker: Asker
  readonly root: string
}

/** A search as it is stored. `filters` choose the files, and `flags` what is shown of them. */
export type Search = { readonly pattern: string; readonly flags: Array<string>; readonly filters: Array<string> }

const option = (name: string, value: unknown): Array<string> => {
  if (value === true) return [`--${name}`]
  return value && (Predicate.isString(value) || Predicate.isNumber(value)) ? [`--${name}=${value}`] : []
}

/** Claude Code splits a glob at these, and Convoke does not. To search every file is right for both. */
const isSeveral = (glob: unknown): boolean => Predicate.isString(glob) && /[\s,]/.test(glob.replaceAll(/\{\S*?\}/g, ""))

export const searchOf = (input: Readonly<Record<string, unknown>>): Search => {
  const { output_mode: mode = "files_with_matches", glob } = input
  const ofContent = [
    ...option("line-number", input["-n"] !== false),
    ...option("context", input["-C"] ?? input.context),
    ...option("after-context", input["-A"]),
    ...option("before-context", input["-B"]),
  ]
  return {
    pattern: String(input.pattern),
    flags: [
      ...(mode === "files_with_matches" ? ["--files-with-matches"] : mode === "count" ? ["--count"] : ofContent),
      ...option("ignore-case", input["-i"]),
      ...(input.multiline ? ["--multiline", "--multiline-dotall"] : []),
    ],
    filters: [...option("type", input.type), ...(isSeveral(glob) ? [] : option("glob", glob))],
  }
}

/** A path as a look stores it: from the root, or absolute if it is outside. */
export const stored = (root: string, path: string): string => {
  const inside = relative(root, path)
  return inside === ".." || inside.startsWith("../") ? path : inside || "."
}

/** By file, what a search shows of those files and folders. It gives nothing if the search did not end. */
export const matchesIn = Effect.fnUntraced(function* (
  { asker, root }: LookSite,
  { pattern, flags, filters }: Search,
  paths: ReadonlyArray<string>,
): Effect.fn.Return<Parts | undefined> {
  const targets = paths.map((path) => resolve(root, path)).filter((path) => existsSync(path))
  if (targets.length === 0) return {}
  const format = ["--crlf", "--with-filename", "--no-heading", "--no-context-separator"]
  // A glob with a slash is matched from the folder that ripgrep runs in.
  const cwd = targets.length === 1 && existsSync(`${targets[0]}/.`) ? targets[0]! : root
  const { code, stdout } = yield* ripgrep(
    asker.place,
    cwd,
    [`--regexp=${pattern}`, ...format, ...flags, ...filters],
    targets,
  )
  if (code === undefined) return undefined
  const records = flags.includes("--files-with-matches")
    ? itemsOf(stdout).map((path) => `${path}\0`)
    : stdout.split("\n")
  const { hides } = fileAccess(asker, "Grep")
  const byFile = Map.groupBy(
    records.filter((record) => record.includes("\0")),
    (record) => record.slice(0, record.indexOf("\0")),
  )
  return partsOf(
    [...byFile].flatMap(([path, lines]): Array<[string, string]> => {
      if (hides(path) || (isSecretFile(path) && secretsAmong(asker, [path]).length > 0)) return []
      const text = isSecretFile(path) ? printOfRead(path) : lines.map((line) => line.slice(path.length)).join("\n")
      return [[stored(root, path), text]]
    }),
  )
})

export const takeSearch = (site: LookSite, look: Look): Effect.Effect<Look> =>
  Effect.map(matchesIn(site, look.input as Search, look.paths), (parts) => {
    const exists = existsSync(resolve(site.root, look.paths[0]!))
    return withPrint(look, parts ? digest(JSON.stringify([exists, parts])) : null, parts)
  })

const MAX_AT_ONCE = 200

/** Those of many searches that may match in some files. Most do not, and one run of ripgrep rules out hundreds. */
export const mayMatch = Effect.fnUntraced(function* (
  { asker, root }: LookSite,
  searches: ReadonlyArray<Search>,
  files: ReadonlyArray<string>,
): Effect.fn.Return<ReadonlySet<Search>> {
  const targets = files.map((file) => resolve(root, file)).filter((path) => existsSync(path))
  const found = new Set<Search>()
  const sift = Effect.fnUntraced(function* (
    flags: ReadonlyArray<string>,
    group: ReadonlyArray<Search>,
  ): Effect.fn.Return<void> {
    if (group.length === 1) return void found.add(group[0]!)
    const patterns = group.map(({ pattern }) => `--regexp=${pattern}`)
    if ((yield* ripgrep(asker.place, root, ["--quiet", "--crlf", ...flags, ...patterns], targets)).code === 1) return
    for (const part of Arr.split(group, 4)) yield* sift(flags, part)
  })
  const matching = ({ flags }: Search): Array<string> => flags.filter((flag) => /case|multiline/.test(flag))
  const groups = [...Map.groupBy(targets.length > 0 ? searches : [], (search) => matching(search).join()).values()]
  yield* Effect.forEach(
    groups.flatMap((group) => Arr.chunksOf(group, MAX_AT_ONCE)),
    (chunk) => sift(matching(chunk[0]), chunk),
    { concurrency: 4, discard: true },
  )
  return found
})

/** What is left of a Glob's pattern, once its fixed folders are in the look's path. */
export const namesOf = (pattern: unknown): string => splitSearchGlob(String(pattern)).rest || "**"

/** Whether a Glob lists a file that lies at or beneath its path. */
export const listsFile = ({ paths: [top = "."], input }: Look): ((file: string) => boolean) => {
  const fits = globTest(input as string)
  return (file) => file === top || fits(top === "." ? file : file.slice(top.length + 1))
}

export const takeNames = Effect.fnUntraced(function* ({ asker, root }: LookSite, look: Look): Effect.fn.Return<Look> {
  const top = resolve(root, look.paths[0]!)
  if (!existsSync(top)) return withPrint(look, "")
  const { code, stdout } = yield* ripgrep(asker.place, root, ["--files"], [top])
  const names = itemsOf(stdout).map((path) => (path.startsWith(`${root}/`) ? path.slice(root.length + 1) : path))
  return withPrint(look, code === undefined ? null : digest(names.filter(listsFile(look)).sort().join("\0")))
})
