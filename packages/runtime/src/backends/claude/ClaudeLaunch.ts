/** How the CLI is started for a request. Its flags permit nothing: a tool runs only when the gate lets it. */
import type { AgentRequest } from "@convoke/core/engine"
import type { JsonSchema } from "effect/JsonSchema"
import type { Env, Place } from "../../host/Place.ts"
import { withoutProviderKeys } from "../../host/ProviderKeys.ts"
import type { Asker } from "../../permissions/Decide.ts"
import { denyRules, whyWithheld } from "../../permissions/rules/Limits.ts"
import { parseRules } from "../../permissions/rules/Rule.ts"
import { forPlainBash } from "../../process/ShellEnv.ts"
import type { Command } from "../../process/Spawn.ts"
import { which } from "../../process/Which.ts"
import type { Briefing } from "../../project/Briefing.ts"
import { skillIndex } from "../../project/Skills.ts"
import { systemPrompt } from "../kit/SystemPrompt.ts"
import { toDraft7 } from "./Draft7.ts"

/** The command, and what goes through stdin because it may be large. */
export interface ClaudeLaunch {
  readonly command: Command
  readonly system: string
  readonly schema: JsonSchema | undefined
}

/** The CLI and the project that a request runs in. */
interface LaunchSettings {
  readonly program: string
  readonly trustsProject: boolean
  readonly briefing: Briefing
}

/** The system prompt is rendered anew for a resumed session, whose folder or schema may be another by then. */
const BASE_FLAGS = `-p --input-format stream-json --output-format stream-json --verbose --include-partial-messages
  --session-mirror --system-prompt-snapshot=off --permission-mode dontAsk --permission-prompts none`.split(/\s+/)

const TOOLS = ["Bash", "Read", "Glob", "Grep", "Edit", "Write", "NotebookEdit", "WebFetch", "WebSearch"]
/** Offered only if a rule or the agent's type names them, or there are skills. No other tool is, as the rest start work that we cannot see. */
const EXTRA_TOOLS = ["Skill", "LSP"]

/** These go in the environment and in `--settings`, since the `env` of a settings file wins over the former. */
const pinned = ({ effort }: AgentRequest, { env }: Place): Env => ({
  CONVOKE_DISABLE: "1",
  // The CLI's "simple" mode would skip the hooks that the gate needs.
  CLAUDE_CODE_SIMPLE: "0",
  CLAUDE_CODE_MAX_RETRIES: "1",
  CLAUDE_CODE_NO_MODEL_FALLBACK: "1",
  // A stopped agent needs its session, and must not go on before the gate is in place.
  CLAUDE_CODE_FORCE_SESSION_PERSISTENCE: "1",
  CLAUDE_CODE_SKIP_PROMPT_HISTORY: "",
  CLAUDE_CODE_RESUME_INTERRUPTED_TURN: "",
  // A background task would start turns after the answer, and memory would carry from one agent to the next.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  // Convoke gives the instructions, the same as on any other backend.
  CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1",
  // The gate judges each command as if it began in the working folder.
  CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1",
  // The gate also parses each command as bash would.
  CLAUDE_CODE_SHELL: which("bash", env.PATH) ?? "/bin/bash",
  BASH_ENV: "",
  CDPATH: "",
  ...(effort && { CLAUDE_CODE_EFFORT_LEVEL: effort }),
})

/** The user's environment, with the CLI's own keys and no others. */
export const environment = ({ env, home }: Place): Env => ({
  HOME: home,
  ...forPlainBash(withoutProviderKeys(env, /^(ANTHROPIC_|CLAUDE_|AWS_|GOOGLE_APPLICATION_CREDENTIALS$)/)),
})

/** A search passes the gate as a whole, so the CLI must know which files to leave out of it. */
const hiddenFiles = (asker: Asker): ReadonlyArray<string> =>
  denyRules(asker)
    .filter((rule) => rule.tool === "Read" && rule.specifier !== undefined)
    // To the CLI these are one list, in which an exception reaches every rule before it.
    .toSorted((a, b) => (b.except?.length ?? 0) - (a.except?.length ?? 0))
    .flatMap(({ text, except = [] }, at, rules) => {
      const shared = except.filter((it) => rules.slice(0, at).every((earlier) => earlier.except?.includes(it)))
      return [text, ...shared.map((pattern) => `Read(!${pattern})`)]
    })

/**
 * Convoke runs the hooks itself, as a subagent's. The CLI would run them a second time, and `Stop` too. This leaves the
 * gate's own hooks on, and managed ones. A skill's commands would not pass the gate.
 */
const SETTINGS = { disableAllHooks: true, disableSkillShellExecution: true }

const toolFlags = (asker: Asker, { skills, mcpServers }: Briefing): ReadonlyArray<string> => {
  const allowed = parseRules(asker.policy.allow).map((rule) => rule.tool)
  const named = [...allowed, ...parseRules(asker.tools ?? []).map((rule) => rule.tool)]
  const extras = EXTRA_TOOLS.filter((tool) => named.includes(tool) || (tool === "Skill" && skills.length > 0))
  const tools = [...TOOLS, ...extras]
  const isMcp = (tool: string): boolean => tool.startsWith("mcp__")
  const listsMcp = parseRules(asker.tools ?? ["*"]).some(({ tool }) => tool === "*" || isMcp(tool))
  const ownServers = Object.keys(mcpServers).length > 0 ? [`--mcp-config=${JSON.stringify({ mcpServers })}`] : []
  return [
    `--tools=${tools.filter((tool) => whyWithheld(asker, tool) === undefined).join(",")}`,
    ...hiddenFiles(asker).map((rule) => `--disallowedTools=${rule}`),
    // Servers are slow to start, and large, so none starts for an agent that could not use it.
    ...(allowed.some(isMcp) && listsMcp && !asker.readOnly ? ownServers : ["--strict-mcp-config"]),
  ]
}

/** How to start the CLI for one agent. */
export const launchOf = (
  request: AgentRequest,
  asker: Asker,
  { program, trustsProject, briefing }: LaunchSettings,
): ClaudeLaunch => {
  const env = pinned(request, asker.place)
  // The list of the CLI's own skills is long, and every request would pay for it.
  const disableBundledSkills = !parseRules(asker.policy.allow).some(({ tool }) => tool === "Skill")
  const settings = { ...SETTINGS, disableBundledSkills, env }
  // A worktree lacks `settings.local.json`.
  const place = { ...asker.place, env: { ...asker.place.env, ...briefing.env } }
  // The CLI finds a project's skills only along with its settings.
  const getsSkills = !trustsProject && whyWithheld(asker, "Skill") === undefined
  const unknown = skillIndex(briefing.skills.filter(({ isProjects }) => getsSkills && isProjects))
  const argv = [
    program,
    ...BASE_FLAGS,
    ...toolFlags(asker, briefing),
    `--setting-sources=${trustsProject ? "user,project,local" : "user"}`,
    `--settings=${JSON.stringify(settings)}`,
    ...(request.model ? [`--model=${request.model}`] : []),
    ...(request.effort ? [`--effort=${request.effort}`] : []),
  ]
  return {
    command: { argv, cwd: request.folder, env: { ...environment(place), ...env } },
    system: systemPrompt(request, [briefing.instructions, unknown].filter(Boolean).join("\n\n")),
    schema: request.schema && toDraft7(request.schema),
  }
}

/** The command that goes on from a session file. The user may have logged in otherwise, after a bad key or a quota. */
export const resuming = (command: Command, file: string, leaf: string): Command => ({
  ...command,
  argv: [...command.argv, `--resume=${file}`, `--resume-session-at=${leaf}`, "--allow-account-switch"],
})
