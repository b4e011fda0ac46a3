/** A stopped agent in the real Claude Code CLI goes on from its session. */
import { existsSync, readdirSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { makeProject, script } from "../../../test-support/Cli.ts"
import { claudeEnv, lacks } from "../../../test-support/Clis.ts"
import { Fault } from "../../../test-support/FaultyProvider.ts"
import { allEnded } from "../../../test-support/Processes.ts"
import { initRepository } from "../../../test-support/Repository.ts"

const tool = (name, input) => `<<tool ${name} ${JSON.stringify(input)}>>`
const append = (word, then = "") => tool("Bash", { command: `echo ${word} | tee -a log${then}` })
const THREE_STEPS = `${append("a")}${append("b")}${append("c")}<<say done>>`
const agent = (prompt, options = {}) => script(`return agent(${JSON.stringify(prompt)}, ${JSON.stringify(options)})`)

const onClaude = async (flow, files = {}) => {
  const project = await makeProject({ "flow.js": flow, ...files })
  Object.assign(project.env, claudeEnv(project.provider.url, project.home))
  project.write("~/.config/convoke/config.yml", "backend: claude\npermissions: { allow: [Bash] }\n")
  const under = (folder) => (existsSync(folder) ? readdirSync(folder, { recursive: true }) : [])
  return Object.assign(project, {
    run: () => project.start("run", "flow.js", "--yes", "--json"),
    resume: async (...flags) => (await project.convoke("resume", "last", "--yes", "--json", ...flags)).json,
    /** The messages of the latest request. */
    sent: () => JSON.stringify(project.provider.requests.at(-1).body.messages),
    litter: () => [join(project.home, ".claude", "projects"), join(project.state, "claude-sessions")].flatMap(under),
  })
}
const fromRequest = (first) => (request) => request.number >= first
const answered = ({ provider }) => provider.requests.filter(({ status }) => status === 200).length

it.skipIf(lacks("claude"))("runs an isolated claude agent's command of several lines as it is", async () => {
  const command = "cat > made <<'END'\none\n\ttwo\nEND\nsh -c 'cat made'"
  await using project = await onClaude(agent("go", { isolation: "worktree" }))
  project.provider.next(Fault.reply({ calls: [["Bash", { command }]] }))
  initRepository(project.folder)
  await project.run().ended
  expect(project.sent()).toContain(JSON.stringify("one\n\ttwo"))
})

describe.skipIf(lacks("claude"))("a stopped claude agent", () => {
  it.each([
    ["a spent quota", Fault.billing],
    ["a bad key", Fault.badKey],
  ])("goes on after %s, and no turn is paid or counted twice", async (_, fault) => {
    await using project = await onClaude(agent(THREE_STEPS))
    project.provider.when(fromRequest(3), fault)
    expect((await project.run().ended).json.status).toBe("suspended")
    expect((await project.resume()).status).toBe("suspended")
    expect(project.litter()).toEqual([])
    project.provider.heal()
    project.env.ANTHROPIC_API_KEY = "another"
    expect(await project.resume()).toMatchObject({ result: "done", usage: { inputTokens: 4000, outputTokens: 400 } })
    expect([project.read("log"), answered(project), project.litter()]).toEqual(["a\nb\nc\n", 4, []])
    expect(project.sent().match(/You were interrupted/g)).toHaveLength(1)
    expect(project.sent()).not.toMatch(/API Error|No response requested|no content/)
    // The same opening, to the byte, is what the prompt cache needs.
    const [first, last] = [1, -1].map((at) => project.provider.requests.at(at).body)
    expect([last.tools, last.system, last.messages.slice(0, 3)]).toEqual([
      first.tools,
      first.system,
      first.messages.slice(0, 3),
    ])
  })

  it("stops at one Ctrl-C while the CLI waits out a 429, and goes on", async () => {
    await using project = await onClaude(agent(THREE_STEPS))
    project.provider.when(fromRequest(3), Fault.error(429, "rate_limit_error", "Slow down.", { retryAfter: 50 }))
    const { child, ended, printed } = project.run()
    await printed(/waiting .*429/)
    child.kill("SIGINT")
    expect([(await ended).json.status, project.provider.requests.length]).toEqual(["interrupted", 3])
    project.provider.heal()
    expect((await project.resume()).result).toBe("done")
    expect([project.read("log"), answered(project)]).toEqual(["a\nb\nc\n", 4])
  })

  it("goes on after a ceiling", async () => {
    await using project = await onClaude(agent(`${THREE_STEPS}<<tokens 50000>>`, { model: "claude-sonnet-4-6" }))
    expect((await project.convoke("run", "flow.js", "--yes", "--json", "--max-usd", "1")).json.status).toBe("suspended")
    expect((await project.resume("--max-usd", "10")).result).toBe("done")
    expect([project.read("log"), answered(project)]).toEqual(["a\nb\nc\n", 4])
  })

  it("goes on once maxTurns is raised, and not before", async () => {
    await using project = await onClaude(agent(THREE_STEPS), { ".convoke/config.yml": "maxTurns: 2" })
    await project.run().ended
    await project.resume()
    expect(answered(project)).toBe(2)
    project.write(".convoke/config.yml", "maxTurns: 4")
    expect((await project.resume()).result).toBe("done")
    expect([project.read("log"), answered(project)]).toEqual(["a\nb\nc\n", 4])
  })

  it("goes on after a stall, in the same run", async () => {
    await using project = await onClaude(agent(THREE_STEPS, { stallMs: 5000 }))
    project.provider.when(({ number }) => number === 3, Fault.midSentence("half"))
    expect((await project.run().ended).json.result).toBe("done")
    expect([project.read("log"), project.provider.requests.length]).toEqual(["a\nb\nc\n", 5])
  })

  it.each([
    ["kill -9", "claude"],
    ["stop", "claude"],
    ["kill -9", "anthropic"],
  ])("is told of the write that %s cut short, on %s", async (how, backend) => {
    await using project = await onClaude(
      agent(`${append("a")}${append("b", "; touch begun; sleep 600")}${append("c")}<<say done>>`),
    )
    const { child, ended } = project.run()
    await expect.poll(() => existsSync(join(project.folder, "begun")), { timeout: 30_000 }).toBe(true)
    if (how === "stop") await project.convoke("stop", "last")
    else child.kill("SIGKILL")
    await ended
    expect((await project.resume("--backend", backend)).result).toBe("done")
    expect([project.read("log"), answered(project)]).toEqual(["a\nb\nc\n", 4])
    expect(project.sent()).toContain("It may have done all, some or none of its work")
    expect(project.sent()).not.toContain("rejected")
  })

  it("leaves no session file after kill -9 and gc, and the user's own stay", async () => {
    await using project = await onClaude(agent(append("$PPID")), { "~/.claude/projects/mine/own.jsonl": "{}" })
    project.provider.when(fromRequest(2), Fault.silent)
    const { child, ended } = project.run()
    await project.provider.until((requests) => requests.length === 2)
    await expect
      .poll(() => project.litter().filter((path) => path.endsWith(".jsonl")), { timeout: 30_000 })
      .toHaveLength(2)
    child.kill("SIGKILL")
    await ended
    await allEnded([Number(project.read("log"))])
    await project.convoke("gc")
    expect(project.litter()).toEqual(["mine", "mine/own.jsonl"])
  })

  it("goes on in a worktree at another path, and may edit what it had read", async () => {
    const edit = tool("Edit", { file_path: "notes", old_string: "old", new_string: "new" })
    const prompt = `${tool("Read", { file_path: "notes" })}${append("a", "; pwd")}${edit}${tool("Bash", { command: "cat log notes; pwd" })}`
    await using project = await onClaude(agent(prompt, { isolation: "worktree" }), { notes: "old\n" })
    initRepository(project.folder)
    project.provider.when(fromRequest(3), Fault.billing)
    await project.run().ended
    const worktrees = () => new Set(project.sent().match(/\/worktrees\/[\w-]+\/[\w-]+/g))
    const before = worktrees()
    project.provider.heal()
    expect(JSON.stringify((await project.resume()).result)).toContain("a\\nnew\\n")
    expect([before.size, worktrees().size, before.union(worktrees()).size, answered(project)]).toEqual([1, 1, 2, 5])
  })

  it("goes on in a fork, and then in the original from the same turn", async () => {
    await using project = await onClaude(agent(`${append("a")}${tool("Bash", { command: "ls" })}<<say done>>`))
    project.provider.when(fromRequest(2), Fault.billing)
    const { run } = (await project.run().ended).json
    project.provider.heal()
    expect((await project.convoke("fork", run, "--yes", "--json")).json.result).toBe("done")
    expect((await project.convoke("resume", run, "--yes", "--json")).json.result).toBe("done")
    expect([project.read("log"), answered(project)]).toEqual(["a\n", 5])
  })

  it("takes a conversation's next prompt in its session, in a later attempt too", async () => {
    const flow = `const talk = convoke.conversation()
      const first = await talk.send(${JSON.stringify(`${append("a")}<<say one>>`)})
      const second = await talk.send('<<json {"n":2}>>', { schema: { type: "object", properties: { n: { type: "integer" } } } })
      return [first, second, await talk.send("<<say three>>")]`
    await using project = await onClaude(script(flow))
    project.provider.when(fromRequest(4), Fault.billing)
    await project.run().ended
    project.provider.heal()
    expect((await project.resume()).result).toEqual(["one", { n: 2 }, "three"])
    expect(project.sent()).toMatch(/"tool_result".*"text":"one".*"name":"StructuredOutput".*say three/)
    expect(project.sent().match(/say three/g)).toHaveLength(1)
    expect([project.read("log"), answered(project)]).toEqual(["a\n", 4])
  })

  it("keeps its conversation, worktree and count of turns as it moves to a model API and back", async () => {
    const flow = `const talk = convoke.conversation({ isolation: "worktree" })
      const first = await talk.send("First task", { schema: { type: "object" } })
      const second = await talk.send("Second task")
      await convoke.merge()
      return [first, second]`
    await using project = await onClaude(script(flow), { ".convoke/config.yml": "maxTurns: 4" })
    initRepository(project.folder)
    const step = (word) =>
      Fault.reply({ calls: [["Bash", { command: `echo ${word} | tee -a log | tr a-z A-Z; pwd` }]] })
    const { provider } = project
    const leg = async (backend, ...replies) => {
      provider.next(...replies)
      return project.resume("--backend", backend)
    }
    const outputs = () => project.sent().match(/(ONE|TWO|THREE|FOUR|FIVE)\b/g)
    const worktrees = () => new Set(project.sent().match(/\/worktrees\/[\w-]+\/[\w-]+/g))
    provider.always(Fault.billing)
    provider.next(step("one"), Fault.reply({ calls: [["StructuredOutput", { n: 7 }]] }), step("two"))
    expect((await project.run().ended).json.status).toBe("suspended")

    await leg("anthropic", step("three"))
    expect(project.sent()).toMatch(/First task.*"name":"StructuredOutput".*The answer was taken.*Second task/)
    expect(project.sent()).not.toMatch(/interrupted|earlier try/)
    expect([outputs(), worktrees().size]).toEqual([["ONE", "TWO", "THREE"], 1])

    await leg("claude", step("four"))
    expect((await leg("claude", step("five"))).problems).toEqual([expect.stringContaining("after 4 turns")])
    expect(outputs()).toEqual(["ONE", "TWO", "THREE", "FOUR"])

    project.write(".convoke/config.yml", "maxTurns: 5")
    expect((await leg("anthropic", Fault.reply({ text: "done" }))).result).toEqual([{ n: 7 }, "done"])
    expect(outputs()).toEqual(["ONE", "TWO", "THREE", "FOUR", "FIVE"])
    expect(project.read("log")).toBe("one\ntwo\nthree\nfour\nfive\n")
  })
})
