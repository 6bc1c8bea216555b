import { randomUUID } from 'node:crypto'
import * as fs from 'node:fs'
import { uptime } from 'node:os'
import { join } from 'node:path'
import { LMDB_MAGIC } from '@millrace/core'

const ROOM_TO_OPEN = 64 << 10

/**
 * The files of one local copy. LMDB writes it without syncing, which a dying process cannot damage but a dying machine
 * can. So whoever has it open leaves a mark that names the boot, and a copy with another boot's mark is not trusted.
 * A replacement gets a new name, since another process may still have the old file mapped.
 */
export class CopyFiles {
  readonly data: string
  bytes = 0
  private readonly mark: string
  private readonly sizeFile: number

  constructor(
    private readonly folder: string,
    fresh: boolean,
  ) {
    fs.mkdirSync(folder, { recursive: true })
    const names = fs.readdirSync(folder)
    const kept = fresh ? undefined : trustedFile(folder, names)
    const name = kept ?? `${randomUUID()}.mdb`
    this.data = join(folder, name)
    this.mark = `${this.data}.open.${bootId()}.${randomUUID()}`
    this.ensureMarked()
    for (const other of names) {
      if (!other.startsWith(name) || isMark(other)) fs.rmSync(join(folder, other), { force: true })
    }
    // LMDB writes a new lock file through a map, which on a full disk would kill the process.
    if (!kept) {
      fs.writeFileSync(this.mark, Buffer.alloc(ROOM_TO_OPEN))
      fs.truncateSync(this.mark)
    }
    this.sizeFile = fs.openSync(`${this.data}.size`, fs.constants.O_RDWR | fs.constants.O_CREAT)
  }

  /** Called before each write, because a later opener clears the marks that it finds. */
  ensureMarked(): void {
    if (fs.existsSync(this.mark)) return
    fs.mkdirSync(this.folder, { recursive: true })
    fs.writeFileSync(this.mark, '')
    if (process.platform === 'win32') return
    const folder = fs.openSync(this.folder, 'r')
    try {
      fs.fsyncSync(folder)
    } finally {
      fs.closeSync(folder)
    }
  }

  /** Called after each write. Reading a file that was cut short would kill the process, so its size is kept beside it. */
  noteSize(): void {
    const size = fs.statSync(this.data, { throwIfNoEntry: false })?.size ?? 0
    if (size <= this.bytes) return
    this.bytes = size
    fs.writeSync(this.sizeFile, String(size).padStart(16), 0)
  }

  discard(): void {
    fs.rmSync(this.data, { force: true })
  }

  /** Syncs the data, and only then takes the mark away. */
  async close(): Promise<void> {
    fs.closeSync(this.sizeFile)
    if (fs.existsSync(this.data)) {
      const file = await fs.promises.open(this.data, 'r+')
      await file.sync().finally(() => file.close())
    }
    fs.rmSync(this.mark, { force: true })
  }
}

const isMark = (name: string) => name.includes('.mdb.open.')

function trustedFile(folder: string, names: readonly string[]): string | undefined {
  const [name, ...others] = names.filter((name) => name.endsWith('.mdb'))
  if (!name || others.length > 0) return undefined
  if (names.some((mark) => isMark(mark) && !mark.includes(`.open.${bootId()}.`))) return undefined
  try {
    const path = join(folder, name)
    const head = Buffer.alloc(32)
    const file = fs.openSync(path, 'r')
    fs.readSync(file, head)
    fs.closeSync(file)
    const whole = fs.statSync(path).size >= Math.max(8192, Number(fs.readFileSync(`${path}.size`, 'latin1')))
    return whole && head.includes(LMDB_MAGIC) ? name : undefined
  } catch {
    return undefined
  }
}

let boot: string | undefined

/** Where the system names no boot, its time stands in. If that drifts, the cost is a needless rebuild. */
function bootId(): string {
  try {
    boot ??= fs.readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim()
  } catch {
    boot = String(Math.round((Date.now() / 1000 - uptime()) / 10))
  }
  return boot
}
