/** The one service that a workflow needs. Only plain data crosses it, so a workflow may bring its own `effect`. */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { JsonSchema } from "effect/JsonSchema"
import type * as Schema from "effect/Schema"
import type { AgentRequest, CustomTool } from "../ports/Backend.ts"
import type { JournalError } from "../ports/Journal.ts"
import type { StepLook } from "../ports/Looks.ts"
import type { Isolation } from "../ports/Workspace.ts"
import type { Finding } from "../run/Finding.ts"
import type { Media } from "../run/Media.ts"
import type { Edits, Note, Outcome } from "../run/RunEvent.ts"
import type { AnswerSchema } from "./AnswerSchema.ts"

/** Where a call was made, as `file:line`. It is asked for only when the call fails. */
export type Site = () => string | undefined

/** What is shown of a call. None of it is part of the call's identity. */
interface Described {
  readonly label: string
  readonly phase: string | undefined
  readonly site?: Site | undefined
}

/** A conversation as it stands before a send. Its text is in the journal. */
export interface Thread {
  /** Oldest first. */
  readonly sends: ReadonlyArray<
    Pick<Delivery, "call" | "attempt"> & Pick<AgentCall, "media"> & { readonly isAnswered: boolean }
  >
  /** The edits as of the conversation's last answer. */
  readonly edits: Edits | undefined
}

/** An agent call with its agent type applied. */
export interface AgentCall extends Described {
  /** The workflow gave the label. Otherwise that is the start of the prompt. */
  readonly labelled?: boolean | undefined
  readonly prompt: string
  /** What the prompt was in journals of format 1, if a pattern has reordered it since. */
  readonly formerPrompt?: string | undefined
  readonly schema: AnswerSchema<unknown> | undefined
  readonly media?: ReadonlyArray<Media> | undefined
  /** The engine gives them the services that the caller has. */
  readonly customTools?: ReadonlyArray<CustomTool> | undefined
  /** The names in the call's own `tools`, each of which must give a tool. */
  readonly toolNames?: ReadonlyArray<string> | undefined
  /** With the prompt, its media, the schema and the custom tools, the call's identity. */
  readonly named: Partial<
    Omit<
      AgentRequest,
      "call" | "prompt" | "sharedOpenings" | "schema" | "folder" | "send" | "media" | "customTools" | "neededTools"
    >
  > & {
    readonly backend?: string | undefined
    readonly agentType?: string | undefined
    readonly isolation?: Isolation | undefined
  }
  readonly suggestedModel: string | undefined
  readonly stallMs: number | undefined
  readonly timeoutMs: number | undefined
  /** Only a send has this. */
  readonly thread?: Thread | undefined
}

/** Makes up a value that fits a schema, for a dry run. */
export type Simulate = (schema: JsonSchema) => Schema.Json

/** A question for a person. Its label is its text. */
export interface Question extends Described {
  /** The label shows all that the answer depends on. Otherwise the answer depends on every result before it. */
  readonly isSelfContained?: boolean | undefined
  /** The pipeline item that it is asked for. */
  readonly item?: string | undefined
  readonly schema: AnswerSchema<unknown> | undefined
  /** How long it stays open from when it was first asked, whether or not a process lives. */
  readonly timeoutMs?: number | undefined
}

/** Edits that wait to be merged, and the call that made them. */
export interface PendingEdits extends Edits {
  readonly call: number
  readonly label: string
}

/** Any other Effect whose result is journaled. */
export interface StepCall<R> extends Described {
  readonly input: Schema.Json | undefined
  /** The pipeline item, which stands in for an absent `input`. */
  readonly item?: string | undefined
  readonly readOnly: boolean
  readonly look?: StepLook | undefined
  /** The command that it runs. */
  readonly argv?: ReadonlyArray<string> | undefined
  /** By default, unless it is `readOnly`. */
  readonly once?: boolean | undefined
  readonly lands?: ReadonlyArray<string> | undefined
  readonly needsSlot: boolean
  /** What a dry run gives in place of running it. */
  readonly simulated: (simulate: Simulate) => Schema.Json
  /** A function is given the step's idempotency key. */
  readonly run: Effect.Effect<Outcome, never, R> | ((key: string) => Effect.Effect<Outcome, never, R>)
}

/** A call's result, as the workflow is given it. */
export interface Delivery {
  readonly call: number
  /** The attempt that got the result. A call that runs again keeps its number. */
  readonly attempt: number
  readonly outcome: Outcome
  readonly denied?: Denied | undefined
}

/** The tools that an agent was denied on the way to its answer. */
export interface Denied {
  readonly tools: ReadonlyArray<string>
  /** No use of any tool was permitted. */
  readonly isEveryUse: boolean
}

/** Ceilings on output tokens and on US dollars. */
export interface BudgetLimits {
  readonly tokens?: number | undefined
  readonly usd?: number | undefined
}

/** Output tokens, counted over the results delivered so far. `total` is `null` if there is no ceiling. */
export interface BudgetState {
  readonly total: number | null
  readonly spent: number
  readonly remaining: number
}

/**
 * Runs an Effect's agent calls as one group under a limit, lowest rank first. The Effect itself starts at once and only
 * its live calls wait, so a resume finds every recorded call.
 */
export type Limited = <A, E, R>(rank: number, effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>

/** Runs a workflow's calls. `convoke run`, `@convoke/runtime` and `@convoke/core/testing` provide it. */
export class Engine extends Context.Service<
  Engine,
  {
    readonly agent: (call: AgentCall) => Effect.Effect<Delivery>
    readonly step: <R>(call: StepCall<R>) => Effect.Effect<Delivery, never, R>
    readonly ask: (question: Question) => Effect.Effect<Delivery>
    /** Takes the delivered edits that no merge has taken yet, or those of them with these commits. */
    readonly takeEdits: (commits?: ReadonlyArray<string>) => ReadonlyArray<PendingEdits>
    /** What this run's agents gave a tool, each time that it worked. It grows with the run, so read it inside a `step`. */
    readonly toolInputs: (tool: string) => Effect.Effect<ReadonlyArray<Schema.Json>, JournalError>
    readonly note: (note: Note) => void
    readonly finding: (finding: Finding) => Effect.Effect<void>
    readonly enterPhase: (title: string) => void
    /** Makes a limit of so many groups at once. */
    readonly limit: (size: number) => Limited
    readonly budget: Effect.Effect<BudgetState>
    readonly withBudget: <A, E, R>(limits: BudgetLimits, effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
  }
>()("convoke/Engine") {}
