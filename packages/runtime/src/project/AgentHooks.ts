/** The hooks of one agent. Convoke runs them itself on every backend, and tells Claude Code to run none. */
import type { AgentRequest, Monitor } from "@convoke/core/engine"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { locate } from "../host/Paths.ts"
import type { Warn } from "../host/Warnings.ts"
import { type Asker, decide } from "../permissions/Decide.ts"
import { EDITING_TOOLS, namesTool, parseRules, READING_TOOLS } from "../permissions/rules/Rule.ts"
import { type Hook, type HookEvent, isGuard, matches, whyNotRun } from "./Hooks.ts"
import { type HookPlace, type HookReply, runHook } from "./RunHook.ts"

/** A tool use, by Claude Code's names. */
export interface HookedUse {
  readonly id: string
  readonly tool: string
  readonly input: Schema.Json
}

/** What the hooks that fit an event have said. */
export type Replies = ReadonlyArray<HookReply>

export interface AgentHooks {
  /** The guards that a tool would meet. */
  readonly guardsOf: (tool: string) => ReadonlyArray<Hook>
  /** Why a tool may not write, if an untrusted guard is for it. With no `use`, a guard's `if` is taken to fit. */
  readonly whyNoWrite: (tool: string, use?: HookedUse) => string | undefined
  readonly onTool: (event: HookEvent, use: HookedUse, more?: () => object) => Effect.Effect<Replies>
  /** Puts a file that a command changes to the guards of Write and Edit, but for those that have seen the command. */
  readonly onFile: (id: string, file: string) => Effect.Effect<Replies>
  readonly onAgent: (event: HookEvent, more?: object) => Effect.Effect<Replies>
  /** Why a hook has ended the agent, if one has. */
  readonly whyStopped: () => string | undefined
}

interface Setting extends Omit<HookPlace, "cwd"> {
  readonly hooks: ReadonlyArray<Hook>
  readonly request: AgentRequest
  readonly asker: Asker
  readonly monitor: Pick<Monitor, "alive">
  readonly warn: Warn
  /** One for all the agents of an attempt. */
  readonly sessionId: string
  /** An `async` hook runs until it ends or this closes. */
  readonly scope: Scope.Scope
}

/** Claude Code's name for an agent of no type. */
const DEFAULT_TYPE = "workflow-subagent"

const UNTRUSTED = "the project is not trusted. Trust it on a terminal or with --yes"

/** Whether a use fits a hook's `if`, which is whether that rule would deny it. A command that cannot be parsed fits. */
const fitsCondition = (asker: Asker, condition: string | undefined, { tool, input }: HookedUse): boolean => {
  const [rule] = parseRules([condition ?? ""])
  if (rule === undefined) return true
  const family = EDITING_TOOLS.includes(tool) ? "Edit" : READING_TOOLS.includes(tool) ? "Read" : tool
  if (!namesTool(rule, tool, "deny") && rule.tool !== family) return false
  if (rule.specifier === undefined) return true
  const policy = { ...asker.policy, allow: [...asker.policy.allow, tool], deny: [`${family}(${rule.specifier})`] }
  return !decide({ ...asker, policy }, tool, input).allowed
}

/** The uses of Write and Edit that a command's change to a file amounts to. Its text is not known beforehand. */
const asEdits = (id: string, file_path: string): ReadonlyArray<HookedUse> => [
  { id, tool: "Write", input: { file_path, content: "" } },
  { id, tool: "Edit", input: { file_path, old_string: "", new_string: "" } },
]

/** Guards compare paths as text, so they get them absolute and tidy. */
const withFullPath = ({ folder, place }: Asker, input: Schema.Json): unknown =>
  Predicate.isObject(input) && Predicate.isString(input.file_path)
    ? Object.assign({}, input, { file_path: locate(folder, place.home, input.file_path) })
    : input

export const makeAgentHooks = ({
  request,
  asker,
  monitor,
  warn,
  sessionId,
  scope,
  ...setting
}: Setting): AgentHooks => {
  const own = setting.hooks.filter(({ agentType }) => agentType === undefined || agentType === request.agentType)
  const hooks = own.filter(({ standing }) => standing !== "untrusted")
  const untrustedGuards = own.filter((hook) => hook.standing === "untrusted" && isGuard(hook))
  const agentType = request.agentType ?? DEFAULT_TYPE
  const common = {
    session_id: sessionId,
    transcript_path: "/dev/null",
    cwd: request.folder,
    permission_mode: request.readOnly ? "plan" : "acceptEdits",
    agent_id: `${sessionId.slice(0, 8)}-${request.call}`,
    agent_type: agentType,
  }
  let stopped: string | undefined

  const runOne = Effect.fnUntraced(function* (hook: Hook, input: object): Effect.fn.Return<HookReply> {
    if (hook.standing === "untrusted") return { block: whyNotRun(hook, UNTRUSTED) }
    if (hook.obstacle !== undefined) return isGuard(hook) ? { block: whyNotRun(hook, hook.obstacle) } : {}
    const running = runHook(hook, { ...setting, cwd: request.folder }, input)
    if (hook.isAsync) return yield* Effect.as(Effect.forkIn(running, scope), {})
    const { failure, ...reply } = yield* running
    stopped ??= reply.stop
    if (failure === undefined) return reply
    const message = `A ${hook.event} hook in ${hook.source} failed: ${failure.message}.`
    warn(message)
    return hook.blocksOnFailure || (isGuard(hook) && failure.isUndecided) ? { block: message } : reply
  })

  const runAll = (fitting: ReadonlyArray<Hook>, event: HookEvent, input: () => object): Effect.Effect<Replies> => {
    if (fitting.length === 0) return Effect.succeed([])
    const distinct = Arr.dedupeWith(fitting, (a, b) => keyOf(a) === keyOf(b))
    const whole = { ...common, hook_event_name: event, ...input() }
    const replies = Effect.forEach(distinct, (hook) => runOne(hook, whole), { concurrency: "unbounded" })
    // A slow hook is no stall.
    return Effect.raceFirst(replies, Effect.forever(Effect.delay(Effect.sync(monitor.alive), "500 millis")))
  }
  const matching = (event: HookEvent, name: string): ReadonlyArray<Hook> =>
    hooks.filter((hook) => hook.event === event && matches(hook, name))

  const runOn = (fitting: ReadonlyArray<Hook>, event: HookEvent, use: HookedUse, more?: () => object) =>
    runAll(fitting, event, () => ({
      tool_name: use.tool,
      tool_input: withFullPath(asker, use.input),
      tool_use_id: use.id,
      ...more?.(),
    }))
  const fits = (hook: Hook, use: HookedUse): boolean =>
    matches(hook, use.tool) && fitsCondition(asker, hook.condition, use)
  const fileGuards = own.filter((hook) => isGuard(hook) && (hook.condition !== undefined || !matches(hook, "Bash")))

  return {
    guardsOf: (tool) => matching("PreToolUse", tool).filter(isGuard),
    whyNoWrite: (tool, use) => {
      const guard = untrustedGuards.find((it) => (use ? fits(it, use) : matches(it, tool)))
      return guard && whyNotRun(guard, UNTRUSTED)
    },
    onTool: (event, use, more) =>
      runOn(
        hooks.filter((hook) => hook.event === event && fits(hook, use)),
        event,
        use,
        more,
      ),
    onFile: (id, file) => {
      const uses = asEdits(id, file)
      // A guard of both tools is asked once.
      const guards = Map.groupBy(fileGuards, (guard) => uses.find((use) => fits(guard, use)))
      const replies = Effect.forEach(uses, (use) => runOn(guards.get(use) ?? [], "PreToolUse", use))
      return Effect.map(replies, Arr.flatten)
    },
    onAgent: (event, more = {}) => runAll(matching(event, agentType), event, () => more),
    whyStopped: () => stopped,
  }
}

/** The same command runs once, however many files list it. */
const keyOf = ({ argv, pluginFolder, isAsync, blocksOnFailure, obstacle }: Hook): string =>
  JSON.stringify([argv, pluginFolder, isAsync, blocksOnFailure, obstacle])
