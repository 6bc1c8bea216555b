// A warehouse in a folder, in the layout of Iceberg's Hadoop catalog. Whoever creates `v<n+1>.metadata.json` has committed.
import { randomUUID } from 'node:crypto'
import { readdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { MillraceError, parseJson, reasonOf, stringifyJson } from '@millrace/core'
import { type BucketSettings, openBucket, openFolder } from '@millrace/s3'
import { flagIn, type TableMetadata } from '../format/metadata.ts'
import { applyChange, firstMetadata } from './apply-change.ts'
import type { Catalog } from './port.ts'
import { locator, pathOf, Storage } from './storage.ts'

const HINT = 'version-hint.text'
const fileOf = (version: number) => `v${version}.metadata.json`

/** For `catch`: undefined if there is no such file. */
function missing(cause: NodeJS.ErrnoException): undefined {
  if (cause.code === 'ENOENT') return undefined
  throw new MillraceError('MR_FOLDER', `Cannot use the warehouse: ${reasonOf(cause)}. It must be a writable folder.`, {
    cause,
    retryable: ['ENOSPC', 'EMFILE', 'ENFILE'].includes(cause.code ?? ''),
  })
}

/** The newest version, or 0. The hint may lag, so the folder decides. */
async function newestIn(folder: string): Promise<number> {
  const files = ((await readdir(folder).catch(missing)) ?? []).filter((name) => name.endsWith('.metadata.json'))
  const foreign = files.find((name) => !/^v\d+\.metadata\.json$/.test(name))
  if (foreign) {
    const reason = `${join(folder, foreign)} was written through another catalog, which would not see our commits.`
    throw new MillraceError('MR_ICEBERG_TABLE', `${reason} Give iceberg() that catalog's URL, or another table.`)
  }
  return files.reduce((most, name) => Math.max(most, Number.parseInt(name.slice(1), 10)), 0)
}

/** Points readers to the newest version, and gives it. A slow writer may set the hint back, so each looks again. */
async function hinted(folder: string): Promise<number> {
  for (;;) {
    const hint = await readFile(join(folder, HINT), 'utf8').catch(missing)
    const version = await newestIn(folder)
    if (version === 0 || hint?.trim() === String(version)) return version
    const temporary = join(folder, `.${HINT}-${randomUUID()}`)
    await writeFile(temporary, String(version)).catch(missing)
    await rename(temporary, join(folder, HINT)).catch(missing)
  }
}

async function current(folder: string): Promise<{ version: number; metadata: TableMetadata } | undefined> {
  const version = await hinted(folder)
  if (version === 0) return undefined
  const path = join(folder, fileOf(version))
  const text = await readFile(path, 'utf8').catch(missing)
  if (text === undefined && (await newestIn(folder)) !== version) return current(folder)
  try {
    return { version, metadata: parseJson(text ?? '') as TableMetadata }
  } catch (cause) {
    const reason = `${path} is not a table's metadata: ${reasonOf(cause)}.`
    throw new MillraceError('MR_ICEBERG_TABLE', `${reason} Restore it from a backup.`, { cause })
  }
}

/** Whether this is sure to be the table's next version. */
async function publish(folder: string, version: number, metadata: TableMetadata): Promise<boolean> {
  const store = await openFolder(folder)
  const key = fileOf(version)
  const object = { key, token: randomUUID(), owner: key, offset: 0, expectedBytes: 0, contentType: 'application/json' }
  const upload = await store.upload(object, [Buffer.from(stringifyJson(metadata))])
  if ((await store.complete(upload)) !== 'completed') return store.abort(upload).then(() => false)
  // Old versions are deleted, so a process that was frozen for long can create one of them again.
  return (await hinted(folder)) === version
}

/** `root` is an absolute path. */
export function folderCatalog(root: string, bucketSettings: BucketSettings): Catalog {
  const storage = new Storage(locator((bucket) => openBucket(bucket, bucketSettings)))
  const homeOf = (name: string) => join(root, ...name.split('.'))
  const folderOf = (name: string) => join(homeOf(name), 'metadata')
  const real = (path: string) => realpath(path).catch(missing)

  return {
    description: root,
    check: async () => (await openFolder(root)).check(''),
    async load(name) {
      const { version, metadata } = (await current(folderOf(name))) ?? {}
      if (!metadata) return undefined
      if ((await real(pathOf(metadata.location) ?? '')) !== (await real(homeOf(name)))) {
        const reason = `The table in ${homeOf(name)} was made in ${metadata.location}, and names its files by that path.`
        throw new MillraceError('MR_ICEBERG_TABLE', `${reason} Move it back, or make that path a link to it.`)
      }
      return { name, metadata, metadataLocation: join(folderOf(name), fileOf(version!)), storage }
    },
    async create(name, table) {
      if (await current(folderOf(name))) return
      await publish(folderOf(name), 1, firstMetadata(table, randomUUID(), homeOf(name), Date.now()))
    },
    async update(name, change) {
      const folder = folderOf(name)
      const before = await current(folder)
      const applied = before && applyChange(before.metadata, change, Date.now())
      if (!applied) return undefined
      const { properties = {}, 'metadata-log': earlier = [], 'last-updated-ms': time } = before.metadata
      const log = [...earlier, { 'metadata-file': join(folder, fileOf(before.version)), 'timestamp-ms': time }]
      const kept = Math.max(1, Number(properties['write.metadata.previous-versions-max']) || 100)
      const metadata = { ...applied, 'metadata-log': log.slice(-kept) }
      if (!(await publish(folder, before.version + 1, metadata))) return undefined
      if (flagIn(properties, 'write.metadata.delete-after-commit.enabled', false)) {
        for (const old of log.slice(0, -kept)) await rm(join(folder, basename(old['metadata-file']))).catch(missing)
      }
      return metadata
    },
  }
}
