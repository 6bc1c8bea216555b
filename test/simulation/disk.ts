import { MillraceError } from '@millrace/core'
import { memoryStorage, type Scratch, type StateStorage } from '@millrace/runtime'
import type { World } from './world.ts'

/** A machine's local disk, which outlives its processes unless it is lost. */
export class Disk {
  full = false
  private readonly copies = memoryStorage()

  constructor(private readonly world: World) {}

  readonly storage: StateStorage = {
    ...this.copies,
    restore: async (options) => {
      const state = await this.copies.restore(options)
      const seal = state.seal.bind(state)
      state.seal = (outbox) => {
        const apply = seal(outbox)
        return (written) => {
          if (this.full) throw new MillraceError('MR_STATE_DISK', 'The disk is full.')
          apply(written)
        }
      }
      return state
    },
  }

  readonly scratch: Scratch = () => {
    let file: Buffer | undefined = Buffer.alloc(0)
    return {
      append: (bytes) => {
        if (this.full) throw new Error('ENOSPC')
        this.world.count('spill')
        file = Buffer.concat([file!, bytes])
        return file.length - bytes.length
      },
      read(place, length) {
        if (!file) throw new Error('EBADF')
        return Buffer.from(file.subarray(place, place + length))
      },
      close() {
        file = undefined
      },
    }
  }
}
