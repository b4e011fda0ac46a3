import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import { withoutRestartNote } from "../engine/agent/RestartNote.ts"
import {
  type AgentRequest,
  type Backend,
  BackendError,
  type Exchange,
  type Monitor,
  type ToolOutput,
} from "../ports/Backend.ts"

/** One turn of a scripted agent. */
export interface Turn {
  /** Its prompt has any note of what an earlier try changed. The prompt that a script is given has none. */
  readonly request: AgentRequest
  /** Why the last answer was sent back, if it was. */
  readonly correction: string | undefined
  /** For a send, the earlier prompts of its conversation, with their answers. */
  readonly history: ReadonlyArray<Exchange>
  /** Counts the call as having edited a file. */
  readonly write: Effect.Effect<void>
  /** Has the agent use a tool. One of your own really runs. Any other is only recorded, and gives no output. */
  readonly use: (tool: string, input?: Schema.Json) => Effect.Effect<ToolOutput>
  /** Reports more output tokens than the usual 100. */
  readonly spend: (outputTokens: number) => Effect.Effect<void>
  readonly monitor: Monitor
}

/**
 * Plays every agent. It gives text or, for a call with a schema, the JSON of the answer; or an Effect of either, which
 * may wait or fail.
 */
export type Script = (prompt: string, turn: Turn) => Schema.Json | Effect.Effect<Schema.Json, BackendError>

/** The failure of a scripted agent. The default kind fails the call, `busy` is retried and `quota` suspends the run. */
export const agentError = (
  message: string,
  kind: BackendError["kind"] = "rejected",
): Effect.Effect<never, BackendError> => Effect.fail(new BackendError({ kind, message }))

const isWrapper = ({ schema }: AgentRequest): boolean =>
  Predicate.isObject(schema?.properties) && Object.keys(schema.properties).join() === "value"

const READERS = new Set(["Read", "Glob", "Grep", "WebFetch", "WebSearch"])

const toolUser = ({ tools, customTools, readOnly }: AgentRequest, monitor: Monitor): Turn["use"] => {
  let uses = 0
  return Effect.fnUntraced(function* (tool, input = {}) {
    const custom = customTools?.find(({ name }) => name === tool)
    const writes = !(custom?.readOnly ?? READERS.has(tool))
    // A shell may only read, and the permission rules that would tell are not part of a test.
    const isBarred = writes && readOnly && tool !== "Bash"
    const isListed = tools?.some((rule) => rule.includes("*") || tool.startsWith(rule.split("(", 1)[0]!)) ?? true
    const has = (custom !== undefined || (isListed && /^([A-Z]|mcp__)/.test(tool))) && !isBarred
    const id = `use ${++uses}`
    yield* monitor.toolStarted({ id, tool, input, writes: has && writes && !readOnly })
    const given = { output: has ? "" : `This agent has no ${tool} tool.`, failed: !has }
    const result = has && custom ? yield* custom.run(input) : given
    monitor.toolEnded(id, result.output, result.failed)
    return result
  })
}

/** The prompt as the workflow gave it. */
export const promptOf = ({ prompt, send }: AgentRequest): string => send?.prompt ?? withoutRestartNote(prompt)

const used = (
  { request, monitor }: Pick<Turn, "request" | "monitor">,
  input: number,
  output: number,
): Effect.Effect<void> => monitor.used(request.model ?? "scripted", { input, output, cacheRead: 0, cacheWrite: 0 })

const play = Effect.fnUntraced(function* (script: Script, turn: Turn) {
  const { request } = turn
  const given = script(promptOf(request), turn)
  const answer = Effect.isEffect(given) ? yield* given : given
  yield* used(turn, 1000, 100)
  if (request.schema === undefined) return { text: Predicate.isString(answer) ? answer : JSON.stringify(answer) }
  const wrap = isWrapper(request) && !Predicate.hasProperty(answer, "value")
  return { text: "", structured: wrap ? { value: answer } : answer }
})

/** A backend that answers from a function. Each answer uses 1,000 input and 100 output tokens. */
export const scriptedBackend = (script: Script): Backend => ({
  name: "scripted",
  announcesWrites: true,
  takesCustomTools: true,
  takesMedia: true,
  model: (name) => name ?? "scripted",
  open: (request, monitor) => {
    const write = Effect.map(monitor.toolStarted({ id: "write", tool: "Write", input: {}, writes: true }), () =>
      monitor.toolEnded("write", "", false),
    )
    const use = toolUser(request, monitor)
    const history = request.send?.exchanges ?? []
    const spend: Turn["spend"] = (output) => used({ request, monitor }, 0, output)
    return Effect.succeed({
      next: (correction) => play(script, { request, correction, history, write, use, spend, monitor }),
    })
  },
})
