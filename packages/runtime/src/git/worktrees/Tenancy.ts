/**
 * Which call has a worktree, and what is needed to commit its edits. It is written in the worktree's own git folder, so
 * that another process can keep those edits after a kill.
 */
import { Revision } from "@convoke/core/engine"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { lstatOf, tried } from "../../host/Files.ts"
import type { Repository } from "../repository/Git.ts"
import { Borrowed } from "./BorrowedFiles.ts"

const Terms = Schema.Struct({
  run: Schema.String,
  call: Schema.Finite,
  label: Schema.String,
  /** The files as the agent got them. */
  base: Revision,
  /** The user's HEAD, if the call started from their working tree. */
  head: Schema.optional(Revision),
  /** Paths that were linked or copied in, and are never part of the edits. */
  furnished: Schema.Array(Schema.String),
  borrowed: Borrowed,
  submodules: Schema.Array(Schema.String),
  /** The commit that the worktree's HEAD started at: the base's, or a stand-in for it. */
  first: Schema.String,
  /** The branch that the user was on. */
  startedOn: Schema.String,
  /** The ref of `HeldFiles.ts` to set when the try is over, and the commit of the earlier try that this one goes on from. */
  heldRef: Schema.String,
  goesOnFrom: Schema.optional(Schema.String),
  /** The commit of what the earlier sends of its conversation changed. */
  follows: Schema.optional(Schema.String),
  /** The edits are not wanted, except by a later try of the same agent. */
  isDropped: Schema.Boolean,
})
export type Terms = typeof Terms.Type

export interface Tenancy extends Terms {
  readonly worktree: Repository
  /** The real paths that the agent's tools were let write, each with its `versionOf` before the first write. */
  readonly written: Map<string, string>
}

const decodeTerms = Schema.decodeUnknownOption(Schema.fromJsonString(Terms))
const decodeWrite = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Tuple([Schema.String, Schema.String])))

/** The terms are its first line, and each write is another. */
const fileOf = ({ gitDir }: Repository): string => join(gitDir, "convoke-tenancy")

/** Changes whenever a file does. It is empty for a folder, or if nothing is there. */
export const versionOf = (path: string): string => {
  const stats = lstatOf(path)
  return stats === undefined || stats.isDirectory() ? "" : `${stats.ino} ${stats.size} ${stats.ctimeMs}`
}

export const beginTenancy = (worktree: Repository, terms: Terms): Tenancy => {
  writeFileSync(fileOf(worktree), `${JSON.stringify(terms)}\n`)
  return { ...terms, worktree, written: new Map() }
}

/** Call before a tool writes to these paths. */
export const noteWrites = ({ worktree, written }: Tenancy, paths: ReadonlyArray<string>): void => {
  for (const path of paths) {
    if (written.has(path)) continue
    written.set(path, versionOf(path))
    // The line matters only after a kill, so a full disk is left for the tool to report.
    Result.try(() => appendFileSync(fileOf(worktree), `${JSON.stringify([path, written.get(path)])}\n`))
  }
}

export const endTenancy = (worktree: Repository): void => rmSync(fileOf(worktree), { force: true })

/** The tenancy that a killed process left in a worktree, if any. */
export const readTenancy = (worktree: Repository): Tenancy | undefined => {
  const text = tried(() => readFileSync(fileOf(worktree), "utf8"))
  const [first, ...rest] = text?.split("\n") ?? []
  const terms = Option.getOrUndefined(decodeTerms(first))
  return terms && { ...terms, worktree, written: new Map(rest.flatMap((line) => Option.toArray(decodeWrite(line)))) }
}
