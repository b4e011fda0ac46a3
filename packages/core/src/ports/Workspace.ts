import * as Context from "effect/Context"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import { constVoid } from "effect/Function"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { Edits, Tenure } from "../run/RunEvent.ts"

/** The repository cannot do what was asked. `fault` says why, and `fix` what the user can do, if that is known. */
export class WorkspaceError extends Data.TaggedError("WorkspaceError")<{
  readonly fault: string
  readonly fix?: string | undefined
}> {
  override get message(): string {
    return this.fix === undefined ? this.fault : `${this.fault} ${this.fix}`
  }
}

/** How an agent's worktree is made, and what becomes of its edits. All of it is part of the call's identity. */
export interface Isolation {
  /** The commit to start from. By default the user's working tree as it is then. */
  readonly from?: string | undefined
  /** Commands to run in it before the agent starts. */
  readonly setup?: ReadonlyArray<ReadonlyArray<string>> | undefined
  /** How long each of those may take. By default ten minutes. */
  readonly setupMs?: number | undefined
  /** `merge`, the default, leaves the edits for `merge`. `keep` only commits them, and `drop` throws them away. */
  readonly edits?: "merge" | "keep" | "drop" | undefined
}

/** What became of an agent's changes. `lost` has a sentence for each that cannot be kept. */
export interface Saved {
  readonly edits?: Edits | undefined
  readonly lost: ReadonlyArray<string>
}

/** How the last answered send of a conversation left its worktree. */
export interface Followed {
  readonly tenure: Tenure | undefined
  readonly edits: Edits | undefined
}

/** The call that a worktree is for. */
export interface Tenant {
  readonly id: number
  readonly label: string
  /** The worktree of the call's latest try. */
  readonly earlier?: Tenure | undefined
  /** Whether the agent has turns to go on from. With none, and no edits either, it gets today's files. */
  readonly hasBegun?: boolean | undefined
  /** A send starts from these files. It saves all that has changed since the first send, or these very `edits`. */
  readonly follows?: Followed | undefined
}

/** A folder that one agent has to itself. */
export interface Checkout {
  readonly folder: string
  /** Pass this to a later `checkout`, to get the files as this try leaves them. */
  readonly tenure?: Tenure | undefined
  /** Whether the files are those of the `earlier` try. */
  readonly isRestored?: boolean | undefined
  /** Commits what the agent changed, if anything, so that it survives a kill. */
  readonly save: Effect.Effect<Saved, WorkspaceError>
  /** In place of `save`, for an agent with no answer: keeps its changes where no merge takes them unasked. */
  readonly shelve: Effect.Effect<Edits | undefined>
  /** Told of the files that the agent is about to write itself, which count as edits even if git ignores them. */
  readonly willWrite: (paths: ReadonlyArray<string>) => void
}

const Names = Schema.Array(Schema.String)

/** A commit, and the id of its files. */
export const Revision = Schema.Struct({ commit: Schema.String, tree: Schema.String })
export type Revision = typeof Revision.Type

/** The working tree at one moment, and how some edits relate to it. Each edit is named by its commit. */
export const Survey = Schema.Struct({
  onto: Revision,
  /** An earlier merge landed these. */
  landed: Names,
  /** These conflict with work that the user has not committed, which no agent may settle. */
  contested: Schema.Array(Schema.Struct({ edit: Schema.String, files: Names })),
  /** An earlier merge landed a part of each of these. The `commit` has the rest, and is merged in its place. */
  remainders: Schema.optionalKey(
    Schema.Array(Schema.Struct({ edit: Schema.String, commit: Schema.String, base: Schema.String, files: Names })),
  ),
  /** These were made on another branch than the one that the user is on, or hold what no branch may. */
  misplaced: Schema.optionalKey(Schema.Array(Schema.Struct({ edit: Schema.String, reason: Schema.String }))),
})
export type Survey = typeof Survey.Type

/** What stopped a landing, which then wrote nothing. */
export const Landing = Schema.Struct({
  /** These have changed since the survey. */
  changed: Names,
  /** To write these would lose something of the user's. */
  refused: Schema.Array(Schema.Struct({ files: Names, reason: Schema.String })),
})
export type Landing = typeof Landing.Type

/** Nothing stopped it. */
export const LANDED: Landing = { changed: [], refused: [] }

/** An edit that git cannot merge into the commit `onto`. */
export const Conflict = Schema.Struct({
  edit: Schema.String,
  onto: Schema.String,
  /** From the working folder. */
  files: Names,
  /** The merge with markers in those files, or `null` if the conflict is not one between lines of text. */
  marked: Schema.NullOr(Schema.String),
})
export type Conflict = typeof Conflict.Type

/** Edits merged into a commit. Those that are `deferred` share a file with a conflict, and wait their turn. */
export const Folded = Schema.Struct({ head: Revision, conflicts: Schema.Array(Conflict), deferred: Names })
export type Folded = typeof Folded.Type

/** An edit's commit, and then any resolutions of it. The first that merges cleanly is used. */
export type Candidate = readonly [edit: string, ...resolutions: ReadonlyArray<string>]

/**
 * The user's repository. Only `land` changes their files. With a `branch`, a merge is made on that branch instead, which
 * starts at their HEAD.
 */
export interface Workspace {
  /** The folder is given up when the scope closes. */
  readonly checkout: (call: Tenant, isolation: Isolation) => Effect.Effect<Checkout, WorkspaceError, Scope.Scope>
  readonly survey: (edits: ReadonlyArray<Edits>, branch?: string) => Effect.Effect<Survey, WorkspaceError>
  /** Merges, in order, every candidate that it can. For a branch, each becomes a commit. */
  readonly fold: (
    onto: Revision,
    candidates: ReadonlyArray<Candidate>,
    branch?: string,
  ) => Effect.Effect<Folded, WorkspaceError>
  /** Makes a resolution of what an agent committed on top of `marked`. It gives `null` if markers are left. */
  readonly resolution: (conflict: Conflict, commit: string) => Effect.Effect<string | null, WorkspaceError>
  /**
   * Writes the difference between two revisions to the working tree, all or nothing, and retires the edits in it.
   */
  readonly land: (
    onto: Revision,
    head: Revision,
    edits: ReadonlyArray<Edits>,
    branch?: string,
  ) => Effect.Effect<Landing, WorkspaceError>
  /** Deletes the branches of these edits. */
  readonly discard: (edits: ReadonlyArray<Edits>) => Effect.Effect<void, WorkspaceError>
}

const SIMULATED = "[simulated]"

/** What a dry run and a unit test have. It touches no disk: every agent makes an edit, and every edit lands. */
export const simulatedWorkspace: Workspace = {
  checkout: ({ id }) => {
    const edits = { branch: `[simulated branch ${id}]`, commit: `[simulated commit ${id}]`, base: SIMULATED, files: [] }
    return Effect.succeed({
      folder: "[simulated worktree]",
      isRestored: true,
      save: Effect.succeed({ edits, lost: [] }),
      shelve: Effect.undefined,
      willWrite: constVoid,
    })
  },
  survey: () => Effect.succeed({ onto: { commit: SIMULATED, tree: SIMULATED }, landed: [], contested: [] }),
  fold: (head) => Effect.succeed({ head, conflicts: [], deferred: [] }),
  resolution: (_, commit) => Effect.succeed(commit),
  land: () => Effect.succeed(LANDED),
  discard: () => Effect.void,
}

/** It has no default: a host that forgot it must not have every merge appear to land. */
export const Workspace = Context.Service<Workspace>("convoke/Workspace")
