import { Heap } from "../shared/Heap.ts"

/** Calls that share a limit of their own: those of one backend. */
export interface Lane {
  limit: number
}

/** What the order of admission depends on. */
export interface Applicant {
  readonly call: number
  readonly depth: number
}

/** Deepest first, so that items already begun finish before new ones start. */
const goesFirst = (a: Applicant, b: Applicant): boolean => (a.depth === b.depth ? a.call < b.call : a.depth > b.depth)

/** Bounds how many calls run at once. A lane that is full holds up no other. */
export class Slots<A extends Applicant> {
  readonly #lanes = new Map<Lane, { readonly waiting: Heap<A>; taken: number }>()
  #free: number

  constructor(size: number) {
    this.#free = size
  }

  apply(lane: Lane, applicant: A): void {
    if (!this.#lanes.has(lane)) this.#lanes.set(lane, { waiting: new Heap<A>(goesFirst), taken: 0 })
    this.#lanes.get(lane)!.waiting.push(applicant)
  }

  /** Gives a free slot to the first call in line, if that call's `depth` is at least `leastDepth`. */
  admit(leastDepth = 0): A | undefined {
    if (this.#free === 0) return undefined
    let best: { readonly waiting: Heap<A>; taken: number } | undefined
    for (const [{ limit }, lane] of this.#lanes) {
      const first = lane.taken < limit ? lane.waiting.peek() : undefined
      if (first && first.depth >= leastDepth && (!best || goesFirst(first, best.waiting.peek()!))) best = lane
    }
    if (!best) return undefined
    this.#free--
    best.taken++
    return best.waiting.pop()
  }

  release(lane: Lane): void {
    this.#free++
    this.#lanes.get(lane)!.taken--
  }
}
