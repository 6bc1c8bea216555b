import type { TopicPartition, WrittenBatch } from '@millrace/core'
import { countRecords } from './read-object.ts'
import type { Settings } from './settings.ts'
import type { Target } from './target.ts'

/** The objects of one partition. A batch counts as there while any of its objects is, so that none is written twice. */
export async function writtenBatches(
  target: Target,
  { names, format, siblings }: Settings,
  place: TopicPartition,
): Promise<WrittenBatch[]> {
  const store = await target.open()
  const parse = names.parser(place)
  const formats = [format, ...siblings.map((sibling) => sibling.format)]
  const found = new Map<string, WrittenBatch & { readonly part: number }>()
  for await (const { key, bytes } of store.list(target.prefix)) {
    const parsed = parse(key)
    if (!parsed) continue
    const { folder, offset, part, extension } = parsed
    found.set(`${offset}/${part}/${folder}`, {
      name: target.base + key,
      firstOffset: offset,
      part,
      // A bucket is named by the shape of its records, a slash, and its folder.
      isIn: (bucket) => bucket.slice(bucket.indexOf('/') + 1) === folder,
      count: () =>
        countRecords((start) => store.read(key, start), bytes, formats[names.extensions.indexOf(extension)]!),
    })
  }
  return [...found.values()].sort((a, b) => a.firstOffset - b.firstOffset || a.part - b.part)
}
