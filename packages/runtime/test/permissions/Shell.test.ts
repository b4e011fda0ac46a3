import * as fc from "fast-check"
import { spawnSync } from "node:child_process"
import { expect, it } from "vitest"
import { parseLine } from "../../src/permissions/shell/ShellParser.ts"
import { makeProject } from "./Project.ts"

const samples = (pieces: Array<string>, numRuns: number) =>
  fc.sample(fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 9 }), { numRuns, seed: 7 })

/** Runs each line in one bash that has no programs, and gives what each printed. */
const inBash = (prelude: string, commands: Array<string>, cwd: string) => {
  const script = `PATH=/missing; ${prelude}; while IFS= read -r -d '' line; do (eval "$line"; wait) </dev/null; printf '\\1'; done`
  const input = commands.map((command) => `${command}\0`).join("")
  const { stdout } = spawnSync("bash", ["--norc", "-c", script], {
    input,
    cwd,
    env: { HOME: "/h", PATH: "/usr/bin:/bin" },
    stdio: ["pipe", "pipe", "ignore"],
    encoding: "utf8",
  })
  const outputs = stdout.split("\x01").slice(0, -1)
  expect(outputs).toHaveLength(commands.length)
  return outputs
}

it("reads a literal word as bash does", async () => {
  const pieces = [..."ab/.,{}'\"\\ ~$=*[]#:".split(""), "{a,b}", "\\\n", "$'", "''"]
  const cases = (await samples(pieces, 6000)).flatMap((text) => {
    const { steps, opaque } = parseLine(`show ${text}`, "/h")
    const words = steps[0]?.words.slice(1) ?? []
    const certain = !opaque && steps.length === 1 && words.every((word) => word.kind === "literal")
    return certain ? [{ command: `show ${text}`, printed: words.map((word) => `<${word.value}>`).join("") }] : []
  })
  const show = `show() { for word; do printf '<%s>' "$word"; done; }`
  const printed = inBash(
    show,
    cases.map(({ command }) => command),
    makeProject({ a: "", b: "" }).folder,
  )
  expect(cases.length).toBeGreaterThan(1000)
  // An empty output is a syntax error, which runs nothing.
  expect(
    cases
      .map((it, at) => ({ ...it, bash: printed[at] }))
      .filter((it) => it.bash !== "" && it.bash !== it.printed)
      .slice(0, 20),
  ).toEqual([])
})

it("finds every command that bash would run", async () => {
  const phrases = [
    "mark",
    " mark ",
    "$(mark)",
    "`mark`",
    "&&",
    "$(",
    "<(",
    "${x",
    "{ ",
    "\\\n",
    "<<E",
    "<<'E'",
    "\nE\n",
  ]
  const pieces = [...phrases, ...";|\n()`'\"\\# $}".split("")]
  const unmarked = (await samples(pieces, 12_000))
    .map((text) => `true ${text}`)
    .filter((command) => {
      const { steps, opaque } = parseLine(command, "/h")
      return (
        command.includes("mark") &&
        !opaque &&
        steps.every(({ words }) => words[0] === undefined || words[0].value === "true")
      )
    })
  const printed = inBash("exec 3>&1; mark() { printf ran >&3; }", unmarked, makeProject().folder)
  expect(unmarked.length).toBeGreaterThan(300)
  expect(unmarked.filter((_, at) => printed[at] !== "").slice(0, 20)).toEqual([])
})
