/** The requests that wait to go in one kind of batch, and how many of them the provider will take. */
import type { BatchApi } from "../../ports/BatchApi.ts"

/** How fast the room grows back after a refusal. */
const REGROWTH = 1.25

export class BatchQueue<Entry extends { readonly bytes: number }> {
  readonly waiting = new Set<Entry>()
  readonly #limits: Pick<BatchApi, "mostRequests" | "mostBytes">
  /** Bytes at the provider, and how many may be. An account's limit is learned only by being refused. */
  #sent = 0
  #room = Infinity

  constructor(limits: Pick<BatchApi, "mostRequests" | "mostBytes">) {
    this.#limits = limits
  }

  /** Takes the entries of the next batch, oldest first. One that is too large for any batch goes alone. */
  take(): Array<Entry> {
    const { mostRequests, mostBytes } = this.#limits
    const taken: Array<Entry> = []
    let bytes = 0
    for (const entry of this.waiting) {
      const isFull = taken.length === mostRequests || (taken.length > 0 && bytes + entry.bytes > mostBytes)
      if (isFull || (this.#sent > 0 && this.#sent + entry.bytes > this.#room)) break
      this.waiting.delete(entry)
      taken.push(entry)
      bytes += entry.bytes
      this.#sent += entry.bytes
    }
    return taken
  }

  /** Notes that a batch has ended. Gives true if it was too large, and a smaller or later one might be accepted. */
  ended(taken: ReadonlyArray<Entry>, wasTooLarge: boolean): boolean {
    const bytes = taken.reduce((sum, entry) => sum + entry.bytes, 0)
    this.#sent -= bytes
    this.#room = wasTooLarge ? Math.min(this.#room, Math.max(this.#sent, bytes / 2)) : this.#room * REGROWTH
    return wasTooLarge && (taken.length > 1 || this.#sent > 0)
  }
}
