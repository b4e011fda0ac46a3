/**
 * Makes a ceiling buy answers. Agents that advance together would all be stopped halfway. So once half of a budget is
 * spent, what is left is set aside for the agents that are furthest on, and the others wait between two turns.
 *
 * Nothing can deadlock: only agents that are able to take a turn have money set aside, and the first of them never waits.
 */
import * as Effect from "effect/Effect"
import type { Usage } from "../../run/Usage.ts"
import { Signal } from "../shared/Signal.ts"
import type { Amount, Budget } from "./Ledger.ts"

/** A call, as the `Pacer` sees it. */
export interface Contender {
  readonly call: number
  /** How many agents' answers lead up to this call. */
  readonly stage: number
  readonly budgets: ReadonlyArray<Budget>
  /** What the call has used, in every attempt. */
  readonly usage: () => Usage
  /** What to set aside for the call to finish. */
  readonly need: () => Amount
}

/** One call's dealings with the `Pacer`. */
export interface Pace {
  /** Has the call contend for as long as a try lasts. */
  readonly during: <A, E, R>(attempt: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
  /** The call waits for something else, and holds nobody back until the function that this gives is called. */
  readonly standAside: () => () => void
  /** The wait before the call's next turn, if there is one. */
  readonly wait: () => Effect.Effect<void> | undefined
}

interface Entry extends Contender {
  readonly freed: Signal
  asides: number
  isHeld: boolean
}

/** Later stages go first, so that items end whole. Output tokens measure progress, whatever a model's price. */
const furthestFirst = (a: Entry, b: Entry): number =>
  b.stage - a.stage || b.usage().output - a.usage().output || a.call - b.call

export class Pacer {
  readonly #entries = new Set<Entry>()
  #anyHeld = false

  paceOf(contender: Contender): Pace {
    const entry: Entry = { ...contender, freed: new Signal(), asides: 0, isHeld: false }
    const reconsider = (): void => {
      if (this.#anyHeld) this.#decide()
    }
    return {
      during: (attempt) =>
        Effect.suspend(() => {
          this.#entries.add(entry)
          return Effect.ensuring(
            attempt,
            Effect.sync(() => (this.#entries.delete(entry), reconsider())),
          )
        }),
      standAside: () => {
        entry.asides++
        reconsider()
        return () => void entry.asides--
      },
      wait: () => {
        if (!this.#entries.has(entry) || !entry.budgets.some((budget) => budget.isHalfSpent)) return undefined
        this.#decide()
        return entry.isHeld ? entry.freed.after(entry.freed.count) : undefined
      },
    }
  }

  #decide(): void {
    const setAside = new Map<Budget, number>()
    const freed: Array<Entry> = []
    this.#anyHeld = false
    for (const entry of [...this.#entries].sort(furthestFirst)) {
      const tight = entry.asides > 0 ? [] : entry.budgets.filter((budget) => budget.isHalfSpent)
      const need = entry.need()
      const isShort = (budget: Budget): boolean => {
        const wanted = budget.permitsFor(need)
        return wanted > 0 && setAside.has(budget) && setAside.get(budget)! + wanted > budget.left
      }
      // An agent whose budget is spent is not held back, so that it gets its refusal.
      const isHeld = tight.some(isShort) && !tight.some((budget) => budget.isSpent)
      if (entry.isHeld && !isHeld) freed.push(entry)
      entry.isHeld = isHeld
      this.#anyHeld ||= isHeld
      if (!isHeld)
        for (const budget of tight) setAside.set(budget, (setAside.get(budget) ?? 0) + budget.permitsFor(need))
    }
    // A fiber may go on at once, and come back here.
    for (const entry of freed) entry.freed.fire()
  }
}
