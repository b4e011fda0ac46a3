import { describe, expect, it } from "vitest"
import { decide, decideCommand, onlyReads } from "../../src/permissions/Decide.ts"
import { checkRule } from "../../src/permissions/rules/Rule.ts"
import { type Limits, makeProject } from "./Project.ts"

const lines = (text: TemplateStringsArray) =>
  text.raw[0]!.trim()
    .split("\n")
    .map((line) => line.trim().replaceAll("\\`", "`").replaceAll("\\$", "$").replaceAll("⏎", "\n"))

const judge = (limits: Limits = {}, project = makeProject()) => {
  const bash = (command: string) => decide(project.asker(limits), "Bash", { command })
  return {
    bash,
    allows: (commands: Array<string>) => expect(commands.filter((command) => !bash(command).allowed)).toEqual([]),
    denies: (commands: Array<string>) => expect(commands.filter((command) => bash(command).allowed)).toEqual([]),
  }
}

const EVERYDAY = lines`
  git diff main...HEAD | head -100
  ls -la src 2>/dev/null
  cat a.txt && wc -l src/b.ts
  grep -rn x . --include='*.ts'
  grep -rn "/api/" src --include=*.{ts,tsx} | cut -d/ -f2 | sort | uniq -c | sort -rn
  sed -n 1,80p a.txt
  sed -n '/^class/,/^}/p;$p' a.txt | sed 's/[a-z]*/x/g'
  awk -F: 'NR>=10 && NR<=20 {print $1}' a.txt
  jq -r '.env.name' a.txt
  rg -n -g '!dist' -t ts 'a|b' src
  find . -type f \( -name '*.ts' -o -name "*.js" \) -not -path './node_modules/*' | head -n 20
  cd src && cat ../a.txt
  (cd src; ls); cat a.txt
  git --no-pager log --oneline -n 20 --since="2 weeks ago" -- src
  git -C src status --short; git branch -a; git stash list; git show HEAD~1:src/b.ts
  git diff $(git merge-base main HEAD)..HEAD --stat
  wc -l src/*.ts src/{b,c}.ts
  [ -f a.txt ] && echo yes || echo "no $?"
  if test -d src; then ls src; fi 2>&1
  LC_ALL=C timeout 5 sort < a.txt
  diff -u /dev/null a.txt
  cat <<'EOF'⏎$(rm x)⏎EOF
  ls # ; rm x`

const WRITING = lines`
  touch x
  ls; touch x
  ls && touch x
  ls | tee x
  ls & touch x
  ls⏎touch x
  (touch x)
  { touch x; }
  echo $(touch x)
  echo "\`touch x\`"
  cat <(touch x)
  cat <<EOF⏎$(touch x)⏎EOF
  echo x > x
  ls >& x
  { ls; } >> x
  > x
  cat <> x
  ls() { touch x; }; ls
  PATH=. ls
  PATH=.; ls
  for PATH in .; do ls; done
  GIT_EXTERNAL_DIFF=x git diff
  ./ls
  env touch x
  timeout 5 touch x
  ls | xargs touch
  find . -exec touch x \;
  find . -delete
  find . -fprint x
  x=-delete; find . $x
  rg --pre ./x y
  rg --context-separator -- --pre=x y
  sort -o x a.txt
  sort -ro x a.txt
  sort --outp=x a.txt
  uniq a.txt x
  uniq *.txt
  sed -i s/a/b/ a.txt
  sed -n 'w x' a.txt
  sed 's/a/b/e' a.txt
  sed 's/a/b/w x' a.txt
  sed 'w x' -e p
  sed s/a/*/ a.txt
  awk 'BEGIN { system("touch x") }'
  awk '{ print > "x" }' a.txt
  awk '{ print | "sh" }' a.txt
  awk * a.txt
  awk -F * 1 a.txt
  tree -o x
  git -c core.pager=x log
  git diff --output=x
  git diff --outp x
  git log --ext-diff
  git grep -Otouch x
  git branch new
  git tag v1
  git stash
  git reflog expire --all
  git commit -m x
  printf -v PATH .
  [ -v 'a[$(touch x)]' ]
  x='a[$(touch x)]'; echo $((x))
  x='$(touch x)'; echo \${x@P}
  ls "unclosed`

const OUTSIDE = lines`
  cat ../outside/secret
  cat out/secret
  cat out/../outside/secret
  cat o*/secret
  cat {a.txt,out/secret}
  cat {a},out/secret}
  cat ~/notes
  cat < out/secret
  cat "$HOME/notes"
  cat $'\x2e./outside/secret'
  echo ../*
  echo $TOKEN
  ls ..
  cd .. && ls
  cd && ls
  cd out; ls
  cd missing; cat ../a.txt
  cd src || cat ../a.txt
  (cd src); cat ../a.txt
  cat /proc/self/cwd/a.txt
  grep -r x ..
  grep -R x .
  grep -e x ../outside/secret
  grep -f ../outside/secret a.txt
  rg --files ..
  rg -L x
  find -L .
  find .. -name x
  diff -r . src
  head a.txt -n ../outside/secret
  git -C .. status
  git diff a.txt ../outside/secret
  git blame --contents ../outside/secret a.txt
  jq -n env
  awk 'BEGIN { print ENVIRON["X"] }'`

describe("with no rules", () => {
  it("lets everyday reading through, as reading", () => {
    const { bash } = judge({ readOnly: true })
    for (const command of EVERYDAY) {
      expect(bash(command), command).toMatchObject({ allowed: true, writes: false })
      expect(onlyReads("Bash", { command }), command).toBe(true)
    }
  })

  it("denies whatever could write or run something, and counts it as writing", () => {
    judge({ disallowedTools: ["Write"] }).denies(WRITING)
    expect(WRITING.filter((command) => onlyReads("Bash", { command }))).toEqual([])
  })

  it("denies reading outside the working folder", () => judge().denies(OUTSIDE))

  it("names rules that are sound and would permit what it denied", () => {
    const project = makeProject()
    for (const command of [...WRITING, ...OUTSIDE, "npm run build && cargo test > ../log"]) {
      const decision = judge({}, project).bash(command)
      const allow = decision.allowed ? [] : decision.allow
      expect(
        allow.flatMap((rule) => checkRule(rule) ?? []),
        command,
      ).toEqual([])
      expect(judge({ allow }, project).bash(command), `${command} with ${allow.join()}`).toMatchObject({
        allowed: true,
      })
    }
    expect(judge().bash("CI=1 npm run build -- -w | head && pytest -x")).toMatchObject({
      allow: ["Bash(npm run build *)", "Bash(pytest *)"],
    })
  })

  it("takes `..` after a link both ways", () => {
    const project = makeProject({ "src/deep/x": "" })
    project.link("short", "src/deep")
    judge({ allow: ["Bash(make)"] }, project).denies(["cd short/../.. && make", "cd short && cd .. && cat ../a.txt"])
  })

  it("reads a continued line only where it ends a word", () => {
    const { allows, denies } = judge()
    allows(["ls \\\n  src"])
    denies(['echo "$\\\n(touch x)"', "cat <<E\n \\\nE\necho '$(touch x)'\nE"])
  })

  it("distrusts a glob that matches a name like an option", () => {
    judge({ allow: ["Bash(sort *)"] }, makeProject({ "-ox": "" })).denies(["sort *x", "cat *x"])
  })

  it("does not run git in a folder that an agent could have dressed up as a repository", () => {
    const project = makeProject({ "fake/HEAD": "", "fake/refs/x": "" })
    judge({ allow: ["Bash(git log *)"] }, project).denies(["cd fake && git log", "git -C fake/refs log"])
  })

  it("denies huge and deeply nested commands without throwing", () => {
    const deep = `${"echo $(".repeat(5000)}x${")".repeat(5000)}`
    judge().denies([deep, `${"( ".repeat(5000)}x${" )".repeat(5000)}`, `cat ${"a/".repeat(50_000)}`, "ls\0"])
  })
})

describe("allow rules", () => {
  it.each(["Bash(npm test *)", "Bash(npm test:*)", " Bash( npm test * ) "])(
    "%s covers that command and no other",
    (rule) => {
      const { allows, denies, bash } = judge({ allow: [rule] })
      allows(lines`
      npm test
      npm  "test" -- --grep 'a; b'
      cd src && CI=1 timeout 60 npm test 2>&1 | tail -20
      npm test > log.txt
      for f in a b; do npm test $f; done`)
      denies(lines`
      npm testing
      npm install
      npm test; make
      npm test $(make)
      NODE_OPTIONS=-r./x npm test
      "npm test /../x"
      {npm,x}" test /../x"
      npm test > ../log
      npm test > out/log
      npm test > .git/config
      npm test > $x
      cd .. && npm test`)
      expect(bash("npm test")).toMatchObject({ allowed: true, writes: true })
    },
  )

  it("matches exact rules, whole lines and wildcards anywhere", () => {
    const { allows, denies } = judge({ allow: ["Bash(make)", "Bash(git * main)", "Bash(a && b)", "Bash(ts*)"] })
    allows(["make", "git push origin main", "a && b", "tsc -b"])
    denies(["make clean", "git push", "a", "git x; make main"])
  })

  it("keeps a rule for a reading command from covering its harmful options, unless it names them", () => {
    const { allows, denies } = judge({
      allow: ["Bash(git diff *)", "Bash(find *)", "Bash(rg *)", "Bash(find . -delete *)"],
    })
    denies(["git diff --output=x", "git diff $x", "find . -exec x ;", "rg --pre=x y", "ls | xargs rg"])
    allows(["find . -delete", "find .. -name x"])
  })

  it("lets plain Bash run anything but an evident edit of a protected file", () => {
    const { allows, denies } = judge({ allow: ["Bash"] })
    allows([...WRITING, ...OUTSIDE, "echo x > /dev/stderr", "cp .git/config copy"])
    denies([
      "echo x > .git/config",
      "cd .claude && tee settings.json",
      "sudo rm -rf .git",
      "mv x .claude",
      "sed -i s/a/b/ .mcp.json",
    ])
  })
})

describe("deny rules", () => {
  it("find a command wherever it is, and give no rule to lift them", () => {
    const { allows, bash } = judge({ allow: ["Bash"], deny: ["Bash(git push *)", "Bash(ls)"] })
    for (const command of lines`
      ls
      git push
      true && X=1 git 'push' -f
      echo $(git push)
      case x in x) git push;; esac
      /usr/bin/git push
      env -i git push
      bash -c 'git push'
      eval git push
      git $x
      git pus[h]`) {
      expect(bash(command), command).toMatchObject({ allowed: false, allow: [] })
    }
    allows(["git pull", "echo git push", "git add $x", "ls -l"])
  })

  it("on Read hold for the shell", () => {
    const { allows, denies } = judge({ allow: ["Bash"], deny: ["Read(.env)"] }, makeProject({ ".env": "" }))
    denies(["cat .env", "cat .e*", "wc < .env", "grep -r x .", "git show HEAD:.env", "base64 .env"])
    allows(["grep -r .env src", "ls -a"])
  })
})

describe("a call's own limits", () => {
  it("hold a read-only agent to reading, whatever the allowlist says", () => {
    const { bash } = judge({ allow: ["Bash"], readOnly: true })
    for (const command of WRITING) expect(bash(command), command).toMatchObject({ allowed: false, allow: [] })
  })

  it("clamp the shell, and grant nothing", () => {
    const { bash } = judge({ bashCommandClamp: ["Bash(echo:*)", "Bash(make:*)"] })
    expect(bash("echo a").allowed).toBe(true)
    expect(bash("echo a; ls")).toMatchObject({ allowed: false, allow: [] })
    expect(bash("make")).toMatchObject({ allowed: false, allow: ["Bash(make *)"] })
    judge({ allow: ["Bash"], bashCommandClamp: [] }).denies(["ls"])
    judge({ allow: ["Bash"], tools: ["Bash(git diff:*)"] }).denies(["ls"])
  })

  it("keep an agent without Write from redirecting into a file", () => {
    judge({ allow: ["Bash(echo *)"], disallowedTools: ["Edit", "Write"] }).denies(["echo x > x"])
  })
})

it("judges a command with no shell by its words alone", () => {
  const asker = makeProject().asker({ allow: ["Bash(npm test *)"], deny: ["Bash(git log *)"] })
  expect(decideCommand(asker, ["npm", "test", "; touch x\n$(y)"])).toMatchObject({ allowed: true, writes: true })
  expect(decideCommand(asker, ["git", "diff"])).toMatchObject({ allowed: true, writes: false })
  expect(decideCommand(asker, ["make", "all"])).toMatchObject({ allow: ["Bash(make all *)"] })
  for (const argv of [[], ["npm test"], ["git", "log"], ["cat", "out/secret"]]) {
    expect(decideCommand(asker, argv).allowed).toBe(false)
  }
})
