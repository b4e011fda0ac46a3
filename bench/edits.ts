/** `convoke diff` and `convoke undo` as whole processes, after a run in which each agent, or only 20, edited one file. */
import * as Fs from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { startStub } from "../test-support/model-stub.mjs"
import { initRepository } from "../test-support/Repository.ts"
import { alternate, insist, median, ms, ROUNDS, scratch, script, table, withCpuTime } from "./support/Measure.ts"

const SIZES = (process.env.CALLS ?? "20,2000").split(",").map(Number)
const KINDS = (process.env.KINDS ?? "isolated,direct,mostly readers").split(",")

const pathOf = (n: number) => `src/${n % 50}/${n}.txt`

const stub = await startStub()
const row = table("Calls", "Agents", "`--version`", "`diff`", "`diff` of one call", "`undo`", "`merge` again")

const flush = async (path: string) => {
  const file = Fs.openSync(path, "r")
  await promisify(Fs.fsync)(file)
  Fs.closeSync(file)
}

/** What bounds an undo: git's own way, which flushes nothing, and the disk's part in replacing files safely. */
const floor = async (files: number) => {
  using project = scratch()
  const paths = Array.from({ length: files }, (_, n) => pathOf(n))
  const fill = (text: string) => paths.forEach((path) => project.write(path, `${path}\n${text}\n`))
  fill("old")
  initRepository(project.folder)
  const edit = () => (fill("new"), project.start(["sync"]).ended)
  const each = (act: (path: string) => unknown) => Promise.all(paths.map((path) => act(join(project.folder, path))))
  return await alternate({
    git: () => edit().then(() => project.start(["sh", "-c", "git diff | git apply -R"]).ended),
    disk: async () => {
      await edit()
      const startedAt = performance.now()
      await each((path) => (Fs.writeFileSync(`${path}.new`, "old"), Fs.linkSync(path, `${path}.old`)))
      await each((path) => flush(`${path}.new`))
      await each((path) => Fs.renameSync(`${path}.new`, path))
      await each((path) => Fs.promises.unlink(`${path}.old`))
      return { ms: performance.now() - startedAt }
    },
  })
}

const measure = async (calls: number, kind: string) => {
  using project = scratch(stub.url)
  const edits = kind === "mostly readers" ? 20 : calls
  for (let n = 0; n < calls; n++) project.write(pathOf(n), `file ${n}\nold\n`)
  const body = `const edit = (n) => JSON.stringify({ file_path: 'src/' + n % 50 + '/' + n + '.txt', old_string: 'old', new_string: 'new' })
    await pipeline(Array(${calls}).fill(0), (_, __, n) =>
      agent(n < ${edits} ? '<<tool Edit ' + edit(n) + '>>' : 'Look at ' + n, { label: 'edit ' + n, isolation: ${kind === "isolated" ? "'worktree'" : "undefined"} }))
    await convoke.merge()`
  project.write("flow.js", script(body))
  const { git } = initRepository(project.folder)
  const ran = await project.convoke("run", "flow.js", "--max-agents", `${calls}`, "--allow", "Edit").ended
  insist(ran.code === 0, ran.stderr)
  stub.reset()

  const time = (...words: Array<string>) => withCpuTime(project, ...words)
  const rounds = []
  for (let round = 0; round <= ROUNDS; round++) {
    const [start, whole, one] = [
      await time("--version"),
      await time("diff", "last"),
      await time("diff", "last", "edit 7"),
    ]
    insist(whole.stdout.match(/^\+new$/gm).length === edits && one.stdout.match(/^\+new$/gm).length === 1, "the diff")
    const undone = await time("undo", "last")
    insist(git("status", "--porcelain") === "", "the undo")
    const merged = await time("merge", "last")
    insist(Fs.readFileSync(join(project.folder, pathOf(7)), "utf8").endsWith("new\n"), "the merge")
    rounds.push([start, whole, one, undone, merged])
  }
  // Only the first round has each agent's own edits to go through. The rest have them as one, and so it counts apart.
  const cells = (some) =>
    some[0].map((_, at) => `${ms(some.map((it) => it[at]))} (CPU ${Math.round(median(some.map((it) => it[at].cpu)))})`)
  row(calls, kind, ...cells(rounds.slice(0, 1)))
  if (ROUNDS > 0) row(calls, `${kind}, landed again`, ...cells(rounds.slice(1)))
}

for (const calls of SIZES)
  for (const kind of KINDS) if (calls > 20 || kind !== "mostly readers") await measure(calls, kind)
await stub.close()

const floorRow = table("Files", "`git apply -R`", "Write, flush, rename and delete, alone")
for (const files of SIZES) floorRow(files, ...Object.values(await floor(files)).map(ms))
