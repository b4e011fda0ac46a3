/** Finds and reads files. All of it is synchronous, as a running workflow may not wait on a disk. */
import * as Result from "effect/Result"
import { lstatSync, readdirSync, readFileSync, type Stats, statSync } from "node:fs"
import { dirname, isAbsolute, join, relative, sep } from "node:path"
import type { Place } from "./Place.ts"

/** A file that was left out, and why. */
export interface PassedOver {
  readonly path: string
  readonly reason: string
}

/** Remembers a function's result for each argument. */
export const once = <A, Key = void>(compute: (key: Key) => A): ((key: Key) => A) => {
  const known = new Map<Key, A>()
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key))
    return known.get(key) as A
  }
}

/** A folder and each of its parents, nearest first. */
export const ancestors = (folder: string): ReadonlyArray<string> =>
  dirname(folder) === folder ? [folder] : [folder, ...ancestors(dirname(folder))]

/** What the work gives, or `undefined` if it throws. */
export const tried = <A>(work: () => A): A | undefined => Result.getOrUndefined(Result.try(work))

/** What is at a path, if anything can be seen there. Links are followed. */
export const statOf = (path: string): Stats | undefined => tried(() => statSync(path))

/** The same, but a link at the path's end is not followed. */
export const lstatOf = (path: string): Stats | undefined => tried(() => lstatSync(path, { throwIfNoEntry: false }))

const entriesOf = (folder: string): ReadonlyArray<string> =>
  (tried(() => readdirSync(folder)) ?? []).toSorted().map((name) => join(folder, name))

/** The folders directly inside one, by name. Links are followed. */
export const foldersIn = (folder: string): ReadonlyArray<string> =>
  entriesOf(folder).filter((path) => statOf(path)?.isDirectory())

/** The files with an extension in a folder, and in its subfolders `depth` levels down. Links are followed. */
export const filesIn = (folder: string, extension: string, depth = 0): ReadonlyArray<string> => [
  ...entriesOf(folder).filter((path) => path.endsWith(extension) && statOf(path)?.isFile()),
  ...(depth === 0 ? [] : foldersIn(folder).flatMap((inner) => filesIn(inner, extension, depth - 1))),
]

/** A file's text without its byte order mark, or why it cannot be read. */
export const readText = (path: string): Result.Result<string, string> =>
  Result.try({ try: () => new TextDecoder().decode(readFileSync(path)), catch: (error) => (error as Error).message })

/** Text with its line ends as `\n` and no byte order mark. */
export const normalize = (text: string): string => text.replace(/^\uFEFF/, "").replaceAll(/\r\n?/g, "\n")

/** A path as shown to the user: from the working folder if it is inside it. */
export const shownPath = ({ folder }: Place, path: string): string => {
  const inside = relative(folder, path)
  return inside === "" || inside.split(sep)[0] === ".." || isAbsolute(inside) ? path : inside
}
