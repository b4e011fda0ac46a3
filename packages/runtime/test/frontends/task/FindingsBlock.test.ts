import { expect, it } from "vitest"
import { listedIn } from "../../../src/frontends/task/run/FindingsBlock.ts"

const read = (block: string) =>
  listedIn(block).map(({ severity = "unrated", file = "", line = "" }) => `${severity} ${file}:${line}`)

const BOTH = ["high src/a.js:12", "low b.py:3"]

it.each([
  ["- high: src/a.js:12 Wrong\n- low: b.py:3 Ugly", BOTH],
  ["Found two:\r\n\r\n1. **High** `src/a.js:12` — Wrong\r\n   - low: on cost\r\n2. [LOW] b.py:3 Ugly", BOTH],
  ["high src/a.js:12 Wrong\nlow b.py:3 Ugly", BOTH],
  ["* src/a.js:12 - Critical - Wrong\n* Ugly in `b.py` (line 3) (minor)", BOTH],
  ["## Major Issues\n- src/a.js:12 Wrong\n## Medium\nNone.\n## Nitpicks\n- b.py#L3 Ugly", BOTH],
  ["**High severity:**\n- src/a.js:12 Wrong\n\n**Low:**\n- b.py:3 Ugly", BOTH],
  ["### 1. [P1] Wrong\nIn src/a.js:12\n- one\n- two\n### Ugly\n- **Severity:** Low\n- File: b.py:3", BOTH],
  ["| Severity | File | Line |\n|---|---|---|\n| High | src/a.js | 12 |\n| Low | b.py | 3 |", BOTH],
  ['```json\n[{"file":"src/a.js","line":12,"severity":"High"},{"file":"b.py","line":"3","severity":"low"}]\n```', BOTH],
  ["- High memory use in `src/a.js`\n- A low-level call, e.g. at 10:30", ["unrated src/a.js:", "unrated :"]],
  ["No input is checked.\nThat is bad.", ["unrated :"]],
  ["- medium: nowhere in particular", ["medium :"]],
  ["- None", []],
  ["No security issues were found.", []],
  ["[]", []],
])("reads %j", (block, findings) => expect(read(block)).toEqual(findings))

it("reads a huge line without stalling", () => {
  for (const piece of ["a", "a/", "a.", "- ", "high ", "|"]) expect(read(`x ${piece.repeat(100_000)}`)).toHaveLength(1)
})
