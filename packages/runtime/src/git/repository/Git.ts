/** Runs git without the user's identity, hooks, signing or prompts. */
import { WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { type Env, Place } from "../../host/Place.ts"
import { withoutProviderKeys } from "../../host/ProviderKeys.ts"
import { type Finished, run } from "../../process/Spawn.ts"
import { which } from "../../process/Which.ts"

/** One working tree of a repository: the user's, or a worktree. All paths are absolute but `prefix`. */
export interface Repository {
  readonly program: string
  readonly env: Env
  readonly root: string
  /** The working folder, from the root. */
  readonly prefix: string
  readonly gitDir: string
  /** Git's common folder, which all working trees share. */
  readonly commonDir: string
  /** An index file to use in place of the working tree's own. */
  readonly index?: string | undefined
}

/** The outcome of anything that uses the repository. */
export type GitEffect<A, R = never> = Effect.Effect<A, WorkspaceError, R>

/** Who makes Convoke's commits. */
export const EMAIL = "convoke@localhost"

/** The first version of git with `merge-tree --write-tree`. */
const OLDEST = [2, 38] as const
const MAX_OUTPUT = 500 * 1024 * 1024

/** Flags that come before every command. */
export const SETTINGS = `core.hooksPath=/dev/null core.fsmonitor=false core.splitIndex=false core.ignoreStat=false
  core.safecrlf=false core.logAllRefUpdates=false core.filesRefLockTimeout=10000 core.packedRefsTimeout=10000
  submodule.recurse=false merge.directoryRenames=false merge.conflictStyle=diff3 i18n.commitEncoding=UTF-8
  core.useReplaceRefs=false`
  .split(/\s+/)
  .flatMap((setting) => ["-c", setting])

/** A git hook that starts Convoke passes these variables on, and they would point git at the wrong files. */
const REDIRECTS =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|\w*REPLACE_\w+|\w+_PATHSPECS|(AUTHOR|COMMITTER)_DATE)$/

const UNFINISHED = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
}

/** Fails with a message for the user. */
export const refuse = (fault: string, fix?: string): GitEffect<never> => Effect.fail(new WorkspaceError({ fault, fix }))

/** Runs a file operation, and turns what it throws into a message for the user. */
export const onDisk = <A>(use: () => A | Promise<A>): GitEffect<A> =>
  Effect.tryPromise({
    try: async () => use(),
    catch: (cause) => new WorkspaceError({ fault: (cause as Error).message }),
  })

/** The environment of a program that works on a repository for Convoke. */
export const childEnv = ({ env, home }: Place): Env => ({
  HOME: home,
  ...Object.fromEntries(Object.entries(withoutProviderKeys(env)).filter(([name]) => !REDIRECTS.test(name))),
  GIT_TERMINAL_PROMPT: "0",
})

/** The whole environment of a git command. It names the repository, so that git never goes looking for another. */
export const gitEnv = ({ env, root, gitDir, index }: Repository): Env => ({
  ...env,
  GIT_DIR: gitDir,
  GIT_WORK_TREE: root,
  GIT_INDEX_FILE: index,
  GIT_LITERAL_PATHSPECS: "1",
  GIT_AUTHOR_NAME: "Convoke",
  GIT_AUTHOR_EMAIL: EMAIL,
  GIT_COMMITTER_NAME: "Convoke",
  GIT_COMMITTER_EMAIL: EMAIL,
})

const start = (argv: ReadonlyArray<string>, cwd: string, env: Env, stdin?: string): GitEffect<Finished> =>
  Effect.catch(run({ argv, cwd, env }, { stdin, maxBytes: MAX_OUTPUT }), ({ message }) => refuse(message))

/** Runs a command at the root, which may end with any code up to `highest`. */
export const gitResult = (
  repository: Repository,
  args: ReadonlyArray<string>,
  highest: number,
  stdin?: string,
): GitEffect<Finished> =>
  Effect.tap(start([repository.program, ...SETTINGS, ...args], repository.root, gitEnv(repository), stdin), (ended) =>
    ended.code <= highest && !ended.truncated
      ? Effect.void
      : refuse(
          `git ${args.find((arg) => /^\w[\w-]*$/.test(arg))} failed in ${repository.root}: ${ended.stderr.trim() || `exit code ${ended.code}`}`,
        ),
  )

/** Runs a command at the root, and gives its output without the last line end. */
export const git = (repository: Repository, args: ReadonlyArray<string>, stdin?: string): GitEffect<string> =>
  Effect.map(gitResult(repository, args, 0, stdin), ({ stdout }) => stdout.replace(/\n$/, ""))

/** Finds the repository of the working folder. */
export const findRepository = Effect.fnUntraced(function* (): Effect.fn.Return<Repository, WorkspaceError, Place> {
  const place = yield* Place
  const needs = `Worktrees need git ${OLDEST.join(".")} or later`
  const program = which("git", place.env.PATH)
  if (program === undefined) return yield* refuse(`${needs}, and there is no git on the PATH.`, "Install it.")
  const env = { ...childEnv(place), LC_ALL: "C" }
  const ask = (...args: ReadonlyArray<string>): GitEffect<Finished> => start([program, ...args], place.folder, env)

  const [version = "", major, minor] = /(\d+)\.(\d+)/.exec((yield* ask("--version")).stdout) ?? []
  if ((Number(major) - OLDEST[0] || Number(minor) - OLDEST[1]) < 0) {
    return yield* refuse(`${needs}, and ${program} is ${version}.`, "Upgrade it.")
  }
  const { code, stdout, stderr } = yield* ask(
    ..."rev-parse --path-format=absolute --show-toplevel --git-dir --git-common-dir --show-prefix".split(" "),
  )
  if (code !== 0) {
    return yield* stderr.includes("not a git repository")
      ? refuse(`${place.folder} is not a git repository, and worktrees need one.`, "Run git init, and commit.")
      : refuse(`git cannot use ${place.folder}: ${stderr.trim()}`)
  }
  const [root = "", gitDir = "", commonDir = "", prefix = ""] = stdout.split("\n")
  return { program, env, root, gitDir, commonDir, prefix }
})

/** Refuses a working tree with an unfinished git operation, such as a merge, as its files are then only half changed. */
export const checkSettled = ({ root, gitDir }: Repository): GitEffect<void> =>
  Effect.suspend(() => {
    const [, verb] = Object.entries(UNFINISHED).find(([file]) => existsSync(join(gitDir, file))) ?? []
    return verb
      ? refuse(`${root} is in the middle of a ${verb}.`, `Finish it, or run git ${verb} --abort.`)
      : Effect.void
  })

/** Finds the repository of the working folder, and checks that worktrees can be made of it. */
export const openRepository = Effect.fnUntraced(function* (): Effect.fn.Return<Repository, WorkspaceError, Place> {
  const repository = yield* findRepository()
  const { root, prefix, program, env } = repository
  if ((yield* gitResult(repository, ["rev-parse", "--quiet", "--verify", "HEAD"], 1)).code !== 0) {
    return yield* refuse(`The git repository ${root} has no commit, and worktrees start from one.`, "Commit first.")
  }
  if (prefix !== "" && (yield* start([program, "check-ignore", "--quiet", `./${prefix}`], root, env)).code === 0) {
    return yield* refuse(
      `The git repository ${root} ignores ${prefix}, so no edit there could be kept.`,
      "Run git init.",
    )
  }
  yield* checkSettled(repository)
  return repository
})
