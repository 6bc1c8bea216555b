import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { badOption, checkKeys, MillraceError, parseDuration } from '@millrace/core'
import { BUCKET_OPTIONS, bucketSettings } from '@millrace/s3'
import type { CatalogOptions, IcebergOptions } from '../options.ts'
import { folderCatalog } from './folder.ts'
import type { Catalog } from './port.ts'
import { restCatalog } from './rest.ts'

/** For a value that may hold a secret, and so is not shown. */
const refuse = (reason: string) => new MillraceError('MR_OPTION', `iceberg: ${reason}.`)
const isText = (value: unknown): value is string => typeof value === 'string' && value !== ''

function checkUrl(what: string, text: unknown, form: string): URL {
  const url = typeof text === 'string' && URL.canParse(text) ? new URL(text) : undefined
  if (!url || !/^https?:$/.test(url.protocol)) throw refuse(`${what} must be ${form}`)
  if (url.username || url.password) throw refuse(`${what} must hold no user or password. Use token, oauth or sigv4`)
  return url
}

function checkLogin(options: CatalogOptions): void {
  const { token, oauth, sigv4, headers = {} } = options
  // A variable that is not set would otherwise be taken for "no login".
  if ('token' in options && !isText(token) && typeof token !== 'function' && !oauth && !sigv4) {
    throw refuse('token must be text, or a function that gives it. Leave it out for a catalog that has no login')
  }
  if ([token, oauth, sigv4].filter(Boolean).length > 1) throw refuse('give only one of token, oauth and sigv4')
  if (oauth !== undefined) {
    if (!isText(oauth?.clientSecret)) throw refuse('oauth must be an object with a clientSecret')
    checkKeys('iceberg: oauth', oauth, ['clientId', 'clientSecret', 'url', 'scope', 'audience', 'resource'])
    if (oauth.url !== undefined) checkUrl('oauth.url', oauth.url, 'the URL of the token endpoint')
  }
  if (sigv4 !== undefined) {
    if (!isText(sigv4?.service) || !isText(sigv4.region)) {
      throw refuse("sigv4 must name a service and a region, as in { service: 'glue', region: 'eu-west-1' }")
    }
    checkKeys('iceberg: sigv4', sigv4, ['service', 'region', 'credentials'])
    const keys = sigv4.credentials
    if (keys !== undefined && typeof keys !== 'function' && !(keys?.accessKeyId && keys.secretAccessKey)) {
      throw refuse('sigv4.credentials must have an accessKeyId and a secretAccessKey, or be a function')
    }
  }
  const isHeader = ([name, value]: [string, unknown]) => /^[\w-]+$/.test(name) && /^[ -~]*$/.test(value as string)
  if (typeof headers !== 'object' || !Object.entries(headers ?? {}).every(isHeader)) {
    throw refuse('headers must be an object of names and text on one line')
  }
  for (const name of ['warehouse', 'prefix'] as const) {
    if (options[name] !== undefined && !isText(options[name]))
      throw badOption(`iceberg: ${name}`, 'text', options[name])
  }
}

function folderIn(url: string): string {
  try {
    const path = url.startsWith('//', 'file:'.length) ? fileURLToPath(url) : url.slice('file:'.length)
    if (path) return resolve(path)
  } catch {
    // It is refused below.
  }
  throw badOption('iceberg: the URL of a folder', 'file:relative/path or file:///absolute/path', url)
}

/** The catalog at `https://...` or `file:path`. Nothing is opened yet. */
export function catalogOf(url: string, options: CatalogOptions & Pick<IcebergOptions, 'storage'>): Catalog {
  const { storage = {} } = options
  checkKeys(
    'iceberg: storage',
    storage,
    BUCKET_OPTIONS.filter((name) => name !== 'spareUpload'),
  )
  const settings = bucketSettings({ ...storage, spareUpload: false })
  if (typeof url === 'string' && /^file:/i.test(url)) return folderCatalog(folderIn(url), settings)
  const { origin, pathname, search } = checkUrl(
    'the URL',
    url,
    "a REST catalog's, as in https://host/path, or file:path",
  )
  if (search) throw refuse('the URL must have no query. A warehouse goes in the option warehouse')
  checkLogin(options)
  const timeout = parseDuration('iceberg: timeout', options.timeout ?? '30s', 1)
  return restCatalog(origin + pathname.replace(/\/+$/, ''), options, storage, timeout)
}
