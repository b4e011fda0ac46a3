/** What git's trees cannot say of a landing or an undo. It is kept as JSON, in the last line of the commit's message. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { GitEffect, Repository } from "../repository/Git.ts"
import { type TreeChange, messagesOf } from "../repository/Objects.ts"
import { statWithin } from "./Swap.ts"

const Memo = Schema.Struct({
  /** In milliseconds: a commit's own time is too coarse to put landings in order. */
  at: Schema.Finite,
  /** The permissions of the files that it deleted. */
  modes: Schema.optional(Schema.Record(Schema.String, Schema.Int)),
  /** Only of an undo: the user's branch, the edits that had landed, and the calls that wrote with no worktree. */
  startedOn: Schema.optional(Schema.String),
  holds: Schema.optional(Schema.Array(Schema.Struct({ branch: Schema.String, commit: Schema.String }))),
  writers: Schema.optional(Schema.Array(Schema.Finite)),
})
export type Memo = typeof Memo.Type

/** Permissions, by path. */
export type Modes = NonNullable<Memo["modes"]>

const decode = Schema.decodeOption(Schema.fromJsonString(Memo))

export const withMemo = (subject: string, memo: Memo): string => `${subject}\n\n${JSON.stringify(memo)}`

/** A landing by release 0.1 has no memo, but still has a time. */
export const memosOf = (repository: Repository, commits: ReadonlyArray<string>): GitEffect<Map<string, Memo>> =>
  Effect.map(
    messagesOf(repository, commits),
    (all) =>
      new Map(
        Array.from(all, ([commit, { at, message }]) => [
          commit,
          Option.getOrElse(decode(message.slice(message.lastIndexOf("\n") + 1)), () => ({ at })),
        ]),
      ),
  )

/** The permissions of the files that these changes are about to delete. */
export const modesOfDeleted = (root: string, changes: ReadonlyArray<TreeChange>): Modes =>
  Object.fromEntries(
    changes.flatMap(({ path, after }) => {
      const stats = after === undefined ? statWithin(root, path) : undefined
      return stats?.isFile() ? [[path, stats.mode & 0o777]] : []
    }),
  )
