import { randomUUID } from 'node:crypto'
import { defineSink, hasCode, rolling, type Sink } from '@millrace/core'
import { collisions } from './collisions.ts'
import type { S3Options } from './options.ts'
import { checkOptionNames, type Settings, settingsOf } from './settings.ts'
import { bucketSettings } from './stores/bucket-settings.ts'
import { type Target, targetOf } from './target.ts'
import { objectWriters } from './writer.ts'
import { writtenBatches } from './written.ts'

/** Tries an upload and aborts it, so that missing rights or a wrong storage class show now and not at the first roll. */
async function check({ open, prefix }: Target, { path, tags, format }: Settings): Promise<void> {
  const store = await open()
  await store.check(prefix)
  const object = { key: `${prefix}_millrace-check`, owner: 'check', offset: 0, expectedBytes: 0 }
  // Processes may check at once, and a killed one leaves its upload behind, so each check has its own token.
  const about = {
    token: randomUUID(),
    contentType: format.contentType,
    tags: typeof tags === 'object' ? tags : undefined,
  }
  try {
    const upload = await store.upload({ ...object, ...about }, [])
    await store.abort(upload).catch(() => {})
  } catch (error) {
    // The rights may be for the folders of `path` alone.
    if (path === undefined || !hasCode(error, 'MR_S3_DENIED')) throw error
  }
}

/** `s3` on a store of the caller's choice. */
export function objectSink<V = unknown, K = unknown>(target: Target, options: S3Options<V, K> = {}): Sink<V, K> {
  const settings = settingsOf(target.prefix, options as S3Options)
  return defineSink.twoPhase(options.name ?? target.name, objectWriters(target, settings), {
    onError: options.onError,
    window: rolling({ flushBytes: '128MB', rotateSchedule: '10m' }),
    tombstones: settings.tombstones === 'nowhere' ? 'skip' : 'keep',
    description: `${target.base}${target.prefix} as ${settings.names.extensions.join(' and ')}`,
    check: () => check(target, settings),
    collisions: (from) => collisions(target, settings, from),
    written: (place) => writtenBatches(target, settings, place),
  }) as Sink<V, K>
}

/**
 * Writes each bucket of each rolled window as one object, exactly once, to `s3://bucket/prefix` or to the folder
 * `file:path`. A visible object is whole, and never changes.
 *
 * @example orders.window(rolling({ partitionDuration: '1h' })).to(s3('s3://lake/raw', { format: parquet() }))
 */
export function s3<V = unknown, K = unknown>(url: string, options: S3Options<V, K> = {}): Sink<V, K> {
  checkOptionNames(options)
  return objectSink(targetOf(url, bucketSettings(options)), options)
}
