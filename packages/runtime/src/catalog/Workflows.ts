import { builtins } from "../builtin/index.ts"
import { type PassedOver } from "../Files.ts"
import type { Place } from "../Place.ts"
import type { Scope } from "./Folders.ts"
import { firstOfEachName } from "./Names.ts"
import { scanWorkflows } from "./SavedWorkflows.ts"

/** A workflow that can be run by name. */
export interface ListedWorkflow {
  readonly name: string
  readonly description: string
  readonly scope: Scope | "builtin"
  readonly whenToUse?: string | undefined
  readonly path?: string | undefined
}

/** The saved and built-in workflows in search order, and the files that could not be read as one. */
export const listWorkflows = (
  place: Place,
): { readonly workflows: ReadonlyArray<ListedWorkflow>; readonly passedOver: ReadonlyArray<PassedOver> } => {
  const { workflows, passedOver } = scanWorkflows(place)
  const builtIn = builtins.map(({ name, description }): ListedWorkflow => ({ name, description, scope: "builtin" }))
  return { workflows: firstOfEachName([...workflows, ...builtIn]), passedOver }
}
