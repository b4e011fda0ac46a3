/** Glob and Grep, on ripgrep. It follows no links, and what it finds is rid of denied files and secrets before it is counted. */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { once } from "../host/Files.ts"
import { globTest, isWithin, splitSearchGlob } from "../host/Paths.ts"
import { isSecretFile } from "../host/SecretFiles.ts"
import { fileAccess } from "../permissions/FileAccess.ts"
import { secretsAmong } from "../permissions/Secrets.ts"
import { Excerpt } from "../process/Excerpt.ts"
import { spawn } from "../process/Spawn.ts"
import { statFile, targetOf } from "./FileChecks.ts"
import { attempt, type ToolRun, type ToolContext, toolFailure } from "./LocalTool.ts"
import { lines, type Page, page } from "./Paging.ts"
import * as Spec from "./Specs.ts"

const TIMEOUT_SECONDS = 60
const MAX_COLUMNS = 500
/** A path and a line of `MAX_COLUMNS`. */
const MAX_RECORD = 8192

/** The later of two globs wins, so these go last. A line break in a name could pass one file off as another. */
const COMMON = ["--no-config", "--hidden", "--null", "--no-messages", "--sort=path", "--glob=!.git", "--glob=!*\n*"]

const GREP_FORMAT = ["--crlf", "--with-filename", "--no-heading", "--no-context-separator", "--max-columns-preview"]

interface Search {
  readonly tool: string
  /** A real path. */
  readonly root: string
  readonly args: ReadonlyArray<string>
  /** Set if ripgrep prints something after each path: says how to show it. */
  readonly show?: ((path: string, rest: string) => string) | undefined
  readonly keep?: (path: string) => boolean
  readonly skip: number
  readonly limit: number
}

const search = Effect.fnUntraced(
  function* ({ asker }: ToolContext, { tool, root, args, show, keep, skip, limit }: Search) {
    const isFolder = yield* attempt(() => Fs.statSync(root, { throwIfNoEntry: false })?.isDirectory())
    if (!isFolder && (yield* attempt(() => statFile(root))) === undefined) {
      return yield* toolFailure(`${root} does not exist.`)
    }
    const { rgPath } = yield* Effect.tryPromise({ try: () => import("@vscode/ripgrep"), catch: toolFailure })
    const { HOME = asker.place.home, XDG_CONFIG_HOME } = asker.place.env
    const child = yield* spawn({
      argv: [rgPath, ...args, ...COMMON, "--", root],
      cwd: isFolder ? root : Path.dirname(root),
      // These lead to the user's global gitignore.
      env: { HOME, XDG_CONFIG_HOME },
    }).pipe(Effect.mapError(toolFailure))
    yield* child.closeStdin
    const { folder, hides } = fileAccess(asker, tool)
    const isSecret = once(
      (path: string) => tool === "Grep" && isSecretFile(path) && secretsAmong(asker, [path]).length > 0,
    )
    const results = lines(child.stdout, show === undefined ? "\0" : "\n", MAX_RECORD).pipe(
      Stream.flatMap((record) => {
        const [path = "", ...rest] = record.split("\0")
        // A notice about a binary file has no path of its own.
        const notice = show !== undefined && rest.length === 0
        if (notice || hides(path) || isSecret(path) || keep?.(path) === false) return Stream.empty
        const name = isWithin(folder, path) ? Path.relative(folder, path) : path
        return Stream.succeed(show?.(name, rest.join("")) ?? name)
      }),
    )
    const stderr = new Excerpt(2000)
    const [found] = yield* Effect.all(
      [
        Effect.tap(page(results, skip, limit), (it) => (it.more ? child.kill : child.exitCode)),
        stderr.read(child.stderr),
      ],
      { concurrency: 2 },
    )
    if (found.lines.length > 0 || (yield* child.exitCode) < 2 || stderr.text === "") return found
    return yield* toolFailure(stderr.text.trim())
  },
  Effect.scoped,
  Effect.timeoutOrElse({
    duration: TIMEOUT_SECONDS * 1000,
    orElse: () => toolFailure(`The search took more than ${TIMEOUT_SECONDS} s. Narrow it.`),
  }),
)

const report = ({ lines, more }: Page, next: string): string =>
  lines.length === 0 ? "Nothing found." : `${lines.join("\n")}${more ? `\n[There is more: ${next}.]` : ""}`

/** Finds files by name. */
export const glob: ToolRun<typeof Spec.Glob> = Effect.fnUntraced(function* ({ pattern }, agent) {
  const { fixed, rest } = splitSearchGlob(pattern)
  const root = targetOf(agent)
  if (fixed !== "" && !Fs.existsSync(root)) return "Nothing found."
  const fits = globTest(rest || "**")
  const keep = (file: string): boolean => file === root || fits(Path.relative(root, file))
  const found = yield* search(agent, {
    tool: "Glob",
    root,
    args: ["--files"],
    keep,
    skip: 0,
    limit: Spec.DEFAULT_RESULTS,
  })
  return report(found, "narrow the pattern")
})

const option = (name: string, value: string | number | boolean | undefined): ReadonlyArray<string> =>
  !value ? [] : [value === true ? `--${name}` : `--${name}=${value}`]

/** Finds text in files. */
export const grep: ToolRun<typeof Spec.Grep> = Effect.fnUntraced(function* (input, agent) {
  const { output_mode: mode = "files_with_matches", head_limit = Spec.DEFAULT_RESULTS, offset = 0 } = input
  const numbered = mode === "content" && input["-n"] !== false
  const args = [
    `--regexp=${input.pattern}`,
    ...GREP_FORMAT,
    ...option("max-columns", MAX_COLUMNS),
    ...option("files-with-matches", mode === "files_with_matches"),
    ...option("count", mode === "count"),
    ...option("line-number", numbered),
    ...option("ignore-case", input["-i"]),
    ...option("context", input["-C"] ?? input.context),
    ...option("after-context", input["-A"]),
    ...option("before-context", input["-B"]),
    ...option("multiline", input.multiline),
    ...option("multiline-dotall", input.multiline),
    ...option("type", input.type),
    ...option("glob", input.glob),
  ]
  // As in ripgrep's own output, a dash marks a line of context.
  const show = (name: string, rest: string): string => `${name}${numbered && /^\d+-/.test(rest) ? "-" : ":"}${rest}`
  const found = yield* search(agent, {
    tool: "Grep",
    root: targetOf(agent),
    args,
    show: mode === "files_with_matches" ? undefined : show,
    skip: offset,
    limit: head_limit || Infinity,
  })
  return report(found, `go on with offset ${offset + found.lines.length}`)
})
