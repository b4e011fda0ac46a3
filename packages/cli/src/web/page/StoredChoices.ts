/** The reader's choices, which outlast a reload and a change of tab. */
import { useState } from "preact/hooks"

/** A browser may refuse storage, as in a sandboxed frame. A shared page must still open there. */
const ifAllowed = <A>(use: () => A): A | undefined => {
  try {
    return use()
  } catch {
    return undefined
  }
}

/** State that the browser keeps: for as long as its tab is open, or for good in `localStorage`. */
export const useKept = <A>(
  name: string,
  initial: A,
  storage: "sessionStorage" | "localStorage" = "sessionStorage",
): readonly [A, (value: A) => void] => {
  const key = `convoke ${name}`
  const [value, setValue] = useState(
    () => ifAllowed(() => JSON.parse(window[storage].getItem(key) ?? "null") as A | null) ?? initial,
  )
  const keep = (next: A): void => {
    setValue(next)
    ifAllowed(() => window[storage].setItem(key, JSON.stringify(next ?? null)))
  }
  return [value, keep]
}
