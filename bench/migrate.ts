/**
 * Measures worktrees and merging, with real git and a stand-in model: `pnpm build && node bench/migrate.ts [FILES]`.
 * It fails if a good edit is lost or a bad one lands.
 */
import { isolatedAgent, Workflow } from "@convoke/core"
import { scriptedBackend } from "@convoke/core/testing"
import { runWorkflow } from "@convoke/runtime"
import * as Effect from "effect/Effect"
import { readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { Fault, type Seen, startFaultyProvider } from "../test-support/FaultyProvider.ts"
import { initRepository } from "../test-support/Repository.ts"
import { insist, median, scratch, table } from "./support/Measure.ts"

const FILES = Number(process.argv[2] ?? 500)
const REPOSITORY_FILES = 5000
const WARM_ROUNDS = 15
/** Every so many files, two editors also append to the same list. */
const CONFLICT_EVERY = 50
const BAD = Math.floor(FILES * 0.63)

const fileOf = (index: number) => `src/${index % 100}/file${index}.js`
const textOf = (index: number, call: string) =>
  `export const f${index} = () => ${call}(${index})\n${"// filler\n".repeat(100)}`
const listOf = (index: number) =>
  index % CONFLICT_EVERY < 2 ? `lists/${Math.floor(index / CONFLICT_EVERY)}.txt` : undefined
const indices = (count: number) => Array.from({ length: count }, (_, index) => index)

const repositoryIn = ({ write, folder }: ReturnType<typeof scratch>) => {
  for (const index of indices(REPOSITORY_FILES)) write(fileOf(index), textOf(index, "before"))
  for (const list of indices(FILES).flatMap((index) => listOf(index) ?? [])) write(list, "start\n")
  return initRepository(folder)
}

/** The time from one call to its agent's start, in a tree with uncommitted work, against a plain new worktree. */
const warmWorktrees = async () => {
  using project = scratch()
  const { git } = repositoryIn(project)
  project.write(fileOf(0), "uncommitted")
  const [ours, plain]: [Array<number>, Array<number>] = [[], []]
  let askedAt = 0
  const backend = scriptedBackend((prompt, { request }) => {
    ours.push(performance.now() - askedAt)
    writeFileSync(join(request.folder, fileOf(Number(prompt))), "edited")
    return "done"
  })
  const round = (index: number) =>
    Effect.suspend(() => {
      const startedAt = performance.now()
      git("worktree", "add", "--quiet", "--detach", join(project.root, `plain${index}`))
      askedAt = performance.now()
      plain.push(askedAt - startedAt)
      return isolatedAgent(String(index + 1))
    })
  const workflow = Workflow.make({
    name: "warm",
    description: "",
    run: () => Effect.forEach(indices(WARM_ROUNDS + 1), round),
  })
  const { folder, env } = project
  const { unmerged } = await runWorkflow(workflow, {
    folder,
    home: env.HOME,
    env,
    backends: [backend],
    backend: backend.name,
  })
  insist(unmerged.length === WARM_ROUNDS + 1, "every agent's edit is kept")

  const [first, warm, added] = [ours[0], median(ours.slice(1)), median(plain.slice(1))]
  const row = table(`In ${REPOSITORY_FILES} files`, "Ready in")
  row("`git worktree add`", `${Math.round(added)} ms`)
  row("Convoke's first worktree", `${Math.round(first)} ms`)
  row("A warm worktree", `${Math.round(warm)} ms (${(added / warm).toFixed(1)}x faster)`)
}

const turnOf = ({ body }: Seen) => 1 + body.messages.filter(({ role }) => role === "assistant").length

/** Plays the planner, the editors, the reviewers and those who resolve conflicts. */
const play: Fault = (response, request) => {
  const { prompt, body } = request
  const turn = turnOf(request)
  const reply = (...calls: Array<[string, object]>) =>
    Fault.reply(calls.length > 0 ? { calls } : { text: "Done." })(response, request)
  if (prompt.startsWith("Plan"))
    return reply(["StructuredOutput", { files: indices(FILES).map(fileOf), guidance: "", verify: [] }])
  if (prompt.includes("Review the edit")) {
    const command = /`(git show \w+)`/.exec(prompt)![1]
    const approved = JSON.stringify(body.messages).includes("+export const")
    return reply(turn === 1 ? ["Bash", { command }] : ["StructuredOutput", { approved, reason: "No edit was shown." }])
  }
  const edits: Array<{ file_path: string; content: string }> = []
  if (prompt.startsWith("Resolve")) {
    const [file_path, list] = /lists\/(\d+)\.txt/.exec(prompt)!
    const first = Number(list) * CONFLICT_EVERY
    edits.push({ file_path, content: `start\n${first}\n${first + 1}\n` })
  } else {
    const index = Number(/file(\d+)\.js/.exec(prompt)![1])
    edits.push({ file_path: fileOf(index), content: textOf(index, index === BAD ? "broken" : "after") })
    if (listOf(index)) edits.push({ file_path: listOf(index)!, content: `start\n${index}\n` })
  }
  if (turn === 1) return reply(...edits.map(({ file_path }): [string, object] => ["Read", { file_path }]))
  return reply(...(turn === 2 ? edits.map((edit): [string, object] => ["Write", edit]) : []))
}

const migration = async () => {
  await using provider = await startFaultyProvider()
  provider.always(play)
  using project = scratch(provider.env.ANTHROPIC_BASE_URL)
  const repository = repositoryIn(project)
  const before = JSON.stringify(repository.untouchable())
  const args = JSON.stringify({
    change: "call after() in place of before()",
    verify: ["sh", "-c", "! grep -r broken src"],
  })
  const worktrees = join(project.env.CONVOKE_HOME, "worktrees")

  const first = project.convoke(
    "run",
    "migrate",
    "--args",
    args,
    "--allow",
    "Bash(sh *)",
    "--max-agents",
    `${3 * FILES}`,
    "--max-usd",
    "1000",
  )
  // A file takes five requests.
  await Promise.race([provider.until(({ length }) => length >= 2.5 * FILES), first.ended])
  const inUse = repository.worktrees()
  first.child.kill("SIGKILL")
  const killed = await first.ended
  insist(killed.code === null, `the run is killed midway: ${killed.stderr.slice(-1000)}`)
  const second = await project.convoke("resume", "last", "--json").ended
  const { status, agents, unmerged, problems } = JSON.parse(second.stdout)

  const read = (path: string) => readFileSync(join(project.folder, path), "utf8")
  const landed = indices(FILES).filter((index) => read(fileOf(index)) === textOf(index, "after"))
  const listed = indices(FILES).filter(
    (index) => listOf(index) && read(listOf(index)!).split("\n").includes(`${index}`),
  )
  insist(landed.length === FILES - 1 && read(fileOf(BAD)) === textOf(BAD, "before"), `all but one land: ${problems}`)
  insist(listed.length === indices(FILES).filter(listOf).length, "both sides of each conflict land")
  insist(status === "partial" && unmerged.map(({ label }) => label).join() === fileOf(BAD), "the bad edit is reported")
  insist(before === JSON.stringify(repository.untouchable()), "the index, branch and stash are as they were")
  const left = [...repository.branches(), ...readdirSync(worktrees)]
  insist(left.length === 1 && repository.worktrees() === 0, `only the bad edit's branch is left: ${left.join()}`)

  const { calls } = JSON.parse((await project.convoke("show", "last", "--json").ended).stdout)
  const count = (label: RegExp) => calls.filter((call) => label.test(call.label)).length
  const openings = provider.requests.filter((request) => turnOf(request) === 1).map(({ prompt }) => prompt)
  const row = table(`\`migrate\`, ${FILES} of ${REPOSITORY_FILES} files`, "")
  row("Good edits landed", `${landed.length} of ${FILES - 1}`)
  row("Conflicts that went to an agent", count(/^resolve /))
  row("Runs of `verify` to find the bad edit", count(/^verify: /))
  row(
    "Agents; reused after the kill; started twice",
    `${agents.total}; ${agents.cached}; ${openings.length - new Set(openings).size}`,
  )
  row("Worktrees at the kill", inUse)
  row("Time before the kill, and after", `${(killed.ms / 1000).toFixed(0)} s, ${(second.ms / 1000).toFixed(0)} s`)
}

await warmWorktrees()
await migration()
