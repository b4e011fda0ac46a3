/** JSON-RPC with a CLI over its standard input and output. One process may hold many conversations. */
import type { BackendError } from "@convoke/core/engine"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { Framing } from "../../process/Framing.ts"
import { spawnJsonLines } from "../../process/JsonLines.ts"
import type { WatchedProcess } from "../../process/SharedProcess.ts"
import { failure } from "../kit/Failures.ts"
import { Count, maybe, Text } from "../kit/LenientFields.ts"
import { exited, notStarted } from "./CliFailures.ts"
import type { Agent, CliLaunch, Reaction } from "./Driver.ts"

const Fault = Schema.Struct({ code: Count, message: Text, data: Schema.optional(Schema.Unknown) })
/** The CLI's answer to a request that it could not serve. */
export type Fault = typeof Fault.Type

const Message = Schema.Struct({
  id: maybe(Schema.Union([Schema.String, Schema.Finite])),
  method: Text,
  params: Schema.optional(Schema.Unknown),
  result: Schema.optional(Schema.Unknown),
  error: maybe(Fault),
})
type Message = typeof Message.Type

/** A notification or a request from the CLI. */
export interface Incoming {
  readonly method: string
  readonly params: unknown
  readonly respond: (result: unknown) => Effect.Effect<void>
}

export interface Rpc extends WatchedProcess<BackendError> {
  /** Sends a request and waits for its result, which must fit `result`. */
  readonly ask: <A>(method: string, params: unknown, result: Schema.Decoder<A>) => Effect.Effect<A, BackendError>
  /** The same, for a request whose result is not needed. */
  readonly tell: (method: string, params: unknown) => Effect.Effect<unknown, BackendError>
  readonly notify: (method: string, params?: unknown) => Effect.Effect<void>
  /** Until the scope closes, posts to an agent the messages about one conversation, and the CLI's death. */
  readonly listen: (
    id: string,
    agent: Agent,
    handle: (incoming: Incoming) => Reaction,
  ) => Effect.Effect<void, never, Scope.Scope>
}

/** What differs between CLIs. */
export interface RpcOptions {
  readonly framing?: Framing
  /** By default, a fault fails the call. */
  readonly classify?: (fault: Fault) => BackendError
}

const NOT_SERVED = { code: -32601, message: "No one is here to answer." }
const FAREWELL_MS = 2000

/** Runs a last request when the scope closes. A CLI that is dead or slow holds nothing up. */
export const onClose = (request: Effect.Effect<unknown, BackendError>): Effect.Effect<void, never, Scope.Scope> =>
  Effect.addFinalizer(() => Effect.ignore(Effect.timeout(request, FAREWELL_MS)))

/** Until the scope closes, has a CLI's death fail an agent's turn, after the events that came before it. */
export const postDeath = (
  { died }: WatchedProcess<BackendError>,
  agent: Agent,
): Effect.Effect<unknown, never, Scope.Scope> =>
  Effect.forkScoped(Effect.catch(Deferred.await(died), (error) => Effect.sync(() => agent.post(Effect.fail(error)))))

/** Starts a CLI. Closing the scope ends it. */
export const startRpc = Effect.fnUntraced(function* (
  launch: CliLaunch,
  { framing, classify }: RpcOptions = {},
): Effect.fn.Return<Rpc, BackendError, Scope.Scope> {
  const { title } = launch
  const cli = yield* Effect.mapError(spawnJsonLines(launch, Message, framing), notStarted)
  const died = Deferred.makeUnsafe<never, BackendError>()
  const pending = new Map<unknown, Deferred.Deferred<Message>>()
  const listeners = new Map<unknown, (message: Message, method: string) => void>()
  const send = (message: object): Effect.Effect<void> => cli.send({ jsonrpc: "2.0", ...message })
  const refuse = ({ id }: Message): Effect.Effect<void> =>
    Predicate.isNullish(id) ? Effect.void : send({ id, error: NOT_SERVED })
  let asked = 0

  const dispatch = (message: Message): Effect.Effect<unknown> => {
    const { id, method, params } = message
    if (!method) return pending.has(id) ? Deferred.succeed(pending.get(id)!, message) : Effect.void
    const listener = Predicate.isObject(params) && listeners.get(params.threadId ?? params.sessionId)
    return listener ? Effect.sync(() => listener(message, method)) : refuse(message)
  }
  yield* Effect.addFinalizer(() => Deferred.fail(died, failure("crashed", `${title} was closed.`)))
  yield* Effect.forever(Effect.flatMap(cli.receive, dispatch)).pipe(
    Effect.catch((end) => Deferred.fail(died, exited(title, end))),
    Effect.forkScoped,
  )

  const tell = Effect.fnUntraced(function* (method: string, params: unknown) {
    const id = ++asked
    const answered = Deferred.makeUnsafe<Message>()
    pending.set(id, answered)
    const { result, error } = yield* send({ id, method, params }).pipe(
      Effect.andThen(Effect.raceFirst(Deferred.await(answered), Deferred.await(died))),
      Effect.ensuring(Effect.sync(() => pending.delete(id))),
    )
    if (!error) return result
    return yield* classify?.(error) ?? failure("rejected", `${title} refused ${method}: ${error.message}`)
  })

  const rpc: Rpc = {
    died,
    tell,
    ask: (method, params, result) =>
      Effect.flatMap(tell(method, params), (given) =>
        Effect.mapError(Schema.decodeUnknownEffect(result)(given), () =>
          failure("rejected", `${title} answered ${method} in an unknown form. Use a version that Convoke supports.`),
        ),
      ),
    notify: (method, params) => send({ method, params }),
    listen: Effect.fnUntraced(function* (id, agent, handle) {
      listeners.set(id, (message, method) => {
        let unanswered = refuse(message)
        const respond = (result: unknown): Effect.Effect<void> => {
          unanswered = Effect.void
          return send({ id: message.id, result })
        }
        // The CLI would wait for ever on a request that we do not know.
        const reaction = Effect.suspend(() => handle({ method, params: message.params, respond }))
        agent.post(Effect.tap(reaction, () => unanswered))
      })
      yield* Effect.addFinalizer(() => Effect.sync(() => listeners.delete(id)))
      yield* postDeath(rpc, agent)
    }),
  }
  return rpc
})
