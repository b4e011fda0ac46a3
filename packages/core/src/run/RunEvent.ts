/**
 * Everything that happens in a run, in order. These events are the journal's format: after changing one, add an
 * upgrade to `StoredEvent.ts` for those that earlier versions wrote.
 */
import * as Schema from "effect/Schema"
import { Finding } from "./Finding.ts"
import { fileEvents } from "./Look.ts"
import { Media } from "./Media.ts"
import { Sample } from "./Sample.ts"
import { ToolRequest } from "./Turn.ts"
import { Savings, Usage } from "./Usage.ts"

const OptionalString = Schema.optional(Schema.String)
const OptionalNumber = Schema.optional(Schema.Finite)
const OptionalFlag = Schema.optional(Schema.Boolean)
const Json = Schema.Json

/** How an attempt ended. */
export const EndStatus = Schema.Literals(["completed", "partial", "failed", "suspended", "interrupted"])
export type EndStatus = typeof EndStatus.Type

/** What a call does. */
export const CallKind = Schema.Literals(["agent", "step", "ask", "timer"])
export type CallKind = typeof CallKind.Type

/** Why an agent has no answer. */
export const AgentFailureReason = Schema.Literals([
  "rejected",
  "refusal",
  "truncated",
  "turns",
  "crashed",
  "skipped",
  "schema",
  "stalled",
  "timeout",
  "invalid",
])

/** Why a call has no result. */
export const Failure = Schema.Struct({
  reason: Schema.Literals([...AgentFailureReason.literals, "budget", "cap", "threw"]),
  message: Schema.String,
  /** What a step failed with, if that fits its `error` schema. */
  error: Schema.optional(Json),
})
export type Failure = typeof Failure.Type

/** What an isolated agent changed: a commit on a branch, and the commit that it started from. */
export const Edits = Schema.Struct({
  branch: Schema.String,
  commit: Schema.String,
  base: Schema.String,
  /** Paths from the repository's root. */
  files: Schema.Array(Schema.String),
  /** The user's branch when the agent started, or `HEAD` if none. The edits land on no other. */
  startedOn: Schema.optionalKey(Schema.String),
  /** The edits of a conversation's earlier sends, oldest first. These hold them, and land or are discarded with them. */
  replaces: Schema.optionalKey(Schema.Array(Schema.Struct({ branch: Schema.String, commit: Schema.String }))),
})
export type Edits = typeof Edits.Type

/** One try's use of a worktree: where that is, and what the `Workspace` needs to make it again as the try leaves it. */
export const Tenure = Schema.Struct({ root: Schema.String, receipt: Json })
export type Tenure = typeof Tenure.Type

/** The result of a call. */
export const Outcome = Schema.TaggedUnion({
  /** `lost` says why, for each edit that could not be kept. A question has `expired` if nobody answered in time. */
  Succeeded: {
    value: Json,
    edits: Schema.optional(Edits),
    lost: Schema.optional(Schema.Array(Schema.String)),
    expired: OptionalFlag,
  },
  Failed: { failure: Failure },
})
export type Outcome = typeof Outcome.Type

export const succeeded = (value: Schema.Json): Outcome => ({ _tag: "Succeeded", value })
export const failed = (reason: Failure["reason"], message: string): Outcome => ({
  _tag: "Failed",
  failure: { reason, message },
})

/** The ceilings of an attempt. `budget` is in output tokens. */
export const Limits = Schema.Struct({
  concurrency: Schema.Finite,
  maxAgents: Schema.Finite,
  maxUsd: OptionalNumber,
  budget: OptionalNumber,
})
export type Limits = typeof Limits.Type

/** A line for the user. A `problem` makes the run partial. */
export const Note = Schema.Struct({
  level: Schema.Literals(["log", "warning", "problem"]),
  text: Schema.String,
  /** The user's own `file:line`. */
  site: OptionalString,
  call: OptionalNumber,
})
export type Note = typeof Note.Type

const at = Schema.Finite
const call = Schema.Finite
/** Where the workflow stood when it asked for a call: see `Trail`. Only a question has a `basis`. */
const standing = { point: OptionalNumber, basis: OptionalNumber }
const denial = { tool: Schema.String, input: Json, allow: Schema.Array(Schema.String) }

/** One thing that happened in a run, `at` a time in epoch milliseconds. */
export const RunEvent = Schema.TaggedUnion({
  AttemptStarted: {
    at,
    name: Schema.String,
    description: Schema.String,
    phases: Schema.Array(Schema.String),
    args: Schema.optional(Json),
    limits: Limits,
    /** The version of `Identity` that made this attempt's hashes. */
    identity: Schema.Finite,
    /** Names the workflow's code, its args and its budget, if the host knows the code. */
    version: OptionalString,
    /** Calls whose results are set aside, to be tried again. */
    retry: Schema.Array(call),
    keepCache: OptionalFlag,
    dryRun: OptionalFlag,
    /** The run that the events before this one were copied from. */
    forkOf: OptionalString,
    /** What the host needs to start the run again: its source, folder and options. */
    launch: Schema.optional(Json),
  },
  PhaseStarted: { at, title: Schema.String },
  Noted: { at, ...Note.fields },
  /** Each attempt reports its findings anew, as it replays the workflow. */
  FindingReported: { at, finding: Finding },
  /** The call will run live. It keeps its number when a later attempt runs it again. */
  CallRequested: {
    at,
    call,
    kind: CallKind,
    hash: Schema.String,
    /** How many calls lead up to this one, each made once the result of the one before had arrived. */
    depth: Schema.Finite,
    label: Schema.String,
    /** The workflow gave this agent's label. Otherwise that is the start of its prompt. */
    labelled: OptionalFlag,
    phase: OptionalString,
    prompt: OptionalString,
    options: Schema.optional(Json),
    ...standing,
    once: OptionalFlag,
    /** An agent has stored turns to go on from, so what it did in them still counts. */
    goesOn: OptionalFlag,
    /** An agent that was stopped after it wrote has since missed a write, so it starts over. */
    stale: OptionalFlag,
    /** The commits whose edits this step writes to the working tree. */
    lands: Schema.optional(Schema.Array(Schema.String)),
  },
  /** A recorded result is claimed. `stale` means that it missed a write, and is kept by `keepCache` or as `once`. */
  CallReused: {
    at,
    call,
    label: Schema.String,
    phase: OptionalString,
    stale: OptionalFlag,
    ...standing,
    /** The call's hash from now on, if it was found by the one that format 1 gave it. */
    hash: OptionalString,
    /** The files that the run has changed ahead of this step since the step ran. */
    missed: OptionalString,
  },
  /** `blind` means that the agent could write before the journal hears of it. */
  TryStarted: {
    at,
    call,
    backend: OptionalString,
    model: OptionalString,
    blind: OptionalFlag,
    /** The backend's `announcesReads` and `worksInCopy`. */
    watched: OptionalFlag,
    inCopy: OptionalFlag,
    worktree: Schema.optional(Tenure),
    /** For a step with an idempotency key: see `StepKeys`. */
    serial: OptionalNumber,
  },
  /** The call's next try starts afresh: it gets no turn, worktree or note from those before. */
  CallReset: { at, call },
  /** The agent cannot go on with its conversation. It starts another, from the prompt with this added. */
  AgentRestarted: { at, call, note: Schema.String },
  /** A `Reply` of `Turn.ts`. Without a `text`, its words are those of the `AgentSaid` just before. */
  AgentReplied: {
    at,
    call,
    final: Schema.Boolean,
    text: OptionalString,
    requests: Schema.optional(Schema.Array(ToolRequest)),
    native: Schema.optional(Json),
  },
  /** A `State` of `Turn.ts`. */
  StateKept: { at, call, name: Schema.String, value: Json },
  TryFailed: { at, call, message: Schema.String },
  CallWaiting: { at, call, reason: Schema.String, until: OptionalNumber, forPerson: OptionalFlag },
  /** A wait with no set end is over. */
  CallContinued: { at, call },
  AgentSaid: { at, call, text: Schema.String },
  /** The answer was sent back for repair. A person's answer has its `value`. */
  AnswerRejected: { at, call, problem: Schema.String, correction: OptionalString, value: Schema.optional(Json) },
  /** A person's answer waits for the run to take it. This is never stored: readers add it from the run's inbox. */
  AnswerLeft: { at, call, value: Json },
  /** With a `request`, the input is stored only in the latest `AgentReplied`, at that index. */
  ToolStarted: {
    at,
    call,
    id: Schema.String,
    tool: Schema.String,
    input: Json,
    request: OptionalNumber,
    writes: Schema.Boolean,
  },
  /** An output that is `whole` is longer than people are shown. */
  ToolEnded: {
    at,
    call,
    id: Schema.String,
    output: Schema.String,
    failed: Schema.Boolean,
    whole: OptionalFlag,
    memo: Schema.optional(Json),
    media: Schema.optional(Schema.Array(Media)),
    cutShort: OptionalFlag,
  },
  /** `folder` is where the agent was working. */
  ToolDenied: { at, call, ...denial, folder: Schema.String },
  /** Someone is watching, and is asked to permit a tool that the allowlist does not. */
  PermissionAsked: { at, call, ...denial },
  /** `forRun` holds the rules that the person allowed for the rest of the run. */
  PermissionDecided: { at, call, granted: Schema.Boolean, forRun: Schema.optional(Schema.Array(Schema.String)) },
  /** A batch is about to be sent, with the `TurnBatched` that follow. `id` is Convoke's own name for it. */
  BatchOpened: { at, batch: Schema.Finite, id: Schema.String, backend: Schema.String, model: Schema.String },
  /** The agent's next turn is in that batch, and is expected to use this much. `folder` is its worktree's root. */
  TurnBatched: { at, call, batch: Schema.Finite, usd: Schema.Finite, output: Schema.Finite, folder: OptionalString },
  /** The provider has the batch, under this `id`. */
  BatchAccepted: { at, batch: Schema.Finite, id: Schema.String },
  /** Whatever the batch cost is in the `TokensUsed` just before. */
  BatchEnded: { at, batch: Schema.Finite },
  TokensUsed: { at, call, model: Schema.String, usage: Usage, saved: Schema.optional(Savings) },
  /** `writes` is false only if the call is known to have done nothing but read. `takenFrom` is an equal call that did the work. */
  CallFinished: { at, call, outcome: Outcome, writes: Schema.Boolean, takenFrom: OptionalNumber },
  /** The workflow itself tried this failed call again, as the call `by`, which succeeded. So nothing was lost. */
  CallRecovered: { at, call, by: call },
  /** A try ended with no answer, and these are the edits that it had made in its worktree. */
  EditsShelved: { at, call, edits: Edits },
  /** The workflow no longer wants the result. */
  CallAbandoned: { at, call },
  ...fileEvents,
  /** Nothing new starts from here on. */
  AttemptHalting: { at, reason: Schema.String, paused: OptionalFlag },
  /** A pause was taken back in time. */
  AttemptContinued: { at },
  /** Only a pilot that has come to its end has a `sample`. */
  AttemptEnded: {
    at,
    status: EndStatus,
    result: Schema.optional(Json),
    error: OptionalString,
    /** A person ended it, so no host takes it up unasked. */
    stopped: OptionalFlag,
    sample: Schema.optional(Sample),
  },
})
export type RunEvent = typeof RunEvent.Type

/** The event with that tag. */
export type EventOf<Tag extends RunEvent["_tag"]> = Extract<RunEvent, { readonly _tag: Tag }>
