/** The program of a sandbox's thread, which holds QuickJS and runs one turn at a time. It imports nothing of Effect. */
import { parentPort } from "node:worker_threads"
import { boot } from "../guest/Boot.ts"
import { restrictBuiltins } from "../guest/Builtins.ts"
import { defineGlobals } from "../guest/Globals.ts"
import type { Answer, LocaleCall, Query } from "../guest/GuestProtocol.ts"
import { forwardLocales } from "../guest/Locales.ts"
import { watchPromises } from "../guest/LooseEnds.ts"
import { blockingPort } from "./BlockingPort.ts"
import { callLocale } from "./Locale.ts"
import { loadQuickJs } from "./QuickJs.ts"
import { Escaped, type Realm, realmsIn } from "./Realm.ts"
import type { Breach, FromThread, Setup, ToThread, TurnEnded } from "./ThreadProtocol.ts"

const preludeFor = ({ mark, maxItems }: Setup): string => `(send, ask, body) => (${String(boot)})(send, ask, (host) => {
  (${String(restrictBuiltins)})(${String(mark)});
  (${String(forwardLocales)})(host);
  return (${String(defineGlobals)})(host, body, (${String(watchPromises)})(host), ${maxItems});
})`

const answerLocale = (call: LocaleCall): Answer => {
  try {
    return { value: callLocale(call) }
  } catch (error) {
    const { name, message } = error as Error
    return { thrown: { name, message } }
  }
}

const breachOf = (error: unknown): Breach => {
  if (error instanceof Escaped) return { _tag: "Escaped", message: error.message }
  return { _tag: error instanceof RangeError ? "TooDeep" : "Garbled" }
}

const lineOf = (error: unknown): number | undefined =>
  (error instanceof Escaped && Number(/\bscript:(\d+)/.exec(error.stack ?? "")?.[1])) || undefined

const serve = async (setup: Setup): Promise<void> => {
  const host = blockingPort<FromThread, ToThread>(setup.end)
  let breach: Breach | undefined
  let stopAt = 0
  let sentBytes = 0

  const mustStop = (): boolean => {
    if (performance.now() > stopAt) breach ??= { _tag: "OutOfTime" }
    return breach !== undefined
  }

  const send = (json: string): void => {
    host.send(json)
    if ((sentBytes += json.length) > setup.memoryBytes) breach ??= { _tag: "OutOfMemory" }
    mustStop()
  }

  const answer = (query: Query): Answer => {
    if (query._tag === "Locale") return answerLocale(query)
    host.send({ _tag: "AskBudget" })
    return host.receive() as Answer
  }
  const ask = (json: string): string => JSON.stringify(answer(JSON.parse(json)))

  const quickJs = await loadQuickJs({
    bytes: setup.memoryBytes,
    onExhausted: () => (breach ??= { _tag: "OutOfMemory" }),
    isAbandoned: () => breach !== undefined,
  })
  const openRealm = realmsIn(quickJs, mustStop)
  const realms = new Map<number, Realm>()

  const runTurn = ({ realm, script, replies, cpuMs }: Extract<ToThread, { _tag: "Turn" }>): TurnEnded => {
    stopAt = performance.now() + cpuMs
    sentBytes = 0
    try {
      if (script !== undefined)
        realms.set(realm, openRealm({ prelude: preludeFor(setup), functions: [send, ask], script }))
      realms.get(realm)!.give(replies)
      mustStop()
      return { _tag: "TurnEnded", breach }
    } catch (error) {
      return { _tag: "TurnEnded", breach: (breach ??= breachOf(error)), line: lineOf(error) }
    }
  }

  parentPort!.postMessage("ready")
  for (let message; (message = host.receive()!)._tag !== "Leave";) {
    if (message._tag === "Turn") host.send(runTurn(message))
    else if (message._tag === "Close") {
      realms.get(message.realm)?.close()
      realms.delete(message.realm)
    }
  }
  setup.end.port.close()
}

parentPort!.on("message", (setup: Setup) => void serve(setup))
