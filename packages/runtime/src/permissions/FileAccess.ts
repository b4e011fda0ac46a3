/** Which files an agent may read and edit. Deny rules see a path as written and as resolved; grants only as resolved. */
import * as Path from "node:path"
import { configFolder, stateFolder, userFolder, workFolder } from "../host/Folders.ts"
import { entriesOf, escapeGlob, isOwnProcess, isWithin, realPath } from "../host/Paths.ts"
import { isolationOf, refuseLeaving } from "./Isolation.ts"
import { type Asker, type JudgedPaths, type Refusal, refuse } from "./rules/Decision.ts"
import { denyRules } from "./rules/Limits.ts"
import { parseRules, type Rule } from "./rules/Rule.ts"
import { type Area, areasOf } from "./rules/RuleAreas.ts"

/** What no agent may edit, at any depth, whatever the allowlist says. */
const PROTECTED_FILES = [
  ".git",
  ".claude/settings.json",
  ".claude/settings.local.json",
  ".claude.json",
  ".mcp.json",
  ".crewplane/config.yml",
  // Reading commands of git run this hook, and `core.hooksPath` can name any folder.
  "post-index-change",
]
const PROTECTED_FOLDERS = [
  ".git",
  ".husky",
  ".convoke",
  ".codex",
  ".claude-plugin",
  ...["agents", "commands", "hooks", "plugins", "skills", "workflows"].map((name) => `.claude/${name}`),
]

/** Convoke's own environment holds the provider keys. */
const ALWAYS_DENIED = parseRules(["Read(//proc/**/environ)"])
const MAX_ENTRIES_CHECKED = 20_000
const MAX_PATH_LENGTH = 4096

const isProtected = (path: string, folder: string, { place }: Asker): boolean => {
  const names = [...PROTECTED_FILES, ...PROTECTED_FOLDERS]
  // The working folder may itself lie in a protected one, as a worktree does.
  const tail = `/${isWithin(folder, path) ? Path.relative(Path.dirname(folder), path) : path}/`.toLowerCase()
  // `.claude` itself is protected too: renaming a folder to it would put protected files in place.
  if (names.some((name) => tail.includes(`/${name}/`) || tail.endsWith(`/${name.split("/", 1)[0]}/`))) return true
  const config = configFolder(place)
  return [
    // Any of these may be a link to a file with an ordinary name.
    ...names.map((name) => `${folder}/${name}`),
    `${userFolder(place)}/settings.json`,
    `${place.home}/.gitconfig`,
    `${Path.dirname(config)}/git`,
    config,
    stateFolder(place),
    workFolder(place),
  ]
    .map((root) => realPath(Path.resolve(folder, root)))
    .some((root) => isWithin(root, path) && !isWithin(root, folder))
}

/** Refuses a change to a real path that a hook may run. */
export const refuseHookScript = ({ hookScripts }: Asker, real: string): Refusal | undefined =>
  hookScripts?.includes(real)
    ? refuse(`${real} is protected: a hook's command names it, and hooks run outside the sandbox.`)
    : undefined

/** The files and folders beneath which allow rules let an agent edit. */
export const editableRoots = (asker: Asker): ReadonlyArray<string> =>
  parseRules(asker.policy.allow)
    .filter(({ tool }) => tool === "Edit" || tool === "Write")
    .flatMap((rule) => areasOf(rule, "allow", realPath(asker.folder), asker))
    .map(({ root }) => root)
    .filter((root) => realPath(root) === root)

/** Judges absolute paths for one agent. Each check gives `undefined` if there is no objection. */
export interface FileAccess {
  /** The working folder, as a real path. */
  readonly folder: string
  readonly read: (path: string) => Refusal | undefined
  readonly edit: (path: string) => Refusal | undefined
  /** For a command that reads all of a folder, and cannot be told to pass over denied files. */
  readonly readTree: (path: string, followsLinks: boolean) => Refusal | undefined
  /** Whether a deny rule hides a real path. It does not touch the disk. */
  readonly hides: (path: string) => boolean
  /** The paths that `read` and `edit` have been asked about so far. */
  readonly judged: () => JudgedPaths
}

/** The file rules of an agent, as they apply to one tool. */
export const fileAccess = (asker: Asker, tool: string): FileAccess => {
  const folder = realPath(asker.folder)
  const areas = (rules: ReadonlyArray<Rule>, side: "allow" | "deny", ...tools: Array<string>): ReadonlyArray<Area> =>
    rules.filter((rule) => tools.includes(rule.tool)).flatMap((rule) => areasOf(rule, side, folder, asker))
  const denied = [...ALWAYS_DENIED, ...denyRules(asker)]
  const hidden = areas(denied, "deny", "Read")
  const unreadable = tool === "Bash" ? hidden : [...hidden, ...areas(denied, "deny", tool)]
  // What the shell writes, it writes as Write would.
  const editor = tool === "Bash" ? "Write" : tool

  const judged = { Read: new Set<string>(), Edit: new Set<string>() }

  const check = (kind: "Read" | "Edit", path: string, barred: ReadonlyArray<Area>): Refusal | undefined => {
    const unclear = tool === "Bash" ? ["Bash"] : []
    const real = path.length > MAX_PATH_LENGTH ? undefined : realPath(path)
    if (real === undefined || isOwnProcess(real))
      return refuse(`There is no telling where ${path.slice(0, 200)} leads.`, ...unclear)
    judged[kind].add(real)
    const spellings = [Path.resolve(path), real]
    const bar = barred.find((area) => spellings.some(area.covers))
    if (bar !== undefined) return refuse(`The deny rule ${bar.rule.text} covers ${spellings[0]}.`)
    if (kind === "Edit" && spellings.some((spelling) => isProtected(spelling, folder, asker))) {
      return refuse(`${spellings[0]} is protected: no agent may edit git's files or those that grant permissions.`)
    }
    const hooked = kind === "Edit" ? refuseHookScript(asker, real) : undefined
    if (hooked !== undefined) return hooked
    if (isWithin(folder, real)) return undefined
    const isolation = kind === "Edit" ? isolationOf(asker) : undefined
    if (isolation?.excludes(real)) return refuseLeaving(isolation, `${real} is not part of it`)
    const granted = areas(parseRules(asker.policy.allow), "allow", kind, "Edit", editor)
    if (granted.some((area) => area.covers(real))) return undefined
    return refuse(`${real} is outside the working folder, ${folder}.`, `${kind}(/${escapeGlob(real)})`)
  }

  const readTree = (path: string, followsLinks: boolean): Refusal | undefined => {
    const top = realPath(path.slice(0, MAX_PATH_LENGTH))
    const near = hidden.filter(({ root }) => isWithin(root, top) || isWithin(top, root))
    if (near.length === 0 && !followsLinks) return undefined
    const instead = "Use the Grep tool, or name a narrower folder."
    const pending = [top]
    let seen = 0
    for (let parent = pending.pop(); parent !== undefined; parent = pending.pop()) {
      for (const entry of entriesOf(parent)) {
        const file = Path.join(parent, entry.name)
        const bar = near.find((area) => area.covers(file))
        if (bar !== undefined) return refuse(`It would read ${file}, which ${bar.rule.text} denies. ${instead}`)
        if (followsLinks && entry.isSymbolicLink())
          return refuse(`It would follow the link ${file}. ${instead}`, "Bash")
        if (++seen > MAX_ENTRIES_CHECKED) {
          return refuse(`${top} has too many files to check. ${instead}`, ...(near.length === 0 ? ["Bash"] : []))
        }
        if (entry.isDirectory()) pending.push(file)
      }
    }
    return undefined
  }

  return {
    folder,
    read: (path) => check("Read", path, unreadable),
    edit: (path) => check("Edit", path, [...hidden, ...areas(denied, "deny", "Edit", editor)]),
    readTree,
    judged: () => ({ read: [...judged.Read], written: [...judged.Edit] }),
    hides: (path) => unreadable.some((area) => area.covers(path)),
  }
}
