/** Convoke's system prompt, tools and permission check, for a backend that is not Convoke's own. */
import type { AgentRequest, Monitor } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { inputToRun } from "../permissions/Decide.ts"
import { Briefing, judgeUse } from "../project/Briefing.ts"
import { answerTool, portable } from "./api/AnswerTool.ts"
import { makeAgentKit } from "./kit/AgentKit.ts"
import type { BackendSetup, PromptAndTools } from "./kit/BackendKind.ts"
import { systemPrompt } from "./kit/SystemPrompt.ts"

export const equip = Effect.fnUntraced(function* (
  setup: Pick<BackendSetup, "policy" | "sharedTools">,
  request: AgentRequest,
  monitor: Monitor,
) {
  const { askerFor, toolboxFor } = yield* makeAgentKit(setup)
  const briefing = yield* Briefing
  const asker = askerFor(request, briefing)
  const { definitions, run } = yield* toolboxFor(request, monitor, [], monitor.turns?.earlier)
  const check: PromptAndTools["check"] = (id, tool, asked) =>
    Effect.map(judgeUse(briefing, asker, monitor, { id, tool, input: asked }), (decision) => {
      const { input } = decision
      if (decision.allowed) return { allowed: true, input: inputToRun(input, decision), writes: decision.writes }
      monitor.denied({ tool, input, allow: decision.allow })
      return { allowed: false, reason: decision.reason }
    })
  const tools = [...definitions.map(portable), ...(request.schema ? [answerTool(request.schema)] : [])]
  return { system: systemPrompt(request, briefing.instructions), tools, use: run, check } satisfies PromptAndTools
})
