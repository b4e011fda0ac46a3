/** Fills results into prompts, within the node's size budget. */
import { type Engine, warn } from "@convoke/core"
import { MAX_PROMPT_LENGTH } from "@convoke/core/engine"
import * as Effect from "effect/Effect"
import { siteOf } from "../model/Faults.ts"
import type { AgentNode, Role, Template } from "../model/TaskModel.ts"
import { NodeFailed, type NodeRun, share } from "./NodeRun.ts"

const DEFAULT_WARN_LENGTH = 50_000

const charactersIn = (text: string): number => text.replaceAll(/[\u{10000}-\u{10FFFF}]/gu, ".").length

/** Checks the size of one quoted text against the node's `token_budget`. Nothing is ever cut. */
export const checkSize = (
  { id, node }: NodeRun<AgentNode>,
  what: string,
  text: string,
): Effect.Effect<void, NodeFailed, Engine> => {
  const { warn: warnAbove = DEFAULT_WARN_LENGTH, fail: failAbove = Infinity } = node.budget
  const size = text.length > Math.min(warnAbove, failAbove) ? charactersIn(text) : 0
  const over = (key: string, limit: number): string =>
    `${what} has ${size} characters, over ${key}_threshold_chars (${limit}). Quote findings or a path instead.`
  if (size > failAbove) return Effect.fail(new NodeFailed({ message: over("fail", failAbove) }))
  return size > warnAbove ? warn(`In node "${id}", ${over("warn", warnAbove)}`, siteOf(node.at)) : Effect.void
}

const textOf = (run: NodeRun<AgentNode>, part: Template[number]): Effect.Effect<string, NodeFailed, Engine> => {
  if (part.kind === "text") return Effect.succeed(run.quotedFiles.get(part.file ?? "") ?? part.text)
  if (part.kind === "file") {
    const read = run.heads.read(run.worktree!, part.path, part.written.at)
    return Effect.mapError(read, ({ detail }) => new NodeFailed({ message: detail }))
  }
  const [result, { facet }] = [run.quoted(part), part]
  return facet === "text" ? Effect.succeed(result) : Effect.map(share(run, result), (file) => String(file[facet]))
}

/** A role's prompt with its references filled in. */
export const promptFor = Effect.fnUntraced(function* (
  run: NodeRun<AgentNode>,
  role: Role,
): Effect.fn.Return<string, NodeFailed, Engine> {
  let prompt = ""
  for (const part of run.node.prompts[role]) {
    const text = yield* textOf(run, part)
    if (part.kind !== "text") yield* checkSize(run, part.written.text, text)
    prompt += text
    if (prompt.length > MAX_PROMPT_LENGTH) {
      return yield* new NodeFailed({ message: "its prompt is over the limit of 16 MB. Quote a path instead." })
    }
  }
  return prompt
})
