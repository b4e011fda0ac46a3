/** Makes a row of commits, however long, with one process. */
import type { Revision, WorkspaceError } from "@convoke/core/engine"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { EMAIL, git, type Repository } from "../repository/Git.ts"
import { type TreeChange, messagesOf, revisionOf } from "../repository/Objects.ts"
import { STARTED_ON } from "../worktrees/Capture.ts"

/** What merging an edit changed. */
export interface Link {
  readonly edit: string
  readonly changes: ReadonlyArray<TreeChange>
}

/** `git fast-import` commits only to a ref, and writes none that has been reset. */
const REF = "refs/convoke/unwritten"

const quoted = (path: string): string => `"${path.replaceAll(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`

/** Commits each link on top of the one before, with the message of its edit. One that changes nothing gets no commit. */
export const commitEach = Effect.fnUntraced(function* (
  repository: Repository,
  onto: Revision,
  all: ReadonlyArray<Link>,
): Effect.fn.Return<Revision, WorkspaceError> {
  const links = all.filter(({ changes }) => changes.length > 0)
  if (links.length === 0) return onto
  const messages = yield* messagesOf(
    repository,
    links.map(({ edit }) => edit),
  )
  const seconds = Math.floor((yield* Clock.currentTimeMillis) / 1000)
  const commits = links.flatMap(({ edit, changes }, index) => {
    const message = `${messages.get(edit)!.message.replace(new RegExp(`\n\n${STARTED_ON}: .*$`), "")}\n`
    return [
      `commit ${REF}`,
      "mark :1",
      `committer Convoke <${EMAIL}> ${seconds} +0000`,
      `data ${Buffer.byteLength(message)}`,
      message,
      ...(index === 0 ? [`from ${onto.commit}`] : []),
      // Deletions come first, as a folder may take the name of a file.
      ...changes.flatMap(({ path, after }) => (after ? [] : `D ${quoted(path)}`)),
      ...changes.flatMap(({ path, after }) => (after ? `M ${after} ${quoted(path)}` : [])),
      "",
    ]
  })
  const stream = [...commits, "get-mark :1", `reset ${REF}`, ""].join("\n")
  return yield* revisionOf(repository, yield* git(repository, ["fast-import", "--quiet"], stream))
})
