import type * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import type { Outcome } from "../../run/RunEvent.ts"
import type * as Usage from "../../run/Usage.ts"
import type { Delivery, Site } from "../../workflow/Engine.ts"
import type { FailedTries } from "../replay/Trail.ts"
import type { Halt, Operation } from "./Operation.ts"

/** A call that the workflow waits for. */
export interface Ticket {
  readonly call: number
  readonly operation: Operation
  readonly site: Site | undefined
  readonly depth: number
  /** How many agent calls lead up to this one. `depth` counts calls of every kind. */
  readonly agentsBefore: number
  readonly since: number
  /** Where the workflow stood when it made the request. */
  readonly point: number
  readonly basis: number | undefined
  readonly follows: FailedTries | undefined
  readonly resume: (delivery: Effect.Effect<Delivery>) => void
  /** `settled` has a result, recorded or live, that is on its way to the workflow. */
  stage: "queued" | "running" | "idle" | "settled"
  /** Why the call's fiber is being interrupted while the workflow still wants its result. */
  cut: "to skip" | "to start again" | undefined
  usage: Usage.Usage
  hasSlot: boolean
  fiber: Fiber.Fiber<Outcome, Halt> | undefined
}
