import * as Result from "effect/Result"
import { expect, it } from "vitest"
import { readSettings } from "../../src/permissions/rules/ClaudeSettings.ts"
import { makeProject } from "./Project.ts"

const settings = (permissions: unknown) => JSON.stringify({ permissions }, null, 2)
const NONE = { allow: [], deny: [] }

it("has no rules without files, or with empty ones", () => {
  const { place } = makeProject({ ".claude/settings.json": "\n", ".claude/settings.local.json": "{}" })
  expect(Result.getOrThrow(readSettings(place))).toEqual({ user: NONE, project: NONE })
})

it("keeps the user's rules apart from the project's, and takes ask for deny", () => {
  const { place } = makeProject({
    "../home/.claude/settings.json": settings({ allow: ["Bash(make)", "not a rule"], deny: ["Read(/keys/**)"] }),
    ".claude/settings.json": `\uFEFF${settings({ allow: ["Edit(/src/**)"], ask: ["Bash(git push *)"] }).replaceAll("\n", "\r\n")}`,
    ".claude/settings.local.json": settings({ allow: ["Bash(npm test:*)"] }),
  })
  expect(Result.getOrThrow(readSettings(place))).toEqual({
    user: { allow: ["Bash(make)"], deny: [`Read(/${place.home}/.claude/keys/**)`] },
    project: { allow: ["Edit(/src/**)", "Bash(npm test:*)"], deny: ["Bash(git push *)"] },
  })
})

it("finds the repository's settings from a subfolder, and the user's in CLAUDE_CONFIG_DIR", () => {
  const { place, path } = makeProject({
    ".git/HEAD": "",
    ".claude/settings.json": settings({ deny: ["Read(/src/key)"] }),
    "../config/settings.json": settings({ allow: ["WebSearch"] }),
  })
  expect(
    Result.getOrThrow(readSettings({ ...place, folder: path("src"), env: { CLAUDE_CONFIG_DIR: path("../config") } })),
  ).toEqual({
    user: { allow: ["WebSearch"], deny: [] },
    project: { allow: [], deny: [`Read(/${path("src/key")})`] },
  })
})

it.each([
  ['{\n  "a": 1\n  "b": 2\n}', /settings\.json:3: This is not valid JSON.*comma/],
  [Buffer.from("\uFEFF{}", "utf16le"), /settings\.json:1: .*UTF-8/],
  [settings([]), /settings\.json:2: Expected an object/],
  [settings({ allow: "Bash" }), /settings\.json:3: "allow" is not a list/],
  [settings({ deny: ["Read", "Bash(rm"] }), /settings\.json:5: .*does not end with/],
])("refuses a bad file with its line and a fix (%#)", (text, message) => {
  const result = readSettings(makeProject({ ".claude/settings.json": text }).place)
  expect(Result.isFailure(result) && result.failure.message).toMatch(message)
})
