/** Reads findings out of a node's findings block, which is free text: a list, a table, headings, or JSON. */
import type { Severity } from "@convoke/core/engine"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { normalize } from "../../../host/Files.ts"
import { blocksOf } from "../read/MarkdownBlocks.ts"
import { saysNothing } from "./Verdict.ts"

/** One entry of a block, with as much as it says of itself. */
interface Listed {
  readonly file?: string | undefined
  readonly line?: number | undefined
  readonly severity?: Severity | undefined
  readonly message: string
}

const RATINGS: Readonly<Record<Severity, string>> = {
  high: "high|critical|blocker|major|p0|p1",
  medium: "medium|moderate|p2",
  low: "low|minor|nit|nitpick|info|p3",
}
const WORD = `(${Object.values(RATINGS).join("|")})`
const NOUN = "(?: (?:severity|priority|risk|issues?|findings?))*"
const PATH = String.raw`(?:[\w@.-]{1,255}/){0,50}[\w@.-]{0,255}\.[a-z]\w{0,9}`

/** A word is a rating only where it stands apart, unlike in "high memory use" and "low-level". */
const RATED = [
  String.raw`\b(?:severity|priority)\W{1,6}${WORD}\b`,
  String.raw`(?:^|[[(*_|:] ?|[-–—] )${WORD}s?${NOUN} ?(?:$|[\])*_|:(–—]|- |\x60|${PATH}:\d)`,
].map((pattern) => new RegExp(pattern, "im"))

const PLACES = [
  String.raw`(?<![\w@./-])(/?${PATH})[\x60*]*(?::|#L|,? \(?lines? | ?\| ?)(\d{1,9})\b`,
  String.raw`\x60(/?${PATH})\x60`,
].map((pattern) => new RegExp(pattern, "i"))

const firstMatch = (patterns: ReadonlyArray<RegExp>, text: string): RegExpExecArray | undefined =>
  patterns.map((pattern) => pattern.exec(text)).find((match) => match !== null)

const severityIn = (text: string): Severity | undefined => {
  const word = firstMatch(RATED, text)?.[1]?.toLowerCase()
  return (["high", "medium", "low"] as const).find((severity) => RATINGS[severity].split("|").includes(word ?? ""))
}

const listed = (text: string, context = ""): Listed => {
  const [, file, line] = firstMatch(PLACES, text) ?? firstMatch(PLACES, context) ?? []
  return { file, line: Number(line) || undefined, severity: severityIn(text) ?? severityIn(context), message: text }
}

const LIST_MARK = /^(?:[-+*•]|\d+[.)])\s+/
const ONLY_A_RATING = new RegExp(String.raw`^\W*${WORD}s?${NOUN}[\W\d]*$`, "i")
const SEVERITY_FIELD = /^\W*severity\W/gim
const TABLE_HEAD = /^\|.*\n\|[-:| ]+$/gm
const NOTHING_FOUND =
  /^\W*no (?:\w+ ){0,2}(?:issue|finding|problem|bug)s?(?: (?:were |was )?(?:found|noted|identified))?\W*$/i

/** An entry starts at an item of a list, a row of a table, or a line that has a rating and is not indented. */
const entriesOf = (text: string): Array<string> => {
  const entries: Array<string> = []
  for (const line of text.replaceAll(TABLE_HEAD, "").split("\n")) {
    const starts = LIST_MARK.test(line) || line.startsWith("|") || (/^\S/.test(line) && severityIn(line))
    if (starts || entries.length === 0) entries.push(line.replace(LIST_MARK, ""))
    else entries[entries.length - 1] += `\n${line}`
  }
  return entries.map((entry) => entry.trim())
}

/** A section is one finding if it has one rating for the whole, and a title that is more than that. */
const ofSection = (heading: string, body: string): Array<Listed> => {
  const isOne = !ONLY_A_RATING.test(heading) && (severityIn(heading) || body.match(SEVERITY_FIELD)?.length === 1)
  if (heading !== "" && isOne) return [listed(`${heading}\n${body}`.trim())]
  let context = heading
  return entriesOf(body).flatMap((entry, index, all) => {
    const leadsIn = index < all.length - 1 && (ONLY_A_RATING.test(entry) || (entry.endsWith(":") && !severityIn(entry)))
    if (leadsIn) context = `${entry}\n${heading}`
    return leadsIn || saysNothing(entry, "findings") || NOTHING_FOUND.test(entry) ? [] : listed(entry, context)
  })
}

const ofMarkdown = (text: string): Array<Listed> => {
  const lines = text.split("\n")
  const headings = [{ text: "", from: 0, to: 0 }, ...blocksOf(text).filter(({ kind }) => kind.startsWith("#"))]
  return headings.flatMap((it, index) => ofSection(it.text, lines.slice(it.to, headings[index + 1]?.from).join("\n")))
}

const Fields = Schema.Record(Schema.String, Schema.Json)
const decodeList = Schema.decodeOption(Schema.fromJsonString(Schema.Array(Fields)))
const textIn = (value: Schema.Json | undefined): string | undefined =>
  typeof value === "string" && value.trim() !== "" ? value : undefined

const ofFields = (fields: typeof Fields.Type): Listed => ({
  file: textIn(fields.file),
  line: Math.max(0, Math.trunc(Number(fields.line))) || undefined,
  severity: severityIn(textIn(fields.severity)?.trim() ?? ""),
  message: textIn(fields.message) ?? JSON.stringify(fields),
})

export const listedIn = (block: string): ReadonlyArray<Listed> => {
  const text = normalize(block).replace(/^```\w*\n([^]*)```$/, "$1")
  return Option.match(decodeList(text), { onSome: (list) => list.map(ofFields), onNone: () => ofMarkdown(text) })
}
