/** `convoke watch`: keys and the journal change one model, and a loop draws it whenever it has changed. */
import type { JournalError } from "@convoke/core/engine"
import { Runs } from "@convoke/runtime"
import { type Place, reject } from "@convoke/runtime/host"
import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as FiberHandle from "effect/FiberHandle"
import * as FiberSet from "effect/FiberSet"
import * as Latch from "effect/Latch"
import * as Stream from "effect/Stream"
import { commandFor } from "../terminal/Invocation.ts"
import { runsLayer } from "../terminal/Layers.ts"
import { perform } from "../tui/Actions.ts"
import { frame } from "../tui/Frame.ts"
import { type Key, press } from "../tui/Keys.ts"
import * as Model from "../tui/Model.ts"
import { takeOver } from "../tui/Screen.ts"
import { TICK_MS } from "../tui/Tables.ts"

const MAX_RUNS = 200
const LIST_EVERY_MS = 500
/** Listing reads every unfinished run again, so a slow listing rests this many times as long as it took. */
const LIST_REST = 10

type Feed = Effect.Effect<void, JournalError, Runs>

const feedList = (model: Model.Model, changed: () => void): Feed =>
  Effect.gen(function* () {
    const [took, found] = yield* Effect.timed((yield* Runs).list({ limit: MAX_RUNS }))
    model.runs = found
    changed()
    yield* Effect.sleep(LIST_EVERY_MS + LIST_REST * Duration.toMillis(took))
  }).pipe(Effect.forever)

const feedRun = (model: Model.Model, run: Model.OpenRun, changed: () => void): Feed =>
  Effect.gen(function* () {
    const runs = yield* Runs
    yield* runs.attend(run.id)
    yield* Stream.runForEachArray(
      runs.follow(run.id, { acrossResumes: true, outline: true }),
      Effect.fnUntraced(function* (events) {
        Model.receive(model, run, events)
        changed()
        if (run.state.status === "running") return
        run.edits = yield* runs.report(run)
        changed()
      }),
    )
  }).pipe(Effect.scoped)

/** Prompts and answers are read only for the call in sight. */
const readDetail = Effect.fnUntraced(function* (model: Model.Model): Effect.fn.Return<void, JournalError, Runs> {
  const [page, run] = [Model.current(model), model.run]
  if (run === undefined || !("call" in page)) return
  const detail = run.detail?.call === page.call ? run.detail : { call: page.call, events: [], isStale: true }
  run.detail = detail
  if (!detail.isStale) return
  detail.isStale = false
  const events = yield* (yield* Runs).eventsOfCall(run.id, page.call)
  for (const event of events.slice(detail.events.length)) detail.events.push(event)
})

const show = Effect.fnUntraced(function* (model: Model.Model) {
  const [isChanged, quit] = [Latch.makeUnsafe(true), Deferred.makeUnsafe<void>()]
  const changed = (): void => void isChanged.openUnsafe()
  const onEnd = (): void => void Deferred.doneUnsafe(quit, Effect.void)
  const [feed, actions] = [yield* FiberHandle.make<void, JournalError>(), yield* FiberSet.make()]
  const fork = yield* FiberSet.runtime(actions)<Runs | Place>()

  const act = (action: Model.Action): Effect.Effect<void, never, Runs | Place> =>
    Effect.match(perform(model, action), {
      onSuccess: (text) => void (model.notice = { text, isError: false }),
      onFailure: ({ message }) => void (model.notice = { text: message, isError: true }),
    }).pipe(Effect.map(changed))
  const onKey = (key: Key): void => {
    const result = press(model, key)
    if (result === "quit") onEnd()
    else if (result) {
      model.notice = { text: "Waiting for the run…", isError: false }
      fork(act(result))
    }
    changed()
  }
  const draw = yield* takeOver({ onKey, onResize: changed, onEnd })

  let fed: Model.OpenRun | undefined | null = null
  const redraw = Effect.gen(function* () {
    yield* Effect.timeoutOption(isChanged.await, (model.run?.state.endedAt ?? 0) > 0 ? Infinity : TICK_MS)
    isChanged.closeUnsafe()
    if (fed !== model.run) {
      fed = model.run
      yield* FiberHandle.run(feed, fed ? feedRun(model, fed, changed) : feedList(model, changed))
    }
    yield* readDetail(model)
    draw((size) => frame(model, size, Date.now()))
  })
  // Reading a long run takes a moment, which should not pass on an empty screen.
  draw((size) => frame(model, size, Date.now()))
  yield* Effect.raceAllFirst([
    Deferred.await(quit),
    Effect.forever(redraw),
    FiberHandle.join(feed),
    Effect.orDie(FiberSet.join(actions)),
  ])
  // What was asked for just before `q` still happens.
  yield* Effect.timeoutOption(FiberSet.awaitEmpty(actions), "2 seconds")
}, Effect.scoped)

export const handler = Effect.fnUntraced(function* ({ run }: { readonly run: string | undefined }) {
  const id = run === undefined ? undefined : (yield* (yield* Runs).find(run)).id
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === "dumb") {
    const instead = commandFor("show", id ?? "last", "--events")
    return yield* reject(`watch needs a terminal. To follow a run without one: ${instead}`)
  }
  yield* show(Model.make(id))
}, Effect.provide(runsLayer))
