import { agent, exec, isolatedAgent, merge } from "@convoke/core"
import { BackendError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { queueScratchOf, scratchFolder, withWorktreeRules } from "../../src/git/repository/WorktreeRules.ts"
import { releaseRun } from "../../src/git/stored/Release.ts"
import { leftEdits } from "../../src/git/stored/Unmerged.ts"
import { decide } from "../../src/permissions/Decide.ts"
import { hands, isolated, LINES, makeRepository } from "./Harness.ts"

const addsOwnFile = ({ write }, prompt) => write(`${prompt}.txt`, prompt)

describe("a worktree", () => {
  it("starts from the working tree as it is, and leaves the user's branch, index and stash alone", async () => {
    const repo = makeRepository({ "a.txt": "first", "gone.txt": "", ".gitignore": "*.log\n" })
    repo.git("switch", "--quiet", "--create", "feature")
    repo.write("ahead.txt", "committed")
    repo.write("forced.log", "tracked although ignored")
    repo.git("add", "--force", "--all")
    repo.git("commit", "--quiet", "--message=Ahead")
    repo.write("a.txt", "stashed")
    repo.git("stash")
    repo.write("a.txt", "staged")
    repo.git("add", "a.txt")
    repo.write("a.txt", "unstaged")
    repo.write("new file.txt", "untracked")
    repo.write("debug.log", "ignored")
    repo.remove("gone.txt")
    const before = [repo.untouchable(), repo.files()]

    const { value } = await repo.run(agent("look", { isolation: "worktree" }), {
      look: ({ git, read }) => [git("ls-files"), read("a.txt"), git("status", "--short")].join("|"),
    })
    expect(value).toBe(".gitignore\na.txt\nahead.txt\nforced.log\nnew file.txt|unstaged|")
    expect([repo.untouchable(), repo.files()]).toEqual(before)
  })

  it("sees a commit, an edit and a merge from earlier in the run, and records its base", async () => {
    const repo = makeRepository()
    const workflow = Effect.gen(function* () {
      yield* isolatedAgent("early")
      yield* agent("commit")
      const { edits } = yield* isolatedAgent("later")
      yield* agent("edit")
      yield* merge()
      return [edits.base, (yield* isolatedAgent("look")).answer]
    })
    const { value } = await repo.run(workflow, {
      any: addsOwnFile,
      commit: ({ write, git }) => void (write("b.txt", ""), git("add", "."), git("commit", "-m", "B")),
      // Of the same size, and likely in the same second.
      edit: ({ replace }) => replace("a.txt", "one", "ONE"),
      look: ({ git, read }) => `${git("ls-files")} ${read("a.txt").slice(0, 3)}`,
    })
    expect(value).toEqual([repo.git("rev-parse", "HEAD"), "a.txt\nb.txt\nearly.txt\nlater.txt ONE"])
  })

  it("is one agent's alone, and only edits leave anything behind", async () => {
    const repo = makeRepository()
    const { promise: allStarted, resolve } = Promise.withResolvers()
    const folders = new Set()
    const names = Array.from({ length: 16 }, (_, index) => `agent${index}`)
    const { status, unmerged } = await repo.run(isolated(...names), {
      any: async ({ folder, write }, prompt) => {
        if (folders.add(folder).size === 16) resolve()
        await allStarted
        if (prompt === "agent3") write("untracked.txt", "new")
      },
    })
    expect([status, unmerged, repo.branches()]).toEqual(["completed", ["agent3"], ["convoke/run1/4-agent3"]])
    expect(repo.git("diff", "--name-only", "HEAD", "convoke/run1/4-agent3")).toBe("untracked.txt")
    expect([repo.worktrees(), Fs.existsSync(scratchFolder("run1", repo.place))]).toEqual([0, false])
  })

  it("is used again, with nothing of the agent before", async () => {
    const repo = makeRepository({ "a.txt": LINES, ".gitignore": "build/\n" })
    const seen = []
    const any = ({ folder, git, write, remove }, prompt) => {
      seen.push([folder, git("status", "--short", "--ignored"), git("rev-parse", "HEAD")])
      write("build/out", "ignored")
      write(`${prompt}.txt`, "")
      remove("a.txt")
      git("commit", "--all", "--message=Mine")
      git("init", "--quiet", "build/nested")
    }
    const { value } = await repo.run(isolated("b", "c", "d"), { any }, { concurrency: 1 })
    expect(seen).toEqual(Array(3).fill([seen[0][0], "", repo.git("rev-parse", "HEAD")]))
    expect(value.map(({ success }) => success.edits.files)).toEqual(["b", "c", "d"].map((it) => ["a.txt", `${it}.txt`]))
  })

  it.each([
    ["lost its .git", ({ remove }) => remove(".git")],
    ["has a locked index", ({ git }) => Fs.writeFileSync(git("rev-parse", "--git-path", "index.lock"), "")],
    ["is gone", ({ remove }) => remove(".")],
  ])("is replaced if it %s", async (_, spoil) => {
    const repo = makeRepository()
    const look = ({ git }) => git("status", "--short", "--branch")
    const { value } = await repo.run(isolated("spoil", "look"), { spoil, look }, { concurrency: 1 })
    expect(value[1].success.answer).toBe("## convoke/run1/2-look")
    expect([repo.worktrees(), repo.branches()]).toEqual([0, []])
  })

  it("has its files back when a crashed agent is tried again", async () => {
    const repo = makeRepository()
    let tries = 0
    const { value } = await repo.run(isolatedAgent("try"), {
      try: ({ write }) => {
        write(`try${++tries}.txt`, "")
        return tries === 1 ? Effect.fail(new BackendError({ kind: "crashed", message: "died" })) : "done"
      },
    })
    expect(value.edits.files).toEqual(["try1.txt", "try2.txt"])
  })

  it("gets the config's links, copies and set-up, none of which become edits", async () => {
    const repo = makeRepository({ ".gitignore": "node_modules/\n.env\n", "lock.txt": "old\n" })
    repo.write("node_modules/lib/index.js", "library")
    repo.write(".env", "SECRET=1")
    const config = { link: ["node_modules/", "absent"], copy: [".env"], setup: ["sh", "-c", "echo new >>lock.txt"] }
    const use = ({ read, write, at }) => {
      const seen = [read("node_modules/lib/index.js"), read(".env"), read("lock.txt")].join()
      write(".env", "changed")
      write(".gitignore", "")
      return `${seen}${Fs.lstatSync(at("node_modules")).isSymbolicLink()}`
    }
    const { value } = await repo.run(isolated("use", "use"), { use }, { config, concurrency: 1 })
    for (const { success } of value) {
      expect([success.answer, success.edits.files]).toEqual(["library,SECRET=1,old\nnew\ntrue", [".gitignore"]])
    }
    expect([repo.read(".env"), repo.read("node_modules/lib/index.js")]).toEqual(["SECRET=1", "library"])
  })

  it.each([
    [{ setup: ["sh", "-c", "echo no network; exit 3"] }, /set-up.*exits with 3\. no network/],
    [{ link: ["../elsewhere"] }, /worktrees\.link names \.\.\/elsewhere, which is outside/],
  ])("fails the call before its agent starts, with the config %j", async (config, message) => {
    const repo = makeRepository()
    const { error, prompts } = await repo.run(isolatedAgent("a"), {}, { config })
    expect([error, prompts, repo.branches()]).toEqual([expect.stringMatching(message), [], []])
  })

  it("needs no identity, and runs none of the user's hooks or signing", async () => {
    const repo = makeRepository()
    for (const hook of ["post-checkout", "pre-commit", "reference-transaction", "post-index-change"]) {
      Fs.writeFileSync(repo.at(`.git/hooks/${hook}`), `#!/bin/sh\ntouch "${repo.root}/hooked"; exit 1`, { mode: 0o755 })
    }
    for (const setting of ["commit.gpgSign", "user.useConfigOnly", "core.splitIndex"])
      repo.git("config", setting, "true")
    const place = { env: { ...repo.place.env, GIT_INDEX_FILE: join(repo.root, "hooked"), GIT_DIR: repo.root } }
    const { status } = await repo.run(Effect.andThen(isolated("b"), merge()), { any: addsOwnFile }, { place })
    expect([status, repo.read("b.txt"), Fs.existsSync(join(repo.root, "hooked"))]).toEqual(["completed", "b", false])
  })

  it("takes in none of Convoke's own state, when that is inside the repository", async () => {
    const repo = makeRepository()
    repo.write("state/journal.db", "")
    const place = { env: { ...repo.place.env, CONVOKE_HOME: "state" } }
    const workflow = Effect.andThen(isolatedAgent("a"), isolatedAgent("a"))
    expect((await repo.run(workflow, { a: ({ git }) => git("ls-files") }, { place })).value.answer).toBe("a.txt")
  })

  it("works when the user is in a worktree of their own", async () => {
    const repo = makeRepository()
    const theirs = hands(join(repo.root, "theirs"))
    repo.git("worktree", "add", "--quiet", theirs.folder)
    await repo.run(Effect.andThen(isolated("b"), merge()), { any: addsOwnFile }, { place: { folder: theirs.folder } })
    expect([theirs.has("b.txt"), repo.has("b.txt"), repo.worktrees()]).toEqual([true, false, 1])
  })
})

describe("a folder that cannot have worktrees", () => {
  const oldGit = ({ root, place }) => {
    Fs.writeFileSync(join(root, "git"), "#!/bin/sh\necho git version 2.34.1", { mode: 0o755 })
    place.env.PATH = root
  }
  const midRebase = ({ git }) => expect(() => git("rebase", "--root", "--exec", "false")).toThrow()
  const ignored = ({ write, place, at }) => (
    write(".gitignore", "out\n"),
    write("out/a", ""),
    (place.folder = at("out"))
  )
  it.each([
    [/is not a git repository/, ({ remove }) => remove(".git")],
    [/has no commit/, ({ remove, git }) => (remove(".git"), git("init"))],
    [/in the middle of a rebase/, midRebase],
    [/ignores out/, ignored],
    [/need git 2\.38 or later, and .* is 2\.34/, oldGit],
    [/no git on the PATH/, ({ place, root }) => (place.env.PATH = root)],
  ])("fails the call and says %s", async (message, spoil) => {
    const repo = makeRepository()
    spoil(repo)
    const { error, prompts } = await repo.run(agent("a", { isolation: "worktree" }))
    expect([error, prompts]).toEqual([expect.stringMatching(message), []])
  })

  it("can be made a repository by an earlier call", async () => {
    const repo = makeRepository()
    repo.remove(".git")
    const init = exec(["sh", "-c", "git init && git -c user.name=a -c user.email=a@b commit --allow-empty -m a"])
    const workflow = Effect.ignore(isolatedAgent("a")).pipe(Effect.andThen(init), Effect.andThen(isolatedAgent("b")))
    expect((await repo.run(workflow, {}, { allow: ["Bash"] })).prompts).toEqual(["b"])
  })
})

describe("a branch of edits", () => {
  it.each([
    ["merged", ({ git }, branch) => git("merge", branch)],
    ["picked", ({ git }, branch) => git("cherry-pick", "--no-commit", branch)],
    ["copied and built on", ({ replace }) => (replace("a.txt", "one", "1"), replace("a.txt", "ten", "10"))],
    ["deleted", ({ git }, branch) => git("branch", "-D", branch)],
  ])("no longer waits once another agent has %s it, beside uncommitted work", async (_, take) => {
    const repo = makeRepository({ "a.txt": LINES, "b.txt": "" })
    repo.write("flow.js", "untracked")
    repo.write("b.txt", "uncommitted")
    const workflow = Effect.flatMap(agent("edit", { isolation: "worktree" }), (branch) => agent(branch))
    const { status, unmerged } = await repo.run(workflow, {
      edit: ({ replace, git }) => (replace("a.txt", "one", "1"), git("branch", "--show-current")),
      any: (user, branch) => void take(user, branch),
    })
    expect([status, unmerged]).toEqual(["completed", []])
    expect(repo.git("status", "--short", "b.txt", "flow.js")).toBe(" M b.txt\n?? flow.js")
  })

  it("is left to the user once they have checked it out, even if its call runs again", async () => {
    const repo = makeRepository()
    const { journal } = await repo.run(isolated("b"), { any: addsOwnFile })
    repo.git("switch", "convoke/run1/1-b")
    const before = repo.untouchable()
    await repo.run(isolated("b"), { b: ({ write }) => write("c.txt", "") }, { journal, rerun: ["b"] })
    expect([repo.untouchable(), repo.branches()]).toEqual([before, ["convoke/run1/1-b", "convoke/run1/1-b-again"]])
  })

  it("is taken up again if a kill left it where it started", async () => {
    const repo = makeRepository()
    repo.git("branch", "convoke/run1/1-b")
    await repo.run(Effect.andThen(isolated("b"), merge()), { any: addsOwnFile })
    expect([repo.has("b.txt"), repo.branches()]).toEqual([true, []])
  })

  it("is still listed after a resume that failed before it came to its call, unless that ran again", async () => {
    const repo = makeRepository()
    const { journal } = await repo.run(isolated("b", "c"), { any: addsOwnFile })
    const again = Effect.andThen(isolatedAgent("d", { label: "c" }), Effect.fail(new Error("A typo")))
    const { state } = await repo.run(again, { any: addsOwnFile }, { journal })
    const listed = (await repo.runHere(leftEdits("run1", state))).unmerged
    expect(listed.flatMap(({ files }) => files)).toEqual(["b.txt", "d.txt"])
  })

  it("holds its run back from gc, which then removes every ref", async () => {
    const repo = makeRepository()
    const { state, journal } = await repo.run(isolated("b"), { any: addsOwnFile })
    const release = (state) => repo.runHere(releaseRun("run1", state))
    expect(await release(state)).toBe(false)
    repo.git("gc", "--quiet", "--prune=now")
    expect((await repo.runHere(leftEdits("run1", state))).unmerged).toHaveLength(1)

    const resumed = await repo.run(Effect.andThen(isolated("b"), merge()), {}, { journal })
    expect([resumed.prompts, repo.read("b.txt"), await release(resumed.state)]).toEqual([[], "b", true])
    expect(repo.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main")
  })
})

it("has gc remove the index files that a killed owner kept for its queue", async () => {
  const repo = makeRepository()
  const { state } = await repo.run(Effect.succeed("done"))
  const left = hands(scratchFolder(queueScratchOf("run1"), repo.place))
  left.write("index", "")
  await repo.runHere(releaseRun("run1", state))
  expect(left.has(".")).toBe(false)
})

it("puts an agent that starts in a subfolder in that subfolder, under the same rules", async () => {
  const repo = makeRepository({ "app/a.txt": "", "app/secret/key": "", "top.txt": "", ".gitignore": "deps\n" })
  repo.write("app/deps/lib.js", "")
  const place = { ...repo.place, folder: repo.at("app") }
  const config = { link: ["app/deps"] }
  const rules = { allow: [], deny: [`Read(/${repo.at("app/secret")}/**)`, "Edit(./locked.txt)"] }
  const policy = withWorktreeRules(rules, "run1", place, config)
  const allowed = {}
  const any = ({ folder, write }) => {
    const ask = (tool, input) => decide({ policy, place, folder, readOnly: false }, tool, input).allowed
    for (const file_path of ["a.txt", "deps/lib.js", "secret/key", "../top.txt", repo.at("app/a.txt")])
      allowed[`Read ${file_path}`] = ask("Read", { file_path })
    for (const file_path of ["a.txt", "deps/lib.js", "locked.txt", "../.git", repo.at("app/a.txt")])
      allowed[`Edit ${file_path}`] = ask("Edit", { file_path })
    for (const command of ["git status", "git log -1", "git commit -m a"]) allowed[command] = ask("Bash", { command })
    write("b.txt", "")
  }
  const { value } = await repo.run(Effect.andThen(isolated("a"), merge()), { any }, { place, config })
  expect(Object.keys(allowed).filter((use) => allowed[use])).toEqual([
    "Read a.txt",
    "Read deps/lib.js",
    "Edit a.txt",
    "git status",
    "git log -1",
  ])
  expect([value.landed[0].files, repo.has("app/b.txt")]).toEqual([["app/b.txt"], true])
})

describe("a repository inside a worktree", () => {
  const COMMIT = ["-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Start"]

  it.each([
    ["with no commit", []],
    [
      "with a commit",
      [
        ["-C", "app", "add", "main.txt"],
        ["-C", "app", ...COMMIT],
      ],
    ],
    [
      "and stages",
      [
        ["-C", "app", "add", "main.txt"],
        ["-C", "app", ...COMMIT],
        ["add", "app"],
      ],
    ],
  ])("that an agent makes %s lands as plain files", async (_, commands) => {
    const repo = makeRepository()
    const scaffold = ({ git, write }) => {
      for (const folder of ["app", "app/inner"]) {
        write(`${folder}/main.txt`, folder)
        git("init", "-q", folder)
      }
      for (const command of commands) git(...command)
    }
    const { said } = await repo.run(Effect.andThen(isolated("scaffold"), merge()), { scaffold })
    expect([repo.read("app/main.txt"), repo.read("app/inner/main.txt")]).toEqual(["app", "app/inner"])
    expect([repo.has("app/.git"), said]).toEqual([false, []])
  })

  it("that is a submodule loses no write in silence, and passes none to the next agent", async () => {
    const repo = makeRepository()
    repo.write("lib/x.txt", "x")
    for (const command of [["init", "-q"], ["add", "."], COMMIT]) repo.git("-C", "lib", ...command)
    const seen = []
    const agents = {
      only: ({ write }) => write("lib/x.txt", "y"),
      both: ({ write }) => (write("lib/y.txt", "y"), write("b.txt", "b")),
      next: ({ has, read }) => void seen.push(read("lib/x.txt"), has("lib/y.txt")),
    }
    const calls = Effect.forEach(["only", "both", "next"], (name) => Effect.result(isolatedAgent(name)))
    const { state, problems, unmerged } = await repo.run(calls, agents)
    expect([state.status, unmerged, seen]).toEqual(["partial", ["both"], ["x", false]])
    expect(problems).toEqual(
      ["only", "both"].map((it) => expect.stringContaining(`"${it}" is not kept: lib is a submodule`)),
    )
  })
})

it("says so if all that an agent wrote is ignored, and nothing of what the config put there", async () => {
  const repo = makeRepository({ ".gitignore": "dist/\n.env\n" })
  repo.write(".env", "")
  const agents = { build: ({ write }) => write("dist/out.js", "") }
  const { said } = await repo.run(isolated("build", "idle"), agents, { config: { copy: [".env"] } })
  expect(said).toEqual(['Agent "build" wrote only files that git ignores, such as dist/. They are not kept.'])
})
