import { describe, expect, it } from "vitest"
import { isProviderKey, withoutProviderKeys } from "../../src/host/ProviderKeys.ts"
import { decide, onlyReads } from "../../src/permissions/Decide.ts"
import { checkRule } from "../../src/permissions/rules/Rule.ts"
import { type Limits, makeProject } from "./Project.ts"

const permitted = (project: ReturnType<typeof makeProject>, limits: Limits, tool: string, paths: Array<string>) =>
  paths.filter((file_path) => decide(project.asker(limits), tool, { file_path }).allowed)

describe("files", () => {
  it.each(["Read", "Edit", "Write"])("%s stays in the working folder, wherever links lead", (tool) => {
    const project = makeProject()
    project.link("dangling", "../outside/new")
    project.link("inner", "src")
    const inside = ["a.txt", project.path("new/deep/file"), "inner/b.ts", "..dots"]
    const outside = ["../outside/secret", "out/secret", "out/new/file", "dangling", "~/notes", `${project.folder}-2/x`]
    expect(permitted(project, {}, tool, [...inside, ...outside])).toEqual(inside)
  })

  it("names the real paths that it judged", () => {
    const project = makeProject()
    project.link("inner", "src")
    const asker = project.asker({ allow: ["Bash(cp *)", "Bash(sort *)"] })
    const paths = (read, written = []) => ({ read: read.map(project.path), written: written.map(project.path) })
    expect(decide(asker, "Read", { file_path: "inner/b.ts" }).paths).toMatchObject(paths(["src/b.ts"]))
    expect(decide(asker, "Write", { file_path: "inner/c.ts" }).paths).toMatchObject(paths([], ["src/c.ts"]))
    expect(decide(asker, "Glob", { pattern: "inner/*.ts" }).paths).toMatchObject(paths(["src"]))
    const command = "cp a.txt inner/copy && sort src/b.ts > sorted"
    expect(decide(asker, "Bash", { command }).paths).toMatchObject(paths(["src/b.ts", "a.txt"], ["src/copy", "sorted"]))
  })

  it("judges the folder that Glob searches, though the pattern is the working folder's name", () => {
    expect(decide(makeProject().asker(), "Glob", { path: "..", pattern: "project" }).allowed).toBe(false)
  })

  it("names the rule that would open a path, whatever characters it has", () => {
    const project = makeProject()
    const input = { file_path: "../outside/[id] (1)*.txt" }
    const decision = decide(project.asker(), "Write", input)
    const allow = decision.allowed ? [] : decision.allow
    expect(decide(project.asker({ allow }), "Write", input)).toMatchObject({ allowed: true, writes: true })
    expect(permitted(project, { allow }, "Write", ["../outside/i (1)x.txt"])).toEqual([])
  })

  it("protects git's files and those that grant permissions, from any rule and by any name", () => {
    const project = makeProject({ "config/claude/x": "" })
    project.link("alias", ".git")
    project.link(".claude", "config/claude")
    const paths = [
      ".git",
      ".claude.json",
      ".mcp.json",
      ".crewplane/config.yml",
      ...[".git", ".husky", ".convoke", ".codex", ".claude-plugin"].map((folder) => `${folder}/x`),
      ...["settings.json", "settings.local.json"].map((file) => `.claude/${file}`),
      ...["agents", "commands", "hooks", "plugins", "skills", "workflows"].map((folder) => `.claude/${folder}/x`),
    ]
    const others = [
      "src/.git/config",
      ".GIT/config",
      "alias/config",
      "config/claude/settings.json",
      "~/.config/convoke/config.yml",
      "~/.gitconfig",
    ]
    const ordinary = [".gitignore", ".github/ci.yml", "CLAUDE.md", ".claude/notes.md"]
    expect(permitted(project, { allow: ["Edit", "Write"] }, "Write", [...paths, ...others, ...ordinary])).toEqual(
      ordinary,
    )
  })

  it("lets an agent edit a worktree that lies in a protected folder, and not the main tree", () => {
    const project = makeProject({ ".convoke/trees/1/x": "" })
    const limits = { folder: project.path(".convoke/trees/1"), deny: ["Edit(/y)"] }
    expect(permitted(project, limits, "Edit", ["x", "y", ".git", project.path("a.txt")])).toEqual(["x"])
  })

  it.each([
    ["Read(.env)", [".env", "src/.env"], [".envrc"]],
    ["Read(./.env)", [".env"], ["src/.env"]],
    ["Read(*.pem)", ["src/.k.pem"], ["pem"]],
    ["Read(/src/**/*.ts)", ["src/b.ts", "src/x/y.ts"], ["lib/src/b.ts"]],
    ["Read(secrets/**)", ["secrets/a", "src/secrets/a/b"], ["secrets.ts"]],
    ["Read(src/)", ["src/b.ts"], ["a.txt"]],
    ["Read(~/no*)", ["~/notes"], ["notes"]],
    ["Read(//**/secret)", ["out/secret"], ["a.txt"]],
    ["Read(./out/**)", ["../outside/secret"], ["a.txt"]],
  ])("the deny rule %s wins over allow, for reading and editing", (rule, covered, free) => {
    const limits = { allow: ["Edit"], deny: [rule] }
    for (const tool of ["Read", "Edit"])
      expect(permitted(makeProject(), limits, tool, [...covered, ...free])).toEqual(free)
  })

  it("does not let a link stretch an allow rule", () => {
    expect(permitted(makeProject(), { allow: ["Read(./out/**)"] }, "Read", ["out/secret"])).toEqual([])
  })

  it("never shows a process's environment", () => {
    expect(
      permitted(makeProject(), { allow: ["Read"] }, "Read", ["/proc/self/environ", `/proc/${process.pid}/environ`]),
    ).toEqual([])
  })

  it("checks where a search starts, in a glob too", () => {
    const asker = makeProject().asker()
    expect(decide(asker, "Grep", { pattern: "/etc" })).toMatchObject({ allowed: true, writes: false })
    expect(decide(asker, "Grep", { pattern: "x", path: "out" }).allowed).toBe(false)
    for (const pattern of ["../*", "/*", "out/**", "~/*"])
      expect(decide(asker, "Glob", { pattern }).allowed).toBe(false)
  })
})

describe("other tools", () => {
  const allowed = (limits: Limits, tool: string, input: unknown = {}) =>
    decide(makeProject().asker(limits), tool, input).allowed

  it.each([
    ["example.com", "https://EXAMPLE.com./a", true],
    ["example.com", "https://example.com@other.test", false],
    ["example.com", "https://a.example.com", false],
    ["*.example.com", "https://a.b.example.com", true],
    ["*.example.com", "https://example.com", false],
    ["example.*", "https://example.other.test", false],
  ])("WebFetch(domain:%s) for %s is %s", (domain, url, expected) => {
    expect(allowed({ allow: [`WebFetch(domain:${domain})`] }, "WebFetch", { url })).toBe(expected)
  })

  it("matches MCP tools by name, server or wildcard, but not across servers", () => {
    const rules = ["mcp__git__log", "mcp__git", "mcp__git__*", "mcp__gi", "mcp__*", "*"]
    expect(rules.filter((rule) => allowed({ allow: [rule] }, "mcp__git__log"))).toEqual(rules.slice(0, 3))
    expect(allowed({ allow: ["mcp__git"], deny: ["mcp__*"] }, "mcp__git__log")).toBe(false)
    expect(allowed({ allow: ["mcp__git"], readOnly: true }, "mcp__git__log")).toBe(false)
  })

  it("says which rule is missing", () => {
    expect(decide(makeProject().asker(), "WebFetch", { url: "https://example.com/a" })).toMatchObject({
      allow: ["WebFetch(domain:example.com)"],
    })
  })

  it("denies by a parameter, and takes Bash(command:*) for a command", () => {
    const limits = { deny: ["Bash(run_in_background:true)", "Bash(command:*)"] }
    expect(allowed(limits, "Bash", { command: "ls", run_in_background: true })).toBe(false)
    expect(allowed(limits, "Bash", { command: "ls" })).toBe(true)
  })

  it("denies malformed input, and always lets an agent answer", () => {
    for (const input of [null, "ls", [], { command: 1, file_path: 1 }]) {
      expect([allowed({}, "Bash", input), allowed({}, "Read", input)]).toEqual([false, false])
    }
    expect(allowed({ tools: [], deny: ["*"] }, "StructuredOutput")).toBe(true)
  })

  it("takes an unknown tool to write", () => {
    const tools = ["Read", "Grep", "WebSearch", "TodoWrite", "StructuredOutput", "Edit", "Bash", "Task", "mcp__a__read"]
    expect(tools.filter((tool) => onlyReads(tool, {}))).toEqual(tools.slice(0, 5))
  })
})

it.each([
  ["", "is empty"],
  ["npm test", "write Bash(npm test)"],
  ["pytest", "write Bash(pytest *)"],
  ["Bash(npm test", 'end with ")"'],
  ["bash(ls)", "Write Bash(ls)"],
  ["Bash()", "empty parentheses"],
  ["Bash(a), Bash(b)", "several rules"],
  ["Bash,Edit", "--allow Bash --allow Edit"],
  ["bash, edit", "several rules"],
  ["Read Bash(ls *)", "several rules"],
  ["Bash(npm test *),Edit", "several rules"],
  ["mcp__git, WebSearch", "several rules"],
  ["make ALL", "write Bash(make ALL)"],
  ["WebFetch(https://docs.example.com/a)", "WebFetch(domain:docs.example.com)"],
  ["mcp__git__log(x)", "Write mcp__git__log."],
])("explains what is wrong with the rule %j", (rule, fix) => expect(checkRule(rule)).toContain(fix))

it("keeps provider keys, and only those, out of an environment", () => {
  const keys = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "OPENAI_API_KEY",
    "GOOGLE_API_KEY",
    "KILO_AUTH_CONTENT",
    "OPENCODE_AUTH_CONTENT",
  ]
  const others = ["PATH", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_MAX_OUTPUT_TOKENS", "GITHUB_TOKEN"]
  expect([...keys, ...others].filter(isProviderKey)).toEqual(keys)
  const env = Object.fromEntries([...keys, ...others].map((name) => [name, "x"]))
  expect(Object.keys(withoutProviderKeys(env, /^OPENAI_/))).toEqual(["OPENAI_API_KEY", ...others])
})
