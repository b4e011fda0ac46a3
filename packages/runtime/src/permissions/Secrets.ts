/** Files that plainly hold secrets and are not committed. An agent gets one only by an allow rule that names it. */
import * as Path from "node:path"
import { statOf } from "../host/Files.ts"
import { projectRoot } from "../host/Folders.ts"
import { entriesOf, escapeGlob, globTest, isWithin, realPath } from "../host/Paths.ts"
import { isSecretFile } from "../host/SecretFiles.ts"
import { isolationOf } from "./Isolation.ts"
import { committedAmong } from "./Recoverable.ts"
import { type Asker, type Refusal, refuse } from "./rules/Decision.ts"
import { parseRules } from "./rules/Rule.ts"
import { areasOf } from "./rules/RuleAreas.ts"

/** Published packages hold certificates and test keys, none of them the user's. */
const NOT_THE_USERS = /\/(node_modules|site-packages|\.git)\//

/** `Read(.env)` and `Read(*.pem)` name a file. `Read` and `Read(config/**)` do not. */
const isNamed = (asker: Asker, real: string): boolean =>
  parseRules(asker.policy.allow).some((rule) => {
    const name = Path.basename(rule.specifier ?? "")
    return (
      /^(Read|Edit|Write)$/.test(rule.tool) &&
      /[^*.?]/.test(name) &&
      globTest(name)(Path.basename(real)) &&
      areasOf(rule, "allow", realPath(asker.folder), asker).some((area) => area.covers(real))
    )
  })

/** Those of these absolute paths that are, or lead to, a secret which the agent may not see. */
export const secretsAmong = (asker: Asker, paths: ReadonlyArray<string>): ReadonlyArray<string> => {
  const suspects = paths
    .map((path) => ({ path, real: realPath(path) }))
    .filter(({ path, real }) => {
      const stats = (isSecretFile(path) || isSecretFile(real)) && !NOT_THE_USERS.test(real) ? statOf(real) : undefined
      return stats?.isFile() && stats.size > 0 && !asker.knows?.(real) && !isNamed(asker, real)
    })
  const reals = suspects.map(({ real }) => real)
  // A worktree's HEAD holds the user's uncommitted work, and whatever its agent has committed.
  const headOf = (root: string): string => (root === isolationOf(asker)?.worktree ? projectRoot(asker.place) : root)
  const committed = new Set(committedAmong(asker.place, reals, headOf))
  return suspects.flatMap(({ path, real }) => (committed.has(real) ? [] : [path]))
}

/** The secrets in a folder at any depth, and the links to them. */
export const secretsBelow = (asker: Asker, top: string, followsLinks = false): ReadonlyArray<string> => {
  const suspects: Array<string> = []
  const folders = new Set([realPath(top)])
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      const path = `${folder === "/" ? "" : folder}/${entry.name}`
      const isLink = entry.isSymbolicLink()
      if (entry.isDirectory() || (isLink && followsLinks && statOf(path)?.isDirectory())) {
        if (!NOT_THE_USERS.test(`${path}/`)) folders.add(isLink ? realPath(path) : path)
      } else if (isLink || isSecretFile(path)) suspects.push(path)
    }
  }
  return secretsAmong(asker, suspects)
}

/** Refuses the use of these secrets, with the rules that would permit it. */
export const refuseSecrets = (
  asker: Asker,
  kind: "Read" | "Edit",
  secrets: ReadonlyArray<string>,
): Refusal | undefined => {
  if (secrets.length === 0) return undefined
  const folder = realPath(asker.folder)
  const ruleFor = (real: string): string =>
    `${kind}(${isWithin(folder, real) ? `./${escapeGlob(Path.relative(folder, real))}` : `/${escapeGlob(real)}`})`
  const rules = [...new Set(secrets.map((path) => ruleFor(realPath(path))))]
  const reason = `${Path.resolve(secrets[0]!)} looks like a file of secrets and is not committed, so it needs the allow rule ${rules[0]}.`
  return refuse(reason, ...rules)
}

/** A glob for each secret's name. Whatever could be special in a glob, or split a list of globs, becomes `?`. */
export const nameGlobs = (secrets: ReadonlyArray<string>): ReadonlyArray<string> => [
  // To one program `?` is a byte and to another a character, so text outside ASCII stays as it is.
  ...new Set(secrets.map((path) => Path.basename(path).replaceAll(/[^\w.\u0080-\uffff-]/g, "?"))),
]
