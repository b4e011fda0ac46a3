/**
 * Takes a bash command line apart into the simple commands that it could run, wherever they are nested, and the files
 * that it redirects. Syntax whose effect cannot be told from its text makes the line `opaque`.
 */
import * as Path from "node:path"
import { type Command, forEachChild, parse, type Redirect, type SyntaxNode, type Word, type WordPart } from "unbash"
import { from } from "../../host/Paths.ts"
import { type Folders, isScratchVariable, type Line, literal, type Opened, type ShellWord, type Step } from "./Shell.ts"
import { makeVariables } from "./Variables.ts"

/** Where the shell is after a command, by how it ended. */
interface After {
  readonly succeeded: Folders
  readonly failed: Folders
}

const MAX_FOLDERS = 16
const MAX_BRACE_WORDS = 64
/** Deeper syntax could overflow the stack. */
const MAX_DEPTH = 400

/** Syntax that does nothing but what its children do. */
const TRANSPARENT = new Set(
  `Word Literal Glob SingleQuoted DoubleQuoted AnsiCQuoted SimpleExpansion BraceExpansion Time Negation
   FileDescriptor HereDoc HereDocDelimiter HereDocBody HereString CommandExpansion ProcessSubstitution Subshell
   Pipeline Redirected BraceGroup If Elif While Statement CompoundList`.split(/\s+/),
)

/** The texts that a part of a word can become; `undefined` if only running it would tell. */
const textsOf = (part: WordPart): ReadonlyArray<string> | undefined => {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
      return [part.value]
    case "AnsiCQuoted":
      return /^\$'([^\\]|\\[nrt])*'$/.test(part.text) ? [part.value] : undefined
    case "Glob":
      return /[/$`]/.test(part.text) ? undefined : ["*"]
    case "SimpleExpansion":
      return part.text === "$?" ? ["0"] : undefined
    case "BraceExpansion":
      return /^\{[\w./-]+(,[\w./-]+)+\}$/.test(part.text) ? part.text.slice(1, -1).split(",") : undefined
    case "DoubleQuoted":
      return joinParts(part.parts)
    default:
      return undefined
  }
}

const joinParts = (parts: ReadonlyArray<WordPart>): ReadonlyArray<string> | undefined => {
  let heads = [""]
  for (const part of parts) {
    const tails = textsOf(part)
    if (tails === undefined || heads.length * tails.length > MAX_BRACE_WORDS) return undefined
    heads = heads.flatMap((head) => tails.map((tail) => head + tail))
  }
  return heads
}

/** Bash pairs stray braces in ways that the parser does not, and would expand them. */
const hasStrayBraces = ({ text, parts }: Word): boolean => {
  const unquoted = (part: WordPart): string =>
    part.type === "BraceExpansion" ? "," : part.type === "Literal" || part.type === "Glob" ? part.text : "_"
  const bare = parts?.map(unquoted).join("") ?? text
  return bare.includes("{") && /,|\{-?\w+\.\./.test(bare)
}

const wordsOf = (word: Word, home: string): ReadonlyArray<ShellWord> => {
  const { text: source, value, parts } = word
  const values = parts === undefined ? [value] : joinParts(parts)
  if (values === undefined || hasStrayBraces(word) || /^~[^/]|^\w+\+?=(.*:)?~/s.test(source))
    return [{ source, value, kind: "unknown" }]
  const kind = parts?.some((part) => part.type === "Glob") ? "glob" : "literal"
  return values.map((text) => ({
    source: values.length > 1 && /^[\w./*=-]+$/.test(text) ? text : source,
    value: source.startsWith("~") ? home + text.slice(1) : text,
    kind,
  }))
}

/** `git diff $(git merge-base main HEAD)` is too common to refuse, and the substitution can only give a commit's id. */
const MERGE_BASE = /^("?)\$\(git merge-base(?: \w[\w./~^-]*)+\)\1(?:\.{2,3}\w+)?$/

const either = (left: Folders, right: Folders): Folders => {
  const both = left === undefined || right === undefined ? undefined : [...new Set([...left, ...right])]
  return both !== undefined && both.length <= MAX_FOLDERS ? both : undefined
}

const afterStep = ({ words: [name, target, ...extra], folders }: Step): Folders => {
  if (name?.value === "command" && target?.value === "-v") return folders
  if (name === undefined || !/^(cd|pushd|popd|builtin|command|eval|source|\.)$/.test(name.value)) return folders
  const known = name.value === "cd" && target?.kind === "literal" && !target.value.startsWith("-") && extra.length === 0
  // After a link, a shell may take `..` by the text of the path or by the real tree.
  const ways = known ? folders?.map((folder) => from(folder, target.value)) : undefined
  return target?.value.includes("..")
    ? either(
        ways,
        ways?.map((way) => Path.normalize(way)),
      )
    : ways
}

/** Bash joins continued lines before it reads them, which can form a `$(` or hide the end of a here-document. */
const joinsLines = (source: string): boolean => (source.includes("<<") ? /\\(\n|$)/ : /(?<![ \t])\\\n|\\$/).test(source)

/** Parses a command line. `home` is what `~` stands for. */
export const parseLine = (source: string, home: string, start: Folders = ["."]): Line => {
  const steps: Array<Step> = []
  const opened: Array<Opened> = []
  let opaque = source.includes("\0") || joinsLines(source)

  /** How many redirections so far take a command's output from the agent. */
  let diversions = 0

  const variables = makeVariables(source)
  /** Whether the commands now being visited are in a loop, and whether they share the input of a `while read`. */
  let [repeats, sharesInput] = [false, false]

  const wordsIn = (word: Word): ReadonlyArray<ShellWord> =>
    wordsOf(word, home).map((it) =>
      it.kind === "unknown" && !hasStrayBraces(word) ? { ...it, pieces: variables.piecesOf(word) } : it,
    )

  const writesSince = (count: number): boolean => opened.slice(count).some((file) => file.writes)

  const command = (node: Command, folders: Folders): After => {
    const [before, divertedBefore] = [opened.length, diversions]
    forEachChild(node, (child) => void visit(child, folders))
    const words = [...(node.name === undefined ? [] : [node.name]), ...node.args].flatMap((word) => {
      if (word.type === "Assignment") return [{ source: word.text, value: word.text, kind: "unknown" as const }]
      const made = node.name?.text === "git" && MERGE_BASE.test(word.text) ? [literal(word.text)] : wordsIn(word)
      // Within backticks, a position may be one in the unescaped text.
      const end = source.slice(word.pos, word.end) === word.text ? word.end : undefined
      return made.map((it, at) => (at === made.length - 1 ? { ...it, end } : it))
    })
    const assignments = node.prefix.flatMap((item) => (item.type === "Assignment" ? [item.text] : []))
    const step = {
      assignments,
      words,
      folders,
      redirected: writesSince(before),
      shown: diversions === divertedBefore,
      repeats,
      sharesInput: sharesInput && !node.redirects.some((it) => source.startsWith("< ", it.pos)),
      ...variables.roleOf(node),
    }
    steps.push(step)
    variables.ran(node, step)
    return { succeeded: afterStep(step), failed: folders }
  }

  const redirect = ({ operator, target, pos }: Redirect, folders: Folders): void => {
    if (operator.includes(">") && source[pos] !== "2") diversions++
    if (target === undefined || target.text === "/dev/null") return
    if ((operator === ">&" || operator === "<&") && /^[012-]$/.test(target.text)) return
    const [writes, truncates] = [operator !== "<", !operator.endsWith(">>") && operator !== "<"]
    for (const word of wordsIn(target)) opened.push({ target: word, writes, truncates, folders })
  }

  let depth = 0
  const visit = (node: SyntaxNode, folders: Folders): After => {
    if (depth === MAX_DEPTH) {
      opaque = true
      return { succeeded: undefined, failed: undefined }
    }
    const outer = [repeats, sharesInput] as const
    const leave = variables.enter(node)
    sharesInput = variables.takesLines(node) || (sharesInput && !variables.isPipedTo(node))
    repeats ||= node.type === "While"
    depth++
    const after = visitParts(node, folders)
    depth--
    leave()
    ;[repeats, sharesInput] = outer
    return after
  }

  const visitParts = (node: SyntaxNode, folders: Folders): After => {
    switch (node.type) {
      case "Command":
        return command(node, folders)
      case "AndOr":
        return node.commands.slice(1).reduce(
          (before, next, at) => {
            const and = node.operators[at] === "&&"
            const { succeeded, failed } = visit(next, and ? before.succeeded : before.failed)
            return and
              ? { succeeded, failed: either(before.failed, failed) }
              : { succeeded: either(before.succeeded, succeeded), failed }
          },
          visit(node.commands[0]!, folders),
        )
      case "Script":
        opaque ||= (node.errors?.length ?? 0) > 0
        break
      case "Redirect":
        redirect(node, folders)
        break
      case "ParameterExpansion":
        // Indices and operators can evaluate a variable's text as code.
        opaque ||= !/^\$\{\w+\}$/.test(node.text)
        break
      case "Assignment":
        opaque ||= node.index !== undefined
        break
      case "For":
        opaque ||= !isScratchVariable(node.name.text)
        break
      default:
        opaque ||= !TRANSPARENT.has(node.type)
    }
    const [firstStep, firstOpened] = [steps.length, opened.length]
    let reached = folders
    forEachChild(node, (child) => {
      if (node.type === "For" && child === node.body) {
        variables.bind(
          node.name.text,
          node.wordlist && { _tag: "Loop", words: node.wordlist.flatMap(wordsIn), folders },
        )
        repeats = true
      }
      const { succeeded, failed } = visit(child, reached)
      reached = either(reached, either(succeeded, failed))
    })
    if (node.type === "Redirected" && writesSince(firstOpened)) {
      for (let at = firstStep; at < steps.length; at++) steps[at] = { ...steps[at]!, redirected: true }
    }
    if (
      /^(Redirected|CommandExpansion|ProcessSubstitution)$/.test(node.type) ||
      (node.type === "Pipeline" && node.commands.length > 1)
    ) {
      for (let at = firstStep; at < steps.length; at++) steps[at] = { ...steps[at]!, shown: false }
    }
    // A second round of the loop would start somewhere else.
    if (node.type === "For" || node.type === "While") opaque ||= reached?.length !== folders?.length
    const ends = /^(Subshell|CommandExpansion|ProcessSubstitution)$/.test(node.type) ? folders : reached
    return { succeeded: ends, failed: ends }
  }

  visit(parse(source), start)
  return { steps, opened, opaque }
}
