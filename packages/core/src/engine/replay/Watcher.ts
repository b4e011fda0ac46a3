/** Records what live calls see of the files, and when they act on them. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type * as Scope from "effect/Scope"
import type { ToolUse } from "../../ports/Backend.ts"
import type { Looks, Use } from "../../ports/Looks.ts"
import type { Look } from "../../run/Look.ts"
import type { Evidence } from "./Evidence.ts"
import type { Recorder } from "./Recorder.ts"
import * as Surveyor from "./Surveyor.ts"

/** Where an agent works, and what its backend tells of that. */
interface Watched {
  readonly call: number
  readonly folder: string
  readonly isolated: boolean
  /** Its backend hides its tools, so all of its work is one opaque act. */
  readonly isHidden: boolean
  /** It works on a copy of the files, and its uses are reported once they have happened. */
  readonly isLate: boolean
  readonly goesOn: boolean
}

/** The tool uses of one agent. */
export interface CallWatch {
  /** Run before the use begins. */
  readonly started: (use: ToolUse) => Effect.Effect<void>
  readonly ended: (id: string) => void
}

export interface Watcher extends Surveyor.Surveyor {
  readonly looks: Looks
  readonly evidence: Evidence
  /** Starts work that ends with the attempt. */
  readonly fork: Surveyor.Fork
  /** Closing the scope ends any use that is still open, and waits until all are recorded. */
  readonly watch: (agent: Watched) => Effect.Effect<CallWatch, never, Scope.Scope>
  /** Runs a step, which makes these uses. */
  readonly during: <A>(call: number, uses: () => ReadonlyArray<Use>, work: Effect.Effect<A>) => Effect.Effect<A>
}

/** Ends a use. One that was cut short does not wait for its look. */
type End = (isCut: boolean) => Effect.Effect<void>

const NOTHING_TO_END: End = () => Effect.void

/** A look at the whole project, which matches nothing. It is recorded where some looks may have been missed. */
const ANYTHING: Look = { kind: "step", paths: ["."], print: null }

const inDoubt = (look: Look): Look => ({ ...look, print: null, parts: undefined })

const isSlow = ({ kind, print }: Look): boolean => kind !== "step" && print === null

const beside = <A>(work: Effect.Effect<A>, other: Effect.Effect<void>): Effect.Effect<A> =>
  Effect.zipWith(work, other, (result) => result, { concurrent: true })

const covers = ({ paths }: Look, file: string): boolean =>
  paths.some((path) => path === "." || path === file || file.startsWith(`${path}/`))

export const make = (looks: Looks, evidence: Evidence, recorder: Recorder, fork: Surveyor.Fork): Watcher => {
  const surveyor = Surveyor.make(looks, evidence, recorder, fork)
  let hasLooked = false
  const looksOf = (call: number): ReadonlyArray<Look> => evidence.sights.get(call)?.looks ?? []

  /** A change that a call has seen must be on record, or to undo it would look like no change at all. */
  const catchUp = (look: Look, folder?: string): Effect.Effect<void> => {
    if (!looks.isAhead?.(look, folder)) return Effect.void
    return look.kind === "file" ? surveyor.surveyOf(look.paths.slice(0, 1)) : surveyor.survey
  }

  /** A slow look is taken beside its use. Its print is kept only if the files cannot have changed between the two. */
  const beginLook = (call: number, given: Look, folder?: string, use?: string): End => {
    const index = looksOf(call).length
    recorder.record({ _tag: "Looked", call, index, look: given, use })
    if (given.kind === "step") return NOTHING_TO_END
    hasLooked = true
    const hasOverlapped = surveyor.overlap()
    const taking = isSlow(given) ? fork(beside(looks.take(given, folder), catchUp(given, folder))) : undefined
    const finish = Effect.gen(function* () {
      const first = taking ? yield* Fiber.join(taking) : given
      const isSteady = (taking && !hasOverlapped()) || (yield* looks.take(given, folder)).print === first.print
      const look = isSteady ? first : inDoubt(given)
      // The agent may have started over meanwhile.
      if (look !== given && looksOf(call)[index] === given) recorder.record({ _tag: "Looked", call, index, look })
    })
    const giveUp = taking ? Fiber.interrupt(taking) : Effect.void
    return (isCut) => (isCut ? giveUp : Effect.onInterrupt(finish, () => giveUp))
  }

  const begin = (call: number, use: Use, agent?: Watched, tool?: ToolUse): Effect.Effect<End> => {
    const isInCopy = tool?.inCopy !== undefined
    if (use._tag === "Look")
      return Effect.map(isSlow(use.look) ? Effect.void : catchUp(use.look, agent?.folder), () =>
        beginLook(call, use.look, agent?.folder, tool?.id),
      )
    if (use._tag === "Act" && !agent?.isolated && !isInCopy)
      return Effect.map(
        surveyor.begin({ call, paths: use.paths }, use.opaque),
        ({ end }) =>
          () =>
            end,
      )
    if (use._tag === "Act") {
      const opaque = agent?.isolated ? undefined : use.opaque
      recorder.record({ _tag: "Acted", call, paths: use.paths, opaque, isolated: true })
    }
    if (use._tag === "Elsewhere" && !evidence.sights.get(call)?.sawMore) recorder.record({ _tag: "SawMore", call })
    return Effect.succeed(NOTHING_TO_END)
  }

  /** The agent's copy lacks the changes made since it was taken, while its looks are taken of the real files. */
  const watchCopy = Effect.fnUntraced(function* ({ call, goesOn }: Watched) {
    yield* surveyor.survey
    const [since, first] = [evidence.changes.length, looksOf(call).length]
    if (goesOn) recorder.record({ _tag: "Looked", call, index: first, look: ANYTHING })
    const doubtMissed = (): void => {
      const missed = evidence.changes.slice(since).filter(({ by }) => !by?.includes(call))
      looksOf(call).forEach((look, index) => {
        if (index >= first && missed.some(({ path }) => covers(look, path)))
          recorder.record({ _tag: "Looked", call, index, look: inDoubt(look) })
      })
    }
    yield* Effect.addFinalizer(() => Effect.map(surveyor.survey, doubtMissed))
  })

  const watch: Watcher["watch"] = Effect.fnUntraced(function* (agent) {
    const { call, folder } = agent
    if (agent.isLate) yield* watchCopy(agent)
    if (agent.isHidden)
      yield* Effect.acquireRelease(begin(call, { _tag: "Act", opaque: true }, agent), (end) => end(true))
    const open = new Map<string, End>()
    const looking = new Set<Fiber.Fiber<void>>()
    let [last, isCut]: [Fiber.Fiber<void> | undefined, boolean] = [undefined, false]
    /** One at a time, or a write could change what an earlier look is still being taken of. */
    const inTurn = (work: Effect.Effect<void>): Fiber.Fiber<void> =>
      (last = fork(last ? Effect.andThen(Fiber.await(last), work) : work))
    const end = (id: string): Effect.Effect<void> =>
      Effect.suspend(() => {
        const ending = open.get(id) ?? NOTHING_TO_END
        if (!open.delete(id) || ending === NOTHING_TO_END) return Effect.void
        const fiber = fork(ending(isCut))
        looking.add(fiber)
        return Effect.map(Fiber.await(fiber), () => void looking.delete(fiber))
      })
    const endAll = Effect.suspend(() => Effect.forEach([...open.keys()], end, { discard: true }))
    yield* Effect.addFinalizer((exit) => {
      isCut = Exit.hasInterrupts(exit)
      // An act that this leaves unsurveyed is over all the same, and the next survey sees to it.
      if (isCut) for (const fiber of looking) fiber.interruptUnsafe()
      return last ? Fiber.await(inTurn(endAll)) : Effect.void
    })
    const start = Effect.fnUntraced(function* (use: ToolUse) {
      yield* end(use.id)
      yield* surveyor.ready
      open.set(use.id, yield* begin(call, looks.ofTool({ ...use, ...use.inCopy }, folder), agent, use))
    })
    return {
      started: (use) => Effect.suspend(() => Fiber.join(inTurn(start(use)))),
      ended: (id) => void inTurn(end(id)),
    }
  })

  const during: Watcher["during"] = (call, usesOf, work) =>
    Effect.gen(function* () {
      yield* surveyor.ready
      const uses = usesOf()
      for (const use of uses)
        yield* Effect.acquireRelease(begin(call, use), (end, exit) => end(Exit.hasInterrupts(exit)))
      if (uses.some(({ _tag }) => _tag === "Act")) yield* recorder.stored
      return yield* work
    }).pipe(Effect.scoped)

  // A worktree may have been made with an outside change that is undone before the next attempt.
  const close = Effect.andThen(surveyor.close, () => (hasLooked ? surveyor.survey : Effect.void))

  return { ...surveyor, close, fork, looks, evidence, watch, during }
}
