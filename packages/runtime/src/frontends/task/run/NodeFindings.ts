/** Makes the findings blocks of a task file's nodes the run's findings. */
import { type Engine, finding } from "@convoke/core"
import * as Effect from "effect/Effect"
import { siteOf } from "../model/Faults.ts"
import { type AgentNode, quotesIn, type TaskNode } from "../model/TaskModel.ts"
import { listedIn } from "./FindingsBlock.ts"
import type { NodeRun } from "./NodeRun.ts"

/** The ids of the nodes whose results a node takes further, as a check of their findings or as its list of work. */
const takenOverBy = (node: TaskNode): ReadonlyArray<string> => {
  if (node.kind === "foreach") return node.items.kind === "quote" ? [node.items.id] : []
  return node.kind === "agent" && node.findings ? quotesIn(node.prompts.executor).map(({ id }) => id) : []
}

/** The ids of the nodes that have the last word on their findings. */
export const reportingNodes = (nodes: ReadonlyArray<TaskNode>): ReadonlySet<string> => {
  const takenOver = new Set(nodes.flatMap(takenOverBy))
  return new Set(nodes.flatMap((it) => (it.kind === "agent" && it.findings && !takenOver.has(it.id) ? it.id : [])))
}

/**
 * A block may be mere notes for the next node, so an entry with no severity is no finding. But a gate must not pass for
 * want of a rating, and there it counts as high.
 */
export const reportBlock = (
  { node, reporting, gated }: NodeRun<AgentNode>,
  block: string,
): Effect.Effect<void, never, Engine> =>
  Effect.forEach(
    reporting.has(node.id) ? listedIn(block).filter(({ severity }) => gated || severity) : [],
    ({ file, line, severity, message }) =>
      finding(
        {
          ...(file === undefined ? node.at : { file, line }),
          severity: severity ?? "high",
          message: severity ? message : `Unrated: ${message}`,
          rule: node.id,
        },
        () => siteOf(node.at),
      ),
    { discard: true },
  )
