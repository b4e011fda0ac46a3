/** What a backend goes on from, whichever backend stored it. */
import type { AgentRequest, BackendError, Entry, Media, Turns } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { projectRoot } from "../../host/Folders.ts"
import { sessionsAsReplies } from "./SessionAsReplies.ts"

/** The media that go with the prompt of an agent that starts over, which recaps every send of its conversation. */
export const mediaOnRestart = (
  { media = [] }: Pick<AgentRequest, "media">,
  earlier: ReadonlyArray<Entry>,
): ReadonlyArray<Media> => [...media, ...earlier.flatMap((entry) => (entry._tag === "Correction" && entry.media) || [])]

/** Whether the replies are stored. Some backends leave only tool uses, or a session that only they can read. */
const canGoOnFrom = (earlier: ReadonlyArray<Entry>): boolean => {
  let requested: ReadonlyArray<string> | undefined
  return earlier.every((entry) => {
    if (entry._tag === "Reply") requested = entry.requests.map(({ id }) => id)
    if (entry._tag === "ToolUse") return requested?.includes(entry.id)
    return entry._tag !== "Correction" || requested !== undefined
  })
}

/** The stored turns and the prompt that they follow. An agent that cannot go on from them starts over, with a note. */
export const storedTurns = Effect.fnUntraced(function* (
  request: AgentRequest,
  turns: Turns | undefined,
): Effect.fn.Return<Pick<AgentRequest, "prompt" | "media"> & Pick<Turns, "earlier">, BackendError> {
  const { prompt, media } = request
  const stored = turns?.earlier ?? []
  if (turns === undefined || stored.length === 0) return { prompt, media, earlier: [] }
  const earlier = sessionsAsReplies(stored, projectRoot(request))
  if (canGoOnFrom(earlier)) return { prompt, media, earlier }
  return { prompt: yield* turns.restart, media: mediaOnRestart(request, earlier), earlier: [] }
})

/** A CLI hands over a reply's tool calls one by one, so each is stored as a `Reply`. All but the first have this. */
export const SAME_TURN = { sameTurn: true }

const beginsTurn = (entry: Entry): boolean =>
  entry._tag === "Reply" && !entry.final && !Predicate.hasProperty(entry.native, "sameTurn")

/** How many replies have asked for tools. Each send of a conversation has turns of its own. */
export const turnsIn = (entries: ReadonlyArray<Entry>): number =>
  entries.slice(entries.findLastIndex((entry) => entry._tag === "Correction" && entry.isPrompt) + 1).filter(beginsTurn)
    .length
