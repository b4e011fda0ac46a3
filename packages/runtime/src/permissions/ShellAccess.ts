/** Judges a command line: every simple command in it and every file that it opens must be permitted on its own. */
import * as Result from "effect/Result"
import { from, realPath, splitGlob } from "../host/Paths.ts"
import { isSecretFile } from "../host/SecretFiles.ts"
import { type FileAccess, fileAccess, refuseHookScript } from "./FileAccess.ts"
import { type Changes, judgeChanges } from "./FileChanges.ts"
import { isolationOf, judgeIsolated } from "./Isolation.ts"
import { outputOf } from "./LookAhead.ts"
import {
  type Asker,
  type Decision,
  grant,
  type JudgedPaths,
  type Refusal,
  refuse,
  withAdditions,
} from "./rules/Decision.ts"
import { denyRules, whyWithheld } from "./rules/Limits.ts"
import { fitsCommand, namesTool, parseRules, type Rule } from "./rules/Rule.ts"
import { changeOf } from "./shell/Changers.ts"
import { forbids, launched, permits, ruleFor, unwrap } from "./shell/CommandRules.ts"
import { expandLine } from "./shell/Expansions.ts"
import { mayBeBareRepository } from "./shell/GitReader.ts"
import { readingOf } from "./shell/Reading.ts"
import { foldersOf, type Line, pathsOf, type ShellWord, type Step } from "./shell/Shell.ts"
import { parseLine } from "./shell/ShellParser.ts"
import { guardSecrets } from "./ShellSecrets.ts"
import { distrustGlobs, judgeOpened, judgeOperands, judgeReading, shown } from "./StepAccess.ts"

/** A line with the steps and files of any script that it hands to `sh -c` or `eval`. */
export const withNested = (line: Line, home: string, depth = 3): Line => {
  const nested = (depth === 0 ? [] : line.steps).flatMap((step) =>
    launched(step).flatMap(([name, ...args]) => {
      const texts = args.map((word) => word.value)
      const isShell = /^(ba|da|z)?sh$/.test(name?.value ?? "")
      const script =
        name?.value === "eval" ? texts.join(" ") : isShell ? texts.find((text) => !text.startsWith("-")) : undefined
      return script === undefined ? [] : [withNested(parseLine(script, home, step.folders), home, depth - 1)]
    }),
  )
  // The positions of a nested script's words are in that script and not in the line, so they are dropped.
  const unplaced = (step: Step): Step => ({
    ...step,
    shown: false,
    words: step.words.map((word) => ({ ...word, end: undefined })),
  })
  return {
    ...line,
    steps: [...line.steps, ...nested.flatMap(({ steps }) => steps.map(unplaced))],
    opened: [...line.opened, ...nested.flatMap(({ opened }) => opened)],
  }
}

/** The files that a plain `cat` shows the agent, and those that redirections write. */
const filesOf = (start: string, { steps, opened }: Line): Omit<JudgedPaths, "read" | "written"> => {
  const real = (folders: Step["folders"], words: ReadonlyArray<ShellWord>): ReadonlyArray<string> =>
    folders === undefined
      ? []
      : foldersOf(start, folders).flatMap((folder) => words.flatMap((word) => pathsOf(folder, word).map(realPath)))
  const cats = steps.filter((step) => step.shown && step.words[0]?.value === "cat" && step.folders?.length === 1)
  const written = (truncates: boolean): ReadonlyArray<string> =>
    opened.flatMap((file) => (file.writes && file.truncates === truncates ? real(file.folders, [file.target]) : []))
  return {
    shown: cats.flatMap((step) => real(step.folders, step.words.slice(1))),
    replaced: written(true),
    amended: written(false),
    redirects: true,
  }
}

/** Refuses a line that would change something beyond an isolated agent's worktree. */
const judgeIsolation = (asker: Asker, files: FileAccess, { steps, opened }: Line): Refusal | undefined => {
  const isolation = isolationOf(asker)
  if (isolation === undefined) return undefined
  const changing = steps.filter((step) => readingOf(step) === undefined)
  return [
    ...changing.flatMap((step) => judgeIsolated(isolation, files.folder, step) ?? judgeOperands(files, step)),
    ...opened.flatMap((file) => judgeOpened(asker, files, file)),
  ].find(isFinal)
}

const isFinal = (refusal: Refusal): boolean => refusal.allow.length === 0
const isBlanket = (rule: Rule): boolean => rule.specifier === undefined
const bashRules = (rules: ReadonlyArray<Rule>, side: "allow" | "deny"): ReadonlyArray<Rule> =>
  rules.filter((rule) => namesTool(rule, "Bash", side))
const covers = (rules: ReadonlyArray<Rule>, step: Step): boolean =>
  rules.some(({ specifier }) => specifier === undefined || permits(specifier, step))

/** Refuses a line that goes beyond the call's own list of commands. */
const judgeClamp = (clamp: ReadonlyArray<string> | undefined, line: Line): Refusal | undefined => {
  if (clamp === undefined) return undefined
  const rules = bashRules(parseRules(clamp), "deny")
  const fits = rules.some(isBlanket) || (!line.opaque && line.steps.every((step) => covers(rules, step)))
  return fits
    ? undefined
    : refuse(`This agent may run only: ${rules.map((rule) => rule.text).join(", ") || "nothing"}.`)
}

const isKnown = (step: Step): boolean => readingOf(step) !== undefined || changeOf(step) !== undefined

/** The line with its variables and lists of names worked out, unless its own changes could alter such a list. */
const expanded = (asker: Asker, start: string, line: Line): Line => {
  const reader = { ...asker, readOnly: true, policy: { ...asker.policy, allow: [] } }
  const look = (command: string, folder: string): string | undefined => {
    const decision = decideLine(reader, command, parseLine(command, asker.place.home, [folder]))
    return decision.allowed
      ? outputOf(asker.place, from(start, folder), withAdditions(command, decision.additions))
      : undefined
  }
  const { lists, ...result } = expandLine(line, { start, look, isKnown })
  const changing = new Set(result.steps.flatMap((step) => (readingOf(step) === undefined ? [step.typed ?? step] : [])))
  const comesFirst = lists.every(({ users, isSettled }) => [...changing].every((step) => isSettled && users.has(step)))
  return lists.length === 0 || (comesFirst && !result.opened.some(({ writes }) => writes)) ? result : line
}

const isChange = (step: Step): boolean => step.folders !== undefined && changeOf(step) !== undefined

const UNCHECKABLE = "This command uses shell syntax that cannot be checked."

/** Why a step is not plain reading. */
const whyNotReading = (step: Step): string => {
  const inner = unwrap(step)
  const spelt = inner.words.filter(({ kind }) => kind !== "unknown")
  if (!isKnown({ ...inner, words: spelt }) || spelt.length === 0) return `${shown(step)} is not plainly read-only.`
  if (spelt.length < inner.words.length)
    return `There is no telling beforehand what ${shown(step)} is given: spell out its arguments.`
  if (step.folders === undefined) return `There is no telling in which folder ${shown(step)} runs.`
  if (isChange(step)) return `${shown(step)} changes files.`
  return `${shown(step)} could run a program, or obey settings, that agents can write.`
}

/** The folders whose entries a line's globs depend on. */
const globbedIn = (start: string, { steps }: Line): ReadonlyArray<string> =>
  steps.flatMap(({ words, folders }) =>
    words
      .filter(({ kind }) => kind === "glob")
      .flatMap(({ value }) =>
        foldersOf(start, folders).map((folder) => realPath(from(folder, splitGlob(value).fixed))),
      ),
  )

/** What a permitted line touches. `isUnderstood` says that each of its commands only reads or plainly changes files. */
const pathsUsed = (files: FileAccess, line: Line, changes: Changes, isUnderstood: boolean): JudgedPaths => {
  const { read, written } = files.judged()
  const used = filesOf(files.folder, line)
  const isComplete =
    isUnderstood &&
    !line.opaque &&
    changes.objections.size === 0 &&
    line.opened.every(({ target, folders }) => target.kind === "literal" && folders !== undefined)
  return {
    ...used,
    read: [...new Set([...read, ...globbedIn(files.folder, line)])],
    written,
    amended: [...(used.amended ?? []), ...changes.paths.amended],
    changed: changes.paths.changed,
    authored: changes.paths.authored,
    // Another program in the line may have put anything there.
    expendable: isComplete ? changes.paths.expendable : [],
    isComplete,
  }
}

/** A rule for a command lifts all that can be lifted, so it stands in for a long list of rules for files. */
const MAX_FILE_RULES = 5

/** The objections to a change, with `rules` wherever the command itself needs one. */
const withRules = (objections: ReadonlyArray<Refusal>, rules: ReadonlyArray<string>): ReadonlyArray<Refusal> =>
  objections.length > MAX_FILE_RULES || objections.some(({ allow }) => allow.includes("Bash"))
    ? objections.map((objection) => (isFinal(objection) ? objection : { ...objection, allow: rules }))
    : objections

/** Decides on a command line. `source` is its text, for rules that spell out a whole line. */
export const decideLine = (asker: Asker, source: string, typed: Line): Decision => {
  const files = fileAccess(asker, "Bash")
  const parsed = expanded(asker, files.folder, typed)
  const line = { ...parsed, steps: parsed.steps.map((step) => distrustGlobs(files, step)) }
  const reachable = withNested(line, asker.place.home)
  // A deny rule can name a launcher, such as xargs, that is no longer among the steps.
  const named = [...reachable.steps, ...new Set(line.steps.flatMap((step) => step.typed ?? []))]
  const bar = bashRules(denyRules(asker), "deny").find(
    ({ specifier = "*" }) => fitsCommand(specifier, source) || named.some((step) => forbids(specifier, step)),
  )
  if (bar !== undefined) return refuse(`The deny rule ${bar.text} covers this command.`)
  // An agent type may list a tool as `Bash(git diff *)`.
  const asTyped = { ...typed, steps: typed.steps.map((step) => distrustGlobs(files, step)) }
  const clamped = judgeClamp(asker.bashCommandClamp, asTyped) ?? judgeClamp(asker.tools, asTyped)
  if (clamped !== undefined) return clamped

  const readings = line.steps.map((step) => judgeReading(asker, files, step))
  const writes = line.opaque || line.opened.some((file) => file.writes) || readings.includes(undefined)
  if (writes && asker.readOnly) {
    const step = line.steps[readings.indexOf(undefined)]
    const cause = line.opaque ? UNCHECKABLE : step ? whyNotReading(step) : "This line writes a file."
    return refuse(`This agent is read-only. ${cause}`)
  }

  const allowed = bashRules(parseRules(asker.policy.allow), "allow")
  const isCovered = (step: Step): boolean => covers(allowed, step.typed ? distrustGlobs(files, step.typed) : step)
  const ruleOf = (step: Step): string =>
    step.words.length + step.assignments.length === 0 ? "Bash" : ruleFor(step.typed ?? step)
  const mayEdit = !asker.isWorkflow && whyWithheld(asker, "Write") === undefined
  const changes = judgeChanges(asker, files, line)
  const isGitInFakeRepository = (step: Step): boolean =>
    step.folders !== undefined &&
    (readingOf(step)?.gitFolder !== undefined ||
      (changeOf(step)?.byGit === true && foldersOf(files.folder, step.folders).map(realPath).some(mayBeBareRepository)))
  const refusals = line.steps.flatMap((step, at) => {
    const reading = readings[at]
    const objections = reading ?? judgeOperands(files, step).filter(isFinal)
    if (reading === undefined && isGitInFakeRepository(step)) {
      return [refuse(`${shown(step)} could take its settings from files that agents can write.`, "Bash")]
    }
    if (isCovered(step)) return objections.filter(isFinal)
    if (reading !== undefined) return objections
    if (!mayEdit || !isChange(step))
      return [...objections, refuse(`${whyNotReading(step)} No rule allows it.`, ruleOf(step))]
    return [...objections, ...withRules(changes.objections.get(step) ?? [], [ruleOf(step)])]
  })
  const unruled = line.steps.filter((step) => step.redirected && !isCovered(step)).map(ruleOf)
  for (const file of line.opened) {
    const objections = unruled.length > 0 ? (changes.objections.get(file) ?? []) : []
    // No rule for a command lets the shell write where the agent may not.
    refusals.push(...judgeOpened(asker, files, file), ...withRules(objections, unruled))
  }
  if (line.opaque) refusals.unshift(refuse(UNCHECKABLE, "Bash"))

  // Even under a rule, no command reaches a hook's script by way of its folder.
  refusals.push(...changes.paths.changed.flatMap((path) => refuseHookScript(asker, path) ?? []))

  const final = refusals.find(isFinal) ?? judgeIsolation(asker, files, reachable)
  if (final !== undefined) return final
  const spelledOut = !line.opaque && allowed.some((rule) => rule.specifier === source)
  if (spelledOut || allowed.some(isBlanket) || refusals[0] === undefined) {
    // A rule such as `Bash(cat .env)` names the secret too.
    const namesSecret = spelledOut && !source.includes("*") && source.split(/[\s'"<>]+/).some(isSecretFile)
    const guarded = namesSecret ? Result.succeed([]) : guardSecrets(asker, withNested(parsed, asker.place.home))
    if (Result.isFailure(guarded)) return guarded.failure
    const isUnderstood = line.steps.every((step, at) => readings[at] !== undefined || isChange(step))
    const granted = grant(writes, pathsUsed(files, reachable, changes, isUnderstood))
    return guarded.success.length === 0 ? granted : { ...granted, additions: guarded.success }
  }
  const rules = new Set(refusals.flatMap((refusal) => refusal.allow))
  return refuse(refusals[0].reason, ...(rules.has("Bash") ? ["Bash"] : rules))
}
