/** Splits a task file's body into the sections of its nodes, and those at their role markers. */
import { type At, type Faults, quote, type Written } from "../model/Faults.ts"
import type { Role } from "../model/TaskModel.ts"
import { type Block, blocksOf } from "./MarkdownBlocks.ts"
import type { Declared } from "./Nodes.ts"

/** A run of a section's lines. With no role, it is for all. */
interface Passage extends Written {
  readonly role: Role | undefined
}

/** A node's prompt, and the line of its heading. */
export interface Section {
  readonly at: At
  readonly passages: ReadonlyArray<Passage>
}

interface Body {
  readonly lines: ReadonlyArray<string>
  readonly at: (line: number) => At
  readonly faults: Faults
}

const marker = (role: string, closing = ""): string => `<!-- ${closing}crewplane:${role} -->`

const readPassages = (
  { lines, at, faults }: Body,
  node: Declared,
  { from, to }: Pick<Block, "from" | "to">,
  comments: ReadonlyArray<Block>,
): ReadonlyArray<Passage> => {
  const passages: Array<Passage> = []
  const refuse = (line: number, fault: string, fix: string): undefined =>
    faults.block("role-marker", at(line), `The section of node ${quote(node.id)} ${fault}.`, fix)
  const open: Array<{ readonly role: Role; readonly line: number }> = []
  let next = from
  const cut = (end: number, resume: number): void => {
    const text = end > next ? `${lines.slice(next, end).join("\n")}\n` : ""
    passages.push({ text, at: at(next), role: open.at(-1)?.role })
    next = resume
  }

  for (const { text, from: line, to: after } of comments) {
    if (text.indexOf("-->") !== text.length - 3 && text.includes("-->")) {
      const message = `A marker in node ${quote(node.id)} shares its line, so it is text and goes to every role.`
      faults.add("minor", "role-marker", at(line), message, "Put it on a line of its own.")
      continue
    }
    const [, closing, name] = /^<!--\s*(\/?)crewplane:(executor|reviewer)\s*-->$/i.exec(text) ?? []
    const role = name?.toLowerCase() as Role | undefined
    const inner = open.at(-1)
    cut(line, after)
    if (role === undefined) {
      refuse(line, `has the unknown marker ${quote(text)}`, `Use ${marker("executor")} or ${marker("reviewer")}.`)
    } else if (closing === "") {
      if (inner) refuse(line, `nests the ${role} block in the ${inner.role} block`, "Close the outer one first.")
      if (role === "reviewer" && node.kind === "agent" && node.settings.mode !== "review") {
        refuse(line, "has a reviewer block, but the node is no review loop", "Remove it, or add a reviewer.")
      }
      open.push({ role, line })
    } else if (open.pop() === undefined) {
      refuse(line, `closes the ${role} block, which is not open`, `Add ${marker(role)} before it.`)
    } else if (inner!.role !== role) {
      refuse(line, `closes the ${inner!.role} block as ${role}`, `Write ${marker(inner!.role, "/")}.`)
    } else if (passages.at(-1)!.at.line === at(inner!.line + 1).line && passages.at(-1)!.text.trim() === "") {
      refuse(inner!.line, `has a blank ${role} block`, "Fill it in, or remove its markers.")
    }
  }
  cut(to, to)
  for (const { role, line } of open) refuse(line, `never closes its ${role} block`, `Add ${marker(role, "/")}.`)
  return passages
}

const holdsOnlyComments = (text: string): boolean => text.replaceAll(/<!--.*?(?:-->|$)/gs, "").trim() === ""

/** The section of each node, by id. `start` is the body's first line. */
export const readSections = (
  markdown: string,
  start: At,
  nodes: ReadonlyMap<string, Declared>,
  faults: Faults,
): ReadonlyMap<string, Section> => {
  const lines = markdown.split("\n")
  const at = (line: number): At => ({ file: start.file, line: start.line + line })
  const found: Array<{ readonly heading: Block; readonly comments: Array<Block> }> = []
  const otherHeadings: Array<string> = []
  for (const block of blocksOf(markdown)) {
    if (block.kind === "##" && nodes.has(block.text)) found.push({ heading: block, comments: [] })
    else if (block.kind.startsWith("#")) otherHeadings.push(`${block.kind} ${block.text}`)
    else if (/^<!--\s*\/?crewplane:/i.test(block.text)) found.at(-1)?.comments.push(block)
  }

  const sections = new Map<string, Section>()
  for (const [index, { heading, comments }] of found.entries()) {
    const node = nodes.get(heading.text)!
    const refuse = (fault: string, fix: string): undefined =>
      faults.block("section", at(heading.from), `Node ${quote(node.id)} ${fault}.`, fix)
    const range = { from: heading.to, to: found[index + 1]?.heading.from ?? lines.length }
    const passages = readPassages({ lines, at, faults }, node, range, comments)
    if (sections.has(node.id)) refuse("has a second section", "Join the two, or rename this heading.")
    else sections.set(node.id, { at: at(heading.from), passages })
    if (node.kind === "input") refuse("is an input node, which has no section", "Remove the section.")
    if (node.kind === "foreach" && !passages.every(({ text }) => holdsOnlyComments(text))) {
      refuse("is a foreach node, whose section may hold only comments", "Move the text to the child workflow.")
    }
  }
  for (const { id, kind, at: declaredAt } of nodes.values()) {
    if (sections.has(id) || kind === "input" || kind === "broken") continue
    const near = faults.suggest(`## ${id}`, otherHeadings, "")
    const fix = `${near.replace(/^Did you mean (.*)\?$/s, "The heading $1 does not count.")} Add the heading "## ${id}".`
    faults.block("section", declaredAt, `Node ${quote(id)} has no section.`, fix.trim())
  }
  return sections
}
