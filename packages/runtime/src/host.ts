/** What Convoke's own command line needs beyond `Runs`. What only a few commands need has an export of its own. */
export { sweepSessionFiles } from "./backends/claude/SessionFiles.ts"
export { projectRoot, stateFolder } from "./host/Folders.ts"
export { currentPlace, Place } from "./host/Place.ts"
export { type Finding, formatFinding, reject, Rejected } from "./host/Rejected.ts"
export { decodeOptions } from "./config/RunOptions.ts"
export { IsGated } from "./host/Gated.ts"
