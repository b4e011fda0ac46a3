/** Findings for code scanning, as SARIF 2.1.0 with the fields that GitHub requires. */
import type { Report } from "@convoke/runtime"
import type { Finding } from "@convoke/runtime/host"
import { isAbsolute } from "node:path"
import { pathToFileURL } from "node:url"
import packageJson from "../../package.json" with { type: "json" }

const LEVELS = { blocker: "error", major: "warning", minor: "note", high: "error", medium: "warning", low: "note" }

/** GitHub refuses a file with more. */
const MAX_RESULTS = 25_000

interface Result extends Pick<Finding, "rule" | "file" | "message"> {
  readonly severity: keyof typeof LEVELS
  readonly line?: number | undefined
  readonly column?: number | undefined
}

const uriOf = (file: string): string =>
  isAbsolute(file) ? pathToFileURL(file).href : file.toWellFormed().split(/[/\\]/).map(encodeURIComponent).join("/")

const ruleOf = (id: string): object => {
  const about = { text: `Convoke: ${id}` }
  return { id, shortDescription: about, fullDescription: about, help: about }
}

const logOf = (results: ReadonlyArray<Result>, aboutRun?: object): object => ({
  $schema: "https://json.schemastore.org/sarif-2.1.0.json",
  version: "2.1.0",
  runs: [
    {
      tool: {
        driver: {
          name: "convoke",
          version: packageJson.version,
          rules: Array.from(new Set(results.map(({ rule }) => rule)), ruleOf),
        },
      },
      ...aboutRun,
      columnKind: "utf16CodeUnits",
      results: results.map(({ rule, severity, file, line = 1, column, message }) => ({
        ruleId: rule,
        level: LEVELS[severity],
        message: { text: message },
        locations: [
          {
            physicalLocation: {
              artifactLocation: { uri: uriOf(file) },
              region: { startLine: line, startColumn: column },
            },
          },
        ],
      })),
    },
  ],
})

/** What `convoke check` has found. */
export const sarifOf = (findings: ReadonlyArray<Finding>): object =>
  logOf(findings.map(({ message, fix, ...rest }) => ({ ...rest, message: `${message} ${fix}`.trim() })))

/** In a SARIF message, square brackets make a link and braces a placeholder. */
const asText = (message: string): string => message.replaceAll(/[\\[\]]/g, "\\$&").replaceAll(/[{}]/g, "$&$&")

/** What a run has found. One that did not complete says so, as no result then proves nothing. */
export const sarifOfRun = ({ name, status, dryRun, findings, problems, error }: Report): object => {
  const leftOut = findings.length > MAX_RESULTS && `Only the ${MAX_RESULTS} most severe findings are listed.`
  const faults = [dryRun && "The answers were simulated.", error, leftOut, ...problems].filter(
    (text) => typeof text === "string",
  )
  const invocation = {
    executionSuccessful: status === "completed",
    toolExecutionNotifications: faults.map((text) => ({ level: "error", message: { text: asText(text) } })),
  }
  return logOf(
    findings.slice(0, MAX_RESULTS).map(({ rule, message, ...rest }) => ({
      ...rest,
      rule: rule === undefined ? name : `${name}/${rule}`,
      message: asText(message),
    })),
    // The category keeps one workflow's upload from closing the alerts of another.
    { automationDetails: { id: `${name}/` }, invocations: [invocation] },
  )
}
