/** `convoke merge`: lands what a run left, as a small run of its own, so that a conflict's agent is journaled and charged. */
import { mergeEdits, Workflow } from "@convoke/core"
import { BackendError, type JournalError } from "@convoke/core/engine"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as CommandLine from "effect/process/CommandLine"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import * as Struct from "effect/Struct"
import { existsSync } from "node:fs"
import { chooseBackend } from "../../backends/Choose.ts"
import { checkedConfig } from "../../backends/ConfigRules.ts"
import { kindsFor } from "../../backends/Kinds.ts"
import type { BackendKind } from "../../backends/kit/BackendKind.ts"
import { launchOf } from "../../config/RunOptions.ts"
import { isLandingOpen, settleLanding } from "../../git/landing/Transaction.ts"
import { findRepository, openRepository, type Repository } from "../../git/repository/Git.ts"
import { type LeftEdits, leftEdits, standingCalls } from "../../git/stored/Unmerged.ts"
import { recoverWorktrees } from "../../git/worktrees/Unfinished.ts"
import { inFolder, Place } from "../../host/Place.ts"
import { reject, Rejected } from "../../host/Rejected.ts"
import { Warnings } from "../../host/Warnings.ts"
import { parseLine } from "../../permissions/shell/ShellParser.ts"
import { layer, type Run, Runs, type StartOptions } from "../../runs/Runs.ts"
import type { Inspected } from "../../runs/stored/Archive.ts"
import { bringEdits } from "../../runs/stored/CarriedEdits.ts"
import type { Whereabouts } from "../../runs/stored/Copies.ts"
import { MERGE_NAME, mergedRun } from "../../runs/stored/MergedRun.ts"
import { reclaimLost } from "../edits/LostEdits.ts"
import { forBranch } from "./ForBranch.ts"

/** How to merge a run. What is not given is as the run had it. */
export interface MergeRunOptions extends Omit<StartOptions, "args"> {
  /** A command line, which this allows. By default the run's own `verify`; `false` for none. */
  readonly verify?: string | false | undefined
  /** How long each run of that command may take. By default as long as it could in the run. */
  readonly verifyTimeoutMs?: number | undefined
  /** Land on this new branch, with a commit for each edit, and leave the working tree alone. */
  readonly branch?: string | undefined
  /** Land the edits on the current branch, even if they were made on another. */
  readonly here?: boolean | undefined
  /** Branches of unfinished edits, to land in place of the edits that wait. */
  readonly unfinished?: ReadonlyArray<string> | undefined
}

/** A merge that is ready. `unfinished` are the edits of that kind that it leaves alone. */
export interface MergeStart extends Pick<LeftEdits, "unfinished"> {
  readonly of: string
  readonly where: Whereabouts
  readonly warnings: ReadonlyArray<string>
  /** Absent if there is nothing to land. */
  readonly merging?: Run
}

const NO_BACKEND = "none"

/** The input of a step that verifies: a merge's, or the trial run that `migrate` starts with. */
const decodeVerify = Schema.decodeUnknownOption(
  Schema.Struct({ verify: Schema.NullOr(Schema.Array(Schema.String)), tree: Schema.optional(Schema.String) }),
  { onExcessProperty: "error" },
)

const decodeLimit = Schema.decodeUnknownOption(Schema.Struct({ value: Schema.Struct({ timeoutMs: Schema.Finite }) }))

/** Stands in when no backend is ready, as only a conflict needs one. */
const noBackend = (why: string): BackendKind => ({
  name: NO_BACKEND,
  hasOwnShell: false,
  probe: () => Effect.succeed({ usable: true, detail: why, paidBy: "an API key" }),
  make: () =>
    Effect.succeed({
      name: NO_BACKEND,
      announcesWrites: true,
      model: () => undefined,
      open: () => Effect.fail(new BackendError({ kind: "rejected", message: why })),
    }),
})

const wordsOf = (line: string, { home }: Place): Effect.Effect<ReadonlyArray<string>, Rejected> => {
  const { steps, opened, opaque } = parseLine(line, home)
  const [only] = steps.length === 1 && opened.length === 0 && !opaque ? steps : []
  return only?.assignments.length === 0 && only.words.every(({ kind }) => kind === "literal")
    ? Effect.succeed(only.words.map(({ value }) => value))
    : Effect.fail(reject(`--verify takes one plain command, as it uses no shell. For more, write: sh -c '…'`))
}

/** The command and limit that the run last verified with, so that a later merge does not land edits which that command turned down. */
const verifyOf = Effect.fnUntraced(function* ({ id, state }: Inspected) {
  const commands = new Map<number, ReadonlyArray<string> | null>()
  let timeoutMs: number | undefined
  yield* Stream.runForEach((yield* Runs).follow(id), (event) =>
    Effect.sync(() => {
      if (event._tag === "CallFinished" && commands.has(event.call))
        Option.map(decodeLimit(event.outcome), ({ value }) => (timeoutMs = value.timeoutMs))
      if (event._tag !== "CallRequested" || event.kind !== "step") return
      Option.map(decodeVerify(event.options), ({ verify }) => commands.set(event.call, verify))
    }),
  )
  const last = standingCalls(state)
    .toSorted((a, b) => a.attempt - b.attempt)
    .findLast((call) => commands.has(call.id))
  return { argv: (last && commands.get(last.id)) ?? undefined, timeoutMs }
})

/** A landing that was killed is settled here. The edits that this finishes, or takes back, belong to this merge too. */
const waitingEdits = Effect.fnUntraced(function* (source: Inspected, folder: string, repository?: Repository) {
  const list = leftEdits(source.id, source.state).pipe(inFolder(folder))
  const before = yield* list
  if (repository === undefined || !isLandingOpen(repository)) return before
  yield* Effect.mapError(settleLanding(repository), ({ message }) => reject(message))
  const after = yield* list
  const inEither = (kind: keyof LeftEdits): LeftEdits["unmerged"] => [
    ...new Map([...before[kind], ...after[kind]].map((edit) => [edit.commit, edit])).values(),
  ]
  return { unmerged: inEither("unmerged"), unfinished: inEither("unfinished") }
})

const chosenEdits = (
  { unmerged, unfinished }: LeftEdits,
  branches: ReadonlyArray<string>,
): Effect.Effect<LeftEdits["unmerged"], Rejected> => {
  if (branches.length === 0) return Effect.succeed(unmerged)
  const known = unfinished.map(({ branch }) => branch)
  const unknown = branches.find((branch) => !known.includes(branch))
  if (unknown === undefined) return Effect.succeed(unfinished.filter(({ branch }) => branches.includes(branch)))
  return Effect.fail(reject(`The run has no unfinished edits on ${unknown}. It has: ${known.join(", ") || "none"}.`))
}

/** Gets ready to land a run's unmerged edits. */
export const startMerge = Effect.fnUntraced(function* (
  reference: string,
  request: MergeRunOptions,
): Effect.fn.Return<MergeStart, Rejected | JournalError, Runs | Place | Scope.Scope> {
  const runs = yield* Runs
  const source = yield* runs.inspect(reference)
  const { id, state } = source
  const merged = mergedRun(state)
  if (merged !== undefined) return yield* startMerge(merged, request)
  if (state.status === "running")
    return yield* reject(`Run ${id} is still running. Wait for it, or: convoke stop ${id}`)
  const { options } = launchOf(state.started)
  const where = yield* runs.locate(id)
  const { folder } = where
  if (!existsSync(folder)) return yield* reject(`The folder of run ${id} is gone. Put it back at ${folder}`)
  const repository = yield* Effect.orElseSucceed(findRepository().pipe(inFolder(folder)), () => undefined)
  if (repository) yield* bringEdits(repository, source, where)
  const place = { ...(yield* Place), folder }
  const warnings: Array<string> = []
  const collecting = Effect.provideService(Warnings, (text) => void warnings.push(text))
  yield* recoverWorktrees(id).pipe(collecting, inFolder(folder))
  const found = yield* waitingEdits(source, folder, repository)
  const mayBeLost = repository !== undefined && found.unmerged.length === 0 && !request.unfinished?.length
  const isReclaimed = mayBeLost && !state.started?.dryRun && (yield* collecting(reclaimLost(id, request.here === true)))
  const left = isReclaimed ? yield* waitingEdits(source, folder, repository) : found
  const asked = yield* chosenEdits(left, request.unfinished ?? [])
  const rest = { of: id, where, warnings, unfinished: left.unfinished.filter((it) => !asked.includes(it)) }
  if (asked.length === 0) return rest
  yield* Effect.mapError(openRepository().pipe(inFolder(folder)), ({ message }) => reject(message))

  const typed = typeof request.verify === "string" ? yield* wordsOf(request.verify, place) : undefined
  const own = yield* verifyOf(source)
  const verify = typed ?? (request.verify === false ? undefined : own.argv)
  const { branch, verifyTimeoutMs = own.timeoutMs } = request
  const ready = branch === undefined ? undefined : yield* forBranch(source, branch, asked).pipe(inFolder(folder))
  const edits = (ready?.edits ?? asked).map((edit) => (request.here ? Struct.omit(edit, ["startedOn"]) : edit))
  const workflow = Workflow.make({
    name: MERGE_NAME,
    description: `Land the edits of run ${id}`,
    run: () =>
      mergeEdits(edits, verify, { verifyTimeoutMs, branch }).pipe(
        Effect.tap(({ rejected }) => (ready && rejected.length === 0 ? ready.whenAllLanded : Effect.void)),
      ),
  })

  const config = yield* checkedConfig.pipe(inFolder(folder))
  const wanted = request.backend ?? options.backend ?? config.backend
  const chosen = yield* Effect.result(chooseBackend(kindsFor(config, []), wanted))
  if (Result.isFailure(chosen) && request.backend !== undefined) return yield* chosen.failure
  const backends = Result.isFailure(chosen) ? [noBackend(chosen.failure.message)] : []
  const backend = Result.isSuccess(chosen) ? chosen.success.kind.name : NO_BACKEND
  const there = Context.get(yield* Layer.build(layer(backends)).pipe(inFolder(folder)), Runs)
  const merging = yield* there.start(workflow, {
    batch: false,
    ...request,
    args: id,
    backend,
    model: request.model ?? (backend === options.backend ? options.model : undefined),
    maxUsd: request.maxUsd ?? options.maxUsd,
    allow: [
      ...(request.allow ?? options.allow ?? []),
      ...(typed ? [`Bash(${CommandLine.display(typed, { format: "posix" })})`] : []),
    ],
  })
  return { ...rest, merging }
})
