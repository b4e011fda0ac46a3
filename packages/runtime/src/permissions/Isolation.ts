/** Keeps an agent that has a worktree from changing any other checkout, or what git shares between them. */
import * as Result from "effect/Result"
import { existsSync } from "node:fs"
import { basename, dirname, join, resolve } from "node:path"
import { readText } from "../host/Files.ts"
import { projectRoot, stateFolder, workFolder } from "../host/Folders.ts"
import { entriesOf, isWithin, realPath } from "../host/Paths.ts"
import type { Place } from "../host/Place.ts"
import { trackedIn } from "./Recoverable.ts"
import { type Asker, type Refusal, refuse } from "./rules/Decision.ts"
import { launched } from "./shell/CommandRules.ts"
import { gitCall } from "./shell/GitReader.ts"
import { foldersOf, type ShellWord, type Step } from "./shell/Shell.ts"
import { type OffLimits, staysInWorktree } from "./shell/WorktreeGit.ts"
import { usersBranches } from "./UsersBranches.ts"

/** Where an isolated agent works, and where it may not. All paths are real. */
export interface Isolation extends OffLimits {
  readonly worktree: string
  /** The user's checkouts, the repository's own files, and the folder that has other agents' worktrees. */
  readonly others: ReadonlyArray<string>
}

const lineIn = (file: string): string => Result.getOrElse(readText(file), () => "").trim()

/** A repository's own files, the shared ones last. Those of a linked worktree or a submodule lie outside it. */
export const gitFolders = (root: string): ReadonlyArray<string> => {
  const own = resolve(root, lineIn(join(root, ".git")).replace(/^gitdir:\s*/, "") || ".git")
  return [own, resolve(own, lineIn(join(own, "commondir")))].filter((folder) => existsSync(join(folder, "HEAD")))
}

/** The checkouts of a repository that are not Convoke's. */
const checkoutsOf = (shared: string): ReadonlyArray<string> => [
  ...(basename(shared) === ".git" ? [dirname(shared)] : []),
  ...entriesOf(join(shared, "worktrees")).flatMap(({ name }) => {
    const record = join(shared, "worktrees", name)
    const link = name.startsWith("convoke-") ? "" : lineIn(join(record, "gitdir"))
    return link === "" ? [] : [dirname(resolve(record, link))]
  }),
]

/** The real paths that the config's `worktrees.link` shares. With a `node_modules` go those of the packages beside it. */
export const linkedPaths = (place: Place, names: ReadonlyArray<string>): ReadonlyArray<string> => {
  const root = projectRoot(place)
  const nested = (path: string): ReadonlyArray<string> =>
    trackedIn(place, root)
      .filter((file) => basename(file) === "package.json" && isWithin(dirname(path), join(root, file)))
      .map((file) => join(root, dirname(file), "node_modules"))
  return names
    .map((name) => resolve(root, name))
    .flatMap((path) => [path, ...(basename(path) === "node_modules" ? nested(path) : [])])
    .map(realPath)
}

/** `undefined` for an agent that works in the user's own folder, and for a workflow's own commands. */
export const isolationOf = ({ folder, place, policy, isWorkflow }: Asker): Isolation | undefined => {
  if (isWorkflow || folder === place.folder) return undefined
  const work = realPath(workFolder(place))
  const worktree = projectRoot({ folder: realPath(folder) })
  const main = realPath(projectRoot(place))
  if (!isWithin(join(work, "worktrees"), worktree) || worktree === main) return undefined
  const git = gitFolders(main)
  const others = [
    ...new Set([main, work, stateFolder(place), ...git, ...git.slice(-1).flatMap(checkoutsOf)].map(realPath)),
  ]
  const open = [worktree, ...(policy.linked ?? [])]
  const excludes = (path: string): boolean =>
    others.some((root) => isWithin(root, path)) && !open.some((root) => isWithin(root, path))
  return { worktree, others, excludes, usersBranches: () => usersBranches(place, worktree) }
}

/** Refuses a change outside the worktree. No allow rule lifts this refusal. */
export const refuseLeaving = ({ worktree }: Isolation, why: string): Refusal =>
  refuse(`This agent is isolated in the worktree ${worktree}, and ${why}. Make your changes in the worktree.`)

/** Variables that point git at another repository, or at settings that could. */
const REDIRECTS_GIT = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|CONFIG\w*)\+?=/

const whyGitLeaves = (
  isolation: Isolation,
  start: string | undefined,
  words: ReadonlyArray<ShellWord>,
): string | undefined => {
  const { name, args, folder } = gitCall(start, words)
  if (folder === undefined) return "there is no telling which repository this git command changes"
  if (isolation.excludes(folder)) return `this git command would run in ${folder}`
  const root = projectRoot({ folder })
  // A repository of its own, such as a test's, is the agent's to change.
  if (root !== isolation.worktree && !isolation.others.includes(root)) return undefined
  if (root !== isolation.worktree) return `this git command would run in ${root}`
  return staysInWorktree(name, args, folder, isolation)
    ? undefined
    : `\`git ${name}\` in this form can change what all checkouts share, such as the user's branches, the stash or settings`
}

/** Judges a step that may do more than read. What a program does of its own accord is left to the sandbox. */
export const judgeIsolated = (isolation: Isolation, start: string, step: Step): Refusal | undefined => {
  const sets = /^(env|export|declare|typeset)$/.test(step.words[0]?.value ?? "") || launched(step).length > 1
  const assignments = [...step.assignments, ...(sets ? step.words.map(({ value }) => value) : [])]
  const variable = assignments.find((text) => REDIRECTS_GIT.test(text))?.split("=", 1)[0]
  if (variable !== undefined) return refuseLeaving(isolation, `${variable} could point git at another checkout`)
  const movesFirst = step.words[0]?.value === "env" && step.words.some(({ value }) => /^(-C|--chdir)/.test(value))
  for (const folder of foldersOf(start, step.folders).map(realPath)) {
    if (isolation.excludes(folder)) return refuseLeaving(isolation, `this command would run in ${folder}`)
    for (const [name, ...words] of launched(step)) {
      const known = step.folders !== undefined && !movesFirst
      const why = name?.value === "git" ? whyGitLeaves(isolation, known ? folder : undefined, words) : undefined
      if (why !== undefined) return refuseLeaving(isolation, why)
    }
  }
  return undefined
}
