/** Checks and dry-runs a draft, and says what its author must put right. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { checkText } from "../../check/Check.ts"
import type { Finding } from "../../host/Rejected.ts"
import { Runs } from "../../runs/Runs.ts"
import { fileKindOf } from "../../workflows/Locate.ts"

/** Faults keep a draft from running. Doubts are only reported. */
export const Vetted = Schema.Struct({ faults: Schema.Array(Schema.String), doubts: Schema.Array(Schema.String) })
export type Vetted = typeof Vetted.Type

/** Errors that a script does not throw on purpose. Made-up answers may well make it throw one of its own. */
const SLIP =
  /\b(?:Type|Reference|Range|Syntax|Eval)Error\b|agent type '.*' not found|can never settle|not valid JSON Schema/
const MAX_LISTED = 20
const PATIENCE = "30 seconds"

const describe = ({ line, message, fix, rule }: Finding): string => `L${line}: ${message} Fix: ${fix} [${rule}]`

const dryRun = Effect.fnUntraced(function* (source: string, args: Schema.Json | undefined, needsArgs: boolean) {
  const folder = yield* Effect.acquireRelease(
    Effect.sync(() => mkdtempSync(join(tmpdir(), "convoke-draft-"))),
    (made) => Effect.sync(() => rmSync(made, { recursive: true, force: true })),
  )
  const path = join(folder, "draft.js")
  writeFileSync(path, source)
  const run = yield* (yield* Runs).start(path, { args, dryRun: true, ephemeral: true })
  const ended = yield* Effect.timeoutOption(run.finish, PATIENCE)
  if (ended._tag === "None") return []
  const { error, problems, agents } = ended.value
  const isIdle = agents.total === 0 && !needsArgs
  const faults = [...problems, ...(error ? [error] : [])].filter((text) => isIdle || SLIP.test(text))
  return [...new Set(isIdle && faults.length === 0 ? ["It started no agent."] : faults)].map(
    // The folder's name would make the same fault read differently each time.
    (text) => `In a dry run with made-up answers: ${text.replaceAll(/\S*draft\.js:/g, "L")}`,
  )
}, Effect.scoped)

/** A draft, the path that it is meant for, and the args that it will get. */
export interface Draft {
  readonly source: string
  readonly path: string
  readonly args: Schema.Json | undefined
  /** The draft is only being written to a file, so it may ask for args that nobody has given yet. */
  readonly isForLater: boolean
}

/** Finds a draft's faults. A task file is checked and not dry-run, as its graph has no paths left to find. */
export const vet = Effect.fnUntraced(function* ({ source, path, args, isForLater }: Draft) {
  const { findings } = yield* checkText({ file: "draft", path, source })
  // The script is to run here, where a type that is not found does not exist.
  const isFault = ({ severity, rule }: Finding): boolean => severity === "blocker" || rule === "agent-type-unknown"
  const blockers = findings.filter(isFault).map(describe)
  const isScript = fileKindOf(path) === "script"
  const faults =
    blockers.length > 0 || !isScript ? blockers : yield* dryRun(source, args, isForLater && args === undefined)
  const doubts = findings.filter((finding) => finding.severity === "major" && !isFault(finding)).map(describe)
  return { faults: faults.slice(0, MAX_LISTED), doubts: doubts.slice(0, MAX_LISTED) } satisfies Vetted
})
