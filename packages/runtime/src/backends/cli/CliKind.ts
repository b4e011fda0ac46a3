/** Makes a `BackendKind` of an agent CLI. It loads on every run, so the adapter itself is imported when needed. */
import * as Effect from "effect/Effect"
import { mkdirSync } from "node:fs"
import { join } from "node:path"
import { stateFolder } from "../../host/Folders.ts"
import { Place } from "../../host/Place.ts"
import { withoutProviderKeys } from "../../host/ProviderKeys.ts"
import { run } from "../../process/Spawn.ts"
import { which } from "../../process/Which.ts"
import type { Availability, BackendKind } from "../kit/BackendKind.ts"
import type { Adapter, CliLaunch } from "./Driver.ts"

/** What is known of a CLI without loading its adapter. */
export interface Cli extends Pick<BackendKind, "name" | "webTools" | "modelFamily"> {
  readonly title: string
  /** The program and its first arguments, if that is more than `name`. */
  readonly argv?: ReadonlyArray<string>
  /** What to tell a user who lacks it, or its login. */
  readonly install: string
  readonly logIn: string
  /** The provider keys that it may be given. */
  readonly ownKeys: RegExp
  /** Whether a key pays, as far as can be told without starting it. */
  readonly paysByUse: (place: Place) => boolean
  /** True if the agent keeps its own tools, and so need not ask before it acts. Otherwise it is lent Convoke's. */
  readonly ownTools?: boolean
  readonly load: () => Promise<Adapter>
}

const programOf = ({ name, argv: [program = name] = [] }: Cli, { env }: Place): string | undefined => {
  const slash = program.lastIndexOf("/")
  return which(program.slice(slash + 1), slash < 0 ? env.PATH : program.slice(0, slash + 1))
}

/** How to start a CLI. Its folder is the same in every run, since CLIs keep a record of each that they have seen. */
export const launchOf = ({ name, title, argv = [], ownKeys }: Cli, program: string, place: Place): CliLaunch => {
  const cwd = join(stateFolder(place), "agent-clis", encodeURIComponent(name))
  mkdirSync(cwd, { recursive: true, mode: 0o700 })
  // Lent tools are served on loopback, which a proxy cannot reach.
  const direct = [place.env.no_proxy ?? place.env.NO_PROXY, "127.0.0.1"].filter(Boolean).join(",")
  const env = {
    HOME: place.home,
    ...withoutProviderKeys(place.env, ownKeys),
    PWD: cwd,
    NO_PROXY: direct,
    no_proxy: direct,
    CONVOKE_DISABLE: "1",
  }
  return { name, title, argv: [program, ...argv.slice(1)], env, cwd }
}

const probe = (cli: Cli, place: Place): Availability => {
  const program = programOf(cli, place)
  if (program === undefined)
    return { usable: false, detail: `${cli.title} is not on the PATH`, fix: `${cli.install} ${cli.logIn}` }
  const paidBy = cli.paysByUse(place) ? "an API key" : "its own login"
  return { usable: true, detail: `${cli.title} at ${program}`, paidBy }
}

const INSPECT_MS = 30_000

/** Asks a CLI for its version and, if it can tell, its login. It calls no model, so a revoked key passes. */
const inspect = Effect.fnUntraced(function* (
  cli: Cli,
  { login }: Adapter,
  launch: CliLaunch,
  paidBy: Extract<Availability, { usable: true }>["paidBy"],
): Effect.fn.Return<Availability> {
  const program = launch.argv[0]!
  // A command from the user's config may not know `--version`, so it is not asked.
  const printed = cli.argv
    ? ""
    : yield* Effect.match(run({ ...launch, argv: [program, "--version"] }, { timeoutMs: INSPECT_MS }), {
        onSuccess: ({ stdout }) => stdout,
        onFailure: () => "",
      })
  const detail = [cli.title, /\d+\.\d+\.\d+/.exec(printed)?.[0], "at", program].filter(Boolean).join(" ")
  const unchecked: Availability = { usable: true, detail: `${detail} (login not checked)`, paidBy }
  if (login === undefined) return unchecked
  return yield* Effect.scoped(login(launch)).pipe(
    Effect.match({
      onSuccess: (payer): Availability => ({ usable: true, detail, paidBy: payer ?? paidBy }),
      onFailure: ({ message }): Availability => ({ usable: false, detail: `${detail}: ${message}`, fix: cli.logIn }),
    }),
    Effect.timeoutOrElse({ duration: INSPECT_MS, orElse: () => Effect.succeed(unchecked) }),
  )
})

export const cliKind = (cli: Cli): BackendKind => ({
  name: cli.name,
  webTools: cli.webTools,
  modelFamily: cli.modelFamily ?? cli.name,
  hasOwnShell: cli.ownTools === true,
  actsUnasked: cli.ownTools,
  hasMcpTools: !cli.ownTools,
  runsHooks: !cli.ownTools,
  probe: (place) => Effect.sync(() => probe(cli, place)),
  inspect: Effect.fnUntraced(function* (place) {
    const found = probe(cli, place)
    const program = programOf(cli, place)
    if (program === undefined || !found.usable) return found
    return yield* inspect(cli, yield* Effect.promise(cli.load), launchOf(cli, program, place), found.paidBy)
  }),
  make: Effect.fnUntraced(function* (setup) {
    const [{ cliBackend }, adapter] = yield* Effect.promise(() => Promise.all([import("./CliBackend.ts"), cli.load()]))
    return yield* cliBackend(cli, adapter, programOf(cli, yield* Place) ?? cli.argv?.[0] ?? cli.name, setup)
  }),
})
