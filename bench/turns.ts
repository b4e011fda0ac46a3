/**
 * What storing every turn gives and costs: `kills`, `size`, `time` and `whole`, or only those named. `SCALE=0.1` runs a
 * tenth of the first two, and for the last `CONVOKE_CLI` names another build and `FILES=20000` adds files to the repository.
 */
import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { globSync, readFileSync, statSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { buffer } from "node:stream/consumers"
import { setTimeout as sleep } from "node:timers/promises"
import { sendMessage } from "../test-support/model-stub.mjs"
import { bundle } from "./support/Bundle.ts"
import { alternate, insist, median, ROOT, scratch, script, seeded, table } from "./support/Measure.ts"

const SCALE = Number(process.env.SCALE ?? 1)
const wants = (part: string) => process.argv.length === 2 || process.argv.includes(part)
const range = (length: number) => Array.from({ length }, (_, n) => n)

/**
 * A model for agents whose prompts are `agent N`. `play` gives the tool to call at a turn, counted from 0, or nothing
 * to answer. The turn is read off the id of the last tool result, as parsing gigabytes would slow the stand-in down.
 */
const startModel = async (
  play: (agent: number, turn: number, body: Buffer) => readonly [string, object] | undefined,
) => {
  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined)
    if (body === undefined) return
    const numberAt = (at: number, label: string) =>
      at < 0 ? -1 : Number.parseInt(body.toString("latin1", at + label.length, at + label.length + 9))
    const [PROMPT, RESULT] = ['"agent ', '"tool_use_id":"turn_']
    const [agent, turn] = [numberAt(body.indexOf(PROMPT), PROMPT), numberAt(body.lastIndexOf(RESULT), RESULT) + 1]
    const [name, input] = play(agent, turn, body) ?? []
    const block = name ? { type: "tool_use", id: `turn_${turn}`, name, input } : { type: "text", text: `${turn} tools` }
    sendMessage(response, { model: "stand-in", stream: true }, "msg", [block], 100)
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}`, [Symbol.asyncDispose]: close }
}

const fleet = (size: number, options = "{}", then = "") =>
  script(`const answers = await parallel(Array.from({ length: ${size} }, (_, n) => () => agent('agent ' + n, ${options})))
${then}
return answers`)

const LIMITS = ["--max-agents", "10000", "--max-usd", "10000", "--yes"]

/** Cuts Convoke's own source into files of 10 kB, and gives a model whose agents read one at each turn. */
const readers = (turns: number) => {
  const paths = globSync(join(ROOT, "packages", "*", "src", "**", "*.ts"))
  const source = paths.map((path) => readFileSync(path, "utf8")).join("")
  const pieces = range(Math.floor(source.length / 10_000)).map((n) => source.slice(n * 10_000, (n + 1) * 10_000))
  return {
    pieces,
    play: (agent: number, turn: number) =>
      turn < turns ? (["Read", { file_path: `${(agent * turns + turn) % pieces.length}.ts` }] as const) : undefined,
    writeTo: (project: ReturnType<typeof scratch>) => pieces.forEach((text, n) => project.write(`${n}.ts`, text)),
  }
}

const commitAll = ({ folder, env }: ReturnType<typeof scratch>) => {
  for (const words of [
    "init -q",
    "add -A",
    "-c gc.auto=0 -c user.name=B -c user.email=b@example.invalid commit -qm start",
  ])
    execFileSync("git", words.split(" "), { cwd: folder, env })
}

/** On Linux, of a process and all that it has started, ended or not. The four fields count hundredths of a second. */
const cpuMsOf = (pid: number): number => {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)!.split(" ")
  const own = fields.slice(11, 15).reduce((sum, ticks) => sum + 10 * Number(ticks), 0)
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? []
  return children.reduce((sum, child) => sum + cpuMsOfLiving(Number(child)), own)
}

/** One that ends meanwhile is counted with its parent at the next reading. */
const cpuMsOfLiving = (pid: number) => {
  try {
    return cpuMsOf(pid)
  } catch {
    return 0
  }
}

const row = table("Work", "Outcome")

if (wants("kills")) {
  const [kills, agents, TURNS, SLOTS] = [200 * SCALE, Math.ceil(64 * SCALE), 50, 16]
  /** By agent: the replies in the journal at the last kill, and the turns that it has asked for. */
  const [stored, asked] = [range(agents).map(() => 0), range(agents).map(() => new Set<number>())]
  const interrupted = new Set<string>()
  let [repaid, again] = [0, 0]
  let onNewTurn = () => {}
  await using model = await startModel((agent, turn, body) => {
    repaid += Number(turn < stored[agent])
    if (asked[agent].has(turn)) again++
    else onNewTurn()
    asked[agent].add(turn)
    if (body.includes("was interrupted", body.lastIndexOf('"tool_use_id"'))) interrupted.add(`${agent} ${turn - 1}`)
    if (turn === TURNS - 1) return undefined
    // Each write adds a line, so one that is made twice shows.
    const file_path = `${agent}.txt`
    if (turn % 10 === 5) return ["Bash", { command: `echo ${turn} >> ${file_path}` }]
    return turn % 2 === 0
      ? ["Read", { file_path }]
      : ["Edit", { file_path, old_string: "END", new_string: `${turn}\nEND` }]
  })
  using project = scratch(model.url)
  project.write("flow.js", fleet(agents, "n % 8 ? {} : { isolation: 'worktree' }", "await convoke.merge()"))
  for (const agent of range(agents)) project.write(`${agent}.txt`, "END\n")
  commitAll(project)

  const random = seeded(1)
  const agentOf = new Map<number, number>()
  let [seen, killed, most] = [0, 0, 0]
  for (let round = 0; round <= kills; round++) {
    const before = again
    const words = round === 0 ? ["run", "flow.js", "--allow", "Bash(echo *)", "--allow", "Edit"] : ["resume", "last"]
    const run = project.convoke(...words, ...LIMITS, "--json")
    // Kills go by progress, so that they hit every part of an agent's life on a slow machine too. One in four may come
    // sooner, during start-up or replay.
    if (round < kills) {
      let turnsLeft = random() * 24
      const farEnough = new Promise<void>((resolve) => (onNewTurn = () => void (--turnsLeft <= 0 && resolve())))
      await Promise.race([farEnough, run.ended, ...(round % 4 === 3 ? [sleep(random() * 900)] : [])])
      await sleep(random() * 30)
      run.child.kill("SIGKILL")
    }
    const { code, stdout } = await run.ended
    killed += Number(code === null)
    most = Math.max(most, again - before)
    if (round === kills)
      insist(JSON.parse(stdout).status === "completed", `the killed run's status: ${stdout.slice(0, 3000)}`)
    using journal = new DatabaseSync(join(project.env.CONVOKE_HOME, "journal.db"))
    for (const { seq, data } of journal.prepare("SELECT seq, data FROM commits WHERE seq > ? ORDER BY seq").all(seen)) {
      seen = seq
      for (const { _tag, call, prompt } of JSON.parse(data)) {
        if (_tag === "CallRequested" && prompt) agentOf.set(call, Number(prompt.split(" ")[1]))
        if (_tag === "AgentReplied") stored[agentOf.get(call)]++
      }
    }
  }
  let [twice, lost] = [0, 0]
  for (const agent of range(agents)) {
    const lines = readFileSync(join(project.folder, `${agent}.txt`), "utf8").split("\n")
    for (const turn of range(TURNS - 1).filter((n) => n % 2 === 1)) {
      const made = lines.filter((line) => line === String(turn)).length
      twice += Number(made > 1)
      lost += Number(made === 0 && !interrupted.has(`${agent} ${turn}`))
    }
  }
  row(
    `${killed} random \`kill -9\`s of ${agents} agents of ${TURNS} turns`,
    `${repaid} stored replies paid for again, and ${again} that were in flight (at most ${most} after one kill, with ${SLOTS} slots). ` +
      `${twice} writes made twice, ${lost} lost unannounced, and ${interrupted.size} reported to their agents as interrupted`,
  )
}

if (wants("size")) {
  const [agents, { play, writeTo }] = [2000 * SCALE, readers(20)]
  await using model = await startModel(play)
  using project = scratch(model.url)
  writeTo(project)
  project.write("flow.js", fleet(agents))
  const run = await project.convoke("run", "flow.js", ...LIMITS).ended
  insist(JSON.parse(run.stdout).filter((answer) => answer === "20 tools").length === agents, "the readers' answers")
  const bytes = globSync(join(project.env.CONVOKE_HOME, "journal.db*")).reduce(
    (sum, path) => sum + statSync(path).size,
    0,
  )
  const [resume, show] = [
    await project.convoke("resume", "last").ended,
    await project.convoke("show", "last", "7").ended,
  ]
  const cost = ({ ms, mb }) => `${(ms / 1000).toFixed(1)} s and ${Math.round(mb)} MB of memory`
  row(
    `${agents} agents, each with 20 tool results of 10 kB`,
    `${Math.round(bytes / 1e6)} MB of journal. \`run\` takes ${cost(run)}, \`resume\` ${cost(resume)}, and \`show\` of one call ${cost(show)}`,
  )
}

if (wants("time")) {
  const [TURNS, AGENTS, driver] = [20, 11, await bundle("Stored")]
  const { play, pieces, writeTo } = readers(TURNS)
  const write = (agent: number, turn: number) =>
    turn < TURNS
      ? ([
          "Write",
          { file_path: `new/${agent}/${turn}.ts`, content: pieces[(agent * TURNS + turn) % pieces.length] },
        ] as const)
      : undefined
  for (const [name, moves] of [
    ["reads 10 kB", play],
    ["writes 10 kB", write],
  ] as const) {
    await using model = await startModel(moves)
    const measure = (mode: string) => async () => {
      using project = scratch(model.url)
      writeTo(project)
      project.write("flow.js", fleet(AGENTS))
      const { code, stdout, stderr } = await project.start([process.execPath, driver, mode]).ended
      insist(code === 0, stderr)
      return JSON.parse(stdout)
    }
    const { stored, ephemeral } = await alternate({ stored: measure("stored"), ephemeral: measure("ephemeral") })
    const added = (clock: string) =>
      (median(stored.map((ms, round) => ms[clock] - ephemeral[round][clock])) / ((AGENTS - 1) * (TURNS + 1))).toFixed(1)
    row(`A turn that ${name}`, `The journal adds ${added("wall")} ms, and ${added("cpu")} ms of CPU time`)
  }
}

// `time` leaves out what a run with no journal does too, such as taking looks and keeping files for `undo`.
if (wants("whole")) {
  const [WARM_UP, TURNS] = [10, 60]
  const { pieces, writeTo } = readers(TURNS)
  const uses: Record<string, (turn: number) => readonly [string, object]> = {
    "reads 10 kB": (turn) => ["Read", { file_path: `${turn}.ts` }],
    "edits a file": (turn) => ["Edit", { file_path: "notes.txt", old_string: "END", new_string: `${turn}\nEND` }],
    "writes a new file of 10 kB": (turn) => ["Write", { file_path: `new/${turn}.ts`, content: pieces[turn] }],
    "runs a command that writes": (turn) => ["Bash", { command: `echo ${turn} >> notes.txt` }],
  }
  for (const [name, use] of Object.entries(uses)) {
    const measure = async (options: string) => {
      const spent: Array<number> = []
      await using model = await startModel((_, turn, body) => {
        insist(!body.includes('"is_error":true'), `a turn that ${name}`)
        if (turn === WARM_UP || turn === TURNS) spent.push(cpuMsOf(run.child.pid))
        return turn === 0 ? ["Read", { file_path: "notes.txt" }] : turn < TURNS ? use(turn) : undefined
      })
      using project = scratch(model.url)
      writeTo(project)
      for (const n of range(Number(process.env.FILES ?? 0))) project.write(`more/${n % 1000}/${n}.txt`, `${n}\n`)
      project.write("notes.txt", "END\n")
      project.write("flow.js", fleet(1, options))
      commitAll(project)
      const run = project.convoke("run", "flow.js", "--allow", "Bash(echo *)", ...LIMITS)
      const { code, stderr } = await run.ended
      insist(code === 0, stderr)
      return Math.round((spent[1] - spent[0]) / (TURNS - WARM_UP))
    }
    const [inPlace, isolated] = [await measure("{}"), await measure("{ isolation: 'worktree' }")]
    row(`A whole turn that ${name}`, `${inPlace} ms of CPU time, or ${isolated} ms in a worktree`)
  }
}
