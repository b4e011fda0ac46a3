/** One backend under the real engine, in a scratch project, against the stand-in model. */
import { agent, type AgentOptions, type AnySchema, type Engine } from "@convoke/core"
import type { Backend, EventOf, RunEvent } from "@convoke/core/engine"
import { runTest, type TestOptions, type TestRun } from "@convoke/core/testing"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import type { Env, Place } from "../host/Place.ts"
import { type Asked, type Move, startMockModel } from "./MockModel.ts"

/** The stand-in makes these moves in order and then repeats the last, or follows a function. */
type Moves = ReadonlyArray<Move> | ((asked: Asked, number: number) => Move | Promise<Move>)

/** More than any case needs. A backend that ignores its limits would otherwise go on until memory ran out. */
const MAX_REQUESTS = 100

interface Played extends Omit<TestRun<unknown, unknown>, "requests"> {
  readonly requests: ReadonlyArray<Asked>
  readonly events: <Tag extends RunEvent["_tag"]>(tag: Tag) => ReadonlyArray<EventOf<Tag>>
}

type CallOptions = AgentOptions & { readonly prompt?: string; readonly schema?: AnySchema<unknown> }

export interface Subject extends AsyncDisposable {
  readonly backend: Backend
  readonly place: Place
  readonly url: string
  readonly searches: ReadonlyArray<object>
  readonly path: (file: string) => string
  readonly read: (file: string) => string | undefined
  /** Writes in the project, or with `~/` in the home. */
  readonly write: (file: string, text: string) => void
  readonly play: (moves: Moves) => ReadonlyArray<Asked>
  readonly run: (flow: Effect.Effect<unknown, unknown, Engine>, moves: Moves, settings?: TestOptions) => Promise<Played>
  /** Runs one agent. */
  readonly ask: (moves: Moves, options?: CallOptions, settings?: TestOptions) => Promise<Played>
  readonly endRun: () => Promise<void>
}

/** `url` is the stand-in's. */
interface Options {
  readonly files: Readonly<Record<string, string>>
  readonly env: (url: string, home: string) => Env
  readonly make: (url: string, place: Place) => Effect.Effect<Backend, unknown, Scope.Scope>
}

export const startSubject = async ({ files, env, make }: Options): Promise<Subject> => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "convoke-contract-")))
  const [folder, home] = [join(root, "project"), join(root, "home")]
  let script: (asked: Asked) => Move | Promise<Move> = () => ({ text: "unscripted" })
  const { url, searches, close } = await startMockModel((asked) => script(asked))
  const place = { folder, home, env: env(url, home) }
  const path = (file: string): string => (file.startsWith("~/") ? join(home, file.slice(2)) : join(folder, file))
  const write: Subject["write"] = (file, text) => {
    mkdirSync(dirname(path(file)), { recursive: true })
    writeFileSync(path(file), text.replaceAll("$PROJECT", folder))
  }
  mkdirSync(folder)
  for (const [file, text] of Object.entries(files)) write(file, text)
  const scope = Scope.makeUnsafe()
  const endRun = (): Promise<void> => Effect.runPromise(Scope.close(scope, Exit.void))
  const dispose = async (): Promise<void> => {
    await endRun()
    await close()
    rmSync(root, { recursive: true, force: true, maxRetries: 3 })
  }
  const backend = await Effect.runPromise(
    Effect.onError(
      Scope.provide(
        Effect.suspend(() => make(url, place)),
        scope,
      ),
      () => Effect.promise(dispose),
    ),
  )

  const play: Subject["play"] = (moves) => {
    const requests: Array<Asked> = []
    script = (asked) => {
      const number = requests.push(asked)
      if (typeof moves === "function") return moves(asked, number)
      return number > MAX_REQUESTS
        ? { text: "This backend would never have stopped." }
        : moves[Math.min(number, moves.length) - 1]!
    }
    return requests
  }
  const run: Subject["run"] = async (flow, moves, settings) => {
    const requests = play(moves)
    const result = await Effect.runPromise(runTest(flow, { backend, folder, ...settings }))
    const events = (tag: string): ReadonlyArray<RunEvent> => result.journal.events.filter(({ _tag }) => _tag === tag)
    return { ...result, requests, events: events as Played["events"] }
  }
  const ask: Subject["ask"] = (moves, { prompt = "Do the task.", schema, ...options } = {}, settings) =>
    run(schema ? agent(prompt, { ...options, schema }) : agent(prompt, options), moves, settings)
  const read: Subject["read"] = (file) => (existsSync(path(file)) ? readFileSync(path(file), "utf8") : undefined)
  return { backend, place, url, searches, path, read, write, play, run, ask, endRun, [Symbol.asyncDispose]: dispose }
}
