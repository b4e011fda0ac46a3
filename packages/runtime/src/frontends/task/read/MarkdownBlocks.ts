import MarkdownIt, { type Token } from "markdown-it"

// The default stops reading at a list that is ten levels deep.
const parser = new MarkdownIt("commonmark", { maxNesting: 200 })

/** A heading, an HTML block or code. It covers the lines from `from` up to `to`, counted from 0. */
export interface Block {
  /** A heading's marks, such as `##`, whether it has them or is underlined; or `html` or `code`. */
  readonly kind: string
  /** Its source, trimmed and without a heading's marks. */
  readonly text: string
  readonly from: number
  readonly to: number
}

/** The top-level headings and HTML blocks of CommonMark text, and its code at any level. */
export const blocksOf = (markdown: string): ReadonlyArray<Block> => {
  const tokens: Array<Token> = []
  parser.block.parse(markdown, parser, {}, tokens)
  return tokens.flatMap(({ type, tag, level, map, content }, index) => {
    const [from = 0, to = 0] = map ?? []
    if (type === "fence" || type === "code_block") return { kind: "code", text: "", from, to }
    if (level > 0) return []
    if (type === "html_block") return { kind: "html", text: content.trim(), from, to }
    if (type !== "heading_open") return []
    return { kind: "#".repeat(Number(tag.slice(1))), text: tokens[index + 1]!.content.trim(), from, to }
  })
}
