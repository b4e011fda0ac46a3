/**
 * Changes many files as one. The new files are staged, a plan is written to git's folder, and only then are they swapped
 * in. A failure swaps them back. After a kill, the next landing in that working tree finds the plan and settles it.
 */
import type { Edits, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Fs from "node:fs"
import { dirname, join } from "node:path"
import { currentBranch } from "../repository/Branch.ts"
import { checkSettled, git, type GitEffect, gitResult, onDisk, refuse, type Repository } from "../repository/Git.ts"
import { foldersOf } from "../repository/Objects.ts"
import { branchDeletions, landedRef, updateRefs, withReplaced } from "../repository/Refs.ts"
import { unlockTransaction } from "../repository/StaleLocks.ts"
import { withLandingLock } from "./LandingLock.ts"
import type { Rendered } from "./Render.ts"
import { clearStage, flush, place, stage } from "./Stage.ts"
import { type Fingerprint, makeSwap, stateOf, statWithin, type Swap, undoSwap } from "./Swap.ts"

/** The edits that a landing holds, and the commit of what it changes. */
export interface Receipt {
  readonly edits: ReadonlyArray<Edits>
  readonly commit: string
  /** More commands for `git update-ref`, which may be run twice. */
  readonly refs?: ReadonlyArray<string> | undefined
}

/** What there is to tidy up after a landing, however it ends. */
interface Traces {
  readonly stages: ReadonlyArray<string>
  /** The folders of these paths go if they are left empty. */
  readonly paths: ReadonlyArray<string>
}

interface Plan extends Receipt {
  readonly swaps: ReadonlyArray<Swap>
  /** The user's branch and its commit, as the landing began. */
  readonly branch: string
  readonly head: string
}

/** A landing's own files. `traces` comes first and goes last. `plan` is renamed `swapped` once every file is. */
type OwnFile = "traces" | "plan" | "swapped"

const fileOf = ({ gitDir }: Repository, record: OwnFile): string => join(gitDir, "convoke-landing", record)
const headOf = (repository: Repository): GitEffect<string> => git(repository, ["rev-parse", "HEAD"])

const load = <A extends Traces | Plan>(repository: Repository, record: OwnFile): GitEffect<A | undefined> => {
  const file = fileOf(repository, record)
  return onDisk(() => (Fs.existsSync(file) ? (JSON.parse(Fs.readFileSync(file, "utf8")) as A) : undefined))
}

const save = (repository: Repository, record: OwnFile, value: Traces | Plan): GitEffect<void> =>
  onDisk(async () => {
    const file = fileOf(repository, record)
    if (Fs.mkdirSync(dirname(file), { recursive: true })) await flush(repository.gitDir)
    Fs.writeFileSync(`${file}.new`, JSON.stringify(value), { flush: true })
    Fs.renameSync(`${file}.new`, file)
    await flush(dirname(file))
  })

const flushFolders = ({ root }: Repository, { swaps }: Plan): GitEffect<void> =>
  Effect.forEach(
    new Set([".", ...swaps.flatMap(({ path }) => foldersOf(path))]),
    (folder) => onDisk(() => (statWithin(root, folder)?.isDirectory() ? flush(join(root, folder)) : undefined)),
    { concurrency: 8, discard: true },
  )

/** The commands that mark edits as landed, and delete their branches. */
const retirement = Effect.fnUntraced(function* (repository: Repository, { edits, commit, refs = [] }: Receipt) {
  if (edits.length === 0) return refs
  // After a kill, `git gc` may have taken the commit.
  const exists = (yield* gitResult(repository, ["cat-file", "-e", commit], 1)).code === 0
  const marks = exists ? new Set(withReplaced(edits).map((edit) => `update ${landedRef(edit)} ${commit}`)) : []
  return [...refs, ...marks, ...(yield* branchDeletions(repository, edits))]
})

/** Makes the swaps that are left and retires the edits, or stops at the first file that has changed and gives its path. */
const goForward = Effect.fnUntraced(function* (repository: Repository, plan: Plan, left: ReadonlyArray<Swap>) {
  const changed = yield* onDisk(() => left.find((swap) => !makeSwap(repository.root, swap)))
  if (changed !== undefined) return changed.path
  yield* flushFolders(repository, plan)
  const commands = yield* retirement(repository, plan)
  const swapped = fileOf(repository, "swapped")
  yield* onDisk(() => {
    if (!Fs.existsSync(swapped)) Fs.renameSync(fileOf(repository, "plan"), swapped)
    // Its change time says when git began, and so which locks a kill has left.
    Fs.chmodSync(swapped, Fs.statSync(swapped).mode)
  })
  yield* updateRefs(repository, commands)
  return undefined
})

const goBack = (repository: Repository, plan: Plan): GitEffect<void> =>
  onDisk(() => {
    const swapped = fileOf(repository, "swapped")
    if (Fs.existsSync(swapped)) Fs.renameSync(swapped, fileOf(repository, "plan"))
    for (const swap of plan.swaps.toReversed()) undoSwap(repository.root, swap)
  }).pipe(Effect.andThen(flushFolders(repository, plan)))

const tidy = (repository: Repository, { stages, paths }: Traces): GitEffect<void> =>
  onDisk(async () => {
    const { root, prefix } = repository
    for (const record of ["plan", "swapped"] as const) Fs.rmSync(fileOf(repository, record), { force: true })
    await Promise.all(stages.flatMap((it) => (statWithin(root, it)?.isDirectory() ? clearStage(join(root, it)) : [])))
    // As in git, a folder goes with its last file, unless it is the working folder.
    for (const folder of [...new Set(paths.flatMap(foldersOf))].toSorted().toReversed())
      if (`${folder}/` !== prefix && statWithin(root, folder)) Result.try(() => Fs.rmdirSync(join(root, folder)))
    Fs.rmSync(dirname(fileOf(repository, "traces")), { recursive: true, force: true })
  })

/**
 * Finishes a landing that was killed. If the user has since changed a file that it had yet to write, or switched
 * branches, it is taken back instead, and its edits wait to be merged afresh.
 */
const settle = Effect.fnUntraced(function* (repository: Repository): Effect.fn.Return<void, WorkspaceError> {
  const traces = yield* load<Traces>(repository, "traces")
  if (traces === undefined) return
  const [plan, swapped] = [yield* load<Plan>(repository, "plan"), yield* load<Plan>(repository, "swapped")]
  if (swapped !== undefined) {
    const { ctimeMs } = yield* onDisk(() => Fs.statSync(fileOf(repository, "swapped")))
    yield* unlockTransaction(repository, yield* retirement(repository, swapped), ctimeMs)
    yield* goForward(repository, swapped, [])
  } else if (plan !== undefined) {
    yield* checkSettled(repository)
    const { waiting = [], disturbed } = yield* onDisk(() =>
      Object.groupBy(plan.swaps, (swap) => stateOf(repository.root, swap)),
    )
    const mayFinish = disturbed === undefined && plan.branch === (yield* currentBranch(repository))
    const finished = mayFinish && hasLanded(yield* Effect.result(goForward(repository, plan, waiting)))
    // Once the user has made a commit, the files that did land may be part of it.
    if (!finished && plan.head === (yield* headOf(repository))) yield* goBack(repository, plan)
  }
  yield* tidy(repository, traces)
}, Effect.uninterruptible)

const hasLanded = (outcome: Result.Result<string | undefined, WorkspaceError>): boolean =>
  Result.isSuccess(outcome) && outcome.success === undefined

/** Runs an Effect while no other process lands in this working tree, and no landing there is half made. */
export const exclusively = <A>(repository: Repository, effect: GitEffect<A>): GitEffect<A> =>
  withLandingLock(repository, Effect.andThen(settle(repository), effect))

/** Whether a landing is under way, or was killed. */
export const isLandingOpen = (repository: Repository): boolean => Fs.existsSync(fileOf(repository, "traces"))

/** Waits for a landing that is under way, or settles one that was killed. */
export const settleLanding = (repository: Repository): GitEffect<void> =>
  Effect.suspend(() => (isLandingOpen(repository) ? exclusively(repository, Effect.void) : Effect.void))

/** Tells the user of a failure that has left their files as they were. */
export const notWritten = ({ message }: WorkspaceError): GitEffect<never> =>
  refuse(`The edits could not be written. No file is changed.\n${message}`)

/**
 * Writes all the files and retires the edits, or does neither. It gives the path of a file that is no longer as `seen`,
 * if that is what stopped it. Call it within `exclusively`.
 */
export const transact = Effect.fnUntraced(function* (
  repository: Repository,
  files: ReadonlyArray<Rendered>,
  seen: ReadonlyMap<string, Fingerprint>,
  receipt: Receipt,
): Effect.fn.Return<string | undefined, WorkspaceError> {
  const placed = yield* onDisk(() => place(repository.root, files))
  const traces = { stages: [...new Set(placed.map((file) => file.stage))], paths: files.map(({ path }) => path) }
  // The next landing removes whatever this cannot.
  const tidied = Effect.ignore(tidy(repository, traces))
  const plan = yield* Effect.gen(function* () {
    yield* save(repository, "traces", traces)
    const [branch, head] = [yield* currentBranch(repository), yield* headOf(repository)]
    const made: Plan = { ...receipt, swaps: yield* stage(repository, placed, seen), branch, head }
    yield* save(repository, "plan", made)
    return made
  }).pipe(Effect.catch((error) => Effect.andThen(tidied, notWritten(error))))

  const outcome = yield* Effect.result(goForward(repository, plan, plan.swaps))
  if (!hasLanded(outcome)) {
    yield* Effect.catch(goBack(repository, plan), ({ message }) =>
      refuse(`The edits are only partly written, though each file is whole. Mend this, and merge again: ${message}`),
    )
  }
  yield* tidied
  return Result.isSuccess(outcome) ? outcome.success : yield* notWritten(outcome.failure)
}, Effect.uninterruptible)
