/** Works out the change that `review` is to read. Code gets the diff, and an agent is asked only what free text means. */
import { agent, type AgentError, type Engine, type StepFailed } from "@convoke/core"
import { asData } from "@convoke/core/patterns"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { posix } from "node:path"
import { type FileDiff, readDiff } from "./Diffs.ts"
import { described, reader } from "./Fields.ts"
import { READING_RULES } from "./Findings.ts"
import { look, madeUpInDryRun, MAX_BYTES } from "./Looking.ts"
import { blocks } from "./Markdown.ts"

/** There may be a change, but it could not be found. */
class NoChangeFound extends Data.TaggedError("NoChangeFound")<{ readonly message: string }> {}

export interface Change {
  /** With paths from the working folder. It is empty only if git shows that the branch has no change. */
  readonly files: ReadonlyArray<FileDiff>
  /** For the report: the command, file or text that it came from. */
  readonly source: string
  /** Whether the files on disk are known to be its new version. */
  readonly isOnDisk: boolean
  /** The user's words, which may say what to look at. */
  readonly focus?: string
}

type Found<A> = Effect.Effect<A, NoChangeFound | StepFailed | AgentError, Engine>

const DEFAULT_BRANCHES = ["origin/HEAD", "origin/main", "origin/master", "main", "master"]
/** The user's git config must change neither the form of a diff nor its files. */
const DIFF =
  "git diff --no-color --no-ext-diff --no-textconv --no-relative --src-prefix=a/ --dst-prefix=b/ -M -U3".split(" ")
const SIMULATED_DIFF = "--- a/simulated.js\n+++ b/simulated.js\n@@ -1 +1 @@\n-before\n+after\n"
const UNTRACKED = "A new file that git does not track yet. Read all of it.\n"

const PULL_REQUEST = /^(?:(?:(?:pr|pull request)\s*#?|#)(\d+)|(https:\/\/[\w.:-]+\/[\w.-]+\/[\w.-]+\/pull\/\d+)\S*)$/i
const RANGE = /^\w[\w/@^~-]*(\.[\w/@^~-]+)*\.{2,3}\w[\w./@^~-]*$/
const PATCH_FILE = /^\S+\.(patch|diff)$/i

const notFound = (message: string): NoChangeFound => new NoChangeFound({ message })

const outputOf = Effect.fnUntraced(function* (argv: ReadonlyArray<string>, simulated?: string) {
  const { code, stdout, stderr } = yield* look(argv, simulated)
  const name = argv.slice(0, 2).join(" ")
  if (code !== 0) return yield* notFound(`\`${name}\` failed: ${stderr.trim().split("\n", 1)[0]}`)
  if (Buffer.byteLength(stdout) <= MAX_BYTES) return stdout
  return yield* notFound(`\`${name}\` gave over 8 MB, which is the limit. Name the paths to review.`)
})

/** git and GitHub give paths from the repository's root, and agents use them from the working folder. */
const fromHere = Effect.fnUntraced(function* (files: ReadonlyArray<FileDiff>) {
  const prefix = (yield* look(["git", "rev-parse", "--show-prefix"])).stdout.trimEnd()
  return prefix === "" ? files : files.map((it) => ({ ...it, path: posix.relative(`/${prefix}`, `/${it.path}`) }))
})

const printedBy = Effect.fnUntraced(function* (argv: ReadonlyArray<string>, source = argv.join(" ")) {
  const files = yield* fromHere(readDiff(yield* outputOf(argv, SIMULATED_DIFF)))
  return { files, source, isOnDisk: false } satisfies Change
})

const checkHistory = Effect.gen(function* () {
  if ((yield* outputOf(["git", "rev-parse", "--is-shallow-repository"])).trim() !== "true") return
  return yield* notFound(
    "This clone is shallow, so the branch's start is unknown. Run `git fetch --unshallow`, and review again.",
  )
})

const branchStart = Effect.fnUntraced(function* (base: string | undefined) {
  for (const branch of base === undefined ? DEFAULT_BRANCHES : [base, `origin/${base}`]) {
    const { code, stdout } = yield* look(["git", "merge-base", "HEAD", branch], branch)
    if (code === 0) return stdout.trim()
  }
  yield* checkHistory
  return yield* notFound(
    base === undefined
      ? `There is no default branch to compare with. Fetch it, or name it: --args '{"base": "develop"}'`
      : `There is no branch "${base}" that this one grew from. Fetch it.`,
  )
})

/** From a commit to the working tree, with the files that git does not track. */
const upToDisk = Effect.fnUntraced(function* (from: string, paths: ReadonlyArray<string>) {
  const tracked = readDiff(yield* outputOf([...DIFF, from, "--", ...paths], SIMULATED_DIFF))
  const status = yield* outputOf(["git", "status", "--porcelain", "-z", "--no-renames", "-uall", "--", ...paths])
  const untracked = status
    .split("\0")
    .flatMap((it) => (it.startsWith("?? ") ? { path: it.slice(3), text: UNTRACKED } : []))
  const source = ["git diff", from.replace(/^([0-9a-f]{12})[0-9a-f]{28,}$/, "$1"), ...paths].join(" ")
  return { files: yield* fromHere([...tracked, ...untracked]), source, isOnDisk: true } satisfies Change
})

const Scope = Schema.Struct({
  from: described("The commit before the change, such as HEAD~3. Empty for where the current branch began."),
  to: described("The commit that the change ends at. Empty for the working tree, with its uncommitted work."),
  paths: Schema.Array(Schema.String).annotate({ description: "The only files or folders to review. Empty for all." }),
  patch: described("The patch file that holds the change, if the request names one. Otherwise empty."),
  pullRequest: described("The number or URL of the pull request, if the request names one. Otherwise empty."),
  files: Schema.Natural.annotate({
    description:
      "How many files it touches, if you know, and otherwise 1. Give 0 if what the request names does not exist.",
    examples: [3],
  }),
})

const scopePrompt = (target: string): string =>
  blocks(
    `Work out which change this request asks to have reviewed. Do not review it, and do not read the diff.`,
    asData(target),
    `If it only says what to look for, leave the commits and paths empty: the change is then the current branch. For another
branch, the change starts at its git merge-base with the default branch. Check that what it names exists, and never pick
another change in its place.`,
    READING_RULES,
  )

const pullRequestIn = (text: string): string | undefined => PULL_REQUEST.exec(text)?.slice(1).find(Boolean)

const ofPullRequest = (which: string): Found<Change> =>
  printedBy(["gh", "pr", "diff", which, "--color", "never"], `gh pr diff ${which}`)

const ofRevisions = (revisions: ReadonlyArray<string>, paths: ReadonlyArray<string> = []): Found<Change> =>
  printedBy([...DIFF, ...revisions, "--", ...paths], ["git diff", ...revisions, ...paths].join(" "))

const ofWords = Effect.fnUntraced(function* (target: string, base: string | undefined) {
  const { from, to, paths, patch, pullRequest, files } = yield* agent(
    scopePrompt(target),
    reader("find the change", Scope),
  )
  if (files === 0) return yield* notFound("The target was not found.")
  if ([from, to].some((name) => name.startsWith("-")))
    return yield* notFound(`The target names no commit: ${from} ${to}`)
  const which = pullRequestIn(pullRequest.replace(/^\d/, "#$&"))
  if (which) return yield* ofPullRequest(which)
  if (patch) return yield* printedBy(["cat", "--", patch], patch)
  const start = from || (yield* branchStart(base))
  return yield* to ? ofRevisions([start, to], paths) : upToDisk(start, paths)
})

const ofTarget = (target: string, base: string | undefined): Found<Change> => {
  const which = pullRequestIn(target)
  if (which) return ofPullRequest(which)
  if (RANGE.test(target)) return ofRevisions([target])
  if (PATCH_FILE.test(target)) return printedBy(["cat", "--", target], target)
  const files = readDiff(target)
  if (files.length === 0) return Effect.map(ofWords(target, base), (change) => ({ ...change, focus: target }))
  const [focus = ""] = target.split(/^(?:diff |--- )/m, 1)
  return Effect.succeed({ files, source: "the request", isOnDisk: false, focus: focus.trim() })
}

const realChange = Effect.fnUntraced(function* (target: string, base: string | undefined) {
  const change: Change = yield* target === ""
    ? Effect.flatMap(branchStart(base), (start) => upToDisk(start, []))
    : ofTarget(target, base)
  if (change.files.length > 0) return change
  if (target !== "") return yield* notFound("No change was found in the target.")
  yield* checkHistory
  return change
})

/** With no target, it is the current branch since it left `base`, or else the default branch. */
export const findChange = (target: string, base: string | undefined): Found<Change> => {
  const madeUp: Change = { files: readDiff(SIMULATED_DIFF), source: "a made-up change", isOnDisk: true }
  return realChange(target, base).pipe(
    Effect.filterOrElse(
      ({ files }) => files.length > 0,
      (empty) => madeUpInDryRun("Nothing has changed.", madeUp, Effect.succeed(empty)),
    ),
    Effect.catchTag("NoChangeFound", (error) => madeUpInDryRun(error.message, madeUp, Effect.fail(error))),
  )
}
