/** A plugin for oxlint that holds the order of the layers, for imports of every kind: values, types and `import()`. */
import { dirname, join } from "node:path"

/** The folders of each package's `src`, lowest layer first. A file may import from its own folder and earlier ones. */
const LAYERS: Readonly<Record<string, string>> = {
  core: `
    run ports workflow
    engine/shared engine/replay engine/admission engine/calls engine/batch engine/agent engine
    api merge . patterns testing`,
  runtime: `
    host models process
    permissions/rules permissions/shell permissions
    config journal
    git/repository git/worktrees git/landing git/merging git/stored git
    project tools tools/mcp looks
    backends/kit backends/api backends/anthropic backends/openai backends/google
    backends/claude backends/cli backends/acp backends/codex backends/copilot backends/gemini backends/opencode
    backends/command backends
    queue/wire queue/owner queue/worker queue
    frontends frontends/typed
    frontends/script/syntax frontends/script/guest frontends/script/sandbox frontends/script
    frontends/task/model frontends/task/read frontends/task/graph frontends/task/run frontends/task
    workflows/builtin workflows
    check/flow check/rules check
    runs/stored runs/traces runs
    features/authoring features/doctor features/edits features/merge . testing`,
  cli: `terminal reports supervise tui web web/page mcp commands/shared commands usage .`,
}

interface Importer {
  readonly source?: {
    readonly value?: unknown
    /** The fixed parts of a template literal. */
    readonly quasis?: ReadonlyArray<{ readonly value: { readonly cooked: string } }>
  } | null
}

interface RuleContext {
  readonly filename: string
  readonly report: (problem: { readonly node: object; readonly message: string }) => void
}

/** A source file's folder and that folder's place in the order, which is -1 if it is not listed. */
const layerOf = (file: string): { readonly folder: string; readonly rank: number } | undefined => {
  const [, name, path] = /.*\/packages\/(\w+)\/src\/(.+)$/.exec(file) ?? []
  if (name === undefined || path === undefined) return undefined
  const folder = dirname(path)
  return { folder, rank: (LAYERS[name] ?? "").trim().split(/\s+/).indexOf(folder) }
}

const create = ({ filename, report }: RuleContext): Record<string, (node: Importer) => void> => {
  const own = layerOf(filename)
  if (own === undefined) return {}
  if (own.rank < 0) return { Program: (node) => report({ node, message: `Add ${own.folder} to lint/Layers.ts.` }) }
  const check = (node: Importer): void => {
    const path = node.source?.value ?? node.source?.quasis?.map(({ value }) => value.cooked).join("_")
    const other = typeof path === "string" && path.startsWith(".") && layerOf(join(dirname(filename), path))
    if (other && other.rank > own.rank)
      report({ node, message: `${own.folder} may not import ${other.folder}, which is a later layer.` })
  }
  const kinds = [
    "ImportDeclaration",
    "ImportExpression",
    "ExportNamedDeclaration",
    "ExportAllDeclaration",
    "TSImportType",
  ]
  return Object.fromEntries(kinds.map((kind) => [kind, check]))
}

export default { meta: { name: "convoke" }, rules: { layers: { create } } }
