/**
 * What an adapter implements, and what it is given.
 *
 * A CLI brings its login, its models and its agent loop. Its own tools are turned off, and it is lent Convoke's: so
 * every rule and limit holds exactly as it does in process, each write is journaled before it happens, and commands
 * are our children, which a cancel can end while the CLI serves other agents. The CLI runs in a folder of ours and
 * never reads the project's settings.
 */
import type { AgentRequest, BackendError, Effort, Monitor, Usage } from "@convoke/core/engine"
import type * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { Env } from "../../host/Place.ts"
import type { Warnings } from "../../host/Warnings.ts"
import type { Asker } from "../../permissions/rules/Decision.ts"
import type { ToolDefinition, ToolResult } from "../../tools/Tool.ts"
import type { RecapStep } from "../kit/Recap.ts"

/** How a turn ended: with the agent's last message, or with a failure after which the thread can take another. */
export type Ending = string | BackendError

/** What to do about one event of a CLI. It gives an `Ending` if the turn is over. If it fails, the turn is stopped. */
export type Reaction = Effect.Effect<Ending | void, BackendError>

/** One agent, as its adapter sees it. */
export interface Agent {
  readonly request: AgentRequest
  readonly monitor: Monitor
  readonly asker: Asker
  /** All that the agent is told besides its prompt, the schema included. */
  readonly system: string
  /** The tools to lend it. */
  readonly tools: ReadonlyArray<ToolDefinition>
  /** Whether the rules let it use the vendor's own web search. */
  readonly searchesWeb: boolean
  /** Queues a reaction. Reactions run in order, while a turn is under way, and each is a sign of life. */
  readonly post: (reaction: Reaction) => void
  /** Like `post`, for a tool call that came over another connection. It waits for the events that came before. */
  readonly postAfterEvents: (reaction: Reaction) => void
  /** Checks the turn limit and the ceilings. Only for tools that are not lent. */
  readonly beforeTool: Effect.Effect<void, BackendError>
  /** Runs a lent tool. */
  readonly useTool: (name: string, input: Schema.Json) => Effect.Effect<ToolResult, BackendError>
  /** Reports the end of a model request, and what it used if that is known. */
  readonly replied: (used?: Used) => Effect.Effect<void>
  /** Reports tokens alone, for a CLI that tells of them apart from its replies. It may run outside a reaction. */
  readonly charge: (used: Used) => Effect.Effect<void>
  /**
   * Reports a reply's stop reason. After one that is not whole, a CLI may have its model write the rest, and call that
   * rest the answer. So the turn then fails, unless the agent goes on to use a tool.
   */
  readonly stoppedFor: (reason: string) => void
  /** Reports a use of the vendor's own web search, which costs the fee with that name. */
  readonly searched: (query: string, fee: string) => Effect.Effect<void>
  /** Reports a failed request that the CLI will repeat by itself. It fails if the engine had better do the waiting. */
  readonly retrying: (error: BackendError) => Effect.Effect<void, BackendError>
}

export interface Used {
  readonly model: string
  readonly tokens: Usage.Tokens
  readonly usd?: number | undefined
  /** True if the tokens are those of several requests, so that they say nothing of a context's length. */
  readonly isSum?: boolean
}

/** One conversation in a CLI. */
export interface Thread {
  /** Begins a turn. A reaction ends it. */
  readonly send: (text: string) => Effect.Effect<unknown, BackendError>
  /** Asks for the turn to end now. */
  readonly interrupt: Effect.Effect<unknown, BackendError>
  /** For `postAfterEvents`. When it ends, each model request that the CLI has finished is reported, or queued to be. */
  readonly catchUp?: Effect.Effect<unknown, BackendError> | undefined
  /** Gives a new thread the history of one that is gone. Without it, that history is quoted in the first message. */
  readonly recall?: (steps: ReadonlyArray<RecapStep>) => Effect.Effect<unknown, BackendError>
  /** True if the CLI forgets a turn that did not end well, so that the thread is of no use after one. */
  readonly forgets?: boolean
  /** If the adapter rewrote the schema, turns an answer back into the original schema's form. */
  readonly restore?: ((answer: Schema.Json) => Schema.Json) | undefined
}

/** One CLI, for one run. */
export interface Driver {
  /** The models behind the tiers. */
  readonly tiers: Readonly<Record<string, string | undefined>>
  /** The tier or model of calls that name none. Without it, the CLI chooses. */
  readonly defaultModel?: string | undefined
  readonly reportsCost?: boolean
  /** What the CLI passes on to its model from a tool's result, besides text. */
  readonly shows?: ReadonlyArray<"images" | "PDFs">
  readonly concurrency?: number | undefined
  /** Closing the scope ends the conversation. */
  readonly open: (agent: Agent) => Effect.Effect<Thread, BackendError, Scope.Scope>
}

/** How a CLI is started. */
export interface CliLaunch {
  readonly name: string
  readonly title: string
  readonly argv: ReadonlyArray<string>
  /** The user's environment, with the CLI's own keys and no others. */
  readonly env: Env
  /** An empty folder of ours, to run in. */
  readonly cwd: string
}

export interface Adapter {
  readonly drive: (launch: CliLaunch) => Effect.Effect<Driver, never, Warnings | Scope.Scope>
  /** Fails if no one is logged in, and says who pays if the CLI can tell. It calls no model. */
  readonly login?: (
    launch: CliLaunch,
  ) => Effect.Effect<"an API key" | "a subscription" | undefined, BackendError, Scope.Scope>
}

const EFFORTS: ReadonlyArray<Effort> = ["max", "xhigh", "high", "medium", "low"]

/** The effort itself or the next lower one that a model has. If it is not known which it has, the effort itself. */
export const nearestEffort = (effort?: Effort, supported: ReadonlyArray<string> = EFFORTS): Effort | undefined =>
  effort && EFFORTS.slice(EFFORTS.indexOf(effort)).find((level) => supported.includes(level))

/** Tokens by class, from counts in which the input includes what was cached. */
export const splitCached = (input: number, output: number, cacheRead: number, cacheWrite: number): Usage.Tokens => ({
  input: Math.max(0, input - cacheRead - cacheWrite),
  output,
  cacheRead,
  cacheWrite,
})
