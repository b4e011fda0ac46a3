/** Moves git objects between repositories that share no disk. Commits travel without their history. */
import { WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { git, type GitEffect, gitEnv, refuse, type Repository, SETTINGS } from "../../git/repository/Git.ts"
import { spawn } from "../../process/Spawn.ts"

const MEGABYTE = 1024 * 1024

/** Runs git with bytes for its input and output. */
const pipeThrough = Effect.fnUntraced(
  function* (repository: Repository, args: ReadonlyArray<string>, input: string | Uint8Array, limit: number) {
    const argv = [repository.program, ...SETTINGS, ...args]
    const child = yield* spawn({ argv, cwd: repository.root, env: gitEnv(repository) })
    yield* Effect.andThen(child.write(input), child.closeStdin)
    let size = 0
    const output = Stream.tap(child.stdout, ({ length }) =>
      (size += length) <= limit * MEGABYTE
        ? Effect.void
        : refuse(
            `The files to send through the queue are over the limit of ${limit} MB. Have git ignore the large ones.`,
          ),
    )
    const [chunks, complaint, code] = yield* Effect.all(
      [Stream.runCollect(output), Stream.mkString(Stream.decodeText(child.stderr)), child.exitCode],
      { concurrency: 3 },
    )
    return code === 0 ? Buffer.concat(chunks) : yield* refuse(`git ${args[0]} failed: ${complaint.trim()}`)
  },
  Effect.scoped,
  Effect.mapError(({ message }) => new WorkspaceError({ fault: message })),
)

/** Packs commits and their files, as differences from those of the `known` commits. `limit` is in megabytes. */
export const pack = Effect.fnUntraced(function* (
  repository: Repository,
  commits: ReadonlyArray<string>,
  known: ReadonlyArray<string>,
  limit: number,
): Effect.fn.Return<Buffer, WorkspaceError> {
  const trees = [...commits, ...known.map((commit) => `^${commit}`)].map((name) => `${name}^{tree}`)
  const objects = yield* git(repository, ["rev-list", "--objects", ...trees, "--"])
  // A commit after a dash is one that the pack may refer to without holding it.
  const names = [...known.map((commit) => `-${commit}`), ...new Set(commits), objects]
    .filter(Boolean)
    .map((line) => `${line}\n`)
  return yield* pipeThrough(repository, ["pack-objects", "--quiet", "--stdout"], names.join(""), limit)
})

/** Like `git fetch`, it keeps a pack of this many objects whole, and spreads a smaller one. */
const UNPACK_LIMIT = 100

/** Adds the objects of a pack to a repository. */
export const unpack = (repository: Repository, bytes: Buffer): GitEffect<void> => {
  const args = bytes.readUInt32BE(8) < UNPACK_LIMIT ? ["unpack-objects", "-q"] : ["index-pack", "--stdin", "--fix-thin"]
  return Effect.asVoid(pipeThrough(repository, args, bytes, 1))
}
