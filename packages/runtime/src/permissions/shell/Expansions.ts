/**
 * Works out the commands that a step with variables, substitutions, `xargs` or `find -exec` amounts to. The names come
 * from running the command that lists them, ahead of the line. A step that cannot be worked out is left as it is.
 */
import { expandStars } from "../../host/Paths.ts"
import { type Listing, listingOf, type Look, mayTakeInput } from "./Listings.ts"
import {
  foldersOf,
  type Line,
  literal,
  type Opened,
  type Piece,
  type ShellWord,
  type Source,
  type Step,
} from "./Shell.ts"
import { splitByShell, splitByXargs } from "./Splitting.ts"

/** One way in which a step can turn out. */
type Words = ReadonlyArray<ShellWord>

/** The value of each variable, in one round of the loops around a step. */
type Round = ReadonlyMap<Source, string>

interface Surroundings {
  /** The real folder where the line starts. */
  readonly start: string
  readonly look: Look
  /** Whether a command is one whose effect is known from its words. */
  readonly isKnown: (step: Step) => boolean
}

/** A line with the steps that were worked out. */
export interface Expanded extends Line {
  /** For each list that was made ahead: the steps that use it, and whether they start only once it is complete. */
  readonly lists: ReadonlyArray<{ readonly users: ReadonlySet<Step | undefined>; readonly isSettled: boolean }>
}

const MAX_ROUNDS = 5000
/** To judge a git command can take a process. */
const MAX_GIT_ROUNDS = 200
/** xargs starts its command early if the names do not fit in one. */
const XARGS_BYTES = 100_000

/** These can set a variable, or change how the shell expands one. */
const REBINDS =
  /^(export|declare|typeset|local|readonly|unset|let|read|mapfile|readarray|getopts|eval|source|\.|builtin|command|printf|set|shopt|trap|wait)$/
const XARGS_OPTIONS = /^(?:(?:-0|-r|-r0|-0r|--null|--no-run-if-empty|-[nP] ?\d+|-I ?(?:\{\}|%)) )*/
const ANY_NAMES: ShellWord = { source: "*", value: "*", kind: "glob" }

const allOf = <A>(items: ReadonlyArray<A | undefined>): ReadonlyArray<A> | undefined =>
  items.includes(undefined) ? undefined : (items as ReadonlyArray<A>)

/** A loop that has no rounds now is still judged, as if it had one. */
const orOne = (values: ReadonlyArray<string>): ReadonlyArray<string> => (values.length > 0 ? values : ["none"])

/** Arguments that must follow `word` follow the last of what it became. */
const inPlaceOf = (word: ShellWord | undefined, words: Words): Words =>
  words.map((it, at) => (at === words.length - 1 ? { ...it, end: word?.end } : it))

export const expandLine = (line: Line, { start, look, isKnown }: Surroundings): Expanded => {
  if (line.opaque || line.steps.some((step) => REBINDS.test(step.words[0]?.value ?? "") && !isKnown(step)))
    return { ...line, lists: [] }
  const lists = new Map<object, { listing: Listing | undefined; users: Set<Step | undefined>; isSettled: boolean }>()
  /** The words of loops, whose globs show names as `echo` would. */
  const loops = new Map<Source, Step>()
  let user: Step | undefined

  const list = (key: object, stages: ReadonlyArray<Step>, isSettled: boolean): Listing | undefined => {
    if (!lists.has(key)) {
      const plain = allOf(stages.map((stage) => onlyForm(stage)))
      lists.set(key, { listing: plain && listingOf(plain, look), users: new Set(), isSettled: true })
    }
    const entry = lists.get(key)!
    entry.users.add(user)
    entry.isSettled &&= isSettled && !stages[0]?.repeats
    return entry.listing
  }

  const onlyForm = (step: Step): Step | undefined => {
    const [words, ...others] = formsOf(step, step.words) ?? []
    return words && others.length === 0 ? { ...step, words } : undefined
  }

  /** All that a variable or a substitution can be, if it is one text at a time. */
  const valuesOf = (source: Source): ReadonlyArray<string> | undefined => {
    if (source.isRebound) return undefined
    if (source._tag === "Text") return [source.text]
    if (source._tag === "Output") {
      const listing = list(source, source.stages, true)
      // The shell drops a NUL, so the name would not be the one that was judged.
      return listing?.isExact && !listing.text.includes("\0") ? [listing.text.replace(/\n+$/, "")] : undefined
    }
    if (source._tag === "Lines") {
      // A blank line is a round too.
      const lines = list(source, source.stages, false)
        ?.text.split("\n")
        .filter((it, at, all) => it || at < all.length - 1)
      // `read` may drop backslashes and outer spaces. git writes an unusual name with backslashes before digits.
      if (lines === undefined || lines.some((it) => /\\\D|\\$|\0|^\s|\s$/.test(it))) return undefined
      return orOne([...new Set(lines.flatMap((it) => [it, it.replaceAll("\\", "")]))])
    }
    const words = formsOf(undefined, source.words)?.flat()
    if (words === undefined || source.folders === undefined) return undefined
    const globs = words.filter(({ kind }) => kind === "glob")
    loops.set(source, {
      assignments: [],
      words: [literal("echo"), ...globs],
      folders: source.folders,
      redirected: false,
    })
    const values = foldersOf(start, source.folders).flatMap((folder) =>
      words.map(({ kind, value }) => {
        const matches = kind === "glob" ? expandStars(folder, value) : []
        return matches?.length === 0 ? [value] : matches
      }),
    )
    const known = allOf(values)
    return known && orOne([...new Set(known.flat())])
  }

  /** The names that a word stands for, if it is nothing but an unquoted list. */
  const namesIn = ({ pieces }: ShellWord): Words | undefined => {
    const [only] = pieces?.length === 1 ? pieces : []
    if (typeof only !== "object" || only.quoted || only.source._tag !== "Output" || only.source.isRebound)
      return undefined
    const listing = list(only.source, only.source.stages, true)
    return listing === undefined || listing.isExact ? undefined : splitByShell(listing.text)
  }

  const fill = (word: ShellWord, pieces: ReadonlyArray<Piece>, round: Round): Words | undefined => {
    const textOf = (piece: Piece): string => (typeof piece === "string" ? piece : round.get(piece.source)!)
    const text = pieces.map(textOf).join("")
    const bare = pieces.filter((piece) => typeof piece === "object" && !piece.quoted)
    if (bare.length === pieces.length) return splitByShell(text)?.map((it) => ({ ...it, end: word.end }))
    const isWhole = text !== "" || bare.length === 0
    return isWhole && !bare.some((piece) => /[\s*?[\\]/.test(textOf(piece)))
      ? [{ ...literal(text), source: word.source, end: word.end }]
      : undefined
  }

  /** Any of the names can be passed, in any order, so the command must be one to which that makes no difference. */
  const withNames = (
    step: Step | undefined,
    before: Words,
    names: Words,
    after: Words,
    at?: ShellWord,
  ): ReadonlyArray<Words> | undefined => {
    if (names.some(({ value }) => /^-|^[!(]$/.test(value))) return undefined
    if (step && !isKnown({ ...step, words: [...before, ANY_NAMES, ...after] })) return undefined
    // The first name goes in twice: a command such as grep may take one of them for its pattern.
    const some = inPlaceOf(at, [...names.slice(0, 1), ...names])
    return [
      [...inPlaceOf(at, before), ...after],
      [...before, ...some, ...after],
    ]
  }

  const formsOf = (step: Step | undefined, words: Words): ReadonlyArray<Words> | undefined => {
    const named = words.map(namesIn)
    const many = named.findIndex((names) => names !== undefined)
    const others = words.filter((_, at) => at !== many)
    if (others.some(({ kind, pieces }) => kind === "unknown" && pieces === undefined)) return undefined
    const sources = others.flatMap(({ pieces = [] }) =>
      pieces.flatMap((it) => (typeof it === "string" ? [] : [it.source])),
    )
    let rounds: ReadonlyArray<Round> = [new Map()]
    for (const source of new Set(sources)) {
      const values = valuesOf(source)
      const most = words[0]?.value === "git" ? MAX_GIT_ROUNDS : MAX_ROUNDS
      if (values === undefined || rounds.length * values.length > most) return undefined
      rounds = rounds.flatMap((round) => values.map((value) => new Map([...round, [source, value]])))
    }
    const forms = rounds.map((round) => {
      const filled = (some: Words): Words | undefined =>
        allOf(some.map((word) => (word.pieces ? fill(word, word.pieces, round) : [word])))?.flat()
      const [before, after] = [
        filled(many < 0 ? words : words.slice(0, many)),
        filled(many < 0 ? [] : words.slice(many + 1)),
      ]
      return before && after && (many < 0 ? [before] : withNames(step, before, named[many]!, after, words[many]))
    })
    return allOf(forms)?.flat()
  }

  const withEach = (command: Words, mark: string, names: ReadonlyArray<string>): ReadonlyArray<Words> | undefined =>
    names.length > (command[0]?.value === "git" ? MAX_GIT_ROUNDS : MAX_ROUNDS) ||
    command.some(({ kind }) => kind !== "literal")
      ? undefined
      : orOne(names).map((name) => command.map((word) => ({ ...word, value: word.value.split(mark).join(name) })))

  const xargs = (step: Step, [, ...args]: Words): ReadonlyArray<Words> | undefined => {
    const options = XARGS_OPTIONS.exec(args.map(({ value }) => `${value.replaceAll(" ", "_")} `).join(""))![0]
    const command = args.slice(options.split(" ").length - 1)
    const text = step.input && list(step.input, step.input, !/-[nI]/.test(options))?.text
    if (text === undefined) return undefined
    if (Buffer.byteLength(text) > XARGS_BYTES) lists.get(step.input!)!.isSettled = false
    const marks = Array.from(options.matchAll(/-I ?(\S+)/g), (match) => match[1]!)
    // Of `-I` and `-n`, the later one wins.
    if (marks.length + Number(/-n ?\d/.test(options)) > 1) return undefined
    const names = splitByXargs(text, /-r?0|--null/.test(options) ? "null" : marks.length > 0 ? "line" : "blank")
    if (names === undefined) return undefined
    return marks[0]
      ? withEach(command, marks[0], names)
      : withNames(step, command, names.map(literal), [], command.at(-1))
  }

  const findExec = (step: Step, words: Words): ReadonlyArray<Words> | undefined => {
    const at = words.findIndex(({ value }) => value === "-exec")
    const search = words.slice(0, at)
    const command = words.slice(at + 1, -1).map((word) => ({ ...word, end: undefined }))
    const ending = words.at(-1)!.value
    if (command.some(({ kind, value }) => kind !== "literal" || value === ";" || value === "+")) return undefined
    if (search.some(({ value }) => value.startsWith("-print"))) return undefined
    // With `+`, find starts the command early if the names do not fit in one.
    const text = list(step, [{ ...step, words: [...search, literal("-print0")] }], ending === "+")?.text
    const names = text === undefined ? undefined : splitByXargs(text, "null")
    if (names === undefined) return undefined
    if (Buffer.byteLength(text!) > XARGS_BYTES) lists.get(step)!.isSettled = false
    const takesAll = ending === "+" && command.findIndex(({ value }) => value.includes("{}")) === command.length - 1
    const forms =
      ending === ";"
        ? withEach(command, "{}", names)
        : takesAll && command.at(-1)?.value === "{}"
          ? withNames(step, command.slice(0, -1), names.map(literal), [])?.slice(names.length > 0 ? 1 : 0)
          : undefined
    return forms && [search, ...forms]
  }

  const expand = (step: Step): ReadonlyArray<Step> => {
    const name = step.words[0]
    const launch =
      name?.value === "xargs"
        ? xargs
        : name?.value === "find" && step.words.some(({ value }) => value === "-exec")
          ? findExec
          : undefined
    if (name?.kind !== "literal" || !(launch || step.words.some(({ pieces }) => pieces))) return [step]
    user = step
    const plain = launch && onlyForm(step)
    const typed = name.value === "echo" ? step.words.map(asShown) : step.words
    const forms = launch ? plain && launch(step, plain.words) : formsOf(step, typed)
    const steps = forms?.map((words): Step => ({ ...step, words, shown: false, typed: step }))
    return steps?.every(isKnown) ? steps : [step]
  }

  const expandOpened = (file: Opened): ReadonlyArray<Opened> => {
    user = undefined
    const forms = file.target.pieces && formsOf(undefined, [file.target])
    return forms?.every((words) => words.length === 1)
      ? forms.map(([target]) => ({ ...file, target: target! }))
      : [file]
  }

  const steps = line.steps.flatMap(expand)
  const opened = line.opened.flatMap(expandOpened)
  // A command that reads part of a `while read` loop's input leaves the rest of a line to be taken for a name.
  if (steps.some((step) => step.sharesInput && (!isKnown(step) || mayTakeInput(step)))) return { ...line, lists: [] }
  const used = [...lists.values()].filter(({ listing }) => listing !== undefined)
  return { ...line, steps: [...steps, ...loops.values()], opened, lists: used }
}

/** What a quoted substitution gives makes no difference to whether `echo` may run. It does to a list that `echo` makes. */
const asShown = (word: ShellWord): ShellWord =>
  word.pieces === undefined
    ? word
    : {
        ...word,
        pieces: word.pieces.map((it) =>
          typeof it === "object" && it.quoted && it.source._tag === "Output" && !it.source.isRebound ? "" : it,
        ),
      }
