// The offsets that a flush or a stop has to reach.
import { type Entry, isInternal, type Layout, type Position, partitionsIn, sleep, type TopicInfo } from '@millrace/core'
import { type Env, keepTrying } from '../base/env.ts'

/** How long another producer's open transaction is waited for. What it holds is not in the input yet. */
const OPEN_TRANSACTION_WAIT = 3000
const POLL = 20

/** The most internal topics that a record has passed when it comes in by this entry. */
export const depthOf = (layout: Layout, entry: Entry): number =>
  isInternal(entry) ? layout.depthOf(entry.from.node) + 1 : 0

/** A commit returns before its markers are written, so the end of what we wrote may lie past the stable offset. */
export async function endsOf(env: Env, layout: Layout, entries: readonly Entry[]): Promise<Position[]> {
  const partitions = entries.flatMap((entry) =>
    layout
      .topicsOf(entry)
      .flatMap(partitionsIn)
      .map((place) => ({ ...place, own: isInternal(entry) })),
  )
  if (partitions.length === 0) return []
  const look = () => keepTrying(env, () => env.log.bounds(partitions))
  const noted = await look()
  let bounds = noted
  const open = () => partitions.some(({ own }, index) => !own && bounds[index]!.stable < noted[index]!.end)
  for (let waited = 0; open() && waited < OPEN_TRANSACTION_WAIT; waited += POLL) {
    await sleep(env.retryClock, POLL, env.signal)
    bounds = await look()
  }
  return partitions.map(({ topic, partition, own }, index) => {
    const { end } = noted[index]!
    return { topic, partition, offset: own ? end : Math.min(end, bounds[index]!.stable) }
  })
}

/** A committed record can be read only once its marker is written, and every earlier transaction there has ended. */
export async function awaitVisible(env: Env, topics: readonly TopicInfo[]): Promise<void> {
  const places = topics.flatMap(partitionsIn)
  if (places.length === 0) return
  const look = () => keepTrying(env, () => env.log.bounds(places))
  const noted = await look()
  for (let bounds = noted, waited = 0; ; bounds = await look()) {
    const hidden = places.find((_, index) => bounds[index]!.stable < noted[index]!.end)
    if (!hidden) return
    if (waited > OPEN_TRANSACTION_WAIT) {
      const message = `A flush waits for an open transaction in ${hidden.topic}[${hidden.partition}], which hides later output from readers until it ends or times out.`
      env.report.warn('MR_OPEN_TRANSACTION', message)
    }
    const pause = Math.max(POLL, Math.min(waited / 4, 1000))
    await sleep(env.retryClock, pause, env.signal)
    waited += pause
  }
}
