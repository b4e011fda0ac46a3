/**
 * Lets an agent that may edit change files through the shell, with no rule. A line is judged against the disk as it is
 * before the line runs, so one in which a change could give another path a new meaning is turned down.
 */
import { basename, dirname } from "node:path"
import { lstatOf } from "../host/Files.ts"
import { expandStars, fitsWildcard, from, isWithin, realPath } from "../host/Paths.ts"
import type { FileAccess } from "./FileAccess.ts"
import { isolationOf } from "./Isolation.ts"
import { programFolders } from "./LookAhead.ts"
import { committedAmong, isRecoverable } from "./Recoverable.ts"
import { type Asker, type JudgedPaths, type Refusal, refuse } from "./rules/Decision.ts"
import { refuseSecrets, secretsAmong } from "./Secrets.ts"
import { type PathEffect, effectsOf } from "./shell/PathEffects.ts"
import { foldersOf, type Line, type Opened, type Step } from "./shell/Shell.ts"
import { shown } from "./StepAccess.ts"

/** What a line's changes come to. */
export interface Changes {
  /** What stands in the way of each command and redirection. `Bash` among the rules stands for one for the command. */
  readonly objections: ReadonlyMap<Step | Opened, ReadonlyArray<Refusal>>
  readonly paths: Required<Pick<JudgedPaths, "changed" | "authored" | "expendable" | "amended">>
}

/** Whether a glob could come to match one of these new paths. */
const mayMatch = (folder: string, pattern: string, created: ReadonlyArray<string>): boolean =>
  pattern.split("/").some((segment, at, segments) => {
    if (!segment.includes("*")) return false
    const stems = at === 0 ? ["."] : (expandStars(folder, `${segments.slice(0, at).join("/")}/`) ?? [])
    const listed = new Set(stems.map((stem) => realPath(from(folder, stem))))
    return created.some(
      (path) => listed.has(dirname(path)) && fitsWildcard(segment.toLowerCase(), basename(path).toLowerCase()),
    )
  })

/** How a change could make another part of the line mean something else than it does now. */
const whyEntangled = (start: string, { steps }: Line, effects: ReadonlyArray<PathEffect>): string | undefined => {
  const created = [
    ...new Set(
      effects.flatMap(({ does, path }) => (/^(mkdir|touch|overwrite)$/.test(does) && !lstatOf(path) ? [path] : [])),
    ),
  ]
  const sources = new Set(effects.flatMap(({ origin }) => origin?.path ?? []))
  const filled = created.find((path) => sources.has(dirname(path)))
  if (filled !== undefined) return `It both fills and copies or moves ${dirname(filled)}.`
  const gone = new Set(effects.flatMap(({ does, path }) => (does === "remove" || does === "move from" ? [path] : [])))
  const usesGit = steps.some(({ words }) => words.some(({ value }) => value === "git"))
  if (usesGit && created.some((path) => basename(path).toUpperCase() === "HEAD"))
    return "It could make a repository for git to run in."
  for (const { folders, words } of steps) {
    for (const folder of foldersOf(start, folders)) {
      const real = realPath(folder)
      const isLost = gone.has(real) || (!lstatOf(real) && [...gone].some((path) => isWithin(path, real)))
      if (isLost) return `It moves or removes ${real}, where one of its commands runs.`
      const glob = words.find(({ kind, value }) => kind === "glob" && mayMatch(folder, value, created))
      if (glob !== undefined) return `${glob.source} could match a file that the same line makes.`
    }
  }
  return undefined
}

/** The files whose text an effect could destroy: the one that is there, and one that is moved there and then changed again. */
const atRisk = (effects: ReadonlyArray<PathEffect>): ((effect: PathEffect) => ReadonlyArray<string>) => {
  const destroying = Map.groupBy(
    effects.filter(({ does }) => /^(overwrite|remove|move from)$/.test(does)),
    ({ path }) => path,
  )
  const isChangedAgain = (effect: PathEffect, path: string): boolean =>
    path !== "/" &&
    ((destroying.get(path) ?? []).some((other) =>
      path === effect.path
        ? other !== effect && !(other.by === effect.by && other.origin?.isRenamed && effect.origin?.isRenamed)
        : other.does !== "overwrite",
    ) ||
      isChangedAgain(effect, dirname(path)))
  return (effect) => [
    ...(effect.does === "overwrite" || effect.does === "remove" ? [effect.path] : []),
    ...(effect.origin?.moves && isChangedAgain(effect, effect.path) ? [effect.origin.path] : []),
  ]
}

export const judgeChanges = (asker: Asker, files: FileAccess, line: Line): Changes => {
  const effects = effectsOf(files.folder, line)
  const objections = new Map<Step | Opened, Array<Refusal>>()
  if (effects.length === 0) return { objections, paths: { changed: [], authored: [], expendable: [], amended: [] } }

  const worktree = isolationOf(asker)?.worktree
  const isFree = (path: string): boolean =>
    (worktree !== undefined && isWithin(worktree, path)) ||
    !lstatOf(path)?.isFile() ||
    lstatOf(path)?.size === 0 ||
    asker.owns?.(path) === true
  const inDoubt = new Set(
    effects.flatMap(({ does, path }) => (/^(mkdir|copy from|unclear)$/.test(does) || isFree(path) ? [] : [path])),
  )
  for (const path of committedAmong(asker.place, [...inDoubt])) inDoubt.delete(path)
  const risked = atRisk(effects)
  const entangled = whyEntangled(files.folder, line, effects)
  const secrets = new Set(secretsAmong(asker, [...new Set(effects.map(({ path }) => path))]))

  const programs = programFolders(asker.place)

  const whyNeedsRule = (effect: PathEffect): string | undefined => {
    const { by, does, path, why } = effect
    if (does === "unclear") return `There is no telling what ${shown(by as Step)} changes: ${why}.`
    if (entangled !== undefined) return `${entangled} Run the commands one at a time.`
    if (does !== "copy from" && programs.includes(dirname(path)))
      return `${path} is on the PATH, where it could pass for another program.`
    const lost = risked(effect).find((it) => inDoubt.has(it) && !isRecoverable(asker.place, it))
    return (
      lost && `It could destroy what is in ${lost}, and git could not bring that back. To change the file, use Edit.`
    )
  }
  const object = (by: Step | Opened, refusal: Refusal | undefined): void => {
    if (refusal !== undefined) objections.set(by, [...(objections.get(by) ?? []), refusal])
  }
  const needRules = new Set<Step | Opened>()
  for (const effect of effects) {
    const { by, does, path } = effect
    const kind = does === "copy from" ? "Read" : "Edit"
    if (does !== "unclear") object(by, kind === "Read" ? files.read(path) : files.edit(path))
    if (secrets.has(path)) object(by, refuseSecrets(asker, kind, [path]))
    // One reason is enough, and to find the next could take a git process.
    const why = needRules.has(by) ? undefined : whyNeedsRule(effect)
    if (why === undefined) continue
    needRules.add(by)
    object(by, refuse(why, "Bash"))
  }

  const written = effects.filter(({ does }) => does === "touch" || does === "overwrite")
  const precious = new Set(
    effects.flatMap(({ path, origin }) =>
      inDoubt.has(path) || (origin?.moves && inDoubt.has(origin.path)) ? [path] : [],
    ),
  )
  const authored = [...new Set(written.map(({ path }) => path))]
  // A file that is moved twice is not followed.
  const landed = new Set(effects.flatMap(({ path, origin }) => (origin ? [path] : [])))
  const isFollowed = !effects.some(({ origin }) => origin?.moves && landed.has(origin.path))
  const expendable = isFollowed ? authored.filter((path) => !precious.has(path)) : []
  const amended = written.flatMap(({ by, path }) => ("words" in by && !landed.has(path) ? [path] : []))
  const changed = effects.flatMap(({ does, path }) =>
    /^(mkdir|copy from|unclear)$/.test(does) || lstatOf(path)?.isDirectory() ? [] : [path],
  )
  return { objections, paths: { changed: [...new Set(changed)], authored, expendable, amended } }
}
