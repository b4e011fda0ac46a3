import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import { type AgentType, AgentTypes } from "../ports/AgentTypes.ts"
import type { Effort } from "../ports/Backend.ts"
import type { Isolation } from "../ports/Workspace.ts"
import type { Edits, Failure } from "../run/RunEvent.ts"
import { type AnySchema, toAnswerSchema } from "../workflow/AnswerSchema.ts"
import { type AgentCall, type Delivery, type Denied, Engine, type Site, type Thread } from "../workflow/Engine.ts"
import { type AgentError, AgentFailed, BudgetExceeded, describe } from "../workflow/Errors.ts"
import { callerOf } from "../workflow/Site.ts"
import { CurrentPhase, reportFailure } from "./Notes.ts"
import { attach, type PromptFile } from "./PromptFiles.ts"
import type { Tool, ToolServices } from "./Tool.ts"

/** A tool's name, or a tool of your own. */
export type AnyTool = string | Tool<unknown>

/** How an agent runs. An option is part of the call's identity unless it says otherwise. */
export interface AgentOptions<T extends AnyTool = string | Tool> {
  /** The name shown for the call; by default the start of the prompt. Not part of its identity. */
  readonly label?: string | undefined
  /** The group shown for the call, in place of the surrounding `phase`. Not part of its identity. */
  readonly phase?: string | undefined
  /** A tier (`haiku`, `sonnet`, `opus`), a model id or `backend:model`. By default the run's model. */
  readonly model?: string | undefined
  /** The model to use if neither the call nor the run names one. Not part of the call's identity. */
  readonly suggestedModel?: string | undefined
  /** A backend other than the run's. */
  readonly backend?: string | undefined
  readonly effort?: Effort | undefined
  /** An agent type, or the name of one. The call's own options win over it. */
  readonly agentType?: string | AgentType | undefined
  /** The agent can change nothing, so its result never makes a resume run later calls again. */
  readonly readOnly?: boolean | undefined
  /** A system prompt of its own. It follows that of its agent type. */
  readonly instructions?: string | undefined
  /** Images, PDFs and text files that go with the prompt. */
  readonly files?: ReadonlyArray<PromptFile> | undefined
  /** The only tools that the agent may have: built-in and MCP tools by name, and those that `tool` made. */
  readonly tools?: ReadonlyArray<T> | undefined
  readonly disallowedTools?: ReadonlyArray<string> | undefined
  /** Rules such as `Bash(npm test *)`. No other shell command may run. */
  readonly bashCommandClamp?: ReadonlyArray<string> | undefined
  /** Gives the agent a git worktree of its own. Its edits wait on a branch for `merge`. */
  readonly isolation?: "worktree" | Isolation | undefined
  /** How long the agent may be silent before it is tried again. Not part of the call's identity. */
  readonly stallMs?: number | undefined
  /** How long the agent may run before the call fails. Waits don't count. Not part of the call's identity. */
  readonly timeoutMs?: number | undefined
  /** Anything else that shapes the answer, such as the hash of a file that the prompt names. */
  readonly key?: Schema.Json | undefined
  /** Called before the answer is given, if the agent was denied a tool. Not part of the call's identity. */
  readonly onDenied?: ((denied: Denied) => void) | undefined
  /** @internal The prompt that a pattern sent in journals of format 1, whose answers a resume keeps. */
  readonly formerPrompt?: string | undefined
  /** @internal The `file:line` to report if the call fails; by default that of the caller. */
  readonly site?: Site | undefined
}

export const MAX_PROMPT_LENGTH = 16 * 1024 * 1024
const LABEL_LENGTH = 60

const labelFor = (prompt: string): string => {
  const start = prompt
    .slice(0, 4 * LABEL_LENGTH)
    // Markup, such as that of `asData`, would make every label start the same.
    .replaceAll(/<\/?data\b[^>]*>/g, "")
    .replaceAll(/\s+/g, " ")
    .trim()
  return start.length > LABEL_LENGTH ? `${start.slice(0, LABEL_LENGTH - 1).toWellFormed()}…` : start
}

const nonEmpty = (names: ReadonlyArray<string>): ReadonlyArray<string> | undefined =>
  names.length > 0 ? names : undefined

const isolationOf = (given: AgentOptions["isolation"]): Isolation | undefined => (given === "worktree" ? {} : given)

const isCustom = (tool: AnyTool): tool is Tool => !Predicate.isString(tool)

const isToolList = (tools: unknown): boolean =>
  Array.isArray(tools) && tools.every((tool) => Predicate.isString(tool) || Predicate.hasProperty(tool, "parameters"))

/** An agent with a job of its own, and no tool that reaches the project, has no use for the project's instructions. */
const standsAlone = ({ tools, instructions }: Options): boolean =>
  tools !== undefined && tools.every(isCustom) && (tools.length > 0 || instructions !== undefined)

/** The options that are part of the call's identity, with its agent type applied. */
const namedBy = (options: Options, type: AgentType | undefined): AgentCall["named"] => ({
  backend: options.backend,
  model: [options.model ?? type?.model].find((model) => model !== "inherit"),
  effort: options.effort ?? type?.effort,
  agentType: type?.name,
  instructions: options.instructions
    ? [type?.instructions, options.instructions].filter(Boolean).join("\n\n")
    : type?.instructions,
  projectInstructions: type?.projectInstructions ?? (standsAlone(options) ? false : undefined),
  readOnly: options.readOnly || type?.readOnly || undefined,
  tools:
    options.tools?.flatMap((tool) =>
      Predicate.isString(tool) ? (type?.tools?.includes(tool) === false ? [] : tool) : tool.name,
    ) ?? type?.tools,
  disallowedTools: nonEmpty([...(type?.disallowedTools ?? []), ...(options.disallowedTools ?? [])]),
  bashCommandClamp: options.bashCommandClamp,
  maxTurns: type?.maxTurns,
  isolation: isolationOf(options.isolation ?? type?.isolation),
  key: options.key,
})

const whyInvalid = (prompt: string, tools: ReadonlyArray<Tool>, readOnly = false): string | undefined => {
  const twin = tools.find(({ name }, at) => tools.findIndex((other) => other.name === name) < at)
  if (twin) return `it has two tools named ${twin.name}.`
  const writer = readOnly && tools.find((tool) => !tool.readOnly)
  if (writer) return `it is read-only, and its tool ${writer.name} is not. If that tool only reads, give it readOnly.`
  if (prompt.trim() === "") return "its prompt is blank."
  if (prompt.length > MAX_PROMPT_LENGTH) return "its prompt is over the limit of 16 MB. Pass a file's path instead."
  return undefined
}

const errorFor = (label: string, { reason, message: detail }: Failure): AgentError =>
  reason === "budget" || reason === "cap"
    ? new BudgetExceeded({ label, reason, detail })
    : new AgentFailed({ label, reason: reason === "threw" ? "crashed" : reason, detail })

/** An answer, and what the agent changed in its worktree, if anything. */
export interface Isolated<A> {
  readonly answer: A
  readonly edits: Edits | undefined
}

type Options = AgentOptions<AnyTool> & { readonly schema?: AnySchema<unknown> | undefined }

/** Makes a call a send of a conversation. */
interface Sending {
  readonly thread: Thread
  readonly onDelivery: (delivery: Delivery, call: AgentCall) => void
}

export const callAgent = (
  prompt: string,
  options: Options,
  site: Site,
  sending?: Sending,
): Effect.Effect<Isolated<unknown>, AgentError, Engine> =>
  Effect.withFiber((fiber) => {
    const label = options.label ?? labelFor(prompt)
    const fail = (failure: Failure, call?: number): Effect.Effect<never, AgentError, Engine> =>
      reportFailure(errorFor(label, failure), site, call)
    const { agentType } = options
    const found = typeof agentType === "string" ? fiber.getRef(AgentTypes)(agentType) : Result.succeed(agentType)
    if (Result.isFailure(found)) return fail({ reason: "invalid", message: found.failure })
    if (!isToolList(options.tools ?? []))
      return fail({ reason: "invalid", message: "its tools must be a list of names, and of values that tool() made." })
    const named = namedBy(options, found.success)
    const customTools = options.tools?.filter(isCustom) ?? []
    const invalid = whyInvalid(prompt, customTools, named.readOnly)
    if (invalid !== undefined) return fail({ reason: "invalid", message: invalid })
    const attached = attach(prompt, options.files)
    if (Result.isFailure(attached)) return fail({ reason: "invalid", message: attached.failure })
    const described = Result.try(() => options.schema && toAnswerSchema(options.schema))
    if (Result.isFailure(described)) return fail({ reason: "invalid", message: describe(described.failure) })

    const schema = described.success
    const request: AgentCall = {
      label,
      labelled: label === options.label || undefined,
      phase: options.phase ?? fiber.getRef(CurrentPhase),
      site,
      ...attached.success,
      formerPrompt: options.formerPrompt,
      schema,
      named,
      customTools: customTools.length > 0 ? customTools : undefined,
      toolNames: options.tools?.filter(Predicate.isString),
      suggestedModel: options.suggestedModel,
      stallMs: options.stallMs,
      timeoutMs: options.timeoutMs,
      thread: sending?.thread,
    }
    return Effect.flatMap(
      Engine.use((engine) => engine.agent(request)),
      (delivery) => {
        const { call, outcome, denied } = delivery
        sending?.onDelivery(delivery, request)
        if (outcome._tag === "Failed") return fail(outcome.failure, call)
        if (denied) options.onDenied?.(denied)
        // This fails only if a check that JSON Schema cannot express has changed since the answer was recorded.
        return Result.match(schema?.decode(outcome.value) ?? Result.succeed(outcome.value), {
          onSuccess: (answer) => Effect.succeed({ answer, edits: outcome.edits }),
          onFailure: (problem) => fail({ reason: "schema", message: `${problem}. Use --rerun to ask again.` }, call),
        })
      },
    )
  })

/** Runs one agent in a fresh context. It gives the agent's final text or, with a `schema`, the decoded answer. */
export function agent<A, T extends AnyTool = string>(
  prompt: string,
  options: AgentOptions<T> & { readonly schema: AnySchema<A> },
): Effect.Effect<A, AgentError, Engine | ToolServices<T>>
export function agent<T extends AnyTool = string>(
  prompt: string,
  options?: AgentOptions<T> & { readonly schema?: undefined },
): Effect.Effect<string, AgentError, Engine | ToolServices<T>>
export function agent<T>(
  prompt: string,
  options: Options = {},
): Effect.Effect<unknown, AgentError, Engine | ToolServices<T>> {
  return Effect.map(callAgent(prompt, options, options.site ?? callerOf(agent)), ({ answer }) => answer)
}

/** Runs an agent in a worktree of its own, and gives its edits beside its answer. */
export function isolatedAgent<A, T extends AnyTool = string>(
  prompt: string,
  options: AgentOptions<T> & { readonly schema: AnySchema<A> },
): Effect.Effect<Isolated<A>, AgentError, Engine | ToolServices<T>>
export function isolatedAgent<T extends AnyTool = string>(
  prompt: string,
  options?: AgentOptions<T> & { readonly schema?: undefined },
): Effect.Effect<Isolated<string>, AgentError, Engine | ToolServices<T>>
export function isolatedAgent<T>(
  prompt: string,
  options: Options = {},
): Effect.Effect<Isolated<unknown>, AgentError, Engine | ToolServices<T>> {
  return callAgent(
    prompt,
    { ...options, isolation: options.isolation ?? "worktree" },
    options.site ?? callerOf(isolatedAgent),
  )
}
