/** Finds the workflow that the user named, and hands it to its front end. */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { resolve } from "node:path"
import { builtins } from "../builtin/index.ts"
import { readText, shownPath, statOf } from "../Files.ts"
import type { FrontEnd, Loaded, Surroundings, WorkflowFile } from "../FrontEnd.ts"
import type { Place } from "../Place.ts"
import { formatFinding, reject, type Rejected } from "../Rejected.ts"

/** Where a workflow comes from: a file by its absolute path, or Convoke itself. */
export type Origin = { readonly path: string } | { readonly builtin: string }

/** A workflow as `load` gives it: with where it came from, and its text if it has a file. */
export interface Sourced extends Loaded {
  readonly origin?: Origin
  readonly source?: string
}

/** The three kinds of file. */
export type FileKind = "script" | "task" | "typed"

const MAX_FILE_BYTES = 2 * 1024 * 1024

/** The kind of a file, by its name. */
export const kindOf = (path: string): FileKind | undefined => {
  if (/\.m?js$/i.test(path)) return "script"
  if (/\.md$/i.test(path)) return "task"
  return /\.m?ts$/i.test(path) ? "typed" : undefined
}

const builtinNames = builtins.map(({ name }) => name)
const builtinNamed = (name: string): Effect.Effect<Loaded> | undefined =>
  builtins.find((builtin) => builtin.name === name)?.load

const FRONT_ENDS: Readonly<Record<FileKind, () => Promise<FrontEnd>>> = {
  task: () => import("../task/Task.ts").then(({ loadTask }) => loadTask),
  typed: () => import("../typed/Module.ts").then(({ loadModule }) => loadModule),
  script: () =>
    Promise.all([import("../script/Script.ts"), import("../audit/Audit.ts")]).then(
      ([{ loadScript }, { auditScript }]) =>
        Effect.fnUntraced(function* (file) {
          const builtin = (name: string) => builtinNamed(name)?.pipe(Effect.map(({ workflow }) => workflow))
          const workflow = yield* loadScript({ ...file, builtin, builtinNames })
          // A blocker may sit on a path that is never taken, so it does not stop the run.
          const warnings = yield* auditScript({ ...file, config: {}, onlyBlockers: true }).pipe(
            Effect.map(({ findings }) => findings.map(formatFinding)),
            Effect.catchDefect((defect) => Effect.succeed([`Convoke could not check this script: ${String(defect)}`])),
          )
          return { workflow, warnings, needsRepository: workflow.needsRepository }
        }),
    ),
}

/** Resolves a path, or the name of a saved or built-in workflow. A saved one hides a built-in one. */
export const locate = Effect.fnUntraced(function* (target: string, place: Place): Effect.fn.Return<Origin, Rejected> {
  if (kindOf(target) !== undefined || /[/\\]/.test(target)) return { path: resolve(place.folder, target) }
  const { findWorkflow, scanWorkflows } = yield* Effect.promise(() => import("../catalog/SavedWorkflows.ts"))
  const found = findWorkflow(scanWorkflows(place), target, builtinNames)
  if (Result.isSuccess(found)) return { path: found.success.path }
  return builtinNames.includes(target) ? { builtin: target } : yield* reject(found.failure)
})

/** Reads a workflow's file, unless it is of no known kind or too large. */
export const readWorkflowFile = Effect.fnUntraced(function* (
  path: string,
  place: Place,
): Effect.fn.Return<WorkflowFile & { readonly kind: FileKind }, Rejected> {
  const file = shownPath(place, path)
  const stats = statOf(path)
  if (!stats?.isFile()) return yield* reject(`There is no file ${file}. Check the path, or see: convoke list`)
  const kind = kindOf(path)
  if (kind === undefined) return yield* reject(`${file} is not a workflow. Name a .js, .task.md or .ts file.`)
  if (stats.size > MAX_FILE_BYTES) return yield* reject(`${file} is over the limit of 2 MB. Pass large data as --args.`)
  const source = readText(path)
  if (Result.isFailure(source)) return yield* reject(`Cannot read ${file}: ${source.failure}`)
  return { file, path, source: source.success, place, kind }
})

/** Loads a workflow. */
export const load = Effect.fnUntraced(function* (
  origin: Origin,
  place: Place,
  surroundings: Surroundings,
): Effect.fn.Return<Sourced, Rejected> {
  if ("builtin" in origin) {
    const builtin = builtinNamed(origin.builtin) ?? reject(`This version has no built-in workflow "${origin.builtin}".`)
    return { ...(yield* builtin), origin }
  }
  const file = yield* readWorkflowFile(origin.path, place)
  const frontEnd = yield* Effect.promise(FRONT_ENDS[file.kind])
  return { ...(yield* frontEnd(file, surroundings)), source: file.source, origin }
})
