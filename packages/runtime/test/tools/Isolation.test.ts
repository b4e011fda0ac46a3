import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Fs from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { initRepository } from "../../../../test-support/Repository.ts"
import { scratchFolder, withWorktreeRules } from "../../src/git/repository/WorktreeRules.ts"
import { decide } from "../../src/permissions/Decide.ts"
import { madeRef } from "../../src/permissions/UsersBranches.ts"
import { findSandbox } from "../../src/tools/ShellSandbox.ts"
import { inRun } from "../backends/Make.ts"
import { makeProject } from "../permissions/Project.ts"
import { makeAgent } from "./Agent.ts"

/** An agent in a worktree, beside another agent's and one of the user's own. */
const isolated = (allow = ["Edit", "Bash"]) => {
  const project = makeProject({ ".gitignore": "node_modules\n", "node_modules/dep/index.js": "dep\n" })
  const repository = initRepository(project.folder)
  const { git } = repository
  const [own, sibling] = ["1", "2"].map((id) => join(scratchFolder("run", project.place), `convoke-${id}`))
  git("worktree", "add", "-qb", "convoke/run/1", own)
  git("worktree", "add", "-qb", "convoke/run/2", sibling)
  git("worktree", "add", "-qb", "second", "../second")
  git("branch", "feature")
  git("config", "user.name", "Agent")
  git("config", "user.email", "agent@example.com")
  Fs.symlinkSync(project.path("node_modules"), join(own, "node_modules"))
  Fs.symlinkSync(project.folder, join(own, "back"))
  const policy = withWorktreeRules({ allow, deny: [] }, "run", project.place, { link: ["node_modules"] })
  const limits = { policy, folder: own }
  const decision = (tool, input) => decide(project.asker(limits), tool, input)
  return { ...project, ...repository, project, main: project.folder, own, sibling, limits, decision }
}
const listOf = (text) => text.trim().split(/\s*\n\s*|\s+·\s+/)

describe("an isolated agent, with every rule in its favour", () => {
  it("edits no other checkout, and no rule would let it", () => {
    const { decision, main, sibling, root, own } = isolated()
    const files = [
      `${main}/a.txt`,
      "back/new.txt",
      `${sibling}/a.txt`,
      `${root}/second/a.txt`,
      `${own}/../../../journal.db`,
    ]
    for (const file_path of files)
      expect(decision("Write", { file_path }), file_path).toMatchObject({ allowed: false, allow: [] })
    for (const file_path of ["a.txt", "node_modules/.cache/x", `${root}/outside/x`])
      expect(decision("Write", { file_path }).allowed, file_path).toBe(true)
  })

  it("runs no command that reaches one, or what checkouts share", () => {
    const { decision, main, sibling } = isolated()
    const commands = listOf(`
      git -C ${main} checkout feature · cd ${main} && git commit -am x · cd back; npm test · git -C src -C ../back add .
      git --git-dir=${main}/.git reset · git --work-tree ${main} checkout . · git -c core.worktree=${main} restore .
      GIT_DIR=${main}/.git git reset · env GIT_WORK_TREE=${main} git restore . · export GIT_INDEX_FILE=x; git add .
      env -C ${main} git reset · cd "$OLDPWD" && git reset · git -C "$X" reset · sh -c 'cd back && git reset'
      echo > back/a.txt · sh -c 'echo >> ${main}/a.txt' · cp a.txt ${sibling}/ · sed -i s/a/b/ back/a.txt · rm -r back/src
      git branch -D feature · git branch -f feature · git branch -m feature x · git update-ref refs/heads/main HEAD
      git checkout feature · git checkout -B feature · git switch feature · git checkout - · git rebase HEAD feature
      git checkout -qBfeature · git switch -C feature · git switch --force-create=feature · git checkout feature -- · git switch @{-1}
      git branch -M feature · git branch -rd origin/x · git branch -D "$X" · git checkout -f feature
      git stash · git stash pop · git worktree remove ${sibling} · git worktree prune · git tag -d v1 · git gc --prune=now
      git config core.hooksPath x · git push . HEAD:feature · git push ${main} HEAD:feature · git fetch . HEAD:feature
      git symbolic-ref HEAD refs/heads/main · git co feature · git diff --output=back/a.txt · timeout 5 git stash`)
    const isRefused = (command) => /isolated/.test(decision("Bash", { command }).reason ?? "")
    expect(commands.filter((command) => !isRefused(command))).toEqual([])
  })

  it("may go on with a branch that an agent made, until the user moves it", () => {
    const { decision, git } = isolated()
    git("branch", "fix/x")
    git("update-ref", madeRef("run", "fix/x"), "fix/x")
    expect(decision("Bash", { command: "git switch fix/x" }).allowed).toBe(true)
    git("commit", "--allow-empty", "--message=Mine")
    git("branch", "--force", "fix/x")
    expect(decision("Bash", { command: "git switch fix/x" }).allowed).toBe(false)
  })

  it("gets no secret that only its worktree's HEAD holds", () => {
    const { decision, own, git } = isolated()
    Fs.writeFileSync(join(own, ".env"), "A=1\n")
    git("-C", own, "add", ".env")
    git("-C", own, "commit", "-m", "Uncommitted work")
    expect(decision("Read", { file_path: ".env" })).toMatchObject({ allow: ["Read(./.env)"] })
  })

  it("does its own work with git", () => {
    const { decision, main, root } = isolated()
    const commands = listOf(`
      git add -A && git commit -m "fix: $(date)" · git checkout -- a.txt · git checkout . · git checkout main -- a.txt
      git reset --hard · git rebase main · git merge feature · git branch -a · git stash list · git -C src status
      git -C ${main} log · git config user.name · git switch --detach main · git fetch origin · npm test > log.txt
      git clone ${main} ${root}/outside/copy · cd ${root}/outside && git init && git checkout -b x · git --version
      git checkout -b fix/x · git switch -c fix/x main · git checkout -B new main · git branch new main · git checkout HEAD~1
      git checkout convoke/run/2 · git branch -m better-name · git checkout -t origin/x`)
    expect(commands.filter((command) => !decision("Bash", { command }).allowed)).toEqual([])
  })

  it("is held by the sandbox where a command cannot be judged, and can still commit", async ({ skip }) => {
    const { project, limits, main, sibling, root, own, git, untouchable, files, read } = isolated(["Bash", "Edit"])
    const sandbox = await Effect.runPromise(Effect.result(findSandbox.pipe(inRun({ place: project.place }))))
    if (Result.isFailure(sandbox)) return skip(sandbox.failure.message)
    const confine = (argv, asker) => Effect.sync(() => sandbox.success.wrap(argv, asker))
    const { use, fail } = makeAgent(project, limits, undefined, { confine })
    const state = () => [untouchable(), files(), git("for-each-ref"), read(".git/config")]
    const before = state()
    for (const script of listOf(`
      touch ${main}/x · touch ${sibling}/x · touch ${root}/second/x · git -C ${main} checkout feature · git branch -D feature
      git config a.b c · echo x >> a.txt; git stash · git -C ${sibling} checkout --detach`)) {
      Fs.writeFileSync(join(own, "script"), script)
      await fail("Bash", { command: "bash ./script" })
    }
    expect(state()).toEqual(before)
    const command =
      "echo c > node_modules/cache && git commit -qam Mine && git revert --no-edit HEAD && git rebase -f main"
    expect(await use("Bash", { command })).not.toMatch(/error|fatal/)
    expect([read("node_modules/cache"), git("rev-list", "--count", "convoke/run/1")]).toEqual(["c\n", "3"])

    await use("Bash", { command: "git checkout -b mine" })
    await use("Bash", { command: "git commit --allow-empty -m More" })
    Fs.writeFileSync(join(own, "script"), "git branch -f feature HEAD")
    await fail("Bash", { command: "bash ./script" })
    expect(["mine", "feature"].map((branch) => git("rev-list", "--count", branch))).toEqual(["4", "1"])
  })
})
