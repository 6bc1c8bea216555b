import type { ScratchFile } from '../base/scratch.ts'

const FIRST_CHUNK = 256
const LARGEST_CHUNK = 256 * 1024

export const viewOf = ({ buffer, byteOffset, length }: Buffer): DataView => new DataView(buffer, byteOffset, length)

const NOTHING = Buffer.alloc(0)
const NO_VIEW = viewOf(NOTHING)

/** Chunks that lie together on disk, followed by the place and the length of the piece before them. */
interface Piece {
  readonly place: number
  readonly length: number
}

const LINK = 16
const NO_PIECE: Piece = { place: 0, length: 0 }

/** Bytes in the order added, in chunks that grow with the whole and can move to disk. */
export class ChunkedBytes {
  /** What it holds in memory. */
  memory = 0
  /** The chunk that is being filled. */
  open: Buffer = NOTHING
  view = NO_VIEW
  private used = 0
  private readonly chunks: Buffer[] = []
  private file: ScratchFile | undefined
  /** The pieces are chained on disk, because a list of them for each of many buckets would outgrow the budget. */
  private lastPiece = NO_PIECE

  /** The place in `open` for this many bytes, which the caller fills at once. */
  reserve(length: number): number {
    if (this.used + length > this.open.length) {
      const size = Math.max(length, Math.min(Math.max(FIRST_CHUNK, this.memory), LARGEST_CHUNK))
      this.turnTo(Buffer.allocUnsafeSlow(size))
      this.memory += size
    }
    this.used += length
    return this.used - length
  }

  /** Each call must give the same file. If the disk fails, what was not written stays in memory. */
  spill(file: ScratchFile): void {
    this.turnTo(NOTHING)
    this.file = file
    const { chunks } = this
    while (chunks.length > 0) {
      let [count, length] = [0, 0]
      while (count < chunks.length && length < LARGEST_CHUNK / 2) length += chunks[count++]!.length
      const bytes = Buffer.concat(chunks.slice(0, count), length + LINK)
      bytes.writeDoubleLE(this.lastPiece.place, length)
      bytes.writeDoubleLE(this.lastPiece.length, length + 8)
      this.lastPiece = { place: file.append(bytes), length }
      chunks.splice(0, count)
    }
    this.memory = 0
  }

  /** No chunk is empty, and nothing that was reserved as one lies in two. */
  *read(): Generator<Buffer> {
    const pieces: Piece[] = []
    for (let piece = this.lastPiece; piece.length > 0; ) {
      pieces.push(piece)
      const link = this.file!.read(piece.place + piece.length, LINK)
      piece = { place: link.readDoubleLE(0), length: link.readDoubleLE(8) }
    }
    for (const { place, length } of pieces.reverse()) yield this.file!.read(place, length)
    yield* this.chunks
    if (this.used > 0) yield this.open.subarray(0, this.used)
  }

  private turnTo(chunk: Buffer): void {
    if (this.used > 0) this.chunks.push(this.open.subarray(0, this.used))
    this.open = chunk
    this.view = viewOf(chunk)
    this.used = 0
  }
}
