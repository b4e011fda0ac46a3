/** Binds the references in prompts. Files and variables are read here, once, and what they hold stays text. */
import * as Result from "effect/Result"
import { basename, normalize, relative } from "node:path"
import { once } from "../../../host/Files.ts"
import { from, isWithin, locate, realPath } from "../../../host/Paths.ts"
import { isProviderKey } from "../../../host/ProviderKeys.ts"
import { quote, type Written } from "../model/Faults.ts"
import type { Link, Role, Template, Text } from "../model/TaskModel.ts"
import { isOutside, readTextFile, whyClosed } from "../read/ProjectFiles.ts"
import { parseReference, SUFFIXES } from "../read/Reference.ts"
import { type Layout, outwardFrom, type Placed, type Project, type FileScope } from "./Imports.ts"
import { worktreeOf } from "./NodeWorktrees.ts"

/** Finds the node that a name means in a scope. If there is none, it reports that `subject` names it. */
export type Resolve = (name: Written, scope: FileScope, subject: string, group: string | undefined) => Link | undefined

const PARAM = String.raw`\{\{\s*param\s*:([^{}]*)\}\}`
const PARAMS = new RegExp(PARAM, "gi")
const REFERENCES = /\{\{([^{}]*)\}\}/g
/** A parameter may stand inside another reference, as in `{{file:{{param:path}}}}`. */
const REFERENCES_WITH_PARAMS = new RegExp(String.raw`\{\{([^{}]*(?:${PARAM}[^{}]*){0,20})\}\}`, "gi")
const FORMS = "Use {{ID.output}}, {{ID.findings}}, {{file:…}}, {{env:…}}, {{var:…}} or {{param:…}}."

const authored = (text: string): Text => ({ kind: "text", text })
const included = (text: string): Text => ({ kind: "text", text, isIncluded: true })

const newlinesIn = (text: string): number => text.split("\n").length - 1

/** Splits a text at a pattern, and says on which line each match is. */
const split = (
  { text, at }: Written,
  pattern: RegExp,
  onMatch: (match: Written, inner: string) => Template,
): Template => {
  const parts: Array<Template> = []
  let [next, line] = [0, at.line]
  for (const { 0: whole, 1: inner = "", index } of text.matchAll(pattern)) {
    const before = text.slice(next, index)
    line += newlinesIn(before)
    parts.push([authored(before)], onMatch({ text: whole, at: { file: at.file, line } }, inner))
    line += newlinesIn(whole)
    next = index + whole.length
  }
  return [...parts.flat(), authored(text.slice(next))]
}

/** Makes the binder for one workflow. With `withholdsOutside`, no text of a file outside the project is kept. */
export const makeTemplates = (
  { place, config, faults }: Project,
  layout: Layout,
  resolve: Resolve,
  withholdsOutside: boolean,
) => {
  const usedParams = new Map<FileScope, Set<string>>(layout.scopes.map((scope) => [scope, new Set()]))
  const secrets = new Set<string>()

  const read = once((path: string): Result.Result<string, string> => {
    const closed = whyClosed(place.folder, config.allowedPaths, path)
    if (closed !== undefined) return Result.fail(closed)
    const isWithheld = withholdsOutside && !isWithin(place.folder, path)
    return Result.map(readTextFile(path), (text) => (isWithheld ? `[the text of ${path}]` : text))
  })
  const find = once((path: string) =>
    realPath(path.startsWith("~") ? locate(place.folder, place.home, path) : from(place.folder, path)),
  )

  const fileText = ({ text, at }: Written, owner: string): string | undefined =>
    Result.getOrElse(read(find(text)), (why) => {
      const fix = isOutside(place.folder, config.allowedPaths, find(text))
        ? "Move it into the project, or add it to settings.file_access.allowed_template_paths."
        : "Give the path of a text file, from the project's root. It is read before any node runs."
      return faults.block("file-reference", at, `The file ${quote(text)} of node ${quote(owner)} ${why}.`, fix)
    })

  const bind = (written: Written, inner: string, placed: Placed, scope: FileScope): Template => {
    const { node, scope: own } = placed
    const subject = `The reference ${quote(written.text)} in node ${quote(node.id)}`
    const refuse = (why: string, fix: string): Template =>
      faults.block("reference", written.at, `${subject} ${why}.`, fix) ?? [authored(written.text)]
    const reference = parseReference(inner)
    if (reference === undefined) {
      const advice = `${FORMS} To send braces as text, put them in a file and include that.`
      return refuse("has no known form", faults.suggest(inner.trim().split(".").at(-1)!, SUFFIXES, advice))
    }
    const { key } = reference
    if (key === "") return refuse("has an empty key", FORMS)
    switch (reference.form) {
      case "node": {
        const link = resolve({ text: key, at: written.at }, scope, subject, own.group)
        return [
          link
            ? { kind: "quote", id: link.id, written, result: reference.result, facet: reference.facet }
            : authored(written.text),
        ]
      }
      case "file":
        if (worktreeOf(placed) && !/^(~|\/|\.\.(\/|$))/.test(normalize(key)))
          return [{ kind: "file", path: key, written }]
        return [
          {
            ...included(fileText({ text: key, at: written.at }, node.id) ?? written.text),
            file: isWithin(place.folder, find(key)) ? relative(place.folder, find(key)) : undefined,
          },
        ]
      case "env": {
        if (isProviderKey(key)) return refuse("names a provider's key, which never goes into a prompt", "Remove it.")
        const value = Object.hasOwn(place.env, key) ? place.env[key] : undefined
        if (value === undefined)
          return refuse("names a variable that is not set", `Set ${quote(key)}, even to nothing.`)
        secrets.add(key)
        return [included(value)]
      }
      default:
        if (key === "project_name") return [authored(basename(place.folder))]
        return reference.form === "var"
          ? refuse("names an unknown variable", "The only one is project_name.")
          : refuse("names a parameter that is not bound", `Add ${quote(key)} to the import's with.`)
    }
  }

  const paramOf = (key: string, scope: FileScope): Written | undefined => {
    const winner = outwardFrom(scope).find(({ params }) => params.has(key))
    const value = winner?.params.get(key)
    if (winner) usedParams.get(winner)!.add(key)
    return value && (layout.spend(value.text.length, value.at) ? value : { ...value, text: "…" })
  }

  /** A reference that a parameter brings in names a node of the whole graph. */
  const bindWithParams = (written: Written, inner: string, placed: Placed): Template => {
    const reference = parseReference(inner)
    let value: Written | undefined
    if (inner.includes("{")) {
      const text = inner.replaceAll(PARAMS, (whole, key: string) => paramOf(key.trim(), placed.scope)?.text ?? whole)
      value = { text: `{{${text}}}`, at: written.at }
    } else if (reference?.form === "param") value = paramOf(reference.key, placed.scope)
    if (value === undefined) return bind(written, inner, placed, placed.scope)
    return split(value, REFERENCES, (match, within) => bind(match, within, placed, layout.root))
  }

  /** The prompt of each role, as its node's section gives it. */
  const prompts = (placed: Placed): Readonly<Record<Role, Template>> => {
    const { passages = [] } = placed.scope.file.sections.get(placed.node.id) ?? {}
    const bound = passages.map((passage) => ({
      role: passage.role,
      parts: split(passage, REFERENCES_WITH_PARAMS, (match, inner) => bindWithParams(match, inner, placed)),
    }))
    const promptOf = (reader: Role): Template =>
      trimmed(bound.flatMap(({ role = reader, parts }) => (role === reader ? parts : [])))
    return { executor: promptOf("executor"), reviewer: promptOf("reviewer") }
  }

  /** Call once every prompt is bound. */
  const checkParamsAreUsed = (): void => {
    for (const [{ params, file, prefix }, used] of usedParams) {
      if (layout.unread.some((unread) => unread.startsWith(prefix))) continue
      for (const [key, { at }] of params) {
        if (used.has(key)) continue
        const message = `The parameter ${quote(key)} is not used by ${file.frontmatter.at.file}.`
        faults.block("import", at, message, `Remove it from with, or write {{param:${key}}} in a section there.`)
      }
    }
  }

  return { prompts, fileText, checkParamsAreUsed, secrets }
}

/** Drops the blank lines around a prompt, so that moving its section does not change it. */
const trimmed = (parts: Template): Template => {
  const isAuthored = (part: Template[number]): part is Text => part.kind === "text" && !part.isIncluded
  const counts = (part: Template[number]): boolean => !isAuthored(part) || part.text.trim() !== ""
  const kept = parts.slice(Math.max(0, parts.findIndex(counts)), parts.findLastIndex(counts) + 1)
  return kept.map((part, index) => {
    if (!isAuthored(part)) return part
    const text = index === 0 ? part.text.replace(/^\s*\n/, "") : part.text
    return authored(index === kept.length - 1 ? text.trimEnd() : text)
  })
}
