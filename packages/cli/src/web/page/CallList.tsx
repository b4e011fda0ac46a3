/** A list that holds only the rows in sight, so its cost does not grow with the run. */
import { Usage } from "@convoke/core/engine"
import type { RefObject, VNode } from "preact"
import { useLayoutEffect, useMemo, useState } from "preact/hooks"
import { whyWaiting } from "../../reports/Waiting.ts"
import { costOf, oneLine, tokens } from "../../terminal/Text.ts"
import { linkTo, type Run, useNarrow } from "./Hooks.ts"
import { Flags, Status, took } from "./Parts.tsx"
import type { Row } from "./Rows.ts"
import { useKept } from "./StoredChoices.ts"

/** On a narrow screen a row has two lines, and a failure's reason three more. */
const HEIGHTS = { wide: { row: 32, reason: 18 }, narrow: { row: 50, reason: 54 } }
const ROWS_IN_SIGHT = 14
const SPARE_ROWS = 8

const totalTokens = ({ call: { usage } }: Row): number => Usage.totalInput(usage) + usage.output

/** The columns that sort, each with the figure that puts a row first when it is greatest. */
const ORDERS: Readonly<Record<string, (row: Row) => number>> = {
  "#": ({ call }) => -call.id,
  Tokens: totalTokens,
  Cost: ({ call }) => call.usage.usd,
  Time: ({ ms }) => ms ?? -1,
}
const COLUMNS = ["#", "Status", "Call", "Phase", "Model", "Tokens", "Cost", "Time"]

const MOVES: Readonly<Record<string, number>> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: ROWS_IN_SIGHT,
  PageUp: -ROWS_IN_SIGHT,
  End: Infinity,
  Home: -Infinity,
}

const cellsOf = (row: Row, { state, now }: Run): Array<VNode | string> => {
  const { call } = row
  const doing = call.status !== "failed" && (whyWaiting(call, state, now) ?? call.detail)
  return [
    String(call.id),
    <Status of={row.tone} />,
    <>
      <span>{oneLine(call.label)}</span> <Flags row={row} />{" "}
      {doing && <span class="soft detail">{oneLine(doing)}</span>}
    </>,
    oneLine(call.phase ?? ""),
    oneLine(call.model ?? (call.kind === "agent" ? "" : call.kind)),
    call.model ? tokens(totalTokens(row)) : "",
    call.model ? costOf(call.usage) : "",
    took(row.ms),
  ]
}

interface Props {
  readonly run: Run
  readonly rows: ReadonlyArray<Row>
  readonly opened: number | undefined
  readonly list: RefObject<HTMLDivElement | null>
  /** The list goes back to its top when this changes. */
  readonly filter: unknown
}

/** Arrow keys move through it, and Enter opens a call. */
export const CallList = ({ run, rows, opened, list, filter }: Props): VNode => {
  const [order, setOrder] = useKept(`${run.id} order`, "#")
  const [top, setTop] = useState(0)
  const [cursor, setCursor] = useState<number>()
  const sorted = useMemo(() => rows.toSorted((a, b) => ORDERS[order]!(b) - ORDERS[order]!(a)), [rows, order])
  const heights = HEIGHTS[useNarrow() ? "narrow" : "wide"]
  /** Where each row starts, and then where the last one ends. */
  const tops = useMemo(() => {
    let y = 0
    return [0, ...sorted.map(({ call }) => (y += heights.row + (call.status === "failed" ? heights.reason : 0)))]
  }, [sorted, heights])
  const active = useMemo(() => Math.max(0, sorted.indexOf(run.rows.get(cursor ?? -1)!)), [sorted, cursor])
  useLayoutEffect(() => {
    list.current!.scrollTop = 0
    setCursor(undefined)
  }, [filter, order])

  const open = ({ call }: Row): void => {
    setCursor(call.id)
    location.hash = linkTo(run.id, call.id)
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Enter" && sorted[active]) return open(sorted[active])
    if (MOVES[event.key] === undefined) return
    event.preventDefault()
    const next = Math.max(0, Math.min(sorted.length - 1, active + MOVES[event.key]!))
    const box = list.current!
    box.scrollTop = Math.min(tops[next]!, Math.max(box.scrollTop, (tops[next + 1] ?? 0) - box.clientHeight))
    box.scrollIntoView({ block: "nearest" })
    setCursor(sorted[next]?.call.id)
  }

  const topmost = tops.findLastIndex((y) => y <= top)
  const first = Math.max(0, Math.min(topmost, sorted.length - ROWS_IN_SIGHT) - SPARE_ROWS)
  return (
    <section class="card calls">
      <div class="row head">
        {COLUMNS.map((title) => (
          <span key={title}>
            {title in ORDERS ? (
              <button aria-pressed={order === title} aria-label={`Sort by ${title}`} onClick={() => setOrder(title)}>
                {title}
              </button>
            ) : (
              title
            )}
          </span>
        ))}
      </div>
      <div
        ref={list}
        role="listbox"
        aria-label="Calls"
        aria-activedescendant={sorted[active] && `call-${sorted[active].call.id}`}
        tabIndex={0}
        style={{ maxHeight: `${ROWS_IN_SIGHT * HEIGHTS.wide.row}px` }}
        onScroll={({ currentTarget }) => setTop(currentTarget.scrollTop)}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: `${tops.at(-1)!}px`, paddingTop: `${tops[first]!}px` }}>
          {sorted.slice(first, first + ROWS_IN_SIGHT + 2 * SPARE_ROWS).map((row, at) => (
            <div
              key={row.call.id}
              id={`call-${row.call.id}`}
              role="option"
              class={`row ${first + at === active ? "active" : ""}`}
              style={{ height: `${tops[first + at + 1]! - tops[first + at]!}px` }}
              aria-selected={row.call.id === opened}
              aria-posinset={first + at + 1}
              aria-setsize={sorted.length}
              onClick={() => open(row)}
            >
              {cellsOf(row, run).map((cell) => (
                <span>{cell}</span>
              ))}
              {row.call.status === "failed" && <p class="reason">{oneLine(row.call.detail ?? "", 300)}</p>}
            </div>
          ))}
        </div>
      </div>
      {sorted.length === 0 && (
        <p class="empty">{run.rows.size === 0 ? "No calls so far." : "No call fits the filter."}</p>
      )}
    </section>
  )
}
