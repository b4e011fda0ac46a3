/** A result or an answer, laid out to be read, and the ways to take it away. */
import type { ComponentChildren, VNode } from "preact"
import { useMemo, useState } from "preact/hooks"
import { plain } from "../../terminal/Text.ts"
import { Markdown } from "./Markdown.tsx"
import { figure, useFolded, Verbatim } from "./Parts.tsx"

/** A long report is shown whole. Laying out much more than this at once would hold the page up. */
const CHARACTERS_AT_ONCE = 200_000
const MAX_INDENTS = 10
const JSON_TEXT = /^\s*(\{\s*"|\[\s*[{["])[^]*[\]}]\s*$/

/** The first items, up to a page's worth of JSON, and a button for the next ones. */
export const usePageful = <A,>(all: ReadonlyArray<A>): readonly [ReadonlyArray<A>, VNode | false] => {
  const [pages, setPages] = useState(1)
  const shown = useMemo(() => {
    let [page, size] = [1, 0]
    const end = all.findIndex((item) => {
      if (size >= CHARACTERS_AT_ONCE) [page, size] = [page + 1, 0]
      // Even an empty item takes a line.
      size += JSON.stringify(item).length + 100
      return page > pages
    })
    return end < 0 ? all : all.slice(0, end)
  }, [all, pages])
  const left = all.length - shown.length
  return [shown, left > 0 && <button onClick={() => setPages(pages + 1)}>{figure(left)} more</button>]
}

const Prose = ({ text }: { readonly text: string }): VNode => {
  const [shown, unfold] = useFolded(text, CHARACTERS_AT_ONCE)
  return (
    <>
      {JSON_TEXT.test(text) ? <pre>{plain(shown)}</pre> : <Markdown text={shown} />}
      {unfold}
    </>
  )
}

const Fields = ({ value, depth }: { readonly value: object; readonly depth: number }): VNode => {
  const [shown, more] = usePageful(useMemo(() => Object.entries(value), [value]))
  const inner = (field: unknown): VNode => <Readable value={field} depth={depth + 1} />
  return (
    <>
      {Array.isArray(value) ? (
        <ol class="items">
          {shown.map(([, item]) => (
            <li>{inner(item)}</li>
          ))}
        </ol>
      ) : (
        <dl class="fields">
          {shown.map(([name, field]) => (
            <div>
              <dt>{plain(name)}</dt>
              <dd>{inner(field)}</dd>
            </div>
          ))}
        </dl>
      )}
      {more}
    </>
  )
}

/** Text is Markdown, but for a field of one line, which may be a path or a pattern. An object shows its fields. */
export const Readable = ({ value, depth = 0 }: { readonly value: unknown; readonly depth?: number }): VNode => {
  if (typeof value === "string" && (depth === 0 || value.includes("\n"))) return <Prose text={value} />
  if (typeof value === "object" && value !== null && depth < MAX_INDENTS && Object.keys(value).length > 0)
    return <Fields value={value} depth={depth} />
  return (
    <div class={typeof value === "string" ? "words" : ""}>
      <Verbatim value={value} most={CHARACTERS_AT_ONCE} />
    </div>
  )
}

const download = (name: string, text: string): void => {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }))
  Object.assign(document.createElement("a"), { href, download: name }).click()
  URL.revokeObjectURL(href)
}

interface ReportProps {
  /** For the file, without its extension. */
  readonly name: string
  /** Copy and Download give all of it: text as it is, and anything else as JSON. */
  readonly value: unknown
  /** How to show the value, if `Readable` will not do. */
  readonly children?: ComponentChildren
}

/** A value, under buttons that copy it, download it and show it as it was written. */
export const Report = ({ name, value, children }: ReportProps): VNode => {
  const [isSource, setSource] = useState(false)
  const [copying, setCopying] = useState("")
  const isText = typeof value === "string"
  const whole = (): string => (isText ? value : JSON.stringify(value, undefined, 2))
  const copy = (): void =>
    void (async () => navigator.clipboard.writeText(whole()))().then(
      () => setCopying("Copied"),
      () => setCopying("The browser would not copy it. Use Download."),
    )
  return (
    <div class="report">
      <div class="buttons">
        <span class="soft" aria-live="polite">
          {copying}
        </span>
        <button onClick={copy} onBlur={() => setCopying("")}>
          Copy
        </button>
        <button onClick={() => download(`${name}.${isText ? "md" : "json"}`, whole())}>Download</button>
        <button aria-pressed={isSource} onClick={() => setSource(!isSource)}>
          Source
        </button>
      </div>
      {isSource ? <Verbatim value={value} most={CHARACTERS_AT_ONCE} /> : (children ?? <Readable value={value} />)}
    </div>
  )
}
