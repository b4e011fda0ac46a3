import { pathToFileURL } from "node:url"
import { expect, it } from "vitest"
import { makeProject, script } from "../../../../test-support/Cli.ts"
import { openTerminal } from "../../../../test-support/Terminal.ts"
import { startUi } from "./Ui.ts"
import { shows, useBrowser, visit } from "./Visit.ts"

useBrowser()

it("lists a run's findings as text, the most severe first, in both views and on a shared page", async () => {
  await using project = await makeProject({
    "flow.js": script(`convoke.finding({ file: 'b.js', severity: 'low', message: 'Minor' })
convoke.finding({ file: 'a.js', line: 7, severity: 'high', rule: 'security', message: '<img src=x> \\u001b[2J' })`),
  })
  await project.convoke("run", "flow.js")
  await project.convoke("resume", "last")
  project.write("run.html", (await project.convoke("show", "last", "--html")).stdout)

  for (const url of [await startUi(project, "last"), pathToFileURL(`${project.folder}/run.html`)]) {
    const { page, button } = await visit(url)
    await button(/^Findings\s*2$/).click()
    const table = page.getByRole("table", { name: "Findings" })
    await shows(table, /high\s+a\.js:7\s+security\s+<img src=x> \\u001b\[2J\s+low\s+b\.js\s+Minor\s*$/)
    expect(await table.locator("img").count()).toBe(0)
    await page.getByLabel("Filter the findings").fill("B.js minor")
    await shows(table, /Finding\s+low\s+b\.js\s+Minor\s*$/i)
  }

  await using terminal = openTerminal([...project.cli, "watch", "last"], { cwd: project.folder, env: project.env })
  await terminal.shows("completed")
  terminal.type("o")
  await terminal.shows(/2 findings.*high +a\.js:7 <img src=x> \\u001b\[2J.*low +b\.js Minor/s)
}, 120_000)

it("shows the results of a pilot's items in both views and on a shared page", async () => {
  await using project = await makeProject({
    "flow.js": script(`return pipeline(['a.js', 'b.js', 'c.js'], (file) => agent('<img src=x> in ' + file))`),
  })
  await project.convoke("run", "flow.js", "--sample", "2")
  project.write("run.html", (await project.convoke("show", "last", "--html")).stdout)
  const results = /Item 1 of 3: a\.js\s+echo:<img src=x> in a\.js\s+Item 2 of 3: b\.js\s+echo:<img src=x> in b\.js/

  for (const url of [await startUi(project, "last"), pathToFileURL(`${project.folder}/run.html`)]) {
    const { page, button } = await visit(url)
    await button("Result").click()
    await shows(page.locator(".result"), results)
  }

  await using terminal = openTerminal([...project.cli, "watch", "last"], { cwd: project.folder, env: project.env })
  await terminal.shows("suspended")
  terminal.type("o")
  await terminal.shows(results)
}, 120_000)
