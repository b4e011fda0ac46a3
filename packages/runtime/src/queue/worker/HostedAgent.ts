/** Runs the agent of one job on the worker's own backend, and turns all that it does into messages. */
import {
  type BackendError,
  type Monitor,
  relocated,
  type ToolRequest,
  Usage,
  type WorkspaceError,
} from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"
import { failure } from "../../backends/kit/Failures.ts"
import { mediaOnRestart } from "../../backends/kit/StoredReplies.ts"
import type { MessageOf, QueueJob } from "../wire/QueueProtocol.ts"
import type { AgentFolder, HostedAttempt } from "./HostedAttempt.ts"
import type { Outbox } from "./Outbox.ts"

/** An agent's way to its owner. */
export interface OwnerLink {
  readonly outbox: Outbox
  readonly alive: () => void
  /** `canMove` says that another worker could go on from here, and lose nothing. */
  readonly beforeTurn: (canMove: boolean) => Monitor["beforeTurn"]
  readonly restart: Effect.Effect<string, BackendError>
}

/** Runs the agent until it answers or fails. */
export type Round = (
  correction: string | undefined,
) => Effect.Effect<Pick<MessageOf<"RoundEnded">, "outcome" | "lost">, WorkspaceError>

const reporter = (
  { outbox, alive, beforeTurn, restart }: OwnerLink,
  job: QueueJob,
  agentFolder: AgentFolder,
): Monitor => {
  const { send } = outbox
  const moved = <A>(json: A): A => job.roots.reduce((it, root) => relocated(it, root, agentFolder.root), json)
  const waiting: Monitor["waiting"] = (reason, ms, throttled) => send({ _tag: "Waiting", reason, ms, throttled })
  const writing = new Set<string>()
  /** What the latest reply asked for. A backend that stores a session in place of replies has none. */
  let requests: ReadonlyArray<ToolRequest> | undefined
  let isStranded = false
  const checkpoint = Effect.tap(agentFolder.checkpoint, (edited) =>
    Effect.sync(() => (isStranded = edited ? edited.work === undefined : isStranded)),
  )
  return {
    alive,
    waiting,
    willWrite: agentFolder.willWrite,
    // Waits for the last checkpoint, which finds out whether the files can leave this worker.
    beforeTurn: Effect.flatMap(
      outbox.inTurn(Effect.void, () => undefined),
      () => beforeTurn(requests !== undefined && !isStranded),
    ),
    turns: {
      // A backend's own state may name where it was made, as a CLI's session does.
      earlier: job.earlier.map((entry) => (entry._tag === "State" ? entry : moved(entry))),
      restart: Effect.map(restart, moved),
      keep: (entry) =>
        Effect.sync(() => {
          if (entry._tag === "Reply") requests = entry.requests
          // A vendor's part may hold `undefined`, which the protocol's JSON may not.
          send({ _tag: "Kept", entry: JSON.parse(JSON.stringify(entry)) })
        }),
    },
    queued: (reason) => reason && waiting(reason, 0, false),
    // The engine journals no empty report, and a resume counts on each one here having its event.
    used: (model, tokens, usd) =>
      Effect.sync(() =>
        Usage.totalInput(tokens) + tokens.output > 0 || usd ? send({ _tag: "Used", model, tokens, usd }) : undefined,
      ),
    said: (text) => send({ _tag: "Said", text }),
    warn: (text) => send({ _tag: "Warned", text }),
    toolStarted: (use) =>
      Effect.suspend(() => {
        const request = requests?.findIndex(({ input }) => input === use.input) ?? -1
        send({ _tag: "ToolStarted", ...use, ...(request >= 0 && { input: null, request }) })
        if (!use.writes) return Effect.void
        agentFolder.isTouched = true
        writing.add(use.id)
        // No write begins that the next worker would not hear of.
        return outbox.posted
      }),
    toolEnded: (id, output, failed, ending) => {
      // No result is stored without the edits that it speaks of.
      if (writing.delete(id)) outbox.sendLater(checkpoint)
      send({ _tag: "ToolEnded", id, output, failed, ...ending })
    },
    // Whoever watches the run cannot widen this worker's allowlist.
    mayUse: () => Effect.succeed(false),
    denied: (denial) => send({ _tag: "Denied", ...denial }),
    rest: (reason, ms, throttled = false) => Effect.suspend(() => (waiting(reason, ms, throttled), Effect.sleep(ms))),
  }
}

/** Starts the job's agent in a folder of its own. Closing the scope stops it, and sends its edits as they stand. */
export const startAgent = Effect.fnUntraced(function* (
  hosted: HostedAttempt,
  job: QueueJob,
  line: OwnerLink,
): Effect.fn.Return<Round, BackendError | WorkspaceError, Scope.Scope> {
  const { outbox } = line
  const { backend, model } = yield* hosted.route(job.request.model)
  const media = mediaOnRestart(job.request, job.earlier)
  if (media.length > 0 && !backend.takesMedia)
    return yield* failure("rejected", `The worker's ${backend.name} takes no image or PDF in a prompt.`)
  const agentFolder = yield* hosted.agentFolder(job.files)
  agentFolder.isTouched = !backend.announcesWrites && !job.request.readOnly
  outbox.send({ _tag: "Settled", root: agentFolder.root })
  const save = Effect.suspend(() =>
    agentFolder.isTouched
      ? outbox.inTurn(agentFolder.save, ({ edited }) => edited)
      : Effect.succeed({ edited: undefined, lost: [] }),
  )
  let isSaved = true
  // This runs after the agent has gone, and before its folder does.
  yield* Effect.addFinalizer(() => (isSaved ? Effect.void : Effect.ignore(save)))

  const monitor = reporter(line, job, agentFolder)
  const startsOver = job.earlier.length > 0 && !backend.continues
  const prompt = startsOver ? yield* monitor.turns!.restart : job.request.prompt
  const conversation = yield* backend.open(
    { ...job.request, prompt, model, folder: agentFolder.folder, ...(startsOver && { media }) },
    startsOver ? { ...monitor, turns: { ...monitor.turns!, earlier: [] } } : monitor,
  )
  return Effect.fnUntraced(function* (correction) {
    isSaved = false
    const outcome = Result.merge(yield* Effect.result(conversation.next(correction)))
    // Edits stay after a failure, as those of a local agent do.
    const { lost } = yield* save
    isSaved = true
    return { outcome, lost }
  })
})
