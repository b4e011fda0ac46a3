/** Where a run's worktrees are, and the permission rules that follow from that. */
import { join } from "node:path"
import type { WorktreeConfig } from "../../config/WorktreeConfig.ts"
import { projectRoot, workFolder } from "../../host/Folders.ts"
import { escapeGlob, isWithin, realPath } from "../../host/Paths.ts"
import type { Place } from "../../host/Place.ts"
import { isSecretFile } from "../../host/SecretFiles.ts"
import { linkedPaths } from "../../permissions/Isolation.ts"
import type { Policy } from "../../permissions/rules/Policy.ts"
import { EDITING_TOOLS, parseRules, READING_TOOLS } from "../../permissions/rules/Rule.ts"

/** Each worktree of the run is a folder directly inside this one. */
export const scratchFolder = (run: string, place: Place): string => join(realPath(workFolder(place)), "worktrees", run)

/** The name of the scratch folder for a run's queue. The run's worktrees are in another. */
export const queueScratchOf = (run: string): string => `${run}-queue`

/**
 * Makes a policy mean the same in the run's worktrees. A rule that names part of the repository by an absolute path
 * gets a twin for them, and what is linked into them stays as readable as it is in the working folder.
 */
export const withWorktreeRules = (policy: Policy, run: string, place: Place, config: WorktreeConfig): Policy => {
  const root = projectRoot(place)
  const worktrees = `/${escapeGlob(scratchFolder(run, place))}/*`
  const twins = (rules: ReadonlyArray<string>): Array<string> =>
    parseRules(rules).flatMap(({ tool, specifier = "" }) => {
      if (![...READING_TOOLS, ...EDITING_TOOLS].includes(tool) || !/^[/~]\//.test(specifier)) return []
      const path = (specifier.startsWith("~") ? place.home : "") + specifier.slice(1)
      const start = [root, escapeGlob(root)].find((spelling) => isWithin(spelling, path))
      return start === undefined ? [] : [`${tool}(${worktrees}${path.slice(start.length)})`]
    })
  const linked = linkedPaths(place, config.link ?? [])
  // A rule that names a secret would open it.
  const readable = linked
    .filter((path) => isWithin(place.folder, path) && !isSecretFile(path))
    .map((path) => `Read(/${escapeGlob(path)})`)
  return {
    allow: [...policy.allow, ...twins(policy.allow), ...readable],
    deny: [...policy.deny, ...twins(policy.deny)],
    linked,
  }
}
