/**
 * An agent's conversation, as Convoke sees it pass through a CLI. It is journaled like that of an agent in process, and
 * a new thread is given it when the old one is gone. So no CLI has to save a session, and none is shared with a fork.
 */
import type { Entry, EntryOf, Monitor, ToolRequest } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { SAME_TURN, turnsIn } from "../kit/StoredReplies.ts"

export interface Transcript {
  /** Use in place of the call's own monitor, so that what the agent says and does is kept. */
  readonly monitor: Monitor
  readonly entries: ReadonlyArray<Entry>
  /** How many replies have asked for tools, over all tries. */
  readonly turns: () => number
  /** The next request is the first of its reply. */
  readonly beginTurn: () => void
  /** Keeps a request for a tool, with what the agent said before it. */
  readonly requested: (request: ToolRequest) => Effect.Effect<void>
  readonly answered: (text: string) => Effect.Effect<void>
  /** The engine journals its corrections itself. */
  readonly corrected: (text: string) => void
  /** Reports what the agent has said since its last request, when no other follows. */
  readonly flush: () => void
}

export const makeTranscript = (inner: Monitor, earlier: ReadonlyArray<Entry>): Transcript => {
  const entries = [...earlier]
  let turns = turnsIn(earlier)
  let isNewTurn = false
  let said: Array<string> = []
  let latest = earlier.findLast((entry) => entry._tag === "Reply")

  const flush = (): void => {
    for (const text of said) inner.said(text)
    said = []
  }
  const keep = (reply: EntryOf<"Reply">): Effect.Effect<void> => {
    entries.push((latest = reply))
    return inner.turns?.keep(reply) ?? Effect.void
  }
  const requested: Transcript["requested"] = (request) =>
    Effect.suspend(() => {
      const [text, native] = [said.join("\n\n"), isNewTurn ? undefined : SAME_TURN]
      if (!inner.turns) flush()
      said = []
      isNewTurn = false
      return keep({ _tag: "Reply", text, requests: [request], final: false, native })
    })

  const monitor: Monitor = {
    ...inner,
    // A lost thread is rebuilt from this transcript, so nothing that uses this monitor starts the agent over.
    turns: undefined,
    said: (text) => void said.push(text),
    toolStarted: Effect.fnUntraced(function* (use) {
      const { id, tool, input } = use
      // A CLI's own tool is first heard of as it starts.
      if (!latest?.requests.some((request) => request.id === id)) yield* requested({ id, tool, input })
      entries.push({ _tag: "ToolUse", ...use })
      yield* inner.toolStarted(use)
    }),
    toolEnded: (id, output, failed, ending) => {
      if (!ending?.cutShort) entries.push({ _tag: "ToolResult", id, output, failed, media: ending?.media })
      inner.toolEnded(id, output, failed, ending)
    },
  }

  return {
    monitor,
    entries,
    turns: () => turns,
    beginTurn: () => {
      turns++
      isNewTurn = true
    },
    requested,
    answered: (text) => Effect.suspend(() => keep({ _tag: "Reply", text, requests: [], final: true })),
    corrected: (text) => void entries.push({ _tag: "Correction", text }),
    flush,
  }
}
