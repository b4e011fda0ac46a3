/** Works out what a run may do. What the project's own files ask for counts only if the user trusts it. */
import * as Effect from "effect/Effect"
import * as CommandLine from "effect/process/CommandLine"
import { Config } from "../config/Config.ts"
import type { Powers } from "../config/Config.ts"
import type { RunOptions } from "../config/RunOptions.ts"
import { agentCliGrants, type AskTrust, type Grant, trusts } from "../config/Trust.ts"
import type { WorktreeConfig } from "../config/WorktreeConfig.ts"
import type { Loaded } from "../frontends/FrontEnd.ts"
import { Place } from "../host/Place.ts"
import { reject, type Rejected } from "../host/Rejected.ts"
import { Warnings } from "../host/Warnings.ts"
import { readSettings } from "../permissions/rules/ClaudeSettings.ts"
import { fenced } from "../permissions/rules/Limits.ts"
import type { Policy } from "../permissions/rules/Policy.ts"
import { agentTypeGrants } from "../project/Project.ts"

export interface Permitted {
  readonly policy: Policy
  readonly trustsProject: boolean
  readonly worktrees: WorktreeConfig
  readonly notify: ReadonlyArray<string> | undefined
}

const HOW = "on a terminal, or pass --yes."

const asGrants = (lines: ReadonlyArray<string | undefined>): Array<Grant> =>
  lines.flatMap((text) => (text ? [{ text }] : []))

const grantsOf = ({ permissions, worktrees, notify }: Powers, settings: Policy): Array<Grant> =>
  asGrants([
    ...[...settings.allow, ...permissions.allow].map((rule) => `allow ${rule}`),
    ...[...(worktrees?.link ?? []), ...(worktrees?.copy ?? [])].map((path) => `put ${path} in each worktree`),
    worktrees?.setup && `run in each worktree: ${CommandLine.display(worktrees.setup)}`,
    notify && `run when a run ends or needs you: ${CommandLine.display(notify)}`,
  ])

export const permit = Effect.fnUntraced(function* (
  { options, askTrust }: { readonly options: RunOptions; readonly askTrust: AskTrust },
  loaded: Loaded,
): Effect.fn.Return<Permitted, Rejected, Place | Config | Warnings> {
  const [place, warn] = [yield* Place, yield* Warnings]
  const { user, project } = (yield* Config).powers
  const settings = yield* Effect.fromResult(readSettings(place))
  const required = asGrants(loaded.needsTrust ?? [])
  const optional = [...grantsOf(project, settings.project), ...agentCliGrants(place), ...agentTypeGrants(place)]
  const trustsProject = yield* trusts([...required, ...optional], askTrust)
  if (!trustsProject && !(yield* trusts(required, () => Effect.succeed("no")))) {
    const lines = required.map(({ text }) => `  ${text}\n`).join("")
    return yield* reject(`The project's own files supply these:\n${lines}Trust them ${HOW}`)
  }
  if (!trustsProject) warn(`The project's own permissions and commands are not used until you trust them ${HOW}`)
  const trusted = trustsProject ? project : undefined
  const allow = [
    settings.user,
    user.permissions,
    options,
    loaded,
    ...(trusted ? [settings.project, project.permissions] : []),
  ]
  return {
    policy: {
      allow: allow.flatMap((source) => source.allow ?? []),
      deny: [settings.user, user.permissions, settings.project, project.permissions].flatMap(({ deny }) =>
        fenced(deny),
      ),
    },
    trustsProject,
    worktrees: { ...user.worktrees, ...trusted?.worktrees },
    notify: trusted?.notify ?? user.notify,
  }
})
