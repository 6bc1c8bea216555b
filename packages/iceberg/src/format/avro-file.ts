// The Avro files that manifests and manifest lists are.
import { setImmediate } from 'node:timers/promises'
import { ByteWriter, containerLayout, datumWriter, parseAvroSchema } from '@millrace/formats'

const BLOCK_BYTES = 1 << 17

const MOST_WRITERS = 100
const writers = new Map<string, ReturnType<typeof datumWriter>>()

/** Compiling a writer costs more than most manifests do. */
function writerOf(schema: string) {
  if (!writers.has(schema)) {
    if (writers.size >= MOST_WRITERS) writers.clear()
    const stored = JSON.parse(schema, (key, value) => (key === 'logicalType' ? undefined : value))
    writers.set(schema, datumWriter(parseAvroSchema(stored)))
  }
  return writers.get(schema)!
}

/** A whole file, a block at a time. Values are given as they are stored, whatever their logical type. */
export async function* writeAvro(
  schema: object,
  properties: Record<string, string>,
  records: Iterable<unknown> | AsyncIterable<unknown>,
): AsyncGenerator<Buffer> {
  const text = JSON.stringify(schema)
  const write = writerOf(text)
  const { header, block } = (await containerLayout('deflate'))(text, Buffer.alloc(0), properties)
  yield header
  const out = new ByteWriter()
  let count = 0
  for await (const record of records) {
    write(out, record, 'An entry')
    count++
    if (out.length < BLOCK_BYTES) continue
    yield block(out.view(), count)
    out.reset()
    count = await setImmediate(0)
  }
  if (count > 0) yield block(out.view(), count)
}

/** A field of a record's schema. */
export const required = (id: number, name: string, type: unknown) => ({ name, type, 'field-id': id })

export const optional = (id: number, name: string, type: unknown) => ({
  ...required(id, name, ['null', type]),
  default: null,
})
