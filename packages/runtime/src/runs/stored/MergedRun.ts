import type { RunState } from "@convoke/core/engine"

/** The name of the small run that `convoke merge` makes. */
export const MERGE_NAME = "convoke merge"

/** The run whose edits this one merged, if it is such a merge. After one, `last` is that merge. */
export const mergedRun = ({ started }: RunState.RunState): string | undefined =>
  started?.name === MERGE_NAME ? (started.args as string) : undefined
