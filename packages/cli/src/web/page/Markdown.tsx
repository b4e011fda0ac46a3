/** Markdown from an agent. It becomes elements and never HTML, loads nothing, and links only to the web and to mail. */
import MarkdownIt, { type Token } from "markdown-it"
import { type ComponentChild, h, type VNode } from "preact"
import { useMemo } from "preact/hooks"
import { plain } from "../../terminal/Text.ts"

/** The parser drops what is nested deeper than this. */
const MAX_LEVELS = 200
/** A relative link would lead into this server, with its token. */
const SAFE_LINK = /^(https?:\/\/|mailto:)/i
/** The page's own headings are the first two levels. */
const HEADINGS: Readonly<Record<string, string>> = { h1: "h3", h2: "h4", h3: "h5", h4: "h6", h5: "h6" }

/** It is made when first needed, so that a run opens no later for it. */
let parser: InstanceType<typeof MarkdownIt> | undefined

const link = (address: string, children: ReadonlyArray<ComponentChild>): ComponentChild =>
  SAFE_LINK.test(address) ? (
    <a href={address} title={address} target="_blank" rel="noreferrer">
      {children}
    </a>
  ) : (
    [children, address !== "" && <code class="detail">{address}</code>]
  )

const attribute = (token: Token, name: string): string => String(token.attrGet(name) ?? "")

const branch = (token: Token, children: ReadonlyArray<ComponentChild>): ComponentChild => {
  if (token.hidden) return children
  if (token.tag === "a") return link(attribute(token, "href"), children)
  if (token.tag === "table") return <div class="wide">{h("table", {}, children)}</div>
  if (token.tag === "ol") return <ol start={Number(attribute(token, "start") || 1)}>{children}</ol>
  return h(HEADINGS[token.tag] ?? token.tag, { class: attribute(token, "style").replace("text-align:", "") }, children)
}

const leaf = (token: Token): ComponentChild => {
  // An entity can spell a control character, so this comes after the parsing.
  const text = plain(token.content)
  switch (token.type) {
    case "inline":
      return elementsOf(token.children ?? [])
    case "image":
      return link(attribute(token, "src"), [`[image: ${text}]`])
    case "code_inline":
      return <code>{text}</code>
    case "code_block":
    case "fence":
      return <pre>{text}</pre>
    case "softbreak":
    case "hardbreak":
      return <br />
    case "hr":
      return <hr />
    default:
      return text
  }
}

const elementsOf = (tokens: ReadonlyArray<Token>): Array<ComponentChild> => {
  const top: Array<ComponentChild> = []
  const open: Array<readonly [Token, Array<ComponentChild>]> = []
  for (const token of tokens) {
    if (token.nesting === 1) open.push([token, []])
    else {
      const element = token.nesting === 0 ? leaf(token) : branch(...open.pop()!)
      const siblings = open.at(-1)?.[1] ?? top
      siblings.push(element)
    }
  }
  return top
}

/** Emphasis can nest without limit, and so deeply that drawing it would overflow the stack. */
const isTooDeep = (tokens: ReadonlyArray<Token>): boolean =>
  tokens.some(({ level, children }) => level >= MAX_LEVELS / 2 || isTooDeep(children ?? []))

/** Line breaks are kept, as much of what agents write is plain text. */
export const Markdown = ({ text }: { readonly text: string }): VNode =>
  useMemo(() => {
    parser ??= new MarkdownIt({ html: false, maxNesting: MAX_LEVELS })
    const tokens = parser.parse(text, {})
    return isTooDeep(tokens) ? <pre>{plain(text)}</pre> : <div class="markdown">{elementsOf(tokens)}</div>
  }, [text])
