import { expect, it } from "vitest"
import { BatchQueue } from "../src/engine/batch/BatchQueue.ts"

const lineOf = (sizes: Array<number>) => {
  const line = new BatchQueue({ mostRequests: 3, mostBytes: 100 })
  for (const bytes of sizes) line.waiting.add({ bytes })
  return line
}
const sizesOf = (entries) => entries.map(({ bytes }) => bytes)

it("keeps each batch within the provider's limits, and sends a request that is over them alone", () => {
  const line = lineOf([1, 1, 1, 1, 60, 60, 500, 1])
  const batches = Array.from({ length: 6 }, () => sizesOf(line.take()))
  expect(batches).toEqual([[1, 1, 1], [1, 60], [60], [500], [1], []])
})

it("halves what is in flight after a refusal, and gives up only on a request that was alone", () => {
  const line = lineOf([30, 30])
  const both = line.take()
  expect(line.ended(both, true)).toBe(true)
  for (const entry of both) line.waiting.add(entry)
  const first = line.take()
  expect([sizesOf(first), line.take()]).toEqual([[30], []])
  expect(line.ended(first, true)).toBe(false)
  expect(sizesOf(line.take())).toEqual([30])
})
