/**
 * Workers on a real Postgres that syncs its commits, against the model stub: throughput, the latency that the queue
 * adds, a long run through kills, and agents of many turns through kills. Name any of `throughput`, `latency`, `kills`
 * and `takeovers` to run only those.
 */
import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { startStub } from "../test-support/model-stub.mjs"
import { startPostgres } from "../test-support/Postgres.ts"
import { insist, median, scratch, script, table } from "./support/Measure.ts"

const SLOTS = 16
const wants = (part: string) => process.argv.length === 2 || process.argv.includes(part)

await using postgres = await startPostgres({ durable: true })
const stub = await startStub()
const calls = () => stub.report().calls
const reached = async (count: number, { child }) => {
  while (calls().length < count) {
    insist(child.exitCode === null, `the run ended after ${calls().length} of ${count} requests`)
    await sleep(100)
  }
}

/** An owner with this script and so many workers. With `files`, its folder is a repository of that size. */
const cluster = async (body: string, size: number, files: number) => {
  const { url } = await postgres.createDatabase()
  const owner = scratch(stub.url)
  owner.write("flow.js", script(body))
  for (let n = 1; n < files; n++) owner.write(`src/${n % 50}/${n}.js`, `export const n = ${n}\n`.repeat(50))
  const identity = ["-c", "user.name=Bench", "-c", "user.email=bench@localhost"]
  for (const args of files > 0 ? [["init"], ["add", "."], ["commit", "-m", "Start"]] : []) {
    execFileSync("git", [...identity, ...args], { cwd: owner.folder, env: owner.env, stdio: "ignore" })
  }
  const workers = []
  const addWorker = async () => {
    const machine = scratch(stub.url)
    const flags = ["--backend", "anthropic", "--concurrency", `${SLOTS}`, "--allow", "Bash"]
    const worker = machine.convoke("worker", "--queue", url, ...flags)
    workers.push({ ...worker, machine })
    await once(worker.child.stderr, "data")
  }
  await Promise.all(Array.from({ length: size }, addWorker))
  const limits = ["--concurrency", `${size * SLOTS}`, "--max-agents", "5000", "--max-usd", "1000", "--json"]
  stub.reset()
  return {
    owner,
    workers,
    addWorker,
    start: () => owner.convoke("run", "flow.js", "--queue", url, ...limits),
    [Symbol.asyncDispose]: async () => {
      for (const { child } of workers) child.kill("SIGTERM")
      await Promise.all(workers.map(({ ended }) => ended))
      for (const place of [owner, ...workers.map(({ machine }) => machine)]) place[Symbol.dispose]()
    },
  }
}

const fanOut = (count: number) =>
  `return pipeline(Array.from({ length: ${count} }, (_, n) => n), (n) => agent(\`<<delay 1000>> <<say \${n}>>\`))`

const answersOf = ({ code, stdout, stderr }) => {
  insist(code === 0, stderr.slice(-1000))
  const report = JSON.parse(stdout)
  return { ...report, right: report.result.filter((answer, n) => answer === `${n}`).length }
}

if (wants("throughput")) {
  const row = table("1-second agents, 20 for each slot", "1 worker", "4 workers", "Gain")
  for (const [name, files] of [
    ["Outside a repository", 0],
    ["In a repository of 200 files", 200],
  ] as const) {
    const rates = []
    for (const size of [1, 4]) {
      const count = 20 * size * SLOTS
      await using it = await cluster(fanOut(count), size, files)
      const ended = await it.start().ended
      insist(answersOf(ended).right === count, "an answer is wrong")
      rates.push((1000 * count) / ended.ms)
    }
    row(name, ...rates.map((rate) => `${rate.toFixed(1)} calls/s`), `${(rates[1] / rates[0]).toFixed(2)}x`)
  }
}

if (wants("latency")) {
  const row = table("From one instant call to the next", "Local", "Queue", "Added", "Added, 95th percentile")
  for (const files of [0, 200, 5000]) {
    await using it = await cluster(`for (let n = 0; n < 200; n++) await agent("call " + n)`, 1, files)
    const gaps = async (start: () => ReturnType<typeof it.start>) => {
      stub.reset()
      insist((await start().ended).code === 0, "a run failed")
      const starts = calls().map(({ startMs }) => startMs)
      return starts
        .slice(1)
        .map((at, n) => at - starts[n])
        .toSorted((a, b) => a - b)
    }
    const local = median(await gaps(() => it.owner.convoke("run", "flow.js")))
    const queued = await gaps(it.start)
    const times = [local, median(queued), median(queued) - local, queued[Math.floor(queued.length * 0.95)] - local]
    row(
      files === 0 ? "Outside a repository" : `In a repository of ${files} files`,
      ...times.map((time) => `${time} ms`),
    )
  }
}

if (wants("kills")) {
  const COUNT = 2000
  await using it = await cluster(fanOut(COUNT), 4, 200)
  const first = it.start()
  for (const [victim, at] of [300, 700].entries()) {
    await reached(at, first)
    it.workers[victim].child.kill("SIGKILL")
    await it.addWorker()
  }
  await reached(1500, first)
  first.child.kill("SIGKILL")
  await first.ended
  await sleep(3000)
  const { right, usage } = answersOf(await it.owner.convoke("resume", "last", "--json").ended)
  const tries = [...Map.groupBy(calls(), ({ prompt }) => prompt).values()]
  const retakes = tries.filter((all) => all.length > 1).map(([cut, again]) => again.startMs - cut.endMs)
  const answered = calls().filter(({ status }) => status === 200).length
  const row = table(`${COUNT} calls, with 2 of 4 workers and then the owner killed`, "")
  row("Lost or wrong", COUNT - right)
  row("Cut short by a kill, and retaken", retakes.length)
  row("Longest wait for a retake", `${(Math.max(0, ...retakes) / 1000).toFixed(1)} s`)
  row("Answers that the model gave twice", answered - COUNT)
  row("Answers charged in the journal", usage.outputTokens / 100)
  insist(right === COUNT, "calls were lost")
}

if (wants("takeovers")) {
  const [AGENTS, TURNS, KILLS] = [8, 30, 4]
  // Each turn but the last adds a line to the agent's own file, so a write that is lost or made twice shows.
  const lines = Array.from({ length: TURNS - 1 }, (_, line) => `${line}`)
  const promptOf = (n: number) =>
    `${lines.map((line) => `<<tool Bash {"command":"echo ${line} | tee -a log-${n}"}>>`).join("")} <<delay 500>> <<say ${n}>>`
  const prompts = JSON.stringify(Array.from({ length: AGENTS }, (_, n) => promptOf(n)))
  await using it = await cluster(`return pipeline(${prompts}, (prompt) => agent(prompt))`, 1, 200)
  const running = it.start()
  for (let kill = 1; kill <= KILLS; kill++) {
    await reached((kill * AGENTS * TURNS) / (KILLS + 1), running)
    it.workers.at(-1).child.kill("SIGKILL")
    await it.addWorker()
  }
  const { right } = answersOf(await running.ended)
  const written = Array.from({ length: AGENTS }, (_, n) =>
    readFileSync(join(it.owner.folder, `log-${n}`), "utf8")
      .trim()
      .split("\n"),
  )
  const distinct = written.reduce((sum, all) => sum + new Set(all).size, 0)
  const events = (await it.owner.convoke("show", "last", "--events").ended).stdout
  const interrupted = events.match(/Its worker was lost/g)?.length ?? 0
  const row = table(`${AGENTS} agents of ${TURNS} turns, with their worker killed ${KILLS} times`, "")
  row("Lost or wrong", AGENTS - right)
  row("Requests needed", AGENTS * TURNS)
  row("Requests made again", calls().length - AGENTS * TURNS)
  row("Writes made twice", written.flat().length - distinct)
  row("Writes missing", AGENTS * lines.length - distinct)
  row("Writes that the agent was told were interrupted", interrupted)
  insist(right === AGENTS && written.flat().length === distinct, "an answer was lost, or a write made twice")
  insist(AGENTS * lines.length - distinct <= interrupted, "a finished write was lost")
  insist(calls().length - AGENTS * TURNS <= AGENTS * KILLS, "more than the requests in flight were made again")
}
await stub.close()
