/** Takes an agent's replies until one will do as its answer, and sends the others back. */
import * as Effect from "effect/Effect"
import type { Conversation, Monitor } from "../../ports/Backend.ts"
import type { Throttle } from "../admission/Throttle.ts"
import type * as AnswerCheck from "./AnswerCheck.ts"
import type { MonitorServices } from "./CallMonitor.ts"
import type { TextStream } from "./TextStream.ts"

interface Answering {
  readonly call: number
  readonly hasSchema: boolean
  readonly check: ReturnType<typeof AnswerCheck.ofText>
  readonly monitor: Monitor
  readonly words: TextStream
  readonly throttle: Throttle
}

export const untilAnswered = Effect.fnUntraced(function* (
  { recorder, now }: MonitorServices,
  { call, hasSchema, check, monitor, words, throttle }: Answering,
  conversation: Conversation,
) {
  for (let correction: string | undefined; ;) {
    const reply = yield* conversation.next(correction)
    const verdict = check(reply)
    throttle.succeeded(now())
    if (hasSchema && verdict._tag !== "Succeeded" && reply.text !== "") monitor.said(reply.text)
    else if (!hasSchema) words.whole(reply.text)
    if (verdict._tag !== "SentBack") return verdict
    correction = verdict.correction
    recorder.record({ _tag: "AnswerRejected", call, problem: verdict.problem, correction })
    yield* recorder.stored
    monitor.alive()
    yield* monitor.beforeTurn
  }
})
