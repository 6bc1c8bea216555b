import {
  MillraceError,
  type Origin,
  type SinkBatch,
  type SinkRecord,
  type SinkTask,
  type TwoPhaseWriter,
  type WindowBounds,
} from '@millrace/core'
import { Files } from './files.ts'
import { Folders } from './keys/folders.ts'
import { Markers } from './markers.ts'
import { publish } from './publish.ts'
import { checkTags, type Settings } from './settings.ts'
import { type Prepared, VERSION } from './stored.ts'
import type { Upload } from './stores/port.ts'
import { Takeover } from './takeover/takeover.ts'
import type { Target } from './target.ts'

/** The writer of one partition. */
export async function objectWriter(
  target: Target,
  settings: Settings,
  task: SinkTask,
): Promise<TwoPhaseWriter<unknown, unknown, Prepared>> {
  const { names, marker, tags, onExpired } = settings
  if (marker && task.window.partitionDuration === undefined) {
    throw new MillraceError('MR_OPTION', `s3: the marker of "${task.sink}" needs a window with a partitionDuration.`)
  }
  const { base } = target
  const store = await target.open()
  const owner = JSON.stringify([task.app, task.sink, task.topic, task.partition])
  const folders = new Folders(settings, task)
  const markers = marker && new Markers(marker, names, store, task)
  const takeover = new Takeover({ store, base, task, settings }, folders)
  let files: Files
  /** The very same text is quick to compare. */
  let last = { shape: '', folder: '', name: '/' }
  /** Once for each window. */
  let agreeing: Promise<void> | undefined

  /** How many objects of the window in hand start at each record, in each folder. A `flatMap` can make it several. */
  const parts = new Map<string, number>()

  function stemOf(folder: string, first: Origin): string {
    const id = `${first.offset}/${folder}`
    parts.set(id, (parts.get(id) ?? 0) + 1)
    return names.stem(folder, first, parts.get(id))
  }

  async function abort(uploads: readonly Upload[]) {
    for (const upload of uploads) await store.abort(upload)
  }

  return {
    async open(start) {
      files = await Files.open(settings, task)
      await takeover.open(start)
      // What starts before a committed position is either visible by now or will never be offered to a commit.
      await store.sweep?.(owner, start.offset)
      await markers?.markFinished()
    },

    get copiesJson() {
      return files?.copiesJson === true && settings.partitionBy.length === 0 && typeof settings.path !== 'function'
    },
    skips: (record: SinkRecord) => takeover.skips(record),
    bucket(record: SinkRecord, time: WindowBounds | undefined) {
      const shape = files.shapeOf(record)
      const folder = folders.of(record, time)
      if (shape !== last.shape || folder !== last.folder) last = { shape, folder, name: `${shape}/${folder}` }
      return last.name
    },
    encode: (record: SinkRecord) => files.encode(record),

    async prepare(batch: SinkBatch) {
      const { bucket, topic, partition, firstOffset, lastOffset, count } = batch
      takeover.beforeUpload(firstOffset)
      const cut = bucket.name.indexOf('/')
      const stem = stemOf(bucket.name.slice(cut + 1), { topic, partition, offset: firstOffset })
      if (files.inferred) agreeing ??= task.peers().then((peers) => files.merge(peers))
      await agreeing
      const about = {
        owner,
        offset: firstOffset,
        expectedBytes: batch.bytes,
        tags: typeof tags === 'function' ? checkTags(tags({ topic, partition, firstOffset, lastOffset, count })) : tags,
      }
      const uploads: Upload[] = []
      try {
        for (const { extension, contentType, chunks } of files.of(batch, bucket.name.slice(0, cut))) {
          const object = { ...about, key: stem + extension, token: task.token(), contentType }
          uploads.push(await store.upload(object, chunks, task.signal))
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

    commit: (prepared) => publish(prepared, { store, base, task, onExpired }),
    abort: (prepared) => abort(prepared.uploads),

    async committed() {
      agreeing = undefined
      parts.clear()
      await markers?.markFinished()
    },
    close: () => markers?.close(),
  }
}
