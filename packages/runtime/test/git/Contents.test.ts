import { agent, isolatedAgent, merge } from "@convoke/core"
import * as Effect from "effect/Effect"
import { randomBytes } from "node:crypto"
import * as Fs from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { lacks } from "../../../../test-support/Clis.ts"
import { initRepository } from "../../../../test-support/Repository.ts"
import { releaseRun } from "../../src/git/stored/Release.ts"
import { hands, isolated, LINES, makeRepository, outcomeOf } from "./Harness.ts"

const LARGE = randomBytes(1024 * 1024).toString("hex")
const ONE_BY_ONE = { concurrency: 1 }

/** Whether the repository has a file's bytes as an object, reachable or not. */
const holds = ({ git }, path) =>
  git("cat-file", "--batch-all-objects", "--batch-check").includes(git("hash-object", path))
const answers = (results) => results.map((result) => result.success?.answer ?? result.failure.message)
const mergeOf = (name, options?) => Effect.andThen(isolatedAgent(name), merge(options))

describe("the user's untracked files", () => {
  it("are all there for agents and for verify, while secrets and large ones stay out of the repository", async () => {
    const repo = makeRepository()
    const files = { "data/dump.sql": LARGE, ".env": "KEY=1", "keys/id_rsa": "private", "notes.md": LINES }
    for (const [path, text] of Object.entries(files)) repo.write(path, text)
    const edit = ({ read, replace }) => {
      for (const [path, text] of Object.entries(files)) expect(read(path) === text, path).toBe(true)
      replace("notes.md", "one", "1")
    }
    const verify = ["sh", "-c", "test -s data/dump.sql -a -s .env"]
    const { value, state } = await repo.run(mergeOf("edit", { verify }), { edit }, { allow: ["Bash"] })
    expect(value.landed.map(({ files }) => files)).toEqual([["notes.md"]])
    expect(["data/dump.sql", ".env", "keys/id_rsa"].filter((path) => holds(repo, path))).toEqual([])

    expect(await repo.runHere(releaseRun("run1", state))).toBe(true)
    repo.git("gc", "--quiet", "--prune=now")
    const objects = repo.git("cat-file", "--batch-all-objects", "--batch-check=%(objecttype)")
    expect(objects.split("\n").toSorted()).toEqual(["blob", "commit", "tree"])
    expect(Fs.readdirSync(repo.at(".git"), { recursive: true }).filter((path) => /run1/.test(path))).toEqual([])
  })

  it("are let go by gc after a run whose agents edited on workers, with no isolation", async () => {
    const repo = makeRepository()
    const { state } = await repo.run(agent("edit"))
    repo.git("update-ref", `refs/convoke/run1/landed/${repo.git("rev-parse", "HEAD")}`, "HEAD")
    await repo.runHere(releaseRun("run1", state))
    expect(repo.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main")
  })

  it("stay out when one grows during the run, or when there are many", async () => {
    const repo = makeRepository()
    repo.write("run.out", "small")
    const chunks = Array.from({ length: 70 }, (_, index) => `chunks/${index}`)
    const grow = () => {
      repo.write("run.out", LARGE)
      for (const path of chunks) repo.write(path, path + LARGE.slice(0, 1_000_000))
    }
    const look = ({ read, has }) => `${read("run.out").length} ${chunks.filter(has).length}`
    const { value } = await repo.run(Effect.andThen(isolatedAgent("grow"), isolatedAgent("look")), { grow, look })
    expect([value.answer, holds(repo, "run.out")]).toEqual([`${LARGE.length} 70`, false])
    expect(chunks.filter((path) => holds(repo, path))).toHaveLength(67)
  })

  it("can be edited and deleted though they are large, and the next agent gets the user's", async () => {
    const repo = makeRepository()
    for (const name of ["edited", "deleted", "kept"]) repo.write(`data/${name}`, name + LARGE)
    const verify = ["sh", "-c", "grep -q EDITED data/edited && test -f data/kept -a ! -f data/deleted"]
    const copiedAt = []
    const edit = ({ replace, remove, write, at }) => {
      copiedAt.push(Fs.statSync(at("data/kept")).ctimeMs)
      replace("data/edited", "edited", "EDITED")
      remove("data/deleted")
      write("data/new", "")
    }
    const look = ({ read, at }) => {
      copiedAt.push(Fs.statSync(at("data/kept")).ctimeMs)
      return `${read("data/edited").slice(0, 6)} ${Fs.readdirSync(at("data")).join()}`
    }
    const workflow = Effect.tap(isolated("edit", "look"), () => merge({ verify }))
    const { value, status } = await repo.run(workflow, { edit, look }, { ...ONE_BY_ONE, allow: ["Bash"] })
    expect([status, answers(value)[1], copiedAt[1]]).toEqual(["completed", "edited deleted,edited,kept", copiedAt[0]])
    expect([repo.read("data/edited").slice(0, 6), repo.has("data/deleted")]).toEqual(["EDITED", false])
    expect(holds(repo, "data/kept")).toBe(false)
  })

  it("are not overwritten if the user has changed a large one meanwhile", async () => {
    const repo = makeRepository()
    repo.write("big", LARGE)
    const edit = ({ write }) => (write("big", `agent${LARGE}`), repo.write("big", `user${LARGE}`))
    const { value } = await repo.run(mergeOf("edit"), { edit })
    expect([value.rejected.length, repo.read("big").slice(0, 4)]).toEqual([1, "user"])
  })

  it("are in no edit if they are secrets, though an agent stages and changes them", async () => {
    const repo = makeRepository()
    repo.write(".env", "KEY=1")
    const edit = ({ write, git }) => (write(".env", "KEY=1\nMORE=2"), write("b.txt", ""), git("add", "--all"))
    const { value } = await repo.run(isolatedAgent("edit"), { edit })
    expect([value.edits.files, repo.git("log", "--all", "--oneline", "--", ".env")]).toEqual([["b.txt"], ""])
  })
})

it.each([
  [".env\n*.json", [".env", "app/.env", "local.json"]],
  ["\uFEFF.ENV\r\n# local.json\r\n!app/.env\r\n", [".env"]],
  ["vendor/", ["vendor/lib/keep.json", "vendor/other.txt"]],
  ["vendor/**/keep.json", ["vendor/lib/keep.json"]],
  ["**/keep.json", []],
  ["**/vendor/lib/*", ["vendor/lib/keep.json"]],
  ["# nothing", []],
])("a worktree gets the ignored files that a .worktreeinclude of %j names", async (patterns, expected) => {
  const ignore = ".env\nlocal.json\nlink.json\nvendor/\n"
  const repo = makeRepository({ ".gitignore": ignore, ".worktreeinclude": patterns, "app/a.json": "" })
  const ignored = [".env", "app/.env", "local.json", "vendor/lib/keep.json", "vendor/other.txt"]
  for (const path of ignored) repo.write(path, path)
  Fs.symlinkSync("local.json", repo.at("link.json"))
  const look = ({ has, read, write }) => {
    const found = [...ignored, "link.json"].filter(has).map(read)
    write(".env", "changed")
    return `[${found.join()}]`
  }
  const { value } = await repo.run(isolated("look", "look"), { look }, ONE_BY_ONE)
  expect(answers(value)).toEqual(Array(2).fill(`[${expected.join()}]`))
  expect([repo.read(".env"), repo.branches()]).toEqual([".env", []])
})

describe("a submodule", () => {
  const withSubmodules = () => {
    const repo = makeRepository()
    const add = (parent, name, path) =>
      parent.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", join(repo.root, name), path)
    const [inner, outer] = ["inner", "outer"].map((name) => {
      const origin = hands(join(repo.root, name))
      origin.write(`${name}.txt`, name)
      origin.write("gone.txt", "")
      initRepository(origin.folder)
      return origin
    })
    add(outer, "inner", "deep")
    outer.git("commit", "--quiet", "--message=Deep")
    add(repo, "outer", "libs/outer")
    add(repo, "inner", "unused")
    repo.git("commit", "--quiet", "--message=Submodules")
    repo.git("-c", "protocol.file.allow=always", "submodule", "update", "--quiet", "--init", "--recursive")
    repo.git("submodule", "deinit", "--quiet", "unused")
    for (const origin of [inner, outer]) origin.remove(".")
    return { repo, theirs: hands(repo.at("libs/outer")) }
  }
  const stateOf = (top) => {
    const { git, read } = hands(top.at("libs/outer"))
    return [git("log", "--format=%H"), git("status", "--short"), read("outer.txt"), read("deep/inner.txt")].join("|")
  }

  it("is filled from the user's clone as it is, with its own submodules, for every agent and for verify", async () => {
    const { repo, theirs } = withSubmodules()
    theirs.git("commit", "--quiet", "--allow-empty", "--message=Local only")
    theirs.write("outer.txt", "uncommitted")
    theirs.write("new.txt", "")
    theirs.remove("gone.txt")
    theirs.write("deep/inner.txt", "also uncommitted")
    const before = stateOf(repo)
    const seen = []
    const any = (top, prompt) => {
      seen.push(stateOf(top), Fs.readdirSync(top.at("unused")).length)
      top.write(`${prompt}.txt`, "")
    }
    const verify = ["grep", "-q", "also", "libs/outer/deep/inner.txt"]
    const workflow = Effect.andThen(isolated("b", "c"), merge({ verify }))
    const { value, status, said } = await repo.run(workflow, { any }, { ...ONE_BY_ONE, allow: ["Bash"] })
    expect([seen, stateOf(repo)]).toEqual([[before, 0, before, 0], before])
    expect([status, said, value.landed.flatMap(({ files }) => files)]).toEqual(["completed", [], ["b.txt", "c.txt"]])
  })

  it("has none of an earlier agent's changes, and follows the user's", async () => {
    const { repo, theirs } = withSubmodules()
    const before = stateOf(repo)
    const agents = {
      spoil: ({ write, git }) => (write("libs/outer/deep/inner.txt", "x"), void git("-C", "libs/outer", "branch", "b")),
      look: (top) => [stateOf(top), theirs.write("outer.txt", "newer")][0],
    }
    const { value } = await repo.run(isolated("spoil", "look", "look"), agents, ONE_BY_ONE)
    expect([answers(value).slice(1), theirs.git("branch", "--list", "b")]).toEqual([[before, stateOf(repo)], ""])
  })
})

it.skipIf(lacks("git-crypt", "/usr/bin", "install git-crypt"))(
  "a worktree has git-crypt's files in the clear, and its commits do not",
  async () => {
    const repo = makeRepository({ ".gitattributes": "vault/** filter=git-crypt diff=git-crypt\n" })
    repo.git("crypt", "init")
    repo.write("vault/a.txt", "old words")
    repo.git("add", "--all")
    repo.git("commit", "--quiet", "--message=Vault")
    const edit = ({ replace, write }) => (replace("vault/a.txt", "old", "new"), write("vault/b.txt", "more words"))
    const verify = ["grep", "-q", "new words", "vault/a.txt"]
    const { value } = await repo.run(mergeOf("edit", { verify }), { edit }, { allow: ["Bash"] })
    expect([repo.read("vault/a.txt"), repo.read("vault/b.txt")]).toEqual(["new words", "more words"])
    expect(repo.git("cat-file", "blob", `${value.landed[0].commit}:vault/b.txt`)).toContain("GITCRYPT")
  },
)

it.each([[["--cone", "app"]], [["--cone", "--sparse-index", "app"]], [["--no-cone", "/app/"]]])(
  "a sparse checkout of %j gives a sparse worktree, whose edits delete nothing outside it",
  async (flags) => {
    const repo = makeRepository({ "app/a.txt": LINES, "other/b.txt": "b", "other/c.txt": "c" })
    repo.git("sparse-checkout", "set", ...flags)
    repo.write("notes/todo.md", "todo")
    repo.write("notes/done.md", "done")
    const edit = ({ replace, write, remove, has }) => {
      expect(has("other/b.txt")).toBe(false)
      replace("app/a.txt", "one", "1")
      replace("notes/todo.md", "todo", "doing")
      remove("notes/done.md")
      write("other/new.txt", "new")
    }
    const verify = ["sh", "-c", "grep -q doing notes/todo.md && test -f other/new.txt -a ! -f notes/done.md"]
    const { value } = await repo.run(mergeOf("edit", { verify }), { edit }, { allow: ["Bash"] })
    expect(outcomeOf(value)).toEqual({ landed: ["edit"], rejected: {} })
    expect(value.landed[0].files).toEqual(["app/a.txt", "notes/done.md", "notes/todo.md", "other/new.txt"])
    expect(repo.git("status", "--short", "-uall")).toBe(" M app/a.txt\n?? notes/todo.md\n?? other/new.txt")
  },
)
