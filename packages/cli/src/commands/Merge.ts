import type { Merged } from "@convoke/core"
import { reject } from "@convoke/runtime/host"
import { type MergeRunOptions, startMerge } from "@convoke/runtime/merge"
import * as Effect from "effect/Effect"
import { unfinishedLines } from "../reports/EditLines.ts"
import { supervisor } from "../supervise/Supervise.ts"
import { commandFor } from "../terminal/Invocation.ts"
import { runsLayer } from "../terminal/Layers.ts"
import { exitWith, paintErr, print, say, writeJson } from "../terminal/Output.ts"
import { count, dollars, oneLine, plain, some, table } from "../terminal/Text.ts"
import { sayWhere } from "./shared/Whereabouts.ts"

interface MergeFlags extends MergeRunOptions {
  readonly run: string
  readonly verifyTimeout: number | undefined
  readonly noVerify: boolean
  readonly yes: boolean
  readonly json: boolean
}

const MAX_LISTED = 10
const NOTHING: Merged = { landed: [], rejected: [] }

export const handler = Effect.fnUntraced(
  function* (flags: MergeFlags) {
    if (flags.noVerify && flags.verify !== undefined) {
      return yield* reject("Give --verify or --no-verify, not both.")
    }
    if (flags.verifyTimeout !== undefined && flags.verifyTimeout <= 0) {
      return yield* reject("--verify-timeout takes a number of seconds above 0.")
    }
    const verifyTimeoutMs = flags.verifyTimeout && flags.verifyTimeout * 1000
    const { hooks, supervise } = supervisor(flags.yes)
    const verify = flags.noVerify ? false : flags.verify
    const {
      of,
      where: whereabouts,
      merging,
      unfinished,
      warnings,
    } = yield* startMerge(flags.run, {
      ...flags,
      ...hooks,
      verify,
      verifyTimeoutMs,
    })
    yield* sayWhere(whereabouts)
    say(...warnings.map((text) => paintErr("yellow", plain(text))))
    const leftAlone = unfinishedLines({ run: of, unfinished }, MAX_LISTED, paintErr)
    if (merging === undefined) {
      if (flags.json) writeJson({ run: of, status: "completed", result: NOTHING })
      const hint =
        flags.branch === undefined ? "" : ` If they have landed, first take them back: ${commandFor("undo", of)}`
      return say(`Run ${of} has no unmerged edits.${hint}`, ...leftAlone)
    }

    // Most merges use no backend, so none is announced.
    const report = yield* supervise({ ...merging, backend: undefined }, "Starting")
    const { landed } = (report.result as unknown as Merged | null) ?? NOTHING
    if (flags.json) writeJson(report)
    else print(table(landed.map(({ label, files }) => [oneLine(label, 40), some(files)])))
    const cost =
      report.agents.total > 0
        ? ` Conflicts took ${count(report.agents.total, "agent")} (${dollars(report.usage.usd)}).`
        : ""
    const where = flags.branch === undefined ? "" : ` on the branch ${plain(flags.branch)}`
    const isUndone = landed.length === 1 && "undone" in landed[0]!
    say(`Landed ${isUndone ? "the undone edits" : count(landed.length, "edit")} of run ${of}${where}.${cost}`)
    const faults = report.problems.length > 0 ? report.problems : report.error === undefined ? [] : [report.error]
    say(...faults.map((fault) => paintErr("red", plain(fault))))
    const again = [
      ...(flags.unfinished ?? []).flatMap((branch) => ["--unfinished", branch]),
      ...(flags.branch === undefined ? [] : ["--branch", flags.branch]),
    ]
    if (report.status !== "completed")
      say(`The rest stay on their branches. Try again with: ${commandFor("merge", of, ...again)}`)
    say(...leftAlone)
    if (report.status !== "running") exitWith(report.status)
  },
  Effect.scoped,
  Effect.provide(runsLayer),
)
