/**
 * Some CLIs save every session, which Convoke has no use for once its thread has ended. Each is noted in a file until
 * it is deleted, so that a later run deletes what a `kill -9` of Convoke or of the CLI has left.
 */
import type { BackendError } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { tried } from "../../host/Files.ts"
import type { CliLaunch } from "./Driver.ts"
import { onClose } from "./Rpc.ts"

/** Has the session with that id deleted when the scope closes. */
export type DeleteOnClose = (id: string) => Effect.Effect<void, never, Scope.Scope>

/** Call when a CLI has started. Meanwhile it deletes the sessions of Convoke processes that are gone. */
export const savedSessions = Effect.fnUntraced(function* (
  { cwd }: CliLaunch,
  remove: (id: string) => Effect.Effect<unknown, BackendError>,
): Effect.fn.Return<DeleteOnClose, never, Scope.Scope> {
  const folder = `${cwd}@sessions`
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const discard = (note: string): Effect.Effect<void, BackendError> =>
    remove(decodeURIComponent(note.replace(/^\d+-/, ""))).pipe(
      // A CLI refuses to delete a session that it no longer has.
      Effect.catch((error) => (error.kind === "rejected" ? Effect.void : error)),
      Effect.map(() => rmSync(join(folder, note), { force: true })),
    )

  const left = readdirSync(folder).filter((note) => !tried(() => process.kill(Number.parseInt(note), 0)))
  yield* Effect.forkScoped(Effect.ignore(Effect.forEach(left, discard)))
  return (id) =>
    Effect.suspend(() => {
      const note = `${process.pid}-${encodeURIComponent(id)}`
      tried(() => writeFileSync(join(folder, note), ""))
      return onClose(discard(note))
    })
})
