import { expect, it } from "vitest"
import { makeProject, script } from "../../../../test-support/Cli.ts"

const flow = (word, files) =>
  script(`await pipeline(${JSON.stringify(files)}, (file) => agent('${word} ' + file, { label: 'read:' + file }))
    await agent('${word} with no label')
    return agent('the same', { label: 'report' })`)

it("pairs the calls of a run and its fork, whatever their order, and prices reused answers as they were paid for", async () => {
  await using project = await makeProject({ "flow.js": flow("old", ["a", "b", "gone"]) })
  const first = (await project.convoke("run", "flow.js", "--json")).json
  project.write("flow.js", flow("new\\u001b", ["b", "a", "added"]))
  await project.convoke("fork", first.run)

  const { json } = await project.convoke("compare", first.run, "last", "--json")
  expect(json.calls.map(({ verdict, a, b }) => [verdict, a?.answer, b?.answer])).toEqual([
    ["different", "echo:old a", "echo:new\u001b a"],
    ["different", "echo:old b", "echo:new\u001b b"],
    ["onlyA", "echo:old gone", undefined],
    ["different", "echo:old with no label", "echo:new\u001b with no label"],
    ["same", "echo:the same", "echo:the same"],
    ["onlyB", undefined, "echo:new\u001b added"],
  ])
  expect(json).toMatchObject({ sameResult: true, a: { usage: first.usage }, b: { usage: { usd: first.usage.usd } } })

  const [all, one, none] = await Promise.all(
    [[], ["read:a"], ["absent"]].map((call) => project.convoke("compare", first.run, "last", ...call)),
  )
  expect(all.stdout).toContain("Answers: 1 same, 3 different, 1 only in A, 1 only in B. The results are the same.")
  expect(all.stdout).toMatch(/For the 4 calls that both have: (\$[\d.]+) and \S+ in A, \1 and \S+ in B\./)
  expect(one.stdout).toMatch(/echo:old a.*echo:new\\u001b a/s)
  expect(all.stdout + one.stdout).not.toContain("\u001b")
  expect([none.code, none.stderr]).toEqual([2, expect.stringContaining('Neither run has a call "absent"')])
})
