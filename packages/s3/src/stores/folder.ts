import { createHash, randomUUID } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { link, mkdir, open, readdir, rm, stat, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { MillraceError, reasonOf } from '@millrace/core'
import type { ListedObject, ObjectStore } from './port.ts'

const HIDDEN = '.millrace-'
const RETRYABLE = new Set(['ENOSPC', 'EDQUOT', 'EMFILE', 'ENFILE', 'EAGAIN', 'EBUSY', 'ESTALE', 'ETIMEDOUT'])

const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code ?? ''
const short = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 20)

/** For `catch`: undefined in place of this one failure. */
const except = (code: string) => (error: unknown) => {
  if (codeOf(error) !== code) throw error
  return undefined
}

async function syncFolder(path: string): Promise<void> {
  // Windows cannot open a folder, and keeps its entries in the journal.
  if (process.platform === 'win32') return
  const folder = await open(path, 'r')
  await folder.sync().finally(() => folder.close())
}

/** A new name survives a power cut only if each folder on the way to it does. */
async function syncUpTo(top: string, path: string): Promise<void> {
  await syncFolder(path)
  if (path !== top && dirname(path) !== path) await syncUpTo(top, dirname(path))
}

/** Objects as files under the absolute path `root`. An upload is a hidden file, and its token a digest of its bytes. */
export function folderStore(root: string): ObjectStore {
  const failure = (cause: unknown) => {
    const retryable = RETRYABLE.has(codeOf(cause))
    const help = retryable ? '' : ' It must be a writable folder, on one file system that has hard links.'
    return new MillraceError('MR_FOLDER', `Cannot use ${root}: ${reasonOf(cause)}.${help}`, { cause, retryable })
  }
  const io = <T>(work: Promise<T>) => work.catch((cause) => Promise.reject(failure(cause)))

  async function makeRoot() {
    const first = await mkdir(root, { recursive: true })
    if (first) await syncUpTo(dirname(first), root)
  }

  async function probe() {
    await makeRoot()
    const path = join(root, `${HIDDEN}check-${randomUUID()}`)
    try {
      await writeFile(path, '')
      await link(path, `${path}.link`)
    } finally {
      for (const name of [path, `${path}.link`]) await rm(name, { force: true })
    }
  }

  async function publish(hidden: string, target: string): ReturnType<ObjectStore['complete']> {
    const staged = await stat(hidden, { bigint: true }).catch(except('ENOENT'))
    if (!staged) return 'gone'
    await mkdir(dirname(target), { recursive: true })
    try {
      await link(hidden, target)
    } catch (error) {
      // Another process finished first, or someone removed the still empty folder.
      if (codeOf(error) === 'ENOENT') return publish(hidden, target)
      if (codeOf(error) !== 'EEXIST') throw error
      if ((await stat(target, { bigint: true })).ino !== staged.ino) return 'exists'
    }
    await syncUpTo(root, dirname(target))
    await rm(hidden, { force: true })
    return 'completed'
  }

  async function digestOf(path: string) {
    const hash = createHash('sha256')
    for await (const chunk of createReadStream(path)) hash.update(chunk)
    return hash.digest('base64url')
  }

  async function* walk(folder: string, prefix: string): AsyncGenerator<ListedObject> {
    const entries = await io(readdir(join(root, folder), { withFileTypes: true }).catch(except('ENOENT')))
    for (const entry of entries ?? []) {
      const key = folder + entry.name
      if (entry.isDirectory()) {
        if (key.startsWith(prefix) || prefix.startsWith(`${key}/`)) yield* walk(`${key}/`, prefix)
      } else if (key.startsWith(prefix) && !entry.name.startsWith(HIDDEN)) {
        const file = await io(stat(join(root, key)).catch(except('ENOENT')))
        if (file) yield { key, bytes: file.size }
      }
    }
  }

  const store: ObjectStore = {
    check: () => io(probe()),
    async upload({ key, token, owner, offset }, chunks, signal) {
      const id = `${HIDDEN}${short(owner)}-${offset}-${short(token)}.tmp`
      await io(makeRoot())
      const file = await io(open(join(root, id), 'ax'))
      const hash = createHash('sha256')
      let bytes = 0
      try {
        for await (const chunk of chunks) {
          signal?.throwIfAborted()
          hash.update(chunk)
          bytes += chunk.length
          await io(file.appendFile(chunk))
        }
        await io(file.sync())
        await io(syncFolder(root))
      } catch (error) {
        await rm(join(root, id), { force: true }).catch(() => {})
        throw error
      } finally {
        await io(file.close())
      }
      return { key, id, token: hash.digest('base64url'), parts: [], bytes }
    },
    complete: ({ id, key }) => io(publish(join(root, id), join(root, key))),
    async whose({ key, token }) {
      const digest = await io(digestOf(join(root, key)).catch(except('ENOENT')))
      if (digest === undefined) return 'none'
      return digest === token ? 'ours' : 'other'
    },
    abort: ({ id }) => io(rm(join(root, id), { force: true })),
    async sweep(owner, offset) {
      const start = `${HIDDEN}${short(owner)}-`
      for (const name of (await io(readdir(root).catch(except('ENOENT')))) ?? []) {
        const stale = name.startsWith(start) && Number.parseInt(name.slice(start.length), 10) < offset
        if (stale) await io(rm(join(root, name), { force: true }))
      }
    },
    async put(object, chunks, signal) {
      const upload = await store.upload(object, chunks, signal)
      if ((await store.complete(upload)) === 'completed') return upload.bytes
      await store.abort(upload)
      throw new MillraceError('MR_FOLDER', `Cannot create ${join(root, object.key)}.`, { retryable: true })
    },
    delete: (key) => io(rm(join(root, key), { force: true })),
    async mark(key) {
      const path = join(root, key)
      await io(mkdir(dirname(path), { recursive: true }))
      await io(writeFile(path, '', { flag: 'wx' }).catch(except('EEXIST')))
      await io(syncUpTo(root, dirname(path)))
    },
    list: (prefix) => walk('', prefix),
    async *read(key, start = 0) {
      try {
        yield* createReadStream(join(root, key), { start })
      } catch (cause) {
        throw failure(cause)
      }
    },
  }
  return store
}
