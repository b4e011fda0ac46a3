/** Claude Code's settings files, but for their permissions. `readSettings` has refused any that is not valid JSON. */
import * as Jsonc from "effect/encoding/Jsonc"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import { join } from "node:path"
import { filesIn, readText } from "../host/Files.ts"
import { projectRoot, userFolder } from "../host/Folders.ts"
import { realPath } from "../host/Paths.ts"
import type { Place } from "../host/Place.ts"

/** Holds the settings and instructions of the user's organisation. */
export const MANAGED = process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code"

type Fields = Readonly<Record<string, unknown>>

export interface SettingsFile {
  readonly path: string
  /** The folder of the project that it is for. The user's own has none. */
  readonly folder: string | undefined
  readonly fields: Fields
}

/** The object in a JSON file, or an empty one. */
export const readFields = (path: string): Fields => {
  const text = Result.getOrElse(readText(path), () => "")
  const data = text && Result.getOrUndefined(Jsonc.parse(text, { allowTrailingComma: true }))
  return Predicate.isObject(data) ? data : {}
}

/** The user's file and then the project's. A later one wins. */
export const settingsFiles = (place: Place): ReadonlyArray<SettingsFile> => {
  const user = join(userFolder(place), "settings.json")
  const project = [...new Set([projectRoot(place), place.folder])]
    .flatMap((folder) =>
      ["settings.json", "settings.local.json"].map((name) => ({ path: join(folder, ".claude", name), folder })),
    )
    .filter(({ path }) => realPath(path) !== realPath(user))
  return [{ path: user, folder: undefined }, ...project].map((file) => ({ ...file, fields: readFields(file.path) }))
}

/** The organisation's files. A later one wins, and each wins over `settingsFiles`. */
export const managedFiles = (managed: string): ReadonlyArray<SettingsFile> =>
  [join(managed, "managed-settings.json"), ...filesIn(join(managed, "managed-settings.d"), ".json", 0)].map((path) => ({
    path,
    folder: undefined,
    fields: readFields(path),
  }))

/** Whether the last of the files to set a switch turns it on. */
export const isOn = (files: ReadonlyArray<SettingsFile>, key: string): boolean =>
  files.map(({ fields }) => fields[key]).findLast(Predicate.isBoolean) === true

/** The entries of one key, from all the files. */
export const merged = (files: ReadonlyArray<SettingsFile>, key: string): Fields =>
  Object.assign({}, ...files.map(({ fields }) => fields[key]).filter(Predicate.isObject))

/** The variables that the files set for commands and hooks. */
export const envOf = (files: ReadonlyArray<SettingsFile>): Readonly<Record<string, string>> =>
  Object.fromEntries(
    Object.entries(merged(files, "env")).map(([name, value]) => [
      name,
      Predicate.isString(value) ? value : JSON.stringify(value),
    ]),
  )
