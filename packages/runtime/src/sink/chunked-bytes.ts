import type { ScratchFile } from '../base/scratch.ts'

const FIRST_CHUNK = 256
const LARGEST_CHUNK = 256 * 1024

export const viewOf = ({ buffer, byteOffset, length }: Buffer): DataView => new DataView(buffer, byteOffset, length)

const NOTHING = Buffer.alloc(0)
const NO_VIEW = viewOf(NOTHING)

/** Bytes in the order added, in chunks that grow with the whole and can move to disk. */
export class ChunkedBytes {
  /** What it holds in memory. */
  memory = 0
  /** The chunk that is being filled. */
  open: Buffer = NOTHING
  view = NO_VIEW
  private used = 0
  private readonly chunks: Buffer[] = []
  private readonly spilled: { readonly file: ScratchFile; readonly place: number; readonly length: number }[] = []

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

  /** If the disk fails, what was not written stays in memory. */
  spill(file: ScratchFile): void {
    this.turnTo(NOTHING)
    for (let chunk = this.chunks[0]; chunk; chunk = this.chunks[0]) {
      this.spilled.push({ file, place: file.append(chunk), length: chunk.length })
      this.chunks.shift()
    }
    this.memory = 0
  }

  /** No chunk is empty, and nothing that was reserved as one lies in two. */
  *read(): Generator<Buffer> {
    for (const { file, place, length } of this.spilled) yield file.read(place, length)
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
