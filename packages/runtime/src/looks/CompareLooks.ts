/** Finds the looks that some changes have altered. Only a look that a change can reach is taken again, and only once. */
import { type Difference, type FileChange, GIT_STATE, type Look } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { resolve } from "node:path"
import { lstatOf, once } from "../host/Files.ts"
import { changedIgnored } from "./IgnoredChanges.ts"
import { differingParts, partOf } from "./PartsByFile.ts"
import { ABSENT, lastChangeAt } from "./Prints.ts"
import { listsFile, matchesIn, mayMatch, type Search, type LookSite } from "./Searches.ts"
import { type Coverage, upFrom } from "./Survey.ts"

/** With more changed files than this, a search is repeated whole. */
const MAX_SEARCHED = 500

const IGNORE_FILE = /(^|\/)\.(git|rg)?ignore$/

interface Comparing extends Coverage {
  readonly site: LookSite
  readonly take: (look: Look) => Effect.Effect<Look>
}

const nameOf = ({ kind, paths, input }: Look): string => JSON.stringify([kind, paths, input])

/** Runs an Effect once for each name. */
const sharing = <A>(): ((name: string, effect: Effect.Effect<A>) => Effect.Effect<A>) => {
  const shared = new Map<string, Effect.Effect<A>>()
  return (name, effect) => {
    if (!shared.has(name)) shared.set(name, Effect.runSync(Effect.cached(effect)))
    return shared.get(name)!
  }
}

export const compare = Effect.fnUntraced(function* (
  { site, take, ...coverage }: Comparing,
  looks: ReadonlyArray<Look>,
  changes: ReadonlyArray<FileChange>,
): Effect.fn.Return<ReadonlyArray<Difference | undefined>> {
  const changed = new Set(changes.map(({ path }) => path))
  const cameOrWent = new Set(changes.flatMap((it) => (it.before === ABSENT || it.after === ABSENT ? it.path : [])))
  const beneath = Map.groupBy(
    [...changed].flatMap((file) =>
      file === GIT_STATE ? [{ at: file, file }] : [...upFrom(file)].map((at) => ({ at, file })),
    ),
    ({ at }) => at,
  )
  const ignoreFiles = [...changed].filter((file) => IGNORE_FILE.test(file))
  /** The changes at or beneath a path, and those of a link or a submodule above it. */
  const reaching = once((path: string): ReadonlyArray<string> => [
    ...(beneath.get(path) ?? []).map(({ file }) => file),
    ...(changed.size === 0 ? [] : upFrom(path).filter((above) => above !== path && changed.has(above))),
  ])
  const reachOf = ({ kind, paths }: Look): ReadonlyArray<string> => {
    const reach = paths.length === 1 ? reaching(paths[0]!) : paths.flatMap(reaching)
    return kind === "file" || ignoreFiles.length === 0 ? reach : [...new Set([...reach, ...ignoreFiles])]
  }
  const isPlainFile = once(
    (file: string) => !IGNORE_FILE.test(file) && lstatOf(resolve(site.root, file))?.isFile() !== false,
  )
  const unsurveyedIn = ({ paths }: Look): ReadonlyArray<string> =>
    paths.filter((path) => path !== GIT_STATE && !coverage.isSurveyed(path))
  const changedAt = once((path: string) => lastChangeAt(resolve(site.root, path)))

  /** A search can differ only at the files that have changed, so it is repeated on those alone. */
  const isPartial = (look: Look, reach: ReadonlyArray<string>): boolean =>
    look.kind === "search" && look.parts !== undefined && reach.length <= MAX_SEARCHED && reach.every(isPlainFile)
  const searches = new Map<string, Search>()
  const searched = new Set<string>()
  for (const look of changed.size === 0 ? [] : looks) {
    const reach = look.kind === "search" ? reachOf(look) : []
    if (reach.length === 0 || !isPartial(look, reach)) continue
    searches.set(JSON.stringify(look.input), look.input as Search)
    for (const file of reach) searched.add(file)
  }
  const matching =
    searched.size > MAX_SEARCHED ? undefined : yield* mayMatch(site, [...searches.values()], [...searched])

  const [sharedLook, sharedMatches] = [sharing<Look>(), sharing<Look["parts"]>()]
  const whole = (look: Look, files: ReadonlyArray<string>): Effect.Effect<Difference | undefined> =>
    Effect.map(sharedLook(nameOf(look), take(look)), (now) => {
      if (look.print !== null && now.print === look.print) return undefined
      const differing = look.parts && now.parts ? differingParts(look.parts, now.parts) : []
      // The lines of a file that a command names may themselves be paths.
      const isExact = differing.length > 0 && !files.some((file) => file !== GIT_STATE && look.paths.includes(file))
      return isExact ? { files: differing, isExact } : { files }
    })

  const ofSearch = Effect.fnUntraced(function* (look: Look, reach: ReadonlyArray<string>) {
    const search = searches.get(JSON.stringify(look.input))!
    const inChanged = matchesIn(site, { ...search, filters: [] }, reach)
    const now = matching?.has(search) === false ? {} : yield* sharedMatches(nameOf(look), inChanged)
    const files = now ? reach.filter((file) => partOf(look.parts!, file) !== partOf(now, file)) : reach
    if (files.length === 0) return undefined
    // A new match may be in a file that the search passes over.
    const isSure = files.every((file) => partOf(look.parts!, file) !== undefined)
    return isSure ? { files } : yield* whole(look, files)
  })

  const differenceOf = (look: Look): Effect.Effect<Difference | undefined> | undefined => {
    const reach = reachOf(look)
    const unsurveyed = unsurveyedIn(look).filter((path) => reaching(path).length === 0)
    if (look.kind === "step") return reach.length === 0 ? undefined : Effect.succeed({ files: reach })
    if (unsurveyed.length > 0 && reach.length === 0) {
      if (look.print === null) return undefined
      return Effect.map(
        whole(look, unsurveyed),
        (found) => found && { files: found.files, unsurveyedAt: Math.max(...unsurveyed.map(changedAt)) },
      )
    }
    if (reach.length === 0) return undefined
    if (isPartial(look, reach)) return ofSearch(look, reach)
    if (look.kind !== "names") return whole(look, reach)
    const lists = listsFile(look)
    const files = reach.filter((file) => !isPlainFile(file) || (cameOrWent.has(file) && lists(file)))
    return files.length === 0 ? undefined : whole(look, files)
  }

  const ignoredOf = changedIgnored(site.root, coverage)
  const atIgnored = (look: Look): Effect.Effect<Difference | undefined> | undefined => {
    const ignored = look.print === null ? [] : ignoredOf(look)
    if (ignored.length === 0) return undefined
    const paths = new Set(ignored.map(({ path }) => path))
    return Effect.map(whole(look, [...paths]), (found) => {
      const files = found?.files.filter((file) => upFrom(file).some((above) => paths.has(above))) ?? []
      const times = found?.isExact ? files.map(changedAt) : ignored.map(({ at }) => at)
      return files.length === 0 ? undefined : { files, unsurveyedAt: times.reduce((a, b) => Math.max(a, b)) }
    })
  }

  const differences = Array.from<Difference | undefined>({ length: looks.length })
  const work = looks.flatMap((look, at) => {
    const [first, second] = [differenceOf(look), atIgnored(look)]
    const finding =
      first && second
        ? Effect.filterOrElse(
            first,
            (found) => found !== undefined,
            () => second,
          )
        : (first ?? second)
    return finding ? [Effect.map(finding, (difference) => (differences[at] = difference))] : []
  })
  yield* Effect.all(work, { concurrency: 8, discard: true })
  return differences
})
