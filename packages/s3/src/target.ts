import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { badOption, MillraceError, sinkName } from '@millrace/core'
import { keyFault } from './keys/key-limits.ts'
import type { BucketSettings } from './stores/bucket-settings.ts'
import { openBucket, openFolder } from './stores/open.ts'
import type { ObjectStore } from './stores/port.ts'

/** The place that a sink writes to. */
export interface Target {
  /** The sink's default name. */
  readonly name: string
  /** What stands before a key in messages, such as `s3://lake/`. */
  readonly base: string
  /** What every key starts with: nothing, or text that ends in a slash. */
  readonly prefix: string
  open(): Promise<ObjectStore>
}

function folderTarget(url: string): Target {
  let path = url.slice('file:'.length)
  try {
    if (path.startsWith('//')) path = fileURLToPath(url)
  } catch {
    path = ''
  }
  if (!path) throw badOption('s3: the URL of a folder', 'file:relative/path or file:///absolute/path', url)
  const root = resolve(path)
  const plain = path.replace(/^(?:\.\/)+/, '').replace(/(?<=.)\/+$/, '') || '.'
  return {
    name: sinkName('file', plain),
    base: `${plain}/`,
    prefix: '',
    open: () => openFolder(root),
  }
}

/** Reads `s3://bucket/prefix` or `file:path`. As in AWS's own tools, a prefix is plain text, not percent-encoded. */
export function targetOf(url: string, settings: BucketSettings): Target {
  if (typeof url === 'string' && /^file:/i.test(url)) return folderTarget(url)
  if (/^\w+:\/\/(?:[^/]*@|[^/]*:.*@)/.test(url)) {
    throw new MillraceError('MR_OPTION', 's3: the URL must hold no credentials. Pass them as the option credentials.')
  }
  const [, bucket, path = ''] = /^s3:\/\/([\w][\w.-]{1,253}\w)(?:\/(.*))?$/is.exec(url) ?? []
  if (!bucket) throw badOption('s3: the URL', 's3://bucket/prefix or file:path (a server goes in endpoint)', url)
  const levels = path.split('/').filter(Boolean)
  const prefix = levels.map((level) => `${level}/`).join('')
  const fault = keyFault(prefix)
  if (fault) throw new MillraceError('MR_OPTION', `s3: the URL's prefix ${fault}.`)
  let store: Promise<ObjectStore> | undefined
  return {
    name: sinkName('s3', [bucket, ...levels].join('/')),
    base: `s3://${bucket}/`,
    prefix,
    open() {
      store ??= openBucket(bucket, settings)
      return store
    },
  }
}
