/** Looks at a stored run's edits, and takes them back. */
export type { FileStat } from "../../git/stored/Patch.ts"
export { diffOf } from "./DiffRun.ts"
export { openRun } from "./RunEdits.ts"
export { undoRun } from "./UndoRun.ts"
