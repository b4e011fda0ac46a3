/** What can be checked of the code for macOS without a Mac: stand-ins take the place of `ps` and `sandbox-exec`. */
import { expect, it, vi } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { execFileSync } from "node:child_process"
import { rmSync } from "node:fs"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import { temporaryFolder, writeFile } from "../../../../test-support/Files.ts"
import { MARKED_GROUPS } from "../../src/process/MarkedGroups.ts"

const scratch = () => {
  const folder = temporaryFolder("mac")
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

it("finds detached system shells, whose environment ps hides, and no stranger", () => {
  const bin = scratch()
  const table = `
    0     0     0 kernel_task
    1     0     1 /sbin/launchd
   10     1    10 node convoke
   20    10    20 claude -p MARK=1.
   31    30    31 /bin/sleep 600
   30    20    30 /bin/bash -c work
   40     1    40 /bin/bash -c orphan
   41    40    40 node server.js MARK=1.
   50    10    50 /bin/sh -c known
   51    50    51 /bin/sleep 600
   60    10    60 claude -p MARK=11.
   61    60    61 /bin/bash -c other
    5     1     5 /bin/zsh`
  writeFile(join(bin, "ps"), `#!/bin/sh\necho '${table}'`, { mode: 0o755 })
  const groups = (...args) => {
    const env = { PATH: `${bin}:/usr/bin:/bin` }
    const printed = execFileSync("/bin/sh", ["-c", MARKED_GROUPS, "test", ...args], { env, encoding: "utf8" })
    return printed
      .split("\n")
      .filter(Boolean)
      .map(Number)
      .toSorted((a, b) => a - b)
  }
  expect(groups("MARK", "1.", "50")).toEqual([20, 30, 31, 40, 50, 51])
  expect(groups("MARK", "", "")).toEqual([20, 30, 31, 40, 60, 61])
  expect(groups("NONE", "", "")).toEqual([])
})

it("closes the Keychain to a command, and isolates an agent in a worktree whose path has no space", async () => {
  vi.spyOn(process, "platform", "get").mockReturnValue("darwin")
  onTestFinished(() => void vi.restoreAllMocks())
  vi.resetModules()
  const { findSandbox } = await import("../../src/tools/ShellSandbox.ts")
  const { scratchFolder } = await import("../../src/git/repository/WorktreeRules.ts")
  const { Place } = await import("../../src/host/Place.ts")

  const home = scratch()
  const place = { home, folder: join(home, "project"), env: { PATH: join(home, "bin") } }
  const [keychains, state] = ["Keychains", "Application Support/convoke"].map((name) => join(home, "Library", name))
  const worktree = join(scratchFolder("run", place), "one")
  for (const folder of [keychains, state, worktree, place.folder]) writeFile(join(folder, ".git"), "")
  writeFile(join(home, "bin", "sandbox-exec"), "#!/bin/sh\n", { mode: 0o755 })

  const sandbox = await Effect.runPromise(Effect.provideService(findSandbox, Place, place))
  const argv = sandbox.wrap(["true"], { place, folder: worktree, policy: { allow: [], deny: [] } })
  const ruleFor = (path) => {
    const [name] = argv.findLast((arg) => arg.endsWith(`=${path}`)).split("=")
    return new RegExp(`\\(([^()]+) \\(subpath \\(param "${name}"`).exec(argv.at(-2))[1]
  }
  expect(worktree).not.toContain(" ")
  expect([keychains, state, place.folder, worktree].map(ruleFor)).toEqual([
    "deny file-read* file-write*",
    "deny file-write*",
    "deny file-write*",
    "allow file-write*",
  ])
})
