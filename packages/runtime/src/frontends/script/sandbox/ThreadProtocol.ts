/** What passes between a sandbox and its thread. The texts are those of `guest/GuestProtocol.ts`. */
import type { End } from "./BlockingPort.ts"

/** What a sandbox begins with. The thread answers once it is ready. */
export interface Setup {
  readonly end: End
  readonly memoryBytes: number
  /** How many items a fan-out may have. */
  readonly maxItems: number
  /** Fits what the compiler adds to a script's text. */
  readonly mark: RegExp
}

export type ToThread =
  /** `script` comes with a realm's first turn. */
  | {
      readonly _tag: "Turn"
      readonly realm: number
      readonly script: string | undefined
      readonly replies: string
      readonly cpuMs: number
    }
  | { readonly _tag: "Close"; readonly realm: number }
  | { readonly _tag: "Budget"; readonly value: unknown }
  /** The sandbox is done with the thread, which then waits for another `Setup`. */
  | { readonly _tag: "Leave" }

/** Why a sandbox runs nothing more. */
export type Breach =
  | { readonly _tag: "OutOfMemory" | "OutOfTime" | "TooDeep" | "Garbled" }
  | { readonly _tag: "Escaped"; readonly message: string }

export interface TurnEnded {
  readonly _tag: "TurnEnded"
  readonly breach?: Breach | undefined
  /** Where in the script the breach was, if that is known. */
  readonly line?: number | undefined
}

/** Each request is sent as it is made, so that a script's logs outlast its thread. */
export type FromThread = string | { readonly _tag: "AskBudget" } | TurnEnded
