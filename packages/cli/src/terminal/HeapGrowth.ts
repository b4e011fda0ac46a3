import { getHeapStatistics, setFlagsFromString } from "node:v8"

const LARGE_HEAP_BYTES = 48 * 1024 * 1024
const CHECK_EVERY_MS = 50

/**
 * A large run makes much garbage and keeps little, and V8 would let the heap grow to several times what is live. So once
 * the heap is large, V8 is told to grow it in small steps. Setting the flags at start would void Node's compile cache.
 */
export const keepHeapSmall = (): void => {
  const timer = setInterval(() => {
    if (getHeapStatistics().used_heap_size < LARGE_HEAP_BYTES) return
    setFlagsFromString("--heap-growing-percent=25 --semi-space-growth-factor=1")
    clearInterval(timer)
  }, CHECK_EVERY_MS).unref()
}
