import { chmodSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { readDiff } from "../../src/workflows/builtin/Diffs.ts"
import { divider } from "../../src/workflows/builtin/Groups.ts"
import { review } from "../../src/workflows/builtin/Review.ts"
import { sweep } from "../../src/workflows/builtin/Sweep.ts"
import { hands, LINES, makeRepository } from "../git/Harness.ts"

const PATHS = Array.from({ length: 40 }, (_, n) => `src/${n % 3}/file${n}.js`)
const nothing = (prompt) => (prompt.startsWith("Find what") ? { gaps: [] } : { findings: [] })
const promptsOf = async (repo, workflow, options = {}) => {
  const { status, prompts, problems } = await repo.run(workflow, {}, { answer: nothing, ...options })
  expect([status, problems]).toEqual(["completed", []])
  return prompts as Array<string>
}

it("puts each file in one group, and a new file disturbs few groups", () => {
  const groupsOf = (paths) =>
    divider(paths.map((path) => ({ path })))(({ length }) => length <= 6).map((group) => group.map(({ path }) => path))
  for (let seed = 1; seed <= 50; seed++) {
    const paths = Array.from({ length: 200 }, (_, n) => `p${(n * seed) % 7}/${n % (seed % 4 || 1)}/${seed}-${n}.js`)
    const [before, after] = [groupsOf(paths.slice(1)), groupsOf(paths.toReversed())]
    expect(after.flat()).toEqual(paths.toSorted())
    expect(new Set(after.map(String)).difference(new Set(before.map(String))).size).toBeLessThanOrEqual(4)
  }
})

it("after a fix to one file and a new commit on main, review asks anew only about its group and the whole", async () => {
  const repo = makeRepository(Object.fromEntries(PATHS.map((path) => [path, LINES])))
  for (const path of PATHS) repo.replace(path, "five", path)
  const first = new Set(await promptsOf(repo, review))
  repo.git("commit", "--allow-empty", "-m", "Later")
  repo.replace(PATHS[7], "six", "fixed")
  const anew = (await promptsOf(repo, review)).filter((prompt) => !first.has(prompt))
  expect(anew).toEqual(Array(6).fill(expect.stringContaining("6\t+fixed")))
})

it("sweep tells one area nothing of another's files or findings", async () => {
  const repo = makeRepository(Object.fromEntries(PATHS.map((path) => [path, LINES])))
  const first = new Set(await promptsOf(repo, sweep, { args: "bugs" }))
  repo.write("src/1/new.js", "")
  const found = { file: "src/1/new.js", line: 1, title: "t", evidence: "e", fix: "f", severity: "low" }
  const answer = (prompt) => {
    if (prompt.includes("You are skeptic")) return { stance: "upheld", reason: "" }
    return prompt.startsWith("You are part") && prompt.includes("new.js") ? { findings: [found] } : nothing(prompt)
  }
  const finders = (await promptsOf(repo, sweep, { args: "bugs", answer })).filter((it) => it.startsWith("You are part"))
  expect(finders.filter((prompt) => !first.has(prompt))).toEqual(
    Array(3).fill(expect.stringContaining("src/1/file1.js")),
  )
})

it("sweep lists the files of a folder outside git, and keeps to its paths", async () => {
  const repo = makeRepository({ "src/a.js": "", "src/node_modules/b.js": "", "other.js": "" })
  repo.remove(".git")
  const [prompt] = await promptsOf(repo, sweep, { args: { goal: "bugs", paths: ["src"] } })
  expect(prompt).toContain("problem:\nsrc/a.js\n</data>")
})

it("review sees every kind of change from a subfolder, whatever the user's git config", async () => {
  const repo = makeRepository({ 'app/é "x".js': LINES, "old.js": "moved\n", "gone.js": "-- a\n", "yarn.lock": "" })
  for (const key of ["diff.noprefix", "diff.relative"]) repo.git("config", key, "true")
  repo.replace('app/é "x".js', "ten", "++ TEN")
  repo.git("mv", "old.js", "app/new name.js")
  repo.remove("gone.js")
  repo.write("yarn.lock", "LONG")
  repo.write("docs/fresh.md", "")
  const [prompt] = await promptsOf(repo, review, { place: { folder: repo.at("app") } })
  expect(prompt.match(/^=== .*/gm)).toEqual(
    ["../docs/fresh.md", "../gone.js", "../yarn.lock", "new name.js", 'é "x".js'].map((path) => `=== ${path}`),
  )
  expect(prompt).toMatch(/\t--- a\n.*rename from old\.js.*10\t\+\+\+ TEN/s)
  expect(prompt).not.toContain("LONG")
})

const PATCH = "--- a/a.txt\t2024-01-01\n+++ b/a.txt\n@@ -4,3 +4,3 @@\n four\n-five\n+FIVE\n\n"

it("reads a patch with CRLF and a BOM as a clean one, and divides a long file with no line lost", () => {
  expect(readDiff(PATCH)).toEqual([{ path: "a.txt", text: "@@\n4\t four\n\t-five\n5\t+FIVE\n6\t \n" }])
  expect(readDiff(`\uFEFF${PATCH.replaceAll("\n", "\r\n")}`)).toEqual(readDiff(PATCH))
  const parts = readDiff(`--- /dev/null\n+++ b/big.js\n@@ -0,0 +1,9000 @@\n${"+a line of code\n".repeat(9000)}`)
  expect([parts.length, parts.flatMap(({ text }) => text.match(/\+a line/g)).length]).toEqual([4, 9000])
})

it.each(["fix.patch", `Mind the case.\n${PATCH}`])("review needs no agent to find the change in %j", async (args) => {
  const prompts = await promptsOf(makeRepository({ "fix.patch": PATCH }), review, { args })
  expect(prompts).toEqual(Array(5).fill(expect.stringContaining("5\t+FIVE")))
})

it.each([
  ["#12", "12"],
  ["PR 12", "12"],
  ["https://github.com/o/r/pull/12/files", "https://github.com/o/r/pull/12"],
])("review takes %s through gh, once that is allowed", async (args, which) => {
  const repo = makeRepository()
  const bin = hands(join(repo.root, "bin"))
  bin.write("gh", `#!/bin/sh\n[ "$* $GH_TOKEN" = "pr diff ${which} --color never t" ] && printf -- '${PATCH}'\n`)
  chmodSync(bin.at("gh"), 0o755)
  const place = { env: { ...repo.place.env, GH_TOKEN: "t", PATH: `${bin.folder}:/usr/bin:/bin` } }
  const refused = await repo.run(review, {}, { args, place })
  expect(refused).toMatchObject({
    status: "failed",
    prompts: [],
    error: expect.stringContaining("--allow 'Bash(gh pr diff *)'"),
  })
  const prompts = await promptsOf(repo, review, { args, place, allow: ["Bash(gh pr diff *)"] })
  expect(prompts[0]).toContain("5\t+FIVE")
})
