/** Sends each call to the backend that it names. */
import { type Backend, BackendError, Backends, type Route } from "@convoke/core/engine"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Scope from "effect/Scope"
import { Config } from "../config/Config.ts"
import { Place } from "../host/Place.ts"
import { type Warn, Warnings } from "../host/Warnings.ts"
import { modelIn, tierIn, TIERS } from "../models/ModelNames.ts"
import { preparePrice } from "../models/Prices.ts"
import { readProject } from "../project/Project.ts"
import { chooseBackend, noSuchBackend, slipIn } from "./Choose.ts"
import { hasOwnShell, shareModels, splitTarget } from "./Kinds.ts"
import type { BackendKind, BackendServices, BackendSetup } from "./kit/BackendKind.ts"
import { failure, rejection } from "./kit/Failures.ts"
import { makeSharedTools } from "./kit/SharedTools.ts"
import { freeOfCharge, pricesOf } from "./Pricing.ts"
import { makeWithProject, type ProjectIn } from "./WithProject.ts"

interface RoutingOptions extends Pick<BackendSetup, "policy" | "trustsProject"> {
  readonly kinds: ReadonlyArray<BackendKind>
  /** The backend of calls that name none. */
  readonly chosen: string | undefined
  /** A front end's own backends. */
  readonly own: Readonly<Record<string, BackendKind["make"]>>
  /** By default, the project is read from the working folder. */
  readonly projectIn?: ProjectIn | undefined
}

/** Takes away Bash, and Skill, which can also run commands. A backend that cannot do so refuses the call. */
const withoutShell =
  ({ open }: Backend, name: string, warn: Warn): Backend["open"] =>
  (request, monitor) => {
    warn(`Agents on ${name} can have no shell: the config has "sandbox: true", and theirs is outside the sandbox.`)
    return open({ ...request, disallowedTools: [...request.disallowedTools, "Bash", "Skill"] }, monitor)
  }

/** Makes a backend with its settings from the config. */
const makeConfigured = Effect.fnUntraced(function* (
  kind: BackendKind,
  { kinds, chosen }: RoutingOptions,
  setup: BackendSetup,
): Effect.fn.Return<Backend, never, BackendServices | Scope.Scope> {
  const { name } = kind
  const config = yield* Config
  const { model, tiers, concurrency, overage } = config.backends?.[name] ?? {}
  const everyTier = model && kind.usesOneModel ? Record.fromIterableWith(TIERS, (tier) => [tier, model]) : {}
  // The top-level tiers name the models of the default backend's vendor, so they are no use to another vendor.
  const usual = chosen ?? config.backend?.toLowerCase() ?? name
  const all = { ...everyTier, ...(shareModels(kinds, name, usual) && setup.tiers), ...tiers }
  const made = yield* kind.make({ ...setup, tiers: all, allowsOverage: overage })
  const backend = kind.isFree ? freeOfCharge(made) : made
  const { env } = yield* Place
  const forSubagents = kind.modelFamily === "anthropic" ? modelIn(env, "CLAUDE_CODE_SUBAGENT_MODEL") : undefined
  return {
    ...backend,
    name,
    concurrency: concurrency ? Math.min(concurrency, backend.concurrency ?? concurrency) : backend.concurrency,
    model: (wanted) => backend.model(wanted ?? model ?? forSubagents),
    open: config.sandbox && hasOwnShell(kind) ? withoutShell(backend, name, yield* Warnings) : backend.open,
  }
})

type Target = ReturnType<typeof splitTarget>

/** Leaves out fallbacks that are not set up: they would fail calls that a suspended run could still resume. */
const usableFallbacks = Effect.fnUntraced(function* (kinds: ReadonlyArray<BackendKind>) {
  const [config, warn] = [yield* Config, yield* Warnings]
  const fallbacks = new Map<string, Target>()
  for (const [name, { fallback }] of Object.entries(config.backends ?? {})) {
    if (fallback === undefined) continue
    const target = splitTarget(fallback)
    yield* Effect.match(chooseBackend(kinds, target.backend), {
      onSuccess: () => fallbacks.set(name, target),
      onFailure: ({ message }) => warn(`${name} has no fallback. ${message}`),
    })
  }
  return fallbacks
})

/** Each backend is made when a call first needs it, and lasts as long as the scope. */
export const makeBackends: (
  given: RoutingOptions,
) => Effect.Effect<Backends["Service"], never, BackendServices | Scope.Scope> = Effect.fnUntraced(function* (given) {
  const { kinds, chosen, own, policy, trustsProject } = given
  const [config, warn] = [yield* Config, yield* Warnings]
  // Read now, as the user trusted it, before any agent has run.
  const project = given.projectIn ? undefined : readProject(yield* Place, trustsProject, config.hooks)
  const withProject = yield* makeWithProject(given.projectIn ?? (() => project!), policy)
  const sharedTools = yield* makeSharedTools(policy, trustsProject, project?.roles)
  const place = yield* Place
  const equip: BackendSetup["equip"] = (request, monitor) =>
    Effect.promise(() => import("./Equip.ts")).pipe(
      Effect.flatMap((it) => it.equip({ policy, sharedTools }, request, monitor)),
      Effect.provideService(Place, place),
    )
  const setup = { policy, trustsProject, sharedTools, equip, tiers: config.tiers ?? {} }
  // The call that first needs a backend has a context of its own, without these.
  const services = Context.pick(
    Place,
    Config,
    Warnings,
    Scope.Scope,
  )(yield* Effect.context<BackendServices | Scope.Scope>())
  const made = new Map<string, Effect.Effect<Backend, BackendError>>()
  const register = (name: string, make: Effect.Effect<Backend, BackendError, BackendServices | Scope.Scope>) =>
    Effect.map(Effect.cached(Effect.provideContext(make, services)), (once) =>
      made.set(name, Effect.uninterruptible(once)),
    )
  for (const { name } of kinds) {
    const usable = Effect.mapError(chooseBackend(kinds, name), rejection)
    const make = ({ kind }: Effect.Success<typeof usable>) =>
      Effect.map(makeConfigured(kind, given, setup), (it) => ({ ...it, open: withProject(kind, it.open) }))
    yield* register(name, Effect.flatMap(usable, make))
  }
  for (const [name, make] of Object.entries(own)) yield* register(name, make(setup))
  const aliases = new Map(
    Object.entries(config.aliases ?? {}).flatMap(([name, alias]) =>
      Object.hasOwn(own, name) ? [] : [[name.toLowerCase(), alias]],
    ),
  )
  const fallbacks = yield* usableFallbacks(kinds)
  /** Where the calls of each backend whose quota is spent now go. `fallBack` never adds a cycle. */
  const diverted = new Map<string, Target>()

  const names = [...made.keys(), ...aliases.keys()]
  const named = (backend: string | undefined, model: string | undefined): Target => {
    const prefixed = backend === undefined && model?.includes(":") ? splitTarget(model) : undefined
    if (prefixed && names.includes(prefixed.backend)) return named(prefixed.backend, prefixed.model)
    const alias = backend === undefined ? undefined : aliases.get(backend.toLowerCase())
    const name = alias?.backend ?? backend ?? chosen ?? ""
    return { backend: made.has(name) ? name : name.toLowerCase(), model: model ?? alias?.model }
  }
  const divert = ({ backend, model }: Target): Target => {
    const to = diverted.get(backend)
    if (to === undefined) return { backend, model }
    // Another vendor has no such model, but it has the tier.
    const kept = shareModels(kinds, backend, to.backend) ? model : tierIn(model)
    return divert({ backend: to.backend, model: to.model ?? kept })
  }

  return Backends.of({
    route: (backend, model): Effect.Effect<Route, BackendError> => {
      const target = divert(named(backend, model))
      const found = made.get(target.backend)
      if (!found) return failure("rejected", noSuchBackend(target.backend, names))
      const slip = backend === undefined && model !== undefined ? slipIn(model, names) : undefined
      if (slip?.sure) return rejection(slip)
      if (slip) warn(`The model "${model}" goes to ${target.backend} as it is. ${slip.message}`)
      return Effect.flatMap(found, (it) => {
        const route = { backend: it, model: it.model(target.model) }
        return Effect.as(preparePrice(route.model), route)
      })
    },
    nameFor: (backend, model) => divert(named(backend, model)).backend,
    limitOf: (backend) => config.backends?.[backend]?.concurrency,
    fallBack: (backend) => {
      if (diverted.has(backend)) return true
      const to = fallbacks.get(backend)
      const end = to && divert(to).backend
      if (to === undefined || end === backend) return false
      diverted.set(backend, to)
      warn(`The quota of ${backend} is spent, so its calls now go to ${end}.`)
      return true
    },
    ...pricesOf(config),
  })
})
