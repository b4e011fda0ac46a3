/** What a task file's worktrees need of the repository. They build on HEAD, and never touch the working tree. */
import * as Effect from "effect/Effect"
import { join, posix } from "node:path"
import { stateFolder } from "../host/Folders.ts"
import { isWithin, realPath } from "../host/Paths.ts"
import { Place } from "../host/Place.ts"
import { isBranchName, nests } from "./repository/Branch.ts"
import { findRepository, git, gitResult, openRepository, refuse } from "./repository/Git.ts"
import { revisionOf } from "./repository/Objects.ts"
import { keep, keptRef, listRefs, updateRefs } from "./repository/Refs.ts"

const MAX_FILE_BYTES = 16 * 1024 * 1024
/** What Crewplane's own runs leave. */
const ARTIFACTS = /(^|\/)\.crewplane\/(execution-|preflight\/|locks\/)/

/** What must hold before a task file's worktrees are made. */
export interface Preconditions {
  readonly run: string | undefined
  /** Untracked files count as changes. */
  readonly strict: boolean
  /** The branches that are to be created. */
  readonly branches: ReadonlyArray<string>
}

/** Refuses a repository whose HEAD is not what the user sees, unless the run has started from it already. */
export const checkStart = Effect.fnUntraced(function* ({ run, strict, branches }: Preconditions) {
  const repository = yield* openRepository()
  if (run !== undefined && (yield* listRefs(repository, "--count=1", `refs/convoke/${run}/`)).length > 0) return
  const args = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", strict ? "-uall" : "-uno"]
  const state = realPath(stateFolder(yield* Place))
  const changed = (yield* git(repository, args))
    .split("\0")
    .map((line) => line.slice(3))
    .filter((path) => path !== "" && !ARTIFACTS.test(path) && !isWithin(state, join(repository.root, path)))
  if (changed.length > 0) {
    const more = changed.length > 1 ? ` and ${changed.length - 1} more` : ""
    const fix = strict ? "Commit first or, for untracked files, set clean_start: tracked_only." : "Commit first."
    return yield* refuse(`Worktrees start from HEAD, which lacks the changes to ${changed[0]}${more}.`, fix)
  }
  const existing = (yield* listRefs(repository, "refs/heads/")).map(({ name }) => name.slice("refs/heads/".length))
  for (const branch of branches) {
    if (!(yield* isBranchName(repository, branch))) {
      return yield* refuse(`${JSON.stringify(branch)} cannot be the name of a git branch.`, "Change branch_name.")
    }
    const taken = existing.find((other) => other === branch || nests(other, branch))
    if (taken) return yield* refuse(`The branch ${taken} exists already.`, "Delete it, or change branch_name.")
    const rival = branches.find((other) => nests(other, branch))
    if (rival) return yield* refuse(`Git cannot have both ${rival} and ${branch} as branches.`, "Change branch_name.")
  }
})

/** HEAD's commit, which is kept for as long as the run is. */
export const pinHead = Effect.fnUntraced(function* (run: string) {
  const repository = yield* findRepository()
  const { commit } = yield* revisionOf(repository, "HEAD")
  yield* keep(repository, run, [commit])
  return commit
})

/** The text that a commit has at a path from the working folder, with no byte order mark and CRLF read as LF. */
export const readCommitted = Effect.fnUntraced(function* (commit: string, path: string) {
  const repository = yield* findRepository()
  const name = `${commit}:${posix.join(repository.prefix, path)}\n`
  const found = yield* git(repository, ["cat-file", "--batch-check", "--follow-symlinks"], name)
  const [, id, size] = /^(\w+) blob (\d+)$/.exec(found) ?? []
  if (id === undefined) return yield* refuse(`the worktree has no file ${path}.`)
  if (Number(size) > MAX_FILE_BYTES) return yield* refuse(`${path} is over the limit of 16 MB.`)
  const { stdout } = yield* gitResult(repository, ["cat-file", "blob", id], 0)
  // Decoding replaces each byte that is not UTF-8 with a longer character, so the length gives such a file away.
  if (stdout.includes("\0") || Buffer.byteLength(stdout) !== Number(size))
    return yield* refuse(`${path} is not UTF-8 text.`)
  return stdout.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n")
})

/** Creates a branch. It moves one only if an earlier attempt of the run left it there, and it is not checked out. */
export const createBranch = Effect.fnUntraced(function* (run: string, branch: string, commit: string) {
  const repository = yield* findRepository()
  const ref = `refs/heads/${branch}`
  const old = (yield* listRefs(repository, ref)).find(({ name }) => name === ref)
  if (old === undefined) return yield* updateRefs(repository, [`create ${ref} ${commit}`])
  if (old.commit === commit) return
  if (old.worktree !== "" || (yield* listRefs(repository, keptRef(run, old.commit))).length === 0) {
    return yield* refuse(`the branch ${branch} exists already. The work is in commit ${commit}.`)
  }
  yield* updateRefs(repository, [`update ${ref} ${commit} ${old.commit}`])
})
