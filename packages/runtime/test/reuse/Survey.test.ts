import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { rmSync } from "node:fs"
import { join } from "node:path"
import { temporaryFolder, writeFile } from "../../../../test-support/Files.ts"
import { initRepository } from "../../../../test-support/Repository.ts"
import { standInRefs } from "../../src/git/Refs.ts"
import { openGit } from "../../src/looks/Programs.ts"
import { makeSurvey } from "../../src/looks/Survey.ts"

/** A repository that has been surveyed once. `changed` surveys it again. */
const surveyed = Effect.gen(function* () {
  const folder = temporaryFolder("survey")
  yield* Effect.addFinalizer(() => Effect.sync(() => rmSync(folder, { recursive: true })))
  const write = (path: string, text = "text\n") => writeFile(join(folder, path), text)
  write(".gitignore", "out\n*.log\n")
  write("out/old")
  const { git } = initRepository(folder)
  const place = { folder, home: folder, env: { PATH: "/usr/bin:/bin:/usr/local/bin" } }
  const [real, commands] = [yield* openGit(place), []]
  const counted = (root, ...args) => (commands.push(args[0]), real(root, ...args))
  const { survey } = makeSurvey(place, counted, folder, () => false)
  const known = new Map()
  const changed = Effect.fnUntraced(function* (paths?: Array<string>) {
    commands.length = 0
    const { delta, changes } = yield* survey(known, paths)
    for (const [key, value] of Object.entries(delta))
      if (value === null) known.delete(key)
      else known.set(key, value)
    return changes.map(({ path }) => path)
  })
  yield* changed()
  return { git, write, changed, commands }
})

it.live("takes a replace ref for a change only if it is the user's", () =>
  Effect.gen(function* () {
    const { git, changed } = yield* surveyed
    const [ours, theirs] = ["ours", "theirs"].map((message) => git("commit-tree", "-m", message, "HEAD^{tree}"))
    for (const ref of standInRefs("run", ours)) git("update-ref", ref, "HEAD")
    expect(yield* changed()).toEqual([])
    git("replace", theirs, "HEAD")
    expect(yield* changed()).toEqual([".git"])
  }),
)

it.live("finds of one new file what a survey of all would, and lists them all only where it must", () =>
  Effect.gen(function* () {
    const { git, write, changed, commands } = yield* surveyed
    const odd = ":(glob)a *'$(b)\n\"é"
    git("init", "--quiet", "nested")
    yield* changed()
    for (const [path, changes, listsAll] of [
      ["new/deep/a", ["new/deep/a"], false],
      [odd, [odd], false],
      ["out/new", [], false],
      ["first.log", [], true],
      ["nested/a", ["nested"], true],
    ] as const) {
      write(path)
      expect([path, yield* changed([path]), commands.includes("status")]).toEqual([path, changes, listsAll])
      expect(yield* changed()).toEqual([])
    }
    write(".git/info/exclude", "late\n")
    write("new/late")
    expect(yield* changed(["new/late"])).toEqual([])
  }),
)
