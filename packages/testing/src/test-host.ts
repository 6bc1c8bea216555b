import { randomUUID } from 'node:crypto'
import { systemClock } from '@millrace/core'
import { DEFAULT_SETTINGS, type Host, type Settings } from '@millrace/runtime'

/** An interval that never passes. Tests commit and look for new topics after each step. */
export const NEVER = 1e15

/** A host with no disk, on which a partition is idle as soon as it has been read and no timestamp is in the future. */
export const testHost = (
  parts: Pick<Host, 'log' | 'clock' | 'storage' | 'logger' | 'instanceId' | 'address'>,
  settings: Pick<Settings, 'batchSize' | 'commitInterval'>,
): Host => ({
  ...parts,
  retryClock: systemClock,
  scratch: undefined,
  token: randomUUID,
  settings: {
    ...DEFAULT_SETTINGS,
    ...settings,
    idleAfter: 0,
    trustsTimestamps: true,
    discoveryInterval: NEVER,
    fetchWait: NEVER,
  },
  close: () => parts.log.close(),
})
