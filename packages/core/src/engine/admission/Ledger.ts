/**
 * Budgets. Each is a Semaphore with one permit for each token, or billionth of a dollar, that is left to spend. A call
 * in flight holds permits for what its next turn is expected to use, and spending shrinks the Semaphore for good.
 */
import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import * as Usage from "../../run/Usage.ts"
import { Signal } from "../shared/Signal.ts"

/** What budgets count. */
export type Amount = Pick<Usage.Usage, "output" | "usd">

export class Budget {
  readonly unit: keyof Amount
  readonly limit: number
  /** Whose ceiling this is. Only the owner's suspends the run. */
  readonly setBy: "owner" | "flag" | "workflow"
  /** Output tokens of the results delivered so far. Unlike the permits, this replays exactly. */
  delivered = 0
  readonly #permits = Semaphore.makeUnsafe(0)
  #left: number

  constructor(unit: keyof Amount, limit: number, setBy: Budget["setBy"]) {
    this.unit = unit
    this.limit = limit
    this.setBy = setBy
    this.#left = this.permitsFor({ output: limit, usd: limit })
  }

  get isSpent(): boolean {
    return this.#left <= 0
  }

  /** In permits. */
  get left(): number {
    return this.#left
  }

  get isHalfSpent(): boolean {
    return this.limit < Infinity && 2 * this.#left <= this.permitsFor({ output: this.limit, usd: this.limit })
  }

  /** Whole numbers, as a rounding error would leave a permit that can never be taken. */
  permitsFor(amount: Amount): number {
    return Math.round(this.unit === "usd" ? amount.usd * 1e9 : amount.output)
  }

  spend(amount: Amount): void {
    this.#left -= this.permitsFor(amount)
  }

  /** Takes permits if they are free now, and gives how many. A call that wants more than is left takes what is left. */
  tryTake(amount: Amount): Effect.Effect<number | undefined> {
    const wanted = Math.max(0, Math.min(this.permitsFor(amount), this.#left))
    return this.#permits.resize(this.#left).pipe(
      Effect.andThen(this.#permits.takeIfAvailable(wanted)),
      Effect.map((taken) => (taken ? wanted : undefined)),
    )
  }

  release(permits: number): Effect.Effect<unknown> {
    return this.#permits.release(permits)
  }
}

interface Hold {
  readonly budget: Budget
  permits: number
  spent: number
}

/** The permits of one call in flight. */
export class Reservation {
  readonly #holds: ReadonlyArray<Hold>
  readonly #estimate: () => Amount
  #turn: Amount | undefined

  constructor(budgets: ReadonlyArray<Budget>, estimate: () => Amount) {
    this.#holds = budgets.filter(({ limit }) => limit < Infinity).map((budget) => ({ budget, permits: 0, spent: 0 }))
    this.#estimate = estimate
  }

  /** Notes what has been spent, whose permits the next `renew` gives up. */
  use(amount: Amount): void {
    for (const hold of this.#holds) hold.spent += hold.budget.permitsFor(amount)
    const before = this.#turn ?? Usage.zero
    this.#turn = amountOf((unit) => before[unit] + amount[unit])
  }

  /** What has been spent since this was last called, if anything has been reported. */
  endTurn(): Amount | undefined {
    const turn = this.#turn
    this.#turn = undefined
    return turn
  }

  /** Takes permits for the next turn from each budget that the call has spent from. Gives whether all had room, or fails with a spent budget. */
  renew(): Effect.Effect<boolean, Budget> {
    const spent = this.#holds.find(({ budget }) => budget.isSpent)
    if (spent) return Effect.fail(spent.budget)
    let renewed = Effect.succeed(true)
    for (const hold of this.#holds) {
      if (hold.permits > 0 && hold.spent === 0) continue
      renewed = Effect.flatMap(renewed, (full) => {
        const freed = hold.permits
        hold.permits = hold.spent = 0
        const more = Effect.suspend(() => hold.budget.tryTake(this.#estimate()))
        return Effect.map(Effect.andThen(hold.budget.release(freed), more), (taken) => {
          hold.permits += taken ?? 0
          return full && taken !== undefined
        })
      })
    }
    return Effect.uninterruptible(renewed)
  }

  release(): Effect.Effect<unknown> {
    const releaseHold = (hold: Hold): Effect.Effect<unknown> => {
      const { permits } = hold
      hold.permits = 0
      return hold.budget.release(permits)
    }
    return Effect.uninterruptible(Effect.forEach(this.#holds, releaseHold, { discard: true }))
  }
}

/** Calls that are likely to cost about the same: those of a model, and those of one role on that model. */
export interface Likeness {
  readonly model: string
  readonly role: string
}

const FIRST_GUESS_TOKENS = 8000
const CHARACTERS_PER_TOKEN = 4

const amountOf = (of: (unit: keyof Amount) => number): Amount => ({ output: of("output"), usd: of("usd") })

/** An estimate rises at once and falls slowly, as too small a reservation is the costly mistake. */
const adapt = (known: Amount | undefined, seen: Amount): Amount =>
  amountOf((unit) => Math.max(seen[unit], 0.8 * (known?.[unit] ?? 0) + 0.2 * seen[unit]))

/** A call's estimated need is multiplied by this: the estimate may be low, and a later stage may follow. */
const MARGIN = 2

/** Sizes reservations, and admits calls while the budgets have room for them. */
export class Ledger {
  /** What a whole call uses, and what one turn does, by model and by role. */
  readonly #calls = new Map<string, Amount>()
  readonly #turns = new Map<string, Amount>()
  /** Waiters wait for this rather than on a Semaphore, where they would hang once its permits are spent. */
  readonly #released = new Signal()

  /** Notes what a whole call used. */
  learnCall({ model, role }: Likeness, used: Amount): void {
    for (const key of [model, role]) this.#calls.set(key, adapt(this.#calls.get(key), used))
  }

  /** Notes what a call used between two checks of its budgets. */
  learnTurn({ model, role }: Likeness, used: Amount): void {
    for (const key of [model, role]) this.#turns.set(key, adapt(this.#turns.get(key), used))
  }

  /** What one turn is expected to use. */
  estimate({ model, role }: Likeness, promptLength: number, price: Usage.Price | undefined): Amount {
    const alike = this.#turns.get(role)
    if (alike) return alike
    const tokens = { ...Usage.zero, input: promptLength / CHARACTERS_PER_TOKEN, output: FIRST_GUESS_TOKENS }
    const guess = { output: tokens.output, usd: price ? Usage.cost(tokens, price) : 0 }
    const [sameModel = Usage.zero, whole] = [this.#turns.get(model), this.#calls.get(role)]
    return amountOf((unit) => Math.min(Math.max(guess[unit], sameModel[unit]), whole?.[unit] ?? Infinity))
  }

  /**
   * What to set aside for a call to finish. It is expected to use what its like did. Once it has used more than that,
   * or if none has finished, it is expected to go on for as long again as it has run over.
   */
  need({ model, role }: Likeness, used: Amount, turn: Amount): Amount {
    const whole = this.#calls.get(role) ?? this.#calls.get(model) ?? Usage.zero
    return amountOf((unit) => Math.max(turn[unit], MARGIN * Math.abs(whole[unit] - used[unit])))
  }

  /** Tops up a running call's reservation, or fails with a budget that is spent. Waiting calls then try again. */
  renew(reservation: Reservation): Effect.Effect<void, Budget> {
    return Effect.map(reservation.renew(), () => this.#released.fire())
  }

  /** Waits for room in every budget, or fails with one that is spent. `onWait` is called if it has to wait. */
  admit(reservation: Reservation, onWait?: () => void): Effect.Effect<void, Budget> {
    const { count } = this.#released
    return Effect.flatMap(reservation.renew(), (full) => {
      if (full) return Effect.void
      onWait?.()
      // All or nothing, or two calls could each hold what the other waits for.
      return reservation
        .release()
        .pipe(
          Effect.andThen(this.#released.after(count)),
          Effect.andThen(Effect.suspend(() => this.admit(reservation))),
        )
    })
  }

  /** Ends a call's reservation, and has the waiting calls try again. */
  settle(reservation: Reservation): Effect.Effect<unknown> {
    return Effect.map(reservation.release(), () => this.#released.fire())
  }
}
