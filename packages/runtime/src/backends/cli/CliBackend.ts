/** What every agent CLI's backend has in common: tiers, the system prompt, lent tools, refusals and going on. */
import type { AgentRequest, Backend } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { Place } from "../../host/Place.ts"
import { Warnings } from "../../host/Warnings.ts"
import { decide } from "../../permissions/Decide.ts"
import { Briefing } from "../../project/Briefing.ts"
import { makeAgentKit } from "../kit/AgentKit.ts"
import type { BackendServices, BackendSetup } from "../kit/BackendKind.ts"
import { failure, requirePrompt } from "../kit/Failures.ts"
import { lastAnswer } from "../kit/Recap.ts"
import { conversationOf } from "../kit/Sessions.ts"
import { storedTurns } from "../kit/StoredReplies.ts"
import { standsAlone, systemPrompt } from "../kit/SystemPrompt.ts"
import { modelResolver } from "../kit/Tiers.ts"
import { type Cli, launchOf } from "./CliKind.ts"
import { startThread } from "./CliThread.ts"
import type { Adapter } from "./Driver.ts"
import { askForJson, replyOf } from "./TextAnswer.ts"
import { makeTranscript } from "./Transcript.ts"

const ELSEWHERE = "Your tools act in the working folder named above. Disregard any other that is mentioned to you."

/** The limit of a request that only lent tools can enforce, if it has one. */
const restrictionOf = ({ readOnly, tools, disallowedTools, bashCommandClamp }: AgentRequest): string | undefined => {
  if (readOnly) return "read-only"
  if (tools?.includes("*") === false || disallowedTools.length > 0) return "to a list of tools"
  return bashCommandClamp && "to a list of commands"
}

/** For an agent that has tools of its own, and is lent only the workflow's. */
const withOnlyCustomTools = (request: AgentRequest): AgentRequest => ({
  ...request,
  tools: request.customTools?.map(({ name }) => name) ?? [],
})

/** The backend for one run, on the CLI at `program`. */
export const cliBackend = Effect.fnUntraced(function* (
  cli: Cli,
  adapter: Adapter,
  program: string,
  setup: BackendSetup,
): Effect.fn.Return<Backend, never, BackendServices | Scope.Scope> {
  const { name, ownTools = false } = cli
  const warn = yield* Warnings
  const driver = yield* adapter.drive(launchOf(cli, program, yield* Place))
  const { askerFor, toolboxFor } = yield* makeAgentKit(setup)
  const tiers = new Map(Object.entries(driver.tiers))
  const model = modelResolver(setup.tiers, {
    defaultModel: driver.defaultModel,
    modelOf: (tier) => tiers.get(tier),
    whenMissing: (tier) => {
      warn(
        `${name} has no model for the tier ${tier}, so it uses its default. Set backends.${name}.tiers in your config.`,
      )
      return undefined
    },
  })

  return {
    name,
    announcesWrites: !ownTools,
    announcesReads: !ownTools,
    continues: true,
    takesCustomTools: true,
    concurrency: driver.concurrency,
    reportsCost: driver.reportsCost,
    model,
    open: Effect.fnUntraced(function* (request, monitor) {
      yield* requirePrompt(request)
      const restriction = ownTools && restrictionOf(request)
      if (restriction) {
        const message = `${name} decides for itself when to ask, so its agents cannot be kept ${restriction}.`
        const orAll = restrictionOf({ ...request, tools: undefined })
          ? ""
          : ', or add "*" to its tools so that it keeps all of its own'
        return yield* failure("rejected", `${message} Send this call to another backend${orAll}.`)
      }
      const briefing = yield* Briefing
      const { instructions, hooks } = briefing
      const system = [
        systemPrompt({ ...request, schema: undefined }, instructions),
        !ownTools && !standsAlone(request) && ELSEWHERE,
        request.schema && askForJson(request.schema),
      ]
      const asker = askerFor(request, briefing)
      const { prompt, earlier } = yield* storedTurns(request, monitor.turns)
      const transcript = makeTranscript(monitor, earlier)
      const brief = {
        request: { ...request, prompt },
        transcript,
        asker,
        ownTools,
        system: system.filter(Boolean).join("\n\n"),
        // The CLI searches without asking, so no guard would see it.
        searchesWeb: decide(asker, "WebSearch", {}).allowed && hooks.guardsOf("WebSearch").length === 0,
        toolbox: yield* toolboxFor(ownTools ? withOnlyCustomTools(request) : request, transcript.monitor, [], earlier),
      }
      const threads = yield* conversationOf(brief.request, transcript.monitor, () => startThread(driver, brief))
      let unchecked = lastAnswer(earlier)
      const next = Effect.fnUntraced(function* (correction?: string) {
        const answer = unchecked
        unchecked = undefined
        if (correction !== undefined) transcript.corrected(correction)
        else if (answer !== undefined) return replyOf(request, answer)
        return yield* threads.next(correction)
      })
      return { next }
    }),
  }
})
