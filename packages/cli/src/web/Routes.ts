/** What the live page asks of `Runs`. */
import { Control } from "@convoke/core/engine"
import { report, Runs } from "@convoke/runtime"
import * as Effect from "effect/Effect"
import * as HttpRouter from "effect/http/HttpRouter"
import * as HttpServerRequest from "effect/http/HttpServerRequest"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { higherCeilings } from "../reports/Ceilings.ts"
import { shownDiff } from "../reports/ShownDiff.ts"
import { resumeDetached, type Resumption } from "../supervise/Detach.ts"
import { outline, withoutFinishedTurns } from "./EventOutline.ts"
import type { Action, Batch } from "./Wire.ts"

const MAX_RUNS = 200
/** A page counts as watching for this long after it has gone, or a reload would deny a tool or suspend the run. */
const TIME_TO_RELOAD = "3 seconds"
/** Small enough that the page folds one message while the next is on its way. */
const EVENTS_PER_MESSAGE = 4000

const ActionBody: Schema.Codec<Action> = Schema.Union([
  Control,
  Schema.TaggedStruct("Answer", { call: Schema.Int, text: Schema.String }),
])

const Ceiling = Schema.optional(Schema.Finite)
const ResumeBody: Schema.Codec<Resumption> = Schema.Struct({
  ceilings: Schema.Struct({ maxUsd: Ceiling, budget: Ceiling, maxAgents: Ceiling }),
  trust: Schema.optional(Schema.Struct({ grants: Schema.Array(Schema.String), given: Schema.Boolean })),
})

const runId = Effect.gen(function* () {
  const { run = "" } = yield* HttpRouter.params
  return (yield* (yield* Runs).find(run)).id
})

const list = Runs.use((runs) => runs.list({ limit: MAX_RUNS }))

const result = Effect.gen(function* () {
  const { state } = yield* (yield* Runs).inspect(yield* runId)
  return state.result ?? null
})

const call = Effect.gen(function* () {
  const { call } = yield* HttpRouter.schemaPathParams(Schema.Struct({ call: Schema.FiniteFromString }))
  return yield* (yield* Runs).eventsOfCall(yield* runId, call)
})

const diff = Effect.gen(function* () {
  const { call } = yield* HttpRouter.schemaPathParams(Schema.Struct({ call: Schema.optional(Schema.FiniteFromString) }))
  return yield* shownDiff(yield* runId, call)
})

const act = Effect.gen(function* () {
  const [runs, id] = [yield* Runs, yield* runId]
  const action = yield* HttpServerRequest.schemaBodyJson(ActionBody)
  if (action._tag === "Answer") yield* runs.answer(id, action.text, action.call)
  else yield* runs.control(id, action)
  return null
})

const ceilings = Effect.gen(function* () {
  const { id, state } = yield* (yield* Runs).inspect(yield* runId)
  const { maxUsd, budget } = state.started?.limits ?? {}
  return { maxUsd, budget, ...higherCeilings(report(id, state), state) }
})

const resume = Effect.gen(function* () {
  return yield* resumeDetached(yield* runId, yield* HttpServerRequest.schemaBodyJson(ResumeBody))
})

/** A WebSocket, because a browser allows only six open requests to a server, over all its tabs. */
const follow = Effect.gen(function* () {
  const runs = yield* Runs
  const parts = Effect.gen(function* () {
    const id = yield* runId
    yield* runs.attend(id)
    const linger = Effect.scoped(Effect.andThen(runs.attend(id), Effect.sleep(TIME_TO_RELOAD)))
    yield* Effect.addFinalizer(() => Effect.forkDetach(linger, { startImmediately: true }))
    return runs.followInParts(id, EVENTS_PER_MESSAGE, { acrossResumes: true, outline: true })
  })
  yield* Stream.unwrap(parts).pipe(
    Stream.map(({ events, more }): Batch => ({
      _tag: "Events",
      events: withoutFinishedTurns(events).map(outline),
      more,
    })),
    Stream.catch(({ message }) => Stream.succeed<Batch>({ _tag: "Failed", error: message })),
    Stream.map((batch) => JSON.stringify(batch)),
    Stream.pipeThroughChannel(HttpServerRequest.upgradeChannel()),
    Stream.runDrain,
    // The page has gone.
    Effect.catchTag("SocketError", () => Effect.void),
  )
  return HttpServerResponse.empty()
})

const asJson = Effect.map((value: unknown) => HttpServerResponse.jsonUnsafe(value))

/** Everything under `/runs`. */
export const routes = [
  HttpRouter.route("GET", "/runs", asJson(list)),
  HttpRouter.route("GET", "/runs/:run/events", follow),
  HttpRouter.route("GET", "/runs/:run/result", asJson(result)),
  HttpRouter.route("GET", "/runs/:run/calls/:call", asJson(call)),
  HttpRouter.route("GET", "/runs/:run/diff", asJson(diff)),
  HttpRouter.route("GET", "/runs/:run/calls/:call/diff", asJson(diff)),
  HttpRouter.route("GET", "/runs/:run/ceilings", asJson(ceilings)),
  HttpRouter.route("POST", "/runs/:run", asJson(act)),
  HttpRouter.route("POST", "/runs/:run/resume", asJson(resume)),
]
