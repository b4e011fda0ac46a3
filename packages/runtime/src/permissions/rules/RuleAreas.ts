/** The paths that a `Read(…)` or `Edit(…)` rule stands for. */
import * as Path from "node:path"
import { covering, realPath, splitGlob } from "../../host/Paths.ts"
import type { Asker } from "./Decision.ts"
import type { Rule } from "./Rule.ts"

/** The paths that one rule covers. All lie in `root`. */
export interface Area {
  readonly rule: Rule
  readonly root: string
  readonly covers: (path: string) => boolean
}

const plainAreas = (rule: Rule, side: "allow" | "deny", folder: string, { place }: Asker): ReadonlyArray<Area> => {
  const [, anchor, tail = ""] = /^(\/\/|~(?:\/|$)|\.?\/)?(.*?)\/?$/s.exec(rule.specifier ?? "//") ?? []
  // As in gitignore, a bare name matches at any depth. So does `name/**`, when it denies.
  const floats = anchor === undefined && (side === "deny" ? /^[^/]+(\/\*\*)?$/ : /^[^/]+$/).test(tail)
  const { fixed, rest } = splitGlob(floats && !/^\.\.?(\/|$)/.test(tail) ? `**/${tail}` : tail)
  const absolute = anchor === "//" ? "/" : anchor?.startsWith("~") ? place.home : undefined
  const bases = absolute !== undefined ? [absolute] : side === "deny" ? [folder, place.folder] : [folder]
  // A relative allow rule does not follow links, or a project could widen it with one.
  const follows = side === "deny" || absolute !== undefined
  const roots = bases.map((base) => Path.join(base, fixed)).flatMap((root) => [root, follows ? realPath(root) : root])
  return [...new Set(roots)].map((root) => ({ rule, root, covers: covering(root, rest) }))
}

/** What a rule covers for an agent in `folder`, less its exceptions. */
export const areasOf: typeof plainAreas = (rule, side, folder, asker) => {
  const areas = plainAreas(rule, side, folder, asker)
  // As in gitignore, no exception reopens part of a folder that is denied as a whole.
  if (!rule.except?.length || rule.specifier?.endsWith("/**")) return areas
  const spared = rule.except.flatMap((specifier) => plainAreas({ ...rule, specifier }, side, folder, asker))
  return areas.map(({ covers, ...area }) => ({
    ...area,
    covers: (path) => covers(path) && (covers(Path.dirname(path)) || !spared.some((it) => it.covers(path))),
  }))
}
