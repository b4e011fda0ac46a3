/**
 * The edits of agents that never answered. Each try that left any has the branch `convoke/RUN/unfinished/NAME`, and the
 * ref `refs/convoke/RUN/tries/NAME` to the commit of its whole worktree, whose parent is what it started from.
 * These refs are the record of them, as a killed attempt journals nothing.
 */
import type { Edits, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { mkdir, rename } from "node:fs/promises"
import { basename, dirname, join } from "node:path"
import { entriesOf } from "../../host/Paths.ts"
import { Place } from "../../host/Place.ts"
import { Warnings } from "../../host/Warnings.ts"
import { isHeld } from "../../journal/Ownership.ts"
import { currentBranch } from "../repository/Branch.ts"
import { findRepository, git, type GitEffect, onDisk, type Repository } from "../repository/Git.ts"
import { changesBetween, changesOf } from "../repository/Objects.ts"
import { branchDeletions, listRefs, nameOfCall, type Ref, updateRefs } from "../repository/Refs.ts"
import { sweep } from "../repository/Scratch.ts"
import { scratchFolder } from "../repository/WorktreeRules.ts"
import { releaseBranches } from "./AgentBranches.ts"
import { capture, lostEdits, STARTED_ON } from "./Capture.ts"
import { holding } from "./HeldFiles.ts"
import { tipFor } from "./Publishable.ts"
import { endTenancy, readTenancy, type Tenancy } from "./Tenancy.ts"

// These are under `tries/` and not `unfinished/`, where git would take a branch's short name to mean its record.
const recordsOf = (run: string): string => `refs/convoke/${run}/tries/`
const branchOf = (run: string, record: string): string => `convoke/${run}/unfinished/${basename(record)}`

const recordsOfCall = ({ worktree, run, call }: Tenancy): GitEffect<ReadonlyArray<Ref>> =>
  listRefs(worktree, `${recordsOf(run)}${call}`, `${recordsOf(run)}${call}[-.]*`)

/** The commands that delete what was kept of the try that this one went on from, whose edits this one has too. */
export const supersede = Effect.fnUntraced(function* (tenancy: Tenancy) {
  const { worktree, run, goesOnFrom } = tenancy
  const record = goesOnFrom && (yield* recordsOfCall(tenancy)).find(({ commit }) => commit === goesOnFrom)
  if (!record) return []
  return [`delete ${record.name}`, ...(yield* branchDeletions(worktree, [{ branch: branchOf(run, record.name) }]))]
})

const commitUnfinished = Effect.fnUntraced(function* (
  tenancy: Tenancy,
): Effect.fn.Return<Edits | undefined, WorkspaceError, Warnings> {
  const { worktree, run, call, label, goesOnFrom, isDropped } = tenancy
  const captured = yield* capture(tenancy)
  // A worktree stays on its call's own branch. That tells the clean-up after a kill that the branch can go.
  if (!(yield* currentBranch(worktree)).startsWith(`convoke/${run}/`)) yield* releaseBranches(tenancy)
  const hold = (commit: string, ...others: Array<string>): GitEffect<undefined> =>
    Effect.as(updateRefs(worktree, [...holding(tenancy, commit, lostEdits(tenancy, [])), ...others]), undefined)
  if (captured === undefined) return yield* hold(tenancy.base.commit, ...(yield* supersede(tenancy)))
  const { commit, base, files } = captured
  if (isDropped) return yield* hold(commit)
  if (captured.isAsFollowed) return yield* hold(commit, ...(yield* supersede(tenancy)))
  const records = yield* recordsOfCall(tenancy)
  const isKeptAlready =
    records.some((it) => it.commit === goesOnFrom) &&
    (yield* changesBetween(worktree, goesOnFrom!, commit)).length === 0
  if (isKeptAlready) return yield* hold(goesOnFrom!)
  const tries = Math.max(0, ...records.map(({ name }) => Number(/\.(\d+)$/.exec(name)?.[1] ?? 1))) + 1
  const record = `${recordsOf(run)}${nameOfCall(call, label)}${tries > 1 ? `.${tries}` : ""}`
  const branch = branchOf(run, record)
  const tip = yield* tipFor(tenancy, captured)
  yield* hold(
    commit,
    `create ${record} ${commit}`,
    `create refs/heads/${branch} ${tip}`,
    ...(yield* supersede(tenancy)),
  )
  return { branch, commit, base: base.commit, files, startedOn: tenancy.startedOn }
})

/** Keeps what an agent has changed so far. If git cannot take it, the folder is moved out of the way of any clean-up. */
export const keepUnfinished = (tenancy: Tenancy): Effect.Effect<Edits | undefined, never, Warnings> =>
  Effect.catch(commitUnfinished(tenancy), ({ message }) =>
    Warnings.use((warn) =>
      onDisk(async () => {
        const { root } = tenancy.worktree
        const aside = join(`${dirname(root)}-unsaved`, `${nameOfCall(tenancy.call, tenancy.label)}-${basename(root)}`)
        if (!existsSync(root)) return
        await mkdir(dirname(aside), { recursive: true, mode: 0o700 })
        await rename(root, aside)
        warn(`The edits of "${tenancy.label}" could not be committed, so its files are left in ${aside}. ${message}`)
      }),
    ).pipe(Effect.ignore, Effect.as(undefined)),
  )

/** Keeps the edits in the worktrees that a killed attempt left, and then removes those. A live attempt's stay. */
export const recoverWorktrees = Effect.fnUntraced(function* (run: string) {
  const folder = scratchFolder(run, yield* Place)
  if (!existsSync(folder) || (yield* isHeld(join(folder, "lock")))) return
  const repository = yield* Effect.orElseSucceed(findRepository(), () => undefined)
  if (repository) {
    for (const { name } of entriesOf(folder)) {
      const worktree = {
        ...repository,
        root: join(folder, name),
        gitDir: join(repository.commonDir, "worktrees", name),
      }
      const tenancy = readTenancy(worktree)
      if (tenancy === undefined) continue
      yield* keepUnfinished(tenancy)
      endTenancy(worktree)
    }
  }
  yield* sweep(run)
}, Effect.ignore())

/** What was kept of a run's calls, in their order, and with a call's latest try last. */
export const listUnfinished = Effect.fnUntraced(function* (
  repository: Repository,
  run: string,
): Effect.fn.Return<ReadonlyArray<Edits & { readonly call: number }>, WorkspaceError> {
  const records = yield* listRefs(repository, "--sort=version:refname", recordsOf(run))
  if (records.length === 0) return []
  const commits = [...new Set(records.map(({ commit }) => commit))]
  const changes = yield* changesOf(repository, commits)
  const format = `--format=%H %P %(trailers:key=${STARTED_ON},valueonly,separator=%x20)`
  const args = ["rev-list", "--no-walk", "--no-commit-header", format, "--stdin"]
  const lines = (yield* git(repository, args, `${commits.join("\n")}\n`)).split("\n").map((line) => line.split(" "))
  const starts = new Map(lines.map(([commit, base = "", startedOn = ""]) => [commit, { base, startedOn }]))
  return records.map(({ name, commit }) => ({
    branch: branchOf(run, name),
    commit,
    ...starts.get(commit)!,
    files: changes(commit).map(({ path }) => path),
    call: Number.parseInt(basename(name)),
  }))
})
