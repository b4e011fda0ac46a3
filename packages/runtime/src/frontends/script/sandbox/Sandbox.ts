/**
 * Where scripts run. One sandbox serves an attempt: each script in it has its own globals and job queue, and all
 * share its memory and CPU time. A script that breaks a limit cannot catch that, and the sandbox runs nothing more.
 *
 * QuickJS cannot be interrupted inside a built-in, such as a big sort. So it runs on a thread of its own, which is
 * ended if a turn outlasts its deadline. The host blocks for each turn, since the order of turns is the order of a replay.
 */
import { OPEN_ITEMS } from "@convoke/core/engine"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { type Reply, Request, type Thrown } from "../guest/GuestProtocol.ts"
import { type Compiled, MARK } from "../syntax/Compile.ts"
import type { Breach, TurnEnded } from "./ThreadProtocol.ts"
import { openThread } from "./Threads.ts"

/** What the scripts of one attempt may use. */
export interface SandboxLimits {
  readonly memoryMb: number
  /** CPU time from one answer or timer to the next. */
  readonly cpuMs: number
}

/** Gives a script some replies, runs it until its jobs are dry, and returns what it asked for, in order. */
export type Turn = (replies: ReadonlyArray<Reply>) => ReadonlyArray<Request>

/** The sandbox of an attempt. */
export class Sandbox extends Context.Service<
  Sandbox,
  {
    /** Makes room for a script. If it breaks a limit, its turn ends with a `Threw`. */
    readonly open: (script: Compiled, budget: () => unknown) => Effect.Effect<Turn, never, Scope.Scope>
    /** Starts the count of CPU time again, as a script has really waited for something. */
    readonly waited: () => void
  }
>()("convoke/runtime/Sandbox") {}

const LOGS_KEPT = 100
/** How long a script that is out of time has to stop by itself, which tells us its line. */
const GRACE_MS = 500

const decodeRequest = Schema.decodeOption(Schema.fromJsonString(Request))
const requestIn = (json: string): Request | undefined => Option.getOrUndefined(decodeRequest(json))

const explain = (breach: Breach, { memoryMb, cpuMs }: SandboxLimits): string => {
  switch (breach._tag) {
    case "OutOfMemory":
      return `The script ran out of memory: its limit is ${memoryMb} MB. Keep less data, or leave it in files.`
    case "OutOfTime":
      return `The script ran for ${cpuMs / 1000} s without waiting for an agent or a timer. Look for an endless loop.`
    case "TooDeep":
      return "The script went too deep. Look for endless recursion or nesting."
    case "Garbled":
      return "The script could not go on. If it changes built-in objects, such as Object.prototype, remove that."
    case "Escaped":
      return `The script could not go on: ${breach.message}.`
  }
}

const make = Effect.fnUntraced(function* (limits: SandboxLimits) {
  const thread = yield* openThread({ memoryBytes: limits.memoryMb * 1024 * 1024, maxItems: OPEN_ITEMS, mark: MARK })
  let broken: Thrown | undefined
  let usedMs = 0
  let realms = 0

  const open = Effect.fnUntraced(function* (script: Compiled, budget: () => unknown) {
    const realm = ++realms
    let unsent: string | undefined = script.code
    yield* Effect.addFinalizer(() => Effect.sync(() => thread.send({ _tag: "Close", realm })))

    const run = (replies: ReadonlyArray<Reply>, sent: Array<string>): TurnEnded => {
      const [started, cpuMs] = [performance.now(), limits.cpuMs - usedMs]
      thread.send({ _tag: "Turn", realm, script: unsent, replies: JSON.stringify(replies), cpuMs })
      unsent = undefined
      for (let message; (message = thread.receive(started + cpuMs + GRACE_MS)) !== undefined;) {
        if (typeof message === "string") sent.push(message)
        else if (message._tag === "AskBudget") thread.send({ _tag: "Budget", value: budget() })
        else return ((usedMs += performance.now() - started), message)
      }
      return { _tag: "TurnEnded", breach: { _tag: "OutOfTime" } }
    }

    const turn: Turn = (replies) => {
      if (broken) return [{ _tag: "Threw", thrown: broken }]
      const sent: Array<string> = []
      const { breach, line } = run(replies, sent)
      const requests = sent.map(requestIn)
      if (!breach && requests.every((request) => request !== undefined)) return requests
      thread.kill()
      broken = { name: "Error", message: explain(breach ?? { _tag: "Garbled" }, limits), site: script.site(line) }
      const logs = requests.filter((request) => request?._tag === "Log").slice(-LOGS_KEPT)
      return [...logs, { _tag: "Threw", thrown: broken }]
    }
    return turn
  })

  return Sandbox.of({ open, waited: () => void (usedMs = 0) })
})

/** A fresh sandbox. */
export const sandboxLayer = (limits: SandboxLimits): Layer.Layer<Sandbox> => Layer.effect(Sandbox, make(limits))
