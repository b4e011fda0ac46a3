/** Puts a backend's agents in their project: briefs each one, and runs the hooks around its start and its answers. */
import type { AgentRequest, Backend, BackendError, Conversation } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { memoize } from "effect/Function"
import { randomUUID } from "node:crypto"
import { once } from "../host/Files.ts"
import { projectRoot } from "../host/Folders.ts"
import { Place } from "../host/Place.ts"
import { withoutProviderKeys } from "../host/ProviderKeys.ts"
import { type Warn, Warnings } from "../host/Warnings.ts"
import type { Asker } from "../permissions/rules/Decision.ts"
import { whyWithheld } from "../permissions/rules/Limits.ts"
import type { Policy } from "../permissions/rules/Policy.ts"
import { EDITING_TOOLS, READING_TOOLS } from "../permissions/rules/Rule.ts"
import { type AgentHooks, makeAgentHooks } from "../project/AgentHooks.ts"
import {
  Briefing,
  decideSkill,
  NO_BRIEFING,
  readingRules,
  roleNotes,
  said,
  standingInstructions,
} from "../project/Briefing.ts"
import { whyNotRun } from "../project/Hooks.ts"
import { hookScripts } from "../project/HookScripts.ts"
import { type Project, type Role, warnOfLeftOut } from "../project/Project.ts"
import { instructionsOnTheWay } from "../project/ProjectInstructions.ts"
import { skillIndex, skillsIn } from "../project/Skills.ts"
import type { BackendKind } from "./kit/BackendKind.ts"
import { failure } from "./kit/Failures.ts"

/** The project of the agents in a folder. */
export type ProjectIn = (folder: string) => Project

const WRITING_TOOLS = [...EDITING_TOOLS, "Bash"]
const TOOLS = [...READING_TOOLS, ...WRITING_TOOLS, "WebFetch", "WebSearch"]

/** As in Claude Code, a hook can send an agent back to work this many times in a row. */
const MAX_SENT_BACK = 8

/** Why a guard on one of the agent's tools would not hold, if so. */
const whyUnguarded = (hooks: AgentHooks, asker: Asker, hidden: string | undefined): string | undefined => {
  const guards = TOOLS.flatMap((tool) => (whyWithheld(asker, tool) === undefined ? hooks.guardsOf(tool) : []))
  const unheld = guards.find(({ obstacle = hidden }) => obstacle !== undefined)
  if (unheld) return whyNotRun(unheld, unheld.obstacle ?? hidden!)
  // Where tool uses are seen, an untrusted guard denies only those that write.
  if (hidden === undefined || asker.readOnly) return undefined
  return WRITING_TOOLS.map((tool) => hooks.whyNoWrite(tool)).find(Boolean)
}

/** What the project has that reaches an agent only through Convoke's tools. */
const needingOurTools = ({ hooks, skills, env, instructions }: Project): string =>
  [
    hooks.some(({ event }) => event.startsWith("PostToolUse")) && "the hooks that follow a tool",
    skills.length > 0 && "skills",
    instructions.some(({ paths }) => paths) && "rules with paths",
    Object.keys(env).length > 0 && "the settings' env",
  ]
    .filter(Boolean)
    .join(", ")

const unlessStopped = (hooks: AgentHooks): Effect.Effect<void, BackendError> =>
  Effect.suspend(() => {
    const why = hooks.whyStopped()
    return why === undefined ? Effect.void : failure("rejected", `A hook stopped the agent: ${why}`)
  })

/** Puts each answer to the `SubagentStop` hooks. As in Claude Code, they cannot turn down a structured one. */
const withStopHooks = (
  { next }: Conversation,
  { schema }: AgentRequest,
  hooks: AgentHooks,
  warn: Warn,
): Conversation["next"] =>
  Effect.fnUntraced(function* (correction?: string) {
    for (let sentBack = 0; ; sentBack++) {
      const reply = yield* next(correction)
      yield* unlessStopped(hooks)
      // Prose is no answer where there is a schema, and the engine sends it back.
      if (schema !== undefined && reply.structured === undefined) return reply
      const replies = yield* hooks.onAgent("SubagentStop", {
        stop_hook_active: sentBack > 0,
        agent_transcript_path: "/dev/null",
        last_assistant_message: reply.structured === undefined ? reply.text : undefined,
      })
      const objections = said(replies, "block").join("\n")
      if (objections === "" || hooks.whyStopped() !== undefined) return reply
      if (reply.structured !== undefined || sentBack === MAX_SENT_BACK) {
        warn(`An answer was taken although a SubagentStop hook objects: ${objections}`)
        return reply
      }
      correction = `A hook does not let you stop yet: ${objections}\n\nSee to that, then give your whole answer again.`
    }
  })

/** What all the agents of a project have in common. */
const sharedIn = memoize((project: Project) => ({
  instructions: standingInstructions(project),
  allowFor: once((role: Role | undefined) => readingRules(project, role)),
  lacking: needingOurTools(project),
}))

/** Gives a function that wraps the `open` of each of an attempt's backends. */
export const makeWithProject = Effect.fnUntraced(function* (projectIn: ProjectIn, policy: Policy) {
  const [place, warnHere, scope] = [yield* Place, yield* Warnings, yield* Effect.scope]
  const sessionId = randomUUID()

  return ({ name, runsHooks, runsManagedHooks }: BackendKind, open: Backend["open"]): Backend["open"] =>
    Effect.fnUntraced(function* (request: AgentRequest, monitor) {
      const warn = monitor.warn ?? warnHere
      const project = projectIn(request.folder)
      warnOfLeftOut(project, warn)
      const { root, skills, barredSkills } = project
      const role = project.roles.find((it) => it.name === request.agentType)
      const asker = { ...request, policy, place }
      const hooksOf = (): AgentHooks => {
        const env = { ...withoutProviderKeys({ ...place.env, ...project.env }), HOME: place.home, CONVOKE_DISABLE: "1" }
        const ours = project.hooks.filter(({ standing }) => standing !== "managed" || !runsManagedHooks)
        return makeAgentHooks({ hooks: ours, root, env, request, asker, monitor, warn, sessionId, scope })
      }
      const hooks = project.hooks.length === 0 ? NO_BRIEFING.hooks : hooksOf()
      const hidden = runsHooks ? undefined : `${name} does not show Convoke each tool use. Use another backend`
      const unguarded = project.hooks.length > 0 && whyUnguarded(hooks, asker, hidden)
      if (unguarded) return yield* failure("rejected", unguarded)
      const { instructions: standing, allowFor, lacking } = sharedIn(project)
      if (lacking && !runsHooks) warn(`Agents on ${name} use its own tools, so Convoke cannot give them ${lacking}.`)

      const here = { ...place, folder: request.folder }
      const skillsAt = (folder: string): string =>
        skillIndex(
          skillsIn(projectRoot(here), folder, warn).filter((it) => decideSkill(asker, { skill: it.name }).allowed),
        )
      const onTheWay = once(() => instructionsOnTheWay(here, warn, project.instructions, project.excludes, skillsAt))
      const briefing: Briefing = {
        instructions: request.projectInstructions ? standing : "",
        instructionsAt: (files) => (request.projectInstructions ? onTheWay()(files) : []),
        skills,
        barredSkills,
        env: project.env,
        mcpServers: role?.mcpServers ?? {},
        allow: allowFor(role),
        hooks,
        hookScripts: hookScripts([...project.hookCommands, ...project.hooks], place, request.folder),
      }
      const notes = [...(role ? roleNotes(role) : []), ...said(yield* hooks.onAgent("SubagentStart"), "context")]
      yield* unlessStopped(hooks)
      const instructions = [request.instructions, ...notes].filter(Boolean).join("\n\n") || undefined
      const briefed = notes.length === 0 ? request : { ...request, instructions }
      if (project.hooks.length === 0) return yield* Effect.provideService(open(briefed, monitor), Briefing, briefing)
      const stoppable = { ...monitor, beforeTurn: Effect.andThen(unlessStopped(hooks), monitor.beforeTurn) }
      const conversation = yield* Effect.provideService(open(briefed, stoppable), Briefing, briefing)
      return { ...conversation, next: withStopHooks(conversation, request, hooks, warn) }
    })
})
