/** Hands a workflow to its front end. */
import * as Effect from "effect/Effect"
import { resolve } from "node:path"
import type { FrontEnd, Loaded, Surroundings } from "../frontends/FrontEnd.ts"
import { warningsOfNoFindings } from "../host/Gated.ts"
import { Place } from "../host/Place.ts"
import { formatFinding, reject, type Rejected } from "../host/Rejected.ts"
import { builtinNames, builtins } from "../workflows/builtin/index.ts"
import { revisionsOf } from "../workflows/builtin/Revisions.ts"
import { type FileKind, type Origin, readWorkflowFile } from "../workflows/Locate.ts"

/** A workflow as `load` gives it: with where it came from, and its text if it has a file. */
export interface Sourced extends Loaded {
  readonly origin?: Origin
  readonly source?: string
}

/** A script may work a workflow's name out, so this errs towards yes. */
const mayCall = (source: string, name: string): boolean =>
  /\bworkflow\s*\(/.test(source) && new RegExp(`["'\`]${name}["'\`]`).test(source)

const mayReport = (source: string): boolean =>
  /\bworkflow\s*\(/.test(source) || (/\bconvoke\b/.test(source) && /\bfinding\b/.test(source))

/** The scripts that a script calls by a path that it spells out. */
const childrenOf = (source: string, { folder }: Place): Array<string> =>
  Array.from(source.matchAll(/\bscriptPath["']?\s*:\s*["'`]([^"'`\n]+)/g), ([, path]) => resolve(folder, path!))

const FRONT_ENDS: Readonly<Record<FileKind, () => Promise<FrontEnd>>> = {
  task: () => import("../frontends/task/Task.ts").then(({ loadTask }) => loadTask),
  typed: () => import("../frontends/typed/Module.ts").then(({ loadModule }) => loadModule),
  script: () =>
    Promise.all([import("../frontends/script/Script.ts"), import("../check/Audit.ts")]).then(
      ([{ loadScript }, { auditScript }]) =>
        Effect.fnUntraced(function* (file) {
          const workflow = yield* loadScript({ ...file, builtins: builtins.map((builtin) => builtin.workflow) })
          // A blocker may sit on a path that is never taken, so it does not stop the run.
          const warnings = yield* auditScript({ ...file, config: {}, onlyBlockers: true }).pipe(
            Effect.map(({ findings }) => findings.map(formatFinding)),
            Effect.catchDefect((defect) => Effect.succeed([`Convoke could not check this script: ${String(defect)}`])),
          )
          if (!mayReport(file.source))
            warnings.push(...(yield* warningsOfNoFindings(file.file, "Call convoke.finding() for each.")))
          const revisions = revisionsOf(builtinNames.filter((name) => mayCall(file.source, name)))
          const imports = childrenOf(file.source, yield* Place)
          return { workflow, warnings, revisions, imports, needsRepository: workflow.needsRepository }
        }),
    ),
}

/** Loads a workflow. */
export const load = Effect.fnUntraced(function* (
  origin: Origin,
  surroundings: Surroundings,
): Effect.fn.Return<Sourced, Rejected, Place> {
  if (origin._tag === "Builtin") {
    const builtin = builtins.find(({ workflow }) => workflow.name === origin.builtin)
    return builtin
      ? { ...builtin, origin, revisions: revisionsOf([origin.builtin]) }
      : yield* reject(`This version has no built-in workflow "${origin.builtin}".`)
  }
  const file = yield* readWorkflowFile(origin.path)
  const frontEnd = yield* Effect.promise(FRONT_ENDS[file.kind])
  return { ...(yield* frontEnd(file, surroundings)), source: file.source, origin }
})
