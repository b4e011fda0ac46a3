/** `convoke merge` as a whole process, after a run in which each agent wrote one new file in a worktree. */
import { readdirSync } from "node:fs"
import { join } from "node:path"
import { startStub } from "../test-support/model-stub.mjs"
import { initRepository } from "../test-support/Repository.ts"
import { alternate, insist, mb, ms, scratch, script, table } from "./support/Measure.ts"

const stub = await startStub()

const merge = async (files: number, edits: number, bytes: number) => {
  using project = scratch(stub.url)
  for (let n = 0; n < files; n++) project.write(`src/${n % 50}/${n}.txt`, `${n}\n`)
  const body = `const write = (n) => JSON.stringify({ file_path: 'new/' + n, content: n + 'x'.repeat(${bytes}) })
    await pipeline(Array(${edits}).fill(0), (_, __, n) => agent('<<tool Write ' + write(n) + '>>', { isolation: 'worktree' }))`
  project.write("flow.js", script(body))
  initRepository(project.folder)
  await project.convoke("run", "flow.js").ended
  stub.reset()
  const ran = await project.convoke("merge", "last").ended
  insist(ran.code === 0 && readdirSync(join(project.folder, "new")).length === edits, ran.stderr)
  return ran
}

const samples = await alternate(
  {
    "3 edits in 100 files": () => merge(100, 3, 100),
    "200 edits in 2,000 files": () => merge(2000, 200, 100),
    "20 edits of 1 MB": () => merge(100, 20, 1_000_000),
  },
  3,
)
table("Command", ...Object.keys(samples))("`merge`", ...Object.values(samples).map((all) => `${ms(all)}, ${mb(all)}`))
await stub.close()
