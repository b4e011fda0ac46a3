import { Client } from "@modelcontextprotocol/sdk/client/index.js"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { makeProject, script } from "../../../../test-support/Cli.ts"
import { initRepository } from "../../../../test-support/Repository.ts"

const GATED = `export const meta = { name: 'gated', description: 'A test', phases: [{ title: 'Triage' }, { title: 'Audit' }] }
  phase('Triage')
  const { verdict } = await agent('Look', { label: 'triage', schema: { type: 'object', required: ['verdict'], properties: { verdict: { type: 'string' } } } })
  if (verdict !== 'audit') return 'nothing'
  phase('Audit')
  const found = await pipeline(['a', 'b', 'c'], (file) => agent(file, { label: 'audit:' + file }))
  return [found, await convoke.ask('Go on?'), await convoke.exec(['npm', 'test'])]`

const dryRun = (project, answers, file = "flow.js") => {
  project.write("answers.json", `\uFEFF${JSON.stringify(answers)}`)
  return project.convoke("run", file, "--dry-run", "--answers", "answers.json", "--json")
}

it("names the phases that made-up answers never reached, and takes given ones by label", async () => {
  await using project = await makeProject({ "flow.js": GATED })
  const closed = await project.convoke("run", "flow.js", "--dry-run", "--json")
  expect(closed.json.forecast).toMatchObject({ calls: 1, unreached: ["Audit"] })
  expect(closed.stderr).toMatch(/at least 1 call.*no call in "Audit"/s)

  const { json, stderr } = await dryRun(project, {
    triage: { verdict: "audit" },
    "audit:*": "clean",
    "audit:b": "a bug",
    "audit:c": null,
    "Go on?": "yes",
    "$ npm *": { code: 1 },
    misspelt: "",
  })
  expect(json.result).toEqual([["clean", "a bug", null], "yes", { code: 1, stdout: "", stderr: "" }])
  expect(json.forecast).toMatchObject({ calls: 4, unreached: [], caveats: [expect.stringContaining('"misspelt"')] })
  expect(stderr.trimEnd()).toMatch(/convoke run flow.js --json$/)
})

it("refuses answers that do not fit, and any for a real run", async () => {
  await using project = await makeProject({ "flow.js": GATED })
  expect((await dryRun(project, { triage: { verdict: 1 } })).json).toMatchObject({
    status: "failed",
    error: expect.stringContaining('--answers does not fit "triage"'),
  })
  expect((await dryRun(project, { "$ ls": { exit: 1 } })).json.error).toContain("is a command")
  expect((await dryRun(project, [])).json.error).toContain("one object")
  project.write("answers.json", "{}")
  expect((await project.convoke("run", "flow.js", "--answers", "answers.json")).code).toBe(2)
  expect(project.provider.requests).toEqual([])
})

it("holds a task file's given answers to its forms", async () => {
  await using project = await makeProject({
    "flow.task.md": `---\nname: Loop\nnodes: [{ id: x, mode: sequential, findings: true, providers: [default, { provider: default, role: reviewer }] }]\n---\n## x\nFix`,
  })
  const answers = { "*/answer#*": "<!-- findings -->one<!-- /findings -->", "*/review#*": "No." }
  expect((await dryRun(project, answers, "flow.task.md")).json).toMatchObject({
    status: "partial",
    result: { nodes: { x: { findings: "one", approved: false } } },
  })
})

it("runs a plain read-only command, but none that writes or is denied", async () => {
  const commands = [
    ["git", "ls-files"],
    ["touch", "made"],
    ["cat", ".env"],
    ["cat", "../outside"],
  ]
  await using project = await makeProject({
    "flow.js": script(
      `return pipeline(${JSON.stringify(commands)}, async (argv) => (await convoke.exec(argv)).stdout)`,
    ),
  })
  initRepository(project.folder)
  for (const path of [".env", "../outside"]) project.write(path, "private")
  const { json } = await project.convoke("run", "flow.js", "--dry-run", "--allow", "Bash(touch *)", "--json")
  expect(json.result).toEqual(["flow.js\n", ...Array(3).fill("[simulated output]")])
  expect(existsSync(join(project.folder, "made"))).toBe(false)
})

it("prices an earlier run's tokens at a new model", async () => {
  await using project = await makeProject({ "flow.js": script("return agent('hi')") })
  project.configure("prices: { dear: { input: 10, output: 100 }, cheap: { input: 1, output: 10 } }")
  const { usd } = (await project.convoke("run", "flow.js", "--model", "dear", "--json")).json.usage
  const costOn = async (model) =>
    (await project.convoke("run", "flow.js", "--model", model, "--dry-run", "--json")).json.forecast.cost.low
  expect([await costOn("dear"), await costOn("cheap")]).toEqual([usd, expect.closeTo(usd / 10, 8)])
})

it("follows a change of the config's model", async () => {
  await using project = await makeProject({ "flow.js": script("return agent('hi')") })
  const choose = (model) =>
    project.configure(`model: ${model}\nprices: { dear: { input: 10, output: 100 }, cheap: { input: 1, output: 10 } }`)
  const cost = async () => (await project.convoke("run", "flow.js", "--dry-run", "--json")).json.forecast.cost
  choose("dear")
  const { usd } = (await project.convoke("run", "flow.js", "--json")).json.usage
  expect(await cost()).toMatchObject({ low: usd, basis: "as its last run here cost" })
  choose("cheap")
  expect((await cost()).low).toBeCloseTo(usd / 10, 8)
})

it("follows a change of the tiers or of a call's own model, and halves the cost for batches", async () => {
  const flow = (model) => script(`return agent('hi', { model: '${model}' })`)
  await using project = await makeProject({ "flow.js": flow("sonnet"), "edited.js": flow("haiku") })
  const prices = "prices: { cheap: { input: 1, output: 10 }, haiku: { input: 2, output: 20 } }"
  const cost = async (...words) =>
    (await project.convoke("run", ...words, "--dry-run", "--json")).json.forecast.cost.low
  project.configure(prices)
  const { usd } = (await project.convoke("run", "flow.js", "--json")).json.usage
  expect(await cost("flow.js", "--batch")).toBeCloseTo(usd / 2, 8)
  expect(await cost("edited.js")).toBeCloseTo(0.004, 8)
  project.configure(`${prices}\ntiers: { sonnet: cheap }`)
  expect(await cost("flow.js")).toBeCloseTo(0.002, 8)
})

it("counts what an earlier run reused at what it once cost, and a pilot at its own size", async () => {
  const flow = (items) => script(`return pipeline(${items}, (n) => agent('n' + n))`)
  await using project = await makeProject({ "few.js": flow("[1, 2, 3]"), "more.js": flow("[1, 2, 3, 4]") })
  const cost = async (...flags) =>
    (await project.convoke("run", "more.js", "--dry-run", "--json", ...flags)).json.forecast.cost
  await project.convoke("run", "few.js")
  const { json, stderr } = await project.convoke("run", "more.js", "--reuse", "--json")
  expect(stderr).toContain("reused  n1\n")
  expect((await cost()).low).toBeCloseTo(4 * json.usage.usd, 8)
  expect((await cost("--sample", "1")).high).toBeCloseTo(json.usage.usd, 8)
  expect(await cost("--reuse")).toMatchObject({ high: 0, basis: "as every answer would be reused" })
})

it("runs a built-in workflow on the real files, and on a made-up one where there are none", async () => {
  await using project = await makeProject({})
  const dry = async (...words) => (await project.convoke("run", ...words, "--dry-run", "--json")).json
  const madeUp = { status: "completed", warnings: expect.arrayContaining([expect.stringContaining("made-up file")]) }
  expect(await dry("review")).toMatchObject(madeUp)
  const empty = await dry("sweep", "bugs")
  expect(empty).toMatchObject(madeUp)

  initRepository(project.folder)
  for (let n = 0; n < 48; n++) project.write(`part${n % 3}/${n}.js`, "")
  const [sweep, review] = [await dry("sweep", "bugs"), await dry("review")]
  expect(sweep).toMatchObject({ status: "completed", result: expect.stringMatching(/part0.*part1.*part2/) })
  expect(sweep.forecast.calls).toBeGreaterThan(empty.forecast.calls)
  expect(review).toMatchObject({ status: "completed", result: expect.stringContaining("48 files") })
})

it("gives a client of MCP the forecast, a pilot and a comparison", async () => {
  await using project = await makeProject({ "flow.js": GATED })
  const client = new Client({ name: "test", version: "1" })
  onTestFinished(() => client.close())
  const [command, cli] = project.cli
  await client.connect(new StdioClientTransport({ command, args: [cli, "mcp"], cwd: project.folder, env: project.env }))
  const call = async (name, input) => JSON.parse((await client.callTool({ name, arguments: input })).content[0].text)
  const run = async (input) => call("wait", { run: (await call("run", input)).run })

  const dry = await run({ workflow: "flow.js", dryRun: true, answers: { triage: { verdict: "audit" } } })
  expect(dry.forecast).toMatchObject({ calls: 4, cost: { low: expect.any(Number) } })
  const pilot = await run({ script: script("return pipeline(['a', 'b', 'c'], (file) => agent(file))"), sample: 1 })
  expect(pilot.sample).toMatchObject({ results: ['{"item":"a","value":"echo:a"}'], rest: { items: 2 } })
  expect((await call("compare", { a: pilot.run, b: dry.run })).counts).toMatchObject({ different: 1, onlyB: 3 })
  expect((await run({ resume: pilot.run })).result).toEqual(["echo:a", "echo:b", "echo:c"])
})
