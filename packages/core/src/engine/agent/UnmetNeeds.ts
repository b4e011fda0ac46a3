/** What a call asks for and cannot have. Only a live call is checked, so that a recorded answer stays of use. */
import type { Backend } from "../../ports/Backend.ts"
import type { AgentCall } from "../../workflow/Engine.ts"

const BUILT_IN = "Read Glob Grep Edit Write NotebookEdit Bash WebFetch WebSearch Skill LSP".split(" ")

/** A name may be a rule, such as `Bash(npm test *)`. Only a backend knows which MCP tools there are. */
const givesNoTool = (rule: string): boolean => {
  const name = rule.split("(", 1)[0]!.trim()
  return !BUILT_IN.includes(name) && !name.startsWith("mcp__") && !name.includes("*")
}

/** Why the call cannot run on this backend, if it cannot. */
export const whyUnmet = (
  { toolNames, customTools, media, thread }: AgentCall,
  backend: Backend,
): string | undefined => {
  const unknown = toolNames?.find(givesNoTool)
  if (unknown !== undefined) {
    const known = `${BUILT_IN.join(", ")} or mcp__server__tool`
    return `there is no tool "${unknown}". Name ${known}, or give the value that tool() made.`
  }
  if (customTools && !backend.takesCustomTools)
    return `${backend.name} cannot give an agent tools of your own here. They need a model API, an agent CLI or an ACP agent, and no queue.`
  const hasMedia = media !== undefined || thread?.sends.some((send) => send.isAnswered && send.media)
  if (hasMedia && !backend.takesMedia)
    return `${backend.name} takes no image or PDF in a prompt. Send this call to a model API or to claude.`
  return undefined
}
