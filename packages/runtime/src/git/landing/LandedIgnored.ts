/** Files that a run has landed on ignored paths. A snapshot would leave them out, though the code around them needs them. */
import { firstFew } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import { isSecretFile } from "../../host/SecretFiles.ts"
import { Warnings } from "../../host/Warnings.ts"
import { type GitEffect, gitResult, type Repository } from "../repository/Git.ts"
import { changesOf, revise, terminated } from "../repository/Objects.ts"
import { listRefs } from "../repository/Refs.ts"
import { type NewPath, withIndex } from "../repository/Scratch.ts"
import { overlay, type Snapshot, UNCOMMITTED } from "../repository/Snapshot.ts"

export interface LandedIgnored {
  /** Call once a landing may have happened. It warns of new ones, which the user's next commit would miss too. */
  readonly refresh: Effect.Effect<void>
  /** Adds the files to a snapshot, as they are on disk, but for secrets: the user may have filled those in since. */
  readonly addTo: (snapshot: Snapshot) => GitEffect<Snapshot>
}

export const landedIgnored = Effect.fnUntraced(function* (
  repository: Repository,
  run: string,
  newPath: NewPath,
): Effect.fn.Return<LandedIgnored, never, Warnings> {
  const warn = yield* Warnings
  const paths = new Set<string>()
  const seen = new Set<string>()
  const findNew = Effect.gen(function* () {
    const marks = yield* listRefs(repository, `refs/convoke/${run}/landed/`)
    const landings = [...new Set(marks.map(({ commit }) => commit))].filter((commit) => !seen.has(commit))
    if (landings.length === 0) return []
    const changes = landings.flatMap(yield* changesOf(repository, landings))
    const added = changes.flatMap(({ path, before }) => (before || paths.has(path) ? [] : [`./${path}`]))
    const args = ["--no-literal-pathspecs", "check-ignore", "-z", "--stdin"]
    const { stdout } = added.length === 0 ? { stdout: "" } : yield* gitResult(repository, args, 1, terminated(added))
    const found = stdout.split("\0").flatMap((path) => path.slice("./".length) || [])
    for (const commit of landings) seen.add(commit)
    for (const path of found) paths.add(path)
    return found
  }).pipe(Effect.orElseSucceed(() => []))

  const addTo = Effect.fnUntraced(function* (snapshot: Snapshot) {
    const wanted = [...paths].filter((path) => !isSecretFile(path))
    if (wanted.length === 0) return snapshot
    const tree = yield* overlay(yield* withIndex(repository, newPath()), snapshot.tree, wanted)
    return { ...snapshot, ...(yield* revise(repository, snapshot.head, tree, UNCOMMITTED)) }
  }, Effect.scoped)

  const lock = Semaphore.makeUnsafe(1)
  let [asked, served] = [0, 0]
  const look = Effect.fnUntraced(function* (ticket: number) {
    // Callers that wait together share one look, but only one that began after they asked.
    if (served >= ticket) return
    served = asked
    const found = yield* findNew
    if (found.length > 0)
      warn(`Git ignores ${firstFew(found, 1)}, which an agent wrote. To commit such a file, use git add -f.`)
  }, Effect.uninterruptible)
  const refresh = Effect.suspend(() => lock.withPermit(look(++asked)))

  yield* findNew
  return { refresh, addTo }
})
