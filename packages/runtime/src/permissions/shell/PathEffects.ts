/** What a line's file commands and redirections can do to each path, in whatever order they run and whichever fail. */
import { basename, dirname, join } from "node:path"
import { lstatOf } from "../../host/Files.ts"
import { entriesOf, expandStars, from, isWithin, realPath } from "../../host/Paths.ts"
import { type CommandChange, changeOf } from "./Changers.ts"
import { WILD } from "./Readers.ts"
import { foldersOf, type Line, type Opened, type Step } from "./Shell.ts"

/** One thing that can happen to one real path. */
export interface PathEffect {
  readonly by: Step | Opened
  readonly does: "mkdir" | "touch" | "overwrite" | "remove" | "copy from" | "move from" | "unclear"
  readonly path: string
  /** For what a copy or a move puts here: where it comes from. */
  readonly origin?: { readonly path: string; readonly moves: boolean; readonly isRenamed: boolean }
  /** For `unclear`: why there is no telling. */
  readonly why?: string
}

type Unsigned = Omit<PathEffect, "by">

const MAX_ENTRIES = 2000

const isFolder = (path: string): boolean => lstatOf(path)?.isDirectory() === true

/** A path and all beneath it, up to just past the limit. */
const treeOf = (top: string): ReadonlyArray<string> => {
  const paths = [top]
  for (const path of paths) {
    if (paths.length > MAX_ENTRIES) break
    if (isFolder(path)) for (const { name } of entriesOf(path)) paths.push(join(path, name))
  }
  return paths
}

const missingAbove = (path: string): ReadonlyArray<string> =>
  lstatOf(dirname(path)) === undefined ? [...missingAbove(dirname(path)), dirname(path)] : []

/** The real path of an entry. A link at its end stays, since these commands can act on the link itself. */
const entryNamed = (folder: string, name: string): string => {
  const path = from(folder, name)
  return /^\.\.?$/.test(basename(path)) ? realPath(path) : join(realPath(dirname(path)), basename(path))
}

/** A change, with its paths found on the disk. */
interface Placed extends CommandChange {
  readonly by: Step
  readonly entries: ReadonlyArray<{ readonly name: string; readonly path: string }>
  readonly target: string | undefined
}

const place = (start: string, by: Step): ReadonlyArray<Placed> => {
  const change = by.folders && changeOf(by)
  if (change === undefined) return []
  return foldersOf(start, by.folders).map((folder) => {
    const names = change.paths.flatMap((path) => {
      const pattern = path.replaceAll(WILD, "*")
      const matches = path.includes(WILD) ? (expandStars(folder, pattern) ?? []) : []
      return matches.length > 0 ? matches : [pattern]
    })
    const entries = [...new Set(names)].map((name) => ({ name, path: entryNamed(folder, name) }))
    return { ...change, by, entries, target: change.to === undefined ? undefined : entryNamed(folder, change.to) }
  })
}

/** `start` is the real folder where the line starts. */
export const effectsOf = (start: string, { steps, opened }: Line): ReadonlyArray<PathEffect> => {
  const changes = steps.flatMap((step) => place(start, step))
  const pathsOf = (test: (change: Placed) => boolean): ReadonlyArray<string> =>
    changes.filter(test).flatMap(({ entries }) => entries.map(({ path }) => path))
  const made = pathsOf(({ does }) => does === "mkdir")
  const gone = pathsOf(({ does }) => does === "remove" || does === "move")
  // `git rm` also removes the folders that it empties.
  const emptied = pathsOf(({ does, byGit }) => does === "remove" && byGit === true)
  const isOrIsMade = (path: string): boolean => isFolder(path) || made.some((it) => isWithin(path, it))
  const filled = changes.flatMap(({ entries, target }) =>
    target && entries.some(({ path }) => isOrIsMade(path)) ? [target] : [],
  )
  const mayBeFolder = (path: string): boolean => isOrIsMade(path) || filled.some((it) => isWithin(it, path))
  const staysFolder = (path: string): boolean =>
    isFolder(path) && !gone.some((it) => isWithin(it, path)) && !emptied.some((it) => isWithin(path, it))

  const transfer = ({ does, to, target }: Placed, name: string, source: string): ReadonlyArray<Unsigned> => {
    const moves = does === "move"
    const needsFolder = to!.endsWith("/") && !mayBeFolder(source)
    // Given `folder/`, the cp of macOS copies what is in it.
    const mayRename = !(needsFolder || staysFolder(target!)) || (!moves && name.endsWith("/"))
    const tops = [
      ...(needsFolder || mayBeFolder(target!) ? [{ top: join(target!, basename(name)), isRenamed: false }] : []),
      ...(mayRename ? [{ top: target!, isRenamed: true }] : []),
    ]
    return treeOf(source).flatMap((path): ReadonlyArray<Unsigned> => [
      { does: moves ? "move from" : "copy from", path },
      ...tops.map(({ top, isRenamed }): Unsigned => ({
        does: isFolder(path) && !lstatOf(top + path.slice(source.length))?.isFile() ? "mkdir" : "overwrite",
        path: top + path.slice(source.length),
        origin: { path, moves, isRenamed },
      })),
    ])
  }

  const effectsOn = (change: Placed, name: string, path: string): ReadonlyArray<Unsigned> => {
    switch (change.does) {
      case "mkdir":
        return [...missingAbove(path), path].map((it) => ({ does: "mkdir", path: it }))
      case "touch":
        return [{ does: "touch", path }]
      case "rewrite":
        return [path, ...(change.backup ? [path + change.backup] : [])].map((it) => ({ does: "overwrite", path: it }))
      case "remove":
        return treeOf(path).map((it) => ({ does: "remove", path: it }))
      default:
        return transfer(change, name, path)
    }
  }

  const whyUnclear = ({ entries, to = "", target }: Placed, effects: ReadonlyArray<Unsigned>): string | undefined => {
    // `mkdir -p` makes each folder on the way, and a copy of `..` goes beside its target.
    const winding = [to, ...entries.map(({ name }) => name)].find((name) =>
      /(^|\/)\.\.(\/|$)/.test(name.replace(/^(\.\.?\/)*/, "")),
    )
    if (winding !== undefined && winding !== to) return `${winding} goes back up through a folder`
    if (entries.some(({ name }) => basename(name) === "..")) return "it names a folder as `..`"
    const paths = new Set(effects.flatMap(({ path, origin }) => (origin ? [] : [path])))
    if (paths.size > MAX_ENTRIES) return `it reaches more than ${MAX_ENTRIES} files`
    const odd = [...(target ? [target] : []), ...effects.map(({ path }) => path)].find((path) => {
      const entry = lstatOf(path)
      return entry !== undefined && !entry.isFile() && !entry.isDirectory()
    })
    return odd && `${odd} is a link, or no ordinary file`
  }

  return [
    ...changes.flatMap((change): ReadonlyArray<PathEffect> => {
      const { by, entries } = change
      const effects = entries.flatMap(({ name, path }) => effectsOn(change, name, path))
      const why = whyUnclear(change, effects)
      const all =
        why === undefined ? effects : [{ does: "unclear" as const, path: start, why }, ...effects.slice(0, MAX_ENTRIES)]
      return all.map((effect) => ({ ...effect, by }))
    }),
    ...opened.flatMap((by) =>
      by.writes && by.target.kind === "literal"
        ? foldersOf(start, by.folders).map((folder): PathEffect => ({
            by,
            does: by.truncates ? "overwrite" : "touch",
            path: realPath(from(folder, by.target.value)),
          }))
        : [],
    ),
  ]
}
