/**
 * What a send goes on from. Each send is a call with only its own turns in the journal, so a conversation is put
 * together anew for every send, and any earlier state of it is there to go back to.
 */
import * as Effect from "effect/Effect"
import { type Backend, BackendError, type Exchange, type Send } from "../../ports/Backend.ts"
import type { Checkout } from "../../ports/Workspace.ts"
import type { Media } from "../../run/Media.ts"
import type { Edits, RunEvent } from "../../run/RunEvent.ts"
import type { Entry } from "../../run/Turn.ts"
import type { AgentCall } from "../../workflow/Engine.ts"
import type { Opening, ProgressServices } from "./Continuation.ts"
import * as Progress from "./Progress.ts"
import { failedSendNote } from "./RestartNote.ts"

/** A conversation as its earlier sends left it. */
export interface Past {
  readonly exchanges: Array<Exchange>
  /** The prompt that the stored turns follow, which is that of the last send that could not go on. */
  firstPrompt: string
  /** The media of all the answered sends, and how many of them go with `firstPrompt`. */
  readonly media: Array<Media>
  firstMedia: number
  /** Those turns, with the worktree of the last answer. It has no entries if no backend could go on from them. */
  readonly turns: Progress.Progress
  /** What the sends that have failed since that answer changed in the working folder. */
  failures: Array<Progress.Progress>
}

const RECAP = `This continues a conversation with you. Each line below has a message that you were sent and your answer \
to it, oldest first. That work is done, so do not repeat it.`

const withNote = ({ failures }: Past, prompt: string): string => prompt + failedSendNote(failures)

/** The prompt for an agent that does not have the earlier turns. A later send's starts the same, so that it caches. */
export const promptAfter = (past: Past, prompt: string): string => {
  const lines = past.exchanges.map((exchange) => JSON.stringify(exchange))
  return withNote(past, lines.length === 0 ? prompt : `${RECAP}\n${lines.join("\n")}\n\nThe new message:\n\n${prompt}`)
}

type Message = Pick<AgentCall, "prompt" | "media">

const entriesAfter = (past: Past, { prompt, media }: Message, own: ReadonlyArray<Entry>): Array<Entry> => [
  ...past.turns.entries,
  { _tag: "Correction", text: withNote(past, prompt), isPrompt: true, ...(media && { media }) },
  ...own,
]

const addAnswered = (past: Past, events: ReadonlyArray<RunEvent>, media: Message["media"]): void => {
  const { turns } = past
  const own = Progress.fold(events)
  const prompt = events.findLast((event) => event._tag === "CallRequested")?.prompt ?? ""
  const outcome = events.findLast((event) => event._tag === "CallFinished")?.outcome
  Progress.moveTo(turns, own.worktree)
  const wentOn = turns.entries.length > 0 && !own.isRestarted
  past.media.push(...(media ?? []))
  if (!wentOn) [past.firstPrompt, past.firstMedia] = [promptAfter(past, prompt) + own.note, past.media.length]
  const isStored = own.entries.some(({ _tag }) => _tag === "Reply" || _tag === "State")
  turns.entries = !isStored ? [] : wentOn ? entriesAfter(past, { prompt, media }, own.entries) : own.entries
  past.exchanges.push({ prompt, answer: outcome?._tag === "Succeeded" ? outcome.value : null })
  past.failures = []
}

/** The past of a call that is no send is empty. */
export const pastOf = Effect.fnUntraced(
  function* ({ journal }: ProgressServices, { thread, named }: AgentCall) {
    const past: Past = {
      exchanges: [],
      firstPrompt: "",
      media: [],
      firstMedia: 0,
      turns: Progress.none(),
      failures: [],
    }
    for (const { call, isAnswered, media } of thread?.sends ?? []) {
      if (isAnswered) addAnswered(past, yield* journal.readCall(call), media)
      // What a failed send changed in a worktree is not passed on.
      else if (!named.isolation) past.failures.push(Progress.fold(yield* journal.readCall(call)))
    }
    return past
  },
  Effect.mapError(({ message }) => new BackendError({ kind: "rejected", message })),
)

/** Puts the earlier turns before those of the call itself, if the backend can go on. `opening` has `promptAfter`. */
export const openingAfter = (
  past: Past,
  opening: Opening,
  { agent, backend, checkout }: { agent: AgentCall; backend: Backend; checkout: Checkout | undefined },
): Opening & Pick<Message, "media"> => {
  if (past.turns.entries.length === 0 || !backend.continues || opening.isRestarted)
    return { ...opening, media: [...past.media, ...(agent.media ?? [])] }
  Progress.moveTo(past.turns, checkout?.tenure)
  return {
    ...opening,
    prompt: past.firstPrompt,
    media: past.media.slice(0, past.firstMedia),
    earlier: entriesAfter(past, agent, opening.earlier),
  }
}

export const sendOf = ({ exchanges }: Past, { thread, prompt }: AgentCall): Send | undefined =>
  thread && { prompt, exchanges }

/** A send's edits hold those of the send before, and take their place. */
export const editsAfter = (previous: Edits | undefined, edits: Edits | undefined): Edits | undefined => {
  if (previous === undefined || edits === undefined || edits.commit === previous.commit) return edits
  return { ...edits, replaces: [...(previous.replaces ?? []), { branch: previous.branch, commit: previous.commit }] }
}
