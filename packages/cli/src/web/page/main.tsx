import { render, type VNode } from "preact"
import { useLayoutEffect } from "preact/hooks"
import { useRoute } from "./Hooks.ts"
import { RunList } from "./RunList.tsx"
import { RunView } from "./RunView.tsx"
import { snapshot } from "./Source.ts"
import { useKept } from "./StoredChoices.ts"

/** Follows the system until the reader switches it. */
const ThemeSwitch = (): VNode => {
  const [theme, setTheme] = useKept<string>("theme", "", "localStorage")
  useLayoutEffect(() => void (document.documentElement.style.colorScheme = theme), [theme])
  const isDark = (): boolean => (theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches)
  return (
    <button class="quiet" onClick={() => setTheme(isDark() ? "light" : "dark")}>
      Light / dark
    </button>
  )
}

const App = (): VNode => {
  const route = useRoute()
  const run = snapshot?.run ?? route.run
  return (
    <>
      <header class="top">
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <path d="M2 3h7M5 8h9M2 13h9" />
        </svg>
        <b>Convoke</b>
        <nav aria-label="Where you are">
          {!snapshot && <a href="#/">Runs</a>}
          {run && <code>{run}</code>}
        </nav>
        <ThemeSwitch />
      </header>
      {run ? <RunView key={run} id={run} opened={route.call} /> : <RunList />}
    </>
  )
}

render(<App />, document.getElementById("app")!)
