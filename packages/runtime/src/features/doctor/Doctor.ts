/** Looks over everything that a run depends on, and spends nothing. */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { chooseBackend, NONE_READY } from "../../backends/Choose.ts"
import { checkedConfig } from "../../backends/ConfigRules.ts"
import { kindsFor } from "../../backends/Kinds.ts"
import type { Availability, BackendKind } from "../../backends/kit/BackendKind.ts"
import { type Config } from "../../config/Config.ts"
import { stateFolder } from "../../host/Folders.ts"
import { Place } from "../../host/Place.ts"
import { reject } from "../../host/Rejected.ts"
import * as Store from "../../journal/Store.ts"
import { readSettings } from "../../permissions/rules/ClaudeSettings.ts"
import { readProject } from "../../project/Project.ts"
import { findSandbox } from "../../tools/ShellSandbox.ts"

/** One thing looked at. `absent` is no fault: a backend that is not set up, for example. */
export interface Checkup {
  readonly name: string
  readonly status: "ok" | "absent" | "broken"
  readonly detail: string
}

const outcome = <R>(
  name: string,
  look: Effect.Effect<string, { readonly message: string }, R>,
): Effect.Effect<Checkup, never, R> =>
  Effect.match(look, {
    onSuccess: (detail): Checkup => ({ name, status: "ok", detail }),
    onFailure: ({ message }): Checkup => ({ name, status: "broken", detail: message }),
  })

const ofBackend = (kind: BackendKind, found: Availability, config: Config | undefined): Checkup => {
  const { name } = kind
  const detail = found.detail.replace(/\.$/, "")
  if (!found.usable) return { name, status: "absent", detail: `${detail}. ${found.fix}` }
  const webTools = found.webTools ?? kind.webTools ?? []
  const { concurrency, fallback } = config?.backends?.[name] ?? {}
  const facts = [
    `${detail}; paid by ${found.paidBy}`,
    `has ${[...webTools, ...(kind.hasMcpTools ? ["MCP"] : [])].join(", ") || "no web tools"}`,
    concurrency && `${concurrency} at once`,
    fallback && `falls back to ${fallback}`,
  ]
  return { name, status: "ok", detail: facts.filter(Boolean).join("; ") }
}

const ofSandbox = (wanted: boolean | undefined): Effect.Effect<Checkup, never, Place> => {
  const name = "sandbox"
  if (wanted === false) return Effect.succeed({ name, status: "absent", detail: "turned off in the config" })
  return findSandbox.pipe(
    Effect.match({
      onSuccess: ({ program }): Checkup => ({
        name,
        status: "ok",
        detail: `${program} confines in-process agents' shells`,
      }),
      onFailure: ({ message }): Checkup =>
        wanted
          ? { name, status: "broken", detail: `${message}, and the config has "sandbox: true"` }
          : { name, status: "absent", detail: `${message}, so in-process agents' shells are not confined` },
    }),
  )
}

/** What agents get from Claude Code's files once the project is trusted, and a line for each thing that they do not. */
const ofProject = (place: Place, config: Config | undefined): ReadonlyArray<Checkup> => {
  const { instructions, skills, hooks, leftOut } = readProject(place, true, config?.hooks)
  const detail = `instructions: ${instructions.length}, skills: ${skills.length}, hooks: ${hooks.length}`
  return [
    { name: "project", status: "ok", detail },
    ...leftOut.map((text): Checkup => ({ name: "left out", status: "absent", detail: text })),
  ]
}

/** A run can start if none of these is broken. */
export const diagnose = Effect.fnUntraced(function* (): Effect.fn.Return<ReadonlyArray<Checkup>, never, Place> {
  const place = yield* Place
  const config = yield* Effect.result(checkedConfig)
  const settings = Result.getOrUndefined(config)
  const backends = yield* Effect.forEach(
    kindsFor(settings ?? {}),
    (kind) => Effect.map((kind.inspect ?? kind.probe)(place), (found) => ({ kind, found })),
    { concurrency: "unbounded" },
  )
  const inspected = backends.map(({ kind, found }) => ({ ...kind, probe: () => Effect.succeed(found) }))
  const journal = Effect.scoped(Effect.flatMap(Store.open(stateFolder(place)), (store) => store.verify))
  return [
    { name: "node", status: "ok", detail: process.version },
    yield* outcome("journal", Effect.as(journal, stateFolder(place))),
    yield* outcome(
      "config",
      Effect.map(Effect.fromResult(config), ({ files }) => files.join(", ") || "none, so the defaults apply"),
    ),
    yield* outcome(
      "settings",
      Effect.map(Effect.fromResult(readSettings(place)), ({ user, project }) => {
        const count = [user, project].flatMap(({ allow, deny }) => [...allow, ...deny]).length
        return `${count} permission rules in Claude Code's settings files`
      }),
    ),
    ...ofProject(place, settings),
    yield* ofSandbox(settings?.sandbox),
    ...backends.map(({ kind, found }) => ofBackend(kind, found, settings)),
    yield* outcome(
      "default backend",
      chooseBackend(inspected, settings?.backend).pipe(
        Effect.mapBoth({
          onSuccess: ({ kind }) => kind.name,
          onFailure: (error) => (settings?.backend === undefined ? reject(NONE_READY) : error),
        }),
      ),
    ),
  ]
})
