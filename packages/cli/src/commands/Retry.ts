import { onCall } from "./shared/SendControl.ts"

export const handler = onCall("Retry", "starts again")
