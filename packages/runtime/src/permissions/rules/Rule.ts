/** Claude Code's permission rule syntax: `Tool` or `Tool(specifier)`. */
import { fitsWildcard } from "../../host/Paths.ts"

/** A rule, taken apart. Without a specifier it covers every use of the tool. */
export interface Rule {
  readonly text: string
  readonly tool: string
  readonly specifier: string | undefined
  /** For a deny rule: the patterns of the `!` rules that make exceptions to it. */
  readonly except?: ReadonlyArray<string>
}

/** The tools that `Read(…)` rules govern. */
export const READING_TOOLS: ReadonlyArray<string> = ["Read", "Glob", "Grep"]
/** The tools that `Edit(…)` rules govern. */
export const EDITING_TOOLS: ReadonlyArray<string> = ["Edit", "Write", "MultiEdit", "NotebookEdit"]

const KNOWN_TOOLS = [...READING_TOOLS, ...EDITING_TOOLS, "Bash", "WebFetch", "WebSearch"]

const parseRule = (source: string): Rule | undefined => {
  const text = source.trim()
  const [, tool, inner] = /^([\w*.-]+)\s*(?:\((.*)\))?$/s.exec(text) ?? []
  if (tool === undefined) return undefined
  const specifier = inner?.trim()
  return { text, tool, specifier: specifier === "*" ? undefined : specifier }
}

/** The well-formed rules of a list. */
export const parseRules = (texts: ReadonlyArray<string>): ReadonlyArray<Rule> =>
  texts.flatMap((text) => parseRule(text) ?? [])

/** What is wrong with a rule and how to fix it, or `undefined` if it is sound. */
export const checkRule = (text: string): string | undefined => {
  const fault = faultOf(text.trim())
  return fault === undefined ? undefined : `The permission rule ${JSON.stringify(text)} ${fault}`
}

/** Whether it is a list, such as `Bash,Edit` or `Read Bash(ls *)`. A command such as `make ALL` is not. */
const holdsSeveral = (text: string): boolean =>
  /^(?:[A-Z]\w*|mcp__[\w*-]+)(?:\([^()]*\))?[\s,;|]+(?:[A-Z]\w*|mcp__[\w*-]+)(?:[\s,;|(]|$)/.test(text) ||
  /^\w+(?:\s*,\s*\w+)+$/.test(text)

const faultOf = (text: string): string | undefined => {
  const rule = parseRule(text)
  if (text === "") return "is empty. Write a tool's name, such as Bash or Bash(npm test *)."
  if (holdsSeveral(text)) return "holds several rules. Give each one separately, as in --allow Bash --allow Edit."
  if (rule === undefined) {
    return /^\w+\s*\(/.test(text)
      ? 'does not end with ")". Write it like Bash(npm test *).'
      : `is not Tool or Tool(pattern). For a shell command, write Bash(${text}).`
  }
  const { tool, specifier } = rule
  const known = KNOWN_TOOLS.find((name) => name.toLowerCase() === tool.toLowerCase())
  if (known !== undefined && known !== tool) return `misspells its tool. Write ${known}${text.slice(tool.length)}.`
  if (tool.startsWith("mcp__")) {
    return specifier === undefined ? undefined : `gives an MCP tool a pattern, which it cannot have. Write ${tool}.`
  }
  if (!/^[A-Z*]/.test(tool)) return `names no tool. For a shell command, write Bash(${tool} *).`
  if (specifier === undefined) return undefined
  if (specifier === "") return `has empty parentheses. Write ${tool} to cover every use, or put a pattern in them.`
  if (tool === "Bash" && specifier === ":*") return 'has no command before ":*". Write it like Bash(npm test:*).'
  if (tool === "WebFetch" && !/^domain:\s*[^\s/]+$/.test(specifier)) {
    return `must name a domain. Write WebFetch(domain:${hostOf(specifier.replace(/^domain:/, "")) ?? "example.com"}).`
  }
  return undefined
}

/** Whether a rule is about this tool. Only a deny rule may reach beyond one MCP server with a wildcard. */
export const namesTool = (rule: Rule, tool: string, side: "allow" | "deny"): boolean => {
  if (!rule.tool.includes("*")) {
    return rule.tool === tool || (rule.tool.startsWith("mcp__") && tool.startsWith(`${rule.tool}__`))
  }
  return (side === "deny" || /^mcp__[^*]+__/.test(rule.tool)) && fitsWildcard(rule.tool, tool)
}

/** A `Bash(…)` specifier as a wildcard pattern. */
export const commandPattern = (specifier: string): string => specifier.replace(/\s*:\*$/, " *")

/** Whether a `Bash(…)` specifier covers one command. A trailing ` *` also covers the bare command. */
export const fitsCommand = (specifier: string, command: string): boolean => {
  const pattern = commandPattern(specifier)
  return fitsWildcard(pattern, command) || (pattern.endsWith(" *") && fitsWildcard(pattern.slice(0, -2), command))
}

/** A URL's host, in the form that domain rules are matched against. */
export const hostOf = (url: string): string | undefined => URL.parse(url)?.hostname.replace(/\.$/, "") || undefined

/** Whether a `domain:…` specifier covers a host. A wildcard crosses a dot only as a leading `*.` or on its own. */
export const fitsDomain = (specifier: string, host: string): boolean => {
  const pattern = /^domain:\s*(.+?)\.?$/.exec(specifier.toLowerCase())?.[1]
  if (pattern === undefined) return false
  if (pattern === "*") return true
  const wanted = pattern.split(".")
  const labels = wanted[0] === "*" ? host.split(".").slice(-wanted.length) : host.split(".")
  return labels.length === wanted.length && wanted.every((label, at) => fitsWildcard(label, labels[at]!))
}

/** Whether a `parameter:value` specifier covers a tool's input. */
export const fitsParameter = (specifier: string, input: Readonly<Record<string, unknown>>): boolean => {
  const [, name = "", pattern = ""] = /^(\w+)\s*:\s*(.*)$/s.exec(specifier) ?? []
  // These have rules of their own, which `Bash(command:*)` must not be taken for.
  const value = /^(command|url|(file_|notebook_)?path)$/.test(name) ? undefined : input[name]
  const scalar = typeof value === "string" || typeof value === "number" || typeof value === "boolean"
  return scalar && fitsWildcard(pattern, String(value))
}
