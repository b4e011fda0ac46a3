/**
 * Watches Node resolve a typed module and all that it imports, for a digest of that code and to load edits. Node loads
 * a URL once in a process, so an edited module, and each that imports it, gets a new one. The rest keep their state.
 */
import * as Effect from "effect/Effect"
import { hash } from "node:crypto"
import { existsSync, readFileSync } from "node:fs"
import { createRequire, registerHooks } from "node:module"
import { fileURLToPath } from "node:url"

interface Seen {
  readonly digest: string
  /** It may load code that cannot be seen in advance. */
  readonly isOpaque: boolean
  readonly imports: Set<string>
  /** One of its imports was not found, and Node remembers that. */
  isBroken: boolean
}

/** By URL without a revision: the code that was last loaded, even if its file has since changed. */
const modules = new Map<string, Seen>()
const revisions = new Map<string, number>()

const LOADS_LATER = /\b(?:import|require)\s*\(/
const REVISION = /\??_r\d+$/

const isOwn = (url: string): boolean => url.startsWith("file:") && !url.includes("/node_modules/")

const read = (url: string): Seen => {
  const bytes = url.startsWith("file:") && existsSync(new URL(url)) ? readFileSync(new URL(url)) : url
  const isOpaque = !url.includes("/node_modules/") && LOADS_LATER.test(bytes.toString())
  return { digest: hash("sha256", bytes), isOpaque, imports: new Set(), isBroken: false }
}

const revise = (url: string): void => {
  modules.set(url, read(url))
  revisions.set(url, (revisions.get(url) ?? 0) + 1)
  delete createRequire(url).cache[fileURLToPath(url)]
}

const withRevision = (url: string): string =>
  revisions.has(url) ? `${url}${url.includes("?") ? "" : "?"}_r${revisions.get(url)}` : url

const reachedFrom = (url: string): Array<string> => {
  const reached = new Set([url])
  for (const module of reached) for (const imported of modules.get(module)?.imports ?? []) reached.add(imported)
  return [...reached]
}

const reviseEdited = (entry: string): void => {
  const own = reachedFrom(entry).filter((url) => isOwn(url) && modules.has(url))
  const stale = new Set(
    own.filter((url) => modules.get(url)!.isBroken || modules.get(url)!.digest !== read(url).digest),
  )
  for (const edited of stale) for (const url of own) if (modules.get(url)!.imports.has(edited)) stale.add(url)
  stale.forEach(revise)
}

/** Imports a module as its files now stand. `load` is given the URL to import. */
export const importing = <A, E>(entry: string, load: (url: string) => Effect.Effect<A, E>): Effect.Effect<A, E> =>
  Effect.acquireUseRelease(
    Effect.sync(() => {
      reviseEdited(entry)
      return registerHooks({
        resolve: (specifier, context, next) => {
          const parent = modules.get(context.parentURL?.replace(REVISION, "") ?? "")
          try {
            const resolved = next(specifier, context)
            const url = resolved.url.replace(REVISION, "")
            if (!modules.has(url)) modules.set(url, read(url))
            parent?.imports.add(url)
            return context.conditions.includes("import") ? { ...resolved, url: withRevision(url) } : resolved
          } catch (error) {
            if (parent) parent.isBroken = true
            throw error
          }
        },
      })
    }),
    () => load(withRevision(entry)),
    (hooks) => Effect.sync(() => hooks.deregister()),
  )

/** The paths of a module and of what it imports, but for installed packages. */
export const filesOf = (url: string): ReadonlyArray<string> =>
  reachedFrom(url)
    .filter(isOwn)
    .map((it) => fileURLToPath(it))

/** Gives `undefined` if some of the code is unknown. */
export const digestOf = (url: string): string | undefined => {
  const reached = reachedFrom(url).map((module) => modules.get(module))
  // Every workflow imports something, so with no import another loader was at work.
  return reached.length === 1 || reached.some((seen) => seen?.isOpaque ?? true)
    ? undefined
    : hash(
        "sha256",
        reached
          .map((seen) => seen!.digest)
          .toSorted()
          .join(),
      )
}
