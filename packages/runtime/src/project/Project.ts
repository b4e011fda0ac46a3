/** All that a project, and its user's own `.claude`, give agents. It is read once, so an edit spoils no prompt cache. */
import * as Predicate from "effect/Predicate"
import { join } from "node:path"
import type { Grant } from "../config/Trust.ts"
import { shownPath } from "../host/Files.ts"
import { projectRoot, userFolder } from "../host/Folders.ts"
import type { Place } from "../host/Place.ts"
import type { Warn } from "../host/Warnings.ts"
import { type FileType, fileTypes } from "./AgentTypes.ts"
import { readHooks } from "./HookFiles.ts"
import { type Hook, type HookCommand, obstaclesOf, slipsIn } from "./Hooks.ts"
import { enabledPlugins, hasServers } from "./Plugins.ts"
import { type Instruction, readInstructions } from "./ProjectInstructions.ts"
import { ANYWHERE, inAnyCase, readForModel } from "./Reader.ts"
import { envOf, MANAGED, managedFiles, merged, settingsFiles } from "./SettingsFiles.ts"
import { findSkill, readSkills, type Skill } from "./Skills.ts"

/** What one agent type has that other agents lack. */
export interface Role {
  readonly name: string
  /** Loaded from the start. */
  readonly skills: ReadonlyArray<Skill>
  /** The folder of the project's memory is relative, so that it holds in a worktree. */
  readonly memory: { readonly folder: string; readonly text: string } | undefined
  /** Entries as in `.mcp.json`. */
  readonly mcpServers: Readonly<Record<string, unknown>>
}

/** Plain data, so its JSON serves for a digest. Only a subfolder's own instructions are read later, when an agent gets there. */
export interface Project {
  readonly root: string
  readonly instructions: ReadonlyArray<Instruction>
  /** The settings' `claudeMdExcludes`. */
  readonly excludes: ReadonlyArray<string>
  readonly skills: ReadonlyArray<Skill>
  /** The names of those that agents must not load. */
  readonly barredSkills: ReadonlyArray<string>
  readonly roles: ReadonlyArray<Role>
  readonly env: Readonly<Record<string, string>>
  readonly hooks: ReadonlyArray<Hook>
  /** Those of every hook, whether or not Convoke runs it. */
  readonly hookCommands: ReadonlyArray<HookCommand>
  /** A sentence for each thing that agents go without. */
  readonly leftOut: ReadonlyArray<string>
}

const MEMORY_LINES = 200

const memoryOf = (place: Place, { name, path, extras }: FileType, warn: Warn): Role["memory"] => {
  if (extras.memory === undefined) return undefined
  const folders = new Map([
    ["user", join(userFolder(place), "agent-memory")],
    ["project", ".claude/agent-memory"],
    ["local", ".claude/agent-memory-local"],
  ])
  const parent = folders.get(extras.memory)
  if (parent === undefined) {
    warn(`The memory in ${shownPath(place, path)} is left out. Write "user", "project" or "local".`)
    return undefined
  }
  const folder = join(parent, name.replace(/[^\w-]/g, "-"))
  const [boundary, at] =
    extras.memory === "user" ? [ANYWHERE, folder] : [projectRoot(place), join(place.folder, folder)]
  const text = readForModel(boundary, inAnyCase(at, "MEMORY.md"), warn) ?? ""
  return { folder, text: text.split("\n", MEMORY_LINES).join("\n").trim() }
}

/** A bare name in the list is that of a server which every agent has. */
const serversOf = ({ extras }: FileType): Role["mcpServers"] =>
  Object.assign({}, ...[extras.mcpServers].flat().filter(Predicate.isObject))

/** `trusted` is whether the project's own files may start programs. With `runsHooks` false there are only managed hooks. */
export const readProject = (place: Place, trusted: boolean, runsHooks = true): Project => {
  const root = projectRoot(place)
  const leftOut = new Set<string>()
  const warn: Warn = (text) => void leftOut.add(text)
  const files = settingsFiles(place)
  const managed = managedFiles(MANAGED)
  const heeded = [...files, ...managed].filter(({ folder }) => trusted || folder === undefined)
  const plugins = enabledPlugins(place, merged(heeded, "enabledPlugins"))
  const types = fileTypes(place)
  const found = readSkills(place, plugins, warn)
  const skills = found.filter(({ hasHooks }) => !hasHooks)
  const barredSkills = found.flatMap(({ hasHooks, name, alias = name }) => (hasHooks ? [name, alias] : []))
  const excludes = heeded.flatMap(({ fields }) => fields.claudeMdExcludes).filter(Predicate.isString)

  const roleOf = (type: FileType): Role => ({
    name: type.name,
    skills: type.extras.skills.flatMap((name) => {
      const skill = findSkill(skills, name)
      if (!skill) warn(`${shownPath(place, type.path)} names the skill "${name}", but agents have none of that name.`)
      return skill ?? []
    }),
    memory: memoryOf(place, type, warn),
    mcpServers: trusted || type.scope === "user" ? serversOf(type) : {},
  })
  const { hooks, hookCommands } = readHooks({ place, trusted, runsHooks, files, managed, plugins, types }, warn)
  for (const text of [...obstaclesOf(hooks), ...slipsIn(hooks)]) warn(text)
  for (const { name } of plugins.filter(hasServers))
    warn(`Only agents on claude get the MCP servers of the plugin ${name}. For other backends, list them in .mcp.json.`)

  const instructions = readInstructions(place, warn, excludes)
  const roles = types.map(roleOf)
  return {
    root,
    instructions,
    excludes,
    skills,
    barredSkills,
    roles,
    env: envOf(heeded),
    hooks,
    hookCommands,
    leftOut: [...leftOut],
  }
}

/** The one warning for all that agents go without. */
export const warnOfLeftOut = ({ leftOut: [first, ...others] }: Project, warn: Warn): void => {
  const more = others.length === 0 ? "" : ` "convoke doctor" lists ${others.length} more that agents go without.`
  if (first !== undefined) warn(first + more)
}

/** The programs that the project's agent types would start. */
export const agentTypeGrants = (place: Place): ReadonlyArray<Grant> =>
  fileTypes(place).flatMap((type) => {
    const programs = Object.entries({ hooks: type.extras.hooks ?? {}, "MCP servers": serversOf(type) })
    return programs
      .filter(([, value]) => type.scope === "project" && JSON.stringify(value) !== "{}")
      .map(([what, value]) => ({ text: `run the ${what} in ${shownPath(place, type.path)}: ${JSON.stringify(value)}` }))
  })
