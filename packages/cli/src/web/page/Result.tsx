/** The tab of what the workflow returned or, after a pilot, of what its items did. */
import type { Sample } from "@convoke/core/engine"
import type { VNode } from "preact"
import { useMemo } from "preact/hooks"
import { sampledItems } from "../../reports/SampleItems.ts"
import { plain } from "../../terminal/Text.ts"
import { type Run, useResult } from "./Hooks.ts"
import { graphOf, type NodeResult, resultsOf } from "./Nodes.ts"
import { Notice, Status } from "./Parts.tsx"
import { Readable, Report, usePageful } from "./Readable.tsx"

const asMarkdown = (results: ReadonlyArray<NodeResult>): string =>
  results
    .flatMap(({ id, status, error, output, findings }) => [
      `# ${id} (${status})`,
      error,
      output,
      findings && `## Findings\n\n${findings}`,
    ])
    .filter(Boolean)
    .join("\n\n")

const Node = ({ id, status, error, output, findings }: NodeResult): VNode => (
  <section class="output" aria-label={id}>
    <h2>
      {plain(id)} <Status of={status} />
    </h2>
    {error && <Notice tone="failed">{plain(error)}</Notice>}
    {output && <Readable value={output} />}
    {findings && (
      <details>
        <summary>Findings</summary>
        <Readable value={findings} />
      </details>
    )}
  </section>
)

const Nodes = ({ results }: { readonly results: ReadonlyArray<NodeResult> }): VNode => {
  const [shown, more] = usePageful(results)
  return (
    <>
      {shown.map((result) => (
        <Node key={result.id} {...result} />
      ))}
      {more}
    </>
  )
}

const Items = ({ sample }: { readonly sample: Sample }): VNode => {
  const [shown, more] = usePageful(useMemo(() => sampledItems(sample), [sample]))
  return (
    <div class="card result">
      {shown.map(({ title, value, error }) => (
        <section class="output" aria-label={title}>
          <h2>{title}</h2>
          {error === undefined ? <Readable value={value} /> : <Notice tone="failed">{plain(error)}</Notice>}
        </section>
      ))}
      {more}
    </div>
  )
}

interface Props {
  readonly run: Run
  /** The only node of a task file to show. */
  readonly node: string | undefined
}

/** A task file's result is shown node by node. */
export const Result = ({ run, node }: Props): VNode => {
  const { value, error } = useResult(run)
  const graph = graphOf(run.state)
  const report = useMemo(() => {
    const name = `${run.id}-${node ?? "result"}`
    if (!graph) return <Report name={name} value={value} />
    const results = resultsOf(graph, value).filter((result) => node === undefined || result.node === node)
    return (
      <Report name={name} value={asMarkdown(results)}>
        <Nodes results={results} />
      </Report>
    )
  }, [value, graph, node])
  if (run.state.sample) return <Items sample={run.state.sample} />
  if (error) return <Notice tone="failed">{error}</Notice>
  if (value === undefined) return <p class="card empty">Loading…</p>
  if (value === null) return <p class="card empty">The run has no result{run.state.status === "running" && " yet"}.</p>
  return <div class="card result">{report}</div>
}
