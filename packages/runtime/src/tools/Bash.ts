import * as Effect from "effect/Effect"
import type { Env, Place } from "../host/Place.ts"
import { withoutProviderKeys } from "../host/ProviderKeys.ts"
import { forPlainBash } from "../process/ShellEnv.ts"
import { run } from "../process/Spawn.ts"
import { MAX_OUTPUT, type ToolRun, toolFailure } from "./LocalTool.ts"
import * as Spec from "./Specs.ts"

const BLOCKED_WRITE = process.platform === "darwin" ? /operation not permitted/i : /read-only file system|EROFS/i
const CONFINED =
  "[The sandbox lets a command write only in the project, in temporary folders and in package caches. The user can add a folder with --allow 'Edit(//path/**)', or set sandbox: false in the config.]"

/** What an agent's commands run with. */
export const shellEnvironment = ({ env, home }: Place, added?: Env): Env => ({
  ...forPlainBash(withoutProviderKeys({ ...env, ...added })),
  HOME: home,
  // An agent must not sidestep its run's ceilings by starting another run.
  CONVOKE_DISABLE: "1",
  // Otherwise `git status` takes the index lock, and concurrent agents trip over it.
  GIT_OPTIONAL_LOCKS: "0",
  GIT_TERMINAL_PROMPT: "0",
  GIT_EDITOR: "true",
})

/** Runs a command line, and ends whatever it started. */
export const bash: ToolRun<typeof Spec.Bash> = Effect.fnUntraced(function* (
  { command, timeout },
  { asker, confine, env },
) {
  const timeoutMs = Math.min(timeout || Spec.DEFAULT_TIMEOUT_MS, Spec.MAX_TIMEOUT_MS)
  // A child's stdin is a socket, which makes bash read ~/.bashrc as for a remote login, and makes rg search stdin.
  const shell = ["bash", "--norc", "-c", `exec </dev/null 2>&1; ${command}`]
  const argv = confine ? yield* confine(shell, asker) : shell
  const { code, stdout, stderr, timedOut } = yield* run(
    { argv, cwd: asker.folder, env: shellEnvironment(asker.place, env) },
    { maxBytes: MAX_OUTPUT - 100, timeoutMs },
  ).pipe(Effect.mapError(toolFailure))
  const ending = timedOut ? `[Stopped after ${timeoutMs} ms.]` : code === 0 ? "" : `[Exit code ${code}.]`
  const hint = code !== 0 && argv !== shell && BLOCKED_WRITE.test(stdout) ? CONFINED : ""
  const output = [stdout.trimEnd(), stderr.trimEnd(), ending, hint].filter((part) => part !== "").join("\n")
  return ending === "" ? output || "[No output.]" : yield* toolFailure(output)
})
