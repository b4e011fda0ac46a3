/** Messages between two threads, each of which waits for the other without a turn of its event loop. */
import { MessageChannel, type MessagePort, receiveMessageOnPort } from "node:worker_threads"

/** One end of a channel, in a form that can be handed to a thread. */
export interface End {
  readonly port: MessagePort
  /** How many messages have been sent to this end, and to the other. */
  readonly incoming: Int32Array
  readonly outgoing: Int32Array
}

export interface BlockingPort<Out, In> {
  readonly send: (message: Out) => void
  /** Blocks the thread until there is a message. Gives nothing once `performance.now()` has passed `until`. */
  readonly receive: (until?: number) => In | undefined
}

/** Most messages come within this time, and waking a thread that has gone to sleep takes about as long. */
const STAY_AWAKE_MS = 0.2

export const makeEnds = (): readonly [End, End] => {
  const { port1, port2 } = new MessageChannel()
  const counter = (): Int32Array => new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT))
  const [toFirst, toSecond] = [counter(), counter()]
  return [
    { port: port1, incoming: toFirst, outgoing: toSecond },
    { port: port2, incoming: toSecond, outgoing: toFirst },
  ]
}

export const blockingPort = <Out, In>({ port, incoming, outgoing }: End): BlockingPort<Out, In> => {
  let received = 0
  return {
    send: (message) => {
      port.postMessage(message)
      Atomics.add(outgoing, 0, 1)
      Atomics.notify(outgoing, 0)
    },
    receive: (until = Infinity) => {
      const sleepAt = performance.now() + STAY_AWAKE_MS
      while (Atomics.load(incoming, 0) === received) {
        const now = performance.now()
        if (now > until) return undefined
        if (now > sleepAt) Atomics.wait(incoming, 0, received, until - now)
      }
      // The counter wraps at 32 bits.
      received = (received + 1) | 0
      return receiveMessageOnPort(port)!.message
    },
  }
}
