import type { Payload, SinkBatch, SinkRecord, SinkTask } from '@millrace/core'
import type { FileEncoder } from '@millrace/formats'
import type { Settings } from './settings.ts'

/** The shape of a record that has no row in the main object. */
const ABSENT = '-'
const NOTHING = Buffer.alloc(0)

/** One file of a batch. */
export interface File {
  readonly extension: string
  readonly contentType: string
  readonly chunks: AsyncIterable<Buffer>
}

function frame(payload: Payload): Buffer {
  const framed = Buffer.allocUnsafe(4 + Buffer.byteLength(payload))
  framed.writeUInt32BE(framed.length - 4)
  if (typeof payload === 'string') framed.write(payload, 4)
  else payload.copy(framed, 4)
  return framed
}

function* unframe(rows: Iterable<Buffer>, index: number): Generator<Buffer> {
  for (const row of rows) {
    let at = 0
    for (let skipped = 0; skipped < index; skipped++) at += 4 + row.readUInt32BE(at)
    yield row.subarray(at + 4, at + 4 + row.readUInt32BE(at))
  }
}

/** Turns one task's records into the main file and its siblings. With siblings, a record waits as one frame for each. */
export class Files {
  encoders: FileEncoder[] = []
  /** The record in hand, then its row for each sibling. */
  private rows: SinkRecord[] = []

  private constructor(private readonly settings: Settings) {}

  static async open(settings: Settings, task: SinkTask): Promise<Files> {
    const files = new Files(settings)
    const { format, partitionBy, extras, siblings } = settings
    files.encoders = await Promise.all([
      format.encoder({ task, omit: partitionBy, extras }),
      ...siblings.map((sibling) => {
        const schemaOf = () => sibling.schemaOf && task.schemaOf(files.rows[0]!, sibling.schemaOf)
        return sibling.format.encoder({ task: { schemaOf, jsonOf: () => undefined } })
      }),
    ])
    return files
  }

  /** Records whose answers differ cannot share files. It holds no slash. */
  shapeOf(record: SinkRecord): string {
    if (this.encoders.length === 1) return this.encoders[0]!.shapeOf(record)
    this.rows = [record, ...this.settings.siblings.map(({ row }) => ({ ...record, value: row(record.value, record) }))]
    return this.rows.map((row, index) => (this.lacks(index) ? ABSENT : this.encoders[index]!.shapeOf(row))).join()
  }

  /** Follows `shapeOf` for the same record. */
  encode(record: SinkRecord): Payload {
    if (this.encoders.length === 1) return this.encoders[0]!.encode(record)
    return Buffer.concat(
      this.rows.map((row, index) => frame(this.lacks(index) ? NOTHING : this.encoders[index]!.encode(row))),
    )
  }

  get copiesJson(): boolean {
    return this.encoders.length === 1 && this.encoders[0]!.copiesJson === true
  }

  /** The main file comes last. */
  of(batch: SinkBatch, shape: string): File[] {
    const { format, siblings, names } = this.settings
    const files = this.encoders.map((encoder, index) => ({
      extension: names.extensions[index]!,
      contentType: (siblings[index - 1]?.format ?? format).contentType,
      chunks: {
        [Symbol.asyncIterator]() {
          const rows = siblings.length === 0 ? batch : { encoded: () => unframe(batch.encoded(), index) }
          return encoder.write(rows)[Symbol.asyncIterator]()
        },
      },
    }))
    return files.slice(shape.startsWith(ABSENT) ? 1 : 0).reverse()
  }

  private lacks(index: number): boolean {
    return index === 0 && this.rows[0]!.value === null && this.settings.tombstones === 'siblings'
  }
}
