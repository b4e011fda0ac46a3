/**
 * The plain read-only commands. An option is harmless only if it is listed here, spelt in full: what is left out
 * writes, runs a program, follows links, takes the name of a file or has not been looked at.
 */

/** Stands for the wildcards of a glob in a reader's arguments. A glob may become several words, and any text. */
export const WILD = "\0"

/** What a read-only command looks at. */
export interface Reading {
  readonly paths: ReadonlyArray<string>
  /** Set if it reads the files below a folder, and not only their names. */
  readonly descends?: "tree" | "tree and links" | undefined
  /** For git: where it starts to look for a repository. `paths` are relative to that. */
  readonly gitFolder?: string | undefined
  /** Set for a program that projects often bring their own copy of. */
  readonly program?: string
}

/** Gives `undefined` if these arguments could make the command do more than read. */
export type Reader = (args: ReadonlyArray<string>) => Reading | undefined

interface Parsed {
  /** Each option by its name without dashes, with its value if it takes one. */
  readonly options: ReadonlyArray<readonly [name: string, value?: string | undefined]>
  readonly operands: ReadonlyArray<string>
  /** The words from the first operand on. To awk, and to the programs of macOS, these are all operands. */
  readonly tail: ReadonlyArray<string>
}

/**
 * A reader that takes these options and no others. `short` is as for getopt: a letter before `:` takes a value.
 * `long` is a list of names, and one before `=` takes a value.
 */
export const withOptions =
  (short: string, long = "", read = ({ tail }: Parsed): Reading | undefined => ({ paths: tail })): Reader =>
  (args) => {
    const names = long.split(/\s+/)
    const options: Array<readonly [string, (string | undefined)?]> = []
    const operands: Array<string> = []
    const values: Array<string> = []
    let first: number | undefined
    for (let at = 0; at < args.length; at++) {
      const arg = args[at]!
      const value = (): string => {
        // With its value missing, an option would take the next argument that is added, which could be any text.
        values.push(args[++at] ?? WILD)
        return values.at(-1)!
      }
      if (arg === "--") {
        first ??= at + 1
        for (at++; at < args.length; at++) operands.push(args[at]!)
      } else if (!/^-./s.test(arg)) {
        first ??= at
        operands.push(arg)
      } else if (arg.startsWith("--")) {
        const [, name = "", attached] = /^--([^=]*)(?:=(.*))?$/s.exec(arg) ?? []
        if (names.includes(`${name}=`)) options.push([name, attached ?? value()])
        else if (name !== "" && names.includes(name)) options.push([name])
        else return undefined
      } else {
        for (const [index, letter] of arg.slice(1).split("").entries()) {
          if (!/\d/.test(letter) && (letter === ":" || !short.includes(letter))) return undefined
          const takesValue = short.includes(`${letter}:`)
          options.push([letter, takesValue ? arg.slice(index + 2) || value() : undefined])
          if (takesValue) break
        }
      }
    }
    const tail = args.slice(first ?? args.length)
    return values.some((text) => text.includes(WILD)) ? undefined : read({ options, operands, tail })
  }

/** Whether any of these options was given. */
export const has = ({ options }: Parsed, ...names: ReadonlyArray<string>): boolean =>
  options.some(([name]) => names.includes(name))

const orHere = (paths: ReadonlyArray<string>): ReadonlyArray<string> => (paths.length > 0 ? paths : ["."])
const noFiles: Reader = () => ({ paths: [] })
const listing = ({ tail }: Parsed): Reading => ({ paths: orHere(tail) })

/** For a command whose first operand is a program, unless `-e` gave one. */
const programmed =
  (harmless: (program: string) => boolean, option?: string) =>
  ({ options, operands, tail }: Parsed): Reading | undefined => {
    const given = options.flatMap(([name, value]) => (name === option ? [value ?? ""] : []))
    const programs = given.length > 0 ? given : operands.slice(0, 1)
    const plain = tail.length === operands.length && programs.every((text) => !text.includes(WILD) && harmless(text))
    return plain ? { paths: operands.slice(given.length > 0 ? 0 : 1) } : undefined
  }

const searched = (parsed: Parsed): ReadonlyArray<string> =>
  parsed.operands.slice(has(parsed, "e", "regexp", "files") ? 0 : 1)

const SEARCH_OPTIONS = `regexp= after-context= before-context= max-count= count files-with-matches files-without-match
  fixed-strings ignore-case invert-match line-number line-regexp word-regexp only-matching quiet text null
  no-filename with-filename no-messages line-buffered`

const grep = withOptions(
  "EFGHILPRZabchilnoqrsvwxzA:B:C:e:m:",
  `${SEARCH_OPTIONS} include= exclude= exclude-dir= binary-files= color colour context extended-regexp perl-regexp recursive`,
  (parsed) => {
    const descends = has(parsed, "R") ? "tree and links" : has(parsed, "r", "recursive") ? "tree" : undefined
    return { paths: descends === undefined ? searched(parsed) : orHere(searched(parsed)), descends }
  },
)

// No delimiter may hide in a bracket expression, where one sed ends the pattern and another does not.
const sedPattern = (end: string): string =>
  String.raw`(?:[^${end}\\[\n]|\\.|\[\^?[^${end}\\[\]^\n][^${end}\\[\]\n]*\])*`
const sedSubstitution = (end: string): string =>
  String.raw`s[${end}]${sedPattern(end)}[${end}](?:[^${end}\\\n]|\\.)*[${end}][gpI\d]*`
const SED_ADDRESS = String.raw`(?:\+?\d+|\$|/${sedPattern("/")}/)`
const SED_ACTION = `[pdq=]|${["/", "|", "#"].map(sedSubstitution).join("|")}`
const SED_SCRIPT = new RegExp(String.raw`^(?: *(?:${SED_ADDRESS}(?:,${SED_ADDRESS})?!? *)?(?:${SED_ACTION})(?:;|$))+$`)

const AWK_ESCAPES = /system|getline|extension|ENVIRON|ARGV|SYMTAB|@|\\\r?\n|(?<!\|)\|(?!\|)/
const isPlainAwk = (program: string): boolean =>
  !AWK_ESCAPES.test(program) && !(program.includes("print") && program.includes(">", program.indexOf("print")))

const FIND_WORDS = /^(?:[!(),]|-(?:a|and|o|or|not|print0?|prune|quit|ls|empty|depth|xdev|executable|true|false))$/
const FIND_TESTS =
  /^-(?:i?(?:name|path|regex|wholename)|regextype|type|m(?:ax|in)depth|size|[acm](?:time|min)|perm|printf)$/

const find: Reader = (args) => {
  const start = args.findIndex((arg) => /^[-!(]/.test(arg))
  const paths = [...orHere(start < 0 ? args : args.slice(0, start))]
  for (let at = start < 0 ? args.length : start; at < args.length; at++) {
    if (args[at] === "-newer") paths.push(args[++at] ?? ".")
    else if (FIND_TESTS.test(args[at]!)) at++
    else if (!FIND_WORDS.test(args[at]!)) return undefined
  }
  return { paths }
}

// `-v` evaluates an array index, and so can run a command.
const test: Reader = (args) => (args.some((arg) => /^-[vR]$/.test(arg)) ? undefined : { paths: args })
/** yarn, pnpm, cargo and go are left out: a file in the project can choose the program that they start. */
const VERSIONED = ["node", "npm", "python", "python3", "ruby", "gcc", "clang", "make", "bash"]
const version =
  (name: string): Reader =>
  ([option, ...rest]) =>
    rest.length === 0 && (option === "--version" || (option === "-v" && /^(node|npm)$/.test(name)))
      ? { paths: [], program: name }
      : undefined
const checksum = withOptions("ba:")

/** The readers by command name, git aside. */
export const READERS: ReadonlyMap<string, Reader> = new Map(
  Object.entries<Reader>({
    ...Object.fromEntries(
      ["echo", "pwd", "true", "false", ":", "basename", "dirname", "tr", "seq", "uname", "whoami"].map((name) => [
        name,
        noFiles,
      ]),
    ),
    ...Object.fromEntries(VERSIONED.map((name) => [name, version(name)])),
    command: ([option, ...names]) => (option === "-v" ? withOptions("")(names) : undefined),
    // `-v` and `%n` assign to a variable.
    printf: ([format = "-"]) =>
      /^-|%[^a-zA-Z%]*[hjlLtz]*n/.test(format) || format.includes(WILD) ? undefined : { paths: [] },
    date: (args) => (args.every((arg) => /^(\+|-u$)/.test(arg)) ? { paths: [] } : undefined),
    which: withOptions("a"),
    cd: (args) => (args.length === 1 && !args[0]!.startsWith("-") ? { paths: args } : undefined),
    test,
    "[": test,
    ls: withOptions("ACFGRSUXacdfghiklmnoprstux", "all almost-all color group-directories-first recursive", listing),
    tree: withOptions("CDFadfhiprstL:I:P:", "dirsfirst noreport gitignore prune", listing),
    du: withOptions("abchkmsxd:", "max-depth= exclude= summarize human-readable apparent-size", listing),
    cat: withOptions("AETbenstv", "number"),
    tac: withOptions(""),
    nl: withOptions("b:n:s:v:w:"),
    head: withOptions("qvc:n:", "lines= bytes="),
    tail: withOptions("qvc:n:", "lines= bytes="),
    wc: withOptions("Lclmw", "lines words bytes chars"),
    cut: withOptions("sb:c:d:f:", "delimiter= fields= complement"),
    paste: withOptions("sd:"),
    column: withOptions("ts:"),
    comm: withOptions(""),
    cmp: withOptions("ls"),
    od: withOptions("abcdxA:N:j:t:"),
    stat: withOptions("Lc:", "format= printf="),
    file: withOptions("bi", "brief mime mime-type"),
    realpath: withOptions("em"),
    readlink: withOptions("efm"),
    md5sum: checksum,
    sha1sum: checksum,
    sha256sum: checksum,
    shasum: checksum,
    sort: withOptions("MVbdfghnrsuzk:t:", "reverse unique numeric-sort key="),
    // A second operand, which a glob could supply, is a file to write.
    uniq: withOptions("cdiuf:s:w:", "count", ({ tail }) =>
      tail.length > 1 || tail[0]?.includes(WILD) ? undefined : { paths: tail },
    ),
    diff: withOptions("BNabiqrsuwyU:x:", "brief color unified recursive exclude=", ({ operands }) => ({
      paths: operands,
      descends: "tree and links",
    })),
    grep,
    egrep: grep,
    fgrep: grep,
    rg: withOptions(
      "FHINPSUachilnopqsuvwxA:B:C:M:T:d:e:g:m:r:t:",
      `${SEARCH_OPTIONS} context= color= glob= iglob= type= type-not= max-depth= max-columns= replace= sort= files
       hidden no-ignore heading no-heading no-line-number smart-case case-sensitive multiline multiline-dotall pcre2
       count-matches column json stats trim vimgrep`,
      (parsed) => ({ paths: orHere(searched(parsed)), descends: has(parsed, "files") ? undefined : "tree" }),
    ),
    find,
    sed: withOptions(
      "Enre:",
      "quiet",
      programmed((script) => SED_SCRIPT.test(script), "e"),
    ),
    awk: withOptions("F:v:", "", programmed(isPlainAwk)),
    jq: withOptions(
      "MRScejnrs",
      "raw-output compact-output slurp sort-keys",
      programmed((filter) => !/(?<!(?<!\.)\.)\b(env|ENV|import|include|modulemeta)\b/.test(filter)),
    ),
  }),
)
