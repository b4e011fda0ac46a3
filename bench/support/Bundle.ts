import { join } from "node:path"
import { build } from "tsdown"
import { ROOT } from "./Measure.ts"

/** Compiles a driver. Unless it is split, as a release is, nothing is loaded from disk while the clock runs. */
export const bundle = async (name: string, codeSplitting = false): Promise<string> => {
  const outDir = join(ROOT, "node_modules", ".cache", "bench", name)
  await build({
    config: false,
    cwd: ROOT,
    entry: { driver: join(import.meta.dirname, `${name}.ts`) },
    outDir,
    dts: false,
    logLevel: "error",
    outputOptions: { codeSplitting },
    deps: { alwaysBundle: [/^(?!@vscode\/ripgrep)/], neverBundle: ["@vscode/ripgrep"], onlyBundle: false },
    copy: [join(ROOT, "dist", "emscripten-module.wasm")],
  })
  return join(outDir, "driver.mjs")
}
