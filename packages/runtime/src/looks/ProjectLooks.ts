/** The engine's `Looks`, on a project's real files. A use is a look at the paths that its permission decision names. */
import {
  type Comparer,
  type FileChange,
  GIT_STATE,
  type Look,
  type Looks,
  type StepLook,
  type Surveyed,
  type ToolUse,
  type Use,
} from "@convoke/core/engine"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Scope from "effect/Scope"
import { resolve } from "node:path"
import { once, statOf, tried } from "../host/Files.ts"
import { projectRoot, stateFolder, workFolder } from "../host/Folders.ts"
import { locate, realPath } from "../host/Paths.ts"
import type { Place } from "../host/Place.ts"
import { shellLine } from "../host/ShellLine.ts"
import { decide, onlyReads } from "../permissions/Decide.ts"
import type { Policy } from "../permissions/rules/Policy.ts"
import { EDITING_TOOLS, READING_TOOLS } from "../permissions/rules/Rule.ts"
import { commandLook, takeCommand } from "./CommandLooks.ts"
import { compare } from "./CompareLooks.ts"
import { FILE_CLOCK_LAG_MS } from "./IgnoredChanges.ts"
import { lastChangeAt, type LineRange, printOfRead } from "./Prints.ts"
import type { GitIn } from "./Programs.ts"
import { makeRefreshedIndex } from "./RefreshedIndex.ts"
import { namesOf, searchOf, type LookSite, stored, takeNames, takeSearch } from "./Searches.ts"
import { type Coverage, makeSurvey } from "./Survey.ts"

export interface LooksOptions extends Pick<Looks, "run" | "given" | "offers"> {
  readonly place: Place
  readonly git: GitIn
  readonly policy: Policy
  /** The absolute paths of the workflow's own files. */
  readonly ownFiles: ReadonlyArray<string>
  readonly surveysOf: (run: string) => Effect.Effect<ReadonlyArray<Surveyed>>
  /** What `convoke merge` has written for this run, which counts as the run's own doing. */
  readonly merged?: Effect.Effect<ReadonlyArray<FileChange>> | undefined
}

const [ELSEWHERE, INWARD]: [Use, Use] = [{ _tag: "Elsewhere" }, { _tag: "Inward" }]

const SAVED_WORKFLOW = /(^|\/)\.claude\/workflows\//
/** What a task file's run writes out. */
const RESULT = /(^|\/)\.convoke\/results\//

/** These tell an agent nothing but what it has said, or what `given` covers. */
const INWARD_TOOLS = /^(StructuredOutput|ToolSearch|Skill|Todo(Write|Read)|Task(Create|Update|Get|List))$/

/** A command that tells nothing new. Any other that reads no file, such as `date`, reads the machine. */
const IDLE_COMMAND = /^\s*(pwd|echo|true|sleep|cd)\b[^;&|\n]*$/

/** To read the times of more files than this would hold the run up, where a survey does not. */
const MAX_TIMED = 300

const asUse = (look: Look): Use => ({ _tag: "Look", look })

const takeFile = ({ root }: LookSite, look: Look): Look => ({
  ...look,
  print: printOfRead(realPath(resolve(root, look.paths.at(-1)!)), look.input as LineRange | undefined),
})

/** A file that is reached through a link depends on that link too. */
const fileLook = (site: LookSite, path: string, page?: LineRange): Look => {
  const paths = [...new Set([realPath(path), path])].map((it) => stored(site.root, it))
  return takeFile(site, { kind: "file", paths, input: page as Look["input"], print: null })
}

const ofCommand = (site: LookSite, command: string): Use => {
  const look = commandLook(site, command)
  return look?.paths.length ? asUse(look) : look && IDLE_COMMAND.test(command) ? INWARD : ELSEWHERE
}

const ofTool = (site: LookSite, { tool, input, writes }: ToolUse): Use => {
  const { asker, root } = site
  const fields: Readonly<Record<string, unknown>> = Predicate.isObject(input) ? input : {}
  const file = fields.file_path ?? fields.notebook_path
  const named = Predicate.isString(file) ? locate(asker.folder, asker.place.home, file) : undefined
  if (writes && named !== undefined && EDITING_TOOLS.includes(tool))
    return { _tag: "Act", paths: [stored(root, realPath(named))] }
  if (writes) return { _tag: "Act", opaque: true }
  if (tool === "Bash") return ofCommand(site, String(fields.command))
  if (!READING_TOOLS.includes(tool)) return INWARD_TOOLS.test(tool) ? INWARD : ELSEWHERE
  const decision = decide(asker, tool, input)
  const [real] = decision.allowed ? decision.paths.read : []
  if (real === undefined) return ELSEWHERE
  const [offset, limit] = [fields.offset, fields.limit].map((count) => Number(count) || undefined)
  if (tool === "Read") return asUse(fileLook(site, named ?? real, (offset ?? limit) ? { offset, limit } : undefined))
  const paths = [stored(root, real)]
  return tool === "Glob"
    ? asUse({ kind: "names", paths, input: namesOf(fields.pattern), print: null })
    : asUse({ kind: "search", paths, input: searchOf(fields), print: null })
}

const ofStep = (site: LookSite, reads: StepLook): Array<Use> => {
  const anythingIn = (...paths: Array<string>): Use => asUse({ kind: "step", paths, print: null })
  if (reads === true) return [anythingIn(".", ".git")]
  if ("argv" in reads) {
    const look = commandLook(site, shellLine(reads.argv))
    return look === undefined ? ofStep(site, true) : look.paths.length > 0 ? [asUse(look)] : []
  }
  return reads
    .map((path) => locate(site.asker.folder, site.asker.place.home, path))
    .map((path) =>
      statOf(path)?.isDirectory() ? anythingIn(stored(site.root, realPath(path))) : asUse(fileLook(site, path)),
    )
}

const take = (site: LookSite, look: Look): Effect.Effect<Look> =>
  Effect.suspend(() => {
    if (look.kind === "step") return Effect.succeed(look)
    if (look.kind === "file") return Effect.succeed(takeFile(site, look))
    return { names: takeNames, search: takeSearch, command: takeCommand }[look.kind](site, look)
  }).pipe(Effect.catchDefect(() => Effect.succeed({ ...look, print: null, parts: undefined })))

export const projectLooks = Effect.fnUntraced(function* ({
  place,
  git,
  policy,
  ownFiles,
  merged,
  surveysOf,
  ...rest
}: LooksOptions): Effect.fn.Return<Looks, never, Scope.Scope> {
  const siteAt = once((given: string): LookSite => {
    const folder = realPath(given)
    return { asker: { policy, place, folder, readOnly: false }, root: projectRoot({ folder }) }
  })
  const site = siteAt(place.folder)
  const { root } = site
  const inProject = (paths: ReadonlyArray<string>): Array<string> =>
    paths.map((path) => stored(root, realPath(path))).filter((path) => path !== "." && !path.startsWith("/"))
  const [own, state] = [new Set(inProject(ownFiles)), inProject([stateFolder(place), workFolder(place)])]
  const isOwn = (path: string): boolean => own.has(path) || SAVED_WORKFLOW.test(path)
  const isLeftOut = (path: string): boolean => RESULT.test(path) || state.some((it) => `${path}/`.startsWith(`${it}/`))
  const refreshedIndex = yield* makeRefreshedIndex(git, root)
  const { survey, coverage, sinceRun } = makeSurvey(place, git, refreshedIndex, root, isLeftOut)

  /** When the last survey began: of each file that has had one of its own, and of all. */
  const surveyedAt = new Map<string, number>()
  const isAhead: Looks["isAhead"] = ({ kind, paths, print }, folder = place.folder) =>
    siteAt(folder).root === root &&
    print !== "folder" &&
    (kind === "file" ? paths.slice(0, 1) : paths).some((path) => {
      const since = Math.max(surveyedAt.get(path) ?? 0, surveyedAt.get(".") ?? 0)
      if (path.startsWith("/")) return false
      return path === GIT_STATE || lastChangeAt(resolve(root, path), MAX_TIMED) + FILE_CLOCK_LAG_MS > since
    })

  /** No change to the workflow's own files is on record, so a look that names one is always repeated. */
  const comparer =
    (covered: Coverage, changes: ReadonlyArray<FileChange>): Comparer =>
    (looks) => {
      const isSurveyed = (path: string): boolean => covered.isSurveyed(path) && !isOwn(path) && !isLeftOut(path)
      return compare({ ...covered, isSurveyed, site, take: (look) => take(site, look) }, looks, changes)
    }

  let toCredit = merged
  return {
    ...rest,
    root,
    survey: Effect.fnUntraced(function* (known, paths) {
      const startedAt = yield* Clock.currentTimeMillis
      const found = yield* survey(known, paths)
      for (const path of paths ?? ["."]) surveyedAt.set(path, startedAt)
      const landed = toCredit && found.changes.length > 0 ? yield* toCredit : []
      toCredit = undefined
      const left = new Map(landed.map(({ path, after }) => [path, after]))
      const changes = found.changes.flatMap((change): Array<FileChange> => {
        const after = left.get(change.path)
        if (after === undefined || after === change.before) return [change]
        return [{ ...change, after, by: [] }, ...(after === change.after ? [] : [{ ...change, before: after }])]
      })
      return { ...found, changes }
    }),
    isOwn,
    isAhead,
    ofTool: (use, folder) => tried(() => ofTool(siteAt(folder), use)) ?? { _tag: "Act", opaque: true },
    ofStep: (reads) => tried(() => ofStep(site, reads)) ?? ofStep(site, true),
    onlyReads: (argv) => onlyReads("Bash", { command: shellLine(argv) }),
    take: (look, folder) => take(folder === undefined ? site : siteAt(folder), look),
    compare: (looks, changes, known) => Effect.flatMap(coverage(known), (covered) => comparer(covered, changes)(looks)),
    comparerFor: Effect.fnUntraced(function* (run, known) {
      const found = yield* sinceRun(yield* surveysOf(run), known)
      return found && comparer(found.coverage, found.changes)
    }),
  }
})
