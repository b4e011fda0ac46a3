import * as Fs from "node:fs"
import * as Path from "node:path"
import { onTestFinished } from "vitest"
import { temporaryFolder, writeFile } from "../../../../test-support/Files.ts"
import type { Asker } from "../../src/permissions/Decide.ts"

export type Limits = Partial<Asker> & { allow?: ReadonlyArray<string>; deny?: ReadonlyArray<string> }

/** A working folder, with a home and a secret beside it and a link to that secret. It lasts for one test. */
export const makeProject = (files: Record<string, string | Uint8Array> = {}) => {
  const root = temporaryFolder("permissions")
  onTestFinished(() => Fs.rmSync(root, { recursive: true, force: true }))
  const folder = Path.join(root, "project")
  const path = (name: string) => Path.join(folder, name)
  const write = (name: string, contents: string | Uint8Array) => writeFile(path(name), contents)
  const link = (name: string, target: string) => Fs.symlinkSync(target, path(name))
  const start = { "a.txt": "alpha\n", "src/b.ts": "beta\n", "../outside/secret": "hidden\n", "../home/notes": "" }
  for (const [name, contents] of Object.entries({ ...start, ...files })) write(name, contents)
  link("out", "../outside")
  const place = { folder, home: Path.join(root, "home"), env: { PATH: "/usr/local/bin:/usr/bin:/bin" } }
  const asker = ({ allow = [], deny = [], ...limits }: Limits = {}): Asker => ({
    policy: { allow, deny },
    place,
    folder,
    readOnly: false,
    ...limits,
  })
  return { root, folder, place, path, write, link, asker, read: (name: string) => Fs.readFileSync(path(name), "utf8") }
}
