/** A run as GitHub Actions shows it: annotations on the code, and a summary of the step. */
import type { Report } from "@convoke/runtime"
import { count, dollars, oneLine, plain } from "../terminal/Text.ts"
import { findingCounts, placeOf } from "./FindingLines.ts"

const COMMANDS = { high: "error", medium: "warning", low: "notice" }

/** GitHub shows no more annotations of a job than this. */
const MAX_ANNOTATIONS = 50
/** These keep a summary under GitHub's limit of 1 MiB, however its text is escaped. */
const [MAX_ROWS, MAX_PROBLEMS, MAX_COLUMNS] = [100, 20, 1000]

const asData = (text: string): string => plain(text).replaceAll(/[%\r\n]/g, encodeURIComponent)
const asProperty = (text: string): string => asData(text).replaceAll(/[:,]/g, encodeURIComponent)

/** The runner's commands that put findings on their lines. */
export const annotationsOf = ({ name, findings }: Report): Array<string> =>
  findings.slice(0, MAX_ANNOTATIONS).map(({ file, line, severity, message, rule }) => {
    const title = `${name}: ${severity}${rule ? `, ${rule}` : ""}`
    const properties = [`file=${asProperty(file)}`, ...(line ? [`line=${line}`] : []), `title=${asProperty(title)}`]
    return `::${COMMANDS[severity]} ${properties.join(",")}::${asData(message)}`
  })

/** Markdown is not read inside a block of HTML, which goes on until a blank line. So text on one line stays text. */
const element = (tag: string, text: string, columns = MAX_COLUMNS): string =>
  `<${tag}>${oneLine(text, columns).replaceAll(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</${tag}>`

/** What to add to the file that `GITHUB_STEP_SUMMARY` names. */
export const stepSummaryOf = ({ name, run, status, findings, problems, error, agents, usage }: Report): string => {
  const rows = findings
    .slice(0, MAX_ROWS)
    .map(
      (it) =>
        `<tr>${element("td", it.severity)}<td>${element("code", placeOf(it), 200)}</td>${element("td", it.message)}</tr>`,
    )
  const faults = [...new Set([...(error ? [error] : []), ...problems])].slice(0, MAX_PROBLEMS)
  const facts = [
    status === "completed" ? findingCounts(findings) : `${findingCounts(findings)} so far`,
    `${count(agents.total, "agent")}, ${agents.cached} reused`,
    dollars(usage.usd),
    `run ${run}`,
  ]
  const lines = [
    element("h2", `${name}: ${status}`),
    element("p", facts.join(" · ")),
    ...(faults.length > 0 ? ["<ul>", ...faults.map((text) => element("li", text)), "</ul>"] : []),
    ...(rows.length > 0
      ? ["<table>", "<tr><th>Severity</th><th>Place</th><th>Finding</th></tr>", ...rows, "</table>"]
      : []),
    ...(findings.length > MAX_ROWS
      ? [element("p", `${findings.length - MAX_ROWS} more are in --json and --sarif.`)]
      : []),
  ]
  return `\n${lines.join("\n")}\n\n`
}
