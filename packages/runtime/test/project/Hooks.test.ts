import { expect, it } from "vitest"
import { readHooks } from "../../src/project/HookFiles.ts"
import { parseHooks, slipsIn } from "../../src/project/Hooks.ts"
import { managedFiles, settingsFiles } from "../../src/project/SettingsFiles.ts"
import { makeProject } from "../permissions/Project.ts"

it.each([
  ["edit", 1],
  ["Edit.", 1],
  ["bash | write", 2],
  ["Edit|Write", 0],
  ["^(Edit|Write)$", 0],
  ["mcp__files__edit", 0],
])("names the slips in the matcher %s", (matcher, count) => {
  const value = { PreToolUse: [{ matcher, hooks: [{ command: "true" }] }] }
  expect(slipsIn(parseHooks(value, { source: "settings.json", projectFolder: "" }, () => {}))).toHaveLength(count)
})

it.each([
  ["by default", {}, {}, true, ["main", "extra", "user"]],
  ["with hooks off in the config", {}, {}, false, ["main", "extra"]],
  ["with hooks off in the user's settings", {}, { disableAllHooks: true }, true, ["main", "extra"]],
  ["where only they are allowed", { allowManagedHooksOnly: true }, {}, true, ["main", "extra"]],
  ["unless the organisation turns all off", { disableAllHooks: true }, {}, true, []],
])("managed hooks run %s", (_, ofManaged, ofUser, runsHooks, expected) => {
  const settings = (command, more = {}) =>
    JSON.stringify({ ...more, hooks: { PreToolUse: [{ hooks: [{ command }] }] } })
  const { place, path } = makeProject({
    "../managed/managed-settings.json": settings("main", ofManaged),
    "../managed/managed-settings.d/10-extra.json": settings("extra"),
    "../home/.claude/settings.json": settings("user", ofUser),
  })
  const sources = { files: settingsFiles(place), managed: managedFiles(path("../managed")), plugins: [], types: [] }
  const { hooks } = readHooks({ place, trusted: false, runsHooks, ...sources }, () => {})
  expect(hooks.map(({ argv, standing }) => [argv[2], standing])).toEqual(
    expected.map((command) => [command, command === "user" ? undefined : "managed"]),
  )
})
