/**
 * Runs one script as an Effect. One fiber takes turns with the sandbox: it hands in the replies that are ready, and
 * forks a fiber for each request, in the order the script made them. Nothing here waits on anything but core, so the
 * script is quiet exactly when the workflow's fibers are, and a replay takes the same path.
 */
import { budget, type Engine, type Finding, finding, log, phase, problem } from "@convoke/core"
import { CurrentSampler } from "@convoke/core/engine"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Queue from "effect/Queue"
import type * as Schema from "effect/Schema"
import { runAddition } from "./Additions.ts"
import { agentCalls } from "./AgentCalls.ts"
import { fanOuts } from "./FanOuts.ts"
import type { Reply, Request, Thrown } from "./guest/GuestProtocol.ts"
import { callLocale } from "./Locale.ts"
import { type Awaited, sampling } from "./Sampling.ts"
import { Sandbox } from "./sandbox/Sandbox.ts"
import { type Child, explain, ScriptThrew, type SharedByScripts, siteOf } from "./ScriptRun.ts"
import type { Compiled } from "./syntax/Compile.ts"

/** One run of one script. */
export interface Invocation {
  readonly script: Compiled
  readonly args: Schema.Json | undefined
  /** The phase that it starts in. */
  readonly phase: string | undefined
  readonly shared: SharedByScripts
  readonly child: Child
}

const STUCK: Thrown = {
  name: "Error",
  message:
    "The script awaits a promise that can never settle, as no agent, timer or workflow is left running. " +
    "Look for a new Promise() that is never resolved.",
}

const UNAWAITED =
  "Nothing waited for the work that this line started, so its result is lost. " +
  "Await it, and use parallel() or pipeline() in place of forEach()."

const fromJson = (json: string | undefined): Schema.Json | undefined => (json === undefined ? json : JSON.parse(json))

/** Runs a script to its result. When it ends, whatever it left running is interrupted. */
export const interpret: (
  invocation: Invocation,
) => Effect.Effect<Schema.Json | undefined, ScriptThrew, Engine | Sandbox> = Effect.fnUntraced(function* ({
  script,
  args,
  shared,
  child,
  phase: firstPhase,
}: Invocation) {
  const sandbox = yield* Sandbox
  const scope = yield* Effect.scope
  const inbox = yield* Queue.unbounded<Reply, ScriptThrew>()
  const reply = (message: Reply): void => void Queue.offerUnsafe(inbox, message)
  const runAgent = agentCalls(script, shared, sandbox.waited)
  const fanOut = fanOuts(script, shared, reply)
  const sampler = yield* CurrentSampler
  const pilot = sampler && sampling(sampler)
  const timers = new Map<number, Fiber.Fiber<void>>()
  let currentPhase = firstPhase
  const runNow = Effect.runSyncWith(yield* Effect.context<Engine>())
  /** How many replies the host has yet to give the script. With none, the script can never go on. */
  let owed = 0

  const turn = yield* sandbox.open(script, (query) => (query._tag === "Budget" ? runNow(budget) : callLocale(query)))

  const fork = <R>(
    request: Awaited,
    whole: Effect.Effect<unknown, ScriptThrew, R>,
  ): Effect.Effect<Fiber.Fiber<void>, never, R> => {
    const { id } = request
    const { work, within } = pilot?.place(request, whole) ?? { work: whole }
    return Effect.forkIn(
      Effect.matchCause(work, {
        onSuccess: (value) => reply({ _tag: "Resolve", id, within, value }),
        onFailure: (cause) => {
          const error = Cause.squash(cause)
          if (error instanceof ScriptThrew) reply({ _tag: "Reject", id, within, thrown: error.thrown })
          else if (Cause.hasDies(cause)) Queue.failCauseUnsafe(inbox, cause)
        },
      }),
      scope,
      { startImmediately: true },
    )
  }

  const serve = (
    request: Exclude<Request, { _tag: "Returned" | "Threw" }>,
  ): Effect.Effect<unknown, never, Engine | Sandbox> => {
    switch (request._tag) {
      case "Agent":
        owed++
        return fork(request, runAgent(request, currentPhase))
      case "Convoke": {
        owed++
        const work = Effect.tap(runAddition(request, script, shared), () => Effect.sync(sandbox.waited))
        return fork(request, currentPhase === undefined ? work : phase(currentPhase)(work))
      }
      case "Workflow": {
        owed++
        const located = ({ thrown }: ScriptThrew): ScriptThrew =>
          new ScriptThrew({ thrown: { ...thrown, site: thrown.site ?? script.site(request.line, "workflow") } })
        return fork(request, Effect.mapError(child(request.target, fromJson(request.args), currentPhase), located))
      }
      case "FanOut":
        // Until its last item has ended, a fan-out waits on the script and not the other way round.
        if (request.items === 0) owed++
        // The items outside a sample never end, and the script is not stuck for that.
        if (request.sampled && request.sampled.length < request.items) owed++
        return fork(request, fanOut.start(request))
      case "StageEnded":
        return Effect.map(fanOut.stageEnded(request), (due) => due && owed++)
      case "SetTimer": {
        owed++
        const fired = Effect.sync(() => {
          timers.delete(request.id)
          sandbox.waited()
        })
        const timer = fork(request, Effect.andThen(Effect.sleep(request.ms), fired))
        return Effect.map(timer, (fiber) => timers.set(request.id, fiber))
      }
      case "ClearTimer": {
        const timer = timers.get(request.id)
        if (timer === undefined) return Effect.void
        owed--
        timers.delete(request.id)
        return Fiber.interrupt(timer)
      }
      case "Phase":
        currentPhase = request.title
        return phase(request.title)(Effect.void)
      case "Log":
        return log(request.text)
      case "Finding":
        return finding(fromJson(request.json) as Finding, () => script.site(request.line, "convoke.finding"))
      case "Unhandled":
        if (request.thrown.reported) return Effect.void
        return problem(`Nothing handled this error: ${explain(shared, request.thrown)}`, siteOf(script, request.thrown))
      case "Unawaited":
        return problem(UNAWAITED, script.site(request.line, "agent"))
    }
  }

  const threw = (thrown: Thrown): ScriptThrew =>
    new ScriptThrew({ thrown: { ...thrown, site: siteOf(script, thrown) } })

  /** `late` is what the script sent after it had returned. Of that, only its errors count. */
  const reportLooseEnds = (late: ReadonlyArray<Request>): Effect.Effect<void, never, Engine | Sandbox> =>
    Effect.forEach(
      [...late, ...turn([{ _tag: "End", mayRace: script.mayRace }])],
      (request) => (request._tag === "Unhandled" || request._tag === "Unawaited" ? serve(request) : Effect.void),
      { discard: true },
    )

  let replies: ReadonlyArray<Reply> = [{ _tag: "Start", args, sample: sampler?.size }]
  while (true) {
    const requests = turn(replies)
    pilot?.see(requests)
    for (const request of requests) {
      if (request._tag === "Threw") return yield* threw(request.thrown)
      if (request._tag === "Returned") {
        yield* reportLooseEnds(requests.slice(requests.indexOf(request)))
        return yield* Effect.as(fanOut.summarize, fromJson(request.json))
      }
      yield* serve(request)
    }
    if (owed === 0) return yield* threw(STUCK)
    replies = yield* Queue.takeAll(inbox)
    owed -= replies.length
  }
}, Effect.scoped)
