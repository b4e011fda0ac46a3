import { chmodSync, existsSync, rmSync, statSync, watch } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { makeProject, script } from "../../../../../test-support/Cli.ts"
import { gitIn, initRepository } from "../../../../../test-support/Repository.ts"

const LINES = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\nten\n"

const shell = (label: string, command: string, isolation?: string) =>
  `await agent(${JSON.stringify(`<<tool Bash ${JSON.stringify({ command })}>>`)}, ${JSON.stringify({ label, isolation })})`
const isolated = (label: string, command: string) => shell(label, command, "worktree")

/** A repository in which a script with these lines has run. `prepare` is what the user did before, and did not commit. */
const afterRun = async (lines: Array<string>, files = {}, prepare = (_project) => {}) => {
  const project = await makeProject({ "flow.js": script(lines.join("\n")), "a.txt": LINES, ...files })
  const repository = initRepository(project.folder)
  prepare(project)
  const before = repository.files()
  const { run, status, problems } = (
    await project.convoke("run", "flow.js", "--allow", "Bash", "--allow", "Edit", "--json")
  ).json
  expect([status, problems]).toEqual(["completed", []])
  const replace = (path, old, text) => project.write(path, project.read(path).replace(old, text))
  const modeOf = (path) => statSync(join(project.folder, path)).mode & 0o777
  return { ...project, ...repository, run, before, replace, modeOf }
}

const MERGE = "await convoke.merge()"

it("shows, undoes and lands again a run's landings, around the user's earlier and later edits", async () => {
  const lines = [
    isolated("five", "sed -i s/five/FIVE/ a.txt"),
    isolated("files", "rm private; mkdir new; echo made > new/b.txt; sed -i s/ten/TEN/ notes"),
    MERGE,
    isolated("again", "sed -i s/FIVE/CINQ/ a.txt"),
    MERGE,
  ]
  await using repo = await afterRun(lines, { private: "mine" }, ({ write, folder }) => {
    write("a.txt", LINES.replace("one", "earlier"))
    write("notes", `untracked\n${LINES}`)
    for (const path of ["private", "a.txt"]) chmodSync(join(folder, path), 0o600)
  })
  repo.replace("a.txt", "ten", "later")
  chmodSync(join(repo.folder, "new/b.txt"), 0o640)
  const [landed, untouchable] = [repo.files(), repo.untouchable()]

  const { stdout } = await repo.convoke("diff", "last")
  expect(stdout.match(/^[+-]\w.*/gm)).toEqual(["-five", "+CINQ", "+made", "-ten", "+TEN", "-mine"])
  expect((await repo.convoke("diff", "last", "five", "--json")).json).toMatchObject({
    files: [{ path: "a.txt", added: 1, removed: 1 }],
    patch: expect.stringContaining("-five\n+FIVE"),
  })

  expect((await repo.convoke("undo", "last")).stdout).toBe("a.txt\nnew/b.txt\nnotes\nprivate\n")
  expect(repo.files()).toEqual({ ...repo.before, "a.txt": repo.before["a.txt"].replace("ten", "later") })
  expect([repo.modeOf("private"), repo.modeOf("a.txt"), existsSync(join(repo.folder, "new"))]).toEqual([
    0o600,
    0o600,
    false,
  ])
  expect(repo.git("log", "-p", "--branches")).not.toMatch(/^\+(earlier|later|untracked)/m)
  expect((await repo.convoke("diff", "last")).stdout.match(/^[+-]\w.*/gm)).toEqual(stdout.match(/^[+-]\w.*/gm))
  expect((await repo.convoke("undo", "last")).stderr).toContain("has no edits in the working tree")
  expect((await repo.convoke("gc", "--keep", "0")).code).toBe(0)
  repo.git("gc", "--quiet", "--prune=now")

  const resumed = (await repo.convoke("resume", "last", "--json")).json
  expect(resumed).toMatchObject({ status: "partial", agents: { live: 0 }, unmerged: [{ undone: true }] })
  expect(resumed.problems.join()).toContain(`convoke merge ${repo.run}`)

  expect((await repo.convoke("merge", "last")).code).toBe(0)
  expect([repo.files(), repo.untouchable(), repo.branches(), repo.modeOf("new/b.txt")]).toEqual([
    landed,
    untouchable,
    [],
    0o640,
  ])
  expect((await repo.convoke("resume", "last", "--json")).json).toMatchObject({
    status: "completed",
    agents: { live: 0 },
  })
  expect([(await repo.convoke("undo", "last")).code, repo.read("private")]).toEqual([0, "mine"])
}, 120_000)

const tool = (label: string, name: string, input: object) =>
  `await agent(${JSON.stringify(`<<tool ${name} ${JSON.stringify(input)}>>`)}, { label: '${label}' })`

it("shows and undoes what agents and commands wrote with no worktree, between landings", async () => {
  const lines = [
    tool("edit", "Edit", { file_path: "a.txt", old_string: "five", new_string: "FIVE" }),
    isolated("apart", "sed -i s/FIVE/CINQ/ a.txt"),
    MERGE,
    shell("shell", "sed -i s/CINQ/FUNF/ a.txt; rm notes run.sh; ln -s a.txt link; sed -i s/two/TWO/ dos.txt"),
    "await convoke.exec(['sh', '-c', 'echo made > made.txt'])",
  ]
  const files = { "run.sh": "exit\n", "dos.txt": "one\r\ntwo\r\n" }
  await using repo = await afterRun(lines, files, ({ write, folder }) => {
    write("a.txt", LINES.replace("one", "earlier"))
    write("notes", "untracked\n")
    write(".env", "KEY=hunter2\n")
    chmodSync(join(folder, "notes"), 0o600)
    chmodSync(join(folder, "run.sh"), 0o755)
    gitIn(folder)("commit", "--quiet", "--message=Executable", "run.sh")
    gitIn(folder)("config", "core.autocrlf", "input")
  })
  repo.git("gc", "--quiet", "--prune=now")
  repo.replace("a.txt", "ten", "later")
  const written = repo.files()
  const changed = async (...call) => (await repo.convoke("diff", "last", ...call)).stdout.match(/^[+-]\w.*/gm).join(" ")
  expect(await changed("edit")).toBe("-five +FIVE")
  expect(await changed()).toBe("-five +FUNF -two +TWO +a.txt +made -untracked -exit")

  expect((await repo.convoke("undo", "last")).code).toBe(0)
  expect(repo.files()).toEqual({ ...repo.before, "a.txt": repo.before["a.txt"].replace("ten", "later") })
  expect([repo.modeOf("notes"), repo.modeOf("run.sh")]).toEqual([0o600, 0o755])
  expect(repo.git("cat-file", "--batch-all-objects", "--batch")).not.toContain("hunter2")
  expect(repo.git("log", "-p", "--branches")).not.toMatch(/^.(earlier|later|untracked)/m)
  expect((await repo.convoke("resume", "last", "--json")).json).toMatchObject({
    status: "partial",
    agents: { live: 0 },
  })
  expect([(await repo.convoke("merge", "last")).code, repo.files()]).toEqual([0, written])
  expect((await repo.convoke("resume", "last", "--json")).json.problems.join()).not.toContain("undone")
  expect([(await repo.convoke("undo", "last")).code, repo.read("notes")]).toEqual([0, "untracked\n"])
}, 120_000)

it("says which writes it has no copy of, and leaves those files alone", async () => {
  const lines = [
    shell("shell", "sed -i s/^/more/ large; echo b > b.txt"),
    tool("ignored", "Write", { file_path: "out/x", content: "x" }),
  ]
  await using repo = await afterRun(lines, { ".gitignore": "out\n" }, ({ write }) => write("large", "x".repeat(5e6)))
  const { files, warnings } = (await repo.convoke("diff", "last", "--json")).json
  expect([files.length, warnings]).toEqual([
    1,
    [expect.stringMatching(/^large/), expect.stringContaining("ignores out/x")],
  ])
  const refused = await repo.convoke("undo", "last")
  expect([refused.code, refused.stderr, repo.read("b.txt")]).toEqual([
    1,
    expect.stringContaining("--keep large"),
    "b\n",
  ])
  const undone = await repo.convoke("undo", "last", "--keep", "large")
  expect([undone.code, undone.stdout, repo.read("out/x")]).toEqual([3, "b.txt\n", "x"])
  expect((await repo.convoke("merge", "last", "--branch", "new")).code).toBe(0)
  expect(repo.git("diff", "--name-only", "main", "new")).toBe("b.txt")
}, 60_000)

it("changes nothing if later changes are in the way, unless those files are to be kept", async () => {
  const edit = "sed -i s/five/FIVE/ a.txt; echo b > b.txt; echo c > c.txt; rm -r docs"
  await using repo = await afterRun([isolated("all", edit), MERGE], { "docs/x": "x" })
  repo.replace("a.txt", "FIVE", "mine")
  repo.write("b.txt", "b\nand mine\n")
  repo.write("docs", "now a file")
  const files = repo.files()
  const refused = await repo.convoke("undo", "last")
  expect([refused.code, repo.files(), repo.branches()]).toEqual([1, files, []])
  expect(refused.stderr).toContain(`convoke undo ${repo.run} --keep a.txt --keep b.txt`)
  const keep = ["--keep", "a.txt", "--keep", "./b.txt"]
  expect((await repo.convoke("undo", "last", ...keep, "--json")).json.blocked).toMatchObject([{ files: ["docs/x"] }])
  expect((await repo.convoke("undo", "last", "--keep", "nope")).stderr).toContain("has no edit of nope")
  expect(repo.files()).toEqual(files)
  rmSync(join(repo.folder, "docs"))
  expect((await repo.convoke("undo", "last", ...keep, "--json")).json.files).toEqual(["c.txt", "docs/x"])
  expect([repo.read("a.txt"), repo.read("b.txt")]).toEqual([files["a.txt"], files["b.txt"]])
}, 60_000)

it("keeps what a clean filter strips", async () => {
  const files = { ".gitattributes": "a.txt filter=strip\n" }
  await using repo = await afterRun([isolated("five", "sed -i s/five/FIVE/ a.txt"), MERGE], files)
  repo.git("config", "filter.strip.clean", "grep -v ^output")
  repo.replace("a.txt", "nine", "output: 42\nnine")
  expect((await repo.convoke("undo", "last")).code).toBe(0)
  expect(repo.read("a.txt")).toBe(LINES.replace("nine", "output: 42\nnine"))
}, 60_000)

it("moves landed edits onto a branch, a commit for each", async () => {
  await using repo = await afterRun([isolated("b", "echo b > b.txt"), isolated("c", "echo c > c.txt"), MERGE])
  expect((await repo.convoke("merge", "last", "--branch", "new")).stderr).toContain(`convoke undo ${repo.run}`)
  await repo.convoke("undo", "last")
  const taken = await repo.convoke("merge", "last", "--branch", "main")
  expect([taken.code, taken.stderr]).toEqual([2, expect.stringContaining("main exists already")])
  expect((await repo.convoke("merge", "last", "--branch", "new")).stderr).toContain("Landed 2 edits")
  expect([repo.git("log", "--format=%s", "main..new"), repo.files(), repo.branches()]).toEqual([
    "c\nb",
    repo.before,
    [],
  ])
  expect((await repo.convoke("diff", "last", "--stat")).stdout).toMatch(/b\.txt +\+1 +-0\nc\.txt .*\n2 files/)
}, 60_000)

it("prints a patch that git applies, of edits that wait", async () => {
  const edit = String.raw`printf 'caf\351\r\n' > 'é b.txt'; mv a.txt moved.txt; printf 'x\033[2J' > c.txt`
  await using repo = await afterRun([isolated("odd", edit)])
  const piped = await repo.exec("sh", "-c", '"$@" diff last | git apply --whitespace=nowarn', "sh", ...repo.cli).ended
  expect([piped.stderr, repo.files()]).toMatchObject(["", { "é b.txt": "café\r\n", "moved.txt": LINES }])
  expect((await repo.convoke("diff", "last", "--stat")).stdout).toContain("a.txt => moved.txt")
}, 60_000)

it("tears no file when it is killed, and goes on from there", async () => {
  const files = Object.fromEntries(Array.from({ length: 150 }, (_, n) => [`src/${n}`, `old ${n}\n`]))
  await using repo = await afterRun([isolated("all", "sed -i s/old/new/ src/*"), MERGE], files)
  const undoing = repo.start("undo", "last")
  const watcher = watch(
    join(repo.folder, "src"),
    (_, name) => /^\d+$/.test(name ?? "") && undoing.child.kill("SIGKILL"),
  )
  await undoing.ended
  watcher.close()
  for (const path of Object.keys(files)) expect(repo.read(path)).toMatch(/^(old|new) \d+\n$/)
  expect([(await repo.convoke("undo", "last")).code, repo.files()]).toEqual([0, repo.before])
  expect([(await repo.convoke("merge", "last")).code, repo.read("src/7")]).toEqual([0, "new 7\n"])
}, 60_000)

it("shows and undoes a mode, a binary file, odd names and a file that became a folder, all written in place", async () => {
  const odd = ["new\nline", "it's $(x) \\ ぃ", "-dash"].map((name) => `odd/${name}`)
  const files = { "run.sh": "x", "back.sh": "x", file: "x", ...Object.fromEntries(odd.map((path) => [path, "x"])) }
  await using repo = await afterRun(
    [
      shell("one", "chmod +x run.sh back.sh; rm file; mkdir file; echo a > file/a; head -c 9 /dev/zero > zeros"),
      shell("two", "chmod -x back.sh; echo b > file/b; sed -i s/x/y/ odd/*"),
    ],
    files,
  )
  const [landed, { stdout: patch }] = [repo.files(), await repo.convoke("diff", "last")]
  expect(patch).not.toContain("back.sh")
  await repo.convoke("undo", "last")
  expect(repo.git("status", "--porcelain")).toBe("")
  repo.write("../patch", patch)
  repo.git("apply", "../patch")
  expect([repo.files(), repo.modeOf("run.sh") & 0o100]).toEqual([landed, 0o100])
})

it.runIf(process.platform === "linux")("leaves to git an edit of a file whose name is not UTF-8", async () => {
  await using repo = await afterRun([isolated("odd", String.raw`echo x > $(printf 'caf\351')`)])
  const { code, stderr } = await repo.convoke("merge", "last")
  expect([code, repo.git("status", "--porcelain")]).toEqual([3, ""])
  expect(stderr).toContain(`is not UTF-8. Land it with: git merge convoke/${repo.run}/1-odd`)
})
