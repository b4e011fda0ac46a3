import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { realpathSync } from "node:fs"
import { homedir } from "node:os"

export type Env = Readonly<Record<string, string | undefined>>

/** Where a command runs. Nothing below the command line reads `process.env` or `process.cwd()` for itself. */
export interface Place {
  /** The working folder, as a real absolute path. */
  readonly folder: string
  /** The user's home folder. */
  readonly home: string
  readonly env: Env
}

/** Effects take the place from here. Plain functions, and the parts of a service, take it as an argument. */
export const Place = Context.Service<Place>("convoke/Place")

/** Runs an Effect in another working folder, such as that of a stored run. */
export const inFolder = (folder: string) => Effect.updateService(Place, (place) => ({ ...place, folder }))

/** This process's place, but for what is given. */
export const currentPlace = ({ folder = ".", home = homedir(), env = process.env }: Partial<Place> = {}): Place => ({
  folder: realpathSync(folder),
  home,
  env,
})
