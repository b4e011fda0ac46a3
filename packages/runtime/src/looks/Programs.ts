/** Runs git and ripgrep for their output, at less cost than `Spawn`, as that is done around each use of a tool. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { execFile } from "node:child_process"
import { childEnv, type Repository, SETTINGS } from "../git/repository/Git.ts"
import type { Env, Place } from "../host/Place.ts"
import { makeLauncher } from "../process/Launcher.ts"
import { which } from "../process/Which.ts"

const TIMEOUT_MS = 60_000
const MAX_BYTES = 256 * 1024 * 1024

export interface Output {
  /** Absent if the program could not start, or was stopped. */
  readonly code: number | undefined
  readonly stdout: string
}

export interface Bounds {
  readonly timeout?: number
  readonly maxBuffer?: number
}

const outputOf = (program: string, args: ReadonlyArray<string>, cwd: string, env: Env, bounds?: Bounds) =>
  Effect.callback<Output>((resume, signal) => {
    const options = { cwd, env, signal, timeout: TIMEOUT_MS, maxBuffer: MAX_BYTES, ...bounds }
    execFile(program, args, options, (error, stdout) => {
      const code = error === null ? 0 : typeof error.code === "number" ? error.code : undefined
      resume(Effect.succeed({ code, stdout }))
    }).stdin?.end()
  }).pipe(Effect.catchDefect(() => Effect.succeed<Output>({ code: undefined, stdout: "" })))

/** Runs git in a folder, perhaps with another index. Gives nothing if it fails. */
export type GitIn = (
  folder: string | Pick<Repository, "root" | "index">,
  ...args: ReadonlyArray<string>
) => Effect.Effect<string | undefined>

export const openGit = (place: Place): Effect.Effect<GitIn, never, Scope.Scope> =>
  Effect.map(makeLauncher({ ...childEnv(place), GIT_OPTIONAL_LOCKS: "0", GIT_LITERAL_PATHSPECS: "1" }), (launch) => {
    const program = which("git", place.env.PATH)
    return (folder, ...args) => {
      const { root, index } = typeof folder === "string" ? { root: folder, index: undefined } : folder
      return program ? launch([program, "-C", root, ...SETTINGS, ...args], { GIT_INDEX_FILE: index }) : Effect.undefined
    }
  })

/** It finds the same files as the Glob and Grep tools do. */
export const ripgrep = (
  { env, home }: Place,
  cwd: string,
  args: ReadonlyArray<string>,
  paths: ReadonlyArray<string>,
  bounds?: Bounds,
): Effect.Effect<Output> =>
  Effect.flatMap(
    Effect.promise(() => import("@vscode/ripgrep")),
    ({ rgPath }) => {
      const common = ["--no-config", "--hidden", "--null", "--no-messages", "--glob=!.git", "--glob=!*\n*"]
      const { HOME = home, XDG_CONFIG_HOME } = env
      return outputOf(rgPath, [...args, ...common, "--", ...paths], cwd, { HOME, XDG_CONFIG_HOME }, bounds)
    },
  )

/** The items of an output that ends each with a NUL. */
export const itemsOf = (output: string): Array<string> => output.split("\0").slice(0, -1)
