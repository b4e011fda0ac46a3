/** One agent, through as many processes as it takes. Each goes on from the session of the one before. */
import type { AgentRequest, BackendError, Conversation, Media, Monitor } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { projectRoot } from "../../host/Folders.ts"
import { outOfTurns } from "../kit/Failures.ts"
import { promptWith, stepsOf } from "../kit/Recap.ts"
import { sessionsAsReplies } from "../kit/SessionAsReplies.ts"
import { conversationOf, type Session } from "../kit/Sessions.ts"
import { mediaOnRestart, storedTurns, turnsIn } from "../kit/StoredReplies.ts"
import { sessionIn } from "../kit/StoredSession.ts"
import { CARRY_ON } from "../kit/SystemPrompt.ts"
import { makeSessionLog, type MayHaveWritten, type Resumption, type SessionLog } from "./SessionLog.ts"

/** What a process starts from. */
export interface Opening {
  readonly log: SessionLog
  /** Absent for a new session. */
  readonly resumption: Resumption | undefined
  /** Absent if the session's last request is only to be repeated. */
  readonly text: string | undefined
  readonly media: ReadonlyArray<Media> | undefined
  readonly turnsLeft: number
}

/** Starts a process. Its first turn gives no reply if the CLI cannot read the session. */
type Start = (opening: Opening) => Effect.Effect<Session, BackendError, Scope.Scope>

export const converse = Effect.fnUntraced(function* (
  request: AgentRequest,
  monitor: Monitor,
  start: Start,
  mayHaveWritten: MayHaveWritten,
): Effect.fn.Return<Conversation, BackendError, Scope.Scope> {
  const { turns } = monitor
  const stored = turns?.earlier ?? []
  const earlier = sessionIn(stored)
  const root = projectRoot(request)
  const log = makeSessionLog(earlier, root, turns?.keep, mayHaveWritten)
  const restart = turns?.restart ?? Effect.succeed(request.prompt)
  // What the agent did on other backends is quoted in the first message of a new session.
  const moved = earlier.length === 0 ? yield* storedTurns(request, turns) : undefined
  let prompt = moved ? promptWith(moved.prompt, stepsOf(moved.earlier)) : request.prompt
  const isNewSend = earlier.some((entry) => entry._tag === "Correction" && entry.isPrompt)
  const before = moved?.earlier ?? sessionsAsReplies(stored.slice(0, -earlier.length), root)
  let turnsElsewhere = isNewSend ? 0 : turnsIn(before)

  const startOver = Effect.map(restart, (withNote) => {
    log.clear()
    prompt = withNote
    turnsElsewhere = 0
  })
  const startNew = Effect.suspend(() => {
    log.clear()
    return start({
      log,
      resumption: undefined,
      text: prompt,
      media: mediaOnRestart(request, stored),
      turnsLeft: request.maxTurns - turnsElsewhere,
    })
  })
  const open = Effect.fnUntraced(function* (): Effect.fn.Return<Session, BackendError, Scope.Scope> {
    const used = log.turnsUsed()
    const turnsLeft = request.maxTurns - turnsElsewhere - (used ?? 0)
    if (turnsLeft <= 0) return yield* outOfTurns(request)
    if (used === undefined) return yield* startNew
    const text = log.unsent() ?? (log.awaitsReply() ? undefined : CARRY_ON)
    const media = log.unsentMedia()
    const resumption = log.resume()
    if (resumption === undefined) return yield* Effect.andThen(startOver, startNew)
    const session = yield* start({ log, resumption, text, media, turnsLeft })
    return { ...session, firstTurn: Effect.tap(session.firstTurn, (reply) => (reply ? Effect.void : startOver)) }
  })
  // The turns are withheld, or `conversationOf` would have each new process start over.
  const processes = yield* conversationOf(request, { ...monitor, turns: undefined }, open)

  return {
    next: (correction) =>
      Effect.suspend(() => {
        if (correction !== undefined) log.correct(correction)
        const answer = log.answer()
        if (answer) return Effect.succeed(answer)
        return Effect.tap(processes.next(log.unsent()), (reply) => {
          log.addAnswer(reply)
          return log.save
        })
      }),
  }
})
