/** What the command line needs to write, review, forecast and keep workflows. */
export { isApproved } from "./Approval.ts"
export { author, type Authored, type AuthorRequest } from "./Author.ts"
export * from "./WorkflowFiles.ts"
export { type Forecast, forecast, forecastFrom } from "./Forecast.ts"
export { review } from "./ReviewScript.ts"
export type { Sourced } from "../../runs/Load.ts"
