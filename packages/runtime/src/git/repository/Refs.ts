/**
 * The refs of a run. Edits that wait to be merged have a branch, `convoke/RUN/CALL-LABEL`. The rest are under
 * `refs/convoke/RUN/`: `kept/` saves the commits that the journal names from `git gc`, and `landed/` leads from an
 * edit's commit to the landing that held it. `discarded/` marks the edits that the workflow gave up on. `Unfinished.ts` and
 * `HeldFiles.ts` have the refs of agents that were stopped, `OnBranch.ts` those of a merge onto a branch, and `Undos.ts` those of undos.
 */
import type { Edits } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { basename } from "node:path"
import { EMAIL, git, type GitEffect, type Repository } from "./Git.ts"

/** A ref, by its full name. */
export interface Ref {
  readonly name: string
  readonly commit: string
  /** Whether Convoke made the commit that the ref points to. */
  readonly isOurs: boolean
  /** The working tree that has it checked out, or `""`. */
  readonly worktree: string
}

/** The ref that saves a commit from `git gc`. */
export const keptRef = (run: string, commit: string): string => `refs/convoke/${run}/kept/${commit}`

/** The run that made some edits. Those that were only kept have a full ref for a branch. */
export const runOf = ({ branch }: Pick<Edits, "branch">): string => branch.replace(/^refs\//, "").split("/")[1]!

/** The ref that marks what became of edits. It belongs to the run that made them. */
export const markRef = (fate: "landed" | "committed" | "discarded", edits: Pick<Edits, "branch" | "commit">): string =>
  `refs/convoke/${runOf(edits)}/${fate}/${edits.commit}`

export const landedRef = (edits: Pick<Edits, "branch" | "commit">): string => markRef("landed", edits)

/** Edits, and those of earlier sends that they hold. */
export const withReplaced = <A extends Pick<Edits, "replaces">>(
  edits: ReadonlyArray<A>,
): Array<A | Pick<Edits, "branch" | "commit">> => edits.flatMap((edit) => [...(edit.replaces ?? []), edit])

const standInsOf = (run: string): string => `refs/convoke/${run}/stand-ins/`

/** The refs that lead from a commit of `StandIn.ts` to what it stands for: git's own, and the run's record of that one. */
export const standInRefs = (run: string, commit: string): Array<string> => [
  `refs/replace/${commit}`,
  standInsOf(run) + commit,
]

/** Lists refs, given the patterns and filters of `git for-each-ref`. */
export const listRefs = (repository: Repository, ...filters: ReadonlyArray<string>): GitEffect<ReadonlyArray<Ref>> =>
  Effect.map(
    git(repository, [
      "for-each-ref",
      "--format=%(refname)%00%(objectname)%00%(committeremail)%00%(worktreepath)",
      ...filters,
    ]),
    (text) =>
      text
        .split("\n")
        .filter(Boolean)
        .map((line) => {
          const [name = "", commit = "", email, worktree = ""] = line.split("\0")
          return { name, commit, isOurs: email === `<${EMAIL}>`, worktree }
        }),
  )

/** Commands for `git update-ref --stdin`, as its input. */
const transaction = (commands: ReadonlyArray<string>): string => commands.map((line) => `${line}\n`).join("")

/** Changes refs, all or none. */
export const updateRefs = (repository: Repository, commands: ReadonlyArray<string>): GitEffect<void> =>
  commands.length === 0 ? Effect.void : Effect.asVoid(git(repository, ["update-ref", "--stdin"], transaction(commands)))

/** Keeps commits for as long as the run is kept. */
export const keep = (repository: Repository, run: string, commits: ReadonlyArray<string>): GitEffect<void> =>
  updateRefs(
    repository,
    Array.from(new Set(commits), (commit) => `update ${keptRef(run, commit)} ${commit}`),
  )

/** The branches under a prefix, split into ours and the user's. One is the user's once they check it out or commit to it. */
const branchesUnder = Effect.fnUntraced(function* (repository: Repository, prefix: string) {
  const all = yield* listRefs(repository, `refs/heads/${prefix}`)
  // A kill can leave a branch where it started, which may be at a commit of the user's.
  const merged = all.every(({ isOurs }) => isOurs)
    ? []
    : yield* listRefs(repository, "--merged=HEAD", `refs/heads/${prefix}`)
  const empty = new Set(merged.map(({ name }) => name))
  const { ours = [], theirs = [] } = Object.groupBy(all, ({ name, isOurs, worktree }) =>
    worktree === "" && (isOurs || empty.has(name)) ? "ours" : "theirs",
  )
  return { ours, theirs }
})

/** A call's number and label, as the last part of a ref. */
export const nameOfCall = (id: number, label: string): string =>
  [id, ...(label.slice(0, 40).match(/[a-z\d]+/gi) ?? [])].join("-").toLowerCase()

/** Gives the branch of each isolated call. One that runs again takes its old branch, unless the user has taken that over. */
export const branchNames = (repository: Repository, run: string): GitEffect<(id: number, label: string) => string> =>
  Effect.map(branchesUnder(repository, `convoke/${run}/`), ({ theirs }) => {
    const taken = new Set(theirs.map(({ name }) => name))
    const free = (name: string): string => (taken.has(`refs/heads/${name}`) ? free(`${name}-again`) : name)
    return (id, label) => free(`convoke/${run}/${nameOfCall(id, label)}`)
  })

/** The commands that delete refs. */
export const deletions = (refs: ReadonlyArray<Ref>): Array<string> => refs.map(({ name }) => `delete ${name}`)

/** The commands that delete a run's stand-ins. */
export const standInDeletions = (repository: Repository, run: string): GitEffect<Array<string>> =>
  Effect.map(listRefs(repository, standInsOf(run)), (records) =>
    records.flatMap(({ name }) => standInRefs(run, basename(name))).map((ref) => `delete ${ref}`),
  )

/** The commands that delete the branches of edits, except those that the user has taken over. */
export const branchDeletions = (
  repository: Repository,
  edits: ReadonlyArray<Pick<Edits, "branch" | "replaces">>,
): GitEffect<Array<string>> => {
  const names = new Set(withReplaced(edits).map(({ branch }) => `refs/heads/${branch}`))
  return Effect.map(branchesUnder(repository, "convoke/"), ({ ours }) =>
    deletions(ours.filter(({ name }) => names.has(name))),
  )
}

/** Deletes all the refs of a run, except branches that the user has taken over. */
export const deleteRun = Effect.fnUntraced(function* (repository: Repository, run: string) {
  yield* updateRefs(repository, yield* standInDeletions(repository, run))
  const { ours } = yield* branchesUnder(repository, `convoke/${run}/`)
  yield* updateRefs(repository, deletions([...ours, ...(yield* listRefs(repository, `refs/convoke/${run}/`))]))
})
