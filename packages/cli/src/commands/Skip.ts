import { onCall } from "./shared/SendControl.ts"

export const handler = onCall("Skip", "is skipped")
