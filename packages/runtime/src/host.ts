/** What Convoke's own command line needs beyond `Runs`. Each part loads when it is first used. */
import * as Effect from "effect/Effect"
import type { Place } from "./Place.ts"

export { stateFolder } from "./catalog/Folders.ts"
export { currentPlace } from "./Place.ts"
export { type Finding, formatFinding, reject, Rejected } from "./Rejected.ts"
export type { Checked } from "./runs/Check.ts"
export { decodeOptions } from "./runs/RunOptions.ts"
export type { Checkup } from "./runs/Doctor.ts"

const lazily =
  <Args extends ReadonlyArray<unknown>, A, E>(load: () => Promise<(...args: Args) => Effect.Effect<A, E>>) =>
  (...args: Args): Effect.Effect<A, E> =>
    Effect.flatMap(Effect.promise(load), (loaded) => loaded(...args))

export const check = lazily(async () => (await import("./runs/Check.ts")).check)
export const diagnose = lazily(async () => (await import("./runs/Doctor.ts")).diagnose)
export const changedSince = lazily(async () => (await import("./runs/ChangedFiles.ts")).changedSince)
export const listWorkflows = lazily(async () => {
  const loaded = await import("./catalog/Workflows.ts")
  return (place: Place) => Effect.sync(() => loaded.listWorkflows(place))
})
