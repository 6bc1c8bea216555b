import { type LogRecord, MillraceError, type Position, reasonOf } from '@millrace/core'
import { crc32c } from '@node-rs/crc32'
import { readInt64 } from '../protocol/wire.ts'
import { loadCodec, loadedCodecs } from './compression.ts'
import { At, Flag, MAGIC } from './layout.ts'
import { type BatchHeader, readRecords, spanRecords } from './read-records.ts'

export interface AbortedTransaction {
  readonly producerId: number
  readonly firstOffset: number
}

export interface ReadLimits {
  readonly maxDecompressedBytes: number
}

/** A batch whose records are being handed out. */
interface OpenBatch {
  readonly header: BatchHeader
  readonly epoch: number | undefined
  /** Its records, decompressed. */
  readonly plain: Buffer
  /** Where the first record that has not been handed out begins, and how many are left. */
  at: number
  left: number
}

const ABORT_MARKER = 0
/** Records may keep a buffer alive that is this much larger than twice their own bytes. Otherwise they get a copy. */
const SLACK_BYTES = 16 << 10

/** Begins to read a partition's part of a fetch reply at `from`, once the codecs of its batches are loaded. */
export async function readBatches(
  bytes: Buffer,
  from: Position,
  aborted: readonly AbortedTransaction[],
  limits: ReadLimits,
): Promise<BatchReader> {
  for (let at = 0, size = sizeAt(bytes, 0); size >= At.records; at += size, size = sizeAt(bytes, at)) {
    const number = bytes.readInt16BE(at + At.attributes) & Flag.compression
    if (number === 0 || loadedCodecs.has(number)) continue
    await loadCodec(number)?.catch((error) => {
      const reason = `The library for a batch's compression does not load: ${reasonOf(error)}`
      throw new MillraceError('MR_KAFKA_CODEC', reason, { origin: from })
    })
  }
  return new BatchReader(bytes, from, aborted, limits)
}

/**
 * Hands out the committed records of a run of batches, a bounded amount at a time. Batches are judged whole, and the
 * position moves by their headers, so it passes markers, aborted records and batches that compaction emptied.
 * The last batch may be cut off; the next fetch gets it. So does a damaged one that follows sound ones.
 */
export class BatchReader {
  /** The position after what has been handed out. */
  next: number
  epoch: number | undefined
  /** The size of the batches that were opened, as they came and decompressed: in all, and of the largest. */
  readonly sizes = { wire: 0, plain: 0, largestWire: 0, largestPlain: 0 }
  #bytes: Buffer
  /** Where the first batch that has not been opened begins. */
  #at = 0
  #open: OpenBatch | undefined
  #previousEnd = 0
  readonly #upcoming: AbortedTransaction[]
  readonly #aborting = new Set<number>()

  constructor(
    bytes: Buffer,
    private readonly from: Position,
    aborted: readonly AbortedTransaction[],
    private readonly limits: ReadLimits,
  ) {
    this.#bytes = bytes
    this.next = from.offset
    this.epoch = from.epoch
    // The broker lists them in the order of their ends.
    this.#upcoming = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset)
  }

  get exhausted(): boolean {
    return !this.#open && sizeAt(this.#bytes, this.#at) === 0
  }

  /** The memory that is kept alive for what has not been handed out. */
  get heldBytes(): number {
    const own = this.#open && this.#open.plain.buffer !== this.#bytes.buffer ? this.#open.plain.length : 0
    return this.#bytes.buffer.byteLength + own
  }

  /** Lets go of the rest of the reply, which holds other partitions' records too. */
  detach(): void {
    if (this.#bytes.buffer.byteLength <= this.#bytes.length + SLACK_BYTES) return
    if (this.#open?.plain.buffer === this.#bytes.buffer)
      this.#open = { ...this.#open, plain: Buffer.from(this.#open.plain) }
    this.#bytes = Buffer.from(this.#bytes.subarray(this.#at))
    this.#at = 0
  }

  /** Records of one leader epoch, with at most `maxBytes` of bytes unless the first alone has more. */
  read(maxBytes: number): LogRecord[] {
    const start = this.next
    const records: LogRecord[] = []
    // Plain batches are read where they lie, unless a few records would keep a much larger reply alive.
    const inPlace = this.#bytes.buffer.byteLength <= 4 * Math.min(this.#bytes.length, maxBytes) + SLACK_BYTES
    for (let room = maxBytes; !this.exhausted; ) {
      const sound = records.length
      try {
        if (!this.#open) {
          if (this.next > start && epochOf(this.#bytes, this.#at) !== this.epoch) break
          if (sound > 0 && this.#expectedBytes() > room) break
          this.#openBatch()
        }
        if (this.#open) room -= this.#take(this.#open, room, inPlace, records)
        if (this.#open) break
      } catch (error) {
        records.length = sound
        this.#open = undefined
        this.#at = this.#bytes.length
        if (this.next > start) break
        if (error instanceof MillraceError) throw error
        throw this.#failure(
          'MR_KAFKA_CORRUPT',
          `A batch is damaged: ${reasonOf(error)}. Check the broker's disk and its log.`,
        )
      }
    }
    return records
  }

  /** How many bytes of records the next batch will give, if it expands as those before it did. */
  #expectedBytes(): number {
    const size = sizeAt(this.#bytes, this.#at)
    if (size < At.records) return 0
    const attributes = this.#bytes.readInt16BE(this.#at + At.attributes)
    if (attributes & Flag.control) return 0
    return attributes & Flag.compression ? (size * this.sizes.plain) / this.sizes.wire : size
  }

  /** Opens the next batch, or moves past it if it has nothing to hand out. */
  #openBatch(): void {
    const size = sizeAt(this.#bytes, this.#at)
    if (size <= At.magic) throw new RangeError(`it has a size of ${size}`)
    const batch = this.#bytes.subarray(this.#at, this.#at + size)
    this.#at += size
    if (batch[At.magic]! < MAGIC) {
      const reason = `The records are in message format ${batch[At.magic]}, from before Kafka 0.11.`
      throw this.#failure('MR_KAFKA_VERSION', `${reason} Copy them to a new topic, or start after them.`)
    }
    const header = headerOf(batch)
    if (header.baseOffset < this.#previousEnd) throw new RangeError(`it begins at the offset ${header.baseOffset}`)
    this.#previousEnd = header.lastOffset + 1
    const attributes = batch.readInt16BE(At.attributes)
    const producerId = readInt64(batch, At.producerId)
    while (this.#upcoming.length > 0 && this.#upcoming.at(-1)!.firstOffset <= header.lastOffset) {
      this.#aborting.add(this.#upcoming.pop()!.producerId)
    }
    const control = attributes & Flag.control
    const wanted =
      header.count !== 0 && (control || !(attributes & Flag.transactional && this.#aborting.has(producerId)))
    const packed = batch.subarray(At.records)
    const plain = wanted ? this.#decompress(attributes & Flag.compression, packed) : packed
    const { sizes } = this
    sizes.wire += size
    sizes.plain += At.records + plain.length
    sizes.largestWire = Math.max(sizes.largestWire, size)
    sizes.largestPlain = Math.max(sizes.largestPlain, plain.length)

    const open = { header, epoch: epochOf(batch, 0), plain, at: 0, left: header.count }
    if (wanted && !control) {
      this.#open = open
      return
    }
    if (wanted) {
      const markers: LogRecord[] = []
      readRecords(plain, 0, plain.length, header, 0, markers)
      if (markers[0]?.key?.readInt16BE(2) === ABORT_MARKER) this.#aborting.delete(producerId)
    }
    this.#moveTo(header.lastOffset + 1, open)
  }

  /** Adds as many of the batch's records as `room` allows, and gives their size. */
  #take(open: OpenBatch, room: number, inPlace: boolean, records: LogRecord[]): number {
    const { header, plain } = open
    const span =
      plain.length - open.at <= room
        ? { start: open.at, end: plain.length, count: open.left, skipped: 0 }
        : spanRecords(plain, open.at, header.baseOffset, this.next, room)
    const size = span.end - span.start
    if (size > room && records.length > 0) return 0
    open.at = span.end
    open.left -= span.skipped + span.count
    const finished = open.at === plain.length
    if (finished ? open.left !== 0 : open.left <= 0)
      throw new RangeError(`it does not hold exactly ${header.count} records`)

    const shared = plain.buffer === this.#bytes.buffer ? inPlace : plain.buffer.byteLength <= 2 * size + SLACK_BYTES
    const part = plain.subarray(span.start, span.end)
    readRecords(shared ? part : Buffer.from(part), 0, size, { ...header, count: span.count }, this.next, records)
    if (finished) this.#open = undefined
    this.#moveTo((finished ? header.lastOffset : records.at(-1)!.offset) + 1, open)
    return size
  }

  #moveTo(offset: number, { epoch }: OpenBatch): void {
    if (offset <= this.next) return
    this.next = offset
    this.epoch = epoch
  }

  #decompress(number: number, packed: Buffer): Buffer {
    if (number === 0) return packed
    const codec = loadedCodecs.get(number)
    if (!codec) throw new RangeError(`it has the unknown compression ${number}`)
    const { maxDecompressedBytes } = this.limits
    const plain = codec.decompress(packed, maxDecompressedBytes)
    if (plain) return plain
    const reason = `A batch holds more than ${maxDecompressedBytes} bytes once decompressed.`
    throw this.#failure('MR_KAFKA_BATCH_SIZE', `${reason} Raise kafka.maxDecompressedBytes to read it.`)
  }

  #failure(code: `MR_${string}`, reason: string): MillraceError {
    return new MillraceError(code, reason, { origin: { ...this.from, offset: this.next } })
  }
}

/** The size of the batch that begins at `at`: 0 if it is cut off, and at least 1 even if it is nonsense. */
function sizeAt(bytes: Buffer, at: number): number {
  if (at + At.magic >= bytes.length) return 0
  const size = At.leaderEpoch + bytes.readInt32BE(at + At.length)
  return at + size > bytes.length ? 0 : Math.max(1, size)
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
