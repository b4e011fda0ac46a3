import * as Predicate from "effect/Predicate"
import * as CommandLine from "effect/process/CommandLine"
/** Decides what an agent may do, for any tool by Claude Code's names and parameters. */
import type * as Schema from "effect/Schema"
import { locate, splitSearchGlob } from "../host/Paths.ts"
import { fileAccess } from "./FileAccess.ts"
import { isPrivateHost, namesHost } from "./rules/Addresses.ts"
import { type Asker, type Decision, grant, type Grant, refuse, withAdditions } from "./rules/Decision.ts"
import { denyRules, whyWithheld } from "./rules/Limits.ts"
import * as Rule from "./rules/Rule.ts"
import { refuseSecrets, secretsAmong } from "./Secrets.ts"
import { lineOnlyReads } from "./shell/Reading.ts"
import { literal } from "./shell/Shell.ts"
import { parseLine } from "./shell/ShellParser.ts"
import { decideLine } from "./ShellAccess.ts"

export type { Asker, Decision } from "./rules/Decision.ts"

type Fields = Readonly<Record<string, unknown>>

/** Tools that touch nothing outside the conversation. */
const INWARD_TOOLS = /^(StructuredOutput|ToolSearch|Todo(Write|Read)|Task(Create|Update|Get|List))$/
const WEB_TOOLS = ["WebFetch", "WebSearch"]

const quoted = (args: ReadonlyArray<string>): string => CommandLine.display(args, { format: "posix" })
const fieldsOf = (input: unknown): Fields => (Predicate.isObject(input) ? input : {})
const textOf = (value: unknown): string | undefined => (Predicate.isString(value) ? value : undefined)

/** Whether a tool use is known to do nothing but read, wherever that may be. */
export const onlyReads = (tool: string, input: unknown): boolean => {
  if (tool !== "Bash") return Rule.READING_TOOLS.includes(tool) || WEB_TOOLS.includes(tool) || INWARD_TOOLS.test(tool)
  const command = textOf(fieldsOf(input).command)
  return command !== undefined && lineOnlyReads(parseLine(command, "/"))
}

/** The file or folder that a file tool works on. */
const targetOf = ({ folder, place }: Asker, tool: string, fields: Fields): string | undefined => {
  const searches = tool === "Glob" || tool === "Grep"
  const named = searches ? (textOf(fields.path) ?? ".") : textOf(fields.file_path ?? fields.notebook_path)
  if (named === undefined) return undefined
  const path = locate(folder, place.home, named)
  return tool === "Glob" ? locate(path, place.home, splitSearchGlob(textOf(fields.pattern) ?? "").fixed) : path
}

/** Whether an editing tool discards text that its input does not quote. */
const replaces = (tool: string, fields: Fields): boolean =>
  tool === "Write" ||
  (tool === "NotebookEdit" && fields.edit_mode !== "insert") ||
  [fields, ...(Array.isArray(fields.edits) ? fields.edits : [])].some((edit) => fieldsOf(edit).old_string === "")

const decideFile = (asker: Asker, tool: string, fields: Fields): Decision => {
  const path = targetOf(asker, tool, fields)
  if (path === undefined) return refuse(`${tool} was given no file.`)
  const writes = Rule.EDITING_TOOLS.includes(tool)
  const files = fileAccess(asker, tool)
  const refusal = writes ? files.edit(path) : files.read(path)
  if (refusal?.allow.length === 0) return refusal
  const secrets = tool === "Glob" ? [] : secretsAmong(asker, [path])
  const paths = files.judged()
  const use = writes
    ? { [replaces(tool, fields) ? "replaced" : "amended"]: paths.written }
    : { shown: tool === "Read" ? paths.read : [] }
  return refuseSecrets(asker, writes ? "Edit" : "Read", secrets) ?? refusal ?? grant(writes, { ...paths, ...use })
}

/** Web tools, MCP tools and any others need a rule, but for the workflow's own. */
const decideOther = (asker: Asker, tool: string, fields: Fields): Decision => {
  const host = tool === "WebFetch" ? Rule.hostOf(textOf(fields.url) ?? "") : undefined
  const fits = (specifier: string): boolean =>
    tool === "WebFetch"
      ? host !== undefined && Rule.fitsDomain(specifier, host)
      : [fields.skill, fields.subagent_type].some(
          (name) => Predicate.isString(name) && Rule.fitsCommand(specifier, name),
        )
  const matching = (rules: ReadonlyArray<Rule.Rule>, side: "allow" | "deny"): Rule.Rule | undefined =>
    rules.find((rule) => Rule.namesTool(rule, tool, side) && (rule.specifier === undefined || fits(rule.specifier)))

  const bar = matching(denyRules(asker), "deny")
  if (bar !== undefined) return refuse(`The deny rule ${bar.text} covers this.`)
  const custom = asker.customTools?.find(({ name }) => name === tool)
  const writes = !(custom?.readOnly ?? onlyReads(tool, fields))
  if (writes && asker.readOnly) return refuse(`This agent is read-only, and ${tool} is not known to only read.`)
  const rule = host === undefined ? tool : `WebFetch(domain:${host})`
  if (host !== undefined && isPrivateHost(host) && !namesHost(asker.policy, host)) {
    return refuse(`${host} is not a public address, so it needs a rule that names it.`, rule)
  }
  if (custom || INWARD_TOOLS.test(tool) || matching(Rule.parseRules(asker.policy.allow), "allow")) return grant(writes)
  return refuse(`No rule allows ${rule}.`, rule)
}

/** Whether an agent may use a tool with this input. It looks at the disk, to follow links and globs. */
export const decide = (asker: Asker, tool: string, input: unknown): Decision => {
  // An agent can always give its answer.
  if (tool === "StructuredOutput") return grant(false)
  const withheld = whyWithheld(asker, tool)
  if (withheld !== undefined) return refuse(withheld)
  const fields = fieldsOf(input)
  const bar = denyRules(asker).find(
    (rule) => Rule.namesTool(rule, tool, "deny") && Rule.fitsParameter(rule.specifier ?? "", fields),
  )
  if (bar !== undefined) return refuse(`The deny rule ${bar.text} covers this.`)
  if (Rule.READING_TOOLS.includes(tool) || Rule.EDITING_TOOLS.includes(tool)) return decideFile(asker, tool, fields)
  if (tool !== "Bash") return decideOther(asker, tool, fields)
  const command = textOf(fields.command)
  if (command === undefined) return refuse("Bash was given no command.")
  return decideLine(asker, command.trim(), parseLine(command, asker.place.home))
}

/** Whether a program may run with these arguments and no shell. `Bash(…)` rules apply. */
export const decideCommand = (asker: Asker, argv: ReadonlyArray<string>): Decision => {
  if (argv.length === 0 || argv.some((arg) => arg.includes("\0"))) return refuse("This is not a command that can run.")
  const words = argv.map((arg, at) => ({ ...literal(arg), source: quoted([arg]), end: at + 1 }))
  const steps = [{ assignments: [], words, folders: ["."], redirected: false }]
  return decideLine(asker, words.map((word) => word.source).join(" "), { steps, opened: [], opaque: false })
}

/** The arguments to run, once `decideCommand` has granted them. */
export const argvToRun = (argv: ReadonlyArray<string>, { additions = [] }: Grant): ReadonlyArray<string> =>
  argv.flatMap((arg, index) => [arg, ...additions.flatMap(({ at, args }) => (at === index + 1 ? args : []))])

/** The input to give a tool, once `decide` has granted it. */
export const inputToRun = (input: Schema.Json, { additions }: Grant): Schema.Json => {
  if (additions === undefined) return input
  const command = withAdditions(String(fieldsOf(input).command), additions)
  return { ...(input as Record<string, Schema.Json>), command }
}
