import { badOption, badValue, checkKeys, MillraceError, type SinkRecord } from '@millrace/core'
import { type CompressionOptions, delimited } from './delimited.ts'
import type { FileFormat } from './file-format.ts'

export interface RawOptions extends CompressionOptions {
  /** Follows each value. A line feed by default; it may be empty. */
  readonly separator?: string | Uint8Array | undefined
  /** `bin` by default. */
  readonly extension?: string | undefined
}

function bytesOf({ value }: SinkRecord): Uint8Array {
  if (value instanceof Uint8Array) return value
  if (typeof value === 'string' && value.isWellFormed()) return Buffer.from(value)
  throw badValue('value', 'bytes or text for raw(); read the topic with bytes() or text()', value)
}

/**
 * Values that are bytes or text, as they are.
 *
 * @example app.stream('logs', { value: bytes() }).to(s3('s3://lake/logs', { format: raw({ extension: 'log' }) }))
 */
export function raw(options: RawOptions = {}): FileFormat {
  checkKeys('raw', options, ['compression', 'level', 'separator', 'extension'])
  const { separator = '\n', extension = 'bin' } = options
  if (typeof separator !== 'string' && !(separator instanceof Uint8Array)) {
    throw badOption('raw: separator', 'text or bytes', separator)
  }
  if (typeof extension !== 'string' || !/^\.?[\w-]+(\.[\w-]+)*$/.test(extension)) {
    throw badOption('raw: extension', 'letters, digits, dashes and dots, such as "csv"', extension)
  }
  const end = Buffer.from(separator)
  return delimited(
    {
      call: 'raw',
      extension: extension.replace(/^\./, ''),
      contentType: 'application/octet-stream',
      encoder({ extras }) {
        if (!extras?.length) return (record) => Buffer.concat([bytesOf(record), end])
        throw new MillraceError('MR_OPTION', `raw() has no place for the column ${extras[0]!.name}. Use jsonLines().`)
      },
    },
    options,
  )
}
