import * as Context from "effect/Context"
import * as Effect from "effect/Effect"

/** Whether the run's findings go to a gate or to code scanning, where having none is taken for a clean result. */
export const IsGated = Context.Reference<boolean>("convoke/IsGated", { defaultValue: () => false })

/** The warnings for a workflow's file that cannot report a finding. */
export const warningsOfNoFindings = (file: string, fix: string): Effect.Effect<Array<string>> =>
  Effect.map(IsGated, (gated) =>
    gated ? [`${file} reports no findings, so --fail-on and --sarif see none. ${fix}`] : [],
  )
