import type { Asker } from "./Decision.ts"
import { EDITING_TOOLS, namesTool, parseRules, type Rule } from "./Rule.ts"

/** An exception that spares nothing, which marks where the deny rules of one source start. */
const FENCE = "Read(!)"

const isException = ({ tool, specifier }: Rule): boolean => tool !== "Bash" && specifier?.startsWith("!") === true

/** One source's deny rules, ready to follow another's. A project's `Read(!.env)` must not undo the user's `Read(.env)`. */
export const fenced = (deny: ReadonlyArray<string>): ReadonlyArray<string> =>
  parseRules(deny).some(isException) ? [FENCE, ...deny] : deny

/** As in Claude Code, `Read(!x)` is an exception to the relative rules before it in its own source. */
const withExceptions = (rules: ReadonlyArray<Rule>): ReadonlyArray<Rule> => {
  let later: Array<Rule> = []
  const folded = rules.toReversed().flatMap((rule) => {
    if (isException(rule)) {
      later = rule.text === FENCE ? [] : [...later, rule]
      return []
    }
    const own = /^[/~]/.test(rule.specifier ?? "/") ? [] : later.filter(({ tool }) => tool === rule.tool)
    return [own.length === 0 ? rule : { ...rule, except: own.map(({ specifier = "" }) => specifier.slice(1)) }]
  })
  return folded.toReversed()
}

/** The policy's deny rules and the call's own. A bare name in `disallowedTools` takes away that tool and no other. */
export const denyRules = ({ policy, disallowedTools = [] }: Asker): ReadonlyArray<Rule> => [
  ...withExceptions(parseRules(policy.deny)),
  ...withExceptions(parseRules(disallowedTools)).filter((rule) => rule.specifier !== undefined),
]

/** Why an agent cannot have a tool at all, or `undefined` if it can. */
export const whyWithheld = (asker: Asker, tool: string): string | undefined => {
  if (asker.readOnly && EDITING_TOOLS.includes(tool)) return `This agent is read-only, so it has no ${tool} tool.`
  const covers = (rule: Rule): boolean => namesTool(rule, tool, "deny")
  const removes = (rule: Rule): boolean => rule.specifier === undefined && covers(rule)
  const listed = asker.tools === undefined || parseRules(asker.tools).some(covers)
  if (!listed || parseRules(asker.disallowedTools ?? []).some(removes)) return `This agent has no ${tool} tool.`
  const rule = parseRules(asker.policy.deny).find(removes)
  return rule === undefined ? undefined : `The deny rule ${rule.text} forbids ${tool}.`
}
