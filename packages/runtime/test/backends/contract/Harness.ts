/** One of Convoke's backends as a subject. */
import { execFileSync } from "node:child_process"
import { backendEnv } from "../../../../../test-support/Clis.ts"
import * as Subject from "../../../src/testing/Subject.ts"
import { makeBackend } from "../Make.ts"
import { kindOf, setupOf } from "./Subjects.ts"

/** Starts the stand-in and makes the backend. `files` go in the project, or with `~/` in the home. */
export const startSubject = async (name, { files = {}, env: more = {}, kind, ...setup } = {}) => {
  const subject = await Subject.startSubject({
    files,
    env: (url, home) => ({ ...backendEnv(name, url, home), ...(typeof more === "function" ? more(url) : more) }),
    make: (url, place) => makeBackend(kind ?? kindOf(name, url), { ...setupOf(name, place), ...setup }),
  })
  return {
    ...subject,
    kind: kind ?? kindOf(name, subject.url),
    /** The processes that were started with this home, by id. */
    processes: (command = "") =>
      execFileSync("ps", ["axeww", "-o", "pid=,command="], { encoding: "utf8", maxBuffer: Infinity })
        .split("\n")
        .filter((line) => line.includes(`HOME=${subject.place.home}`) && line.includes(command))
        .map((line) => Number.parseInt(line)),
  }
}
