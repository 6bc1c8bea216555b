import { randomUUID } from 'node:crypto'
import { closeSync, mkdirSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs'
import { join } from 'node:path'

/** Bytes that outlive no process. */
export interface ScratchFile {
  /** Gives the place for `read`. It throws if the disk is full. */
  append(bytes: Buffer): number
  read(place: number, length: number): Buffer
  close(): void
}

export type Scratch = () => ScratchFile

/** Files under `dir` that are unlinked as soon as they are open, so that a crash leaves nothing behind. */
export const diskScratch =
  (dir: string): Scratch =>
  () => {
    mkdirSync(dir, { recursive: true })
    const path = join(dir, randomUUID())
    const file = openSync(path, 'wx+', 0o600)
    unlinkSync(path)
    let size = 0
    return {
      append(bytes) {
        for (let done = 0; done < bytes.length; ) done += writeSync(file, bytes, done, bytes.length - done, size + done)
        size += bytes.length
        return size - bytes.length
      },
      read(place, length) {
        const bytes = Buffer.allocUnsafe(length)
        for (let done = 0; done < length; ) {
          const read = readSync(file, bytes, done, length - done, place + done)
          if (read === 0) throw new Error(`a spill file in ${dir} ends early`)
          done += read
        }
        return bytes
      },
      close: () => closeSync(file),
    }
  }
