/**
 * Runs the built command line as a user would, in a throwaway project whose only model is a stand-in.
 *
 *   await using project = await makeProject({ "flow.js": script(`return agent("hi")`) })
 *   const { code, json } = await project.convoke("run", "flow.js", "--json")
 */
import { spawn } from "node:child_process"
import { mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { inject } from "vitest"
import { startFaultyProvider } from "./FaultyProvider.ts"
import { temporaryFolder, writeFile } from "./Files.ts"

/** The checkout. */
export const ROOT = join(import.meta.dirname, "..")

/** A script with that body, which starts on line 2. */
export const script = (body: string, name = "flow") =>
  `export const meta = { name: '${name}', description: 'A test' }\n${body}\n`

/** Starts a program, and keeps what it prints. */
const start = ([program, ...args]: Array<string>, options) => {
  const child = spawn(program, args, { ...options, stdio: ["pipe", "pipe", "pipe"] })
  const output = { stdout: "", stderr: "" }
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text))
  const ended = new Promise<Ended>((resolve) =>
    child.on("close", (code, signal) =>
      resolve({
        ...output,
        code: code ?? signal,
        get json() {
          return JSON.parse(output.stdout)
        },
      }),
    ),
  )
  /** Waits until it has printed something. */
  const printed = (pattern: RegExp) =>
    new Promise<void>((resolve, reject) => {
      const look = () => pattern.test(output.stdout + output.stderr) && resolve()
      for (const stream of [child.stdout, child.stderr]) stream.on("data", look)
      void ended.then(() =>
        reject(new Error(`It ended without printing ${pattern}:\n${output.stdout}${output.stderr}`)),
      )
      look()
    })
  return { child, ended, printed }
}

// oxlint-disable-next-line no-explicit-any
type Ended = { code: number | string | null; stdout: string; stderr: string; json: any }

/** A project with these files, a home and a journal of its own, and an environment built from nothing. */
export const makeProject = async (files: Record<string, string> = {}) => {
  const root = temporaryFolder("test")
  const [folder, home, state, bin] = ["project", "home", "state", "bin"].map((name) => join(root, name))
  for (const made of [folder, home, bin]) mkdirSync(made)
  symlinkSync(process.execPath, join(bin, "node"))
  const provider = await startFaultyProvider()
  const write = (path: string, text: string) =>
    writeFile(path.startsWith("~/") ? join(home, path.slice(2)) : join(folder, path), text)
  // The config names the backend, so nothing is ever detected.
  const configure = (yaml: string) => write("~/.config/convoke/config.yml", `backend: anthropic\n${yaml}`)
  configure("")
  for (const [path, text] of Object.entries(files)) write(path, text)

  const env: Record<string, string | undefined> = {
    PATH: `${bin}:/usr/bin:/bin`,
    HOME: home,
    CONVOKE_HOME: state,
    ...provider.env,
  }
  const cli = [process.execPath, inject("cli" as never) as string]
  const children = []
  const exec = (...argv: Array<string>) => {
    const started = start(argv, { cwd: folder, env })
    children.push(started)
    return started
  }
  return {
    root,
    folder,
    home,
    state,
    bin,
    env,
    provider,
    write,
    configure,
    cli,
    exec,
    read: (path: string) => readFileSync(join(folder, path), "utf8"),
    /** Lets a typed workflow import `@convoke/core` and `effect`, in copies other than the command line's. */
    installPackages: () => symlinkSync(join(ROOT, "examples", "node_modules"), join(folder, "node_modules")),
    start: (...args: Array<string>) => exec(...cli, ...args),
    convoke: (...args: Array<string>) => exec(...cli, ...args).ended,
    [Symbol.asyncDispose]: async () => {
      for (const { child } of children) child.kill("SIGKILL")
      await Promise.all(children.map(({ ended }) => ended))
      await provider[Symbol.asyncDispose]()
      rmSync(root, { recursive: true, force: true, maxRetries: 3 })
    },
  }
}
