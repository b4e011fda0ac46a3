/** Which version of each file an agent has seen, so that it never replaces bytes that exist nowhere else unread. */
import type { Entry } from "@convoke/core/engine"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { hash } from "node:crypto"
import { readFileSync, type Stats } from "node:fs"
import { statOf } from "../host/Files.ts"
import type { Place } from "../host/Place.ts"
import { isRecoverable } from "./Recoverable.ts"
import type { JudgedPaths } from "./rules/Decision.ts"

/** Changes whenever the file does. */
export const versionOf = (stats: Stats | undefined): string =>
  stats === undefined ? "" : `${stats.ino}:${stats.size}:${stats.mtimeMs}`

/** Files that a tool use showed its agent. The digest tells the same bytes in a worktree that was made anew. */
const Sightings = Schema.Array(
  Schema.Struct({ file: Schema.String, version: Schema.String, digest: Schema.NullOr(Schema.String) }),
)
type Sightings = typeof Sightings.Type

const MAX_DIGESTED = 4 * 1024 * 1024

/** Gives `null` if the file no longer has that version, or is too large to read for this. */
const digestOf = (file: string, version: string): string | null => {
  const stats = statOf(file)
  if (!stats?.isFile() || stats.size > MAX_DIGESTED) return null
  const digest = Result.getOrNull(Result.try(() => hash("sha256", readFileSync(file), "base64url").slice(0, 22)))
  return versionOf(statOf(file)) === version ? digest : null
}

/** A tool use under way. */
interface Use {
  /** The version that each file to be written had before it was checked. */
  readonly versions: ReadonlyMap<string, string>
  /** Must be called when the use is over, however it ended. Gives what to store with its result, as its `memo`. */
  readonly end: (succeeded: boolean) => Sightings | undefined
}

/** What one agent has seen. All paths are real. */
export interface SeenFiles {
  /** Whether the agent has read or written the file as it is now. */
  readonly knows: (file: string) => boolean
  /** Whether the file holds nothing but the agent's own work and what git could bring back. */
  readonly owns: (file: string) => boolean
  /** Call just before a permitted tool runs. Fails, with words for the agent, if it would destroy something unseen. */
  readonly begin: (paths: JudgedPaths) => Result.Result<Use, string>
}

/** The writes under way in this process. A shell or a CLI writes some time after the check, and a sibling must wait. */
const writing = new Set<{ readonly agent: unknown; readonly files: ReadonlyArray<string> }>()

/** What a stopped agent had seen. A file that has the same bytes counts as seen, whatever its version is now. */
const recalled = (earlier: ReadonlyArray<Entry>): Map<string, string> => {
  const memos = earlier.flatMap((entry) => (entry._tag === "ToolResult" ? [entry.memo] : []))
  const latest = new Map(memos.filter(Schema.is(Sightings)).flatMap((all) => all.map((it) => [it.file, it] as const)))
  return new Map(
    latest.values().map(({ file, version, digest }) => {
      const current = versionOf(statOf(file))
      return [file, current !== version && digest !== null && digestOf(file, current) === digest ? current : version]
    }),
  )
}

/** `earlier` is the conversation that the agent goes on from. */
export const makeSeenFiles = (place: Place, earlier: ReadonlyArray<Entry> = []): SeenFiles => {
  const seen = recalled(earlier)
  const knows = (file: string): boolean => seen.get(file) === versionOf(statOf(file))
  const owned = new Map<string, string>()
  const owns = (file: string): boolean => owned.get(file) === versionOf(statOf(file))

  const whyKeep = (file: string): string | undefined => {
    const stats = statOf(file)
    if (stats?.isFile() === false) return undefined
    if (writing.values().some(({ agent, files }) => agent !== seen && files.includes(file))) {
      return `Another agent is writing ${file}. Read it first, so as not to undo that.`
    }
    if (!stats?.size || knows(file) || owns(file)) return undefined
    if (seen.has(file)) return `${file} has changed since you saw it. Read it again, so as not to undo that.`
    if (isRecoverable(place, file)) return undefined
    return `${file} exists, you have not read it, and git could not bring it back. Read it first, or use another name.`
  }

  const begin: SeenFiles["begin"] = ({ shown = [], replaced = [], amended = [], redirects, expendable }) => {
    const files = [...replaced, ...amended]
    const versions = new Map(files.map((file) => [file, versionOf(statOf(file))]))
    const why = replaced.values().map(whyKeep).find(Boolean)
    if (why !== undefined) return Result.fail(why)
    // Taken before the read: a file that is saved meanwhile then counts as unread.
    const read = shown.map((file) => [file, versionOf(statOf(file))] as const)
    // To change part of a file does not show the agent the rest.
    const own = [...replaced, ...amended.filter((file) => knows(file) || !statOf(file)?.size)]
    const mine = expendable ?? files.filter((file) => owns(file) || !statOf(file)?.size)
    const claim = { agent: seen, files }
    writing.add(claim)
    const end: Use["end"] = (succeeded) => {
      writing.delete(claim)
      for (const file of succeeded ? mine : []) owned.set(file, versionOf(statOf(file)))
      const learnt = new Map(succeeded ? read : [])
      // A command can fail after its redirection has written. A file tool that fails has written nothing.
      for (const file of succeeded || redirects ? own : []) {
        const version = versionOf(statOf(file))
        if (version !== versions.get(file)) learnt.set(file, version)
      }
      for (const [file, version] of learnt) seen.set(file, version)
      if (learnt.size === 0) return undefined
      return Array.from(learnt, ([file, version]) => ({ file, version, digest: digestOf(file, version) }))
    }
    return Result.succeed({ versions, end })
  }

  return { knows, owns, begin }
}

/** For an agent whose tools run elsewhere, and so start and end in separate messages, matched by id. */
export interface OpenUses {
  /** Gives the reason if the tool may not run. */
  readonly begin: (id: string, paths: JudgedPaths) => string | undefined
  readonly end: (id: string, succeeded: boolean) => Sightings | undefined
  readonly endAll: () => void
}

export const openUses = (seen: SeenFiles): OpenUses => {
  const open = new Map<string, Use>()
  const end = (id: string, succeeded: boolean): Sightings | undefined => {
    const use = open.get(id)
    open.delete(id)
    return use?.end(succeeded)
  }
  return {
    begin: (id, paths) => {
      end(id, false)
      return Result.match(seen.begin(paths), { onFailure: (why) => why, onSuccess: (use) => void open.set(id, use) })
    },
    end,
    endAll: () => open.forEach((_, id) => end(id, false)),
  }
}
