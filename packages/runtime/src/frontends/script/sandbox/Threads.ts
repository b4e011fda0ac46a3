/** The threads that sandboxes run on. One takes 30 ms to start, so one is started ahead, or kept from the last sandbox. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { once } from "node:events"
import { extname } from "node:path"
import { Worker } from "node:worker_threads"
import { type BlockingPort, blockingPort, makeEnds } from "./BlockingPort.ts"
import type { FromThread, Setup, ToThread } from "./ThreadProtocol.ts"

/** A thread with a fresh instance of QuickJS. */
export interface Thread extends BlockingPort<ToThread, FromThread> {
  /** Ends it, whatever it is doing. */
  readonly kill: () => void
}

/** Every build puts the thread's program beside this file, with the same extension. */
const PROGRAM = new URL(`SandboxThread${extname(import.meta.filename)}`, import.meta.url)
/** An idle thread collects no garbage, so it holds the memory of its last sandbox until it ends. */
const SPARE_MS = 5000

let spare: { readonly worker: Worker; readonly expiry: NodeJS.Timeout } | undefined

/** It takes none of the flags and preloads of a program that embeds Convoke, and its errors do not end that program. */
const start = (): Worker => new Worker(PROGRAM, { execArgv: [], env: {} }).on("error", () => {})

const takeSpare = (): Worker | undefined => {
  const taken = spare
  spare = undefined
  clearTimeout(taken?.expiry)
  return taken?.worker
}

const keep = (worker: Worker): void => {
  if (spare) return void worker.terminate()
  worker.unref()
  spare = { worker, expiry: setTimeout(() => takeSpare()?.terminate(), SPARE_MS).unref() }
}

/** Starts a thread that is about to be wanted. */
export const startAhead = (): void => void (spare ?? keep(start()))

export const openThread = Effect.fnUntraced(function* (
  setup: Omit<Setup, "end">,
): Effect.fn.Return<Thread, never, Scope.Scope> {
  const [own, end] = makeEnds()
  const port = blockingPort<ToThread, FromThread>(own)
  const kept = takeSpare()
  // A thread that has failed has no id.
  const worker = kept && kept.threadId !== -1 ? kept : start()
  let isReusable = false
  yield* Effect.addFinalizer(() =>
    Effect.sync(() => {
      if (!isReusable) return void worker.terminate()
      port.send({ _tag: "Leave" })
      keep(worker)
    }),
  )
  worker.ref()
  worker.postMessage({ ...setup, end }, [end.port])
  yield* Effect.promise(() => once(worker, "message"))
  isReusable = true
  return { ...port, kill: () => ((isReusable = false), void worker.terminate()) }
})
