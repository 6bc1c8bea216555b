import {
  MillraceError,
  type Origin,
  type SinkBatch,
  type SinkRecord,
  type SinkTask,
  type TwoPhaseWriter,
  type WindowBounds,
} from '@millrace/core'
import { ColumnAgreement } from './column-agreement.ts'
import { type File, Files } from './files.ts'
import { Folders } from './keys/folders.ts'
import { Markers } from './markers.ts'
import { publish, recordsOf } from './publish.ts'
import { checkTags, type Settings } from './settings.ts'
import { type Prepared, VERSION } from './stored.ts'
import type { Upload } from './stores/port.ts'
import { Takeover } from './takeover/takeover.ts'
import type { Target } from './target.ts'

/** Gives the writer of each partition. */
export function objectWriters(target: Target, settings: Settings) {
  const neighbours = new Set<ColumnAgreement>()
  return (task: SinkTask) => objectWriter(target, settings, task, neighbours)
}

async function objectWriter(
  target: Target,
  settings: Settings,
  task: SinkTask,
  neighbours: Set<ColumnAgreement>,
): Promise<TwoPhaseWriter<unknown, unknown, Prepared>> {
  const { names, marker, tags } = settings
  if (marker && task.window.partitionDuration === undefined) {
    throw new MillraceError('MR_OPTION', `s3: the marker of "${task.sink}" needs a window with a partitionDuration.`)
  }
  const { base } = target
  const store = await target.open()
  const owner = JSON.stringify([task.app, task.sink, task.topic, task.partition])
  const folders = new Folders(settings, task)
  const markers = marker && new Markers(marker, names, store, task)
  const takeover = new Takeover({ store, base, task, settings }, folders)
  const files = await Files.open(settings, task)
  const agreement = new ColumnAgreement(files.encoders, task, neighbours)
  /** The very same text is quick to compare. */
  let last = { shape: '', folder: '', name: '/' }

  /** How many objects of the window in hand start at each record, in each folder. A `flatMap` can make it several. */
  const parts = new Map<string, number>()

  function stemOf(folder: string, first: Origin): string {
    const id = `${first.offset}/${folder}`
    parts.set(id, (parts.get(id) ?? 0) + 1)
    return names.stem(folder, first, parts.get(id))
  }

  /** The stem that a lost batch had, which a count of parts or a `path` by the wall clock might not give again. */
  function stemAgain(lost: Prepared, batch: SinkBatch, made: readonly File[]): string {
    const { key } = lost.uploads.at(-1)!
    const stem = key.slice(0, key.length - made.at(-1)!.extension.length)
    const found = recordsOf({ first: batch.firstOffset, last: batch.lastOffset, count: batch.count })
    const sameKeys = made.map(({ extension }) => stem + extension).join() === lost.uploads.map(({ key }) => key).join()
    if (sameKeys && found === recordsOf(lost)) return stem
    const reason = `The upload of ${base}${key}, with ${recordsOf(lost)}, is gone, and cannot be made again:`
    const now = sameKeys ? `the topic now gives ${found} for it` : 'the sink now makes other files of them'
    const help = 'Start once with the operators and options that it was written with.'
    const origin = { topic: task.topic, partition: task.partition, offset: lost.first }
    throw new MillraceError('MR_S3_UPLOAD_LOST', `${reason} ${now}. ${help}`, { origin })
  }

  async function abort(uploads: readonly Upload[]) {
    for (const upload of uploads) await store.abort(upload)
  }

  return {
    async open(start) {
      await agreement.open()
      await takeover.open(start)
      // What starts before a committed position is either visible by now or will never be offered to a commit.
      await store.sweep?.(owner, start.offset)
      await markers?.markFinished()
    },

    get copiesJson() {
      return files.copiesJson && settings.partitionBy.length === 0 && typeof settings.path !== 'function'
    },
    ready: (record: SinkRecord) => takeover.ready(record),
    skips: (record: SinkRecord) => takeover.skips(record),
    bucket(record: SinkRecord, time: WindowBounds | undefined) {
      const shape = files.shapeOf(record)
      const folder = folders.of(record, time)
      if (shape !== last.shape || folder !== last.folder) last = { shape, folder, name: `${shape}/${folder}` }
      return last.name
    },
    encode: (record: SinkRecord) => files.encode(record),

    async prepare(batch: SinkBatch, lost?: Prepared) {
      const { bucket, topic, partition, firstOffset, lastOffset, count } = batch
      takeover.beforeUpload(firstOffset)
      const cut = bucket.name.indexOf('/')
      const made = files.of(batch, bucket.name.slice(0, cut))
      const stem = lost
        ? stemAgain(lost, batch, made)
        : stemOf(bucket.name.slice(cut + 1), { topic, partition, offset: firstOffset })
      await agreement.beforeFile()
      const about = {
        owner,
        offset: firstOffset,
        expectedBytes: batch.bytes,
        tags: typeof tags === 'function' ? checkTags(tags({ topic, partition, firstOffset, lastOffset, count })) : tags,
      }
      const uploads: Upload[] = []
      try {
        for (const [index, { extension, contentType, chunks }] of made.entries()) {
          const earlier = lost?.uploads[index]
          if (earlier) await store.abort(earlier)
          if (earlier && (await store.whose(earlier, task.signal)) === 'ours') uploads.push(earlier)
          else {
            const object = { ...about, key: stem + extension, token: task.token(), contentType, replaces: earlier }
            uploads.push(await store.upload(object, chunks, task.signal))
          }
        }
      } catch (error) {
        await abort(uploads).catch(() => {})
        throw error
      }
      if (markers) {
        const { folder, end } = folders.span({ start: bucket.start!, end: bucket.end! })
        markers.add(folder, end)
      }
      return { v: VERSION, first: firstOffset, last: lastOffset, count, uploads }
    },

    commit: (prepared) => publish(prepared, { store, base, task }),
    abort: (prepared) => abort(prepared.uploads),

    async committed() {
      agreement.committed()
      takeover.committed()
      parts.clear()
      await markers?.markFinished()
    },
    close() {
      agreement.close()
      markers?.close()
    },
  }
}
