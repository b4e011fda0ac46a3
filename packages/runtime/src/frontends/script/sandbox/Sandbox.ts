/**
 * Where scripts run. One sandbox serves an attempt: each script in it has its own globals and job queue, and all
 * share its memory and CPU time. A script that breaks a limit cannot catch that, and the sandbox runs nothing more.
 */
import { OPEN_ITEMS } from "@convoke/core/engine"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { Overdue, withDeadline } from "../../../host/Deadline.ts"
import { boot } from "../guest/Boot.ts"
import { restrictBuiltins } from "../guest/Builtins.ts"
import { defineGlobals } from "../guest/Globals.ts"
import { type Answer, type Query, type Reply, Request, type Thrown } from "../guest/GuestProtocol.ts"
import { forwardLocales } from "../guest/Locales.ts"
import { watchPromises } from "../guest/LooseEnds.ts"
import { type Compiled, MARK } from "../syntax/Compile.ts"
import { loadQuickJs } from "./QuickJs.ts"
import { Escaped, type Realm, realmsIn } from "./Realm.ts"

/** What the scripts of one attempt may use. */
export interface SandboxLimits {
  readonly memoryMb: number
  /** CPU time from one answer or timer to the next. */
  readonly cpuMs: number
}

/** Gives a script some replies, runs it until its jobs are dry, and returns what it asked for, in order. */
export type ScriptTurn = (replies: ReadonlyArray<Reply>) => ReadonlyArray<Request>

/** The sandbox of an attempt. */
export class Sandbox extends Context.Service<
  Sandbox,
  {
    /** Makes room for a script. If it breaks a limit, its turn ends with a `Threw`. */
    readonly open: (
      script: Compiled,
      answer: (query: Query) => unknown,
    ) => Effect.Effect<ScriptTurn, never, Scope.Scope>
    /** Starts the count of CPU time again, as a script has really waited for something. */
    readonly waited: () => void
  }
>()("convoke/runtime/Sandbox") {}

const LOGS_KEPT = 100
/** How long a script that is out of time has to stop by itself, which tells us its line. */
const GRACE_MS = 500

const PRELUDE = `(send, ask, body) => (${String(boot)})(send, ask, (host) => {
  (${String(restrictBuiltins)})(${String(MARK)});
  (${String(forwardLocales)})(host);
  return (${String(defineGlobals)})(host, body, (${String(watchPromises)})(host), ${OPEN_ITEMS});
})`

const decodeRequest = Schema.decodeUnknownSync(Request)

const answerWith = (answer: (query: Query) => unknown, json: string): Answer => {
  try {
    return { value: answer(JSON.parse(json)) }
  } catch (error) {
    const { name, message } = error as Error
    return { thrown: { name, message } }
  }
}

const make = Effect.fnUntraced(function* ({ memoryMb, cpuMs }: SandboxLimits) {
  const memoryBytes = memoryMb * 1024 * 1024
  const outOfMemory = `The script ran out of memory: its limit is ${memoryMb} MB. Keep less data, or leave it in files.`
  const outOfTime = `The script ran for ${cpuMs / 1000} s without waiting for an agent or a timer. Look for an endless loop.`
  let broken: string | undefined
  let brokenAt: string | undefined
  let usedMs = 0
  let turnStarted = 0
  const quickJs = yield* Effect.promise(() =>
    loadQuickJs({
      bytes: memoryBytes,
      onExhausted: () => (broken ??= outOfMemory),
      isAbandoned: () => broken !== undefined,
    }),
  )

  const mustStop = (): boolean => {
    if (usedMs + performance.now() - turnStarted > cpuMs) broken ??= outOfTime
    return broken !== undefined
  }
  const openRealm = realmsIn(quickJs, mustStop)

  /** QuickJS asks `mustStop` every 10,000 steps, which is far too late if each is a big sort. The deadline catches that. */
  const timed = (work: () => void): void => {
    turnStarted = performance.now()
    withDeadline(cpuMs - usedMs + GRACE_MS, work)
    usedMs += performance.now() - turnStarted
  }

  const explain = (error: unknown): string => {
    if (error instanceof Overdue) return outOfTime
    if (error instanceof Escaped) return `The script could not go on: ${error.message}.`
    if (error instanceof RangeError) return "The script went too deep. Look for endless recursion or nesting."
    return "The script could not go on. If it changes built-in objects, such as Object.prototype, remove that."
  }

  const open = Effect.fnUntraced(function* (script: Compiled, answer: (query: Query) => unknown) {
    let sent: Array<Request> = []
    let sentBytes = 0
    let realm: Realm | undefined
    // A broken instance cannot be trusted even to free memory. It is left to the garbage collector.
    yield* Effect.addFinalizer(() => Effect.sync(() => broken === undefined && realm?.close()))

    const send = (json: string): void => {
      sent.push(decodeRequest(JSON.parse(json)))
      if ((sentBytes += json.length) > memoryBytes) broken ??= outOfMemory
      mustStop()
    }
    const ask = (json: string): string => JSON.stringify(answerWith(answer, json))
    const run = (replies: ReadonlyArray<Reply>): void => {
      realm ??= openRealm({ prelude: PRELUDE, functions: [send, ask], script: script.code })
      realm.give(JSON.stringify(replies))
      mustStop()
    }

    const turn: ScriptTurn = (replies) => {
      sent = []
      sentBytes = 0
      let line: string | undefined
      try {
        if (broken === undefined) timed(() => run(replies))
        if (broken === undefined) return sent.splice(0)
      } catch (error) {
        broken ??= explain(error)
        line = error instanceof Escaped ? /\bscript:(\d+)/.exec(error.stack ?? "")?.[1] : undefined
      }
      brokenAt ??= script.site(line === undefined ? undefined : Number(line))
      const thrown: Thrown = { name: "Error", message: broken, site: brokenAt }
      const logs = sent.filter(({ _tag }) => _tag === "Log").slice(-LOGS_KEPT)
      return [...logs, { _tag: "Threw", thrown }]
    }
    return turn
  })

  return Sandbox.of({ open, waited: () => void (usedMs = 0) })
})

/** A fresh sandbox. */
export const sandboxLayer = (limits: SandboxLimits): Layer.Layer<Sandbox> => Layer.effect(Sandbox, make(limits))
