/** Puts what an ACP agent does with its own tools in Claude Code's terms, to be judged and reported. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { resolve } from "node:path"
import { shellLine } from "../../host/ShellLine.ts"
import { type Asker, type Decision, decide, onlyReads } from "../../permissions/Decide.ts"
import { judge } from "../../permissions/Judge.ts"
import { type Grant, type JudgedPaths, refuse } from "../../permissions/rules/Decision.ts"
import { refuseSecrets, secretsBelow } from "../../permissions/Secrets.ts"
import { makeSeenFiles, openUses } from "../../permissions/SeenFiles.ts"
import type { Agent } from "../cli/Driver.ts"
import type { Dialect, ToolCall } from "./AcpSession.ts"
import { isLent } from "./LentTools.ts"

interface Use {
  readonly tool: string
  readonly input: Schema.JsonObject
}

/** Agents name their tools' parameters as they like. */
const PATH_FIELD = /^(file_?path|path|source|destination)$/i
const FOLDER_FIELD = /^(cwd|workdir|dir_path|directory)$/

const textsIn = (input: Schema.JsonObject, names: RegExp): ReadonlyArray<string> =>
  Object.entries(input).flatMap(([name, value]) => (names.test(name) && Predicate.isString(value) ? [value] : []))

const commandOf = (input: Schema.JsonObject, folder: string): Schema.JsonObject => {
  const given = input.command ?? input.cmd
  const line = Array.isArray(given) && given.every(Predicate.isString) ? shellLine(given) : given
  if (!Predicate.isString(line)) return {}
  const elsewhere = textsIn(input, FOLDER_FIELD).find((path) => resolve(folder, path) !== folder)
  return { command: elsewhere === undefined ? line : `${shellLine(["cd", elsewhere])} && ${line}` }
}

/** What a call amounts to. One that does not say what it acts on has an empty input, which no rule permits. */
const usesOf = (
  { kind, title, rawInput, locations, content }: ToolCall,
  folder: string,
): readonly [Use, ...Array<Use>] => {
  const input = Predicate.isObject(rawInput) ? (rawInput as Schema.JsonObject) : {}
  const named = [...(locations ?? []), ...(content ?? [])].flatMap(({ path }) => path ?? [])
  const [first, ...others] = new Set([...named, ...textsIn(input, PATH_FIELD)])
  const onFiles = (tool: string, field: string): readonly [Use, ...Array<Use>] => [
    { tool, input: first === undefined ? {} : { [field]: first } },
    ...others.map((path) => ({ tool, input: { [field]: path } })),
  ]
  switch (kind) {
    case "read":
      return onFiles("Read", "file_path")
    case "search":
      return onFiles("Grep", "path")
    case "edit":
    case "delete":
    case "move":
      return onFiles("Edit", "file_path")
    case "execute":
      return [{ tool: "Bash", input: commandOf(input, folder) }]
    case "fetch":
      return [{ tool: "WebFetch", input }]
    case "think":
      return [{ tool: "TodoWrite", input }]
    default:
      return [{ tool: "OtherTool", input: { title: title ?? "", input } }]
  }
}

/** The agent runs its own search, which cannot be told to leave secrets out. */
const unlessItFindsSecrets = (asker: Asker, tool: string, granted: Grant): Decision => {
  if (granted.additions !== undefined) return refuse("This search would show a file of secrets.")
  const secrets = tool === "Grep" ? granted.paths.read.flatMap((top) => secretsBelow(asker, top)) : []
  return refuseSecrets(asker, "Read", secrets) ?? granted
}

/** What the uses of one call do to files. To delete a file, or to give all of its `content`, replaces it. */
const pathsOf = ({ kind, rawInput }: ToolCall, grants: ReadonlyArray<Grant>): JudgedPaths => {
  const all = (key: Exclude<keyof JudgedPaths, "redirects" | "isComplete">): ReadonlyArray<string> =>
    grants.flatMap(({ paths }) => paths[key] ?? [])
  const whole = kind === "delete" || (kind === "edit" && Predicate.hasProperty(rawInput, "content"))
  const [read, written] = [all("read"), all("written")]
  return { read, written, shown: all("shown"), replaced: whole ? written : all("replaced"), amended: all("amended") }
}

/** Reports an agent's tools, and answers its requests for permission by the run's rules. */
export const acpGate = Effect.fnUntraced(function* (
  agent: Agent,
): Effect.fn.Return<Pick<Dialect, "onTool" | "permits">, never, Scope.Scope> {
  const { monitor } = agent
  const seen = makeSeenFiles(agent.asker.place)
  const asker = { ...agent.asker, knows: seen.knows, owns: seen.owns }
  const uses = openUses(seen)
  yield* Effect.addFinalizer(() => Effect.sync(uses.endAll))
  const calls = new Map<string, ToolCall>()
  const started = new Set<string>()
  /** The calls that the toolbox checks and reports. A later title may be the model's words, so only the first counts. */
  const lent = new Set<string>()

  const merge = (update: ToolCall): ToolCall => {
    if (!calls.has(update.toolCallId) && isLent(update, agent.tools)) lent.add(update.toolCallId)
    const given = Object.entries(update).filter(([, value]) => Predicate.isNotNullish(value))
    const call = { ...calls.get(update.toolCallId), ...Object.fromEntries(given) } as ToolCall
    calls.set(call.toolCallId, call)
    return call
  }

  const begin = Effect.fnUntraced(function* (call: ToolCall) {
    const id = call.toolCallId
    if (started.has(id)) return
    started.add(id)
    const [{ tool, input }] = usesOf(call, asker.folder)
    yield* agent.beforeTool
    yield* monitor.toolStarted({ id, tool, input, writes: !onlyReads(tool, input) })
  })

  return {
    onTool: Effect.fnUntraced(function* (update) {
      const call = merge(update)
      const { toolCallId: id, status, content } = call
      // A pending call's input may still be incomplete.
      if ((status ?? "pending") === "pending") return
      if (lent.has(id)) return status === "in_progress" ? undefined : yield* agent.replied()
      // Agents seldom ask before they read, and what they read counts all the same.
      if (!started.has(id)) {
        const decisions = usesOf(call, asker.folder).map(({ tool, input }) => decide(asker, tool, input))
        uses.begin(
          id,
          pathsOf(
            call,
            decisions.filter((decision) => decision.allowed),
          ),
        )
      }
      yield* begin(call)
      if (status === "in_progress") return
      uses.end(id, status !== "failed")
      calls.delete(id)
      monitor.toolEnded(id, (content ?? []).map((part) => part.content?.text ?? "").join(""), status === "failed")
      yield* agent.replied()
    }),
    permits: Effect.fnUntraced(function* (update) {
      const call = merge(update)
      if (lent.has(call.toolCallId)) return true
      const grants: Array<Grant> = []
      for (const { tool, input } of usesOf(call, asker.folder)) {
        const judged = yield* judge(asker, monitor, tool, input)
        const decision = judged.allowed ? unlessItFindsSecrets(judged.asker, tool, judged) : judged
        if (!decision.allowed) {
          monitor.denied({ tool, input, allow: decision.allow })
          return false
        }
        grants.push(decision)
      }
      if (uses.begin(call.toolCallId, pathsOf(call, grants)) !== undefined) return false
      yield* begin(call)
      return true
    }),
  }
})
