/** Gives an attempt its `Looks`: the project's files, what its agents are told, and the answers of other runs. */
import type { FileChange, Looks, Offer } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { randomUUID } from "node:crypto"
import { join, relative } from "node:path"
import { systemPrompt } from "../backends/kit/SystemPrompt.ts"
import { Config } from "../config/Config.ts"
import { projectRoot } from "../host/Folders.ts"
import type { Masking } from "../host/Masking.ts"
import { Place } from "../host/Place.ts"
import type { Store } from "../journal/Store.ts"
import { keepingFiles } from "../looks/KeptFiles.ts"
import { digest, printOfRead } from "../looks/Prints.ts"
import { type GitIn, itemsOf, ripgrep } from "../looks/Programs.ts"
import { projectLooks } from "../looks/ProjectLooks.ts"
import type { Policy } from "../permissions/rules/Policy.ts"
import { readProject } from "../project/Project.ts"
import * as Specs from "../tools/Specs.ts"
import { MERGE_NAME } from "./stored/MergedRun.ts"

interface LooksRequest {
  readonly run: string
  readonly store: Store
  readonly git: GitIn
  readonly policy: Policy
  readonly secrets: Masking
  readonly ownFiles: ReadonlyArray<string>
  readonly reuses: boolean
  /** It is no dry run, and no mere plan. */
  readonly mayWrite: boolean
  /** For a resume or a fork, the run that it goes on from. */
  readonly earlier: string | undefined
}

/** The files whose text reaches an agent by itself once it works near them, or that give it tools. */
const TELLING = ["--iglob={CLAUDE,CLAUDE.local,AGENTS}.md", "--glob=**/.claude/rules/**", "--glob=.mcp.json"]

/** The first agent waits for this, and the folder may be a whole home. */
const LISTING_MS = 3000

/** Convoke's own words to an agent, which an upgrade may change. */
const ownWords = (): unknown => [
  Object.values(Specs).map((spec) => (typeof spec === "object" ? [spec.name, spec.description] : spec)),
  [undefined, {}].map((schema) =>
    systemPrompt(
      {
        call: 0,
        prompt: "",
        projectInstructions: true,
        model: "",
        schema,
        disallowedTools: [],
        readOnly: true,
        maxTurns: 0,
        folder: "",
      },
      "",
    ),
  ),
]

/** Paths start at the root, so that another clone has the same. The values of the settings' variables may be secrets. */
const givenToAgents = Effect.fnUntraced(function* (place: Place, config: Config, policy: Policy) {
  const root = projectRoot(place)
  const { env, leftOut: _, ...project } = readProject(place, true, config.hooks)
  const { code, stdout } = yield* ripgrep(place, root, ["--files", ...TELLING], ["."], { timeout: LISTING_MS })
  // What agents are told is not known in full, so no other run may match.
  if (code === undefined) return randomUUID()
  const files = itemsOf(stdout)
    .sort()
    .map((path) => [path, printOfRead(join(root, path))])
  const rules = [policy.allow.toSorted(), policy.deny.toSorted()]
  const all = [ownWords(), relative(root, place.folder), project, Object.keys(env), files, rules, config.sandbox]
  return JSON.stringify(all).replaceAll(JSON.stringify(root).slice(1, -1), "")
})

/** An answer that held a secret which this environment lacks cannot be given. */
const restored = (offer: Offer, { restore }: Masking): Offer => ({
  ...offer,
  events: Effect.map(offer.events, (sealed) => {
    const all = sealed.map(restore)
    return all.some(({ missing }) => missing.length > 0) ? [] : all.map(({ record }) => record)
  }),
})

/** What the merges of a run have written, oldest first. Each `convoke merge` is a run, whose args name its source. */
const mergedFor = Effect.fnUntraced(
  function* (store: Store, run: string) {
    const changes: Array<FileChange> = []
    for (const id of yield* store.laterRuns(run, MERGE_NAME)) {
      if ((yield* store.latestStart(id)).args !== run) continue
      yield* store.read(
        id,
        (event) => event._tag === "FilesSurveyed" && changes.push(...event.changes.filter(({ by }) => by)),
        0,
        true,
      )
    }
    return changes
  },
  Effect.orElseSucceed(() => []),
)

export const attemptLooks = Effect.fnUntraced(function* (
  request: LooksRequest,
): Effect.fn.Return<Looks, never, Place | Config | Scope.Scope> {
  const { run, store, git, policy, secrets, ownFiles, earlier } = request
  const [place, config] = [yield* Place, yield* Config]
  const given = Effect.map(givenToAgents(place, config, policy), (text) => digest(secrets.disguise(text)))
  const looks = yield* projectLooks({
    run,
    place,
    git,
    policy,
    ownFiles,
    given: Effect.uninterruptible(yield* Effect.cached(given)),
    merged: earlier === undefined ? undefined : mergedFor(store, earlier),
    surveysOf: (other) => Effect.orElseSucceed(store.surveys(other), () => []),
    offers: request.reuses
      ? (hash, most) =>
          Effect.map(store.offers(hash, most), (offers) => offers.map((offer) => restored(offer, secrets)))
      : undefined,
  })
  return request.mayWrite ? yield* keepingFiles(looks, git) : looks
})
