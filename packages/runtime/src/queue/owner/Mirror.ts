/**
 * The owner's copy of a remote agent: its conversation, in the journal, and its edits, in the repository. Edits arrive
 * before the tool results that speak of them, so any other worker can go on from whatever has arrived. They are
 * written to the call's folder when a round ends, the agent is stopped, or another worker needs them.
 */
import {
  type AgentRequest,
  type BackendError,
  type Entry,
  type Monitor,
  relocated,
  type ToolRequest,
} from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Struct from "effect/Struct"
import { resolve } from "node:path"
import { failure, rejection } from "../../backends/kit/Failures.ts"
import { projectRoot } from "../../host/Folders.ts"
import { type MessageOf, QueueJob } from "../wire/QueueProtocol.ts"
import { APPLY, type Bookmark, entryOf, split } from "./Bookmark.ts"
import type { SentFolders } from "./SentFolders.ts"

/** A message that makes one entry of the conversation, unless it ends a tool that was cut short. */
export type EntryMessage = MessageOf<"Settled" | "Kept" | "Edited" | "ToolStarted" | "ToolEnded">

/** Runs a wait for the journal. */
type AwaitJournal = (stored: Effect.Effect<void>) => Effect.Effect<void>

export interface Mirror {
  readonly bookmark: () => Bookmark
  /** Changes the bookmark, and waits until the journal has it, with all that came before. */
  readonly mark: (change?: Partial<Bookmark>) => Effect.Effect<void>
  /** Stores the next step of the current job. It must not be interrupted. */
  readonly store: (step: EntryMessage) => Effect.Effect<void, BackendError>
  /** The engine has turned the latest answer down. */
  readonly corrected: (text: string) => void
  /** The engine's latest correction, if the agent has done nothing since. */
  readonly correction: () => string | undefined
  /** Writes to the call's folder the edits that it lacks. */
  readonly land: (awaitJournal?: AwaitJournal) => Effect.Effect<void, BackendError>
  /** Sets the conversation aside, and gives the prompt of a new one. */
  readonly restart: Effect.Effect<string, BackendError>
  /** Gives a worker all that it needs to go on. `change` is stored with that. */
  readonly handOver: (
    change?: Partial<Bookmark>,
  ) => Effect.Effect<Pick<QueueJob, "files" | "earlier" | "roots" | "request">, BackendError>
}

const SENT_FIELDS = Struct.keys(QueueJob.fields.request.fields)

const FILES_LOST = "\n\nThat earlier try ran on another machine, and the files that it changed there may not be here."

/** The files that an agent has named to a tool that writes. */
const writtenIn = (entries: ReadonlyArray<Entry>): Array<string> =>
  entries.flatMap((entry) => {
    if (entry._tag !== "ToolUse" || !entry.writes) return []
    return Predicate.hasProperty(entry.input, "file_path") ? [String(entry.input.file_path)] : []
  })

/** There are no `folders` outside a repository. */
export const makeMirror = (request: AgentRequest, monitor: Monitor, folders: SentFolders | undefined): Mirror => {
  const { turns } = monitor
  let { entries, bookmark } = split(turns?.earlier ?? [])
  let { prompt } = request
  let requests: ReadonlyArray<ToolRequest> = entries.findLast((entry) => entry._tag === "Reply")?.requests ?? []
  /** Only a resume gives up on edits, since by then the user has been told of the clash. */
  const turnedDown = bookmark.wasTurnedDown ? bookmark.edits : undefined

  for (const { call, why } of bookmark.lost ?? []) if (call === request.call) monitor.lostEdit?.(why)

  const keep = turns?.keep ?? (() => Effect.void)
  const mark: Mirror["mark"] = (change) => Effect.suspend(() => keep(entryOf((bookmark = { ...bookmark, ...change }))))
  /** Gives the journal an event now, and does not wait for the disk: until then the job's log has it. */
  const unawaited: AwaitJournal = (record) => Effect.asVoid(Effect.forkDetach(record, { startImmediately: true }))

  const store: Mirror["store"] = Effect.fnUntraced(function* (step) {
    if (step._tag === "ToolEnded" && step.cutShort) return monitor.toolEnded(step.id, step.output, step.failed, step)
    const work = step._tag === "Edited" && !request.readOnly ? step.work : undefined
    if (work && folders) yield* Effect.mapError(folders.receive(request.call, work), rejection)
    bookmark = { ...bookmark, stored: bookmark.stored + 1 }
    switch (step._tag) {
      case "Settled":
        return yield* unawaited(mark({ roots: [...new Set(bookmark.roots).add(step.root)] }))
      case "Edited": {
        const edits = work ? { commit: work.commit, base: work.base } : bookmark.edits
        const lost = [...(bookmark.lost ?? [])]
        for (const why of step.lost ?? []) {
          lost.push({ call: request.call, why })
          monitor.lostEdit?.(why)
        }
        return yield* unawaited(mark({ edits, lost, isStranded: step.work === undefined }))
      }
      case "Kept":
        if (step.entry._tag === "Reply") requests = step.entry.requests
        entries.push(step.entry)
        return yield* unawaited(keep(step.entry))
      case "ToolStarted": {
        const { id, tool, writes } = step
        const use = { id, tool, writes, input: requests[step.request ?? -1]?.input ?? step.input }
        entries.push({ _tag: "ToolUse", ...use })
        const input = bookmark.roots.reduce((json, from) => relocated(json, from, projectRoot(request)), use.input)
        return yield* unawaited(monitor.toolStarted({ ...use, inCopy: { input } }))
      }
      case "ToolEnded": {
        const { id, output, failed, memo, media } = step
        entries.push({ _tag: "ToolResult", id, output, failed, memo, media })
        return monitor.toolEnded(id, output, failed, { memo, media })
      }
    }
  })

  const land: Mirror["land"] = Effect.fnUntraced(function* (awaitJournal = (stored) => stored) {
    const { edits, landed, startedOn } = bookmark
    if (folders === undefined || request.readOnly || edits === undefined || edits.commit === landed) return
    const id = `${APPLY}-${edits.commit}`
    yield* awaitJournal(monitor.toolStarted({ id, tool: APPLY, input: { commit: edits.commit }, writes: true }))
    const applying = folders.apply(request.folder, { ...edits, landed, startedOn }, monitor.willWrite)
    const problem = yield* Effect.match(applying, { onSuccess: () => undefined, onFailure: ({ message }) => message })
    monitor.toolEnded(id, problem ?? "From a worker.", problem !== undefined)
    if (problem === undefined) return yield* unawaited(mark({ landed: edits.commit, wasTurnedDown: false }))
    if (edits === turnedDown) return yield* unawaited(mark({ edits: undefined, isStranded: true }))
    yield* unawaited(mark({ wasTurnedDown: true }))
    return yield* failure("rejected", problem)
  })

  const currentPrompt = (): string => (bookmark.lostFiles ? prompt + FILES_LOST : prompt)
  const restart = Effect.gen(function* () {
    if (turns) prompt = yield* turns.restart
    entries = []
    // The journal has set the bookmark aside with the rest.
    yield* mark()
    return currentPrompt()
  })

  const handOver: Mirror["handOver"] = Effect.fnUntraced(function* (change) {
    yield* land()
    // Turns are of no use without the files that they speak of.
    if (bookmark.isStranded) {
      bookmark = { ...bookmark, isStranded: false, lostFiles: true }
      yield* restart
    }
    const root = folders ? yield* Effect.mapError(folders.rootOf(request.folder), rejection) : request.folder
    const here = bookmark.roots.reduce((paths, from) => relocated(paths, from, root), writtenIn(entries))
    const written = here.map((path) => resolve(request.folder, path))
    const sent = folders && (yield* Effect.mapError(folders.send(request.folder, written), rejection))
    yield* mark({ ...change, startedOn: sent?.startedOn, edits: undefined, landed: undefined, wasTurnedDown: false })
    return {
      files: sent?.files,
      earlier: [...entries],
      roots: bookmark.beganHere ? [root, ...bookmark.roots] : bookmark.roots,
      request: { ...Struct.pick(request, SENT_FIELDS), prompt: currentPrompt() },
    }
  })

  return {
    bookmark: () => bookmark,
    mark,
    store,
    corrected: (text) => void entries.push({ _tag: "Correction", text }),
    correction: () => {
      const last = entries.at(-1)
      return last?._tag === "Correction" ? last.text : undefined
    },
    land,
    restart,
    handOver,
  }
}
