/** The one reader of YAML. It gives a tree in which everything knows its line. */
import * as Result from "effect/Result"
import { isAlias, isMap, isScalar, isSeq, LineCounter, type Pair, type ParsedNode, parseDocument } from "yaml"

/** A value and the line of its key, or its own if it has no key. */
export interface YamlEntry {
  readonly line: number
  readonly value: Value
}

/** A YAML value. A scalar's `text` is as written, so `1.0` stays `1.0`. */
export type Value =
  | { readonly kind: "scalar"; readonly text: string; readonly typed: string | number | boolean | null }
  | { readonly kind: "list"; readonly items: ReadonlyArray<YamlEntry> }
  | {
      readonly kind: "map"
      readonly entries: ReadonlyMap<string, YamlEntry>
      readonly repeats: ReadonlyArray<{ readonly key: string; readonly line: number }>
    }

/** Why a text cannot be read. */
export interface YamlFault {
  readonly line: number
  readonly message: string
  readonly fix: string
}

/** An alias counts as a copy of what it names, though the tree shares it. */
const MAX_VALUES = 1_000_000
const MAX_DEPTH = 100
/** A long scalar counts as several values. */
const VALUE_LENGTH = 16
const NULL: Value = { kind: "scalar", text: "", typed: null }

/** Parses YAML that starts at `firstLine` of its file. */
export const parseYaml = (text: string, firstLine = 1): Result.Result<Value, YamlFault> => {
  const lineCounter = new LineCounter()
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line + firstLine - 1
  let fault: YamlFault | undefined
  const fail = (offset: number, message: string, fix: string): Value => {
    fault ??= { line: lineAt(offset), message, fix }
    return NULL
  }

  const anchors = new Map<string, { readonly value: Value; readonly size: number }>()
  let size = 0

  const mapOf = (pairs: ReadonlyArray<Pair<ParsedNode, ParsedNode | null>>, depth: number): Value => {
    const entries = new Map<string, YamlEntry>()
    const repeats: Array<{ key: string; line: number }> = []
    const merged: Array<Value> = []
    for (const pair of pairs) {
      const name = convert(pair.key, depth)
      const key = name.kind === "scalar" ? name.text : "{…}"
      const entry = { line: lineAt(pair.key.range[0]), value: convert(pair.value, depth) }
      const sources = entry.value.kind === "list" && key === "<<" ? entry.value.items : [entry]
      if (key === "<<" && sources.every(({ value }) => value.kind === "map")) {
        for (const { value } of sources) merged.push(value)
      } else if (entries.has(key)) repeats.push({ key, line: entry.line })
      else entries.set(key, entry)
    }
    for (const source of merged) {
      for (const [key, entry] of source.kind === "map" ? source.entries : []) {
        if (!entries.has(key)) entries.set(key, entry)
      }
    }
    return { kind: "map", entries, repeats }
  }

  const convert = (node: ParsedNode | null, depth: number): Value => {
    if (node === null || fault) return NULL
    const [offset] = node.range
    if (depth > MAX_DEPTH) return fail(offset, `The YAML is over the limit of ${MAX_DEPTH} levels deep.`, "Flatten it.")
    if (isAlias(node)) {
      const anchor = anchors.get(node.source)
      if (anchor === undefined) {
        return fail(offset, `The alias "*${node.source}" has no anchor before it.`, "Add one, or quote it.")
      }
      if ((size += anchor.size) <= MAX_VALUES) return anchor.value
      return fail(offset, "The YAML's aliases expand past the limit of 1,000,000 values.", "Use fewer aliases.")
    }
    const before = size++
    let value: Value = NULL
    if (isMap(node)) value = mapOf(node.items, depth + 1)
    else if (isSeq(node)) {
      const items = node.items.map((item) => ({ line: lineAt(item.range[0]), value: convert(item, depth + 1) }))
      value = { kind: "list", items }
    } else if (isScalar(node)) {
      value = { kind: "scalar", text: node.source, typed: node.value as string | number | boolean | null }
      size += Math.floor(node.source.length / VALUE_LENGTH)
    }
    if (node.anchor !== undefined) anchors.set(node.anchor, { value, size: size - before })
    return value
  }

  // The parser's own search for repeated keys is quadratic.
  const options = { lineCounter, uniqueKeys: false, prettyErrors: false, resolveKnownTags: false, schema: "core" }
  const parsed = Result.try(() => parseDocument(text, options))
  // Errors after the first are mostly its echoes.
  const error = Result.isFailure(parsed) ? { pos: [0], message: String(parsed.failure) } : parsed.success.errors[0]
  if (error) fail(error.pos[0]!, `Invalid YAML: ${error.message}.`, 'Check the indentation, and quote text with ": ".')
  const value = Result.isSuccess(parsed) ? convert(parsed.success.contents, 0) : NULL
  return fault ? Result.fail(fault) : Result.succeed(value)
}

/** A tree as ordinary data. A key with nothing after it, as when its entries are commented out, is left out. */
export const toData = (value: Value, onRepeat: (key: string, line: number) => void): unknown => {
  if (value.kind === "scalar") return value.typed ?? undefined
  if (value.kind === "list") return value.items.map((item) => toData(item.value, onRepeat))
  for (const { key, line } of value.repeats) onRepeat(key, line)
  const entries = Array.from(value.entries, ([key, entry]) => [key, toData(entry.value, onRepeat)])
  return Object.fromEntries(entries.filter(([, data]) => data !== undefined))
}
