/** Every backend carries a conversation on, from its turns or from a recap. */
import { conversation } from "@convoke/core"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import { lacks, PROGRAMS } from "../../../../../test-support/Clis.ts"
import { startSubject } from "./Harness.ts"

const talk = (last) =>
  Effect.flatMap(conversation(), ({ send }) =>
    Effect.all([send("prompt-one", { schema: Schema.Struct({ word: Schema.String }) }), send(last)]),
  )
const wordsIn = ({ text }) => [...new Set(text.match(/(?:prompt|answer)-(?:one|two|edited)/g))]

for (const [name, program] of Object.entries(PROGRAMS)) {
  it.skipIf(program !== undefined && lacks(program))(`${name} goes on from the send before an edited one`, async () => {
    await using subject = await startSubject(name)
    const first = await subject.run(talk("prompt-two"), [{ json: { word: "answer-one" } }, { text: "answer-two" }])
    expect(first.value).toEqual([{ word: "answer-one" }, "answer-two"])
    expect(first.requests.map(wordsIn)).toEqual([["prompt-one"], ["prompt-one", "answer-one", "prompt-two"]])
    expect(
      JSON.stringify(
        first.requests[1].body.messages ?? first.requests[1].body.input ?? first.requests[1].body.contents,
      ),
    ).not.toMatch(/call was interrupted|"is_error":true/)

    const edited = await subject.run(talk("prompt-edited"), [{ text: "new" }], { journal: first.journal })
    expect(edited.value).toEqual([{ word: "answer-one" }, "new"])
    expect(edited.requests.map(wordsIn)).toEqual([["prompt-one", "answer-one", "prompt-edited"]])
  })
}
