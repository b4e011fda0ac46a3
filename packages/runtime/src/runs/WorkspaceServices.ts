import { Commands, Workspace } from "@convoke/core/engine"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import type { WorktreeConfig } from "../config/WorktreeConfig.ts"
import type { Loaded } from "../frontends/FrontEnd.ts"
import { openWorkspace } from "../git/GitWorkspace.ts"
import { openRepository } from "../git/repository/Git.ts"
import { allowlisted } from "../git/repository/WorkflowCommands.ts"
import { recoverWorktrees } from "../git/worktrees/Unfinished.ts"
import { Place } from "../host/Place.ts"
import { reject, Rejected } from "../host/Rejected.ts"
import type { Warnings } from "../host/Warnings.ts"
import type { Policy } from "../permissions/rules/Policy.ts"

/** What a run's repository and commands depend on. */
export interface WorkspaceSetup {
  readonly run: string
  readonly forkOf?: string | undefined
  readonly policy: Policy
  readonly readOnly: boolean
  readonly config: WorktreeConfig
  readonly loaded: Loaded
}

/** Provides `Workspace` and `Commands` for one real attempt. The repository is opened only when a call needs it. */
export const workspaceServices = Effect.fnUntraced(function* (
  setup: WorkspaceSetup,
): Effect.fn.Return<Context.Context<Workspace>, Rejected, Place | Warnings | Scope.Scope> {
  const { run, policy, readOnly, loaded } = setup
  // A fork goes on from the worktrees of the run that it was copied from.
  yield* recoverWorktrees(setup.forkOf ?? run)
  if (loaded.needsRepository) yield* Effect.mapError(openRepository(), ({ message }) => reject(message))

  const opened = yield* openWorkspace(setup).pipe(
    Effect.provideContext(yield* Effect.context<Place | Warnings | Scope.Scope>()),
    Effect.uninterruptible,
    // A refusal is not remembered: an earlier call of the run may be about to make the repository.
    Effect.cachedWithTTL((exit) => (exit._tag === "Success" ? Infinity : 0)),
  )
  const workspace: Workspace = {
    checkout: (...args) => Effect.flatMap(opened, (it) => it.checkout(...args)),
    survey: (...args) => Effect.flatMap(opened, (it) => it.survey(...args)),
    fold: (...args) => Effect.flatMap(opened, (it) => it.fold(...args)),
    resolution: (...args) => Effect.flatMap(opened, (it) => it.resolution(...args)),
    land: (...args) => Effect.flatMap(opened, (it) => it.land(...args)),
    discard: (...args) => Effect.flatMap(opened, (it) => it.discard(...args)),
  }
  return Context.make(Workspace, workspace).pipe(
    Context.add(Commands, allowlisted({ policy, place: yield* Place, readOnly })),
  )
})
