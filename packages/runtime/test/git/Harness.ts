/** The real engine on a real repository, with agents that are functions of their folder. */
import { isolatedAgent, parallel } from "@convoke/core"
import { runTest } from "@convoke/core/testing"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { onTestFinished } from "vitest"
import { gitIn, initRepository } from "../../../../test-support/Repository.ts"
import { leftEdits } from "../../src/git/stored/Unmerged.ts"
import { realPath } from "../../src/host/Paths.ts"
import { Place } from "../../src/host/Place.ts"
import { Warnings } from "../../src/host/Warnings.ts"
import { workspaceServices } from "../../src/runs/WorkspaceServices.ts"

/** What an agent, or the user, can do in a folder. */
export const hands = (folder: string) => {
  const at = (path: string) => join(folder, path)
  const read = (path: string) => Fs.readFileSync(at(path), "utf8")
  const write = (path: string, text: string | Uint8Array) => {
    Fs.mkdirSync(dirname(at(path)), { recursive: true })
    Fs.writeFileSync(at(path), text)
  }
  return {
    folder,
    at,
    read,
    write,
    git: gitIn(folder),
    has: (path: string) => Fs.existsSync(at(path)),
    remove: (path: string) => Fs.rmSync(at(path), { recursive: true }),
    replace: (path: string, old: string | RegExp, text: string) => write(path, read(path).replace(old, text)),
  }
}

type Act = (folder: ReturnType<typeof hands>, prompt: string) => unknown

/** Resolves conflicts by keeping both sides. */
export const keepBoth: Act = ({ git, replace }) => {
  for (const file of git("grep", "-l", "^<<<<<<<").split("\n"))
    replace(file, /^(<{7} .*\n|\|{7} [^]*?^={7}\n|>{7} .*\n)/gm, "")
}

/** Runs an isolated agent for each name, at once. */
export const isolated = (...names: Array<string>) => parallel(names.map((name) => isolatedAgent(name)))

/** Ten lines, so that edits to the two ends do not conflict. */
export const LINES = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\nten\n"

/** A repository with one commit of these files. */
export const makeRepository = (files: Record<string, string> = { "a.txt": LINES }) => {
  const root = Fs.realpathSync(Fs.mkdtempSync(join(tmpdir(), "convoke-git-")))
  onTestFinished(() => Fs.rmSync(root, { recursive: true }))
  const user = hands(join(root, "my project"))
  for (const [path, text] of Object.entries(files)) user.write(path, text)
  const env = { PATH: "/usr/bin:/bin:/usr/local/bin", CONVOKE_HOME: join(root, "state"), GIT_CONFIG_NOSYSTEM: "1" }
  const place = { folder: user.folder, home: join(root, "home"), env }

  /** `agents` plays each agent by its prompt; `resolve` plays those that get a conflict, and `any` the rest. */
  const run = (workflow, agents: Record<string, Act> = {}, options = {}) =>
    Effect.gen(function* () {
      const { config = {}, allow = [], deny = [], run = "run1", readOnly = false, ...rest } = options
      const said = []
      const setup = { run, policy: { allow, deny }, readOnly, config, loaded: { workflow } }
      const services = yield* workspaceServices(setup).pipe(Effect.provideService(Warnings, (text) => said.push(text)))
      const answer = (prompt, { request, monitor }) => {
        // As a file tool writes, where `write` is as a program does.
        const author = (path, text) => {
          monitor.willWrite?.([realPath(join(request.folder, path))])
          hands(request.folder).write(path, text)
        }
        const act = agents[prompt.startsWith("Resolve") ? "resolve" : prompt] ?? agents.any
        const done = act?.({ ...hands(request.folder), author }, prompt) ?? "done"
        return done instanceof Promise ? Effect.promise(() => done.then((value) => value ?? "done")) : done
      }
      const ran = yield* Effect.provideContext(
        runTest(workflow, { folder: (yield* Place).folder, answer, ...rest }),
        services,
      )
      const left = yield* leftEdits(run, ran.state)
      return { ...ran, said, unmerged: left.unmerged.map(({ label }) => label), left }
    }).pipe(Effect.scoped, Effect.provideService(Place, { ...place, ...options.place }), Effect.runPromise)

  const runHere = (effect) => Effect.runPromise(Effect.provideService(effect, Place, place))

  return { ...user, ...initRepository(user.folder), root, place, run, runHere }
}

/** The labels of what a merge landed, and the reason for each that it left out. */
export const outcomeOf = ({ landed, rejected }) => ({
  landed: landed.map(({ label }) => label),
  rejected: Object.fromEntries(rejected.map(({ label, reason }) => [label, reason])),
})
