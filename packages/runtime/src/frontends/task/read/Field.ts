/**
 * Reads typed values out of a YAML tree. A fault is reported with its line and reads as "not given", so that one pass
 * finds them all. So does `null`.
 */
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import { type YamlEntry, parseYaml, type Value } from "../../../host/Yaml.ts"
import { type At, type Faults, quote, type Written } from "../model/Faults.ts"

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i

/** One place in a YAML file, which may hold nothing. */
export class Field {
  readonly faults: Faults
  readonly at: At
  readonly value: Value | undefined
  /** The keys that lead here from the owner. */
  readonly #path: string
  /** What messages call the thing that it is part of, such as `node "plan"`. */
  readonly #owner: string

  constructor(faults: Faults, at: At, value: Value | undefined, owner: string, path = "") {
    this.faults = faults
    this.at = at
    this.value = value
    this.#owner = owner
    this.#path = path
  }

  /** The map at the root of a YAML text, if it is one. */
  static root(yaml: string, start: At, owner: string, faults: Faults): Field | undefined {
    const value = Result.getOrElse(parseYaml(yaml, start.line), ({ line, message, fix }) =>
      faults.block("invalid-yaml", { file: start.file, line }, message, fix),
    )
    if (value === undefined) return undefined
    const root = new Field(faults, start, value, owner)
    return value.kind === "map" ? root : root.wrong("a map of keys and values")
  }

  get isGiven(): boolean {
    return this.value !== undefined && (this.value.kind !== "scalar" || this.value.typed !== null)
  }

  /** Whether it is spelt out as `null`, which turns some limits off. */
  get isNull(): boolean {
    return this.value !== undefined && !this.isGiven
  }

  get #name(): string {
    return this.#path === "" ? this.#owner : `${quote(this.#path)} of ${this.#owner}`
  }

  /** The same value, which messages now call `owner`. Keys that it lacks are reported at `at`. */
  named(owner: string, at: At = this.at): Field {
    return new Field(this.faults, at, this.value, owner)
  }

  /** Reports a blocker here. The message goes on from the field's name. */
  refuse(rule: string, predicate: string, fix: string): undefined {
    const name = this.#name
    return this.faults.block(rule, this.at, `${name[0]!.toUpperCase()}${name.slice(1)} ${predicate}.`, fix)
  }

  wrong(expected: string, fix = `Write ${expected} there.`): undefined {
    const found = !this.isGiven
      ? "empty"
      : this.value!.kind === "scalar"
        ? quote(this.value!.text)
        : `a ${this.value!.kind}`
    return this.refuse("invalid-value", `must be ${expected}, but is ${found}`, fix)
  }

  required(): this {
    if (!this.isGiven) this.refuse("missing-key", "is missing", `Give ${this.#path || "it"} a value.`)
    return this
  }

  #child({ line, value }: YamlEntry, path: string): Field {
    return new Field(this.faults, { file: this.at.file, line }, value, this.#owner, path)
  }

  get(key: string): Field {
    const entry = this.value?.kind === "map" ? this.value.entries.get(key) : undefined
    const path = this.#path === "" ? key : `${this.#path}.${key}`
    return entry ? this.#child(entry, path) : new Field(this.faults, this.at, undefined, this.#owner, path)
  }

  /** The entries of a map. */
  entries(): ReadonlyArray<readonly [string, Field]> {
    if (!this.isGiven) return []
    if (this.value?.kind !== "map") return this.wrong("a map of keys and values") ?? []
    for (const { key, line } of this.value.repeats) {
      const message = `The key ${quote(key)} is repeated in ${this.#name}.`
      this.faults.block("repeated-key", { file: this.at.file, line }, message, "Keep one of the two.")
    }
    return Array.from(this.value.entries.keys(), (key) => [key, this.get(key)])
  }

  /** Checks that it is a map with no other keys than these. */
  keys(known: ReadonlyArray<string>, severity: "blocker" | "major" = "blocker"): this {
    for (const [key, { at }] of this.entries()) {
      if (known.includes(key)) continue
      const advice = severity === "blocker" ? `The keys are ${known.join(", ")}.` : "Convoke ignores it."
      const fix = this.faults.suggest(key, known, advice)
      this.faults.add(severity, "unknown-key", at, `Unknown key ${quote(key)} in ${this.#name}.`, fix)
    }
    return this
  }

  items(): ReadonlyArray<Field> {
    if (!this.isGiven) return []
    if (this.value?.kind !== "list") return this.wrong("a list", "Write it as [a, b].") ?? []
    return this.value.items.map((item) => this.#child(item, this.#path))
  }

  /** Any scalar, as written. */
  text(): string | undefined {
    if (!this.isGiven) return undefined
    return this.value?.kind === "scalar" ? this.value.text : this.wrong("text", "Put it in quotes.")
  }

  /** Text that is not blank. */
  word(): string | undefined {
    const text = this.text()
    return text?.trim() === "" ? this.refuse("invalid-value", "is blank", "Fill it in, or remove it.") : text
  }

  /** A name, without the spaces around it, and where it stands. */
  written(): Written | undefined {
    const text = this.word()
    return text === undefined ? undefined : { text: text.trim(), at: this.at }
  }

  /** A list in which no item is blank. */
  words(): ReadonlyArray<Written> {
    return this.items().flatMap((item) => {
      const text = item.isGiven ? item.word() : item.wrong("a list with no blank item")
      return text === undefined ? [] : { text, at: item.at }
    })
  }

  /** One of these, in any case. */
  keyword<const Word extends string>(words: ReadonlyArray<Word>): Word | undefined {
    const text = this.text()
    if (text === undefined) return undefined
    const word = words.find((known) => known === text.trim().toLowerCase())
    return word ?? this.wrong(`one of ${words.join(", ")}`, this.faults.suggest(text, words, "Use one of those."))
  }

  flag(): boolean | undefined {
    if (!this.isGiven) return undefined
    const text = this.value?.kind === "scalar" ? this.value.text.trim() : ""
    return /^(true|yes|on)$/i.test(text) || (/^(false|no|off)$/i.test(text) ? false : this.wrong("true or false"))
  }

  /** A number, quoted or not, that `fits`. */
  number(expected: string, fits: (value: number) => boolean): number | undefined {
    if (!this.isGiven) return undefined
    const text = this.value?.kind === "scalar" ? this.value.text.trim().replaceAll("_", "") : ""
    const value = DECIMAL.test(text) ? Number(text) : NaN
    return Number.isFinite(value) && fits(value) ? value : this.wrong(expected)
  }

  integer(least: number, most = Infinity): number | undefined {
    const range = most === Infinity ? `of at least ${least}` : `from ${least} to ${most}`
    return this.number(`a whole number ${range}`, (value) => Number.isInteger(value) && value >= least && value <= most)
  }

  json(): Schema.Json {
    if (this.value?.kind === "list") return this.items().map((item) => item.json())
    if (this.value?.kind === "map") return Object.fromEntries(this.entries().map(([key, item]) => [key, item.json()]))
    return this.value?.typed ?? null
  }
}
