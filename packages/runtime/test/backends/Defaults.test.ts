/** What runs when a call names no backend and no model. */
import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { makeProject, script } from "../../../../test-support/Cli.ts"
import { claudeEnv, lacks } from "../../../../test-support/Clis.ts"
import { chooseBackend, modelsToExpect } from "../../src/backends/Choose.ts"
import { BACKEND_KINDS } from "../../src/backends/Kinds.ts"
import { startSubject } from "./contract/Harness.ts"
import { inRun } from "./Make.ts"

it.skipIf(lacks("gemini"))("prefers Google's API to Gemini CLI, if the key serves both", async () => {
  await using subject = await startSubject("gemini")
  const choose = async (...names) => {
    const kinds = BACKEND_KINDS.filter(({ name }) => names.includes(name))
    return (await Effect.runPromise(inRun(subject)(chooseBackend(kinds, undefined)))).kind.name
  }
  expect([await choose("gemini"), await choose("gemini", "google")]).toEqual(["gemini", "google"])
})

it("expects the config's models for the backend that a real run would take", async () => {
  const kind = (name, usable, batchApi?) => ({
    name,
    batchApi,
    probe: () => Effect.succeed({ usable, detail: "", fix: "" }),
  })
  const kinds = [kind("absent", false), kind("first", true), kind("batching", true, () => {})]
  const backends = Object.fromEntries(kinds.map(({ name }) => [name, { tiers: { sonnet: `of ${name}` } }]))
  const sonnet = (offered, options) =>
    Effect.runSync(inRun({ place: {}, config: { backends } })(modelsToExpect(offered, options))).tiers.sonnet
  expect(sonnet(kinds, {})).toBe("of first")
  expect(sonnet(kinds, { batch: true })).toBe("of batching")
  expect(sonnet(kinds, { backend: "absent" })).toBe("of absent")
  expect(sonnet(kinds.slice(0, 1), {})).toBeUndefined()
})

it.skipIf(lacks("claude"))("runs CLAUDE_CODE_SUBAGENT_MODEL on claude, unless the call names a model", async () => {
  await using project = await makeProject({
    "flow.js": script(`await agent("a"); await agent("b", { model: "opus" })`),
  })
  Object.assign(project.env, claudeEnv(project.provider.url, project.home), { CLAUDE_CODE_SUBAGENT_MODEL: "haiku" })
  await project.convoke("run", "flow.js", "--backend", "claude")
  expect(project.provider.requests.map(({ body }) => body.model).join()).toMatch(/^claude-haiku[^,]*,claude-opus[^,]*$/)
})
