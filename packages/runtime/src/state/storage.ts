import { partitionsIn } from '@millrace/core'
import { ChangelogCopy } from './changelog-copy.ts'
import type { OpenCopy } from './local-copy.ts'
import { type Followed, openUsableCopy } from './open-copy.ts'
import { CachedState } from './operator-state.ts'
import type { GlobalCopy, StateStorage } from './port.ts'

/** State storage over any kind of local copy. */
export const storageOver = (open: OpenCopy, held: StateStorage['held']): StateStorage => ({
  restore: async (options) => new CachedState(await ChangelogCopy.restore(open, options), options),
  global: ({ log, clock, topic }) => openGlobal(open, { log, clock, topic }),
  held,
})

async function openGlobal(open: OpenCopy, followed: Followed): Promise<GlobalCopy> {
  const { log, clock, topic } = followed
  const places = partitionsIn(topic)
  const bounds = await log.bounds(places)
  const [copy, header] = await openUsableCopy(open, followed)
  const positions = { ...header.offsets }
  let closing: Promise<void> | undefined
  return {
    position: (partition) => positions[partition],
    get(key) {
      const bytes = copy.get(key)
      return bytes && Buffer.from(bytes.subarray(0, bytes.length))
    },
    apply(changes, partition, next) {
      if (closing) return
      copy.write(changes, (found = header) => {
        const stored = found.offsets[partition] ?? -1
        if (stored < (positions[partition] ?? -1)) throw copy.condemn(new Error('it has lost a write'))
        // Processes that share the copy all read the same topic, so whoever is ahead writes.
        if (next <= stored) return undefined
        const offsets = { ...found.offsets, [partition]: next }
        const caughtUp = bounds.every(({ start, stable }, index) => (offsets[index] ?? start) >= stable)
        return { ...found, offsets, currentAt: caughtUp ? clock.now() : found.currentAt }
      })
      positions[partition] = next
    },
    close: () => (closing ??= copy.close()),
  }
}
