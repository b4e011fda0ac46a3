import { expect, it } from "vitest"
import { makeProject, script } from "../../../../test-support/Cli.ts"
import { initRepository } from "../../../../test-support/Repository.ts"

const FILES = JSON.stringify(Array.from({ length: 6 }, (_, n) => `f${n}`))
const checks = (wrap) => `[1, 2, 3].map((n) => ${wrap}agent(found + ' check ' + n))`

const FLOWS = {
  "pipeline.js": script(`await agent('plan')
    const all = await pipeline(${FILES}, (file) => agent(file), async (found) => (await parallel(${checks("() => ")}))[0])
    return agent('report ' + all.length)`),
  "promises.js": script(`await agent('plan')
    const all = await Promise.all(${FILES}.map(async (file) => {
      const found = await agent(file)
      return Promise.all(${checks("")})
    }))
    return agent('report ' + all.length)`),
  "raced.js": script(`await agent('plan')
    const each = async (file) => {
      const found = await agent(file)
      await new Promise((resolve) => setTimeout(resolve, 5))
      return parallel(${checks("() => ")})
    }
    const late = new Promise((resolve) => setTimeout(resolve, 600000))
    const all = await Promise.race([late, parallel(${FILES}.map((file) => () => each(file)))])
    return agent('report ' + all.length)`),
  "typed.ts": `import { agent, parallel, pipeline, successes, Workflow } from "@convoke/core"
    import * as Effect from "effect/Effect"
    export default Workflow.make({ name: "typed", description: "A test", run: () => Effect.gen(function* () {
      yield* agent("plan")
      const all = yield* successes(pipeline(${FILES}, (file) => agent(file), (found) => parallel(${checks("")})))
      return yield* agent("report " + all.length)
    }) })`,
}

it.each(Object.keys(FLOWS))("pilots %s, prices the rest, and pays for nothing again", async (file) => {
  await using project = await makeProject(FLOWS)
  project.installPackages()
  const { json: pilot } = await project.convoke("run", file, "--sample", "2", "--json")
  expect(pilot).toMatchObject({ status: "suspended", problems: [], agents: { total: 9, live: 9 } })
  expect(pilot.sample).toMatchObject({ fanOuts: [{ items: 6, agents: 8 }], rest: { items: 4, agents: 16 } })
  expect(pilot.sample.fanOuts[0].results.map(({ value }) => JSON.stringify(value))).toEqual([
    expect.stringContaining("echo:f0"),
    expect.stringContaining("echo:f1"),
  ])
  expect(pilot.sample.rest.usd).toBeCloseTo((pilot.usage.usd * 16) / 9)

  const { json: whole } = await project.convoke("resume", "last", "--json")
  expect(whole).toMatchObject({ status: "completed", result: "echo:report 6", agents: { live: 17, cached: 9 } })
  expect(whole.sample).toBeUndefined()
})

it("keeps the sample in a fork, widens it on request, and names a ceiling that the rest would pass", async () => {
  await using project = await makeProject(FLOWS)
  const { stdout, stderr } = await project.convoke("run", "pipeline.js", "--sample", "1", "--max-agents", "20")
  expect(stdout).toBe("Item 1 of 6: f0\necho:echo:f0 check 1\n")
  expect(stderr).toMatch(/5 items left would take about 20 agents and \$.*resume \w+ --max-agents 35/s)
  const fork = await project.convoke("fork", "last", "--rerun", "*", "--json")
  expect(fork.json).toMatchObject({ agents: { live: 5 }, sample: { rest: { items: 5 } } })
  const wider = await project.convoke("resume", "last", "--sample", "3", "--json")
  expect(wider.json).toMatchObject({ agents: { live: 8, cached: 5 }, sample: { rest: { items: 3, agents: 12 } } })
})

it("samples fan-outs that run side by side, shows an item's failure, and completes if no item is left", async () => {
  await using project = await makeProject({
    "flow.js": script(`const check = (n) => { if (n === 1) throw new Error('bad'); return agent('n' + n) }
      return Promise.all([pipeline([1, 2, 3], check), pipeline([4, 5, 6, 7], check)])`),
  })
  const { json } = await project.convoke("run", "flow.js", "--sample", "2", "--json")
  expect(json.sample.fanOuts.map(({ results }) => results.map(({ value, error }) => error ?? value))).toEqual([
    ["bad", "echo:n2"],
    ["echo:n4", "echo:n5"],
  ])
  expect((await project.convoke("resume", "last", "--sample", "4", "--json")).json.status).toBe("partial")
})

it("pilots the built-in sweep", async () => {
  await using project = await makeProject({ "a.js": "try { run() } catch {}" })
  initRepository(project.folder)
  const { json } = await project.convoke("run", "sweep", "swallowed errors", "--sample", "1", "--json")
  expect(json).toMatchObject({ status: "suspended", sample: { rest: { items: 1 } } })
})

it("lets a pilot of migrate that has taken every file send an edit back", async () => {
  await using project = await makeProject({})
  initRepository(project.folder)
  const change = '<<tool Write {"file_path":"a.txt","content":"x"}>> <<json {"approved":true,"reason":""}>>'
  const args = JSON.stringify({ change, files: ["a.txt"], verify: ["test", "!", "-e", "a.txt"] })
  const { json } = await project.convoke("run", "migrate", "--args", args, "--allow", "Bash", "--sample", "1", "--json")
  expect(json).toMatchObject({ status: "partial", agents: { total: 3 }, result: expect.stringContaining("1 did not") })
})

it("pilots a task file's foreach", async () => {
  const node = (id, more = "") => `{ id: ${id}, mode: sequential, providers: [default], ${more} }`
  await using project = await makeProject({
    "each.task.md": `---\nname: Each\ninputs: { item: item }\nnodes: [{ id: item, mode: input, source: "{{file:none}}" }, ${node("look", "needs: [item]")}]\n---\n## look\n{{item.output}}`,
    "flow.task.md": `---\nname: All\nnodes: [{ id: g, mode: foreach, workflow: each.task.md, item_input: item, max_items: 3, items: [{ n: 1 }, { n: 2 }, { n: 3 }] }, ${node("sum", "needs: [g]")}]\n---\n## g\n## sum\nSum`,
  })
  const { json } = await project.convoke("run", "flow.task.md", "--sample", "1", "--json")
  expect(json).toMatchObject({ status: "suspended", agents: { total: 1 }, sample: { rest: { items: 2, agents: 2 } } })
  expect(json.sample.fanOuts[0].results[0].value.nodes["g.i0.look"].output).toBe('echo:{"n":1}')
  const whole = await project.convoke("resume", "last", "--json")
  expect(whole.json).toMatchObject({ status: "completed", agents: { live: 3, cached: 1 } })
})

const LOOPS = {
  "plain.js": [
    script(`await agent('plan')\nfor (const file of ${FILES})\n  await agent('check ' +\n  await agent(file))`),
    5,
    13,
  ],
  "batches.js": [
    script(`for (const file of ${FILES}) await parallel([1, 2].map((n) => () => agent(file + n)))`),
    2,
    12,
  ],
  "nested.js": [
    script(`await parallel(['a', 'b'].map((kind) => () => pipeline(${FILES}, (file) => agent(kind + file))))`),
    4,
    12,
  ],
  "pool.js": [
    script(
      `const left = ${FILES}\nawait Promise.all([1, 2].map(async () => { while (left.length) await agent(left.shift()) }))`,
    ),
    2,
    6,
  ],
  "each.ts": [
    `import { agent, Workflow } from "@convoke/core"
    import * as Effect from "effect/Effect"
    export default Workflow.make({ name: "typed", description: "A test", run: () =>
      Effect.forEach(${FILES}, (file) => agent(file).pipe(
        Effect.flatMap((found) => agent("check " + found))), { concurrency: 4 }) })`,
    4,
    12,
  ],
} as const

it.each(Object.entries(LOOPS))("stops the loop of %s, and pays for nothing again", async (file, [text, taken, all]) => {
  await using project = await makeProject({ [file]: text })
  project.installPackages()
  const { json, stderr } = await project.convoke("run", file, "--sample", "2", "--json")
  expect(json).toMatchObject({ status: "suspended", agents: { total: taken }, sample: { rest: { atLeast: true } } })
  expect(stderr).toMatch(
    new RegExp(`The loop at ${file}:\\d has at least \\d items? left, at about \\d agents? and \\$`),
  )
  const whole = await project.convoke("resume", "last", "--json")
  expect(whole.json).toMatchObject({ status: "completed", agents: { live: all - taken, cached: taken } })
})

it("says when a pilot was the whole run, and refuses one of a task file that has nothing to sample", async () => {
  await using project = await makeProject({
    "flow.js": script(`return pipeline([1, 2, 3], (n) => agent('n' + n),\n (found) => parallel(${checks("() => ")}))`),
    "flow.task.md": "---\nname: One\nnodes: [{ id: a, mode: sequential, providers: [default] }]\n---\n## a\nGo",
  })
  const refused = await project.convoke("run", "flow.task.md", "--sample", "1")
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("no foreach")])
  const whole = await project.convoke("run", "flow.js", "--sample", "3")
  expect([whole.code, whole.stderr]).toEqual([0, expect.stringMatching(/12 agents.*This was the whole run/s)])
})
