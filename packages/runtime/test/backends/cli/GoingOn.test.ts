/** A stopped agent in a CLI goes on from its last reply. Codex stands for them all, and the contract suite has each. */
import { conversation } from "@convoke/core"
import { memoryJournal } from "@convoke/core/testing"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, readdirSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { makeProject, script } from "../../../../../test-support/Cli.ts"
import { backendEnv, lacks, PROGRAMS } from "../../../../../test-support/Clis.ts"
import { stepsOf } from "../../../src/backends/kit/Recap.ts"
import { startMockModel } from "../../../src/testing/MockModel.ts"
import { startSubject } from "../contract/Harness.ts"

const outputsIn = ({ body }) => body.input.filter(({ type }) => type === "function_call_output").map((it) => it.output)
const bash = (command) => ({ tool: "Bash", input: { command } })
/** An agent that notes each of its steps in a file, and tells from its history alone which comes next. */
const stepping = (steps) => (asked) => {
  const done = outputsIn(asked).length
  return done < steps ? bash(`echo ${done + 1} >> log`) : { text: "done" }
}
const SHELL = { policy: { allow: ["Bash"], deny: [] } }

describe.skipIf(lacks("codex"))("codex", () => {
  it("pays for no reply twice, whatever limit stops it, and when its server dies", async () => {
    await using subject = await startSubject("codex", SHELL)
    const first = await subject.ask(stepping(6), {}, { maxTurns: 2 })
    const { journal } = first
    const same = await subject.ask(stepping(6), {}, { journal, maxTurns: 2 })
    expect([first.problems.join(), same.requests, subject.read("log")]).toEqual([
      expect.stringMatching(/2 turns/),
      [],
      "1\n",
    ])
    const second = await subject.ask(stepping(6), {}, { journal, maxUsd: 0.004 })
    expect(second.status).toBe("suspended")

    const dying = (asked, number) => {
      if (number !== 2) return stepping(6)(asked)
      for (const pid of subject.processes("app-server")) process.kill(pid, "SIGKILL")
      return { silent: true }
    }
    const last = await subject.ask(dying, {}, { journal })
    expect([last.value, subject.read("log")]).toEqual(["done", "1\n2\n3\n4\n5\n6\n"])
    // Seven replies, and the request that was in flight.
    expect([first, second, last].flatMap(({ requests }) => requests)).toHaveLength(8)
    expect(last.events("TokensUsed")).toHaveLength(7)
  })

  it("goes on from every point of a journal, as after a kill or in a fork", async () => {
    await using subject = await startSubject("codex", SHELL)
    const properties = { n: { type: "number" }, note: { type: "string" } }
    const decode = (value) => (value.n === 2 ? Result.succeed(value) : Result.fail("n must be 2"))
    const schema = { jsonSchema: { type: "object", properties, required: ["n"] }, decode }
    const moves = (asked) =>
      outputsIn(asked).length === 0
        ? bash("echo 1 >> log")
        : { json: { n: asked.text.includes("must be 2") ? 2 : 1, note: null } }
    const { events } = (await subject.ask(moves, { schema })).journal
    const end = events.findIndex(({ _tag }) => _tag === "CallFinished")
    for (let length = events.findIndex(({ _tag }) => _tag === "TryStarted") + 1; length <= end; length++) {
      const kept = events.slice(0, length)
      const count = (tag) => kept.filter(({ _tag }) => _tag === tag).length
      subject.write("log", "")
      const { value, requests } = await subject.ask(moves, { schema }, { journal: memoryJournal(kept) })
      expect([value, requests.length]).toStrictEqual([{ n: 2 }, 3 - count("AgentReplied")])
      expect(subject.read("log")).toBe(count("ToolStarted") === 0 ? "1\n" : "")
    }
  })

  it("goes on in its worktree after a kill -9, and leaves no thread in the user's Codex", async () => {
    const wait = "echo 2 >> log; touch $HOME/begun; sleep 600"
    await using project = await makeProject({ "flow.js": script("return agent('Go', { isolation: 'worktree' })") })
    const moves = [bash("echo 1 >> log; pwd"), bash(wait), bash("cat log; pwd"), { text: "done" }]
    const model = await startMockModel((asked) => moves[outputsIn(asked).length])
    await using _ = { [Symbol.asyncDispose]: model.close }
    Object.assign(project.env, backendEnv("codex", model.url, project.home))
    project.configure("sandbox: false")
    await project.exec("sh", "-c", "git init -q; git add .; git -c user.name=A -c user.email=a@b commit -qm First")
      .ended

    const run = project.start("run", "flow.js", "--json", "--allow", "Bash", "--backend", "codex")
    await expect.poll(() => existsSync(join(project.home, "begun")), { timeout: 50_000 }).toBe(true)
    run.child.kill("SIGKILL")
    await run.ended
    expect((await project.convoke("resume", "last", "--json")).json).toMatchObject({ result: "done" })
    const [before, interrupted, after] = outputsIn(model.requests.at(-1))
    expect([model.requests.length, interrupted]).toEqual([4, expect.stringContaining("interrupted")])
    expect(after).toBe(`1\n2\n${before}`)
    const saved = readdirSync(join(project.home, ".codex"), { recursive: true })
    expect(saved.filter((file) => file.includes("rollout-"))).toEqual([])
  })
})

it.skipIf(lacks("codex"))(
  "keeps its conversation from a model API to a CLI, and on to another vendor's API",
  async () => {
    let [journal, last] = []
    for (const name of ["anthropic", "codex", "google"]) {
      await using subject = await startSubject(name, { files: { "a.txt": `read-on-${name}` } })
      const end = name === "google" ? { text: "done" } : { error: "quota" }
      last = await subject.ask(
        [{ tool: "Read", input: { file_path: "a.txt" } }, end],
        {},
        { ...(journal && { journal }) },
      )
      journal = last.journal
    }
    expect([last.value, last.events("AgentRestarted")]).toEqual(["done", []])
    expect(last.requests.at(-1).text).toMatch(/Do the task\..*read-on-anthropic.*read-on-codex.*read-on-google/s)
  },
)

// One CLI whose history is set, and one to which it is quoted.
for (const name of ["codex", "copilot"]) {
  it.skipIf(lacks(name))(`${name} takes a conversation's next prompt in a later attempt, with new turns`, async () => {
    await using subject = await startSubject(name, { files: { "a.txt": "MARIGOLD" } })
    const chat = (...prompts) =>
      Effect.flatMap(conversation({ maxTurns: 2 }), ({ send }) => Effect.forEach(prompts, (prompt) => send(prompt)))
    const read = { tool: "Read", input: { file_path: "a.txt" } }
    const { journal } = await subject.run(chat("Prompt one."), [read, { text: "Answer one." }])
    const { value, requests } = await subject.run(chat("Prompt one.", "Prompt two."), [read, { text: "two" }], {
      journal,
    })
    expect([value, requests.length]).toEqual([["Answer one.", "two"], 2])
    expect(requests[0].text).toMatch(/Prompt one\..*MARIGOLD.*Answer one\..*Prompt two\./s)
    expect(requests[0].text).not.toContain("You were interrupted")
  })
}

const SAVED = {
  copilot: ({ home }) => readdirSync(join(home, ".copilot", "session-state")).filter((name) => !name.startsWith(".")),
  opencode: ({ env, folder }) =>
    execFileSync(PROGRAMS.opencode, ["db", "SELECT id FROM session"], { env, cwd: folder, encoding: "utf8" }).match(
      /ses_\w+/g,
    ) ?? [],
}

for (const [name, savedIn] of Object.entries(SAVED)) {
  it.skipIf(lacks(name))(`${name} deletes the session that a killed run has left`, async () => {
    await using subject = await startSubject(name)
    const { folder: cwd, env } = subject.place
    const requests = subject.play([{ silent: true }])
    const program = join(import.meta.dirname, "../contract/fixtures/Victim.ts")
    const victim = spawn(process.execPath, [program, name, subject.url], { cwd, env })
    await expect
      .poll(() => requests.length, { timeout: 50_000 })
      .toBe(1)
      .finally(() => victim.kill("SIGKILL"))
    await once(victim, "exit")
    expect(savedIn(subject.place)).toHaveLength(1)
    await subject.ask([{ text: "done" }])
    await expect.poll(() => savedIn(subject.place), { timeout: 20_000 }).toEqual([])
  })
}

it("shortens only the oldest tool uses of a conversation that is too long to give whole", () => {
  const entries = Array.from({ length: 100 }, (_, index) => [
    { _tag: "Reply", text: "", final: false, requests: [{ id: "a", tool: "Read", input: { file_path: `${index}` } }] },
    { _tag: "ToolResult", id: "a", output: "x".repeat(10_000), failed: false },
  ]).flat()
  const steps = stepsOf(entries)
  expect(steps.map(({ input }) => Number(input.file_path))).toEqual([...Array(100).keys()])
  expect(JSON.stringify(steps).length).toBeLessThan(301_000)
  expect(steps.slice(-25).map(({ output }) => output.length)).toEqual(Array(25).fill(10_000))
})
