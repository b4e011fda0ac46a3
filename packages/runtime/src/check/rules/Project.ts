/** What a script expects of the project around it: agent types, other workflows, and its own place. */
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import { existsSync } from "node:fs"
import { basename, dirname, join, resolve } from "node:path"
import { findWorkflow, scanWorkflows } from "../../frontends/script/SavedWorkflows.ts"
import { type ParsedScript, readScript } from "../../frontends/script/syntax/Parse.ts"
import { ancestors, filesIn, once, shownPath } from "../../host/Files.ts"
import { formatFinding } from "../../host/Rejected.ts"
import { plugins } from "../../project/Plugins.ts"
import { builtinNames } from "../../workflows/builtin/index.ts"
import { jsonOf, namesOf, optionNode } from "../flow/AgentShapes.ts"
import { isCaught, type Site } from "../flow/Facts.ts"
import { Outline } from "../flow/Outline.ts"
import type { Objection, Rule, Subject } from "./AuditRule.ts"
import { probedPaths } from "./Names.ts"

const CLAUDE_CODE_BYTES = 512 * 1024

const isInProject = ({ path, place }: Subject): boolean =>
  ancestors(dirname(path)).some(
    (folder) =>
      folder !== place.home &&
      [".git", ".claude", ".claude-plugin", ".convoke"].some((name) => existsSync(join(folder, name))),
  )

/** Whether a script is where Claude Code looks for saved ones. */
const isSaved = ({ path }: Subject): boolean => {
  const above = dirname(dirname(path))
  return (
    basename(dirname(path)) === "workflows" &&
    (basename(above) === ".claude" || existsSync(join(above, ".claude-plugin")))
  )
}

/** Whether a call's throw reaches a `catch`. A stage on the way would turn it into `null` first. */
const isHandled = ({ frames }: Site): boolean =>
  frames.findLast(({ kind }) => kind === "try" || kind === "stage")?.kind === "try"

const unknownTypes: Rule = function* (subject) {
  const { facts, agentTypes, place, path } = subject
  // A type is reported at its first call, and a handled call must not hide one that is not.
  for (const call of facts.calls.toSorted((a, b) => Number(isHandled(a)) - Number(isHandled(b)))) {
    for (const name of namesOf(call, "agentType").filter(Boolean)) {
      const found = agentTypes(name)
      if (Result.isSuccess(found)) continue
      const plugin = name.includes(":") ? name.split(":")[0] : undefined
      const mayExist = plugin ? plugins(place, path).every((it) => it.name !== plugin) : !isInProject(subject)
      const define = plugin ? `Install the plugin "${plugin}" with that agent` : `Define \`.claude/agents/${name}.md\``
      yield {
        rule: "agent-type-unknown",
        at: optionNode(call, "agentType"),
        cause: name,
        severity: mayExist || isHandled(call) ? "minor" : undefined,
        message: found.failure,
        fix: `${define}, or use \`model\` and \`effort\`.`,
      }
    }
  }
}

/** Whether a script calls `workflow()` on every path. */
const alwaysNests = ({ tree }: ParsedScript): boolean => {
  const outline = new Outline(tree)
  const firstExit = outline.all("ReturnStatement").find((node) => !outline.functionOf(node))?.end ?? Infinity
  return outline
    .callsOf("workflow")
    .some(
      (call) =>
        call.end <= firstExit &&
        !outline.above(call, ({ type }) =>
          /Function|^(?:If|Try|Switch|For|While|Conditional|Logical|Member)/.test(type),
        ),
    )
}

const workflowReferences: Rule = function* ({ facts, place, path: own }) {
  const saved = once(() => scanWorkflows(place, own))
  for (const use of facts.globals.filter((it) => it.name === "workflow" && !isCaught(it))) {
    const object = (message: string, fix: string, severity?: "blocker"): Objection => ({
      rule: "workflow-reference",
      at: use.node,
      message,
      fix,
      severity,
    })
    const target = jsonOf(use.value)
    let path =
      Predicate.isObject(target) && Predicate.isString(target.scriptPath)
        ? resolve(place.folder, target.scriptPath)
        : undefined
    if (Predicate.isString(target)) {
      const found = findWorkflow(saved(), target, builtinNames)
      const isBroken = saved().passedOver.some((it) => basename(it.path, ".js") === target)
      if (Result.isSuccess(found)) path = found.success.path
      else if (!builtinNames.includes(target)) {
        yield object(found.failure, "Use a name that `convoke list` shows.", isBroken ? "blocker" : undefined)
      }
    }
    if (path === undefined) continue
    const file = shownPath(place, path)
    const child = readScript(file, path)
    if (!existsSync(path)) yield object(`There is no script ${file}.`, "Give its path from the working folder.")
    else if (Result.isFailure(child)) {
      yield object(`The workflow cannot be loaded: ${formatFinding(child.failure[0]!)}`, `Correct ${file}.`, "blocker")
    } else if (alwaysNests(child.success)) {
      yield object(`${file} calls \`workflow()\` itself.`, "Nesting is one level deep: call both from here.", "blocker")
    }
  }
}

const notPortable: Rule = function* (subject) {
  const { outline, facts, source, path } = subject
  if (!isSaved(subject)) return
  const meta = outline.tree.body[0]!
  const object = (at: Objection["at"], what: string, fix: string): Objection => ({
    rule: "not-portable",
    at,
    fix,
    cause: what,
    message: `This runs in Convoke but not in Claude Code, which ${what}.`,
  })
  for (const node of probedPaths(outline).has("convoke") ? [] : outline.free.filter(({ name }) => name === "convoke")) {
    yield object(node, "has no `convoke`", "Test `typeof convoke` first, and have an agent do it otherwise.")
  }
  for (const call of facts.calls) {
    const { schema } = call
    if (!Predicate.isObject(schema) || schema.type === "object" || ("type" in schema && schema.type === undefined))
      continue
    yield object(
      optionNode(call, "schema"),
      "needs an object at the root of a schema",
      "Wrap it in an object with one property.",
    )
  }
  const [read] = outline.variableOf(outline.all("VariableDeclarator")[0]?.id)?.reads ?? []
  if (read) yield object(read, "does not let the body read `meta`", "Write the value out.")
  if (Buffer.byteLength(source) > CLAUDE_CODE_BYTES)
    yield object(meta, "takes at most 512 KiB", "Pass data through `args`.")
  if (!path.endsWith(".js")) yield object(meta, "finds only `.js` files", "Rename the file.")
}

const nameCollision: Rule = function* (subject) {
  const { path, meta, tree } = subject
  if (!isSaved(subject)) return
  const twin = filesIn(dirname(path), ".js").find(
    (other) => other !== path && Result.getOrUndefined(readScript(other, other))?.meta.name === meta.name,
  )
  if (twin === undefined) return
  const message = `${basename(twin)} is also named ${JSON.stringify(meta.name)}, so only one of them runs by that name.`
  yield { rule: "name-collision", at: tree.body[0]!, message, fix: "Rename one." }
}

/** The rules that can find a blocker in what a script expects of its project. */
export const referenceRules: ReadonlyArray<Rule> = [unknownTypes, workflowReferences]

/** The rules on saved scripts. */
export const savedRules: ReadonlyArray<Rule> = [notPortable, nameCollision]
