import { badOption, checkChoice, checkFunction, checkKeys, MillraceError, parseDuration } from '@millrace/core'
import { type ExtraColumn, type FileFormat, isFileFormat, jsonLines } from '@millrace/formats'
import { keyFault } from './keys/key-limits.ts'
import { KeyNames } from './keys/key-names.ts'
import { parsePattern } from './keys/pattern.ts'
import type { AdoptOptions, S3Options, Sibling, Tags } from './options.ts'
import { extraColumns } from './record-columns.ts'
import { BUCKET_OPTIONS } from './stores/bucket-settings.ts'

/** `S3Options`, checked and with their defaults. */
export interface Settings extends Pick<S3Options, 'path' | 'tags'> {
  readonly format: FileFormat
  readonly names: KeyNames
  readonly partitionBy: readonly string[]
  readonly extras: readonly ExtraColumn[]
  readonly siblings: readonly Sibling[]
  /** Where a tombstone has a row. */
  readonly tombstones: 'nowhere' | 'everywhere' | 'siblings'
  readonly marker: { readonly name: string; readonly idleTimeout: number } | undefined
  /** `atFirstStart` also looks for another writer's objects when that writer committed no offsets. */
  readonly adopt: (AdoptOptions & { readonly atFirstStart: boolean }) | undefined
}

const LAYOUT_OPTIONS = ['format', 'path', 'partitionBy', 'naming', 'columns', 'siblings', 'tombstones']
const OPTIONS = ['name', 'onError', ...LAYOUT_OPTIONS, 'tags', 'marker', 'adopt', ...BUCKET_OPTIONS]

export function checkOptionNames(options: unknown): void {
  checkKeys('s3', options, OPTIONS)
}

function checkFormat(where: string, format: unknown): FileFormat {
  if (isFileFormat(format)) return format
  throw badOption(`s3: ${where}`, 'what jsonLines(), avro(), parquet() or raw() gives', format)
}

/** S3's own limits. */
export function checkTags(tags: Tags): Tags {
  const fits = ([name, value]: [string, unknown]) =>
    name.length >= 1 && name.length <= 128 && typeof value === 'string' && value.length <= 256
  const entries = typeof tags === 'object' && tags !== null && !Array.isArray(tags) && Object.entries(tags)
  if (entries && entries.length <= 10 && entries.every(fits)) return tags
  throw badOption('s3: tags', 'at most 10 names of up to 128 characters, each with text of up to 256', tags)
}

function checkSiblings(siblings: readonly Sibling[]): readonly Sibling[] {
  if (!Array.isArray(siblings)) throw badOption('s3: siblings', 'a list', siblings)
  for (const sibling of siblings) {
    checkKeys('s3: a sibling', sibling, ['extension', 'format', 'row', 'schemaOf'])
    checkFormat("a sibling's format", sibling.format)
    checkFunction("s3: a sibling's row", sibling.row)
  }
  return siblings
}

function markerOf({ marker = false, path }: S3Options): Settings['marker'] {
  if (marker === false) return undefined
  const options = marker === true ? {} : marker
  checkKeys('s3: marker', options, ['name', 'idleTimeout'])
  if (typeof path === 'function' || (path !== undefined && !parsePattern(path).timed)) {
    throw new MillraceError(
      'MR_OPTION',
      's3: a marker needs time folders: leave out path, or give a pattern with a time.',
    )
  }
  const { name = '_SUCCESS', idleTimeout = '5m' } = options
  if (typeof name !== 'string' || !/^[^/]+$/.test(name) || keyFault(name)) {
    throw badOption('s3: marker.name', 'a file name', name)
  }
  return { name, idleTimeout: parseDuration('s3: marker.idleTimeout', idleTimeout, 1) }
}

function adoptOf({ adopt }: S3Options): Settings['adopt'] {
  if (adopt === false) return undefined
  if (adopt === undefined || adopt === true) return { atFirstStart: adopt === true }
  checkKeys('s3: adopt', adopt, ['under', 'contiguous'])
  if (adopt.under !== undefined) checkFunction('s3: adopt.under', adopt.under)
  return { ...adopt, atFirstStart: true }
}

function tombstonesOf({ tombstones = 'skip', columns, siblings = [] }: S3Options): Settings['tombstones'] {
  if (checkChoice('s3: tombstones', tombstones, ['skip', 'write']) === 'skip') return 'nowhere'
  if (columns?.key) return 'everywhere'
  if (siblings.length > 0) return 'siblings'
  throw new MillraceError('MR_OPTION', "s3: tombstones: 'write' needs a place for the key. Add columns: { key: true }.")
}

export function settingsOf(prefix: string, options: S3Options): Settings {
  const { path, tags, partitionBy = [] } = options
  if (typeof path === 'string') {
    const fault = keyFault(parsePattern(path).at({ topic: 'topic', partition: 0, timezone: 'UTC' })(0))
    if (fault) throw new MillraceError('MR_OPTION', `s3: path ${fault}.`)
  } else if (path !== undefined && typeof path !== 'function') {
    throw badOption('s3: path', 'a pattern or a function', path)
  }
  const isName = (field: unknown, index: number) =>
    typeof field === 'string' && field !== '' && partitionBy.indexOf(field) === index
  if (!Array.isArray(partitionBy) || !partitionBy.every(isName)) {
    throw badOption('s3: partitionBy', 'a list of distinct field names', partitionBy)
  }
  const format = checkFormat('format', options.format ?? jsonLines())
  const siblings = checkSiblings(options.siblings ?? [])
  const siblingExtensions = siblings.map(({ extension }) => extension)
  return {
    format,
    path,
    partitionBy,
    siblings,
    names: new KeyNames(prefix, options.naming ?? {}, format.extension, siblingExtensions),
    extras: extraColumns('s3', options.columns ?? {}),
    tags: tags === undefined || typeof tags === 'function' ? tags : checkTags(tags),
    tombstones: tombstonesOf(options),
    marker: markerOf(options),
    adopt: adoptOf(options),
  }
}
