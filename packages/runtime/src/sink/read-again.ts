import { MillraceError, type TaskSpec } from '@millrace/core'
import type { Env } from '../base/env.ts'
import { abortable } from '../base/waiting.ts'
import type { Pending } from '../checkpoint/format.ts'
import type { SinkChain } from './operator-chain.ts'
import type { RollingWindow } from './window.ts'

const FETCH = { maxBytes: 256 * 1024, waitMs: 500 }

/** Fills `window` with the records of a committed window once more, because its target has lost what was made of them. */
export async function readWindow(
  { log, clock, signal }: Env,
  { stage, inputs }: TaskSpec,
  { from, to, openedAt = clock.now() }: Pending,
  chain: SinkChain,
  window: RollingWindow,
  share: () => number,
): Promise<void> {
  const place = inputs[0]!
  const [bounds] = await abortable(log.bounds([place]), signal)
  if (bounds!.start > from) {
    const reason = `the target of "${stage.name}" has lost a committed window, which reaches to offset ${to - 1}, and the topic no longer holds all its records. To go on without them, run millrace reset --sink ${stage.name} --partition ${place.partition} --to ${Math.min(bounds!.start, to)}.`
    throw new MillraceError('MR_WINDOW_LOST', reason, { origin: { ...place, offset: from } })
  }
  for (let offset = from; offset < to; ) {
    const fetched = await abortable(log.fetch({ ...place, offset }, { ...FETCH, signal }), signal)
    const raws = fetched.records.filter((raw) => raw.offset < to)
    offset = fetched.next
    await abortable(chain.load(raws), signal)
    for (const raw of raws)
      for await (const arrival of chain.arrivals([raw], openedAt, signal)) window.add(arrival, arrival.time)
    window.fits(share() / 2)
  }
}
