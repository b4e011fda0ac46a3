import * as Effect from "effect/Effect"
import { symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { judge } from "../../src/permissions/Judge.ts"
import { makeProject } from "./Project.ts"

it("a person's leave does not cover a file that became a link to a protected one while they thought", () => {
  const { folder, place, asker } = makeProject({ ".git/config": "" })
  const file_path = join(place.home, "notes.txt")
  const monitor = {
    mayUse: () => Effect.sync(() => (symlinkSync(join(folder, ".git/config"), file_path), true)),
  }
  expect(Effect.runSync(judge(asker(), monitor, "Write", { file_path }))).toMatchObject({ allowed: false, allow: [] })
})
