import { agent, isolatedAgent, merge, mergeEdits } from "@convoke/core"
import { agentError } from "@convoke/core/testing"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Fs from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { gitIn } from "../../../../test-support/Repository.ts"
import { releaseRun } from "../../src/git/stored/Release.ts"
import { authoredPaths } from "../../src/permissions/Authored.ts"
import { decide } from "../../src/permissions/Decide.ts"
import { isolated, LINES, makeRepository } from "./Harness.ts"

const IGNORES = { "a.txt": LINES, ".gitignore": "lib/\ndist/\n*.log\n.env\nnode_modules/\n" }
const tried = (options = {}) => Effect.andThen(Effect.ignore(isolatedAgent("half", options)), merge())

describe("an agent that edits and gives no answer", () => {
  it.each([
    ["misses its schema", { schema: Schema.Struct({ count: Schema.Finite }) }, () => ({ count: "many" })],
    ["runs out of turns", {}, () => agentError("no turns left", "turns")],
    ["meets a spent quota", {}, () => agentError("spent", "quota")],
  ])("has its edits kept apart if it %s", async (_, options, end) => {
    const repo = makeRepository(IGNORES)
    const half = ({ replace, author }) => (replace("a.txt", "one", "1"), author("lib/new.js", "new"), end())
    const before = repo.files()
    const { left, state } = await repo.run(tried(options), { half })
    const branch = "convoke/run1/unfinished/1-half"
    expect(left).toMatchObject({ unmerged: [], unfinished: [{ call: 1, branch, files: ["a.txt", "lib/new.js"] }] })
    expect([repo.files(), repo.branches(), repo.worktrees()]).toEqual([before, [branch], 0])
    expect(left.unfinished).toMatchObject(state.calls.get(1).unfinished)

    expect(await repo.runHere(releaseRun("run1", state))).toBe(false)
    repo.git("gc", "--quiet", "--prune=now")
    await repo.run(mergeEdits(left.unfinished, undefined), {}, { run: "run2" })
    expect([repo.read("lib/new.js"), repo.branches()]).toEqual(["new", []])
    expect(await repo.runHere(releaseRun("run1", state))).toBe(true)
  })

  it("goes on in its worktree after a stall or a crash, even in the middle of a git command", async () => {
    const repo = makeRepository()
    let tries = 0
    const half = ({ write, git }) => {
      write(`try${++tries}.txt`, "made")
      if (tries === 1) Fs.writeFileSync(git("rev-parse", "--git-path", "index.lock"), "")
      return [Effect.never, agentError("died", "crashed"), "done"][tries - 1]
    }
    const { left } = await repo.run(tried({ stallMs: 200 }), { half })
    expect([left.unfinished, ...[1, 2, 3].map((n) => repo.read(`try${n}.txt`))]).toEqual([[], "made", "made", "made"])
  })

  it("has its edits land only on the branch that they were made on", async () => {
    const repo = makeRepository()
    const { left } = await repo.run(tried(), { half: ({ write }) => (write("b.txt", ""), agentError("failed")) })
    repo.git("switch", "--quiet", "--create", "other")
    const { value } = await repo.run(mergeEdits(left.unfinished, undefined), {}, { run: "run2" })
    expect([repo.has("b.txt"), value.rejected[0].reason]).toEqual([false, expect.stringContaining("the branch main")])
  })

  it("has its edits kept if it loses a race", async () => {
    const repo = makeRepository()
    const { promise, resolve } = Promise.withResolvers()
    const { left, status } = await repo.run(Effect.race(isolatedAgent("slow"), isolatedAgent("fast")), {
      slow: ({ write }) => (write("slow.txt", ""), resolve(), Effect.never),
      fast: () => promise,
    })
    expect([status, left.unfinished]).toMatchObject(["completed", [{ label: "slow", files: ["slow.txt"] }]])
  })

  it("has its folder kept if git cannot commit it", async () => {
    const repo = makeRepository()
    const half = ({ write, git }) => {
      write("work.txt", "work")
      Fs.writeFileSync(git("rev-parse", "--git-path", "index"), "damaged")
      return agentError("failed")
    }
    const { said } = await repo.run(tried(), { half })
    expect(Fs.readFileSync(join(/left in (.*?)\. /.exec(said[0])[1], "work.txt"), "utf8")).toBe("work")
  })
})

describe("a file on an ignored path", () => {
  it("lands if the agent wrote it, and later agents see it, while build output stays out", async () => {
    const repo = makeRepository(IGNORES)
    const edit = ({ author, write, remove }) => {
      for (const path of ["src/lib/helper.js", "src/main.js", "lib/gone.js"]) author(path, path)
      for (const path of ["dist/out.js", "src/lib/built.js"]) write(path, "")
      remove("lib/gone.js")
    }
    const workflow = Effect.andThen(isolated("edit"), merge()).pipe(Effect.andThen(isolatedAgent("look")))
    const { value, status, said } = await repo.run(workflow, { edit, look: ({ git }) => git("ls-files", "src", "lib") })
    expect([status, value.answer]).toEqual(["completed", "src/lib/helper.js\nsrc/main.js"])
    expect([repo.has("src/lib/helper.js"), repo.has("src/lib/built.js"), repo.has("dist")]).toEqual([
      true,
      false,
      false,
    ])
    expect(said).toEqual([expect.stringMatching(/src\/lib\/helper\.js.*git add -f/)])
  })

  it("never replaces the user's own file there", async () => {
    const repo = makeRepository(IGNORES)
    repo.write(".env", "MINE=1\n")
    const { status } = await repo.run(tried(), { half: ({ author }) => author(".env", "THEIRS=1\n") })
    expect([status, repo.read(".env")]).toEqual(["partial", "MINE=1\n"])
  })

  it.each([".env", "node_modules/dep/index.js"])(
    "makes the run partial, on a resume too, if it is %s",
    async (path) => {
      const repo = makeRepository(IGNORES)
      for (const file of [".env", "node_modules/dep/index.js"]) repo.write(file, "old")
      const config = { copy: [".env"], link: ["node_modules"] }
      const half = ({ author }) => (author(path, "changed"), author("b.txt", ""))
      const first = await repo.run(tried(), { half }, { config })
      const second = await repo.run(tried(), {}, { config, journal: first.journal })
      for (const { status, problems, value } of [first, second]) {
        expect([status, value.landed[0].files]).toEqual(["partial", ["b.txt"]])
        expect(problems).toEqual([expect.stringContaining(`${path.split("/")[0]} is linked or copied`)])
      }
    },
  )

  it.each([
    ["cat > lib/a.js <<'END'\ntext\nEND", true],
    ["mkdir -p lib && echo text > lib/a.js && npm test", true],
    ["cp a.js lib/a.js", true],
    ["mv a.js lib/", true],
    ["npm run build > lib/a.js", false],
    ["npm test | tee lib/a.js; cat lib/a.js", false],
  ])("from the command %j is the agent's own: %s", (command, isOwn) => {
    const { place, folder, write, at } = makeRepository({ "a.js": "" })
    write("lib/other.js", "")
    const input = { command }
    const { paths } = decide({ policy: { allow: ["Bash"], deny: [] }, place, folder, readOnly: false }, "Bash", input)
    expect(authoredPaths("Bash", input, paths).includes(at("lib/a.js"))).toBe(isOwn)
  })
})

describe("git push --all", () => {
  const SECRET = `${LINES}the launch is on Monday\n`
  const withNotes = () => {
    const repo = makeRepository()
    repo.write("NOTES.md", SECRET)
    repo.replace("a.txt", "one", "uncommitted")
    const published = () => {
      const remote = Fs.mkdtempSync(join(repo.root, "remote"))
      gitIn(remote)("init", "--quiet", "--bare")
      repo.git("push", "--quiet", "--all", remote)
      return gitIn(remote)("cat-file", "--batch", "--batch-all-objects")
    }
    return { ...repo, published }
  }

  it.each([
    ["edits uncommitted lines", ({ replace }) => replace("a.txt", "uncommitted", "edited")],
    ["edits an untracked file", ({ replace }) => replace("NOTES.md", "one", "1")],
    ["copies one", ({ write, read }) => write("copy.md", read("NOTES.md"))],
    [
      "renames and edits one",
      ({ write, read, remove }) => (write("new.md", `${read("NOTES.md")}.`), remove("NOTES.md")),
    ],
    ["commits", ({ write, git }) => (write("b.txt", "b"), git("add", "."), git("commit", "-m", "Mine"))],
  ])("publishes no untracked file before, or after, an agent %s", async (_, edit) => {
    const repo = withNotes()
    const seen = []
    const any = (worktree, prompt) => {
      if (prompt === "done") seen.push(repo.published())
      edit(worktree)
      return prompt === "done" ? "done" : agentError("failed")
    }
    const { left } = await repo.run(isolated("done", "failed"), { any }, { concurrency: 1 })
    expect([left.unmerged.length, left.unfinished.length, repo.git("replace")]).toEqual([1, 1, ""])
    for (const text of [...seen, repo.published()]) expect(text).not.toMatch(/Monday|NOTES/)
  })

  it.each([false, true])("publishes no large file that an agent edits (the user did too: %s)", async (userToo) => {
    const repo = withNotes()
    repo.write("big.csv", "Monday\n".repeat(200_000))
    const edit = ({ replace }) => (
      replace("big.csv", "Monday", "Friday"),
      userToo ? repo.write("big.csv", "") : undefined
    )
    const { left } = await repo.run(isolated("edit"), { edit })
    expect([left.unmerged[0].offBranch, repo.published().includes("Monday")]).toEqual([["big.csv"], false])
  })

  it.each([".env", "big.csv"])("publishes no copy of %s under a new name", async (path) => {
    const repo = makeRepository()
    repo.write(path, "Monday\n".repeat(path === ".env" ? 1 : 200_000))
    const edit = ({ read, write }) => (write("copy.txt", read(path)), write("b.txt", "b"))
    const { left } = await repo.run(isolated("edit"), { edit })
    expect([left.unmerged[0].offBranch, repo.git("log", "--branches", "--patch").includes("Monday")]).toEqual([
      ["copy.txt"],
      false,
    ])
  })

  it.each(["done", agentError("failed")])("publishes none from a branch that an agent makes itself", async (end) => {
    const repo = withNotes()
    const edit = ({ write, git }) => {
      git("checkout", "--quiet", "-b", "fix/b")
      write("b.txt", "b")
      git("add", ".")
      git("commit", "--message=Add b")
      return end
    }
    await repo.run(isolated("edit"), { edit })
    expect(repo.published()).not.toMatch(/Monday|NOTES|uncommitted/)
    repo.git("merge", "fix/b")
    expect([repo.read("b.txt"), repo.git("log", "--format=%s", "HEAD^..").trim()]).toEqual(["b", "Add b"])
  })

  it("publishes none from an agent that starts from another's commit", async () => {
    const repo = withNotes()
    const workflow = Effect.flatMap(isolatedAgent("b"), ({ edits }) =>
      agent("c", { isolation: { from: edits.commit } }),
    )
    await repo.run(workflow, { any: ({ write }, prompt) => write(`${prompt}.txt`, prompt) })
    expect(repo.published()).not.toMatch(/Monday|NOTES/)
    repo.git("merge", "convoke/run1/2-c")
    expect([repo.read("b.txt"), repo.read("c.txt")]).toEqual(["b", "c"])
  })

  it("leaves an edit of an untracked file waiting, once the rest of its branch is merged", async () => {
    const repo = withNotes()
    const edit = ({ replace, write }) => (replace("NOTES.md", "one", "1"), write("b.txt", "b"))
    const { journal } = await repo.run(isolated("edit"), { edit })
    repo.git("merge", "convoke/run1/1-edit")
    const { left } = await repo.run(isolated("edit"), {}, { journal })
    expect([repo.read("b.txt"), left.unmerged]).toMatchObject(["b", [{ offBranch: ["NOTES.md"] }]])
    await repo.run(mergeEdits(left.unmerged, undefined), {}, { run: "run2" })
    expect(repo.read("NOTES.md")).toBe(SECRET.replace("one", "1"))
  })

  it("has a branch that can be picked once the work that it needs is committed", async () => {
    const repo = withNotes()
    await repo.run(isolated("edit"), { edit: ({ replace }) => replace("a.txt", "uncommitted", "edited") })
    repo.git("commit", "--all", "--message=Mine")
    repo.git("cherry-pick", "convoke/run1/1-edit")
    expect(repo.read("a.txt")).toBe(LINES.replace("one", "edited"))
  })
})

describe("an agent that moves its HEAD", () => {
  it.each(["checkout --quiet -b fix main", "reset --hard main", "reset --soft main"])(
    "with git %s undoes none of the user's work",
    async (command) => {
      const repo = makeRepository()
      repo.write("NOTES.md", "untracked")
      repo.replace("a.txt", "one", "uncommitted")
      const before = repo.files()
      const edit = ({ git, replace }) => (git(...command.split(" ")), replace("a.txt", "ten", "10"))
      await repo.run(Effect.andThen(isolated("edit"), merge()), { edit })
      expect(repo.files()).toEqual({ ...before, "a.txt": before["a.txt"].replace("ten", "10") })
    },
  )
})

it("a tracked secret's uncommitted edits are in the worktree, and in no commit", async () => {
  const repo = makeRepository({ "a.txt": LINES, ".npmrc": "save-exact=true\n" })
  repo.write(".npmrc", "token=hunter2\n")
  repo.write("staged.pem", "hunter2")
  repo.git("add", "staged.pem")
  const seen = []
  const any = ({ read, git, write }, prompt) => {
    seen.push([read(".npmrc"), read("staged.pem"), git("log", "--all", "--patch").includes("hunter2")])
    write(`${prompt}.txt`, "")
  }
  const { status } = await repo.run(Effect.andThen(isolated("b", "c"), merge()), { any }, { concurrency: 1 })
  expect(seen).toEqual(Array(2).fill(["token=hunter2\n", "hunter2", false]))
  expect([status, repo.read(".npmrc"), repo.has("c.txt")]).toEqual(["completed", "token=hunter2\n", true])
})

it("a provider's key in a label is in no branch name or commit message", async () => {
  const repo = makeRepository()
  const key = "sk-madeup0123456789abcdef"
  const place = { env: { ...repo.place.env, OPENAI_API_KEY: key } }
  await repo.run(isolatedAgent("edit", { label: key }), { edit: ({ write }) => write("b.txt", "") }, { place })
  expect(repo.branches()).toEqual(["convoke/run1/1-env-openai-api-key"])
  expect(repo.git("log", "--all")).not.toContain("madeup")
})

it("verify is the user's command, which may use git as no isolated agent can", async () => {
  const repo = makeRepository()
  const workflow = Effect.andThen(
    isolated("edit"),
    merge({ verify: ["sh", "-c", "git stash list && git worktree prune"] }),
  )
  const { status } = await repo.run(workflow, { edit: ({ write }) => write("b.txt", "") }, { allow: ["Bash"] })
  expect([status, repo.has("b.txt")]).toEqual(["completed", true])
})
