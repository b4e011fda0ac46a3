import { chmodSync, existsSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { makeProject, script } from "../../../../test-support/Cli.ts"
import { Fault } from "../../../../test-support/FaultyProvider.ts"
import { writeFile } from "../../../../test-support/Files.ts"
import { initRepository } from "../../../../test-support/Repository.ts"

const APPEND = `<<tool Bash ${JSON.stringify({ command: "echo a | tee -a log" })}>><<say done>>`

it("makes a write that was killed while git looked at the files before it", async () => {
  await using project = await makeProject({ "flow.js": script(`return agent(${JSON.stringify(APPEND)})`) })
  initRepository(project.folder)
  const [git, held] = [join(project.bin, "git"), join(project.root, "held")]
  // It waits long enough for whatever has been recorded to reach the disk.
  writeFile(
    git,
    `#!/bin/sh\ncase "$*" in *" status "*) sleep 0.2; : >'${held}'; sleep 600;; esac\nexec /usr/bin/git "$@"`,
  )
  chmodSync(git, 0o755)
  const { child, ended } = project.start("run", "flow.js", "--yes", "--allow", "Bash")
  await expect.poll(() => existsSync(held), { timeout: 30_000 }).toBe(true)
  rmSync(git)
  child.kill("SIGKILL")
  await ended
  expect((await project.convoke("resume", "last", "--yes", "--json")).json.result).toBe("done")
  expect([project.read("log"), project.provider.requests.length]).toEqual(["a\n", 2])
  expect(JSON.stringify(project.provider.requests[1].body)).not.toContain("interrupted")
})

it.each(["SIGKILL", "SIGTERM"] as const)("says after %s whose answers and turns a resume has", async (how) => {
  const flow = `await agent('first'); await parallel([${JSON.stringify(APPEND)}, '<<hang>>'].map((it) => () => agent(it)))`
  await using project = await makeProject({ "flow.js": script(flow) })
  project.provider.when(({ body }) => body.messages.length > 1, Fault.silent)
  const { child, ended } = project.start("run", "flow.js", "--yes", "--allow", "Bash")
  await project.provider.until((requests) => requests.length === 4)
  child.kill(how)
  await ended
  await project
    .start("resume", "last", "--yes")
    .printed(/Its last attempt left 1 answer to reuse, and the turns of 1 stopped agent\./)
})
