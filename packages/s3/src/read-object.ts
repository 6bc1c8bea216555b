// Counts and reads the records of a visible object, which another writer may have made. Both stream it.
import { pipeline, Readable } from 'node:stream'
import { createGunzip, gunzipSync } from 'node:zlib'
import { type FileFormat, readAvroFile } from '@millrace/formats'

/** An object's bytes from `start` on. */
type Read = (start: number) => AsyncIterable<Buffer>

const LONGEST_FOOTER = 64 * 1024 * 1024

/** Reads a stream by the byte. */
class Cursor {
  private chunk: Buffer = Buffer.alloc(0)
  private readonly passed: Buffer[] = []

  constructor(private readonly chunks: AsyncIterator<Buffer>) {}

  async ended(): Promise<boolean> {
    while (this.chunk.length === 0) {
      const next = await this.chunks.next()
      if (next.done) return true
      this.chunk = next.value
    }
    return false
  }

  /** Moves on by `bytes`, and gives the last of them. */
  async pass(bytes: number): Promise<number> {
    if (bytes < 0) throw new Error('it is damaged')
    let last = 0
    for (let left = bytes; left > 0; ) {
      if (await this.ended()) throw new Error('it ends early')
      const step = Math.min(left, this.chunk.length)
      last = this.chunk[step - 1]!
      this.passed.push(this.chunk.subarray(0, step))
      this.chunk = this.chunk.subarray(step)
      left -= step
    }
    return last
  }

  /** The bytes that have been passed since the last call. */
  cut(): Buffer {
    return Buffer.concat(this.passed.splice(0))
  }

  /** Avro's zigzag varint. */
  async long(): Promise<number> {
    let value = 0
    for (let scale = 1; scale < 2 ** 56; scale *= 128) {
      const byte = await this.pass(1)
      value += (byte & 127) * scale
      if (byte < 128) return value % 2 ? -(value + 1) / 2 : value / 2
    }
    throw new Error('it is damaged')
  }
}

/** Each block says how many records it has, so counting needs no codec. */
async function* avroBlocks(read: Read): AsyncGenerator<{ count: number; header: Buffer; block: Buffer }> {
  const chunks = read(0)[Symbol.asyncIterator]()
  const cursor = new Cursor(chunks)
  try {
    await cursor.pass(4)
    for (let entries = await cursor.long(); entries !== 0; entries = await cursor.long()) {
      if (entries < 0) await cursor.long()
      for (let texts = 2 * Math.abs(entries); texts > 0; texts--) await cursor.pass(await cursor.long())
    }
    await cursor.pass(16)
    const header = cursor.cut()
    while (!(await cursor.ended())) {
      const count = await cursor.long()
      await cursor.pass(await cursor.long())
      await cursor.pass(16)
      yield { count, header, block: cursor.cut() }
    }
  } finally {
    await chunks.return?.()
  }
}

async function take(chunks: AsyncIterable<Buffer>, least: number): Promise<Buffer> {
  const taken: Buffer[] = []
  let bytes = 0
  for await (const chunk of chunks) {
    taken.push(chunk)
    bytes += chunk.length
    if (bytes >= least) break
  }
  return Buffer.concat(taken)
}

async function parquetFooter(read: Read, bytes: number) {
  const footer = 8 + (await take(read(bytes - 8), 8)).readUInt32LE()
  if (footer > Math.min(bytes, LONGEST_FOOTER)) throw new Error('it is damaged')
  const { parquetMetadata } = await import('hyparquet')
  return parquetMetadata(new Uint8Array(await take(read(bytes - footer), footer)).buffer)
}

async function* parquetRowGroups(read: Read, byteLength: number): AsyncGenerator<unknown[]> {
  const [{ parquetReadObjects }, { decompress }] = await Promise.all([import('hyparquet'), import('fzstd')])
  const metadata = await parquetFooter(read, byteLength)
  const slice = async (start: number, end = byteLength) =>
    new Uint8Array((await take(read(start), end - start)).subarray(0, end - start)).buffer
  const compressors = { GZIP: (page: Uint8Array) => gunzipSync(page), ZSTD: (page: Uint8Array) => decompress(page) }
  let rowStart = 0
  for (const group of metadata.row_groups) {
    const rowEnd = rowStart + Number(group.num_rows)
    yield await parquetReadObjects({ file: { byteLength, slice }, metadata, compressors, rowStart, rowEnd })
    rowStart = rowEnd
  }
}

/** The lines of each chunk. The last line needs no end. */
async function* linesOf(read: Read, gzipped: boolean): AsyncGenerator<string[]> {
  // A failure of either stream reaches the loop below.
  const chunks = gzipped ? pipeline(Readable.from(read(0)), createGunzip(), () => {}) : read(0)
  const decoder = new TextDecoder()
  let rest = ''
  for await (const chunk of chunks) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n')
    lines[0] = rest + lines[0]
    rest = lines.pop()!
    yield lines
  }
  if (rest !== '') yield [rest]
}

async function kindOf(read: Read, format: FileFormat) {
  const magic = (await take(read(0), 4)).toString('latin1', 0, 4)
  if (format.columnar) {
    if (magic === 'PAR1') return 'parquet'
    if (magic === 'Obj\x01') return 'avro'
    throw new Error('it is neither Parquet nor Avro')
  }
  if (!/json/.test(format.extension)) throw new Error('raw bytes do not show where a record ends')
  if (magic.startsWith('\x1f\x8b')) return 'gzip'
  if (/^[\s{["\dtfn-]/.test(magic)) return 'lines'
  throw new Error('it is neither JSON Lines nor gzip')
}

/** How many records an object of this format holds. It throws with the reason where that cannot be told. */
export async function countRecords(read: Read, bytes: number, format: FileFormat): Promise<number> {
  const kind = await kindOf(read, format)
  if (kind === 'parquet') return Number((await parquetFooter(read, bytes)).num_rows)
  let total = 0
  if (kind === 'avro') for await (const { count } of avroBlocks(read)) total += count
  else for await (const lines of linesOf(read, kind === 'gzip')) total += lines.length
  return total
}

/** The records of an object in their order, some at a time. */
export async function* readRecords(read: Read, bytes: number, format: FileFormat): AsyncGenerator<unknown[]> {
  const kind = await kindOf(read, format)
  if (kind === 'parquet') yield* parquetRowGroups(read, bytes)
  else if (kind === 'avro')
    for await (const { header, block } of avroBlocks(read))
      yield (await readAvroFile(Buffer.concat([header, block]))).records
  else for await (const lines of linesOf(read, kind === 'gzip')) yield lines.map((line) => JSON.parse(line))
}
