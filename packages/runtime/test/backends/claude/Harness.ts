/** The real CLI in a scratch project, against the stand-in model. */
import type { AgentRequest, Monitor } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { existsSync, mkdirSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { claudeEnv } from "../../../../../test-support/Clis.ts"
import { startFaultyProvider } from "../../../../../test-support/FaultyProvider.ts"
import { temporaryFolder, writeFile } from "../../../../../test-support/Files.ts"
import { claude } from "../../../src/backends/claude/Claude.ts"
import { makeBackend } from "../Make.ts"

/** A marker that has the stand-in call a tool. */
export const tool = (name, input) => `<<tool ${name} ${JSON.stringify(input)}>>`
export const bash = (command) => tool("Bash", { command })

export const until = (condition) => Effect.promise(() => expect.poll(condition, { timeout: 30_000 }).toBeTruthy())

const write = (root, files) => {
  mkdirSync(root)
  for (const [path, content] of Object.entries(files)) {
    writeFile(join(root, path), typeof content === "string" ? content : JSON.stringify(content), { mode: 0o755 })
  }
}

/** Makes a project, a home and a backend, all gone when the scope closes. `faults` may give one for a request's number. */
export const project = Effect.fnUntraced(function* (options = {}) {
  const { files = {}, homeFiles = {}, env = {}, faults = () => undefined, allow = [], deny = [], ...setup } = options
  const root = temporaryFolder("claude")
  const [folder, home] = [join(root, "project"), join(root, "home")]
  write(folder, files)
  write(home, homeFiles)
  const requests = []
  const provider = yield* Effect.acquireRelease(Effect.promise(startFaultyProvider), ({ close }) =>
    Effect.promise(() => close().then(() => rmSync(root, { recursive: true, force: true }))),
  )
  provider.when(
    ({ body }) => faults(requests.push(body)) !== undefined,
    (response, request) => faults(request.number)(response, request),
  )
  const place = { folder, home, env: { ...claudeEnv(provider.url, home), ...env } }
  place.env.PATH = `${home}/bin:${place.env.PATH}`
  const policy = { allow, deny }
  const backend = yield* makeBackend(claude, {
    place,
    policy,
    tiers: {},
    trustsProject: false,
    warn: () => {},
    ...setup,
  })

  const seen = { alive: 0, used: [], said: [], started: [], ended: [], denied: [], waits: [] }
  const recorder: Monitor = {
    alive: () => void seen.alive++,
    beforeTurn: Effect.void,
    used: (model, tokens, usd) => Effect.sync(() => void seen.used.push({ model, ...tokens, usd })),
    said: (text) => void seen.said.push(text),
    toolStarted: (use) => Effect.sync(() => void seen.started.push(use)),
    toolEnded: (id, output, failed) => void seen.ended.push({ id, output, failed }),
    mayUse: () => Effect.succeed(false),
    denied: (denial) => void seen.denied.push(denial),
    rest: (reason, ms, throttled) => Effect.sync(() => void seen.waits.push({ reason, ms, throttled })),
  }
  const open = (prompt, { model, ...request }: Partial<AgentRequest> = {}, monitor: Partial<Monitor> = {}) => {
    const defaults = { projectInstructions: true, disallowedTools: [], readOnly: false, maxTurns: 200, folder }
    return backend.open({ ...defaults, prompt, model: backend.model(model), ...request }, { ...recorder, ...monitor })
  }
  const ask = (...args: Parameters<typeof open>) =>
    Effect.scoped(Effect.flatMap(open(...args), (agent) => agent.next()))
  const failureOf = (...args: Parameters<typeof open>) => Effect.flip(ask(...args))
  return { place, folder, home, requests, seen, open, ask, failureOf, has: (path) => existsSync(join(folder, path)) }
})
