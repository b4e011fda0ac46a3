/**
 * Finds the openings that prompts share, such as a rubric or a diff, so that a backend can have each cached once. A
 * prompt is compared with others when it is asked for, so the first of a fan-out to start knows of those that queue.
 * A cache finds an opening only if it is cut in the same way again, so a prompt inherits the cuts of the one most like it.
 */
import type { Thread } from "../../workflow/Engine.ts"

/** In characters: less shared text than this is not worth a cut. */
const LEAST = 1000
/** From this length, a prompt like no other is cut before its last paragraph, where its item most often is. */
const WORTH_A_GUESS = 4000
/** These bound time and memory. A prompt that has been forgotten only costs its opening once more. */
const [MAX_FAMILIES, MAX_RECENT] = [256, 8]

interface Known {
  readonly prompt: string
  cuts: ReadonlyArray<number>
}

/** Takes a call's number, and gives the offsets at which its prompt's shared openings end, each at the start of a line. */
export type CutsOf = (call: number) => ReadonlyArray<number>

const NONE: ReadonlyArray<number> = []

/** Compares whole slices, which is far quicker than a loop over characters. */
const commonLength = (a: string, b: string): number => {
  let [low, high] = [0, Math.min(a.length, b.length)]
  while (low < high) {
    const middle = Math.ceil((low + high) / 2)
    if (a.slice(low, middle) === b.slice(low, middle)) low = middle
    else high = middle - 1
  }
  return low
}

/** A cut that lies just after the new one would save too little. */
const withCut = (cuts: ReadonlyArray<number>, cut: number): ReadonlyArray<number> =>
  cuts.some((other) => other <= cut && cut - other < LEAST)
    ? cuts
    : [...cuts.filter((other) => other < cut), cut, ...cuts.filter((other) => other >= cut + LEAST)]

const compare = (known: Known, recent: ReadonlyArray<Known>): void => {
  const { prompt } = known
  const twin = recent.findLast((other) => other.prompt === prompt)
  if (twin) return void (known.cuts = twin.cuts)
  const shared = recent.map((other) => prompt.lastIndexOf("\n", commonLength(prompt, other.prompt) - 1) + 1)
  const cut = Math.max(0, ...shared)
  if (cut < LEAST) return
  const inherited = recent[shared.lastIndexOf(cut)]!.cuts.filter((other) => other <= cut)
  known.cuts = withCut(inherited, cut)
  if (known.cuts === inherited) return
  for (const [at, other] of recent.entries()) if (shared[at] === cut) other.cuts = withCut(other.cuts, cut)
}

const cutsOf = (known: Known): ReadonlyArray<number> => {
  const guess = known.cuts.length > 0 ? 0 : known.prompt.trimEnd().lastIndexOf("\n\n") + 2
  if (guess >= WORTH_A_GUESS) known.cuts = [guess]
  return known.cuts
}

export class SharedOpenings {
  /** The latest prompts with the same setting and first characters. The family that was used last comes last. */
  readonly #families = new Map<string, ReadonlyArray<Known>>()
  /** How the first prompt of each conversation was cut, by its call. Every later send begins with that prompt. */
  readonly #ofConversations = new Map<number, ReadonlyArray<number>>()

  /** Only prompts of one `setting` can share a cache. Call the result as late as possible, when more are known. */
  add(setting: string, prompt: string, thread?: Thread): CutsOf {
    const first = thread?.sends[0]
    if (first) return () => this.#ofConversations.get(first.call) ?? NONE
    if (prompt.length <= LEAST) return () => NONE
    const key = setting + prompt.slice(0, LEAST)
    const recent = this.#families.get(key) ?? []
    const known: Known = { prompt, cuts: NONE }
    compare(known, recent)
    this.#families.delete(key)
    this.#families.set(key, [...recent.filter((other) => other.prompt !== prompt), known].slice(-MAX_RECENT))
    if (this.#families.size > MAX_FAMILIES) this.#families.delete(this.#families.keys().next().value!)
    return (call) => {
      const cuts = cutsOf(known)
      if (thread) this.#ofConversations.set(call, cuts)
      return cuts
    }
  }
}
