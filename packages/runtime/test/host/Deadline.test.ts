import { execFileSync } from "node:child_process"
import { expect, it } from "vitest"
import { Overdue, withDeadline } from "../../src/host/Deadline.ts"

it("gives what the work gives, and throws what it throws", () => {
  const error = new Error("its own")
  expect(withDeadline(10_000, () => undefined)).toBeUndefined()
  expect(withDeadline(10_000, () => error)).toBe(error)
  expect(() => withDeadline(10_000, () => JSON.parse("{"))).toThrow(SyntaxError)
})

it("cuts off work that never ends, past its own catch, and then runs more", () => {
  const endless = () => {
    try {
      return /(a+)+$/.test(`${"a".repeat(60)}b`)
    } catch {
      return "caught"
    }
  }
  expect(() => withDeadline(20, endless)).toThrow(Overdue)
  expect(withDeadline(10_000, () => "next")).toBe("next")
})

it("runs no promise job early, and never cuts off what follows the work", () => {
  const order: Array<string> = []
  queueMicrotask(() => order.push("job"))
  withDeadline(200, () => order.push("work"))
  for (const until = performance.now() + 300; performance.now() < until;);
  expect(order).toEqual(["work"])
})

it("works in a worker thread of a program that forbids eval, and keeps no process alive", () => {
  const module = import.meta.resolve("../../src/host/Deadline.ts")
  const inWorker = `import("${module}").then(({ withDeadline }) => {
    try { withDeadline(20, () => { for (;;); }) } catch (error) { console.log(error.constructor.name) }
    console.log(withDeadline(1e9, () => "done"))
  })`
  const code = `new worker_threads.Worker(new URL(${JSON.stringify(`data:text/javascript,${encodeURIComponent(inWorker)}`)}))`
  const flags = ["--disallow-code-generation-from-strings", "-e", code]
  expect(execFileSync(process.execPath, flags, { env: {}, encoding: "utf8" })).toBe("Overdue\ndone\n")
})
