/** Hooks as Claude Code's files define them: https://code.claude.com/docs/en/hooks */
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { tried } from "../host/Files.ts"
import { plainKey } from "../host/Suggest.ts"
import type { Warn } from "../host/Warnings.ts"
import { EDITING_TOOLS, READING_TOOLS } from "../permissions/rules/Rule.ts"
import { textOf } from "./FrontMatter.ts"

const HookEvent = Schema.Literals(["PreToolUse", "PostToolUse", "PostToolUseFailure", "SubagentStart", "SubagentStop"])
export type HookEvent = typeof HookEvent.Type

const Text = Schema.optional(Schema.String)

/** One handler of one event. It is plain data, so that a job can carry it to a worker. */
export const Hook = Schema.Struct({
  event: HookEvent,
  /** The file that defines it, for messages. */
  source: Schema.String,
  /** Its `CLAUDE_PROJECT_DIR`, from the repository's root. */
  projectFolder: Schema.String,
  pluginFolder: Text,
  /** Set if it is for one agent type alone. */
  agentType: Text,
  matcher: Schema.String,
  /** Its `if`: a permission rule that the tool use must fit. */
  condition: Text,
  argv: Schema.Array(Schema.String),
  timeoutMs: Schema.Finite,
  isAsync: Schema.Boolean,
  blocksOnFailure: Schema.Boolean,
  /** An `untrusted` hook is never run. A `managed` one is the organisation's, which no other file can turn off. */
  standing: Schema.optional(Schema.Literals(["untrusted", "managed"])),
  /** Why it cannot be run, and the fix. */
  obstacle: Text,
})
export type Hook = typeof Hook.Type

export type HookOrigin = Pick<Hook, "source" | "projectFolder" | "pluginFolder" | "agentType" | "standing">

/** What a hook of any event would run. */
export type HookCommand = Pick<Hook, "argv" | "projectFolder" | "pluginFolder">

const DEFAULT_SECONDS = 600
const SHAPE =
  'Write it like { "PreToolUse": [{ "matcher": "Edit", "hooks": [{ "type": "command", "command": "…" }] }] }'

/** A guard decides whether a tool may be used. */
export const isGuard = ({ event, isAsync }: Hook): boolean => event === "PreToolUse" && !isAsync

/** Whether a hook is for a tool or an agent type. Plain names match exactly, and anything else is a regular expression. */
export const matches = ({ matcher }: Pick<Hook, "matcher">, name: string): boolean => {
  if (matcher === "" || matcher === "*") return true
  if (/^[\w\s,|-]+$/.test(matcher)) return matcher.split(/[,|]/).some((part) => part.trim() === name)
  return tried(() => new RegExp(matcher).test(name)) ?? true
}

const fieldsOf = (value: unknown): Readonly<Record<string, unknown>> => (Predicate.isObject(value) ? value : {})

const obstacleOf = (matcher: string, { type = "command", command }: Readonly<Record<string, unknown>>) => {
  if (type !== "command") return `its type is ${JSON.stringify(type)}. Make it a "command" hook`
  if (textOf(command) === undefined) return `it has no command. ${SHAPE}`
  const isValid = matcher === "*" || tried(() => new RegExp(matcher)) !== undefined
  return isValid ? undefined : `its matcher ${matcher} is not a regular expression. Correct it`
}

const hooksOfGroup = (event: HookEvent, group: unknown, origin: HookOrigin): ReadonlyArray<Hook> => {
  const fields = fieldsOf(group)
  const matcher = [fields.matcher].flat().map(textOf).join("|")
  return [fields.hooks ?? group].flat().map((entry) => {
    const handler = fieldsOf(entry)
    const command = String(handler.command)
    const shell = handler.shell === "bash" ? "bash" : "/bin/sh"
    return {
      ...origin,
      event,
      matcher,
      condition: textOf(handler.if),
      argv: Array.isArray(handler.args) ? [command, ...handler.args.map(String)] : [shell, "-c", command],
      timeoutMs: (Number(handler.timeout) > 0 ? Number(handler.timeout) : DEFAULT_SECONDS) * 1000,
      isAsync: handler.async === true || handler.asyncRewake === true,
      blocksOnFailure: handler.onFailure === "block",
      obstacle: obstacleOf(matcher, handler),
    }
  })
}

/** Claude Code fires these for a person's session, and not for a workflow's agents, so nothing is lost without them. */
const OF_THE_SESSION = ["SessionStart", "SessionEnd", "Setup", "UserPromptSubmit", "Stop", "Notification"].map(plainKey)

/** The hooks under a file's `hooks` key. */
export const parseHooks = (value: unknown, origin: HookOrigin, warn: Warn): ReadonlyArray<Hook> => {
  if (value == null) return []
  // What cannot be read may be a guard.
  if (!Predicate.isObject(value))
    return Array.isArray(value) && value.length === 0 ? [] : hooksOfGroup("PreToolUse", {}, origin)
  return Object.entries(value).flatMap(([typed, groups]) => {
    const key = plainKey(origin.agentType !== undefined && plainKey(typed) === "stop" ? "SubagentStop" : typed)
    const event = HookEvent.literals.find((name) => plainKey(name) === key)
    if (event !== undefined) return [groups ?? []].flat().flatMap((group) => hooksOfGroup(event, group, origin))
    if (!OF_THE_SESSION.includes(key)) warn(`Convoke does not run the ${typed} hooks in ${origin.source}.`)
    return []
  })
}

/** The commands under a file's `hooks` key, with those of the events that only Claude Code runs. */
export const commandsIn = (value: unknown, origin: HookOrigin): ReadonlyArray<HookCommand> =>
  Object.values(fieldsOf(value))
    .flat()
    .flatMap((group) => hooksOfGroup("PreToolUse", group, origin))
    .map(({ argv, projectFolder, pluginFolder }) => ({ argv, projectFolder, pluginFolder }))

/** Why a hook is not run, for a warning or a refusal. */
export const whyNotRun = ({ event, source, standing }: Hook, obstacle: string): string => {
  const wayOut = standing === "managed" ? "" : ', or set "hooks: false" in your config to go without hooks'
  return `A ${event} hook in ${source} cannot be run: ${obstacle}${wayOut}.`
}

/** A sentence for each hook that has an obstacle. */
export const obstaclesOf = (hooks: ReadonlyArray<Hook>): ReadonlyArray<string> =>
  hooks.flatMap((hook) => (hook.obstacle === undefined ? [] : [whyNotRun(hook, hook.obstacle)]))

const TOOLS = [...READING_TOOLS, ...EDITING_TOOLS, "Bash", "WebFetch", "WebSearch", "Skill"]
const lettersOf = (text: string): string =>
  text
    .normalize("NFKC")
    .replace(/[^a-z]/gi, "")
    .toLowerCase()

/** A sentence for each matcher that misses a tool by its case or a stray mark. It misses in Claude Code too. */
export const slipsIn = (hooks: ReadonlyArray<Hook>): ReadonlyArray<string> =>
  hooks.flatMap((hook) => {
    const typed = hook.event.includes("ToolUse") ? hook.matcher.split(/[,|]/).map(lettersOf) : []
    return TOOLS.filter((tool) => typed.includes(lettersOf(tool)) && !matches(hook, tool)).map(
      (tool) => `The matcher "${hook.matcher}" in ${hook.source} does not match ${tool}. Write the name as "${tool}".`,
    )
  })
