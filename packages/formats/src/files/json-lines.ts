import { checkKeys, stringifyJson } from '@millrace/core'
import { hasFields, VALUE_COLUMN } from '../columns/column.ts'
import { withExtras } from '../columns/resolver.ts'
import { type CompressionOptions, delimited } from './delimited.ts'
import type { FileFormat } from './file-format.ts'

const LINE_FEED = 10
const RETURN = 13
const SPACE = 32

/** In valid JSON a line break can only be white space, and only a byte order mark can begin with 0xEF. */
function lineOf(json: Buffer): Buffer {
  const bytes = json[0] === 0xef ? json.subarray(3) : json
  const line = Buffer.allocUnsafe(bytes.length + 1)
  line.set(bytes)
  if (bytes.includes(LINE_FEED) || bytes.includes(RETURN)) {
    for (let i = 0; i < bytes.length; i++) if (line[i] === LINE_FEED || line[i] === RETURN) line[i] = SPACE
  }
  line[bytes.length] = LINE_FEED
  return line
}

/**
 * One JSON value a line. A value that was read as JSON and is unchanged keeps its bytes.
 *
 * @example s3('s3://lake/raw', { format: jsonLines({ compression: 'gzip' }) })
 */
export function jsonLines(options: CompressionOptions = {}): FileFormat {
  checkKeys('jsonLines', options, ['compression', 'level'])
  return delimited(
    {
      call: 'jsonLines',
      extension: 'jsonl',
      contentType: 'application/x-ndjson',
      copiesJson: true,
      encoder({ task, extras = [] }) {
        if (extras.length === 0) {
          return (record) => {
            const json = task.jsonOf(record)
            return json ? lineOf(json) : `${stringifyJson(record.value)}\n`
          }
        }
        return (record) => {
          const { value } = record
          const fields = hasFields(value) ? value : value === null ? {} : { [VALUE_COLUMN]: value }
          return `${stringifyJson(withExtras(fields, extras, record))}\n`
        }
      },
    },
    options,
  )
}
