/**
 * The untracked files that a worktree has as copies, outside its commit. A large one enters the repository only once an
 * edit needs it, and a secret never does.
 */
import type { Revision, WorkspaceError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { lstatOf } from "../../host/Files.ts"
import { isSecretFile } from "../../host/SecretFiles.ts"
import { type GitEffect, onDisk, type Repository } from "../repository/Git.ts"
import { revise } from "../repository/Objects.ts"
import { withIndex } from "../repository/Scratch.ts"
import { overlay, UNCOMMITTED } from "../repository/Snapshot.ts"
import { stampOf } from "./Furnishing.ts"

/** The user's root, and each file with the stamps that the original and the copy had when it was made. */
export const Borrowed = Schema.Struct({
  root: Schema.String,
  files: Schema.Array(Schema.Struct({ path: Schema.String, version: Schema.String, stamp: Schema.String })),
})
export type Borrowed = typeof Borrowed.Type

/** What an agent's edits are measured against. */
interface Start {
  readonly worktree: Repository
  readonly base: Revision
  /** Paths that are no part of the edits. */
  readonly furnished: ReadonlyArray<string>
  readonly borrowed: Borrowed
}

export const editedOf = ({ worktree, borrowed }: Start): Borrowed["files"] =>
  borrowed.files.filter(({ path, stamp }) => stampOf(join(worktree.root, path)) !== stamp)

/** The same start, as if the large files that have been edited had been in its base all along. */
export const adoptEdited = Effect.fnUntraced(function* <A extends Start>(
  start: A,
): Effect.fn.Return<A, WorkspaceError> {
  const { worktree, base, furnished, borrowed } = start
  const edited = editedOf(start).filter(({ path }) => !isSecretFile(path))
  if (edited.length === 0) return start
  // A file that the user has changed meanwhile stays out of the base, so that the edit conflicts with theirs.
  const same = edited.filter(({ path, version }) => stampOf(join(borrowed.root, path)) === version)
  const tree = yield* withIndex({ ...worktree, root: borrowed.root }, join(worktree.gitDir, "convoke-index")).pipe(
    Effect.flatMap((theirs) =>
      overlay(
        theirs,
        base.tree,
        same.map(({ path }) => path),
      ),
    ),
    Effect.scoped,
  )
  const adopted = new Set(edited.map(({ path }) => path))
  return {
    ...start,
    base: yield* revise(worktree, base, tree, UNCOMMITTED),
    furnished: furnished.filter((path) => !adopted.has(path)),
    borrowed: { ...borrowed, files: borrowed.files.filter(({ path }) => !adopted.has(path)) },
  }
})

const sizeOf = (file: string): number => {
  const stats = lstatOf(file)
  return stats?.isFile() ? stats.size : 0
}

/** Those of a worktree's files that are copies, under any name, of a file that it got beside its commit. */
export const copiesAmong = (
  { worktree, furnished, borrowed }: Start,
  files: ReadonlyArray<string>,
): GitEffect<ReadonlyArray<string>> =>
  onDisk(() => {
    const originals = Map.groupBy(
      furnished.map((path) => join(borrowed.root, path)),
      sizeOf,
    )
    originals.delete(0)
    return files.filter((path) => {
      const file = join(worktree.root, path)
      return originals.get(sizeOf(file))?.some((original) => readFileSync(original).equals(readFileSync(file)))
    })
  })
