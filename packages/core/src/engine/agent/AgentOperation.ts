/** Turns an agent call into an `Operation`: its identity, its lane and how to run it. */
import * as Effect from "effect/Effect"
import { memoize } from "effect/Function"
import type * as Schema from "effect/Schema"
import type { Backend } from "../../ports/Backend.ts"
import { failed } from "../../run/RunEvent.ts"
import type { AnswerSchema } from "../../workflow/AnswerSchema.ts"
import type { AgentCall } from "../../workflow/Engine.ts"
import { Cap } from "../admission/Cap.ts"
import type { Budget } from "../admission/Ledger.ts"
import type { Group } from "../admission/Limit.ts"
import { Pacer } from "../admission/Pacer.ts"
import { openGate, type SharedLimits } from "../admission/SharedLimits.ts"
import type { Lane } from "../admission/Slots.ts"
import type { Operation } from "../calls/Operation.ts"
import * as Identity from "../replay/Identity.ts"
import * as AgentRun from "./AgentRun.ts"
import * as CallTimeout from "./CallTimeout.ts"
import * as EarlierAnswers from "./EarlierAnswers.ts"
import * as RootSchema from "./RootSchema.ts"
import { SharedOpenings } from "./SharedOpenings.ts"

export interface Options extends Omit<AgentRun.AgentServices, "pacer" | "gateOf" | "earlierAnswers"> {
  readonly digest: Identity.Digest
  readonly shared: { readonly limits: SharedLimits; readonly concurrency: number }
}

/** Takes an agent call and the budgets and groups that it is made under. */
export type ToOperation = (agent: AgentCall, budgets: ReadonlyArray<Budget>, groups: ReadonlyArray<Group>) => Operation

export const make = ({ digest, shared, ...options }: Options): ToOperation => {
  const { settings, backends } = options
  const lanes = new Map<string, Lane>()
  const laneOf = (backend: string): Lane => {
    if (!lanes.has(backend)) lanes.set(backend, { limit: backends.limitOf?.(backend) ?? Infinity })
    return lanes.get(backend)!
  }
  const shapeOf = memoize(({ jsonSchema }: AnswerSchema<unknown>) => ({
    hash: Identity.ofSchema(digest, jsonSchema),
    root: RootSchema.make(jsonSchema),
  }))
  const services: AgentRun.AgentServices = {
    ...options,
    pacer: new Pacer(),
    earlierAnswers: options.watcher && EarlierAnswers.make(options.watcher, options.recorder, digest),
    gateOf: memoize((backend: Backend) => {
      laneOf(backend.name).limit = backend.concurrency ?? settings.concurrency
      return settings.batch ? openGate() : shared.limits.gate(backend, shared.concurrency)
    }),
  }
  const overCap = failed(
    "cap",
    `the run has reached its cap of ${settings.maxAgents} agents. Resume with a higher --max-agents.`,
  )
  const cap = new Cap(settings.maxAgents)
  const openings = new SharedOpenings()

  return (agent, budgets, groups) => {
    const { named, label, phase, prompt } = agent
    const shape = agent.schema && shapeOf(agent.schema)
    // The run's model is a name on the run's backend, and means nothing to another.
    const model = named.model ?? (named.backend ? undefined : (settings.model ?? agent.suggestedModel))
    const setting = `${named.backend}/${model}/${named.effort}`
    const likeness = { model: setting, role: `${setting}/${named.agentType}/${phase}/${shape?.hash}` }
    const takePlace = cap.claim()
    const deadline = CallTimeout.make(agent.timeoutMs, options.now)
    const continues = agent.thread?.sends.findLast(({ isAnswered }) => isAnswered)?.call
    const sharedOpenings = openings.add(`${setting}/${named.agentType}/${shape?.hash}`, prompt, agent.thread)
    const hash = Identity.ofAgent(digest, agent, shape?.hash)
    const planned = {
      hash,
      sharedOpenings,
      agent,
      model,
      root: shape?.root,
      budgets,
      likeness,
      deadline,
      hasTried: false,
    }
    return {
      kind: "agent",
      hash,
      formerHash:
        named.maxTurns === undefined && agent.formerPrompt === undefined
          ? undefined
          : () =>
              Identity.ofAgent(digest, { ...agent, prompt: agent.formerPrompt ?? prompt }, shape?.hash, named.maxTurns),
      label,
      labelled: agent.labelled,
      phase,
      prompt,
      options: { ...named, key: undefined, schema: agent.schema?.jsonSchema, continues } as unknown as Schema.Json,
      lane: cap.isReached ? undefined : laneOf(backends.nameFor?.(named.backend, model) ?? ""),
      groups,
      budgets,
      run: (live) => (takePlace() ? AgentRun.run(services, planned, live) : Effect.succeed(overCap)),
      claimed: ({ result, usage, hasBegun, hasTurns }) => {
        const outcome = result?.outcome
        if (outcome?._tag === "Succeeded") services.ledger.learnCall(likeness, usage)
        // A call keeps the place that an earlier attempt gave it, ahead of any that has yet to start.
        if (outcome ? outcome._tag === "Succeeded" || outcome.failure.reason !== "cap" : hasBegun || hasTurns)
          takePlace()
      },
    }
  }
}
