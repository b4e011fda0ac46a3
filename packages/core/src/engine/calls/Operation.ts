import * as Data from "effect/Data"
import type * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import type { CallKind, Outcome } from "../../run/RunEvent.ts"
import type { Sample } from "../../run/Sample.ts"
import type { Usage } from "../../run/Usage.ts"
import type { Budget } from "../admission/Ledger.ts"
import type { Group } from "../admission/Limit.ts"
import type { Lane } from "../admission/Slots.ts"
import type { Idle } from "../admission/Throttle.ts"
import type { CallRecord } from "../replay/History.ts"
import type { Wanted } from "../replay/Matcher.ts"

/** Ends an attempt early, with nothing lost. The reason says how to go on. */
export class Halt extends Data.TaggedError("Halt")<{
  readonly status: "suspended" | "interrupted" | "failed"
  readonly reason: string
  /** A person asked for it, and can take it back. */
  readonly paused?: boolean
  /** What a pilot found, if it has come to its end. */
  readonly sample?: Sample
}> {}

/** What an operation is given while it runs live. */
export interface LiveCall {
  readonly call: number
  /** How many agents' answers lead up to this call. */
  readonly stage: number
  /** What the call has used, in every attempt. */
  readonly usage: () => Usage
  /** Counts this call as a write, and every later call with the same hash. */
  readonly markWrite: () => void
  readonly spent: (usage: Usage) => void
  readonly idle: Idle
  /** Claims the next answer to an equal call that has missed a write. */
  readonly takeStale: () => CallRecord | undefined
  /** The user wants a new answer. */
  readonly isAskedAgain: boolean
}

/** One thing that a workflow asks for. */
export interface Operation extends Wanted {
  readonly kind: CallKind
  readonly label: string
  readonly labelled?: boolean | undefined
  readonly phase?: string | undefined
  readonly prompt?: string | undefined
  readonly options?: Schema.Json | undefined
  /** The call counts as a write even if it reports none. */
  readonly writes?: boolean | undefined
  /** The commits that it writes to the working tree. */
  readonly lands?: ReadonlyArray<string> | undefined
  /** The pipeline item that a question is for. */
  readonly item?: string | undefined
  /** A question or a long timer. A run that waits only for these, with nobody to answer, is suspended. */
  readonly lingers?: boolean | undefined
  /** The lane whose slot the call needs. Without one it starts at once. */
  readonly lane?: Lane | undefined
  /** If the call runs live, it waits until each of these groups is admitted. */
  readonly groups?: ReadonlyArray<Group> | undefined
  /** The budgets that count it, whether it runs live or is reused. */
  readonly budgets: ReadonlyArray<Budget>
  readonly run: (live: LiveCall) => Effect.Effect<Outcome, Halt>
  /** Called if an earlier attempt left a record of this call, finished or not. */
  readonly claimed?: ((record: CallRecord) => void) | undefined
}
