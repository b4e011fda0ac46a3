import { defineConfig } from "tsdown"
import { notices } from "./packaging/Notices.ts"

export default defineConfig([
  {
    entry: { convoke: "packages/cli/src/bin.ts" },
    dts: false,
    // Comments are over half of the text that Node would read at each start. NOTICES.txt has the licences.
    outputOptions: { comments: false },
    // ripgrep is a native program, which finds itself from its own package.
    deps: {
      alwaysBundle: [/^(?!@vscode\/ripgrep)/],
      neverBundle: ["@vscode/ripgrep"],
      onlyBundle: false,
    },
    copy: [
      "packages/runtime/node_modules/@jitl/quickjs-ng-wasmfile-release-sync/dist/emscripten-module.wasm",
      "docs/writing-workflows.md",
      "docs/workflow.d.ts",
      "examples/*.js",
      "examples/tasks/{sequential,parallel,review-loop}.task.md",
    ],
    plugins: [notices("NOTICES.txt")],
  },
  // The web view's script and styles, which the command line reads from beside itself.
  {
    entry: { page: "packages/cli/src/web/page/main.tsx" },
    tsconfig: "packages/cli/src/web/page/tsconfig.json",
    platform: "browser",
    target: "es2024",
    dts: false,
    minify: true,
    deps: { alwaysBundle: [/./], onlyBundle: false },
    // The page takes plain functions from core, and none of Effect.
    treeshake: { moduleSideEffects: false, manualPureFunctions: ["Schema"], propertyReadSideEffects: false },
    copy: ["packages/cli/src/web/page/styles/*.css"],
    plugins: [notices("NOTICES-page.txt")],
  },
])
