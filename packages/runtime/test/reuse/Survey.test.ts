import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { readFileSync, rmSync, utimesSync } from "node:fs"
import { join } from "node:path"
import { temporaryFolder, writeFile } from "../../../../test-support/Files.ts"
import { initRepository } from "../../../../test-support/Repository.ts"
import { standInRefs } from "../../src/git/repository/Refs.ts"
import { openGit } from "../../src/looks/Programs.ts"
import { makeRefreshedIndex } from "../../src/looks/RefreshedIndex.ts"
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
  const index = yield* makeRefreshedIndex(real, folder)
  const { survey } = makeSurvey(place, counted, index, folder, () => false)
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
  return { folder, index, git, write, changed, commands }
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

it.live("sees the same with a refreshed copy of the index, and leaves the user's as it is", () =>
  Effect.gen(function* () {
    const { folder, index, git, write, changed } = yield* surveyed
    const theirs = () => readFileSync(join(folder, ".git", "index"), "hex")
    const untilCopied = Effect.repeat(Effect.delay(index.current, 100), { until: (copy) => copy !== undefined })
    // The same bytes with other times, as in a restored checkout.
    utimesSync(join(folder, ".gitignore"), 1000, 1000)
    const before = theirs()
    expect(readFileSync(yield* untilCopied, "hex")).not.toBe(before)
    expect([yield* changed(), theirs()]).toEqual([[], before])
    write(".gitignore", "out\n*.tmp\n")
    expect(yield* changed()).toEqual([".gitignore"])
    git("add", ".gitignore")
    expect(yield* changed()).toEqual([".git"])
    yield* untilCopied
    expect(yield* changed()).toEqual([])
  }),
)
