/** One agent call, run live: reserve, take a worktree, converse, repair, retry. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Random from "effect/Random"
import * as Result from "effect/Result"
import * as Scope from "effect/Scope"
import { type AgentRequest, type Backend, BackendError, type Conversation, type Route } from "../../ports/Backend.ts"
import type { Workspace } from "../../ports/Workspace.ts"
import { type Edits, failed, type Outcome } from "../../run/RunEvent.ts"
import type { AgentCall } from "../../workflow/Engine.ts"
import { describe } from "../../workflow/Errors.ts"
import { type Amount, Budget, type Likeness, Reservation } from "../admission/Ledger.ts"
import type { Pacer } from "../admission/Pacer.ts"
import type { Gate } from "../admission/SharedLimits.ts"
import { Halt, type LiveCall } from "../calls/Operation.ts"
import type { Watcher } from "../replay/Watcher.ts"
import type { Settings } from "../shared/Settings.ts"
import * as AnswerCheck from "./AnswerCheck.ts"
import { untilAnswered } from "./Answering.ts"
import { batchApiFor, batchedTurns, type BatchServices } from "./BatchedTurns.ts"
import * as CallMonitor from "./CallMonitor.ts"
import type { CallTimeout, Overdue } from "./CallTimeout.ts"
import { openingFor, progressOf, type ProgressServices } from "./Continuation.ts"
import type { EarlierAnswers } from "./EarlierAnswers.ts"
import * as EarlierSends from "./EarlierSends.ts"
import * as Progress from "./Progress.ts"
import * as Recovery from "./Recovery.ts"
import type { RootSchema } from "./RootSchema.ts"
import type { CutsOf } from "./SharedOpenings.ts"
import * as TextStream from "./TextStream.ts"
import { whyUnmet } from "./UnmetNeeds.ts"

/** What all the agent calls of an attempt share. */
export interface AgentServices extends CallMonitor.MonitorServices, ProgressServices, BatchServices {
  readonly workspace: Workspace
  readonly pacer: Pacer
  readonly watcher: Watcher | undefined
  readonly earlierAnswers: EarlierAnswers | undefined
  readonly gateOf: (backend: Backend) => Gate
  readonly onText?: ((text: TextStream.AgentText) => void) | undefined
}

/** One call, with what has been worked out about it. */
export interface PlannedCall {
  readonly hash: string
  readonly agent: AgentCall
  /** The call's own, or else the run's, or else the suggested one. */
  readonly model: string | undefined
  readonly root: RootSchema | undefined
  readonly budgets: ReadonlyArray<Budget>
  readonly likeness: Likeness
  readonly sharedOpenings: CutsOf
  readonly deadline: CallTimeout
  /** Whether a try has started in this attempt. */
  hasTried: boolean
}

/** The owner's ceiling suspends the run, and any other fails the call. */
const onSpent = ({ unit, limit, setBy }: Budget): Effect.Effect<Outcome, Halt> => {
  const amount = unit === "usd" ? `$${limit}` : `${limit} output tokens`
  if (setBy === "workflow") return Effect.succeed(failed("budget", `its budget of ${amount} is spent.`))
  if (setBy === "flag")
    return Effect.succeed(failed("budget", `the budget of ${amount} is spent. Resume with a higher --budget.`))
  const reason = `The run has reached its ceiling of ${amount}. Resume with a higher --max-usd.`
  return Effect.fail(new Halt({ status: "suspended", reason }))
}

const HELD_BACK = "agents that are further on, as the ceiling is near"

const atCeiling = (): BackendError => new BackendError({ kind: "ceiling", message: "stopped" })

const withLost = (outcome: Extract<Outcome, { readonly _tag: "Succeeded" }>, lost: ReadonlySet<string>): Outcome =>
  lost.size === 0 ? outcome : { ...outcome, lost: [...lost] }

const isMcp = (tool: string): boolean => tool.startsWith("mcp__")

const requestFor = (
  { named, customTools, toolNames }: AgentCall,
  settings: Settings,
  own: Pick<AgentRequest, "call" | "prompt" | "media" | "sharedOpenings" | "model" | "schema" | "folder" | "send">,
): AgentRequest => ({
  ...own,
  agentType: named.agentType,
  instructions: named.instructions,
  projectInstructions: named.projectInstructions ?? true,
  effort: named.effort ?? settings.effort,
  tools: named.tools,
  ...(customTools && { customTools }),
  ...(toolNames?.some(isMcp) && { neededTools: toolNames.filter(isMcp) }),
  disallowedTools: named.disallowedTools ?? [],
  bashCommandClamp: named.bashCommandClamp,
  readOnly: settings.readOnly || named.readOnly === true,
  maxTurns: named.maxTurns ?? settings.maxTurns,
  key: named.key,
})

/** One conversation on one backend, through as many tries as it takes. It gives nothing if the call moves to another. */
const converse = Effect.fnUntraced(function* (
  services: AgentServices,
  planned: PlannedCall,
  live: LiveCall,
  recover: Recovery.Policy,
  { backend, model }: Route,
) {
  const { settings, backends, recorder, ledger, now, price } = services
  const { agent, root, budgets, likeness, deadline } = planned
  const { call } = live
  const { isolation } = agent.named

  const unmet = whyUnmet(agent, backend)
  if (unmet !== undefined) return failed("invalid", unmet)
  const api = yield* batchApiFor(services, backend.name)
  // An agent that picks its own model is assumed to pick an expensive one.
  const listed = model === undefined ? backends.price("opus") : price(model, backend.reportsCost === true).price
  const oneTurn = (): Amount => ledger.estimate(likeness, agent.prompt.length, listed)
  const reservation = new Reservation(budgets, oneTurn)
  const { stage, usage } = live
  const pace = services.pacer.paceOf({
    call,
    stage,
    budgets,
    usage,
    need: () => ledger.need(likeness, usage(), oneTurn()),
  })
  yield* Effect.addFinalizer(() => ledger.settle(reservation))
  const onWait = (): number => recorder.record({ _tag: "CallWaiting", call, reason: "room in the budget" })
  yield* live.idle(Effect.suspend(() => ledger.admit(reservation, onWait)))
  const progress = planned.hasTried || services.hasTried(call) ? yield* progressOf(services, call) : Progress.none()
  if (progress.changes.length > 0) live.markWrite()
  const past = yield* EarlierSends.pastOf(services, agent)
  const follows = agent.thread && { tenure: past.turns.worktree, edits: agent.thread.edits }
  const tenant = {
    id: call,
    label: agent.label,
    follows,
    earlier: progress.isDeadEnd ? undefined : progress.worktree,
    hasBegun: Progress.hasBegun(progress),
  }
  const checkout = isolation && (yield* services.workspace.checkout(tenant, isolation))
  let isSaved = false
  if (checkout) {
    const record = (edits: Edits | undefined): unknown =>
      edits && recorder.record({ _tag: "EditsShelved", call, edits })
    // However the try ends, this runs after the agent has gone and before its worktree does.
    yield* Effect.addFinalizer(() => (isSaved ? Effect.void : Effect.map(checkout.shelve, record)))
  }
  const lost = new Set<string>()
  const folder = checkout?.folder ?? settings.folder
  const told = { ...agent, prompt: EarlierSends.promptAfter(past, agent.prompt) }
  const own = openingFor(services, { call, agent: told, backend, checkout }, progress)
  const { prompt, media, earlier, restart, begin } = EarlierSends.openingAfter(past, own, { agent, backend, checkout })
  const send = EarlierSends.sendOf(past, agent)
  const sharedOpenings = planned.sharedOpenings(call)
  const request = requestFor(agent, settings, {
    call,
    prompt,
    media: media?.length ? media : undefined,
    sharedOpenings,
    model,
    schema: root?.jsonSchema,
    folder,
    send,
  })

  const { throttle, admit } = services.gateOf(backend)
  const endTurn = (): void => {
    const turn = reservation.endTurn()
    if (turn) ledger.learnTurn(likeness, turn)
  }
  const renew: Effect.Effect<void, BackendError> = Effect.suspend(() => {
    endTurn()
    const hasRoom = Effect.mapError(
      Effect.suspend(() => ledger.renew(reservation)),
      atCeiling,
    )
    const wait = pace.wait()
    return wait ? Effect.andThen(waitFor(HELD_BACK, wait), hasRoom) : hasRoom
  })
  const words = TextStream.make((text) => services.onText?.({ call, label: agent.label, text }))
  // A worktree that starts from a commit has nothing to do with the project's files as they are.
  const watcher = isolation?.from === undefined ? services.watcher : undefined
  const watched = (watcher && backend.announcesReads) || undefined
  const inCopy = backend.worksInCopy
  const isHidden = !backend.announcesWrites && !request.readOnly
  const [isolated, isLate, goesOn] = [checkout !== undefined, inCopy === true, own.earlier.length > 0]
  const watch = watcher && (yield* watcher.watch({ call, folder, isolated, isHidden, isLate, goesOn }))
  const { monitor, waitFor, stalled } = CallMonitor.make(services, {
    watch,
    announcesWrites: backend.announcesWrites,
    words,
    live,
    folder,
    reservation,
    throttle,
    deadline,
    pace,
    earlier,
    restart,
    beforeTurn: renew,
    willWrite: checkout?.willWrite,
    lostEdit: (why) => lost.add(why),
  })
  const batched = batchedTurns(services, {
    call,
    backend: backend.name,
    api,
    folder: checkout?.tenure?.root,
    budgets,
    reservation,
    price: listed,
    oneTurn,
    waitFor,
  })
  const sent = own.earlier.flatMap((entry) => (entry._tag === "Correction" && !entry.isNotice ? [entry.text] : []))
  const check = agent.schema && root ? AnswerCheck.ofSchema(agent.schema, root, sent) : AnswerCheck.ofText(sent)
  const stallMs = agent.stallMs ?? settings.stallMs
  const blind = isHidden || undefined
  const agentScope = Scope.forkUnsafe(yield* Effect.scope)
  let conversation: Conversation | undefined
  const opened = Effect.suspend(() => {
    if (conversation) return Effect.succeed(conversation)
    const open = Scope.provide(backend.open(request, batched ? { ...monitor, batched } : monitor), agentScope)
    return Effect.map(open, (it) => (conversation = it))
  })
  const answering = { call, hasSchema: agent.schema !== undefined, check, monitor, words, throttle }
  const answered = Effect.flatMap(opened, (it) => untilAnswered(services, answering, it))

  const beginTry = Effect.suspend(() => {
    const worktree = checkout?.tenure
    recorder.record({ _tag: "TryStarted", call, backend: backend.name, model, blind, watched, inCopy, worktree })
    planned.hasTried = true
    begin()
    return blind ? recorder.stored : Effect.void
  })
  const endTry = (exit: Exit.Exit<unknown, BackendError | Recovery.Stall | Overdue>): void => {
    // Learns what the call cost now, before the agents that waited for it are admitted by that estimate.
    if (Exit.isSuccess(exit)) {
      endTurn()
      return ledger.learnCall(likeness, usage())
    }
    const error = Result.getOrUndefined(Exit.findError(exit))
    if (error?.kind === "busy") throttle.narrow(now(), error.retryAfterMs)
    // An agent that was cut short may have made a write that it never reported.
    if (blind && (error?.kind === "ceiling" || error?.kind === "timeout" || Exit.hasInterrupts(exit))) live.markWrite()
  }
  const raced = Effect.raceAllFirst([answered, stalled(stallMs), ...(deadline.passed ? [deadline.passed] : [])])
  const oneTry = renew.pipe(
    Effect.andThen(beginTry),
    Effect.andThen(Effect.onExit(raced, (exit) => Effect.sync(() => endTry(exit)))),
    (attempt) => admit(pace.during(attempt), live.idle),
    Effect.result,
  )

  while (true) {
    const tried = yield* oneTry
    if (Result.isSuccess(tried)) {
      if (tried.success._tag === "Failed") return tried.success
      const isDropped = isolation?.edits === "drop"
      // The next send still wants the files, which shelving keeps.
      isSaved = isDropped && !agent.thread
      if (isDropped) return tried.success
      if (!checkout) return withLost(tried.success, lost)
      // Nothing may still be writing when the edits are saved.
      yield* Scope.close(agentScope, Exit.void)
      const saved = yield* Effect.uninterruptible(checkout.save)
      isSaved = true
      if (saved.edits) live.markWrite()
      const edits = EarlierSends.editsAfter(agent.thread?.edits, saved.edits)
      return withLost({ ...tried.success, edits }, new Set([...lost, ...saved.lost]))
    }
    const error = tried.failure
    const spent = error.kind === "ceiling" && budgets.find((budget) => budget.isSpent)
    if (spent) return yield* onSpent(spent)
    const at = now()
    const remedy = recover(error, {
      call,
      backend: backend.name,
      lastSuccessAt: throttle.lastSuccessAt,
      now: at,
      jitter: yield* Random.next,
    })
    if (remedy._tag === "Failed") return remedy
    recorder.record({ _tag: "TryFailed", call, message: error.message })
    if (error.kind === "quota" && backends.fallBack?.(backend.name)) return undefined
    if (remedy._tag === "Halt") return yield* remedy
    if (remedy.waitMs === 0) continue
    const reason = error.kind === "quota" ? "the quota to reset" : `${backend.name}, which is busy`
    recorder.record({ _tag: "CallWaiting", call, reason, until: at + remedy.waitMs })
    yield* live.idle(Effect.sleep(remedy.waitMs))
  }
}, Effect.scoped)

/** Takes an earlier answer that still holds, or else has a conversation. A send is never taken: it needs its turns. */
const answer = Effect.fnUntraced(function* (
  services: AgentServices,
  planned: PlannedCall,
  live: LiveCall,
  recover: Recovery.Policy,
) {
  const { backends, settings, earlierAnswers } = services
  const { named, thread, customTools } = planned.agent
  const route = yield* backends.route(named.backend, planned.model)
  // An earlier answer can be taken only if the model is known, and a worker may choose its own.
  const isKnown = route.backend.announcesReads && !(route.backend.worksInCopy && route.model === undefined)
  // A call with custom tools takes no earlier answer, as those tools might now give something else.
  if (!earlierAnswers || !isKnown || customTools || thread || named.isolation?.from !== undefined)
    return yield* converse(services, planned, live, recover, route)
  const settled = [route.backend.name, route.model, named.effort ?? settings.effort, settings.readOnly]
  const key = yield* earlierAnswers.keyOf(planned.hash, settled)
  const taken = planned.hasTried ? undefined : yield* earlierAnswers.take(live, key)
  if (taken) return taken
  const outcome = yield* converse(services, planned, live, recover, route)
  if (outcome) earlierAnswers.offer(live.call, key, outcome)
  return outcome
})

/** Runs a call to its outcome, or fails with a reason to halt the whole attempt. */
export const run = Effect.fnUntraced(
  function* (services: AgentServices, planned: PlannedCall, live: LiveCall) {
    const recover = Recovery.make(services.settings)
    while (true) {
      const outcome = yield* answer(services, planned, live, recover)
      if (outcome) return outcome
    }
  },
  Effect.catch((error) => {
    if (error instanceof Budget) return onSpent(error)
    if (error._tag === "Halt") return Effect.fail(error)
    return Effect.succeed(failed(error._tag === "BackendError" ? "rejected" : "invalid", error.message))
  }),
  // A bug in one backend or tool must not cost the work of every other call in flight.
  Effect.catchDefect((defect) => Effect.succeed(failed("crashed", describe(defect)))),
)
