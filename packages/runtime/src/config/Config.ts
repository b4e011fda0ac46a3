/** `config.yml`: the project's over the user's. A project cannot set endpoints, keys or prices, or raise a ceiling. */
import { defaultSettings } from "@convoke/core/engine"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Result from "effect/Result"
import { existsSync } from "node:fs"
import { basename, join } from "node:path"
import { cloudKeyFiles, cloudKeyVariables } from "../host/Clouds.ts"
import { readText, shownPath } from "../host/Files.ts"
import { configFolder, projectFolders, projectRoot } from "../host/Folders.ts"
import { isWithin } from "../host/Paths.ts"
import { Place } from "../host/Place.ts"
import { addProviderKey } from "../host/ProviderKeys.ts"
import { reject, Rejected, rejectFor } from "../host/Rejected.ts"
import { addSecretName } from "../host/SecretFiles.ts"
import type { Policy } from "../permissions/rules/Policy.ts"
import { ConfigFile } from "./ConfigFile.ts"
import { decodeYaml } from "./YamlFile.ts"

/** The keys that permit or run something. */
export interface Powers extends Pick<ConfigFile, "worktrees" | "notify"> {
  readonly permissions: Policy
}

/** Both files, merged. Their powers stay apart, as the project's need trust. */
export interface Config extends Omit<ConfigFile, keyof Powers> {
  readonly powers: { readonly user: Powers; readonly project: Powers }
  /** The files that were found. */
  readonly files: ReadonlyArray<string>
}

export const Config = Context.Service<Config>("convoke/Config")

/** A fault, at the keys that lead to it. */
export interface Objection {
  readonly path: ReadonlyArray<string>
  readonly message: string
  readonly fix: string
}

/** What only the user's file, at `userFile`, may say: where requests and keys go, what they cost, and wider limits. */
const beyondAProject = (project: ConfigFile, user: ConfigFile, userFile: string): ReadonlyArray<Objection> => {
  const objections: Array<Objection> = []
  const cannot = (what: string, ...path: ReadonlyArray<string>): void =>
    void objections.push({ path, message: `A project's config cannot ${what}.`, fix: `Set it in ${userFile} instead.` })
  const atMost = (wanted: number | undefined, ceiling: number | undefined, ...path: ReadonlyArray<string>): void => {
    if ((wanted ?? 0) > (ceiling ?? Infinity)) cannot(`raise ${path.join(".")} above ${ceiling}`, ...path)
  }
  if (project.prices) cannot("set prices", "prices")
  if (project.hooks !== undefined) cannot("turn hooks on or off", "hooks")
  if (project.sandbox === false && user.sandbox !== false) cannot("turn the sandbox off", "sandbox")
  for (const key of ["maxUsd", "maxAgents", "budget"] as const)
    atMost(project[key], user[key] ?? defaultSettings[key], key)
  for (const [name, entry] of Object.entries(project.backends ?? {})) {
    for (const key of ["kind", "url", "keyEnv", "command", "module", "fallback", "overage"] as const) {
      if (entry[key] !== undefined) cannot(`set a backend's ${key}`, "backends", name, key)
    }
    atMost(entry.concurrency, user.backends?.[name]?.concurrency, "backends", name, "concurrency")
  }
  return objections
}

/** The checks that need to know which backends there are. */
export interface BackendRules {
  readonly inUserConfig: (user: ConfigFile) => ReadonlyArray<Objection>
  readonly inProjectConfig: (project: ConfigFile, user: ConfigFile) => ReadonlyArray<Objection>
}

const findFile = (folders: ReadonlyArray<string>): string | undefined =>
  folders.flatMap((folder) => [join(folder, "config.yml"), join(folder, "config.yaml")]).find(existsSync)

const lowerKeys = <A>(record: Readonly<Record<string, A>> = {}): Record<string, A> =>
  Record.mapKeys(record, (key) => key.toLowerCase())

/** The names of backends and tiers have no case. */
const inLowerCase = (config: ConfigFile): ConfigFile => ({
  ...config,
  tiers: lowerKeys(config.tiers),
  backends: Record.map(lowerKeys(config.backends), (entry) => ({ ...entry, tiers: lowerKeys(entry.tiers) })),
})

const read = Effect.fnUntraced(function* (
  path: string | undefined,
  objections: (config: ConfigFile) => ReadonlyArray<Objection>,
): Effect.fn.Return<ConfigFile, Rejected, Place> {
  if (path === undefined) return {}
  const file = shownPath(yield* Place, path)
  const source = readText(path)
  if (Result.isFailure(source)) return yield* reject(`Cannot read ${file}: ${source.failure}`)
  const decoded = decodeYaml(file, source.success, ConfigFile)
  if (Result.isFailure(decoded)) return yield* rejectFor(decoded.failure)
  const config = inLowerCase(decoded.success.value)
  const refused = objections(config).map(({ path, message, fix }) => decoded.success.findingAt(path, message, fix))
  return refused.length > 0 ? yield* rejectFor(refused) : config
})

const powersOf = ({ permissions, worktrees, notify }: ConfigFile): Powers => ({
  permissions: { allow: permissions?.allow ?? [], deny: permissions?.deny ?? [] },
  worktrees,
  notify,
})

/** Reads the user's config and the nearest one in the project. Neither has to exist. */
export const readConfig = Effect.fnUntraced(function* (rules: BackendRules): Effect.fn.Return<Config, Rejected, Place> {
  const place = yield* Place
  const inProject = projectFolders(place).map((folder) => join(folder, ".convoke"))
  const paths = [findFile([configFolder(place)]), findFile(inProject)]
  const user = yield* read(paths[0], rules.inUserConfig)
  for (const { keyEnv } of Object.values(user.backends ?? {})) if (keyEnv) addProviderKey(keyEnv)
  cloudKeyVariables(place.env).forEach(addProviderKey)
  for (const file of cloudKeyFiles(place)) if (isWithin(projectRoot(place), file)) addSecretName(basename(file))
  const userFile = paths[0] ?? join(configFolder(place), "config.yml")
  const project = yield* read(paths[1], (config) => [
    ...beyondAProject(config, user, userFile),
    ...rules.inProjectConfig(config, user),
  ])
  return {
    ...user,
    ...project,
    disabled: user.disabled || project.disabled,
    backends: Record.union(user.backends ?? {}, project.backends ?? {}, (own, given) => ({
      ...own,
      ...given,
      tiers: { ...own.tiers, ...given.tiers },
    })),
    tiers: { ...user.tiers, ...project.tiers },
    aliases: { ...user.aliases, ...project.aliases },
    powers: { user: powersOf(user), project: powersOf(project) },
    files: paths.filter((path) => path !== undefined),
  }
})
