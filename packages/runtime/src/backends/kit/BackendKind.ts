import type { AgentRequest, Backend, BackendError, BatchApi, Monitor } from "@convoke/core/engine"
import type * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { Config } from "../../config/Config.ts"
import type { BackendConfig } from "../../config/ConfigFile.ts"
import type { Place } from "../../host/Place.ts"
import type { Warnings } from "../../host/Warnings.ts"
import type { Policy } from "../../permissions/rules/Policy.ts"
import type { Toolbox } from "../../tools/Tool.ts"
import type { SharedTools } from "./SharedTools.ts"

/** The services that a backend can use while it is made. */
export type BackendServices = Place | Config | Warnings

/** The verdict on a tool use that a backend is about to make itself. The tool must be run on this `input`. */
type Permission =
  | { readonly allowed: true; readonly input: Schema.Json; readonly writes: boolean }
  | { readonly allowed: false; readonly reason: string }

/** What Convoke's own backends give an agent. */
export interface PromptAndTools {
  readonly system: string
  /** For a call with a schema, the last is `StructuredOutput`, whose input is the answer. It is not to be run. */
  readonly tools: Toolbox["definitions"]
  readonly use: Toolbox["run"]
  /** Puts a use of the backend's own tool, by Claude Code's name and parameters, to the guards and the rules. */
  readonly check: (id: string, tool: string, input: Schema.Json) => Effect.Effect<Permission>
}

/** What a backend is given for one run. */
export interface BackendSetup {
  readonly policy: Policy
  /** Whether the user trusts the project's own settings files, which can name hooks and MCP servers. */
  readonly trustsProject: boolean
  /** The config's remapping of tiers (`haiku`, `sonnet`, …) to model names. It wins over the backend's own. */
  readonly tiers: Readonly<Record<string, string>>
  /** Whether a subscription may go on with paid credits once it is spent. */
  readonly allowsOverage?: boolean | undefined
  /** The sandbox and MCP servers that all the run's backends share. */
  readonly sharedTools: SharedTools
  /** Call it in `open`. */
  readonly equip: (request: AgentRequest, monitor: Monitor) => Effect.Effect<PromptAndTools, BackendError>
}

/** Whether a backend can run here, and the words to tell the user. */
export type Availability =
  | {
      readonly usable: true
      readonly detail: string
      readonly paidBy: "an API key" | "a subscription" | "a cloud account" | "its own login" | "its server"
      /** Given if this account has fewer than the kind declares. */
      readonly webTools?: ReadonlyArray<string> | undefined
      /** Given by a kind that stands in for another, which it has now loaded. */
      readonly loaded?: BackendKind | undefined
    }
  | { readonly usable: false; readonly detail: string; readonly fix: string }

/** What a backend declares of itself. Convoke goes by these, and never by a backend's name. */
interface Capabilities {
  /** Which of `WebSearch` and `WebFetch` its agents can have. */
  readonly webTools?: ReadonlyArray<string> | undefined
  /** Whether its agents get the tools of the MCP servers that Convoke starts. */
  readonly hasMcpTools?: boolean | undefined
  /** Whether its agents can run commands outside Convoke's sandbox. Unless this is `false`, they are taken to. */
  readonly hasOwnShell?: boolean | undefined
  /** Whether its agents can use tools without asking Convoke first. */
  readonly actsUnasked?: boolean | undefined
  /** Whether it puts each tool use to the project's hooks. If not, it is refused any call that a hook guards. */
  readonly runsHooks?: boolean | undefined
  /** Whether its program runs the hooks of Claude Code's managed settings, so that Convoke must not. */
  readonly runsManagedHooks?: boolean | undefined
  /** Backends of one family know the same models. By default, the family is the backend's name. */
  readonly modelFamily?: string | undefined
  /** Whether its models cost nothing, unless the config gives them a price. */
  readonly isFree?: boolean | undefined
  /** Whether the config's `model` for it stands for every tier. */
  readonly usesOneModel?: boolean | undefined
}

/** One kind of backend. Its module must load quickly: anything heavy is imported inside `make`. */
export interface BackendKind extends Capabilities {
  readonly name: string
  /** Only for a model API: the same API under another name, with the config's address or key. */
  readonly withAccount?: ((name: string, entry: Pick<BackendConfig, "url" | "keyEnv">) => BackendKind) | undefined
  /** Only if `make` heeds `Monitor.batched`. It fails if this account turns out to have no batch API. */
  readonly batchApi?: Effect.Effect<BatchApi, BackendError, Place | Scope.Scope> | undefined
  /** Runs before every run, so it is quick. It never calls a model. */
  readonly probe: (place: Place) => Effect.Effect<Availability>
  /** A closer look for `convoke doctor`, such as at its version and login. It never calls a model either. */
  readonly inspect?: ((place: Place) => Effect.Effect<Availability>) | undefined
  readonly make: (setup: BackendSetup) => Effect.Effect<Backend, never, BackendServices | Scope.Scope>
}
