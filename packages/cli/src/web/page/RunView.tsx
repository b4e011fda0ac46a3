/** One run: its heading, its totals, whatever needs a person, and the tabs. */
import { RunState, Usage } from "@convoke/core/engine"
import type { ComponentChildren, VNode } from "preact"
import { useMemo } from "preact/hooks"
import { shortfalls } from "../../reports/Standing.ts"
import { waitCounts } from "../../reports/Waiting.ts"
import { costOf, count, dollars, duration, oneLine, plain, tokens } from "../../terminal/Text.ts"
import { CallPanel } from "./CallPanel.tsx"
import { Calls, type Filter } from "./Calls.tsx"
import { Controls } from "./Controls.tsx"
import { Diff } from "./Diff.tsx"
import { Findings } from "./Findings.tsx"
import { GraphView } from "./Graph.tsx"
import { linkTo, type Run, useKeys, useRun, useTitle } from "./Hooks.ts"
import { graphOf } from "./Nodes.ts"
import { figure, Meter, Notice, Status } from "./Parts.tsx"
import { Requests } from "./Requests.tsx"
import { Result } from "./Result.tsx"
import { snapshot } from "./Source.ts"
import { useKept } from "./StoredChoices.ts"
import { Costs, Log } from "./Tabs.tsx"

const KEYS = { f: "filter", "↑ ↓": "calls", Enter: "open", Esc: "back", "+ − 0": "zoom", "[ ]": "pan" }
const STEERING_KEYS = { p: "pause or resume", x: "stop", r: "retry the open call" }

const Tile = ({ title, children }: { readonly title: string; readonly children: ComponentChildren }): VNode => (
  <section class="card tile" aria-label={title}>
    <h2>{title}</h2>
    {children}
  </section>
)

const Totals = ({ run }: { readonly run: Run }): VNode => {
  const { usage, started, attempt } = run.state
  const { total, done, failed, running, reused, saved } = useMemo(
    () => RunState.tally(RunState.agentsOf(run.state)),
    [run],
  )
  const { maxUsd, budget, concurrency = 0 } = started?.limits ?? {}
  const asides = Object.entries({ running, failed, reused }).filter(([, n]) => n > 0)
  return (
    <div class="tiles">
      <Tile title="Agents">
        <b>{figure(done + failed)}</b> of {figure(total)}
        <Meter share={(done + failed) / total} />
        <p>{asides.map(([word, n]) => `${figure(n)} ${word}`).join(" · ")}</p>
      </Tile>
      <Tile title="Cost">
        <b>{usage.unpriced && usage.usd > 0 ? `${dollars(usage.usd)}?` : costOf(usage)}</b>
        {maxUsd !== undefined && (usage.usd > 0 || !usage.unpriced) && ` of $${maxUsd}`}
        <Meter share={usage.usd / (maxUsd ?? Infinity)} />
        <p>
          {usage.unpriced
            ? "A model has no known price, so one is assumed"
            : reused > 0 && `${costOf(saved)} saved by reuse`}
        </p>
      </Tile>
      <Tile title="Tokens">
        <b>{tokens(Usage.totalInput(usage) + usage.output)}</b>
        <p>
          {tokens(Usage.totalInput(usage))} in · {tokens(usage.output)} out
          {budget !== undefined && ` · budget ${tokens(budget)} out`}
        </p>
      </Tile>
      <Tile title="Time">
        <b>{duration(run.elapsed)}</b>
        <p>
          {attempt > 1 && `${count(attempt, "attempt")} · `}up to {concurrency} at once
        </p>
      </Tile>
    </div>
  )
}

const Standing = ({ run }: { readonly run: Run }): VNode | undefined => {
  const { status } = run.state
  const why = useMemo(() => shortfalls(run.state).join("\n"), [run])
  return why ? <Notice tone={status === "failed" ? status : "waiting"}>{plain(why)}</Notice> : undefined
}

const Shared = ({ takenAt }: { readonly takenAt: number }): VNode => (
  <Notice tone="queued">
    A copy of this run as of {new Date(takenAt).toLocaleString()}. It contains every prompt, tool call, tool output and
    answer, the log and the result, and so whatever the agents read. Look through it before you share it.
  </Notice>
)

const Loaded = ({ run, opened, isLive }: { run: Run; opened: number | undefined; isLive: boolean }): VNode => {
  const { id, state } = run
  const { name = "", description = "", dryRun, forkOf } = state.started ?? {}
  const graph = graphOf(state)
  const [tab, setTab] = useKept(`${id} tab`, "Timeline")
  const [filter, setFilter] = useKept<Filter>(`${id} filter`, { text: "" })
  const showNode = (title: string, node: string): void => (setFilter({ text: "", node }), setTab(title))
  const tabs: Record<string, VNode> = {
    Timeline: <Calls run={run} opened={opened} filter={filter} setFilter={setFilter} />,
    ...(graph && { Graph: <GraphView run={run} graph={graph} show={showNode} /> }),
    Cost: <Costs run={run} />,
    Log: <Log run={run} />,
    Result: <Result run={run} node={filter.node} />,
    ...(!snapshot && !dryRun && { Edits: <Diff run={run} /> }),
    ...(state.findings.length > 0 && { Findings: <Findings run={run} /> }),
  }
  const titles = Object.keys(tabs)
  const problems = useMemo(() => state.notes.filter(({ level }) => level === "problem").length, [run])
  const waits = useMemo(() => plain(waitCounts(state.calls.values(), state).join(" · ")), [run])
  const row = opened === undefined ? undefined : run.rows.get(opened)
  useKeys({
    ...Object.fromEntries(titles.map((title, at) => [at + 1, () => setTab(title)])),
    Escape: () => (location.hash = location.hash === linkTo(id) || !row ? "#/" : linkTo(id)),
  })
  const requests = useMemo(() => RunState.openRequests(state), [run])
  const status = state.status === "running" && requests.length > 0 ? "needs you" : state.status
  useTitle(status === "needs you" ? `Needs you: ${oneLine(name, 40)}` : `${oneLine(name, 40)} (${status})`)
  return (
    <>
      <div class="heading">
        <div>
          <h1>
            {oneLine(name)} <Status of={status} />
            {dryRun && <span class="flag">dry run: every answer is simulated</span>}
            {forkOf && <span class="flag">fork of {forkOf}</span>}
          </h1>
          <p class="soft">{oneLine(description, 300)}</p>
        </div>
        {isLive && <Controls run={run} />}
      </div>
      {isLive && <Requests run={run} open={requests} />}
      <Standing run={run} />
      <Totals run={run} />
      <nav class="tabs" aria-label="Views of the run">
        {titles.map((title, at) => (
          <button
            key={title}
            aria-current={title === tab}
            aria-keyshortcuts={`${at + 1}`}
            onClick={() => setTab(title)}
          >
            {title}
            {title === "Findings" && <span class="flag">{figure(state.findings.length)}</span>}
            {title === "Log" && problems > 0 && <span class="flag failed">{count(problems, "problem")}</span>}
          </button>
        ))}
        {waits && (
          <p class="waits" title={waits}>
            Waiting: {waits}
          </p>
        )}
      </nav>
      {filter.node !== undefined && (tab === "Timeline" || tab === "Result") && (
        <div class="filters">
          <button class="chip only" aria-pressed onClick={() => setFilter({ ...filter, node: undefined })}>
            Only the node {oneLine(filter.node, 40)} ✕
          </button>
        </div>
      )}
      {tabs[tab] ?? tabs.Timeline}
      <footer>
        {Object.entries({ [`1–${titles.length}`]: "tabs", ...KEYS, ...(isLive && STEERING_KEYS) }).map(
          ([keys, use]) => (
            <span key={keys}>
              <kbd>{keys}</kbd> {use}
            </span>
          ),
        )}
      </footer>
      {row && <CallPanel key={opened} run={run} row={row} isLive={isLive} />}
    </>
  )
}

/** Follows a run and shows it, with the call that is `opened` beside it. */
export const RunView = ({ id, opened }: { readonly id: string; readonly opened: number | undefined }): VNode => {
  const { run, error } = useRun(id)
  return (
    <main>
      {snapshot && <Shared takenAt={snapshot.takenAt} />}
      {error && <Notice tone="failed">{error}</Notice>}
      {run ? (
        <Loaded run={run} opened={opened} isLive={!snapshot && !error} />
      ) : (
        !error && <p class="empty">Loading…</p>
      )}
    </main>
  )
}
