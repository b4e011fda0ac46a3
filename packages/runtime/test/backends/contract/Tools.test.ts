/** Tools of your own, images and PDFs, and streamed text, on every backend. */
import { conversation, tool } from "@convoke/core"
import { Effect, Schema } from "effect"
import { writeFileSync } from "node:fs"
import { beforeAll, describe, expect, it } from "vitest"
import { lacks, PROGRAMS } from "../../../../../test-support/Clis.ts"
import { acpBackend } from "../../../src/backends/AgentClis.ts"
import { startSubject } from "./Harness.ts"

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
const PDF = btoa("%PDF-1.4\n1 0 obj<</Type/Catalog>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n")
const file = (name, base64) => ({ name, data: Buffer.from(base64, "base64") })
const DONE = { text: "done" }

/** How each API is sent a PDF. */
const PDF_FORMS = {
  anthropic: `"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"${PDF}"}`,
  claude: `"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"${PDF}"}`,
  openai: `"type":"input_file","filename":"attachment.pdf","file_data":"data:application/pdf;base64,${PDF}"`,
  compatible: `"file":{"filename":"attachment.pdf","file_data":"data:application/pdf;base64,${PDF}"}`,
  google: `"inlineData":{"mimeType":"application/pdf","data":"${PDF}"}`,
  gemini: `"inlineData":{"mimeType":"application/pdf","data":"${PDF}"}`,
}

const input = Schema.Struct({ id: Schema.Int })
const lookUp = tool("lookUp", {
  description: "Finds a customer",
  input,
  readOnly: true,
  run: ({ id }) => (id === 1 ? Effect.succeed({ name: "LOVELACE" }) : Effect.fail(new Error("NOBODY there"))),
})

const { acp, ...LENT_ALL_TOOLS } = PROGRAMS

/** Makes an agent say that it takes no MCP server by address. */
const WITHOUT_HTTP = ["sh", "-c", `opencode acp | sed -u 's/"http":true/"http":false/'`]

describe.each([
  ["opencode", "acp", [acp, "acp"]],
  ["opencode without HTTP", "acp", WITHOUT_HTTP],
  ["gemini", "gemini", ["gemini", "--acp", "--skip-trust", "--model=gemini-3.8-flash"]],
  ["copilot", "copilot", ["copilot", "--acp"]],
])("%s as an ACP agent", (_, login, argv) => {
  it.skipIf(lacks(PROGRAMS[login]))("is lent tools of your own, if it may keep its own too", async () => {
    await using subject = await startSubject(login, { kind: acpBackend(login, argv) })
    const refused = await subject.ask([DONE], { tools: [lookUp] })
    expect([refused.error, refused.requests]).toEqual([expect.stringContaining('add "*" to its tools'), []])

    const moves = ({ tools }, id) =>
      id > 2 ? DONE : { tool: tools.find((it) => it.endsWith("lookUp")), input: { id } }
    const { value, error, requests, events } = await subject.ask(moves, { tools: [lookUp, "*"] })
    expect(value ?? error).toBe("done")
    expect(requests[2].text).toMatch(/LOVELACE.*NOBODY there/s)
    expect(events("ToolStarted")).toMatchObject([1, 2].map((id) => ({ tool: "lookUp", input: { id }, writes: false })))
    expect(events("ToolDenied")).toEqual([])
  })
})

for (const [name, program] of Object.entries(LENT_ALL_TOOLS)) {
  describe.skipIf(program !== undefined && lacks(program))(name, () => {
    let subject
    beforeAll(async () => {
      subject = await startSubject(name, { files: { "AGENTS.md": "The motto is PERIWINKLE." } })
      return () => subject[Symbol.asyncDispose]()
    })

    it("gives an agent its own tool and instructions and nothing else, and streams its text", async () => {
      const moves = [1, 2].map((id) => ({ tool: "lookUp", input: { id } }))
      const pieces = []
      const { value, requests, events } = await subject.ask(
        [...moves, DONE],
        { tools: [lookUp], instructions: "Be a CONCIERGE.", readOnly: true },
        { onText: ({ text }) => pieces.push(text) },
      )
      expect([value, pieces.join("")]).toEqual(["done", "done"])
      expect(requests[0].tools.filter((it) => !/lookUp$|^apply_patch$|Placeholder$/.test(it))).toEqual([])
      expect(requests[0].text).not.toMatch(/PERIWINKLE|The working folder is|software engineering/)
      for (const text of ["CONCIERGE", "LOVELACE", "NOBODY there"]) expect(requests[2].text).toContain(text)
      expect(events("ToolStarted")).toMatchObject(moves.map(() => ({ tool: "lookUp", writes: false })))
      expect(events("ToolEnded").map(({ failed }) => failed)).toEqual([false, true])
    })

    it("never repeats a use that changes something, whether it ended or was cut short", async () => {
      const paid = []
      let abort
      const run = ({ id }) =>
        Effect.suspend(() => (paid.push(id), id === 1 ? Effect.succeed("RECEIPT") : (abort("Stop."), Effect.never)))
      const options = { tools: [tool("refund", { description: "Pays back", input, run })] }
      const moves = [1, 2].map((id) => ({ tool: "refund", input: { id } }))
      const first = await subject.ask(moves, options, { onEvent: (_, attempt) => (abort = attempt.abort) })
      const { value, requests } = await subject.ask([DONE], options, { journal: first.journal })
      expect([first.status, value, paid]).toEqual(["interrupted", "done", [1, 2]])
      expect(requests[0].text).toMatch(/RECEIPT.*was interrupted/s)
    })

    it("refuses an MCP tool that is not there", async () => {
      const { error } = await subject.ask([DONE], { tools: ["Read", "mcp__crm__find"] })
      expect(error).toContain("mcp__crm__find, which gives no tool")
    })

    it("shows an image and a PDF that the agent reads, or says that it cannot", async () => {
      const files = [file("a.png", PNG), file("b.pdf", PDF)]
      for (const it of files) writeFileSync(subject.path(it.name), it.data)
      const moves = files.map((it) => ({ tool: "Read", input: { file_path: subject.path(it.name) } }))
      const { value, requests } = await subject.ask([...moves, DONE])
      expect(value).toBe("done")
      expect(requests[1].text).toContain(name === "copilot" ? "The file is left out" : PNG.slice(0, 24))
      expect(requests[2].text).toContain(PDF_FORMS[name] ?? "The file is left out")
    })

    it("sends the files of each prompt in a conversation, or refuses them", async () => {
      const flow = Effect.gen(function* () {
        const chat = yield* conversation()
        yield* chat.send("Look.", { files: [file("a.png", PNG)] })
        return yield* chat.send("And read.", { files: [file("b.pdf", PDF)] })
      })
      const { error, requests } = await subject.run(flow, [DONE])
      if (!subject.backend.takesMedia) return expect(error).toContain("takes no image or PDF")
      expect(requests.map(({ text }) => text.split(PNG.slice(0, 24)).length - 1)).toEqual([1, 1])
      expect(requests.map(({ text }) => text.includes(PDF_FORMS[name]))).toEqual([false, true])
    })
  })
}
