/** What an agent is given on any backend: its permissions and Convoke's tools. */
import type { AgentRequest, Entry, Monitor } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { Place } from "../../host/Place.ts"
import { alsoAllowing, type Asker } from "../../permissions/rules/Decision.ts"
import { Briefing } from "../../project/Briefing.ts"
import { fromCustom, type LocalTool } from "../../tools/LocalTool.ts"
import { skillTools } from "../../tools/Skill.ts"
import { makeToolbox } from "../../tools/Toolbox.ts"
import type { BackendSetup } from "./BackendKind.ts"
import { requireNeededTools } from "./NeededTools.ts"

/** The kit of one backend, for one run. */
export const makeAgentKit = Effect.fnUntraced(function* ({
  policy,
  sharedTools,
}: Pick<BackendSetup, "policy" | "sharedTools">) {
  const place = yield* Place
  const askerFor = (request: AgentRequest, { allow, hookScripts }: Briefing): Asker =>
    alsoAllowing({ ...request, policy, place, hookScripts }, allow)
  return {
    askerFor,
    /** `own` are the tools that the backend adds, and `earlier` is the conversation that it goes on from. */
    toolboxFor: (
      request: AgentRequest,
      monitor: Monitor,
      own: ReadonlyArray<LocalTool> = [],
      earlier?: ReadonlyArray<Entry>,
    ) =>
      Effect.gen(function* () {
        const briefing = yield* Briefing
        const asker = askerFor(request, briefing)
        const extra = [
          ...own,
          ...(request.customTools ?? []).map(fromCustom),
          ...skillTools(briefing.skills),
          ...(yield* sharedTools.mcpTools(asker, request.agentType)),
        ]
        const toolbox = makeToolbox(asker, monitor, { extra, confine: sharedTools.confine, earlier, briefing })
        yield* requireNeededTools(
          request,
          toolbox.definitions.map(({ name }) => name),
        )
        return toolbox
      }),
  }
})
