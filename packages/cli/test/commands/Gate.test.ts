import { Client } from "@modelcontextprotocol/sdk/client/index.js"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { makeProject, script } from "../../../../test-support/Cli.ts"
import { initRepository } from "../../../../test-support/Repository.ts"

const LOW = { file: "b.js", severity: "low", message: "Minor" }
const MEDIUM = { file: "a.js", line: 7, severity: "medium", message: "Wrong" }
const reporting = (...findings) => `for (const it of ${JSON.stringify(findings)}) convoke.finding(it)`

it("reports each finding once, over a resume too, and exits 5 from the severity of --fail-on", async () => {
  const untidy = { ...MEDIUM, file: "./a.js", line: "7", severity: "Medium" }
  await using project = await makeProject({
    "flow.js": script(`await agent('hi')\n${reporting(LOW, MEDIUM, untidy)}\nreturn 'as it was'`),
  })
  const first = await project.convoke("run", "flow.js", "--json", "--fail-on", "high")
  expect(first).toMatchObject({ code: 0, json: { result: "as it was", findings: [MEDIUM, LOW] } })
  expect(first.stderr).toMatch(/2 findings \(1 medium, 1 low\):\n {2}medium a\.js:7 Wrong\n {2}low +b\.js Minor/)
  const again = await project.convoke("resume", "last", "--json", "--fail-on", "medium")
  expect(again).toMatchObject({ code: 5, json: { status: "completed", findings: [MEDIUM, LOW], agents: { live: 0 } } })
})

it("a finding that cannot be read makes the run partial, which the exit code and the SARIF say", async () => {
  await using project = await makeProject({ "flow.js": script(reporting(LOW, { ...LOW, severity: "grave" })) })
  const { code, json } = await project.convoke("run", "flow.js", "--json", "--fail-on", "low", "--sarif", "out/a.sarif")
  expect([code, json.problems]).toEqual([3, [expect.stringMatching(/flow\.js:2.*low, medium or high, not grave/)]])
  expect(JSON.parse(project.read("out/a.sarif")).runs[0].invocations[0].executionSuccessful).toBe(false)
})

it("refuses flags that cannot work, before any agent", async () => {
  await using project = await makeProject({ "flow.js": script("await agent('hi')") })
  for (const flags of [
    ["--sarif", "."],
    ["--sarif", "flow.js"],
    ["--fail-on", "low", "--detach"],
  ])
    expect((await project.convoke("run", "flow.js", ...flags)).code).toBe(2)
  expect(project.provider.requests).toEqual([])
})

it("gives GitHub paths from the root, and nothing that an agent wrote as a command or as markup", async () => {
  const message = "100% <img src=x> [a](1) {0}\n\n  ::add-mask::x ##[error]y"
  const found = { file: "a, b.js", line: 3, severity: "high", rule: "x::y", message }
  const text = JSON.stringify(message)
  await using project = await makeProject({
    "app/flow.js": script(`${reporting(found)}\nlog(${text})\nreturn ${text}`),
  })
  initRepository(project.folder)
  const [summary, sarif] = ["summary.md", "out.sarif"].map((name) => join(project.root, name))
  Object.assign(project.env, { GITHUB_ACTIONS: "true", GITHUB_STEP_SUMMARY: summary })
  const inApp = (...flags) => project.exec("env", "-C", "app", ...project.cli, "run", "flow.js", ...flags).ended

  const { stdout, stderr } = await inApp("--sarif", sarif)
  expect(`${stdout}${stderr}`.split("\n").filter((line) => /^\s*::|##\[/.test(line))).toEqual([
    "::error file=app/a%2C b.js,line=3,title=flow%3A high%2C x%3A%3Ay::100%25 <img src=x> [a](1) {0}%0A%0A  ::add-mask::x ##[error]y",
  ])
  const page = readFileSync(summary, "utf8").trim()
  expect(page).toContain("<td>100% &#60;img src=x&#62; [a](1) {0} ::add-mask::x")
  expect(page).not.toContain("\n\n")
  expect(JSON.parse(readFileSync(sarif, "utf8")).runs[0]).toMatchObject({
    tool: { driver: { rules: [{ id: "flow/x::y" }] } },
    results: [
      {
        ruleId: "flow/x::y",
        level: "error",
        message: { text: expect.stringContaining("\\[a\\](1) {{0}}") },
        locations: [{ physicalLocation: { artifactLocation: { uri: "app/a%2C%20b.js" }, region: { startLine: 3 } } }],
      },
    ],
  })
  expect((await inApp("--json")).json.result).toBe(message)
})

it("gates on the last findings block of a task file, where an entry with no rating counts as high", async () => {
  const node = (id, needs) => `{ id: ${id}, mode: sequential, providers: [default], findings: true, needs: [${needs}] }`
  await using project = await makeProject({
    "flow.task.md": `---\nname: Audit\nnodes:\n  - ${node("find", "")}\n  - ${node("check", "find")}\n---\n## find\nGo\n## check\n{{find.findings}}`,
    "answers.json": JSON.stringify({
      find: "<!-- findings -->- high: c.js:1 Refuted<!-- /findings -->",
      check: "<!-- findings -->\n- medium: a.js:7 Wrong\n- Something else\n<!-- /findings -->",
    }),
  })
  const run = (...flags) =>
    project.convoke("run", "flow.task.md", "--dry-run", "--answers", "answers.json", "--json", ...flags)
  const rated = { ...MEDIUM, message: "medium: a.js:7 Wrong", rule: "check" }
  expect(await run()).toMatchObject({ code: 0, json: { findings: [rated] } })
  const unrated = { file: "flow.task.md", line: 5, severity: "high", message: "Unrated: Something else" }
  expect(await run("--fail-on", "high")).toMatchObject({ code: 5, json: { findings: [unrated, rated] } })
})

it("warns of a gate on a workflow that cannot report a finding", async () => {
  await using project = await makeProject({ "flow.js": script("return { findings: [] }") })
  const { json } = await project.convoke("run", "flow.js", "--fail-on", "low", "--json")
  expect(json.warnings).toEqual([expect.stringContaining("flow.js reports no findings")])
})

it("keeps GitHub's runner from obeying a piped diff, which git can still apply", async () => {
  const content = "::add-mask::x ##[error]y\n"
  await using project = await makeProject({
    "flow.js": script(
      `await agent(${JSON.stringify(`<<tool Write ${JSON.stringify({ file_path: "a.txt", content })}>>`)})`,
    ),
  })
  initRepository(project.folder)
  await project.convoke("run", "flow.js")
  const exact = (await project.convoke("diff", "last")).stdout
  project.env.GITHUB_ACTIONS = "true"
  const [first, ...rest] = (await project.convoke("diff", "last")).stdout.split(/(?<=\n)/)
  expect(first).toBe(`::stop-commands::${/^::([\w-]{36})::\n$/.exec(rest.pop())[1]}\n`)
  expect(rest.join("")).toBe(exact)
  const shell = 'rm a.txt && "$@" diff last | git apply && "$@" diff last > a.patch'
  expect((await project.exec("sh", "-c", shell, "sh", ...project.cli).ended).code).toBe(0)
  expect([project.read("a.txt"), project.read("a.patch")]).toEqual([content, exact])
})

it("gives an MCP client the most severe findings, and says where the rest are", async () => {
  const minor = Array.from({ length: 25 }, (_, n) => ({ ...LOW, line: n + 1 }))
  await using project = await makeProject({ "flow.js": script(reporting(...minor, MEDIUM)) })
  const [command, ...args] = [...project.cli, "mcp"]
  const client = new Client({ name: "test", version: "1" })
  await client.connect(new StdioClientTransport({ command, args, cwd: project.folder, env: project.env }))
  onTestFinished(() => client.close())
  const call = async (name, input) => JSON.parse((await client.callTool({ name, arguments: input })).content[0].text)
  const { run } = await call("run", { workflow: "flow.js" })
  for (const name of ["wait", "status"])
    expect(await call(name, { run })).toMatchObject({
      findings: [MEDIUM, ...minor.slice(0, 19)],
      moreFindings: expect.stringContaining("26 findings"),
    })
})
