/** Edits belong on the branch that the user was on when their agent started. */
import type { Edits } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { type GitEffect, gitResult, onDisk, type Repository } from "./Git.ts"
import { foldersOf } from "./Objects.ts"

/** Git allows no branch of this name. */
export const DETACHED = "HEAD"

/** The name of the branch that a working tree is on. Every isolated call asks, so this seldom starts a process. */
export const currentBranch = (repository: Repository): GitEffect<string> =>
  onDisk(() => readFileSync(join(repository.gitDir, "HEAD"), "utf8")).pipe(
    // A repository that keeps its refs in a reftable has only a placeholder in that file.
    Effect.filterOrElse(
      (head) => /^ref: refs\/heads\/[^.]/.test(head),
      () => Effect.map(gitResult(repository, ["symbolic-ref", "--quiet", "HEAD"], 1), ({ stdout }) => stdout),
    ),
    Effect.map((head) => /refs\/heads\/(.+)/.exec(head)?.[1] ?? DETACHED),
  )

/** Whether git lets a branch have this name. */
export const isBranchName = (repository: Repository, name: string): GitEffect<boolean> =>
  /^(-|HEAD$)|\0/.test(name)
    ? Effect.succeed(false)
    : Effect.map(gitResult(repository, ["check-ref-format", `refs/heads/${name}`], 1), ({ code }) => code === 0)

/** Git keeps branches as files, so none can be named like the folder of another. */
export const nests = (a: string, b: string): boolean => foldersOf(a).includes(b) || foldersOf(b).includes(a)

/** A branch, for a message. */
export const describeBranch = (name: string): string => (name === DETACHED ? "a detached HEAD" : `the branch ${name}`)

/** The edits that do not belong on the current branch, each with what to tell the user. */
export const misplaced = (
  repository: Repository,
  edits: ReadonlyArray<Edits>,
): GitEffect<ReadonlyArray<{ readonly edit: string; readonly reason: string }>> =>
  Effect.map(currentBranch(repository), (current) =>
    edits.flatMap(({ commit, branch, startedOn = current }) => {
      if (startedOn === current) return []
      const moved = `it was made on ${describeBranch(startedOn)}, and you have switched to ${describeBranch(current)}.`
      const command = `convoke merge ${branch.split("/")[1]}`
      return { edit: commit, reason: `${moved} Switch back and run \`${command}\`, or add --here to land it here.` }
    }),
  )
