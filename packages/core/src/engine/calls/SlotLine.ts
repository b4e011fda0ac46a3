/** Which calls wait for a slot, which hold one, and which have lent theirs while they are idle. */
import * as Effect from "effect/Effect"
import { Slots } from "../admission/Slots.ts"
import type { Ticket } from "./Ticket.ts"

/** A call that lent its slot, and wants one again. It goes before any new call, and even during a halt. */
interface Returning {
  readonly call: number
  readonly depth: typeof Infinity
  readonly goOn: () => void
}

export class SlotLine {
  readonly #slots: Slots<Ticket | Returning>
  readonly #wake: () => void
  /** The idle calls that have yet to give up their slots. A wait that ends at once costs no call its slot. */
  readonly #lending = new Set<Ticket>()
  readonly #needingNoSlot: Array<Ticket> = []

  /** `wake` asks for a call of `admit`, once the workflow is quiet. */
  constructor(size: number, wake: () => void) {
    this.#slots = new Slots(size)
    this.#wake = wake
  }

  join(ticket: Ticket): void {
    if (ticket.operation.lane) this.#slots.apply(ticket.operation.lane, ticket)
    else this.#needingNoSlot.push(ticket)
  }

  /** Starts the calls that need no slot, and those that there is one for. During a halt, only lenders get one. */
  admit(start: (ticket: Ticket) => void, isHalted: () => boolean): void {
    for (const ticket of this.#lending) this.release(ticket)
    if (!isHalted()) for (const ticket of this.#needingNoSlot.splice(0)) start(ticket)
    for (let next; (next = this.#slots.admit(isHalted() ? Infinity : 0));) {
      if ("goOn" in next) next.goOn()
      else {
        next.hasSlot = true
        start(next)
      }
    }
  }

  release(ticket: Ticket): void {
    this.#lending.delete(ticket)
    if (ticket.hasSlot) this.#slots.release(ticket.operation.lane!)
    ticket.hasSlot = false
  }

  /** Lets another call have the slot during a wait, and then waits for one again. */
  lendDuring<A, E, R>(ticket: Ticket, wait: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> {
    return Effect.suspend(() => {
      this.#lending.add(ticket)
      this.#wake()
      return wait.pipe(
        Effect.ensuring(Effect.sync(() => this.#lending.delete(ticket))),
        Effect.tap(this.#regain(ticket)),
      )
    })
  }

  #regain(ticket: Ticket): Effect.Effect<void> {
    return Effect.callback((resume) => {
      const { lane } = ticket.operation
      if (ticket.hasSlot || !lane) return resume(Effect.void)
      let isWanted = true
      const goOn = (): void => {
        if (!isWanted) return this.#slots.release(lane)
        ticket.hasSlot = true
        resume(Effect.void)
      }
      this.#slots.apply(lane, { call: ticket.call, depth: Infinity, goOn })
      this.#wake()
      return Effect.sync(() => void (isWanted = false))
    })
  }
}
