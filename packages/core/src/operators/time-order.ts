import type { Processor, ProcessorContext } from '../ports/processor.ts'
import type { AnyRecord } from '../record.ts'
import { keep } from './kept-record.ts'
import { arrivals, ordinal } from './store-keys.ts'

/**
 * Hands records to `handle` in the order of their timestamps. Each waits in state until the watermark has reached it,
 * because another partition may still have an earlier one. Timers that were declared before this win a tie.
 */
export function inTimeOrder(
  context: ProcessorContext,
  inputs: readonly string[],
  handle: (record: AnyRecord, input: string, hasWaited: boolean) => void,
): Processor['process'] {
  const waiting = context.store<[input: string, record: AnyRecord]>('waiting')
  const nextArrival = arrivals(context)
  const turns = context.timers('waiting', {
    clock: 'event',
    fire(at) {
      const [input, record] = waiting.get(at)!
      waiting.delete(at)
      handle(record, input, true)
    },
  })
  return (record, input) => {
    if (record.timestamp <= context.watermark) return handle(record, inputs[input]!, false)
    const at = ordinal(nextArrival())
    waiting.set(at, [inputs[input]!, keep(record)])
    turns.set(at, record.timestamp)
  }
}
