/** A task file's nodes from left to right, each after all that it needs. */
import { RunState } from "@convoke/core/engine"
import type { VNode } from "preact"
import { useMemo } from "preact/hooks"
import { oneLine } from "../../terminal/Text.ts"
import type { Graph } from "../Wire.ts"
import { linkTo, type Run, useResult } from "./Hooks.ts"
import { afterGroups, figuresOf, nodeOf, resultsOf, statusOf } from "./Nodes.ts"
import { figure, Status } from "./Parts.tsx"

const MAX_NODES = 1000
const [WIDTH, HEIGHT, GAP_X, GAP_Y] = [198, 62, 44, 18]

type Places = Map<string, { readonly x: number; readonly y: number }>

const placesOf = (graph: Graph): Places => {
  const needsOf = new Map(graph.map(({ id, needs }) => [id, needs]))
  const depths = new Map<string, number>()
  const depthOf = (id: string): number => {
    if (!depths.has(id)) depths.set(id, 1 + Math.max(-1, ...(needsOf.get(id) ?? []).map(depthOf)))
    return depths.get(id)!
  }
  const columns = [...Map.groupBy(graph, ({ id }) => depthOf(id))].sort(([a], [b]) => a - b)
  const places: Places = new Map()
  // A node sits level with what it needs where there is room, which keeps most edges from crossing.
  const level = ({ needs }: Graph[number]): number =>
    needs.reduce((sum, id) => sum + (places.get(id)?.y ?? 0), 0) / (needs.length || 1)
  const reach = new Map(
    columns.flatMap(([depth, nodes]) => nodes.flatMap(({ needs }) => needs.map((id) => [id, depth]))),
  )
  for (const [depth, nodes] of columns) {
    // An edge that passed behind a node would seem to lead to it.
    const passing = [...places]
      .flatMap(([id, { y }]) => ((reach.get(id) ?? 0) > depth ? [y + HEIGHT / 2] : []))
      .sort((a, b) => a - b)
    let free = 0
    for (const node of nodes.toSorted((a, b) => level(a) - level(b))) {
      let y = Math.max(free, level(node))
      for (const edge of passing) if (edge > y - GAP_Y && edge < y + HEIGHT + GAP_Y) y = edge + GAP_Y
      places.set(node.id, { x: depth * (WIDTH + GAP_X), y })
      free = y + HEIGHT + GAP_Y
    }
  }
  return places
}

const edgesOf = (graph: Graph, places: Places): string =>
  graph
    .flatMap(({ id, needs }) =>
      needs.map((need) => {
        const [from, to] = [places.get(need), places.get(id)!]
        if (!from) return ""
        const [y1, y2, bend] = [from.y + HEIGHT / 2, to.y + HEIGHT / 2, to.x - GAP_X / 2]
        return `M${from.x + WIDTH} ${y1}H${to.x - GAP_X}C${bend} ${y1} ${bend} ${y2} ${to.x} ${y2}m-6 -4l6 4l-6 4`
      }),
    )
    .join("")

interface Props {
  readonly run: Run
  readonly graph: Graph
  /** Goes to a tab, with only that node's part of it. */
  readonly show: (tab: "Timeline" | "Result", node: string) => void
}

const Drawing = ({ run, graph, show }: Props): VNode => {
  const ordered = useMemo(() => afterGroups(graph), [graph])
  const places = useMemo(() => placesOf(ordered), [ordered])
  const edges = useMemo(() => edgesOf(ordered, places), [places])
  const groups = useMemo(() => new Set(graph.map(({ group }) => group)), [graph])
  const callsByNode = useMemo(() => Map.groupBy(RunState.agentsOf(run.state), nodeOf), [run])
  const { value } = useResult(run)
  const resultsByNode = useMemo(() => Map.groupBy(resultsOf(graph, value), ({ node }) => node), [graph, value])
  const width = Math.max(...[...places.values()].map(({ x }) => x)) + WIDTH
  const height = Math.max(...[...places.values()].map(({ y }) => y)) + HEIGHT
  return (
    <section class="card graph" aria-label="Graph">
      <div>
        <svg width={width} height={height} aria-hidden="true">
          <path d={edges} />
        </svg>
        {graph.map(({ id, needs }) => {
          const [calls = [], results = []] = [callsByNode.get(id), resultsByNode.get(id)]
          const status = statusOf(calls, results)
          const { x, y } = places.get(id)!
          const open = (): unknown =>
            calls.length === 1
              ? (location.hash = linkTo(run.id, calls[0]!.id))
              : show(calls.length > 0 ? "Timeline" : "Result", id)
          return (
            <button
              key={id}
              class={`node ${status}`}
              title={needs.length > 0 ? `${id} needs ${needs.join(", ")}` : id}
              disabled={calls.length + results.length === 0}
              style={{ left: `${x}px`, top: `${y}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` }}
              onClick={open}
            >
              <b>{oneLine(id)}</b>
              <Status of={status} />
              <span class="soft">{groups.has(id) ? "for each item" : figuresOf(calls, results)}</span>
            </button>
          )
        })}
      </div>
    </section>
  )
}

/** A node opens its call, lists its calls if it has several, or shows its output if it has none. */
export const GraphView = (props: Props): VNode =>
  props.graph.length <= MAX_NODES ? (
    <Drawing {...props} />
  ) : (
    <p class="card empty">A graph of more than {figure(MAX_NODES)} nodes is not drawn. The timeline has every call.</p>
  )
