/**
 * A backend holds one conversation with an agent and classifies what goes wrong. Validation, repair turns, retry,
 * stall detection, ceilings and prices live once, above it.
 */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { JsonSchema } from "effect/JsonSchema"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { Media } from "../run/Media.ts"
import type { Entry, EntryOf } from "../run/Turn.ts"
import type { Price, Tokens } from "../run/Usage.ts"
import type { BatchApi } from "./BatchApi.ts"

/** How hard a model thinks. */
export const Effort = Schema.Literals(["low", "medium", "high", "xhigh", "max"])
export type Effort = typeof Effort.Type

/** An earlier send of a conversation, and its answer. */
export interface Exchange {
  readonly prompt: string
  readonly answer: Schema.Json
}

/** A send as the workflow made it. */
export interface Send {
  readonly prompt: string
  readonly exchanges: ReadonlyArray<Exchange>
}

/** What a tool gives the model. A bad input or an error is a `failed` output. */
export interface ToolOutput {
  readonly output: string
  readonly failed: boolean
  readonly media?: ReadonlyArray<Media> | undefined
}

/** A function of the workflow's own that an agent may call. */
export interface CustomTool<R = never> {
  readonly name: string
  readonly description: string
  /** Its root is always `type: "object"`. */
  readonly parameters: JsonSchema
  readonly readOnly: boolean
  /** Checks the input too. The backend reports the use to its `Monitor`. */
  readonly run: (input: Schema.Json) => Effect.Effect<ToolOutput, never, R>
}

/** What one agent is asked to do, with its agent type and the run's defaults applied. */
export interface AgentRequest {
  /** The call's number in its run. It stays the same when a resume runs the call again. */
  readonly call: number
  /** Reaches the model as written. If the agent has had to start over, a note of what it had changed follows. */
  readonly prompt: string
  /** The offsets in `prompt` at which an opening ends that other calls share, and that is worth caching. */
  readonly sharedOpenings?: ReadonlyArray<number> | undefined
  /** The name of its agent type. */
  readonly agentType?: string | undefined
  /** The images and PDFs that go with `prompt`. */
  readonly media?: ReadonlyArray<Media> | undefined
  /** The agent type's system prompt, and then the call's. */
  readonly instructions?: string | undefined
  /** Whether the agent reads `CLAUDE.md` or `AGENTS.md`. */
  readonly projectInstructions: boolean
  /** As `Backend.model` resolved it. */
  readonly model: string | undefined
  readonly effort?: Effort | undefined
  /** The shape of the answer. Its root is always `type: "object"`. */
  readonly schema?: JsonSchema | undefined
  /** The only tools the agent may have, by Claude Code's names. */
  readonly tools?: ReadonlyArray<string> | undefined
  /** They need no allow rule. `tools` has their names too. */
  readonly customTools?: ReadonlyArray<CustomTool> | undefined
  /** The MCP tools or servers that the call itself names. The backend refuses the request if one gives no tool. */
  readonly neededTools?: ReadonlyArray<string> | undefined
  readonly disallowedTools: ReadonlyArray<string>
  /** Rules such as `Bash(echo:*)`: no other shell command may run, whatever the allowlist says. */
  readonly bashCommandClamp?: ReadonlyArray<string> | undefined
  /** The backend must enforce this, or refuse the request. */
  readonly readOnly: boolean
  readonly maxTurns: number
  /** The agent's working folder. */
  readonly folder: string
  /** The call's `key` option: whatever else shapes its answer. */
  readonly key?: Schema.Json | undefined
  /** Set for a send of a conversation. A backend needs none of it: `prompt` and `Turns.earlier` have it all. */
  readonly send?: Send | undefined
}

/** An agent's answer. `structured` is what it gave for the schema, not yet validated. */
export interface Reply {
  readonly text: string
  readonly structured?: Schema.Json | undefined
}

/** Why a backend has no answer. The kind comes from the error channel, never from the words of an answer. */
export class BackendError extends Schema.TaggedError<BackendError>()("BackendError", {
  kind: Schema.Literals([
    // A rate limit, overload, 5xx or broken connection: waited out.
    "busy",
    // These two suspend the run.
    "quota",
    "login",
    // The agent's process died or stopped halfway: tried again a few times.
    "crashed",
    // The rest fail the call.
    "rejected",
    "refusal",
    "truncated",
    "turns",
    "schema",
    // Only from `Monitor.beforeTurn`.
    "ceiling",
  ]),
  message: Schema.String,
  /** For `busy`: how long the provider asked to wait. */
  retryAfterMs: Schema.optional(Schema.Finite),
  /** For `quota`: when it comes back, in epoch milliseconds. */
  resetsAt: Schema.optional(Schema.Finite),
}) {}

/** A tool that an agent uses. `writes` is false only if it is known to do nothing but read. */
export interface ToolUse {
  readonly id: string
  readonly tool: string
  readonly input: Schema.Json
  readonly writes: boolean
  /** Set if the use was in a copy of the folder, as on a worker: its input, with the paths of the folder itself. */
  readonly inCopy?: { readonly input: Schema.Json } | undefined
}

/** A tool use that was not permitted. */
export interface Denial {
  readonly tool: string
  readonly input: Schema.Json
  /** The `--allow` rules that would permit it; none if no rule can. */
  readonly allow: ReadonlyArray<string>
}

/** More about the end of a tool use. */
export interface ToolEnding {
  /** The use was interrupted or given up, so the output is no result for the agent. */
  readonly cutShort?: true | undefined
  /** Comes back in the `ToolResult`, such as which files the agent has now seen. */
  readonly memo?: Schema.Json | undefined
  /** Comes back in the `ToolResult` too. */
  readonly media?: ReadonlyArray<Media> | undefined
}

/**
 * The stored conversation of one call, which outlives any stop. Tool uses, their results and corrections enter it by
 * themselves, so a backend adds only its model's replies or, if a CLI holds those, the id of that CLI's session.
 */
export interface Turns {
  /**
   * What earlier tries stored after `AgentRequest.prompt`, on whichever backend. It is empty for a new agent. The
   * working folder is as they left it. If its path has changed, so has that path in every entry but a `State`.
   */
  readonly earlier: ReadonlyArray<Entry>
  /** Call with a reply before its tools run. All but a `final` reply are on disk when this returns. */
  readonly keep: (entry: EntryOf<"Reply" | "State">) => Effect.Effect<void>
  /**
   * For a backend that cannot go on after all, as when a session is gone. Sets the stored conversation aside, and
   * gives the prompt for a new one, which tells the agent what its earlier tries changed.
   */
  readonly restart: Effect.Effect<string, BackendError>
}

/** A model request that is to go in a batch. Those with the same `model` and `variant` can share one. */
export interface BatchRequest {
  readonly model: string
  readonly variant: string
  readonly body: string
  /** About how many tokens it sends. By default that goes by the length of `body`. */
  readonly inputTokens?: number | undefined
}

/** How a backend tells the engine what an agent does. Every method counts as a sign of life. */
export interface Monitor {
  /** Call on any progress, such as a streamed token. */
  readonly alive: () => void
  /** Call before each model request but the first, or as near to that as possible, and let its failure through. It may wait for long. */
  readonly beforeTurn: Effect.Effect<void, BackendError>
  /** Tokens used since the last report, failed requests included. `usd` serves if the model has no listed price. */
  readonly used: (model: string, tokens: Tokens, usd?: number) => Effect.Effect<void>
  /**
   * If present, call it in place of each of the agent's model requests. It gives the `value` of the `BatchReply`, whose
   * tokens it has counted, or `undefined` if the request is to be made directly. It may wait for a day.
   */
  readonly batched?: ((request: BatchRequest) => Effect.Effect<Schema.Json | undefined, BackendError>) | undefined
  /** Absent where nothing is stored. */
  readonly turns?: Turns | undefined
  /** Text that the agent wrote on the way to its answer, unless `Turns.keep` has had it. */
  readonly said: (text: string) => void
  /** Each piece of the agent's text as it comes, if the backend streams. It is not stored, so report the whole too. */
  readonly streamed?: ((text: string) => void) | undefined
  /** A first write is in the journal when this returns. Silence is no stall until the tool has ended. */
  readonly toolStarted: (use: ToolUse) => Effect.Effect<void>
  /** Call with real paths, before the agent writes its own text there. A worktree keeps these even if git ignores them. */
  readonly willWrite?: ((paths: ReadonlyArray<string>) => void) | undefined
  /** An edit that the agent made elsewhere cannot be brought to its folder, for this reason. The run will be partial. */
  readonly lostEdit?: ((why: string) => void) | undefined
  /** Takes warnings to the run, for an agent that works on another machine. */
  readonly warn?: ((text: string) => void) | undefined
  readonly toolEnded: (id: string, output: string, failed: boolean, ending?: ToolEnding) => void
  /** Asks whoever is watching the run to permit one use of a tool. With nobody there it gives false at once. */
  readonly mayUse: (denial: Denial) => Effect.Effect<boolean>
  readonly denied: (denial: Denial) => void
  /** The backend waits by itself for that long. `throttled` narrows its concurrency, as a `busy` error does. */
  readonly waiting: (reason: string, ms: number, throttled: boolean) => void
  /** The call waits, with no set end, for something such as a worker. With no reason, that wait is over. */
  readonly queued: (reason?: string) => void
  /** Waits that long between tries of the backend's own. A pause or Ctrl-C stops the agent there. */
  readonly rest: (reason: string, ms: number, throttled?: boolean) => Effect.Effect<void>
}

/** One agent, from its prompt to its last repair turn. */
export interface Conversation {
  /**
   * Runs the agent until it answers. The first call sends the prompt, or goes on from `Turns.earlier`. A `correction`
   * rejects the last reply.
   * After a failure or an interruption, a call with no correction carries on, keeping as much paid work as it can.
   */
  readonly next: (correction?: string) => Effect.Effect<Reply, BackendError>
}

/** A way to run agents. */
export interface Backend {
  readonly name: string
  /** True if no write can happen before `Monitor.toolStarted` has returned. */
  readonly announcesWrites: boolean
  /**
   * True if the agent sees files only through tools that `Monitor.toolStarted` hears of, by Claude Code's names. Only
   * such a backend's answers are kept across a write, or taken by other runs.
   */
  readonly announcesReads?: boolean | undefined
  /** True if its agents work in a copy of the folder, and their uses are reported once they have happened. */
  readonly worksInCopy?: boolean | undefined
  /**
   * True if `open` goes on from `Turns.earlier`, and calls `Turns.restart` where it cannot. Otherwise a stopped agent
   * starts over, and the engine adds to its prompt what it had changed.
   */
  readonly continues?: boolean | undefined
  /** True if it offers `AgentRequest.customTools`. Otherwise a call that has any is refused. */
  readonly takesCustomTools?: boolean | undefined
  /** True if it sends the `media` of a request and of a `Correction`. Otherwise a call that has any is refused. */
  readonly takesMedia?: boolean | undefined
  /** True if it tells `Monitor.used` the cost itself, so that a model with no listed price is still counted. */
  readonly reportsCost?: boolean | undefined
  /** The most agents that it can run at once, if that is fewer than the run allows. */
  readonly concurrency?: number | undefined
  /** Turns a tier, an id or no name into the model to request. `undefined` leaves the choice to the agent. */
  readonly model: (name: string | undefined) => string | undefined
  /** Closing the scope ends the agent and every process that it started. */
  readonly open: (request: AgentRequest, monitor: Monitor) => Effect.Effect<Conversation, BackendError, Scope.Scope>
}

/** Where a call goes. */
export interface Route {
  readonly backend: Backend
  readonly model: string | undefined
}

/** The backends of a run. */
export class Backends extends Context.Service<
  Backends,
  {
    /** Finds the backend for a call. Either name may be absent, and `model` may be `backend:model`. */
    readonly route: (backend: string | undefined, model: string | undefined) => Effect.Effect<Route, BackendError>
    /** The name of the backend that `route` would find, so that a full one holds up no other. */
    readonly nameFor?: ((backend: string | undefined, model: string | undefined) => string) | undefined
    /** The most agents that a backend may run at once, if that is known before it is made. */
    readonly limitOf?: ((backend: string) => number | undefined) | undefined
    /** A backend's quota is spent. Gives true if `route` sends its calls to another from now on. */
    readonly fallBack?: ((backend: string) => boolean) | undefined
    /** A backend's batch API. It fails if there is none. */
    readonly batchApi?: ((backend: string) => Effect.Effect<BatchApi, BackendError>) | undefined
    readonly price: (model: string) => Price | undefined
    /** What a model with no price counts at, so that a ceiling binds it. */
    readonly assumedPrice?: Price | undefined
  }
>()("convoke/Backends") {}
