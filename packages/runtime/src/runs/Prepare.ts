/** Gets one attempt ready: config, workflow, trust, backends, engine. Whatever is wrong is refused here, before any call. */
import type { Workflow } from "@convoke/core"
import {
  AgentTypes,
  Attempt,
  defaultSettings,
  Journal,
  type Presence,
  type RunEvent,
  type Settings,
  type SharedLimits,
} from "@convoke/core/engine"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { checkKeptModel, modelsToExpect, slipIn } from "../backends/Choose.ts"
import { withConfig } from "../backends/ConfigRules.ts"
import { backendNames, kindsFor } from "../backends/Kinds.ts"
import type { BackendKind } from "../backends/kit/BackendKind.ts"
import { Config } from "../config/Config.ts"
import type { Launch, RunOptions } from "../config/RunOptions.ts"
import type { AskTrust } from "../config/Trust.ts"
import type { Loaded } from "../frontends/FrontEnd.ts"
import { masking, SecretVariables } from "../host/Masking.ts"
import { Place } from "../host/Place.ts"
import { reject, type Rejected } from "../host/Rejected.ts"
import { type Warn, Warnings } from "../host/Warnings.ts"
import { maskedJournal } from "../journal/MaskedJournal.ts"
import type { Store } from "../journal/Store.ts"
import type { GitIn } from "../looks/Programs.ts"
import { agentTypes, listAgentTypes } from "../project/AgentTypes.ts"
import { rewrittenSince } from "../workflows/builtin/Revisions.ts"
import type { Origin } from "../workflows/Locate.ts"
import { attemptLooks } from "./AttemptLooks.ts"
import * as AttemptServices from "./AttemptServices.ts"
import { simulatedWithReuse } from "./DryReuse.ts"
import { guarded } from "./Listener.ts"
import { load, type Sourced } from "./Load.ts"
import { notifier } from "./Notify.ts"
import { report } from "./stored/Report.ts"
import { exportSpans, wantsTraces } from "./traces/Export.ts"
import { reportingUndos } from "./UndoneEdits.ts"

export interface Preparation {
  readonly id: string
  readonly workflow:
    | Origin
    | { readonly _tag: "Value"; readonly value: Workflow.Any; readonly version?: string | undefined }
  /** The services that the caller gives the workflow. */
  readonly given: Context.Context<never>
  /** Backends that the embedding program brought. */
  readonly backends: ReadonlyArray<BackendKind>
  /** Opens the run's journal. */
  readonly journal: () => Journal["Service"]
  readonly store: Store
  readonly args: Schema.Json | undefined
  readonly options: RunOptions
  readonly askTrust: AskTrust
  readonly presence: Presence
  readonly onEvent: ((event: RunEvent) => void) | undefined
  readonly onText: Attempt.Options["onText"]
  /** What it shares with the other runs of its layer, and the layer's own limit on agents. */
  readonly shared: { readonly limits: SharedLimits; readonly git: GitIn; readonly concurrency: number | undefined }
  /** Only for a resume. */
  readonly again?: Pick<Attempt.Options, "keepCache" | "keepsFailures" | "forkOf" | "accept"> & {
    /** The name that the workflow must have, unless it is the run's own file. */
    readonly name: string | undefined
    readonly rerun: (label: string, call: number) => boolean
    readonly onlyPlans: boolean
    readonly earlierOptions: RunOptions
    readonly earlierRevisions: Launch["revisions"]
    /** The options that this resume was given anew. */
    readonly givenOptions: RunOptions
  }
}

/** An attempt that has not started. */
export interface Prepared extends Pick<AttemptServices.AttemptServices, "options" | "backend" | "policy"> {
  readonly attempt: Attempt.Attempt<unknown, unknown>
  readonly loaded: Loaded
  readonly settings: Settings
  /** For a resume, a warning for each built-in workflow that has changed since the last attempt. */
  readonly rewritten: ReadonlyArray<string>
}

const MAX_ARGS_LENGTH = 16 * 1024 * 1024

const settingsFor = (options: RunOptions, config: Config, { folder }: Place): Settings => ({
  folder,
  concurrency: options.concurrency ?? config.concurrency ?? defaultSettings.concurrency,
  maxAgents: options.maxAgents ?? config.maxAgents ?? defaultSettings.maxAgents,
  maxUsd: options.dryRun ? undefined : (options.maxUsd ?? config.maxUsd ?? defaultSettings.maxUsd),
  budget: options.budget ?? config.budget,
  model: options.model ?? config.model,
  effort: options.effort ?? config.effort,
  readOnly: options.readOnly === true,
  stallMs: config.stallSeconds ? config.stallSeconds * 1000 : defaultSettings.stallMs,
  outageMs: config.outageSeconds ? config.outageSeconds * 1000 : defaultSettings.outageMs,
  maxTurns: config.maxTurns ?? defaultSettings.maxTurns,
  waitForQuota: options.wait === true,
  batch: !options.dryRun && (options.batch ?? config.batch ?? false),
})

/** Nothing is stored or started until the attempt's `run`. */
export const prepare: (input: Preparation) => Effect.Effect<Prepared, Rejected, Place | Scope.Scope> =
  Effect.fnUntraced(
    function* (input: Preparation) {
      const { id, args, again, presence, onEvent } = input
      const [place, config] = [yield* Place, yield* Config]
      if (again) yield* checkKeptModel(again.earlierOptions, again.givenOptions)
      const dryRun = input.options.dryRun === true
      if (!dryRun && (config.disabled || /^(1|true|yes)$/i.test(place.env.CONVOKE_DISABLE ?? ""))) {
        const by = config.disabled
          ? `"disabled" in the config`
          : "CONVOKE_DISABLE, which is also set for Convoke's own agents"
        return yield* reject(`Runs are turned off here by ${by}.`)
      }
      if ((JSON.stringify(args)?.length ?? 0) > MAX_ARGS_LENGTH) {
        return yield* reject("The args are over the limit of 16 MB. Pass the path of a file instead.")
      }

      const names = backendNames(config, input.backends)
      const loaded: Sourced =
        input.workflow._tag === "Value"
          ? { workflow: input.workflow.value, version: input.workflow.version }
          : yield* load(input.workflow, { run: id, backendNames: names, dryRun })

      if (again?.name !== undefined && again.name !== loaded.workflow.name) {
        const mismatch = `Run ${id} is of the workflow "${again.name}", and this one is "${loaded.workflow.name}".`
        return yield* reject(`${mismatch} Resume it with its own workflow, or fork it.`)
      }

      const settings = settingsFor(input.options, config, place)
      const backends = [...names, ...Object.keys(loaded.backends ?? {})]
      const slip = settings.model === undefined ? undefined : slipIn(settings.model, backends)
      if (slip?.sure && input.options.queue === undefined)
        return yield* reject(`The model "${settings.model}" cannot be used. ${slip.message}`)
      const rewritten = again ? rewrittenSince(again.earlierRevisions, loaded.revisions) : []
      const warnings = [...rewritten, ...(loaded.warnings ?? [])]
      let warn: Warn = (text) => void warnings.push(text)
      const secrets = masking(place.env, loaded.secrets)
      const onlyPlans = again?.onlyPlans === true
      const reuses = input.options.reuse ?? config.reuse ?? false
      const kinds = kindsFor(config, input.backends)
      const servicesFor = !dryRun ? AttemptServices.real : reuses ? simulatedWithReuse : AttemptServices.simulated
      const services = yield* servicesFor({
        ...input,
        forkOf: again?.forkOf,
        earlier: again && input.journal(),
        loaded,
        onlyPlans,
        batch: settings.batch,
        liftsReadOnly: again?.earlierOptions.readOnly === true && !input.options.readOnly,
        kinds,
      }).pipe(
        Effect.provideService(Warnings, (text) => warn(text)),
        Effect.provideService(SecretVariables, secrets.variables),
      )
      const { options, backend, policy, simulate, notify, permits } = services
      const { origin, source, graph, revisions = {} } = loaded
      const { _tag, ...from } = origin ?? {}
      const models = yield* modelsToExpect(kinds, options)
      const launch: Launch = { ...from, source, graph, revisions, folder: place.folder, ...models, options }

      const { journal, isLost } = maskedJournal(input.journal(), secrets, warn)
      const listeners = onEvent ? [guarded("onEvent", onEvent)] : []
      if (notify) listeners.push(yield* notifier(notify, () => report(id, attempt.state)))
      if (!dryRun && !onlyPlans && wantsTraces(place.env)) {
        listeners.push(yield* exportSpans(id, () => attempt.state))
      }

      const workflow: Workflow.Any =
        again && !dryRun && !onlyPlans
          ? yield* reportingUndos(loaded.workflow, again.forkOf ?? id, () => attempt.state)
          : loaded.workflow
      const looks =
        policy &&
        (yield* attemptLooks({
          run: id,
          store: input.store,
          git: input.shared.git,
          policy,
          secrets,
          ownFiles: origin?._tag === "File" ? [origin.path, ...(loaded.imports ?? [])] : [],
          reuses,
          mayWrite: !dryRun && !onlyPlans,
          earlier: again && (again.forkOf ?? id),
        }))
      const attempt: Attempt.Attempt<unknown, unknown> = yield* Attempt.make(workflow, input.given, {
        settings,
        run: id,
        shared: {
          limits: input.shared.limits,
          concurrency:
            input.shared.concurrency ??
            Math.max(settings.concurrency, config.concurrency ?? defaultSettings.concurrency),
        },
        args,
        simulate,
        mask: secrets.hideIn,
        warnings,
        presence,
        keepCache: again?.keepCache,
        keepsFailures: again?.keepsFailures,
        forkOf: again?.forkOf,
        onEvent: (event) => listeners.forEach((listen) => listen(event)),
        onText: input.onText && guarded("onText", input.onText),
        launch: launch as Schema.Json,
        rerun: again?.rerun,
        isLost,
        permits: again?.keepsFailures ? undefined : permits,
        version: loaded.version && JSON.stringify([loaded.version, listAgentTypes(place)]),
        looks,
        accept: again?.accept,
      }).pipe(
        Effect.provideService(Journal, journal),
        Effect.provideContext(services.context),
        Effect.provideService(AgentTypes, agentTypes(place)),
      )
      warn = attempt.warn
      const { model, effort, backend: named } = again?.givenOptions ?? {}
      const [flag] =
        Object.entries({ model, effort, backend: named }).find(
          ([name, value]) => value !== undefined && value !== again?.earlierOptions[name as keyof RunOptions],
        ) ?? []
      if (flag && attempt.state.calls.values().some(({ kind, status }) => kind === "agent" && status === "done"))
        warn(
          `--${flag} applies only to calls that run now. The answers so far are reused: --rerun '*' asks for them again.`,
        )
      const plan = () => secrets.hideIn(attempt.plan())
      return { attempt: { ...attempt, plan }, loaded, settings, rewritten, options, backend, policy }
    },
    withConfig,
    Effect.mapError(({ message }) => reject(message)),
  )
