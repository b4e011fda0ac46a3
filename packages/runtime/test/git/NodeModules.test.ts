import { isolatedAgent, merge } from "@convoke/core"
import * as Effect from "effect/Effect"
import { execFileSync } from "node:child_process"
import * as Fs from "node:fs"
import { dirname, join } from "node:path"
import { describe, expect, it } from "vitest"
import { lacks } from "../../../../test-support/Clis.ts"
import { withWorktreeRules } from "../../src/git/repository/WorktreeRules.ts"
import { decide } from "../../src/permissions/Decide.ts"
import { hands, isolated, makeRepository, outcomeOf } from "./Harness.ts"

const FOLDER = "test-support/package-managers"
const INSTALLED = join(import.meta.dirname, "../../../..", FOLDER, "node_modules")
const [NPM, PNPM] = ["npm", "pnpm"].map((name) => join(INSTALLED, ".bin", name))
const [CLASSIC, BERRY] = ["yarn", "@yarnpkg/cli-dist"].map((name) => join(INSTALLED, name, "bin/yarn.js"))
const LINK = { link: ["node_modules"] }

/** Prints the workspace's value as it comes by an import, by way of a third-party package, and from a command. */
const SHOW = `
  const command = require("node:child_process").execFileSync("acme-value", { encoding: "utf8" }).trim()
  const shown = [require("@acme/fp"), require("plugin"), command, require("plain")].join()
  console.log(shown)
  if (process.argv[2] === "strict" && shown.includes("broken")) process.exitCode = 1`

/** A monorepo that a real package manager has installed. `plain` and `plugin` stand for packages of a registry. */
const monorepo = (program, install, range, settings = {}) => {
  const json = (name, rest) => JSON.stringify({ name, version: "1.0.0", ...rest })
  const packed = (name) => `file:../../vendor/${name}.tgz`
  const repo = makeRepository({
    ".gitignore": "node_modules/\n.yarn/\n.pnp.*\n",
    "package.json": json("root", {
      private: true,
      workspaces: ["packages/*"],
      dependencies: { plain: "file:vendor/plain1.tgz" },
    }),
    "packages/fp/package.json": json("@acme/fp", { bin: { "acme-value": "bin.js" } }),
    "packages/fp/index.js": "module.exports = 'old'",
    "packages/fp/bin.js": "#!/usr/bin/env node\nconsole.log(require('./index.js'))",
    "packages/app/package.json": json("app", {
      scripts: { show: "node show.js", test: "node show.js strict" },
      dependencies: { "@acme/fp": range, plain: packed("plain2"), plugin: packed("plugin") },
    }),
    "packages/app/show.js": SHOW,
    ...settings,
  })
  Fs.mkdirSync(repo.at("vendor"))
  for (const [file, manifest, source] of [
    ["plain1", json("plain"), "'plain 1'"],
    ["plain2", json("plain", { version: "2.0.0" }), "'plain 2'"],
    ["plugin", json("plugin", { peerDependencies: { "@acme/fp": "*" } }), "require('@acme/fp')"],
  ]) {
    const { write, folder } = hands(join(repo.root, file))
    write("package/package.json", manifest)
    write("package/index.js", `module.exports = ${source}`)
    execFileSync("tar", ["-czf", repo.at(`vendor/${file}.tgz`), "package"], { cwd: folder })
  }
  const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`
  const env = { ...repo.place.env, PATH, HOME: repo.place.home, npm_config_offline: "true", YARN_ENABLE_NETWORK: "0" }
  const call = (cwd, ...args) => execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" })
  Fs.mkdirSync(env.HOME)
  call(repo.folder, ...install)
  repo.git("add", "--all")
  repo.git("commit", "--quiet", "--message=Install")
  const show = ({ at }) => /^\w+,.*/m.exec(call(at("packages/app"), "run", "show"))[0]
  return { repo, show, place: { env, folder: repo.at("packages/app") }, call }
}

const berry = (linker) => ({ ".yarnrc.yml": `nodeLinker: ${linker}\nenableTelemetry: false\n`, "yarn.lock": "" })
const pnpm = (more = "") => ({ "pnpm-workspace.yaml": `packages: [packages/*]\nupdateNotifier: false\n${more}` })

describe.skipIf(lacks("pnpm", INSTALLED, `npm install --prefix ${FOLDER}`))(
  "a workspace's own packages are the worktree's",
  { timeout: 120_000 },
  () => {
    it.each([
      ["npm", NPM, ["install"], "*", {}, LINK],
      ["pnpm", PNPM, ["install", "--offline"], "workspace:*", pnpm(), LINK],
      ["pnpm, hoisted", PNPM, ["install", "--offline"], "workspace:*", pnpm("nodeLinker: hoisted"), LINK],
      ["Yarn classic", CLASSIC, ["install", "--offline"], "1.0.0", {}, LINK],
      ["Yarn Berry", BERRY, ["install"], "workspace:*", berry("node-modules"), LINK],
      ["Yarn Berry in pnpm mode", BERRY, ["install"], "workspace:*", berry("pnpm"), { setup: [BERRY, "install"] }],
      ["Yarn Plug'n'Play", BERRY, ["install"], "workspace:*", berry("pnp"), { setup: [BERRY, "install"] }],
    ])("with %s", async (_, program, install, range, settings, config) => {
      const { repo, show, place } = monorepo(program, install, range, settings)
      const before = repo.files()
      const any = ({ folder }, value) => {
        const top = hands(join(folder, "../.."))
        top.replace("packages/fp/index.js", "old", value)
        return show(top)
      }
      const workflow = Effect.gen(function* () {
        const { answer } = yield* isolatedAgent("broken")
        return [answer, outcomeOf(yield* merge({ verify: [program, "run", "test"] }))]
      })
      const { value, error } = await repo.run(workflow, { any }, { config, place, allow: ["Bash"] })
      const rejected = { broken: expect.stringMatching(/^(?!.*both)[^]*broken,broken,broken,plain 2/) }
      expect(error ?? value).toEqual(["broken,broken,broken,plain 2", { landed: [], rejected }])
      expect(repo.files()).toEqual(before)
    })

    it("while the rest is linked, readable, and made anew only after a change", async () => {
      const { repo, place } = monorepo(PNPM, ["install", "--offline"], "workspace:*", pnpm())
      const here = { ...repo.place, env: place.env }
      const policy = withWorktreeRules({ allow: [], deny: [] }, "run1", here, LINK)
      const madeAt = []
      const look = ({ at, has, folder }) => {
        madeAt.push(Fs.statSync(at("node_modules")).ctimeMs)
        const file_path = at("packages/app/node_modules/plain/index.js")
        expect(Fs.realpathSync(file_path)).toContain(repo.at("node_modules/.pnpm"))
        expect(Fs.realpathSync(at("node_modules/.pnpm/node_modules/@acme/fp"))).toBe(at("packages/fp"))
        expect(decide({ policy, place: here, folder, readOnly: false }, "Read", { file_path }).allowed).toBe(true)
        return ["mine", "theirs"].filter((name) => has(`node_modules/${name}`)).join() || "none"
      }
      const agents = {
        look,
        spoil: ({ write }) => write("node_modules/mine/index.js", ""),
        install: () => repo.write("node_modules/theirs/index.js", ""),
      }
      const calls = isolated("look", "look", "spoil", "look", "install", "look")
      const { value } = await repo.run(calls, agents, { config: LINK, concurrency: 1 })
      expect(value.map(({ success }) => success.answer)).toEqual(["none", "none", "done", "none", "done", "theirs"])
      expect([madeAt[1], repo.branches()]).toEqual([madeAt[0], []])
    })
  },
)
