import { existsSync, readdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { isLmdbDamage, MillraceError, type Payload, reasonOf } from '@millrace/core'
import type { RootDatabase, RootDatabaseOptionsWithPath } from 'lmdb'
import type { StateStorage } from '../base/storage.ts'
import { CopyFiles } from './copy-files.ts'
import { readKey, writeKey } from './key-bytes.ts'
import { LmdbKeys } from './lmdb-keys.ts'
import type { Change, CopyHeader, LocalCopy } from './local-copy.ts'
import { storageOver } from './storage.ts'

const HEADER = 'header'

/** Opening a file twice would give up this process's POSIX locks on it, so its users share one opening. */
const opened = new Map<string, { readonly db: RootDatabase<Payload, string>; users: number }>()

/** Local copies in LMDB files under `dir`, one for each changelog partition and global table. */
export function lmdbStorage(dir: string): StateStorage {
  const stores = resolve(dir, 'stores')
  const list = (folder: string) =>
    existsSync(folder) ? readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory()) : []
  return storageOver(
    ({ topic, partition }, fresh) =>
      openCopy(partition === undefined ? resolve(dir, 'global', topic) : join(stores, topic, String(partition)), fresh),
    () =>
      list(stores).flatMap(({ name: topic }) =>
        list(join(stores, topic))
          .filter(({ name }) => /^\d+$/.test(name))
          .map(({ name }) => ({ topic, partition: Number(name) })),
      ),
  )
}

async function openCopy(folder: string, fresh: boolean): Promise<LocalCopy> {
  const { open } = await import('lmdb')
  let files: CopyFiles | undefined
  try {
    files = new CopyFiles(folder, fresh)
    const options = { path: files.data, encoding: 'binary', keyEncoder: { writeKey, readKey }, noSync: true }
    // Address space only. LMDB maps more when it needs to.
    const shared = opened.get(files.data) ?? {
      db: open({ ...options, mapSize: 2 ** 30 } as RootDatabaseOptionsWithPath),
      users: 0,
    }
    shared.users++
    opened.set(files.data, shared)
    return new LmdbCopy(shared.db, files, folder)
  } catch (error) {
    await files?.close().catch(() => {})
    if (!fresh && isLmdbDamage(error)) return openCopy(folder, true)
    throw diskError(folder, error)
  }
}

class LmdbCopy implements LocalCopy {
  private readonly keys: LmdbKeys

  constructor(
    private readonly db: RootDatabase<Payload, string>,
    private readonly files: CopyFiles,
    private readonly folder: string,
  ) {
    this.keys = new LmdbKeys(db)
  }

  get bytes(): number {
    return this.files.bytes
  }

  get(key: string): Buffer | undefined {
    try {
      return this.keys.get(key)
    } catch (error) {
      throw this.explain(error)
    }
  }

  scan(from: string, to: string, reverse: boolean, visit: (key: string, value: Buffer) => boolean): void {
    try {
      this.keys.scan(from, to, reverse, visit)
    } catch (error) {
      throw this.explain(error)
    }
  }

  write(changes: readonly Change[], decide: (header?: CopyHeader) => CopyHeader | undefined): CopyHeader | undefined {
    const { db, keys, files } = this
    try {
      files.ensureMarked()
      const standing = db.transactionSync(() => {
        const stored = db.getBinary(HEADER)
        const found: CopyHeader | undefined = stored && JSON.parse(Buffer.from(stored).toString())
        const header = decide(found)
        if (!header) return found
        for (const [key, value] of changes) {
          if (value === null) keys.remove(key)
          else keys.put(key, value)
        }
        db.putSync(HEADER, JSON.stringify(header))
        return header
      })
      files.noteSize()
      return standing
    } catch (error) {
      throw this.explain(error)
    }
  }

  condemn(cause: unknown): Error {
    this.files.discard()
    const reason = `The local state in ${this.folder} is damaged, and the next start rebuilds it from the log: ${reasonOf(cause)}`
    return new MillraceError('MR_STATE_DAMAGED', reason, { cause })
  }

  async close(): Promise<void> {
    if (--opened.get(this.files.data)!.users === 0) {
      opened.delete(this.files.data)
      await this.db.close()
    }
    // A copy that cannot be synced keeps its mark, which is all that safety needs.
    await this.files.close().catch(() => {})
  }

  private explain(error: unknown): Error {
    if (error instanceof MillraceError) return error
    return isLmdbDamage(error) ? this.condemn(error) : diskError(this.folder, error)
  }
}

const diskError = (folder: string, cause: unknown) =>
  new MillraceError(
    'MR_STATE_DISK',
    `Cannot use the state folder ${folder}: ${reasonOf(cause)}. Check that it is writable and that the disk has room.`,
    { cause },
  )
