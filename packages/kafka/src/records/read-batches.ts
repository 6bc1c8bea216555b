import { type LogRecord, MillraceError, type Position, reasonOf } from '@millrace/core'
import { crc32c } from '@node-rs/crc32'
import { readInt64 } from '../protocol/wire.ts'
import { loadCodec } from './compression.ts'
import { At, Flag, MAGIC } from './layout.ts'
import { type BatchHeader, readRecords } from './read-records.ts'

export interface AbortedTransaction {
  readonly producerId: number
  readonly firstOffset: number
}

export interface ReadLimits {
  /** No further batch is begun once this many bytes are decoded. */
  readonly enoughBytes: number
  readonly maxDecompressedBytes: number
}

export interface BatchesRead {
  readonly records: LogRecord[]
  readonly next: number
  /** The leader epoch of the batches that were read. */
  readonly epoch: number | undefined
  /** The size of the batches that were read, as they came and decompressed, and of the largest as it came. */
  readonly wireBytes: number
  readonly plainBytes: number
  readonly largestBatch: number
}

const ABORT_MARKER = 0

/**
 * The committed records in a partition's share of a fetch, from `from.offset` on. Batches are judged whole, and the
 * position moves by their headers, so it passes markers, aborted records and batches that compaction emptied.
 * The last batch may be cut off; the next fetch gets it. So does a damaged one that follows sound ones.
 */
export async function readBatches(
  bytes: Buffer,
  from: Position,
  aborted: readonly AbortedTransaction[],
  { enoughBytes, maxDecompressedBytes }: ReadLimits,
): Promise<BatchesRead> {
  // The broker lists them in the order of their ends.
  const upcoming = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset)
  const aborting = new Set<number>()
  const read = {
    records: [] as LogRecord[],
    next: from.offset,
    epoch: from.epoch,
    wireBytes: 0,
    plainBytes: 0,
    largestBatch: 0,
  }
  const failure = (code: `MR_${string}`, reason: string) =>
    new MillraceError(code, reason, { origin: { ...from, offset: read.next } })
  let previousEnd = 0

  async function readBatch(batch: Buffer): Promise<void> {
    const header = headerOf(batch)
    if (header.baseOffset < previousEnd) throw new RangeError(`it begins at the offset ${header.baseOffset}`)
    previousEnd = header.lastOffset + 1
    const attributes = batch.readInt16BE(At.attributes)
    const producerId = readInt64(batch, At.producerId)
    while (upcoming.length > 0 && upcoming.at(-1)!.firstOffset <= header.lastOffset) {
      aborting.add(upcoming.pop()!.producerId)
    }
    const control = attributes & Flag.control
    const unwanted = attributes & Flag.transactional && aborting.has(producerId)
    let plain = batch.subarray(At.records)
    if (header.count !== 0 && (control || !unwanted)) {
      const number = attributes & Flag.compression
      if (number !== 0) plain = await decompress(number, plain)
      const into = control ? [] : read.records
      readRecords(plain, 0, plain.length, header, control ? 0 : from.offset, into)
      if (control && into[0]?.key?.readInt16BE(2) === ABORT_MARKER) aborting.delete(producerId)
    }
    if (header.lastOffset >= read.next) read.epoch = epochOf(batch, 0)
    read.next = Math.max(read.next, header.lastOffset + 1)
    read.plainBytes += At.records + plain.length
  }

  async function decompress(number: number, packed: Buffer): Promise<Buffer> {
    const codec = await loadCodec(number)?.catch((error) => {
      throw failure('MR_KAFKA_CODEC', `The library for this batch's compression does not load: ${reasonOf(error)}`)
    })
    if (!codec) throw new RangeError(`it has the unknown compression ${number}`)
    const plain = codec.decompress(packed, maxDecompressedBytes)
    if (plain) return plain
    const reason = `A batch holds more than ${maxDecompressedBytes} bytes once decompressed.`
    throw failure('MR_KAFKA_BATCH_SIZE', `${reason} Raise kafka.maxDecompressedBytes to read it.`)
  }

  while (read.wireBytes + At.magic < bytes.length && (read.plainBytes < enoughBytes || read.next === from.offset)) {
    const start = read.wireBytes
    const size = At.leaderEpoch + bytes.readInt32BE(start + At.length)
    if (start + size > bytes.length) break
    if (read.next > from.offset && epochOf(bytes, start) !== read.epoch) break
    const sound = read.records.length
    try {
      if (size <= At.magic) throw new RangeError(`it has a size of ${size}`)
      const magic = bytes[start + At.magic]!
      if (magic < MAGIC) {
        const reason = `The records are in message format ${magic}, from before Kafka 0.11.`
        throw failure('MR_KAFKA_VERSION', `${reason} Copy them to a new topic, or start after them.`)
      }
      await readBatch(bytes.subarray(start, start + size))
    } catch (error) {
      read.records.length = sound
      if (read.next > from.offset) break
      if (error instanceof MillraceError) throw error
      throw failure('MR_KAFKA_CORRUPT', `A batch is damaged: ${reasonOf(error)}. Check the broker's disk and its log.`)
    }
    read.wireBytes += size
    read.largestBatch = Math.max(read.largestBatch, size)
  }
  return read
}

function epochOf(bytes: Buffer, batchStart: number): number | undefined {
  const epoch = bytes.readInt32BE(batchStart + At.leaderEpoch)
  return epoch < 0 ? undefined : epoch
}

function headerOf(batch: Buffer): BatchHeader {
  if (batch.length < At.records) throw new RangeError(`it has a size of ${batch.length}`)
  if (batch[At.magic] !== MAGIC) throw new RangeError(`it has the unknown format ${batch[At.magic]}`)
  if (crc32c(batch.subarray(At.attributes)) !== batch.readUInt32BE(At.crc))
    throw new RangeError('its checksum is wrong')
  const baseOffset = readInt64(batch, At.baseOffset)
  const lastOffset = baseOffset + batch.readInt32BE(At.lastOffsetDelta)
  if (lastOffset < baseOffset || lastOffset >= Number.MAX_SAFE_INTEGER) {
    throw new RangeError(`it spans the offsets ${baseOffset} to ${lastOffset}`)
  }
  return {
    baseOffset,
    lastOffset,
    baseTimestamp: readInt64(batch, At.baseTimestamp),
    appendTime: batch.readInt16BE(At.attributes) & Flag.appendTime ? readInt64(batch, At.maxTimestamp) : undefined,
    count: batch.readInt32BE(At.count),
  }
}
