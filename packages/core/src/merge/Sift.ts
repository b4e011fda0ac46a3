/** Bisects to find the edits that break the verify command. The edits that it selects have passed it together. */
import * as Effect from "effect/Effect"
import * as CommandLine from "effect/process/CommandLine"
import * as Schema from "effect/Schema"
import { step } from "../api/Step.ts"
import { COMMAND_TIMEOUT_MS, CommandResult, Commands } from "../ports/Commands.ts"
import type { Revision } from "../ports/Workspace.ts"
import type { Engine, PendingEdits } from "../workflow/Engine.ts"
import type { StepFailed } from "../workflow/Errors.ts"
import { combine } from "./Combine.ts"
import {
  currentWorkspace,
  leaveOut,
  type LeftOut,
  type Merging,
  type Selection,
  type MergeSession,
} from "./MergeSession.ts"

/** Of each stream, in characters: for an agent that is to mend the fault, and for a person's summary. */
const [OUTPUT_KEPT, OUTPUT_SHOWN] = [8000, 1000]
/** A second chance costs up to two more runs of the command for each edit. */
const MAX_SECOND_CHANCES = 16

/** How the command failed, in short and with all the output that is kept. */
interface Fault {
  readonly brief: string
  readonly output: string
}

/** Gives what is wrong with a revision, if anything. */
export type Check = (revision: Revision) => Merging<Fault | undefined>

const endOf = (output: string, length = OUTPUT_KEPT): string => output.trimEnd().slice(-length).toWellFormed()

/** Runs an allowlisted command in a worktree of a commit, or else of the working tree. It keeps the end of the output. */
export const runInWorktree = Effect.fnUntraced(function* (
  argv: ReadonlyArray<string>,
  from?: string,
  { timeoutMs }: { readonly timeoutMs?: number | undefined } = {},
) {
  const { folder } = yield* (yield* currentWorkspace).checkout({ id: 0, label: "verify" }, { from, edits: "drop" })
  const { code, stdout, stderr } = yield* (yield* Commands)(argv, { folder, timeoutMs })
  return { code, stdout: endOf(stdout), stderr: endOf(stderr) }
}, Effect.scoped)

/** How a run of the command ended, and the limit that it had. The `code` is `null` if it ran out of time. */
const Verdict = Schema.Struct({
  ...CommandResult.fields,
  code: Schema.NullOr(Schema.Int),
  timeoutMs: Schema.optionalKey(Schema.Finite),
})
type Verdict = typeof Verdict.Type

/** Runs the command once for each distinct set of files. An edit that makes it hang is at fault like any other. */
export const checkWith = (
  { site }: MergeSession,
  argv: ReadonlyArray<string>,
  timeoutMs = COMMAND_TIMEOUT_MS,
): Check => {
  const shown = CommandLine.display(argv, { format: "posix" })
  const known = new Map<string, Verdict>()
  const verify = ({ commit, tree }: Revision): Merging<Verdict> => {
    const ran = runInWorktree(argv, commit, { timeoutMs }).pipe(
      Effect.catchTag("CommandTimedOut", ({ output }) => Effect.succeed({ code: null, stdout: output, stderr: "" })),
      Effect.map((result) => ({ ...result, timeoutMs: Math.min(timeoutMs, Number.MAX_SAFE_INTEGER) })),
    )
    return step(`verify: ${shown}`, ran, {
      schema: Verdict,
      input: { verify: argv, tree },
      simulated: { code: 0, stdout: "", stderr: "" },
      readOnly: true,
      needsSlot: true,
      site,
    })
  }
  return Effect.fnUntraced(function* (revision) {
    let verdict = known.get(revision.tree) ?? (yield* verify(revision))
    // The limit is no part of the step's identity, so a resume can be given a timeout under a lower limit than today's.
    while (verdict.code === null && verdict.timeoutMs! < timeoutMs) verdict = yield* verify(revision)
    known.set(revision.tree, verdict)
    const { code, stdout, stderr } = verdict
    const ending = code === null ? `does not end within its time limit of ${timeoutMs / 1000} s` : `exits with ${code}`
    const told = (length: number): string =>
      [`\`${shown}\` ${ending}.`, endOf(stdout, length), endOf(stderr, length)].filter(Boolean).join("\n")
    return code === 0 ? undefined : { brief: told(OUTPUT_SHOWN), output: told(OUTPUT_KEPT) }
  })
}

/** Merges the edits that can land without breaking the check. */
export const sift = Effect.fnUntraced(function* (
  session: MergeSession,
  check: Check,
  onto: Revision,
  edits: ReadonlyArray<PendingEdits>,
): Effect.fn.Return<Selection, StepFailed, Engine> {
  let head = onto
  const taken: Array<PendingEdits> = []
  const rejected: Array<LeftOut> = []
  const suspects = new Map<PendingEdits, Fault>()

  /** Takes these edits if they pass together, and otherwise says why not. */
  const tryAdding = Effect.fnUntraced(function* (some: ReadonlyArray<PendingEdits>) {
    const tried = yield* combine(session, head, some)
    const fault = tried.taken.length > 0 ? yield* check(tried.head) : undefined
    if (fault !== undefined) return fault
    head = tried.head
    taken.push(...tried.taken)
    rejected.push(...tried.rejected)
    for (const edit of some) suspects.delete(edit)
    return undefined
  })

  const blame = Effect.fnUntraced(function* (
    some: ReadonlyArray<PendingEdits>,
    fault: Fault,
  ): Effect.fn.Return<void, StepFailed, Engine> {
    if (some.length === 1) return void suspects.set(some[0]!, fault)
    const middle = some.length >> 1
    for (const half of [some.slice(0, middle), some.slice(middle)]) {
      const found = yield* tryAdding(half)
      if (found !== undefined) yield* blame(half, found)
    }
  })

  const fault = yield* tryAdding(edits)
  if (fault === undefined) return { head, taken, rejected }
  if ((yield* check(onto)) !== undefined) {
    return {
      head,
      taken,
      rejected: leaveOut(edits, `verify fails both with the edits and without them: ${fault.brief}`),
    }
  }
  yield* blame(edits, fault)

  // Bisection also blames an edit that only needed a later one, and edits that need each other.
  if (suspects.size > 1 && suspects.size <= MAX_SECOND_CHANCES) {
    for (const edit of suspects.keys()) yield* tryAdding([edit])
    const left = [...suspects.keys()]
    for (const culprit of left.length > 2 ? left : []) {
      if ((yield* tryAdding(left.filter((edit) => edit !== culprit))) === undefined) break
    }
  }
  for (const [edit, { brief, output }] of suspects) rejected.push({ ...edit, reason: `with it, ${brief}`, output })
  return { head, taken, rejected }
})
