import { agent, merge, mergeEdits } from "@convoke/core"
import * as Effect from "effect/Effect"
import { execFileSync, spawnSync } from "node:child_process"
import * as Fs from "node:fs"
import { join } from "node:path"
import { describe, expect, it, onTestFinished } from "vitest"
import { isolated, LINES, makeRepository, outcomeOf } from "./Harness.ts"

const merged = (names, options?) => Effect.andThen(isolated(...names), Effect.map(merge(options), outcomeOf))
const edit = ({ replace }) => replace("a.txt", "one", "1")
const other = ({ write }) => write("other.txt", "other")
const modeOf = (repo, path) => (Fs.statSync(repo.at(path)).mode & 0o777).toString(8)
const works = (...argv) => spawnSync(argv[0], argv.slice(1)).status === 0

describe("what git does not store", () => {
  it("keeps a file's mode, through an edit, a rename and chmod +x", async () => {
    const repo = makeRepository({ "a.txt": LINES, "old.key": "key", "run.sh": "true", fixed: "old" })
    const modes = { "a.txt": 0o600, "old.key": 0o600, "run.sh": 0o640, fixed: 0o444 }
    for (const [path, mode] of Object.entries(modes)) Fs.chmodSync(repo.at(path), mode)
    const all = (it) => {
      edit(it)
      it.write("fixed", "new")
      it.write("keys/new.key", "key")
      it.remove("old.key")
      Fs.chmodSync(it.at("run.sh"), 0o755)
    }
    await repo.run(merged(["all"]), { all })
    const now = ["a.txt", "keys/new.key", "run.sh", "fixed"].map((path) => modeOf(repo, path))
    expect([now, repo.read("fixed")]).toEqual([["600", "600", "750", "444"], "new"])
  })

  it.runIf(process.getuid() === 0)("keeps its owner, and leaves its other hard links as they were", async () => {
    const repo = makeRepository()
    Fs.chownSync(repo.at("a.txt"), 1234, 5678)
    Fs.linkSync(repo.at("a.txt"), repo.at("../backup"))
    await repo.run(merged(["edit"]), { edit })
    expect([Fs.statSync(repo.at("a.txt")), repo.read("../backup")]).toMatchObject([{ uid: 1234, gid: 5678 }, LINES])
  })

  it.runIf(works("python3", "-c", "from os import setxattr"))("keeps its extended attributes", async () => {
    const repo = makeRepository()
    const python = (code) => execFileSync("python3", ["-c", `import os; ${code}`], { cwd: repo.folder }).toString()
    python("os.setxattr('a.txt', 'user.tag', b'red')")
    await repo.run(merged(["edit"]), { edit })
    expect([repo.read("a.txt")[0], python("print(os.getxattr('a.txt', 'user.tag'))")]).toEqual(["1", "b'red'\n"])
  })

  it.each([
    ["CRLF that git strips", "* text=auto", LINES.replaceAll("\n", "\r\n")],
    ["LF where a checkout has CRLF", "* text eol=crlf", LINES],
    ["mixed line ends", "* text", LINES.replace("nine\n", "nine\r\n")],
  ])("keeps %s", async (_, attributes, text) => {
    const repo = makeRepository({ "a.txt": text, ".gitattributes": attributes })
    await repo.run(merged(["edit"]), { edit })
    expect(repo.read("a.txt")).toBe(text.replace("one", "1"))
  })
})

describe("a clean filter", () => {
  const cell = (source, output?) => `cell\noutputs:\n${output ? `OUT ${output}\n` : ""}source:\n${source}\nend\n`
  const RAN = cell("first", "42") + cell("second", "43")
  const notebook = () => {
    const repo = makeRepository({ "a.nb": cell("first") + cell("second"), ".gitattributes": "*.nb filter=strip" })
    repo.git("config", "filter.strip.clean", "sed /^OUT/d")
    repo.write("a.nb", RAN)
    return repo
  }

  it("loses nothing in a file that is edited and renamed", async () => {
    const repo = notebook()
    const move = (it) => (it.write("b.nb", it.read("a.nb").replace("second", "2nd") + cell("third")), it.remove("a.nb"))
    expect((await repo.run(merged(["move"]), { move })).status).toBe("completed")
    expect([repo.has("a.nb"), repo.read("b.nb")]).toEqual([false, RAN.replace("second", "2nd") + cell("third")])
  })

  it.each([
    ["deletes the file", ({ remove }) => remove("a.nb")],
    ["deletes a cell that has output", ({ write }) => write("a.nb", cell("first"))],
    ["could put an output under the wrong cell", ({ write, read }) => write("a.nb", cell("new") + read("a.nb"))],
  ])("stops an edit that %s, and no other", async (_, lossy) => {
    const repo = notebook()
    const { value, status, unmerged } = await repo.run(merged(["lossy", "other"]), { lossy, other })
    expect(value).toEqual({ landed: ["other"], rejected: { lossy: expect.stringMatching(/a\.nb .*filter strips/) } })
    expect([status, unmerged, repo.read("a.nb")]).toEqual(["partial", ["lossy"], RAN])
  })

  describe("on a Jupyter notebook", () => {
    const ran = (source, n) => ({
      cell_type: "code",
      execution_count: n,
      outputs: n ? [{ text: [`${source} → é`], value: JSON.rawJSON("1.0") }] : [],
      source: [source],
    })
    const text = (cells) => `${JSON.stringify({ cells, nbformat: 4 }, null, 1)}\n`
    const STRIP = `const it = JSON.parse(require("fs").readFileSync(0, "utf8"))
      for (const cell of it.cells) Object.assign(cell, { execution_count: null, outputs: [] })
      console.log(JSON.stringify(it, null, 1))`
    const [a, b, c, added] = [ran("a", 1), ran("b", 2), ran("c", 3), ran("added", null)]
    const stripped = (cells) => text(cells.map(({ source }) => ran(source[0], null)))

    it.each([
      ["adds a cell, and edits another", [added, a, { ...b, source: ["B"] }, c], "completed"],
      ["moves cells", [c, b, a], "completed"],
      ["deletes one", [a, c], "partial"],
    ])("leaves each output with its cell, if the edit %s", async (_, cells, status) => {
      const repo = makeRepository({ "a.ipynb": stripped([a, b, c]), ".gitattributes": "*.ipynb filter=strip" })
      repo.write("../strip.cjs", STRIP)
      repo.git("config", "filter.strip.clean", `"${process.execPath}" "${repo.root}/strip.cjs"`)
      repo.write("a.ipynb", text([a, b, c]))
      const done = await repo.run(merged(["edit"]), { edit: ({ write }) => write("a.ipynb", stripped(cells)) })
      expect([done.status, repo.read("a.ipynb")]).toEqual([status, text(status === "partial" ? [a, b, c] : cells)])
    })
  })

  it.runIf(works("git-crypt", "--version"))("that encrypts leaves plain text on disk", async () => {
    const repo = makeRepository({ ".gitattributes": "*.txt filter=git-crypt" })
    repo.git("crypt", "init")
    repo.write("a.txt", LINES)
    repo.git("add", ".")
    repo.git("commit", "--message=Add a secret")
    edit(repo)
    repo.git("commit", "--all", "--message=Edit it")
    const [commit, base] = repo.git("rev-parse", "HEAD", "HEAD^").split("\n")
    repo.git("reset", "--hard", base)
    await repo.run(mergeEdits([{ commit, base, branch: "convoke/run1/1", files: ["a.txt"], call: 1, label: "edit" }]))
    expect(repo.read("a.txt")).toBe(LINES.replace("one", "1"))
  })

  it("is undone by its smudge, even where the edit itself adds the attribute", async () => {
    const repo = makeRepository({ ".gitattributes": "" })
    repo.git("config", "filter.big.clean", "base64")
    repo.git("config", "filter.big.smudge", "base64 -d")
    const add = ({ write }) => (write(".gitattributes", "*.bin filter=big"), write("a.bin", "real"))
    await repo.run(merged(["add"]), { add })
    await repo.run(merged(["more"]), { more: ({ replace }) => replace("a.bin", /$/, "ly") }, { run: "run2" })
    expect(repo.read("a.bin")).toBe("really")
  })
})

describe("a new file on an ignored path", () => {
  const add = ({ write, git }) => (write("lib/a.js", "agent"), git("add", "--force", "lib/a.js"))
  it.each([
    [undefined, ["add"]],
    ["agent", ["add"]],
    ["the user's", []],
  ])("lands only if it replaces nothing different: %s", async (mine, landed) => {
    const repo = makeRepository({ ".gitignore": "lib/" })
    if (mine) repo.write("lib/a.js", mine)
    const { value } = await repo.run(merged(["add"]), { add })
    expect([value.landed, repo.read("lib/a.js")]).toEqual([landed, mine ?? "agent"])
  })
})

describe("a switch of branch", () => {
  it.each([
    ["before the merge", "true"],
    ["while verify runs", "[ -e ../switched ] || git switch --quiet main"],
  ])("%s leaves the edits waiting, until a resume on their own branch", async (when, during) => {
    const repo = makeRepository()
    repo.git("switch", "--quiet", "--create", "feature")
    // The script plays the user.
    repo.write("../user.sh", `cd "${repo.folder}"; ${during}`)
    const verify = ["sh", join(repo.root, "user.sh")]
    const workflow = isolated("edit").pipe(Effect.andThen(agent("user")), Effect.andThen(merge({ verify })))
    const user = ({ git }) => void (when === "before the merge" && git("switch", "--quiet", "main"))
    const { status, unmerged, problems, journal } = await repo.run(workflow, { edit, user }, { allow: ["Bash"] })
    expect([status, unmerged, repo.read("a.txt")]).toEqual(["partial", ["edit"], LINES])
    expect(problems).toEqual([expect.stringContaining("made on the branch feature")])
    repo.git("switch", "--quiet", "feature")
    repo.write("../switched", "")
    const resumed = await repo.run(workflow, {}, { allow: ["Bash"], journal })
    expect([resumed.status, resumed.prompts, repo.read("a.txt")[0]]).toEqual(["completed", [], "1"])
    expect(Fs.readdirSync(repo.at(".git")).filter((name) => name.includes("convoke"))).toEqual([])
  })
})

describe("a failure", () => {
  it("to retire the edits takes back every kind of change", async () => {
    const repo = makeRepository({ "a.txt": LINES, gone: "gone", "was/dir": "in", file: "file" })
    const before = repo.files()
    const all = (it) => {
      for (const path of ["gone", "was", "file"]) it.remove(path)
      for (const path of ["a.txt", "was", "file/in", "new/deep/file"]) it.write(path, "new")
      repo.git("update-ref", "refs/convoke/run1/landed", "HEAD")
    }
    const { error } = await repo.run(merged(["all"]), { all })
    expect([error, repo.files(), repo.has("new")]).toEqual([expect.stringContaining("No file is"), before, false])
  })

  it("on a full disk changes nothing, and a resume lands once there is room", async ({ skip }) => {
    const repo = makeRepository({ "a.txt": LINES, "small/b.txt": "old" })
    // A file system of its own, so neither git's folder nor the state folder is on it.
    if (!works("mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", repo.at("small"))) skip("It cannot mount here.")
    onTestFinished(() => void works("umount", repo.at("small")))
    repo.write("small/b.txt", "old")
    repo.write(".git/info/exclude", "ballast")
    repo.write("small/ballast", "x".repeat(200_000))
    const before = repo.files()
    const big = (it) => (edit(it), it.write("small/b.txt", "y".repeat(100_000)))
    const { error, journal } = await repo.run(merged(["big"]), { big })
    expect([error, repo.files()]).toEqual([expect.stringMatching(/No file is changed.\nENOSPC/), before])
    repo.remove("small/ballast")
    const { status } = await repo.run(merged(["big"]), {}, { journal })
    expect([status, repo.read("small/b.txt").length]).toEqual(["completed", 100_000])
  })
})

describe("after a kill between two files", () => {
  const FILES = ["a.txt", "b.txt", "c.txt"]
  const NEW = LINES.replace("one", "1")
  const all = ({ write }) => FILES.forEach((file) => write(file, NEW))

  /** Lands in a process that dies just before it renames a file onto `target`. */
  const killedAt = async (target: string) => {
    const repo = makeRepository(Object.fromEntries(FILES.map((file) => [file, LINES])))
    const { journal, value } = await repo.run(isolated("all"), { all })
    const source = (name) => JSON.stringify(join(import.meta.dirname, "../../src", name))
    const program = `
      import fs from "node:fs"
      import { syncBuiltinESMExports } from "node:module"
      const { renameSync } = fs
      fs.renameSync = (from, to) => (to.endsWith("${target}") && process.kill(process.pid, "SIGKILL"), renameSync(from, to))
      syncBuiltinESMExports()
      const Effect = await import("effect/Effect")
      const [{ land }, { findRepository }, { revisionOf }, { Place }] = await Promise.all(
        [${["git/landing/Land.ts", "git/repository/Git.ts", "git/repository/Objects.ts", "host/Place.ts"].map(source).join()}].map((it) => import(it)))
      const edits = ${JSON.stringify(value[0].success.edits)}
      await Effect.runPromise(Effect.gen(function* () {
        const it = { ...(yield* findRepository()), index: ${JSON.stringify(join(repo.root, "index"))} }
        yield* land(it, yield* revisionOf(it, "HEAD"), yield* revisionOf(it, edits.commit), [edits])
      }).pipe(Effect.provideService(Place, ${JSON.stringify(repo.place)})))`
    const options = { cwd: import.meta.dirname, env: {}, encoding: "utf8" } as const
    const { signal, stderr } = spawnSync(process.execPath, ["--input-type=module", "-e", program], options)
    expect(signal, stderr).toBe("SIGKILL")
    return { ...repo, resume: () => repo.run(merged(["all"]), {}, { journal }) }
  }

  it.each([
    ["rewrites a line that landed", (it) => it.replace("a.txt", "1", "I"), { "a.txt": NEW.replace("1", "I") }],
    ["edits a file that had not", (it) => it.replace("c.txt", "ten", "X"), { "c.txt": NEW.replace("ten", "X") }],
    ["resets the files", (it) => it.git("reset", "--hard"), {}],
    ["cleans ignored files", (it) => it.git("clean", "-fdx"), {}],
    ["prunes git's objects", (it) => it.git("gc", "--quiet", "--prune=now"), {}],
  ])("the rest lands, if the user %s", async (_, user, theirs) => {
    const repo = await killedAt("b.txt")
    expect(repo.git("status", "--short")).toBe(" M a.txt")
    user(repo)
    expect((await repo.resume()).status).toBe("completed")
    expect([repo.files(), repo.branches()]).toEqual([{ "a.txt": NEW, "b.txt": NEW, "c.txt": NEW, ...theirs }, []])
  })

  it.each([
    ["makes a clashing change", (it) => it.write("c.txt", "mine"), { "c.txt": "mine" }],
    ["switches branch", (it) => it.git("switch", "--quiet", "--create", "other"), {}],
  ])("what landed is taken back, if the user %s", async (_, user, theirs) => {
    const repo = await killedAt("b.txt")
    user(repo)
    expect(await repo.resume()).toMatchObject({ status: "partial", unmerged: ["all"] })
    expect(repo.files()).toEqual({ "a.txt": LINES, "b.txt": LINES, "c.txt": LINES, ...theirs })
  })

  it("the locks of a git that was killed with it stop nothing", async () => {
    const repo = await killedAt("swapped")
    Fs.renameSync(repo.at(".git/convoke-landing/plan"), repo.at(".git/convoke-landing/swapped"))
    const locks = [".git/refs/heads/convoke/run1/1-all.lock", ".git/packed-refs.lock", ".git/packed-refs.new"]
    for (const lock of locks) repo.write(lock, "")
    expect([(await repo.resume()).status, repo.branches(), locks.filter(repo.has)]).toEqual(["completed", [], []])
  })
})

it("blames an edit that makes verify hang, and a resume with a higher limit tries it again", async () => {
  const repo = makeRepository()
  const verify = ["sh", "-c", `[ ! -e other.txt ] || [ -e "${repo.root}/quick" ] || sleep 600`]
  const options = { allow: ["Bash"] }
  const { value, journal } = await repo.run(merged(["other"], { verify, verifyTimeoutMs: 1500 }), { other }, options)
  expect(value.rejected).toEqual({ other: expect.stringMatching(/^with it, .* time limit of 1\.5 s/) })
  repo.write("../quick", "")
  const resumed = await repo.run(merged(["other"], { verify, verifyTimeoutMs: Infinity }), {}, { ...options, journal })
  expect([resumed.status, resumed.prompts, repo.has("other.txt")]).toEqual(["completed", [], true])
})
