/** The typed front end: a module's default `Workflow`. It is ordinary trusted code, and Node strips its types. */
import { Workflow } from "@convoke/core"
import { describe } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { hash } from "node:crypto"
import { dirname } from "node:path"
import { pathToFileURL } from "node:url"
import { realPath } from "../../host/Paths.ts"
import { reject, Rejected } from "../../host/Rejected.ts"
import type { FrontEnd, WorkflowFile } from "../FrontEnd.ts"
import { digestOf, filesOf, importing } from "./ModuleGraph.ts"

const FIXES: ReadonlyArray<readonly [RegExp, string]> = [
  [/Cannot find package/, "Install it in this project. For @convoke/core and effect, see Convoke's docs/install.md."],
  [/Cannot find module/, "A local import needs its .ts ending."],
  [/outside a module/, "Run: npm pkg set type=module"],
  [/strip-only mode/, "Node only strips types: use no enum, namespace or parameter property."],
]

const explain = ({ file, path }: WorkflowFile, error: unknown): Rejected => {
  const stack = Predicate.isError(error) ? (error.stack ?? "") : ""
  const after = stack.split(pathToFileURL(path).href)[1] ?? stack.split(path)[1] ?? ""
  const line = /^(?:\?\w+)?(:\d+)/.exec(after)?.[1] ?? ""
  const [, fix = ""] = FIXES.find(([pattern]) => pattern.test(describe(error))) ?? []
  return reject(`${file}${line}: ${describe(error).replace(/\.?$/, ".")} ${fix}`.trimEnd())
}

/** Imports a `.ts` workflow. */
export const loadModule: FrontEnd = Effect.fnUntraced(function* (input) {
  // Node caches modules by URL, and a long-lived host must see an edit.
  const url = `${pathToFileURL(realPath(input.path)).href}?${hash("sha256", input.source).slice(0, 8)}`
  const module: { readonly default?: unknown } = yield* importing(url, (revised) =>
    Effect.tryPromise({
      try: () => import(revised),
      catch: (error) => explain(input, error),
    }),
  )
  // An import from another folder may be the very code that agents work on, whose changes must count.
  const imports = filesOf(url).filter((path) => dirname(path) === dirname(realPath(input.path)))
  if (Workflow.isWorkflow(module.default)) return { workflow: module.default, version: digestOf(url), imports }
  return yield* reject(
    `${input.file}:1: Its default export is not a workflow. Write: export default Workflow.make({ … })`,
  )
})
