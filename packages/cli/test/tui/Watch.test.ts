import { existsSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { makeProject, script } from "../../../../test-support/Cli.ts"
import { Fault } from "../../../../test-support/FaultyProvider.ts"
import { Key, openTerminal } from "../../../../test-support/Terminal.ts"

const watch = (project, words = [], env = {}) =>
  openTerminal([...project.cli, "watch", ...words], { cwd: project.folder, env: { ...project.env, ...env } })

/** A run in the background, which is stopped at the end of the test. Agents whose prompt says "slow" never answer. */
const detached = async (project, ...flags) => {
  project.provider.when(({ prompt }) => prompt.includes("slow"), Fault.silent)
  const id = (await project.convoke("run", "flow.js", "--detach", ...flags)).stdout.trim()
  return {
    id,
    report: async () => (await project.convoke("show", id, "--wait", "--json")).json,
    [Symbol.asyncDispose]: () => project.convoke("stop", id),
  }
}

test("it goes from the runs down to one agent's prompt, tools and answer, and back", async () => {
  await using project = await makeProject({
    "notes.txt": "a line of notes",
    "flow.js": script(`
      phase("Find")
      await parallel([() => agent("<<fail 400>>", { label: "broken" }), () => agent("hi", { label: "greeter" })])
      phase("Verify")
      log("halfway")
      return agent('Read it\\r\\nnow <<tool Read {"file_path":"notes.txt"}>> <<say all is well>>', { label: "reader" })`),
  })
  await project.convoke("run", "flow.js")
  await using terminal = watch(project)
  await terminal.shows(/❯ \w{8} +flow +! partial +\$0\.0/)
  terminal.type(Key.enter)
  const phases = await terminal.shows(/❯ Find .* 2\/2 +1 +1\.1k +\$0\.0\d+ +\d/)
  expect(phases).toMatch(/3\/3 agents · \$0\.0\d+ of \$50 · 1 failed · 3\.3k tokens/)

  terminal.type(Key.right)
  await terminal.shows("greeter")
  terminal.type("f")
  expect(await terminal.shows("(only failed)")).toMatch(/❯ ✗ failed +broken/)
  await terminal.hides("greeter")
  terminal.type(Key.left, Key.down, Key.enter, Key.enter)
  await terminal.shows(/Prompt\s+Read it *\n +now.*Tool Read.*a line of notes.*Answer\s+all is well/s)
  terminal.type(Key.escape)
  await terminal.shows(/❯ ✓ done +reader/)
  terminal.type(Key.left, "o")
  await terminal.shows(/Output.*1 problem.*Result\s+all is well\s+Log\s+halfway/s)
})

test("it shows why calls wait, and restarts and stops one call", async () => {
  await using project = await makeProject({
    "flow.js": script(`return parallel(["slow a", "slow b"].map((prompt) => () => agent(prompt)))`),
  })
  await using run = await detached(project, "--concurrency", "1")
  await using terminal = watch(project, [run.id])
  await terminal.shows("Waiting: 1 for a free slot")
  terminal.type(Key.enter)
  await terminal.shows(/running +slow a.*queued +slow b +for a free slot/s)
  terminal.type("r", "y")
  await terminal.shows(/slow a.*2 tries/)
  terminal.type("x", "y")
  await terminal.shows(/failed +slow a.*running +slow b/s)

  terminal.type(Key.down, Key.enter)
  await terminal.shows(/Prompt\s+slow b/)
  await project.provider.until((requests) => requests.length === 3)
  project.provider.heal()
  terminal.type("r", "y")
  await terminal.shows(/Answer\s+echo:slow b/)
  expect(await run.report()).toMatchObject({ status: "partial", result: [null, "echo:slow b"] })
})

test("it shows a wait for a rate limit", async () => {
  await using project = await makeProject({ "flow.js": script(`return agent("hi")`) })
  project.provider.always(Fault.rateLimited(50))
  await using run = await detached(project)
  await using terminal = watch(project, [run.id])
  expect(await terminal.shows("Waiting: 1 for anthropic, which is busy")).toMatch(/◆ waiting +hi/)
})

test("it pauses a run, takes that back, stops it only when told twice, and resumes it", async () => {
  await using project = await makeProject({ "flow.js": script(`return agent("slow")`) })
  await using run = await detached(project)
  await using terminal = watch(project, ["last"])
  await terminal.shows("1 running")
  terminal.type("p")
  await terminal.shows("◆ pausing")
  terminal.type("p")
  await terminal.hides("pausing")
  terminal.type("x")
  await terminal.shows("Its agents keep their turns")
  terminal.type("n")
  expect(await terminal.hides("Its agents keep their turns")).toContain("1 running")
  terminal.type("x", "y")
  await terminal.shows("■ interrupted")
  project.provider.heal()
  terminal.type("p", "y")
  await terminal.shows(/✓ completed.*echo:slow/s)
  expect((await run.report()).status).toBe("completed")
})

test("a question is answered here, whether its run is suspended or live", async () => {
  await using project = await makeProject({
    "flow.js": script(
      `return [await convoke.ask("How many?", { schema: { type: "integer" } }), await convoke.ask("Why?")]`,
    ),
  })
  expect((await project.convoke("run", "flow.js")).code).toBe(4)
  await using terminal = watch(project, ["last"])
  await terminal.shows("Needs you: How many?")
  terminal.type("a", "quix", Key.enter)
  await terminal.shows("does not fit")
  terminal.type(Key.backspace.repeat(4), "12", Key.enter)
  await terminal.shows("Press p to resume")
  terminal.type("p", "y")
  await terminal.shows(/Waiting: 1 for a person.*Needs you: Why\?/s)
  terminal.type("a", "\u001b[200~two\rlines, é\u001b[201~", Key.enter)
  await terminal.shows("✓ completed")
  expect((await project.convoke("show", "last", "--json")).json.result).toEqual([12, "two\nlines, é"])
})

test("what is typed after an answer goes to the next question, and is never taken for commands", async () => {
  await using project = await makeProject({
    "flow.js": script(`await agent("slow 1"); await convoke.ask("Name?"); await agent("slow 2")
      return convoke.ask("Where?")`),
  })
  await using run = await detached(project)
  await using terminal = watch(project, [run.id])
  await terminal.shows("1 running")
  await project.convoke("skip", run.id, "slow 1")
  await terminal.shows("Needs you: Name?")
  terminal.type("a", "app", Key.enter)
  await terminal.shows("next question")
  terminal.type("pxy")
  await project.convoke("skip", run.id, "slow 2")
  await terminal.shows("Where?")
  terminal.type("production", Key.enter)
  expect((await run.report()).result).toBe("production")
})

test("a resume raises a spent ceiling, and asks about the project's rules first", async () => {
  await using project = await makeProject({
    ".claude/settings.json": JSON.stringify({ permissions: { allow: ["Bash(touch:*)"] } }),
    "flow.js": script(`await agent("hi"); await agent('<<tool Bash {"command":"touch -m made"}>>')
      return { report: "two\\nlines" }`),
  })
  await project.convoke("run", "flow.js", "--yes", "--max-usd", "0.001")
  await using terminal = watch(project, ["last"])
  await terminal.shows("suspended")
  terminal.type("p")
  await terminal.shows("with --max-usd=1?")
  terminal.type("y")
  await terminal.shows("allow Bash(touch:*)")
  terminal.type("t")
  await terminal.shows(/✓ completed.*report: *\n +two *\n +lines/s)
  expect(project.read("made")).toBe("")
})

test("the header says why a run is partial, and what is known of its cost", async () => {
  await using project = await makeProject({
    "flow.js": script(`phase("Mixed"); await agent("hi"); await agent("hi", { model: "anthropic:unheard-of" })
      await agent("<<fail 400>>", { label: "broken" })`),
  })
  await project.convoke("run", "flow.js")
  await using terminal = watch(project, ["last"])
  await terminal.shows(/partial.*\$0\.0030\+ of.*Agent "broken" failed.*PHASE.*Mixed[^\n]*\$0\.0030\+/s)
})

test("a request for a tool is permitted or denied here", async () => {
  const touch = (name) => `await agent('<<tool Bash {"command":"touch -m ${name}"}>>', { label: "${name}" })`
  await using project = await makeProject({
    "flow.js": script(`await agent("slow"); ${touch("one")}; ${touch("two")}`),
  })
  await using run = await detached(project)
  await using terminal = watch(project, [run.id])
  await terminal.shows("1 running")
  await project.convoke("skip", run.id, "slow")
  await terminal.shows("Needs you: one asks to use Bash")
  terminal.type("a")
  await terminal.shows('"command": "touch -m one"')
  terminal.type("y")
  await terminal.shows("Needs you: two asks to use Bash")
  terminal.type("a", "n")
  expect((await run.report()).denied).toEqual([expect.stringContaining("touch")])
  expect(["one", "two"].map((name) => existsSync(join(project.folder, name)))).toEqual([true, false])
})

test("a tool that is allowed for the run releases all who wait, and holds after a resume", async () => {
  await using project = await makeProject({
    "flow.js":
      script(`const touch = (name) => agent('<<tool Bash {"command":"touch -m ' + name + '"}>>', { label: name })
      await agent("gate"); await parallel([() => touch("one"), () => touch("two")]); await touch("three")`),
  })
  project.provider.next(Fault.silent)
  await using run = await detached(project)
  {
    await using terminal = watch(project, [run.id])
    await terminal.shows("1 running")
    await project.provider.until((requests) => requests.length > 0)
    await project.convoke("retry", run.id, "gate")
    await terminal.shows("asks to use Bash")
    terminal.type("a")
    await terminal.shows(/Bash\(touch \*\).*allow for this run/s)
    terminal.type("r")
    expect((await run.report()).denied).toEqual([])
  }
  expect(["one", "two", "three"].map((name) => project.read(name))).toEqual(["", "", ""])
  const { json } = await project.convoke("resume", run.id, "--rerun", "three", "--json")
  expect(json).toMatchObject({ denied: [], agents: { live: 1 } })
})

test("it saves a run's script under its name", async () => {
  await using project = await makeProject({ "flow.js": script(`return 1`, "keeper") })
  await project.convoke("run", "flow.js")
  await using terminal = watch(project)
  await terminal.shows("keeper")
  terminal.type("s", "u")
  await terminal.shows(/Saved as .*keeper\.js/s)
  expect((await project.convoke("list", "--json")).json.workflows[0]).toMatchObject({ name: "keeper", scope: "user" })
})

test("it scrolls, follows a resize, uses no colour if told so, and shows escapes as text", async () => {
  await using project = await makeProject({
    "flow.js": script(
      `return pipeline([...Array(60).keys()], (n) => agent("p", { label: n + " 漢字 \\u001b]0;title\\u0007" }))`,
    ),
  })
  await project.convoke("run", "flow.js", "--dry-run")
  await using terminal = watch(project, ["last"], { NO_COLOR: "1" })
  await terminal.shows("60/60 agents")
  terminal.type(Key.enter, Key.end)
  await terminal.shows(/❯ ✓ done +59 漢字 \\u001b.*60 of 60/s)
  terminal.resize(120, 40)
  await terminal.shows(/ 27 漢字.*─{100} 60 of 60/s)
  terminal.resize(40, 10)
  await terminal.shows(/❯ ✓ done +59.*\n ─{26} 60 of 60 ──/s)
  // oxlint-disable-next-line no-control-regex
  expect(terminal.output()).not.toMatch(/\u001b(\[[\d;]*m|\])/)
})

test.each([
  ["q", (terminal) => terminal.type("q")],
  ["Ctrl-C", (terminal) => terminal.type(Key.ctrlC)],
  ["SIGTERM", (terminal) => terminal.signal("SIGTERM")],
])("it leaves the terminal as it found it at %s", async (_, leave) => {
  await using project = await makeProject()
  const argv = ["sh", "-c", 'echo earlier; exec "$@"', "sh", ...project.cli, "watch"]
  await using terminal = openTerminal(argv, { cwd: project.folder, env: project.env })
  const modes = { ...terminal.display.modes }
  expect(await terminal.shows("There are no runs yet")).not.toContain("earlier")
  leave(terminal)
  expect(await terminal.ended).toEqual({ code: 0, keptSettings: true })
  expect([terminal.screen().trim(), terminal.display.modes]).toEqual(["earlier", modes])
  expect(terminal.output()).toContain("\u001b[?25h")
})

test("once its terminal is closed, it no longer keeps a question open", async () => {
  await using project = await makeProject({ "flow.js": script(`await agent("slow"); return convoke.ask("Why?")`) })
  await using run = await detached(project)
  await using terminal = watch(project, [run.id])
  await terminal.shows("1 running")
  await project.convoke("skip", run.id, "slow")
  await terminal.shows("Waiting: 1 for a person")
  terminal.hangUp()
  expect((await run.report()).status).toBe("suspended")
})

test("it refuses an unknown run, and a pipe", async () => {
  await using project = await makeProject()
  expect(await project.convoke("watch", "zz")).toMatchObject({ code: 2, stderr: expect.stringContaining("no run") })
  expect(await project.convoke("watch")).toMatchObject({ code: 2, stderr: expect.stringContaining("--events") })
})
