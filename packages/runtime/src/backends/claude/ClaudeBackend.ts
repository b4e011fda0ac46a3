/**
 * Runs each agent in a Claude Code process of its own.
 *
 * The engine does the retrying. A process that has been paid nothing is ended at its first busy answer, and the next
 * try starts another. One that holds paid work repeats a failed request once by itself, which also renews an expired
 * login; after that it idles, with its conversation, until the engine has it carry on. A process that is
 * interrupted or dies is replaced by one that resumes its session.
 */
import type { Backend } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import { once } from "../../host/Files.ts"
import { type JsonLines, spawnJsonLines } from "../../process/JsonLines.ts"
import type { SpawnFailed } from "../../process/Spawn.ts"
import { Briefing } from "../../project/Briefing.ts"
import { makeAgentKit } from "../kit/AgentKit.ts"
import type { BackendServices, BackendSetup } from "../kit/BackendKind.ts"
import { requirePrompt } from "../kit/Failures.ts"
import { makeProcessPool } from "../kit/ProcessPool.ts"
import { modelResolver } from "../kit/Tiers.ts"
import { makeWarming } from "../kit/Warming.ts"
import { converse, type Opening } from "./ClaudeConversation.ts"
import { makeGate } from "./ClaudeGate.ts"
import { launchOf, resuming } from "./ClaudeLaunch.ts"
import { Event } from "./ClaudeProtocol.ts"
import { startSession } from "./ClaudeSession.ts"
import { makeOverage, type Overage } from "./Overage.ts"
import { sessionFiles, sweepSessionFiles } from "./SessionFiles.ts"

/** One process, with a conversation of some length. */
const PROCESS_MEGABYTES = 200
/** The CLI's own tools and instructions, at the least. */
const OWN_TOKENS = 3000

/** The backend for one run, on the CLI at `program`. */
export const claudeBackend = Effect.fnUntraced(function* (
  program: string,
  setup: BackendSetup,
): Effect.fn.Return<Backend, never, BackendServices | Scope.Scope> {
  const { concurrency, take } = yield* makeProcessPool<JsonLines<Event>, SpawnFailed>("claude", PROCESS_MEGABYTES)
  const { askerFor } = yield* makeAgentKit(setup)
  const { trustsProject, allowsOverage = false } = setup
  const overageOf = once<Overage, string | undefined>(() => makeOverage(allowsOverage))
  const warming = makeWarming(OWN_TOKENS)
  yield* sweepSessionFiles

  return {
    name: "claude",
    announcesWrites: true,
    announcesReads: true,
    continues: true,
    takesCustomTools: true,
    takesMedia: true,
    concurrency,
    // The CLI knows the tiers, and which models stand for them on the user's provider.
    model: modelResolver(setup.tiers),
    open: Effect.fnUntraced(function* (request, monitor) {
      yield* requirePrompt(request)
      const briefing = yield* Briefing
      const asker = askerFor(request, briefing)
      const launch = launchOf(request, asker, { program, trustsProject, briefing })
      // A worktree serves one call, so no spare process is kept for it.
      const key = request.folder === asker.place.folder ? JSON.stringify(launch.command.argv) : undefined
      const gate = makeGate(asker, monitor, setup.sharedTools.confine, briefing)
      const overage = overageOf(request.model)
      const startProcess = Effect.fnUntraced(function* (opening: Opening) {
        yield* overage.check
        const { resumption } = opening
        const files = yield* sessionFiles(asker.place)
        const command = resumption
          ? resuming(launch.command, files.write(resumption.lines), resumption.leaf)
          : launch.command
        const start = take(resumption ? undefined : key, spawnJsonLines(command, Event))
        // The CLI places the breakpoints itself, after its instructions and after the whole prompt.
        const setting = JSON.stringify([request.model, request.effort, request.tools, launch.schema]) + launch.system
        const awaitCache = warming(resumption ? [] : [setting, request.prompt])
        return yield* startSession({ request, monitor, launch, gate, overage, files, start, awaitCache }, opening)
      })
      return yield* converse(request, monitor, startProcess, gate.mayHaveWritten)
    }),
  }
})
