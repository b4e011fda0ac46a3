/** Makes a node's agent calls, and puts their answers together. */
import {
  agent,
  type AgentError,
  type AgentOptions,
  type Effort,
  Engine,
  type Isolated,
  isolatedAgent,
} from "@convoke/core"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import type { CommandKey } from "../../../backends/command/CommandBackend.ts"
import { siteOf } from "../model/Faults.ts"
import type { AgentNode, Provider } from "../model/TaskModel.ts"
import type { CallFacts } from "./Mock.ts"
import { reportBlock } from "./NodeFindings.ts"
import { NodeFailed, type NodeResult, type NodeRun } from "./NodeRun.ts"

/** Which of a node's calls to a provider this is. A review that opens a loop is round 0. */
export interface NodeRound {
  readonly audit?: number | undefined
  readonly round: number
}

/** How one call ended. */
export interface Answer {
  readonly provider: Provider
  readonly label: string
  readonly result: Result.Result<string, AgentError>
  /** Where its worktree stood afterwards. */
  readonly commit?: string | undefined
}

const FINDINGS_MARKS = /<!--\s*(\/?)findings\s*-->/g

const labelOf = ({ id, node }: NodeRun<AgentNode>, provider: Provider, { audit, round }: NodeRound): string => {
  const { name, role, index } = provider
  if (node.providers.length === 1) return node.depth === 1 ? id : `${id}#${round}`
  const isRepeated = node.providers.some((other) => other !== provider && other.name === name && other.role === role)
  const who = `${id}/${name}${isRepeated ? `.${index + 1}` : ""}`
  if (node.mode === "parallel") return who
  return `${who}/${role === "reviewer" ? "review" : "answer"}#${node.audits > 1 ? `${audit}.` : ""}${round}`
}

/** Where a call goes, and what besides its prompt shapes its answer. */
const routeOf = (run: NodeRun<AgentNode>, provider: Provider, { audit, round }: NodeRound): AgentOptions => {
  const { name, role, index, model } = provider
  const reasoning = provider.reasoning?.text
  const { agents, mock } = run.config
  const alias = agents?.get(name)
  if (alias === undefined) {
    const backend = run.backendNames.includes(name) ? name : undefined
    return { backend, model, effort: reasoning?.toLowerCase() as Effort | undefined, key: name }
  }
  if (mock === undefined) {
    const key: CommandKey = [alias.invocation, { reasoning: reasoning ?? null }]
    return { backend: name, model, key: key as unknown as Schema.Json, stallMs: Infinity }
  }
  const facts: CallFacts = {
    node_id: run.id,
    task_id: `${name}_${role}_${index}`,
    provider: name,
    role,
    audit_round_num: audit ?? null,
    round_num: round,
    findings: run.node.findings,
  }
  return { backend: name, key: [mock, facts] }
}

/** Calls one provider. */
export const ask = (
  run: NodeRun<AgentNode>,
  provider: Provider,
  text: string,
  turn: NodeRound,
): Effect.Effect<Answer, never, Engine> => {
  const label = labelOf(run, provider, turn)
  const { worktree, heads } = run
  const options = { ...routeOf(run, provider, turn), label, site: () => siteOf(provider.at) }
  // A simulated answer quotes only a part of its prompt, which could end inside a secret.
  const prompt = run.dryRun ? run.mask(text) : text
  const answered = Effect.suspend(() =>
    worktree
      ? isolatedAgent(prompt, { ...options, isolation: heads.isolationOf(worktree, provider.role) })
      : Effect.map(agent(prompt, options), (answer): Isolated<string> => ({ answer, edits: undefined })),
  )
  return Effect.match(answered, {
    onSuccess: ({ answer, edits }) => {
      const commit = worktree && heads.advance(worktree, edits?.commit)
      return { provider, label, result: Result.succeed(answer.trim()), commit }
    },
    onFailure: (error) => ({ provider, label, result: Result.fail(error) }),
  })
}

/** Calls several providers at once, and waits for all of them. */
export const askAll = (
  run: NodeRun<AgentNode>,
  providers: ReadonlyArray<Provider>,
  prompt: string,
  turn: NodeRound,
): Effect.Effect<ReadonlyArray<Answer>, never, Engine> =>
  Engine.use(({ limit }) => {
    const limited = limit(run.config.maxParallelCalls)
    const asks = providers.map((provider, rank) => limited(rank, ask(run, provider, prompt, turn)))
    return Effect.all(asks, { concurrency: "unbounded" })
  })

/** Fails the node if more of the calls failed than it tolerates. */
export const tolerate = (most: number, answers: ReadonlyArray<Answer>): Effect.Effect<void, NodeFailed> => {
  const errors = answers.flatMap(({ result }) => (Result.isFailure(result) ? [result.failure] : []))
  if (errors.length <= most) return Effect.void
  const count = answers.length === 1 ? "" : `${errors.length} of ${answers.length} calls failed. The first: `
  return Effect.fail(new NodeFailed({ message: count + errors[0]!.detail }))
}

/** One text of all the answers, in order. A lone answer stands as it is, and a failed call leaves a note. */
export const combine = (answers: ReadonlyArray<Answer>): string =>
  answers
    .map(({ provider: { name, role }, result }) => {
      const text = Result.getOrElse(result, ({ detail }) => `The call to ${name} failed: ${detail}`)
      return answers.length === 1 ? text : `## ${name} (${role})\n\n${text}`
    })
    .join("\n\n")

const findingsBlocksIn = (answer: string): ReadonlyArray<string> => {
  const blocks: Array<string> = []
  let start: number | undefined
  for (const { 0: mark, 1: closing, index } of answer.matchAll(FINDINGS_MARKS)) {
    if (closing === "") start ??= index + mark.length
    else if (start !== undefined) {
      blocks.push(answer.slice(start, index).trim())
      start = undefined
    }
  }
  return blocks
}

const findingsOf = (answer: Answer, isMadeUp: boolean): Effect.Effect<Answer, NodeFailed> => {
  // A simulated answer has no block, and stands for its own findings.
  if (Result.isFailure(answer.result) || isMadeUp) return Effect.succeed(answer)
  const blocks = findingsBlocksIn(answer.result.success)
  if (blocks.length === 1 && blocks[0] !== "") return Effect.succeed({ ...answer, result: Result.succeed(blocks[0]!) })
  const found = blocks.length === 1 ? "a blank findings block" : `${blocks.length || "no"} findings blocks`
  const fix = `Ask for one, between <!-- findings --> and <!-- /findings -->, or resume with --rerun '${answer.label}'.`
  return Effect.fail(new NodeFailed({ message: `the answer of ${answer.provider.name} has ${found}. ${fix}` }))
}

/** A node's result, from the final answers of its providers. */
export const resultOf = Effect.fnUntraced(function* (
  run: NodeRun<AgentNode>,
  answers: ReadonlyArray<Answer>,
): Effect.fn.Return<NodeResult, NodeFailed, Engine> {
  const { node, isMadeUp } = run
  const output = combine(answers)
  if (!node.findings) return { output }
  const executors = answers.filter(({ provider }) => provider.role === "executor")
  const parts = yield* Effect.forEach(executors, (answer) => findingsOf(answer, isMadeUp(answer.label)))
  for (const { label, result } of parts)
    if (Result.isSuccess(result) && !isMadeUp(label)) yield* reportBlock(run, result.success)
  return { output, findings: combine(parts) }
})
