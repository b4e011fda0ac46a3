/**
 * A merge onto a new branch, which starts at the user's HEAD and gets none of their uncommitted work. Under
 * `refs/convoke/RUN/`, `onto/` says that the run made the branch, and `committed/` leads from an edit to a commit there.
 */
import { type Edits, LANDED, type Landing, type Revision, type Survey, type WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { join } from "node:path"
import { lstatOf } from "../../host/Files.ts"
import { isSecretFile } from "../../host/SecretFiles.ts"
import { isBranchName, misplaced, nests } from "../repository/Branch.ts"
import { git, refuse, type Repository } from "../repository/Git.ts"
import {
  type TreeChange,
  changesBetween,
  changesOf,
  entriesOf,
  mergeChange,
  revisionOf,
} from "../repository/Objects.ts"
import { branchDeletions, listRefs, markRef, runOf, updateRefs, withReplaced } from "../repository/Refs.ts"
import { ROOM } from "../repository/Snapshot.ts"
import { listFiles, sortOut, untrackedIn } from "../repository/Untracked.ts"
import { originOf, type Untracked, withoutUntracked } from "../worktrees/Publishable.ts"
import { unlandable, whatIsLeft } from "./Remainder.ts"

/** A branch, and the run that merges onto it. */
export interface TargetBranch {
  readonly run: string
  readonly branch: string
}

const ANOTHER = "Name another branch."

const recordsOf = ({ run, branch }: TargetBranch, edits: ReadonlyArray<Edits>): Array<string> =>
  Array.from(new Set([run, ...edits.map(runOf)]), (it) => `refs/convoke/${it}/onto/${encodeURIComponent(branch)}`)

/** The branch's commit, if an earlier merge of the same run made it. Any other branch of that name is refused. */
export const tipOf = Effect.fnUntraced(function* (
  repository: Repository,
  target: TargetBranch,
  edits: ReadonlyArray<Edits>,
): Effect.fn.Return<string | undefined, WorkspaceError> {
  const { branch } = target
  if (!(yield* isBranchName(repository, branch)))
    return yield* refuse(`${JSON.stringify(branch)} cannot be the name of a git branch.`, ANOTHER)
  const [top] = branch.split("/")
  if (top === "convoke") return yield* refuse("The branches under convoke/ are Convoke's own.", ANOTHER)
  const ref = `refs/heads/${branch}`
  const found = (yield* listRefs(repository, `refs/heads/${top}`)).find(({ name }) => name === ref || nests(name, ref))
  if (found === undefined) return undefined
  if (found.name !== ref || (yield* listRefs(repository, ...recordsOf(target, edits))).length === 0)
    return yield* refuse(`The branch ${found.name.slice("refs/heads/".length)} exists already.`, ANOTHER)
  if (found.worktree === "") return found.commit
  return yield* refuse(
    `The branch ${branch} is checked out in ${found.worktree}.`,
    "Switch away from it, or name another.",
  )
})

/** The files that agents can copy, though no snapshot has them: secrets, and large untracked files. */
const unlistedFiles = Effect.fnUntraced(function* (
  repository: Repository,
): Effect.fn.Return<Untracked, WorkspaceError> {
  const { root } = repository
  const theirs = { ...repository, index: undefined }
  const { apart } = sortOut(root, yield* untrackedIn(theirs), ROOM)
  const others = yield* listFiles(theirs, "--others", "--ignored", "--exclude-standard", "--directory")
  const modified = yield* listFiles(theirs, "--modified")
  const paths = [...apart.map(({ path }) => path), ...[...others, ...modified].filter(isSecretFile)].filter(
    (path) => !path.includes("\n") && lstatOf(join(root, path))?.isFile(),
  )
  if (paths.length === 0) return []
  const ids = yield* git(theirs, ["hash-object", "--stdin-paths"], paths.map((path) => `./${path}\n`).join(""))
  return ids.split("\n").map((id, index) => ({ path: paths[index]!, after: `100644 ${id}` }))
})

/** The edits that cannot go on a branch without something that the user has not committed. */
const needingUncommitted = Effect.fnUntraced(function* (
  repository: Repository,
  onto: Revision,
  edits: ReadonlyArray<Edits & { readonly edit: string }>,
) {
  const found: Array<{ readonly edit: string; readonly reason: string }> = []
  if (edits.length === 0) return found
  const changes = yield* changesOf(
    repository,
    edits.map(({ commit }) => commit),
  )
  const committed = yield* entriesOf(repository, onto.tree)
  const unlisted = yield* unlistedFiles(repository)
  for (const [base, group] of Map.groupBy(edits, (edit) => edit.base)) {
    const origin = yield* originOf(repository, { base: yield* revisionOf(repository, base), head: undefined })
    const then = origin ? yield* changesBetween(repository, origin.head.tree, origin.snapshot.tree) : []
    const uncommitted = then.filter(({ path, before }) => committed.get(path) === before)
    const paths = new Set(uncommitted.map(({ path }) => path))
    const untracked = [...uncommitted.filter(({ before }) => !before), ...unlisted]
    for (const { edit, commit } of group) {
      const all = changes(commit)
      const shown = new Set<TreeChange>(yield* withoutUntracked(repository, untracked, [base, commit], all))
      const files = all.flatMap((change) => (shown.has(change) ? [] : change.path))
      if (files.length > 0) {
        const what = `${files.join(", ")} would show a file that you have not committed`
        found.push({ edit, reason: `${what}. Commit that first, or merge into the working tree.` })
      } else if (all.some(({ path }) => paths.has(path))) {
        const needed = (yield* mergeChange(repository, onto.tree, commit)).conflicts.filter((path) => paths.has(path))
        if (needed.length > 0)
          found.push({ edit, reason: `it builds on uncommitted changes in ${needed.join(", ")}. Commit those first.` })
      }
    }
  }
  return found
})

/** Where the branch stands or will start, and which edits it has or cannot have. The `index` must be a private one. */
export const surveyBranch = Effect.fnUntraced(function* (
  repository: Repository,
  target: TargetBranch,
  edits: ReadonlyArray<Edits>,
): Effect.fn.Return<Survey, WorkspaceError> {
  const tip = yield* tipOf(repository, target, edits)
  const onto = yield* revisionOf(repository, tip ?? "HEAD")
  const marks = yield* listRefs(repository, `--merged=${onto.commit}`, "refs/convoke/*/committed/*")
  const marked = new Set(marks.map(({ name }) => name))
  const { landed, lost, whole, waiting, remainders } = yield* whatIsLeft(repository, edits, (edit) =>
    marked.has(markRef("committed", edit)),
  )
  const elsewhere = tip === undefined ? yield* misplaced(repository, whole) : []
  const unfit = yield* needingUncommitted(repository, onto, waiting)
  return { onto, landed, contested: [], remainders, misplaced: [...lost, ...unlandable(whole), ...unfit, ...elsewhere] }
})

/** Moves the branch to `head` and retires the edits, unless the branch has moved since the survey. */
export const landOnBranch = Effect.fnUntraced(function* (
  repository: Repository,
  target: TargetBranch,
  onto: Revision,
  head: Revision,
  edits: ReadonlyArray<Edits>,
): Effect.fn.Return<Landing, WorkspaceError> {
  const tip = yield* tipOf(repository, target, edits)
  if (tip !== undefined && tip !== onto.commit && tip !== head.commit) return { changed: [target.branch], refused: [] }
  // These go first. A mark counts only once the branch has its commit, so a kill at any point loses nothing.
  const records = [...recordsOf(target, edits), ...new Set(withReplaced(edits).map((it) => markRef("committed", it)))]
  yield* updateRefs(
    repository,
    records.map((ref) => `update ${ref} ${head.commit}`),
  )
  const ref = `refs/heads/${target.branch}`
  const move = tip === undefined ? `create ${ref} ${head.commit}` : `update ${ref} ${head.commit} ${tip}`
  yield* updateRefs(repository, [move, ...(yield* branchDeletions(repository, edits))])
  return LANDED
}, Effect.uninterruptible)
