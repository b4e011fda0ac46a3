/**
 * Follows, during the walk over a command line, where its variables and piped input come from. A variable is known
 * only where the line has surely set it: elsewhere it could hold a value from the environment.
 */
import type { Command, SyntaxNode, Word, WordPart } from "unbash"
import { isScratchVariable, type Piece, type Source, type Step } from "./Shell.ts"

interface Variables {
  /** Call before a node's parts are visited, and what it gives after them. */
  readonly enter: (node: SyntaxNode) => () => void
  readonly bind: (name: string, source: Source | undefined) => void
  /** Call once a simple command has been visited. */
  readonly ran: (node: Command, step: Step) => void
  readonly roleOf: (node: Command) => Pick<Step, "input" | "readsLine">
  readonly isPipedTo: (node: SyntaxNode) => boolean
  /** Whether it is a `while read` loop at the end of a pipe. */
  readonly takesLines: (node: SyntaxNode) => boolean
  readonly piecesOf: (word: Word) => ReadonlyArray<Piece> | undefined
}

/** What these set is still set after them. */
const KEEPS_VARIABLES = /^(Command|Statement|AndOr)$/

export const makeVariables = (line: string): Variables => {
  let scope = new Map<string, Source>()
  const stepOf = new Map<SyntaxNode, Step>()
  /** For each later command of a pipeline, those before it; none if their errors go into the pipe too. */
  const feeders = new Map<SyntaxNode, ReadonlyArray<SyntaxNode>>()
  /** The commands that may not have run when the shell goes on, or that run in a shell of their own. */
  const conditional = new Set<SyntaxNode>()
  const reads = new Map<SyntaxNode, { readonly name: string; readonly loop: SyntaxNode }>()

  const textOf = ({ pos, end }: { readonly pos: number; readonly end: number }): string => line.slice(pos, end).trim()

  const stagesOf = (nodes: ReadonlyArray<SyntaxNode> = []): ReadonlyArray<Step> | undefined => {
    // The commands in a redirection's target have no step yet.
    const isPlain = (node: SyntaxNode): boolean =>
      node.type === "Command" && stepOf.has(node) && node.redirects.every((it) => /^2> ?\/dev\/null$/.test(textOf(it)))
    return nodes.length > 0 && nodes.every(isPlain) ? nodes.map((node) => stepOf.get(node)!) : undefined
  }

  const sourceOf = (part: WordPart): Source | undefined => {
    if (part.type === "SimpleExpansion" || part.type === "ParameterExpansion")
      return scope.get(part.text.replaceAll(/^\$\{?|\}$/g, ""))
    if (part.type !== "CommandExpansion") return undefined
    const [only, ...others] = part.script?.commands ?? []
    const command = others.length === 0 && !only?.background ? only?.command : undefined
    const isPipe = command?.type === "Pipeline" && !command.operators.includes("|&")
    return { _tag: "Output", stages: stagesOf(isPipe ? command.commands : command && [command]) ?? [] }
  }

  const piecesIn = (parts: ReadonlyArray<WordPart>, quoted: boolean): ReadonlyArray<Piece | undefined> =>
    parts.flatMap((part) => {
      if (part.type === "DoubleQuoted") return ["", ...piecesIn(part.parts, true)]
      if (part.type === "SingleQuoted") return [part.value]
      if (part.type === "Literal") return [quoted || !/[~[\]]/.test(part.text) ? part.value : undefined]
      const source = sourceOf(part)
      return [source && { source, quoted }]
    })

  const piecesOf: Variables["piecesOf"] = ({ parts, text, value }) => {
    const pieces = parts === undefined ? [text.includes("~") ? undefined : value] : piecesIn(parts, false)
    return pieces.every((piece) => piece !== undefined) ? pieces : undefined
  }

  const bind: Variables["bind"] = (name, source) => {
    const earlier = scope.get(name)
    if (earlier !== undefined) earlier.isRebound = true
    else if (source !== undefined && isScratchVariable(name)) scope.set(name, source)
  }

  const assigned = (value: Word): Source | undefined => {
    const pieces = piecesOf(value)
    if (pieces?.every((piece) => typeof piece === "string")) return { _tag: "Text", text: pieces.join("") }
    const [only, ...others] = pieces?.filter((piece) => piece !== "") ?? []
    return others.length === 0 && typeof only === "object" && only.source._tag === "Output" ? only.source : undefined
  }

  const noteLoop = (loop: Extract<SyntaxNode, { readonly type: "While" }>): void => {
    const [only, ...others] = loop.clause.commands
    const name = only && /^(?:IFS= )?read (?:-r )?(\w+);?$/.exec(textOf(only))?.[1]
    if (name && only.command.type === "Command" && only.command.name?.text === "read" && others.length === 0)
      if (loop.kind === "while" && feeders.has(loop) && isScratchVariable(name)) reads.set(only.command, { name, loop })
  }

  return {
    bind,
    piecesOf,
    enter: (node) => {
      if (node.type === "While") noteLoop(node)
      if (node.type === "Pipeline") {
        for (const [at, stage] of node.commands.entries()) {
          conditional.add(stage)
          if (at > 0) feeders.set(stage, node.operators.includes("|&") ? [] : node.commands.slice(0, at))
        }
      }
      if (node.type === "AndOr") for (const later of node.commands.slice(1)) conditional.add(later)
      const isClause = node.type === "CompoundList" && node.commands.some(({ command }) => reads.has(command))
      const keeps = isClause || (KEEPS_VARIABLES.test(node.type) && !(node.type === "Statement" && node.background))
      const outer = scope
      if (!keeps || conditional.has(node)) scope = new Map(scope)
      return () => void (scope = outer)
    },
    ran: (node, step) => {
      stepOf.set(node, step)
      const read = reads.get(node)
      const stages = read && stagesOf(feeders.get(read.loop))
      if (read) bind(read.name, stages && { _tag: "Lines", stages })
      const isAlone = node.name === undefined && node.prefix.length === 1
      for (const item of node.prefix) {
        if (item.type !== "Assignment") continue
        bind(item.name, isAlone && !item.append && item.value.type === "Word" ? assigned(item.value) : undefined)
      }
    },
    roleOf: (node) => ({
      input: node.redirects.every((it) => /^[12]?>/.test(textOf(it))) ? stagesOf(feeders.get(node)) : undefined,
      readsLine: reads.has(node),
    }),
    isPipedTo: (node) => feeders.has(node),
    takesLines: (node) => node.type === "While" && node.clause.commands.some(({ command }) => reads.has(command)),
  }
}
