/** What one agent has from its project. Every backend takes it from here, so it is the same on all of them. */
import type { Monitor } from "@convoke/core/engine"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import { isAbsolute } from "node:path"
import { escapeGlob, realPath } from "../host/Paths.ts"
import { decide } from "../permissions/Decide.ts"
import { judge } from "../permissions/Judge.ts"
import {
  alsoAllowing,
  type Asker,
  type Decision,
  grant,
  type JudgedPaths,
  refuse,
} from "../permissions/rules/Decision.ts"
import type { AgentHooks, Replies, HookedUse } from "./AgentHooks.ts"
import { textOf } from "./FrontMatter.ts"
import type { Project, Role } from "./Project.ts"
import { findSkill, skillText } from "./Skills.ts"

export interface Briefing extends Pick<Project, "skills" | "barredSkills" | "env">, Pick<Role, "mcpServers"> {
  /** For the system prompt. All of a run's agents that read instructions have the same. */
  readonly instructions: string
  /** Rules that let the agent read the files of its skills and its memory. */
  readonly allow: ReadonlyArray<string>
  readonly hooks: AgentHooks
  /** The real paths of the files that hooks may run. */
  readonly hookScripts: ReadonlyArray<string>
  /** The instructions that come with files, the first time that the agent meets them. */
  readonly instructionsAt: (files: ReadonlyArray<string>) => ReadonlyArray<string>
}

const silent = (): Effect.Effect<Replies> => Effect.succeed([])

export const NO_BRIEFING: Briefing = {
  instructions: "",
  skills: [],
  barredSkills: [],
  env: {},
  mcpServers: {},
  allow: [],
  hookScripts: [],
  hooks: {
    guardsOf: () => [],
    whyNoWrite: () => undefined,
    onTool: silent,
    onFile: silent,
    onAgent: silent,
    whyStopped: () => undefined,
  },
  instructionsAt: () => [],
}

/** Provided to `Backend.open`. */
export const Briefing = Context.Reference<Briefing>("convoke/Briefing", { defaultValue: () => NO_BRIEFING })

/** The instructions that agents have from the start. */
export const standingInstructions = ({ instructions }: Pick<Project, "instructions">): string =>
  instructions.flatMap(({ text, paths }) => (paths ? [] : [text])).join("\n\n")

/** The user's memory is outside the project, so agents only read it. */
const memoryNote = ({ folder, text }: NonNullable<Role["memory"]>): string =>
  [
    "## Your memory",
    `Your notes from earlier tasks are in ${folder}/, with an index in MEMORY.md.`,
    !isAbsolute(folder) && "If you can edit files, keep what will help next time there.",
    text && `MEMORY.md now says:\n\n${text}`,
  ]
    .filter(Boolean)
    .join("\n\n")

/** What follows an agent type's own prompt. */
export const roleNotes = ({ skills, memory }: Role): ReadonlyArray<string> => [
  ...skills.map((skill) => `## The skill ${skill.name}\n\n${skillText(skill)}`),
  ...(memory ? [memoryNote(memory)] : []),
]

export const readingRules = ({ skills }: Project, role: Role | undefined): ReadonlyArray<string> =>
  [...skills.map(({ folder }) => folder), role?.memory?.folder].flatMap((folder) =>
    folder !== undefined && isAbsolute(folder) ? [`Read(/${escapeGlob(realPath(folder))}/**)`] : [],
  )

/** The values of one field in the hooks' replies. */
export const said = (replies: Replies, field: "block" | "ask" | "stop" | "context"): ReadonlyArray<string> =>
  replies.flatMap((reply) => reply[field] ?? [])

const whyBlocked = (hooks: AgentHooks, replies: Replies): string | undefined => {
  const blocks = [...said(replies, "block"), hooks.whyStopped()].filter(Predicate.isString)
  if (blocks.length > 0) return `A hook blocked this: ${blocks.join("\n")}`
  const [question] = said(replies, "ask")
  // As with an `ask` rule, since a run may have nobody to ask.
  return question && `A hook allows this only with a person's consent: ${question}`
}

/** To load a skill only reads it, so it needs no rule. A deny rule still holds. */
export const decideSkill = (asker: Asker, input: Schema.Json): Decision =>
  decide({ ...alsoAllowing(asker, ["Skill"]), readOnly: false }, "Skill", input)

/** A decision on a tool use, the input that it was made on, and what the hooks would have the agent know. */
export type Judged = Decision & {
  readonly asker: Asker
  readonly input: Schema.Json
  readonly notes: ReadonlyArray<string>
}

/**
 * Decides on a tool use: first the guards, and then the permissions, on the input as the guards left it. So a hook can
 * forbid or change a use, but never permit one.
 */
export const judgeUse = Effect.fnUntraced(function* (
  { hooks, skills, barredSkills }: Briefing,
  asker: Asker,
  monitor: Pick<Monitor, "mayUse" | "willWrite">,
  use: HookedUse,
): Effect.fn.Return<Judged> {
  const replies = yield* hooks.onTool("PreToolUse", use)
  const input = replies.findLast(({ updatedInput }) => updatedInput)?.updatedInput ?? use.input
  const notes = said(replies, "context")
  const refused = (why: string): Judged => ({ ...refuse(why), asker, input, notes })
  const skill = use.tool === "Skill" && Predicate.isObject(input) && textOf(input.skill)?.replace(/^\//, "")
  if (skill && barredSkills.includes(skill)) return refused("This skill has hooks, which Convoke does not run.")
  const blocked = whyBlocked(hooks, replies)
  if (blocked) return refused(blocked)
  if (skill && findSkill(skills, skill)) {
    const loading = decideSkill(asker, input)
    return { ...(loading.allowed ? grant(false) : loading), asker, input, notes }
  }
  const decision = yield* judge(asker, monitor, use.tool, input)
  const unguarded = decision.allowed && decision.writes && hooks.whyNoWrite(use.tool, { ...use, input })
  if (unguarded) return refused(unguarded)
  // Otherwise an agent whose Edit was blocked could turn to `sed -i`.
  for (const file of (decision.allowed && decision.paths.changed) || []) {
    const guarded = whyBlocked(hooks, yield* hooks.onFile(use.id, file))
    if (guarded) return refused(`This command changes ${file}. ${guarded}`)
  }
  return { ...decision, input, notes }
})

/** How a permitted tool use ended. */
export interface UseEnding {
  readonly paths: JudgedPaths
  readonly failed: boolean
  /** What hooks get as `tool_response`, or as `error`. */
  readonly response: () => unknown
}

/** Runs the hooks that follow a tool use. Gives what to tell the agent beside the result, and any new result. */
export const afterUse = Effect.fnUntraced(function* (
  { hooks, instructionsAt }: Briefing,
  use: HookedUse,
  { paths, failed, response }: UseEnding,
) {
  const replies = yield* failed
    ? hooks.onTool("PostToolUseFailure", use, () => ({ error: response(), is_interrupt: false }))
    : hooks.onTool("PostToolUse", use, () => ({ tool_response: response() }))
  const notes = [
    ...(failed ? [] : instructionsAt([...(paths.shown ?? []), ...paths.written])),
    ...said(replies, "block").map((reason) => `A hook objects to this ${use.tool}: ${reason}`),
    ...said(replies, "context"),
  ]
  return { notes, output: replies.findLast(({ updatedOutput }) => updatedOutput !== undefined)?.updatedOutput }
})
