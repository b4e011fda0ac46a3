import { execFileSync } from "node:child_process"
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { makeProject, script } from "../../../../../test-support/Cli.ts"
import { gitIn, initRepository } from "../../../../../test-support/Repository.ts"

const FLOW = script(`for (const file of args.files)
  await agent('<<tool Edit {"file_path":"' + file + '","old_string":"old","new_string":"new"}>> <<say done>>',
    { label: file, isolation: args.direct ? undefined : 'worktree' })
if (args.merge) await convoke.merge()`)

const PRIVATE = "What no agent touched\n"

/** A run that has edited a.txt, beside an untracked file of the user's. */
const started = async (args: object = {}) => {
  const project = await makeProject({ "flow.js": FLOW, "a.txt": "old\n", "b.txt": "old\n" })
  const { git } = initRepository(project.folder)
  project.write("notes.txt", PRIVATE)
  const given = JSON.stringify({ files: ["a.txt"], ...args })
  const { run } = (await project.convoke("run", "flow.js", "--allow", "Edit", "--args", given, "--json")).json
  const other = join(project.root, "other")
  const at = (folder: string) => ({
    git: gitIn(folder),
    convoke: (...words) => project.exec("env", "-C", folder, ...project.cli, ...words).ended,
    texts: () => ["a.txt", "b.txt"].map((file) => readFileSync(join(folder, file), "utf8").trim()),
  })
  // Without that flag, git copies every object, reachable or not.
  const clone = (...flags) => (git("clone", "--quiet", "--no-local", ...flags, ".", other), at(other))
  /** As in CI: only the journal is left, and the clone may be at the same path. */
  const cloneAlone = (isSamePath = false, ...flags) => {
    const made = clone(...flags)
    rmSync(project.folder, { recursive: true })
    if (isSamePath) renameSync(other, project.folder)
    else mkdirSync(project.folder)
    return isSamePath ? at(project.folder) : made
  }
  const copy = () => (cpSync(project.folder, other, { recursive: true }), at(other))
  return { ...project, git, run, other, own: at(project.folder), clone, cloneAlone, copy }
}

it.each([
  ["wait", {}, false],
  ["have landed", { merge: true }, true],
  ["were written in place", { direct: true }, false],
])("edits that %s outlive their checkout, and `last` finds them in a fresh clone", async (_, args, isSamePath) => {
  await using project = await started(args)
  const clone = project.cloneAlone(isSamePath)
  expect((await clone.convoke("diff", "last")).stdout).toContain("-old\n+new\n")
  expect(await clone.convoke("undo", "last")).toMatchObject({ code: 0, stderr: expect.stringContaining("no edits") })
  expect((await clone.convoke("merge", "last")).stderr).toMatch(/Landed (1 edit|the undone edits)/)
  expect(clone.texts()).toEqual(["new", "old"])
  expect((await clone.convoke("merge", "last")).stderr).toContain("no unmerged edits")
  await clone.convoke("undo", "last")
  expect(clone.git("status", "--porcelain")).toBe("")

  // The journal never had the user's own file, and the clone is sound without it.
  const id = execFileSync("git", ["hash-object", "--stdin"], { input: PRIVATE, encoding: "utf8" }).trim()
  expect(clone.git("cat-file", "--batch-all-objects", "--batch-check")).not.toContain(id)
  clone.git("gc", "--quiet", "--prune=now")
  clone.git("fsck", "--no-dangling")
  expect((await clone.convoke("merge", "last", "--branch", "again")).code).toBe(0)
  expect(clone.git("show", "again:a.txt")).toBe("new")
})

it("a fresh clone undoes edits that were committed, and does not land them twice", async () => {
  await using project = await started()
  await project.convoke("merge", "last")
  project.git("commit", "--quiet", "-am", "Take the edit")
  const clone = project.cloneAlone()
  expect((await clone.convoke("merge", "last")).stderr).toContain("no unmerged edits")
  await clone.convoke("undo", "last")
  expect(clone.texts()).toEqual(["old", "old"])
})

it("a resume in a fresh clone lands the edits, and pays for nothing again", async () => {
  await using project = await started()
  const clone = project.cloneAlone(true)
  const { json } = await clone.convoke("resume", "last", "--args", '{"files":["a.txt"],"merge":true}', "--json")
  expect(json).toMatchObject({ status: "completed", agents: { live: 0 } })
  expect(clone.texts()).toEqual(["new", "old"])
})

it.each(["copy", "clone"] as const)(
  "a %s gets later edits too, and keeps to what it did with the rest",
  async (how) => {
    await using project = await started()
    const copy = project[how]()
    await copy.convoke("diff", "last")
    copy.git("branch", "-D", `convoke/${project.run}/1-a-txt`)
    await project.convoke("resume", "last", "--args", '{"files":["a.txt","b.txt"],"merge":true}')
    await copy.convoke("merge", "last")
    expect(copy.texts()).toEqual(["old", "new"])
    await copy.convoke("undo", "last")
    expect([copy.texts(), project.own.texts()]).toEqual([
      ["old", "old"],
      ["new", "new"],
    ])
  },
)

it("saves a file once, however many attempts follow", async () => {
  await using project = await started({ direct: true })
  project.write("b.txt", "old, and mine\n")
  await project.convoke("resume", "last", "--args", '{"files":["a.txt","b.txt"],"direct":true}')
  const folder = join(project.state, "edits", project.run)
  const ids = readdirSync(folder)
    .filter((file) => file.endsWith(".idx"))
    .flatMap((file) =>
      String(execFileSync("git", ["show-index"], { input: readFileSync(join(folder, file)) })).match(/\w{40}/g),
    )
  for (const file of ["a.txt", "b.txt"])
    expect(ids.filter((id) => id === project.git("hash-object", file))).toHaveLength(1)
})

it("a run's own checkout keeps its edits when a copy lands them on a commit of its own", async () => {
  await using project = await started()
  const clone = project.clone()
  clone.git("commit", "--quiet", "--allow-empty", "-m", "Only in the clone")
  await clone.convoke("merge", "last")
  expect((await project.convoke("merge", project.run)).stderr).toContain("Landed 1 edit")
  expect(project.own.texts()).toEqual(["new", "old"])
})

it("a clone needs the commit that edits were made on, and not the one that they landed on", async () => {
  await using project = await started()
  const clone = project.clone("--single-branch")
  project.git("commit", "--quiet", "--allow-empty", "-m", "Never pushed")
  await project.convoke("merge", "last")
  rmSync(join(project.folder, ".git"), { recursive: true })
  expect((await clone.convoke("merge", project.run)).stderr).toContain("Landed 1 edit")
  expect(clone.texts()).toEqual(["new", "old"])
  clone.git("fsck", "--no-dangling")
})

it("a fresh clone lands the edits of a landing that were not committed, and undoes them all", async () => {
  await using project = await started({ files: ["a.txt", "b.txt"], merge: true })
  project.git("commit", "--quiet", "-m", "Take one", "a.txt")
  const clone = project.cloneAlone()
  expect((await clone.convoke("merge", "last")).stderr).toContain("Landed 1 edit")
  expect(clone.texts()).toEqual(["new", "new"])
  await clone.convoke("undo", "last")
  expect(clone.texts()).toEqual(["old", "old"])
})

it("a fresh clone gets the new file that `git commit -a` left out of an edit", async () => {
  await using project = await makeProject({
    "flow.js": script(`await agent('<<tool Bash {"command":"sh edit.sh"}>> <<say done>>', { isolation: 'worktree' })
await convoke.merge()`),
    "edit.sh": "echo new > a.txt; echo made > b.txt",
    "a.txt": "old\n",
  })
  const { git } = initRepository(project.folder)
  await project.convoke("run", "flow.js", "--allow", "Bash")
  git("commit", "--quiet", "-am", "Take the edit")
  const clone = join(project.root, "clone")
  git("clone", "--quiet", "--no-local", ".", clone)
  rmSync(project.folder, { recursive: true })
  renameSync(clone, project.folder)
  await project.convoke("merge", "last")
  expect([project.read("a.txt"), project.read("b.txt")]).toEqual(["new\n", "made\n"])
  await project.convoke("undo", "last")
  expect([project.read("a.txt"), git("status", "--porcelain").trim()]).toEqual(["old\n", "M a.txt"])
})

it.each([
  ["a line of its own beside an edit's", "old\nmine\n", true],
  ["the edit, and a line beside it", "new\nmine\n", false],
  ["the edit as the user reworded it", "newer\n", false],
])("a clone that has %s knows whether the edit waits", async (_, text, waits) => {
  await using project = await started({ merge: true })
  const clone = project.cloneAlone()
  writeFileSync(join(project.other, "a.txt"), text)
  clone.git("commit", "--quiet", "-am", "Later")
  await clone.convoke("diff", "last")
  expect(clone.git("branch", "--list", "convoke/*") !== "").toBe(waits)
})

it("a resume does not claim to land edits that were never saved, and can make them again", async () => {
  await using project = await started()
  const clone = project.cloneAlone(true, "--single-branch")
  // As after a kill.
  rmSync(join(project.state, "edits"), { recursive: true })
  const resumed = await clone.convoke("resume", "last", "--args", '{"files":["a.txt"],"merge":true}', "--json")
  expect(resumed.json.status).toBe("partial")
  expect(resumed.stdout).toContain("resume with --rerun")
  expect((await clone.convoke("resume", "last", "--rerun", "a.txt")).code).toBe(0)
  expect(clone.texts()).toEqual(["new", "old"])
})

it("says why a clone cannot have the edits", async () => {
  await using project = await started()
  project.git("commit", "--quiet", "--allow-empty", "-m", "Later")
  const clone = project.cloneAlone(true, "--depth=1")
  const shallow = await clone.convoke("merge", "last")
  expect(shallow).toMatchObject({ code: 2, stderr: expect.stringContaining("git fetch --unshallow") })
  rmSync(join(project.state, "edits"), { recursive: true })
  expect((await clone.convoke("merge", "last")).stderr).toContain("were not saved with the journal")
})

it("gc spares a run while its edits wait in any copy, and then clears them all", async () => {
  await using project = await started()
  const copy = project.copy()
  await project.convoke("merge", "last")
  const collected = async ({ convoke }) => (await convoke("gc", "--older-than", "0s", "--json")).json.deleted
  expect(await collected(copy)).not.toContain(project.run)
  await copy.convoke("diff", project.run)
  expect(await collected(project)).toEqual([])
  await copy.convoke("merge", project.run)
  expect(await collected(project)).toContain(project.run)
  expect([project, copy].map(({ git }) => git("for-each-ref", "refs/convoke"))).toEqual(["", ""])
  expect(readdirSync(join(project.state, "edits"))).toEqual([])
})

it("gc in a fresh clone spares edits that wait", async () => {
  await using project = await started()
  expect((await project.cloneAlone().convoke("gc", "--older-than", "0s", "--json")).json.deleted).toEqual([])
})

it("merge brings back edits that git restore took away, but not while some are left", async () => {
  await using project = await started({ files: ["a.txt", "b.txt"], merge: true })
  project.git("restore", "a.txt")
  await project.convoke("merge", "last")
  expect(project.own.texts()).toEqual(["old", "new"])
  project.git("restore", "b.txt")

  await project.convoke("merge", "last")
  expect(project.own.texts()).toEqual(["new", "new"])
})
