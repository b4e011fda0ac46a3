import { rgPath } from "@vscode/ripgrep"
import { dirname } from "node:path"
import { describe, expect, it } from "vitest"
import { initRepository } from "../../../../test-support/Repository.ts"
import { isSecretFile } from "../../src/host/SecretFiles.ts"
import { argvToRun, decide, decideCommand } from "../../src/permissions/Decide.ts"
import { fenced } from "../../src/permissions/rules/Limits.ts"
import { readInstructions } from "../../src/project/ProjectInstructions.ts"
import { makeProject } from "../permissions/Project.ts"
import { makeAgent } from "./Agent.ts"

const SECRET = "DB_PASSWORD=hunter2\n"

const withSecrets = (limits = {}) => {
  const project = makeProject({
    ".gitignore": ".env\n",
    "src/db.ts": "use(DB_PASSWORD)\n",
    "fixture.pem": "DB_PASSWORD=public\n",
    ".npmrc": "save-exact=true\n",
    "empty/.keep": "",
  })
  initRepository(project.folder)
  for (const name of [".env", ".npmrc", "src/My [1] Server.KEY", "src/.Env.local"]) project.write(name, SECRET)
  project.write(".env.example", "DB_PASSWORD=\n")
  project.link("notes.md", ".env")
  project.place.env.PATH += `:${dirname(rgPath)}:${dirname(process.execPath)}`
  return makeAgent(project, limits)
}

it("secrets are told by name, in any case", () => {
  const secrets = [".env", "a/.ENV.Production", "prod.env", "id_ed25519", "tls.KEY", "/h/.aws/credentials", ".npmrc"]
  const others = [".env.example", ".env.local.sample", "example.env", "id_rsa.pub", "env.ts", ".env.d.ts", ".env/bin/x"]
  expect([...secrets, ...others].filter(isSecretFile)).toEqual(secrets)
})

describe("a secret that is not committed", () => {
  it.each([{ readOnly: true }, { allow: ["Bash", "Read", "Edit", "Read(**)"] }])(
    "cannot be named, under %j",
    async (limits) => {
      const { fail, denials } = withSecrets(limits)
      const commands = `cat .env; cat .e*; head notes.md; awk 1 .env; sed -n p src/../.env; sort < .env; cd src && tail ../.env
      grep DB .env; rg DB .env; diff .env a.txt; git diff /dev/null .env; timeout 5 od -c .env; jq -R . .env`
      for (const command of commands.split(/[;\n]/))
        expect(await fail("Bash", { command }), command).toContain("Read(./.env)")
      await fail("Read", { file_path: "notes.md" })
      await fail("Grep", { pattern: "DB", path: ".env" })
      expect(new Set(denials.flatMap(({ allow }) => allow))).toEqual(new Set(["Read(./.env)"]))
    },
  )

  it("is left out of searches, which find the rest", async () => {
    const { use } = withSecrets({ allow: ["Bash"] })
    const outputs = [await use("Grep", { pattern: "DB_PASSWORD", output_mode: "content", glob: "*" })]
    for (const command of [
      "grep -rn DB_PASSWORD .",
      "grep -R DB_PASSWORD --include='*' --exclude-dir=.git",
      "  echo é; cd src && timeout 9 egrep -r -e DB_PASSWORD -- . 2>&1 | sort # why",
      'echo "$(grep -r DB_PASSWORD .)"',
      "grep --directories=recurse DB_PASSWORD {src,empty}",
      "rg DB_PASSWORD",
      "rg --no-ignore --hidden --iglob '*' DB_PASSWORD",
      "git grep DB_PASSWORD",
      "git grep --untracked --no-exclude-standard DB_PASSWORD",
      "git -C src grep --no-index DB_PASSWORD -- .",
      "diff -rN src empty; true",
    ]) {
      outputs.push(`${command}: ${await use("Bash", { command })}`)
    }
    expect(outputs.filter((text) => text.includes("hunter2") || !text.includes("use(DB_PASSWORD)"))).toEqual([])
    expect(outputs[1]).toMatch(/^(?=.*fixture\.pem)(?=.*\.env\.example)/s)
  })

  it.each(["git grep --untracked DB_PASSWORD", "rg --hidden DB_PASSWORD", "rg --hidden DB_PASSWORD ."])(
    "hides no committed file of its name from %s",
    async (command) => {
      const { use, write } = withSecrets({ allow: ["Bash"] })
      write("src/fixture.pem", SECRET)
      const output = await use("Bash", { command })
      expect([output.includes("DB_PASSWORD=public"), output.includes("hunter2")]).toEqual([true, false])
    },
  )

  it("is left out of a diff, though its file is tracked", async () => {
    const { use, write } = withSecrets({ readOnly: true })
    write("a.txt", "changed\n")
    for (const command of ["git diff", "git diff HEAD -- .", "cd src && git diff HEAD"]) {
      const output = await use("Bash", { command })
      expect([output.includes("+changed"), output.includes("hunter2")]).toEqual([true, false])
    }
  })

  it("stops a search that cannot be told to leave it out", async () => {
    const { fail } = withSecrets({ allow: ["Bash"] })
    for (const command of [
      "git diff --no-index empty src",
      "sh -c 'grep -r DB .'",
      "git status -vv",
      "git show :.npmrc",
    ])
      expect(await fail("Bash", { command })).toContain("needs the allow rule")
  })

  it("is left out of a workflow's own search", () => {
    const argv = ["grep", "-r", "--", "DB", "src"]
    const granted = decideCommand(withSecrets().asker(), argv)
    expect(argvToRun(argv, granted).join(" ")).toMatch(/^grep -r (--exclude=\S+ ){2}-- DB src$/)
  })

  it("cannot be changed, but can be listed and used by an allowed program", async () => {
    const { use, fail, read } = withSecrets({ allow: ["Bash(node *)", "Bash(echo *)"] })
    expect(await fail("Write", { file_path: ".env", content: "" })).toContain("Edit(./.env)")
    await fail("Edit", { file_path: ".env", old_string: "hunter2", new_string: "x" })
    await fail("Bash", { command: "echo A=1 >> .env" })
    expect(read(".env")).toBe(SECRET)
    await use("Bash", {
      command: "ls -l .env && test -f .env && git check-ignore .env && cat fixture.pem .env.example",
    })
    expect(await use("Bash", { command: "node --env-file=.env -p process.env.DB_PASSWORD.length" })).toBe("7")
  })

  it("is no secret from the agent that wrote it", async () => {
    const { use } = withSecrets()
    await use("Write", { file_path: ".env.test", content: "A=1\n" })
    await use("Edit", { file_path: ".env.test", old_string: "1", new_string: "2" })
    expect(await use("Bash", { command: "cat .env.test" })).toBe("A=2")
  })

  it.each(["Read(./.env)", "Read(.env*)", "Read(**/.env)", "Edit(.env)", "Bash(cat .env)"])(
    "is opened by %s",
    async (rule) => {
      const { use, fail } = withSecrets({ allow: [rule] })
      expect(await use("Bash", { command: "cat .env" })).toContain("hunter2")
      await fail("Read", { file_path: ".npmrc" })
    },
  )

  it("is opened by the rule that its denial gives, whatever its name", () => {
    const { asker } = withSecrets()
    const input = { file_path: "src/My [1] Server.KEY" }
    expect(decide(asker({ allow: decide(asker(), "Read", input).allow }), "Read", input).allowed).toBe(true)
  })

  it("is not imported by the project's instructions", () => {
    const { write, folder } = withSecrets()
    write("CLAUDE.md", "@.env\n@notes.md\n")
    expect(readInstructions({ folder, home: folder, env: {} }, () => {})).toEqual([{ text: "@.env\n@notes.md" }])
  })
})

it("a ! rule is an exception to the relative deny rules before it in its own source", () => {
  const { asker } = makeProject()
  const reads = (file_path, ...sources) =>
    decide(asker({ deny: sources.flatMap(fenced) }), "Read", { file_path }).allowed
  const spare = "Read(!.env.example)"
  expect(reads("src/.env.example", ["Read(.env*)", spare])).toBe(true)
  expect(reads(".env.example", ["Read(./.env.*)", spare])).toBe(true)
  expect(reads(".env.local", ["Read(.env*)", spare])).toBe(false)
  expect(reads(".env.example", [spare, "Read(.env*)"])).toBe(false)
  expect(reads(".env.example", ["Read(.env*)"], [spare])).toBe(false)
  expect(reads(".env.example", ["Read(//**/.env*)", spare])).toBe(false)
  expect(reads("src/.env.example", ["Read(src/**)", spare])).toBe(false)
})
