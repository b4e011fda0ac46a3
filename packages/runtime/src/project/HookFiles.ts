/** Finds the hooks in settings files, plugins and agent types, and leaves out those that are turned off. */
import * as Predicate from "effect/Predicate"
import { join, relative } from "node:path"
import { shownPath } from "../host/Files.ts"
import { projectRoot } from "../host/Folders.ts"
import type { Place } from "../host/Place.ts"
import { firstOfEachName } from "../host/Suggest.ts"
import type { Warn } from "../host/Warnings.ts"
import type { FileType } from "./AgentTypes.ts"
import { commandsIn, type Hook, type HookCommand, type HookOrigin, parseHooks } from "./Hooks.ts"
import { enabledPlugins, type Plugin } from "./Plugins.ts"
import { isOn, merged, readFields, type SettingsFile } from "./SettingsFiles.ts"

interface Sources {
  readonly place: Place
  readonly trusted: boolean
  readonly runsHooks: boolean
  readonly files: ReadonlyArray<SettingsFile>
  readonly managed: ReadonlyArray<SettingsFile>
  readonly plugins: ReadonlyArray<Plugin>
  readonly types: ReadonlyArray<FileType>
}

/** The value of one `hooks` key, and where it stands. */
type Definition = readonly [value: unknown, origin: HookOrigin]

const inPlugin = (folder: string, origin: Omit<HookOrigin, "source">): ReadonlyArray<Definition> => {
  const manifest = join(folder, ".claude-plugin", "plugin.json")
  return [...new Set(["./hooks/hooks.json", readFields(manifest).hooks ?? []].flat())].map((entry) => {
    const source = Predicate.isString(entry) ? join(folder, entry) : manifest
    const fields = Predicate.isString(entry) ? readFields(source).hooks : entry
    return [Predicate.hasProperty(fields, "hooks") ? fields.hooks : fields, { ...origin, source, pluginFolder: folder }]
  })
}

/** Gives the hooks that are on, and the commands of all hooks, which Claude Code or a later run may run. */
export const readHooks = (
  { place, trusted, runsHooks, files, managed, plugins, types }: Sources,
  warn: Warn,
): { readonly hooks: ReadonlyArray<Hook>; readonly hookCommands: ReadonlyArray<HookCommand> } => {
  const root = projectRoot(place)
  const originOf = (path: string, isProjects: boolean, folder = place.folder): HookOrigin => ({
    source: shownPath(place, path),
    projectFolder: relative(root, folder),
    standing: isProjects && !trusted ? "untrusted" : undefined,
  })
  const enforced = managed.map(({ path, fields }): Definition => [
    fields.hooks,
    { ...originOf(path, false), standing: "managed" },
  ])
  // Only the project turns on the plugins that are not among `plugins`.
  const wanted = enabledPlugins(place, merged([...files, ...managed], "enabledPlugins"))
  const all = [
    ...enforced,
    ...files.map(({ path, folder, fields }): Definition => [fields.hooks, originOf(path, !!folder, folder)]),
    ...firstOfEachName([...plugins, ...wanted]).flatMap((plugin) =>
      inPlugin(plugin.folder, originOf(plugin.folder, !plugins.includes(plugin))),
    ),
    ...types.map(({ name, path, scope, extras }): Definition => [
      extras.hooks,
      { ...originOf(path, scope === "project"), agentType: name },
    ]),
  ]
  const heeded = files.filter(({ folder }) => trusted || folder === undefined)
  const isManagedOnly = !runsHooks || isOn(heeded, "disableAllHooks") || isOn(managed, "allowManagedHooksOnly")
  const active = isOn(managed, "disableAllHooks") ? [] : isManagedOnly ? enforced : all
  return {
    hooks: active.flatMap(([value, origin]) => parseHooks(value, origin, warn)),
    hookCommands: all.flatMap(([value, origin]) => commandsIn(value, origin)),
  }
}
