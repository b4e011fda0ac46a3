import { afterEach, describe, expect, it, vi } from "vitest"
import { OUTCOME, run, scratch, script, valueOf } from "./Harness.ts"

afterEach(() => vi.unstubAllEnvs())

describe("the sandbox", () => {
  it("has no way out", async () => {
    const names = `process require module Buffer fetch __dirname URL TextEncoder structuredClone queueMicrotask
      setInterval crypto performance WeakRef WebAssembly Temporal`.split(/\s+/)
    expect(await valueOf("return args.filter((name) => name in globalThis)", { args: names })).toEqual([])
  })

  it.each([
    "Date.now()",
    "Date(0)",
    "new Date()",
    "new (class extends Date {})()",
    "new (new Date(0).constructor)()",
    "Reflect.construct(Date, [])",
    "[0].map(Math.random)",
    "new Intl.DateTimeFormat().format()",
    "Intl.DateTimeFormat('de').formatToParts(undefined)",
    "eval('1')",
    "new Function('return 1')",
    "agent.constructor('return 1')",
    "(async () => {}).constructor('return 1')",
    "(function* () {}).constructor('return 1')",
    "(async function* () {}).constructor('return 1')",
  ])("throws a catchable error for %s", async (code) => {
    expect(await valueOf(`${OUTCOME} return outcome(() => ${code})`)).toMatch(/Error: .*(args|code from text)/)
  })

  it("keeps dates and functions otherwise as they are", async () => {
    const body = `class Day extends Date {}; function f(a) {\r\n return [\r\n a.b] }
      return [new Day(5) instanceof Day, new Date(5) instanceof Date, Date.UTC(1970, 0, 2), f instanceof Function, String(f)]`
    expect(await valueOf(body)).toEqual([true, true, 86_400_000, true, "function f(a) {\n return [\n a.b] }"])
  })

  it("hides the marks of a call from its function's text", async () => {
    const code = "async () => [await agent(('src/*@*/a')), await agent(\n'b' + 1 / 2, {}), agent()]"
    expect(await valueOf(`return String(${code})`)).toBe(code)
  })

  it.each(["agent('')", "agent((''))", "agent (...[''])", "agent?.('')", "globalThis.agent('')", "[''].map(agent)[0]"])(
    "knows the line of %s",
    async (call) => {
      expect((await run(`\n\nawait ${call}.catch(() => {})`)).notes).toEqual([
        expect.stringMatching(/^test.js:4: .*blank/),
      ])
    },
  )

  it("blames a call that starts on the line where another ends", async () => {
    const { notes } = await run("await Promise.allSettled([agent('a', {\n}), agent('')])")
    expect(notes).toEqual([expect.stringMatching(/^test.js:3: .*blank/)])
  })

  it.each([
    ["function agent(...given) { return [typeof this, ...given] }", ["undefined", "a"]],
    ["const agent = { call: () => 'called' }", "TypeError: not a function"],
    ["let agent", "TypeError: not a function"],
  ])("leaves a script's own agent alone: %s", async (own, outcome) => {
    expect(await valueOf(`${OUTCOME} ${own}; return outcome(() => agent('a'))`)).toEqual(outcome)
  })

  it("passes any text in and out, also as its memory grows", async () => {
    const text = "é\0\u{1F600}\uD800\n".repeat(10)
    const body = `const first = await agent(args); const held = new Uint8Array(64e6)
      return [first, (await agent(args.repeat(2e4))) === args.repeat(2e4), held.length]`
    expect(await valueOf(body, { args: text, answer: (prompt) => prompt })).toEqual([text, true, 64e6])
  })

  it("is in UTC wherever the host is", async () => {
    vi.stubEnv("TZ", "Asia/Tokyo")
    expect(new Date(0).getHours()).toBe(9)
    const body =
      "return [new Date(0).getHours(), +new Date(1970, 0, 1), Date.parse('1970-01-01T00:00'), new Date(0).toLocaleDateString(undefined, { hour: 'numeric', hour12: true })]"
    expect(await valueOf(body)).toEqual([0, 0, 0, expect.stringMatching(/^1\/1\/1970, 12\sAM$/)])
  })

  it.each([
    "['b', 'A', 'a', 'é', 'Z', '_'].toSorted((x, y) => x.localeCompare(y))",
    "['a10', 'a9'].sort(new Intl.Collator('en', { numeric: true }).compare)",
    "[1234.5, NaN, -Infinity, -0, 10n ** 20n].map((n) => n.toLocaleString('de'))",
    "[1000, null, new Date(0)].toLocaleString('en-GB', { timeZone: 'Asia/Tokyo' })",
    "'I'.toLocaleLowerCase('tr')",
    "new Intl.NumberFormat('en', { style: 'currency', currency: 'USD' }).formatToParts(3)",
    "new Intl.DateTimeFormat('fr', { dateStyle: 'long', timeZone: 'UTC' }).format(new Date(0))",
    "new Intl.ListFormat('en').format(new Set(['a', 'b', 'c']))",
    "[new Intl.PluralRules('en').select(1), new Intl.RelativeTimeFormat('en').format(-1, 'day')]",
    "[...new Intl.Segmenter('en').segment('a👨‍👩‍👧')].map((part) => part.segment)",
    "[new Intl.Locale('de-AT').region, Intl.getCanonicalLocales('EN-us'), Intl.Collator.supportedLocalesOf('de')]",
    "(() => { try { new Intl.NumberFormat('no good') } catch (error) { return error instanceof RangeError } })()",
  ])("agrees with Node on %s", async (code) => {
    expect(await valueOf(`return ${code}`)).toEqual((await import("node:vm")).runInThisContext(code))
  })
})

describe("a script that runs away", () => {
  const paidThen = (code: string) => `await agent('paid'); log('so far');\n${code}`

  it.each([
    "for (;;) {}",
    "for (;;) try { for (;;) {} } catch {}",
    "for (;;) await null",
    "for (;;) new Promise(() => { for (;;) {} })",
    "const big = new Float64Array(5e6); for (;;) big.reverse().reverse().includes(1)",
    "const again = () => { Promise.resolve().then(again); Promise.resolve().then(again) }; again(); await agent('b')",
    "/(a+)+$/.test('a'.repeat(60) + 'b')",
    "for (;;) await parallel([() => 1])",
    "for (;;) await agent('a', { agentType: 'none' }).catch(() => {})",
    "for (;;) agent('a')",
    "await workflow('spin').catch(() => {})",
  ])("is stopped in %s, and keeps what it paid for", async (code) => {
    const { place } = scratch({ "project/.claude/workflows/spin.js": script("for (;;) {}", "spin") })
    const first = await run(paidThen(code), { place, limits: { cpuMs: 300 } })
    expect(first).toMatchObject({
      status: "failed",
      error: expect.stringContaining("without waiting"),
      logs: ["so far"],
    })
    expect(await run(paidThen(""), { journal: first.journal })).toMatchObject({ status: "completed", prompts: [] })
  })

  it("is stopped inside a built-in, even after many quick turns", async () => {
    const body = `for (let n = 0; n < 200; n++) await agent('call ' + n)
      Array.prototype.includes.call({ length: 2 ** 50 }, 1)`
    expect((await run(body, { limits: { cpuMs: 300 } })).error).toContain("without waiting")
  })

  it.each([
    "const all = []; for (;;) all.push({ n: [all.length] })",
    "const all = []; for (;;) try { all.push(new Uint8Array(1e6)) } catch {}",
    "const text = 'x'.repeat(1e6); for (;;) agent(text)",
  ])("runs out of memory in %s", async (code) => {
    const { status, error } = await run(paidThen(code), { limits: { memoryMb: 32 } })
    expect([status, error]).toEqual(["failed", expect.stringContaining("out of memory: its limit is 32 MB")])
  })

  it("can catch its own endless recursion", async () => {
    expect(await valueOf(`${OUTCOME} const f = () => (budget.spent(), f()); return outcome(f)`)).toMatch(/^RangeError/)
    expect((await run("\nconst f = () => f(); f()")).error).toMatch(/^test.js:3: RangeError/)
  })

  it("loses only the item that recurses through parallel", async () => {
    const { status, problems } = await run("const f = () => parallel([f]); await f()")
    expect([status, problems]).toEqual(["partial", [expect.stringContaining("RangeError")]])
  })

  it("fails cleanly on data nested too deep for the host", async () => {
    expect((await run("JSON.parse('['.repeat(1e6))")).error).toContain("too deep")
  })

  it.each([
    "await new Promise(() => {})",
    "await pipeline([1, 2], (n) => agent('a' + n), (_, n) => n === 1 || new Promise(() => {}))",
    "await new Promise((resolve) => clearTimeout(setTimeout(resolve, 1e6)))",
  ])("is told that it would wait forever in %s", async (code) => {
    expect((await run(paidThen(code))).error).toContain("can never settle")
  })

  it("cannot crash the host by changing built-ins", async () => {
    expect((await run("Object.prototype.toJSON = () => 1; log('a')")).error).toContain("built-in objects")
  })
})
