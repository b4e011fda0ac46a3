/** What the parts of one merge share. */
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import { step } from "../api/Step.ts"
import { type Revision, simulatedWorkspace, Workspace, type WorkspaceError } from "../ports/Workspace.ts"
import { firstFew } from "../run/Readable.ts"
import type { PureSchema } from "../workflow/AnswerSchema.ts"
import type { Engine, PendingEdits, Site } from "../workflow/Engine.ts"
import type { StepFailed } from "../workflow/Errors.ts"

/** Edits that did not land. They stay on their branch. */
export interface LeftOut extends PendingEdits {
  readonly reason: string
  /** Set if it was these edits that broke `verify`: how the command ended, and the end of what it printed. */
  readonly output?: string
}

/** Some edits merged into a revision, and those that could not be. */
export interface Selection {
  readonly head: Revision
  readonly taken: ReadonlyArray<PendingEdits>
  readonly rejected: ReadonlyArray<LeftOut>
}

/** An Effect that does one part of a merge. */
export type Merging<A> = Effect.Effect<A, StepFailed, Engine>

/** What one merge has learnt, by each edit's commit, so that it never pays twice to resolve the same conflict. */
export interface MergeSession {
  readonly site: Site
  readonly branch: string | undefined
  readonly resolutions: Map<string, ReadonlyArray<string>>
  /** Why an agent could not resolve an edit's conflict. */
  readonly unresolved: Map<string, string>
}

/** The engine puts a `Workspace` in the context of every workflow, so a workflow need only ask for the `Engine`. */
export const currentWorkspace = Effect.service(Workspace) as unknown as Effect.Effect<Workspace, never, Engine>

/** A journaled use of the repository. */
export const gitStep = <A>(
  name: string,
  use: (workspace: Workspace) => Effect.Effect<A, WorkspaceError>,
  options: {
    readonly schema: PureSchema<A>
    readonly input: Schema.Json
    readonly readOnly: boolean
    readonly lands?: ReadonlyArray<string>
    readonly quiet?: boolean
    readonly site: Site
  },
): Merging<A> =>
  step(name, Effect.flatMap(currentWorkspace, use), {
    ...options,
    // Git can safely do any of these again, and must if the working tree has been put back.
    once: false,
    simulated: Effect.runSync(use(simulatedWorkspace)),
  })

/** A step's input names the branch only if there is one, so that other merges keep their identity. */
export const onBranch = (branch: string | undefined): { readonly branch?: string } =>
  branch === undefined ? {} : { branch }

/** "1 edit", "2 edits". */
export const countOf = ({ length }: ReadonlyArray<unknown>): string => `${length} edit${length === 1 ? "" : "s"}`

/** The first few of some files. */
export const listOf = (files: ReadonlyArray<string>): string => firstFew(files, 5)

/** Leaves edits out, all for one reason. */
export const leaveOut = (edits: ReadonlyArray<PendingEdits>, reason: string): Array<LeftOut> =>
  edits.map((edit) => ({ ...edit, reason }))
