import * as Effect from "effect/Effect"
import { hash } from "node:crypto"
import { expect, it } from "vitest"
import { findRepository } from "../../src/git/repository/Git.ts"
import { withOwnIndex } from "../../src/git/repository/Scratch.ts"
import { takeBack } from "../../src/git/stored/TakeBack.ts"
import { makeRepository } from "./Harness.ts"

const FILES = ["a", "sub/b"]
/** The run and the user take turns by line, with unchanged lines between. */
const START = Array.from({ length: 6 }, (_, n) => `slot ${n}\nunder ${n}\nabove ${n + 1}\n`).join("")

it.each([1, 2, 3, 4])(
  "leaves exactly the user's edits, however they are mixed with the run's: seed %i",
  async (seed) => {
    let count = 0
    const below = (n: number) => hash("sha256", `${seed} ${count++}`, "buffer").readUInt32BE() % n
    const repo = makeRepository(Object.fromEntries(FILES.map((path) => [path, START])))
    const entry = (path: string) => `100644 ${repo.git("hash-object", "-w", path)}`
    const alone = repo.files()
    const changes = []
    for (let turn = 0; turn < 12; turn++) {
      const [path, slot] = [FILES[below(2)], turn === 0 ? 0 : below(6)]
      const edit = (text: string) => text.replace(new RegExp(`^slot ${slot}.*`, "m"), `slot ${slot}, turn ${turn}`)
      const before = entry(path)
      repo.write(path, edit(repo.read(path)))
      if (slot % 2 === 0) changes.push({ path, before, after: entry(path) })
      else alone[path] = edit(alone[path])
    }
    const mixed = repo.files()
    const undoing = { run: "run1", number: 1, applied: [], changes, marks: [] }
    const own = Effect.flatMap(findRepository(), withOwnIndex)
    const { _tag } = await repo.runHere(Effect.scoped(Effect.flatMap(own, (it) => takeBack(it, undoing))))
    expect([_tag, repo.files()]).toEqual(["TakenBack", alone])
    for (const path of FILES) expect(`${repo.git("show", `refs/convoke/run1/undos/1:${path}`)}\n`).toBe(mixed[path])
  },
)
