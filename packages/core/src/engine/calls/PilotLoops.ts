/**
 * Keeps a pilot small where no fan-out does: in a plain loop, in Effect's own `forEach`, in a loop over small batches, and
 * inside a fan-out whose items all fit in the sample. The engine sees none of these, only that one line of the workflow
 * goes on calling agents. So a line serves only as many items as the sample has, and only so many agents for each.
 */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type { AgentCall, Delivery } from "../../workflow/Engine.ts"

/** An outermost fan-out. An agent outside any is an item by itself. */
interface Items {
  readonly items: number
}

/** A line that has agents waiting. */
export interface HeldLine {
  /** Its `file:line`, if it is the user's own. */
  readonly site: string | undefined
  readonly waiting: number
  /** How its agents ended, by label, in the order of their calls. */
  readonly results: ReadonlyArray<readonly [string, Result.Result<unknown, string>]>
  /** The calls of this line, and of the later lines up to the next that has agents waiting. */
  readonly calls: ReadonlyArray<number>
}

interface Line {
  readonly site: string | undefined
  /** How many agents it has had for each fan-out. */
  readonly served: Map<Items, number>
  readonly deliveries: Array<Delivery & { readonly label: string }>
  waiting: number
}

export interface Loops {
  /** Makes the call if its line has room. Otherwise it waits for ever. */
  readonly admit: (
    agent: AgentCall,
    fanOut: Items | undefined,
    call: Effect.Effect<Delivery>,
  ) => Effect.Effect<Delivery>
  readonly held: () => Array<HeldLine>
}

/** `phaseOf` gives the declared phase of a call, which stands for its line in a pattern or a built-in workflow. */
export const makeLoops = (size: number, phaseOf: (agent: AgentCall) => string | undefined): Loops => {
  const lines = new Map<string | undefined, Line>()

  const hasRoom = ({ served }: Line, fanOut: Items): boolean => {
    const agents = served.get(fanOut)
    if (agents !== undefined) return agents < size * fanOut.items
    return served.keys().reduce((sum, { items }) => sum + items, 0) < size
  }

  const admit: Loops["admit"] = (agent, fanOut = { items: 1 }, call) => {
    const site = agent.site?.()
    const key = site ?? phaseOf(agent)
    const line: Line = lines.get(key) ?? { site, served: new Map(), deliveries: [], waiting: 0 }
    lines.set(key, line)
    if (!hasRoom(line, fanOut)) {
      line.waiting++
      return Effect.onInterrupt(Effect.never, () => Effect.sync(() => line.waiting--))
    }
    line.served.set(fanOut, (line.served.get(fanOut) ?? 0) + 1)
    return Effect.map(call, (delivery) => (line.deliveries.push({ ...delivery, label: agent.label }), delivery))
  }

  const held: Loops["held"] = () => {
    const all: Array<HeldLine & { calls: Array<number> }> = []
    for (const { site, waiting, deliveries } of lines.values()) {
      if (waiting > 0) {
        const results = deliveries
          .toSorted((a, b) => a.call - b.call)
          .map(({ label, outcome }): HeldLine["results"][number] => [
            label,
            outcome._tag === "Failed" ? Result.fail(outcome.failure.message) : Result.succeed(outcome.value),
          ])
        all.push({ site, waiting, results, calls: [] })
      }
      for (const { call } of deliveries) all.at(-1)?.calls.push(call)
    }
    return all
  }

  return { admit, held }
}
