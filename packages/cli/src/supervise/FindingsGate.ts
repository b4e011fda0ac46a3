/** Hands a run's findings to CI: a SARIF file, GitHub's annotations and step summary, and the exit code. */
import { reaches, type Severity } from "@convoke/core/engine"
import type { Report, Run } from "@convoke/runtime"
import { IsGated, Place, projectRoot, reject, type Rejected } from "@convoke/runtime/host"
import * as Effect from "effect/Effect"
import {
  accessSync,
  appendFileSync,
  constants,
  existsSync,
  mkdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs"
import { dirname, relative, resolve } from "node:path"
import { findingCounts } from "../reports/FindingLines.ts"
import { annotationsOf, stepSummaryOf } from "../reports/GitHub.ts"
import { sarifOfRun } from "../reports/Sarif.ts"
import { exitWith, isOnGitHub, paintErr, say, tellRunner, warningLine } from "../terminal/Output.ts"
import { plain } from "../terminal/Text.ts"

export interface GateFlags {
  readonly sarif: string | undefined
  readonly failOn: Severity | undefined
}

/** Call it once the run has ended, and its status has set the exit code. */
type Gate = (run: Run, report: Report) => Effect.Effect<void>

const attempt = (path: string, write: () => void): Effect.Effect<void, Rejected> =>
  Effect.try({ try: write, catch: (error) => reject(`Cannot write ${path}: ${(error as Error).message}`) })

/** Whether the file holds something other than SARIF, as when `--sarif` took the workflow's own path by mistake. */
const holdsOtherText = (path: string): boolean =>
  !/\.sarif(\.json)?$/i.test(path) &&
  statSync(path, { throwIfNoEntry: false })?.isFile() === true &&
  !/^\s*$|"version":\s*"2\.1\.0"[^]*"runs"/.test(readFileSync(path, "utf8"))

const checkWritable = (path: string): void => {
  mkdirSync(dirname(path), { recursive: true })
  if (existsSync(path) && statSync(path).isDirectory()) throw new Error("it is a folder. Name a file for --sarif.")
  if (holdsOtherText(path)) throw new Error("it holds something other than SARIF. Name another file for --sarif.")
  accessSync(existsSync(path) ? path : dirname(path), constants.W_OK)
}

/** GitHub knows a file by its path from the repository's root, whichever folder the run was in. */
const fromRoot = ({ place }: Run, report: Report): Report => {
  const root = projectRoot(place)
  const findings = report.findings.map((it) => ({ ...it, file: relative(root, resolve(place.folder, it.file)) || "." }))
  return { ...report, findings }
}

/** Tells the run that an Effect opens whether its findings go to a gate. */
export const gatedBy = <A, E, R>({ sarif, failOn }: GateFlags, open: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.provideService(open, IsGated, (sarif ?? failOn) !== undefined)

/** Refuses flags that cannot work, before anything is spent. */
export const openGate = Effect.fnUntraced(function* (
  flags: GateFlags & { readonly detach: boolean },
): Effect.fn.Return<Gate, Rejected, Place> {
  const { folder, env } = yield* Place
  const { failOn } = flags
  if (failOn && flags.detach)
    return yield* reject("--fail-on cannot go with --detach, which exits before the run ends.")
  const sarif = flags.sarif === undefined ? undefined : resolve(folder, flags.sarif)
  if (sarif) yield* attempt(sarif, () => checkWritable(sarif))
  const summary = env.GITHUB_STEP_SUMMARY

  return Effect.fnUntraced(function* (run, report) {
    const rooted = fromRoot(run, report)
    if (isOnGitHub && !report.dryRun) {
      tellRunner(annotationsOf(rooted))
      if (summary)
        yield* attempt(summary, () => appendFileSync(summary, stepSummaryOf(rooted))).pipe(
          Effect.catch(({ message }) => Effect.sync(() => say(warningLine(message)))),
        )
    }
    if (sarif)
      yield* attempt(sarif, () => writeFileSync(sarif, `${JSON.stringify(sarifOfRun(rooted), undefined, 2)}\n`)).pipe(
        Effect.catch(({ message }) => Effect.sync(() => (say(plain(message)), process.exitCode || exitWith("failed")))),
      )
    const severe = report.findings.filter((finding) => failOn && reaches(finding, failOn))
    if (severe.length === 0 || process.exitCode) return
    say(paintErr("red", `--fail-on ${failOn}: ${findingCounts(severe)}.`))
    exitWith("findings")
  })
})
