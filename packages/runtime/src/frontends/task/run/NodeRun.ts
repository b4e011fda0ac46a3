/** What every kind of node has at hand while it runs. */
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import type { Mask } from "../../../host/Masking.ts"
import type { Quote, TaskNode, Worktree } from "../model/TaskModel.ts"
import type { CrewplaneConfig } from "../read/CrewplaneConfig.ts"
import type { ResultFile, ResultFiles } from "./ResultFiles.ts"
import type { WorktreeHeads } from "./WorktreeHeads.ts"

/** What a node that succeeded gives. `approved` is there only if its reviewers never approved. */
export type NodeResult = { readonly output: string; readonly findings?: string; readonly approved?: false }

/** A node failed. The message goes on from the node's name. */
export class NodeFailed extends Data.TaggedError("NodeFailed")<{ readonly message: string }> {}

/** What all the nodes of a run share. */
export interface TaskRun {
  readonly config: CrewplaneConfig
  readonly backendNames: ReadonlyArray<string>
  readonly dryRun: boolean
  /** Whether the answer of the call with this label is made up, and so in no form that a node asks for. */
  readonly isMadeUp: (label: string) => boolean
  /** The ids of the nodes whose findings blocks give the run's findings. */
  readonly reporting: ReadonlySet<string>
  /** Whether those go to `--fail-on` or `--sarif`. */
  readonly gated: boolean
  readonly files: ResultFiles
  readonly heads: WorktreeHeads
  /** By path, the project's files that prompts quote, as the run first saw them. */
  readonly quotedFiles: ReadonlyMap<string, string>
  /** Hides the values of the environment variables that prompts hold. */
  readonly mask: Mask
}

/** One run of a node. A node of a `foreach` child has one for each item. */
export interface NodeRun<Node extends TaskNode> extends TaskRun {
  readonly node: Node
  /** Its id in the run's result. */
  readonly id: string
  /** Its worktree, with the id that it has for this item. */
  readonly worktree: Worktree | undefined
  /** The text that a reference names. */
  readonly quoted: (reference: Quote) => string
}

/** Writes a result where agents can open it. */
export const share = ({ files }: TaskRun, text: string): Effect.Effect<ResultFile, NodeFailed> =>
  Effect.mapError(
    Effect.suspend(() => Effect.fromResult(files.share(text))),
    (why) => new NodeFailed({ message: `it needs a result as a file, but ${why}.` }),
  )
