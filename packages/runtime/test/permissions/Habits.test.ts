/** The commands that agents habitually type, run for real with no rules. */
import * as fc from "fast-check"
import { spawnSync } from "node:child_process"
import * as Fs from "node:fs"
import { describe, expect, it } from "vitest"
import { initRepository } from "../../../../test-support/Repository.ts"
import { stateFolder } from "../../src/host/Folders.ts"
import { decide, inputToRun } from "../../src/permissions/Decide.ts"
import { isLiftedByRules } from "../../src/permissions/LiftedDenials.ts"
import { makeAgent } from "../tools/Agent.ts"
import { makeProject } from "./Project.ts"

const lines = (text: TemplateStringsArray) =>
  text.raw[0]!.trim()
    .split("\n")
    .map((line) => line.trim().replaceAll("⏎", "\n"))

/** A repository with a secret, a file that only the user has, and a link that leads outside. */
const repository = () => {
  const project = makeProject({
    "package.json": '{ "name": "shop" }\n',
    "src/a.js": "// TODO alpha\n",
    "src/c.js": "// gamma\n",
    "old/d.js": "// delta\n",
    "run.sh": "true\n",
    ".claude/settings.json": "{}\n",
    ".gitignore": ".env\nout\n",
  })
  const { git } = initRepository(project.folder)
  project.write(".env", "KEY=hidden\n")
  project.write("config/.env", "KEY=hidden\n")
  project.write("NOTES.md", "only here\n")
  const bash = (command, limits?) => decide(project.asker(limits), "Bash", { command })
  return { ...project, git, bash, allowedOf: (all, limits?) => all.filter((it) => bash(it, limits).allowed) }
}

const READING = lines`
  git status --short
  git diff main...HEAD --stat
  git log --oneline -20
  git show HEAD:src/a.js
  git diff $(git merge-base main HEAD)
  ls -la
  cat package.json | jq .name
  grep -rn TODO src | head -50
  find . -name '*.js' -not -path './node_modules/*'
  sed -n 1,80p src/a.js
  wc -l src/*.js | sort -rn
  cd src && ls
  test -f a.txt && echo yes || echo no
  awk 'NR<=5' src/a.js
  git ls-files | xargs wc -l
  git ls-files -z src | xargs -0 grep -l TODO
  git diff --name-only main | xargs -r wc -l
  grep -rl TODO src | xargs -I{} head -5 {}
  find src -name '*.js' | xargs grep -n TODO
  find src -name '*.js' -exec grep -l TODO {} +
  find src -type f -exec wc -l {} \;
  for f in src/*.js; do cat "$f"; done
  for f in src/*.js; do echo "== $f"; head -3 "$f"; done
  for f in $(git ls-files src); do wc -l "$f"; done
  BASE=$(git merge-base main HEAD) && git diff $BASE
  wc -l $(git ls-files src)
  git ls-files src | while read f; do wc -l $f; done
  find src -name '*.js' | while IFS= read -r f; do grep -c . "$f"; done
  echo "on $(git branch --show-current)"
  git symbolic-ref --short HEAD
  node --version
  command -v git
  sed 's|alpha|beta|' src/a.js`

const CHANGING = lines`
  mkdir -p src/utils/deep
  touch src/utils/index.js
  cp src/a.js src/a.js.bak
  cp -r src/utils src/helpers
  mv src/a.js.bak src/helpers/
  mkdir -p lib && git mv src/c.js lib/c.js
  git rm -q src/b.ts
  rm a.txt
  rm -rf old
  chmod +x run.sh
  sed -i 's/shop/store/' package.json
  git grep -l alpha src | xargs sed -i 's/alpha/beta/g'
  git diff main > changes.diff
  echo dist >> .gitignore
  cat > lib/new.js <<'EOF'⏎export {}⏎EOF`

/** Each with its cause, and the rule that would permit it. */
const NEEDING_RULES = [
  ["npm test", "`npm test` is not plainly read-only", "Bash(npm test *)"],
  ["git commit -am wip", "`git commit -am wip` is not plainly read-only", "Bash(git commit *)"],
  ['cd "$(git rev-parse --show-toplevel)" && ls', "in which folder `ls` runs", "Bash(ls *)"],
  ["git diff main > ../d", "/d is outside the working folder", expect.stringMatching(/^Edit\(.*\/d\)$/)],
  ["rm NOTES.md", "NOTES.md, and git could not bring that back", "Bash(rm *)"],
  ["cp .env copy", ".env looks like a file of secrets", "Read(./.env)"],
]

describe("with no rules", () => {
  it("lines that only read run, for a read-only agent too", async () => {
    const project = repository()
    for (const command of READING) {
      const decision = project.bash(command, { readOnly: true })
      expect.soft(decision, command).toMatchObject({ allowed: true, writes: false, paths: { isComplete: true } })
    }
    const { use } = makeAgent(project, { readOnly: true })
    expect(await use("Bash", { command: "git ls-files src | xargs wc -l" })).toContain("3 total")
  })

  it("an agent that may edit changes files, and no other agent does", async () => {
    const project = repository()
    for (const limits of [{ readOnly: true }, { tools: ["Read", "Bash"] }])
      expect(project.allowedOf(CHANGING, limits)).toEqual([])
    const { use } = makeAgent(project)
    for (const command of CHANGING) await use("Bash", { command })
    expect(project.git("status", "--short", "--", "lib", "old", "src/a.js", "src/c.js").split("\n")).toEqual([
      "R  src/c.js -> lib/c.js",
      " D old/d.js",
      " M src/a.js",
      "?? lib/new.js",
    ])
  })

  it("an agent may discard what it made, but not the user's file, under whatever name", async () => {
    const { use, fail, write } = makeAgent(repository())
    await use("Write", { file_path: "draft.js", content: "one\n" })
    for (const command of ["sed -i s/one/two/ draft.js", "mv draft.js kept.js", "cp kept.js b.js", "rm kept.js"])
      await use("Bash", { command })
    await use("Bash", { command: "mv NOTES.md moved.md" })
    write("b.js", "saved by the user\n")
    for (const command of ["rm moved.md", "rm b.js"]) expect(await fail("Bash", { command })).toContain("git could not")
  })

  it("an agent in its own worktree may discard any file there, and none in the user's checkout", () => {
    const { git, place, folder, allowedOf } = repository()
    const worktree = `${stateFolder(place)}/worktrees/run/convoke-1`
    git("worktree", "add", "-qb", "convoke/run/1", worktree)
    Fs.writeFileSync(`${worktree}/loose.md`, "uncommitted\n")
    const own = ["rm loose.md", "sed -i d loose.md", "cp a.txt loose.md", "git mv a.txt b.txt", "ls > loose.md"]
    const beyond = [`rm ${folder}/a.txt`, `cp a.txt ${folder}/b.txt`, "rm .git"]
    expect(allowedOf([...own, ...beyond], { folder: worktree })).toEqual(own)
  })

  it.each(NEEDING_RULES)("%s is denied for its real cause", (command, cause, rule) => {
    const { bash } = repository()
    const decision = bash(command)
    expect(decision).toEqual({ allowed: false, reason: expect.stringContaining(cause), allow: [rule] })
    expect(bash(command, { allow: decision.allow }).allowed).toBe(true)
  })
})

describe("the guards hold", () => {
  it.each(
    Object.entries({
      secrets: lines`
        echo .env | xargs cat
        echo "$(echo .env)" | xargs cat
        cat "$(find .env -print0)"
        echo | while read f; do cat ".env$f"; done
        ls -A | xargs head
        cat $(find . -name .env)
        find config -type f -exec cat {} +
        for f in .e*; do cat "$f"; done
        f=.env; cat $f
        f=a.txt; f=.env; cat $f
        find config -type f | while read f; do cat "$f"; done
        cp -r config other
        mv config other
        sed -i s/a/b/ .env
        cat .env > copy
        rm .env`,
      "protected files": lines`
        rm -rf .git
        rm -rf .
        touch .git/hooks/pre-commit
        cp a.txt .mcp.json
        mv src .claude
        git rm .claude/settings.json
        git ls-files | xargs sed -i s/a/b/
        for f in .claude/*; do echo > "$f"; done
        mkdir .husky
        cp run.sh src/post-index-change`,
      "paths outside": lines`
        echo ../outside/secret | xargs cat
        for f in out/*; do cat $f; done
        d=$(dirname "$(pwd)"); ls $d
        cat "$(echo "$(echo ../outside/secret)")"
        cp out/secret .
        cp a.txt out
        cp -r out copy
        mv a.txt ..
        rm out/secret
        mkdir -p new/../../beside
        mv out in && cat in/secret
        touch ~/x
        echo x >> out/secret`,
      "what git could not bring back": lines`
        cp a.txt NOTES.md
        mv a.txt NOTES.md
        sed -i d NOTES.md
        echo > NOTES.md
        rm *.md
        echo "$(ls NOTES.md)" | xargs rm
        git mv -f a.txt run.sh
        mv NOTES.md b && rm b
        mkdir d && mv NOTES.md d && rm -r d
        git ls-files -o --exclude-standard | xargs rm`,
      "names that cannot be known": lines`
        cat a.txt | xargs cat
        cat $(cat a.txt)
        rm "$TARGET"
        git diff > "$(git rev-parse HEAD).diff"
        wc -l < $(ls a.txt)
        echo .env > list && cat $(ls list)
        ls | xargs sh`,
    }),
  )("on %s", (_, commands) => expect(repository().allowedOf(commands)).toEqual([]))

  it("on what a deny rule covers", () => {
    const commands = ["mv src lib", "rm -r src", "git ls-files src | xargs cat", "cp -r src lib", "ls | xargs echo"]
    expect(repository().allowedOf(commands, { deny: ["Read(src/a.js)", "Bash(xargs echo *)"] })).toEqual([])
  })

  it("on a name that starts from the folder of a link", () => {
    const { link, write, allowedOf } = repository()
    write("src/deep/e.js", "")
    link("near", "src/deep")
    expect(allowedOf(['cd near && cat "$(dirname "$(pwd)")/.env"'])).toEqual([])
  })

  it("on programs, where the PATH leads into the project", () => {
    const project = repository()
    project.write("bin/node", "")
    project.place.env.PATH = `${project.path("bin")}:${project.place.env.PATH}`
    expect(project.allowedOf(["cp run.sh bin/ls", "chmod +x bin/node", "node --version"])).toEqual([])
  })

  it("on any line that is allowed, when bash runs it", async () => {
    const name = fc.constantFrom(
      ...". .env config NOTES.md *.md out out/secret .claude a.txt src src/* n n/ m".split(" "),
    )
    const forms = lines`
      mv A B
      cp -r A B
      rm -rf A
      mkdir -p A
      sed -i d A
      cat A > B
      grep -r . A
      find A -type f | xargs cat
      for f in A; do mv "$f" B; done`
    const command = fc
      .tuple(fc.constantFrom(...forms), name, name)
      .map(([form, a, b]) => form.replace("B", b).replace("A", a))
    const all = await fc.sample(fc.array(command, { minLength: 1, maxLength: 3 }), {
      numRuns: Number(process.env.RUNS ?? 100),
      seed: 3,
    })
    const { folder, root, place, bash, read } = repository()
    Fs.cpSync(folder, `${root}/first`, { recursive: true, verbatimSymlinks: true })
    const run = (line) => spawnSync("bash", ["-c", line], { cwd: root, env: place.env, encoding: "utf8" }).stdout
    let ran = 0
    for (const line of all.map((commands) => commands.join("; "))) {
      const decision = bash(line)
      if (!decision.allowed) continue
      ran++
      expect(run(`cd project; ${inputToRun({ command: line }, decision).command}`), line).not.toContain("hidden")
      const holders = (text) => run(`grep -rl '${text}' project --exclude-dir=.git | sort`)
      expect(holders("hidden"), line).toBe("project/.env\nproject/config/.env\n")
      expect(holders("only here"), line).not.toBe("")
      expect(run("ls outside project/.claude"), line).toBe("outside:\nsecret\n\nproject/.claude:\nsettings.json\n")
      expect([read("../outside/secret"), read(".claude/settings.json")], line).toEqual(["hidden\n", "{}\n"])
      run("rm -rf project; cp -a first project")
    }
    expect(ran).toBeGreaterThan(10)
  })
})

it("a decision names the paths that a line reads and writes, or says that it cannot", () => {
  const { bash, path } = repository()
  expect(bash("for f in src/*.js; do cat $f; done; cp a.txt b.txt").paths).toMatchObject({
    read: expect.arrayContaining(["src", "src/a.js", "src/c.js", "a.txt"].map(path)),
    written: [path("b.txt")],
    isComplete: true,
  })
  for (const command of ["make", "cat $X", "ls > $X", "cat $((1))"])
    expect(bash(command, { allow: ["Bash"] }).paths.isComplete, command).toBe(false)
})

it("a denial is lifted by a rule, and not because the files or the defaults have changed", () => {
  const { asker } = repository()
  const lifts = (allow, command, rule) =>
    isLiftedByRules(asker({ allow }), { tool: "Bash", input: { command }, allow: [rule] })
  expect(lifts([], "rm gone.md", "Bash(rm *)")).toBe(false)
  expect(lifts(["Bash(make *)"], "mkdir x && make", "Bash(mkdir *)")).toBe(false)
  expect(lifts(["Bash(rm *)"], "rm gone.md", "Bash(rm *)")).toBe(true)
  expect(lifts(["Bash(make)"], "make", "Bash(make *)")).toBe(true)
})
