import { isUtf8 } from 'node:buffer'
import { badOption, checkKeys, type Headers, MillraceError, type SinkRecord, show } from '@millrace/core'
import type { ColumnType, ExtraColumn } from '@millrace/formats'
import type { RecordColumns } from './options.ts'

const TEXT: ColumnType = { kind: 'text' }
const TIME: ColumnType = { kind: 'timestamp', unit: 'ms' }
const HEADER: ColumnType = {
  kind: 'record',
  fields: [
    { name: 'name', type: TEXT, nullable: false },
    { name: 'value', type: TEXT, nullable: true },
    { name: 'bytes', type: { kind: 'bytes' }, nullable: true },
  ],
}

const dateOf = (time: number | undefined) => (time === undefined ? null : new Date(time))

/** Most headers are text, and people want to read them; the others must not be mangled. */
const headerRow = ([name, value]: Headers[number]) =>
  value && isUtf8(value) ? { name, value: value.toString(), bytes: null } : { name, value: null, bytes: value }

/** The columns that the option `columns` of `call` asks for. */
export function extraColumns(call: string, columns: RecordColumns): ExtraColumn[] {
  checkKeys(`${call}: columns`, columns, ['key', 'headers', 'timestamp', 'origin', 'window'])
  const extras: ExtraColumn[] = []
  const add = (
    option: keyof RecordColumns,
    usual: string,
    suffix: string,
    type: ColumnType | undefined,
    value: (record: SinkRecord) => unknown,
  ) => {
    const given = columns[option] ?? false
    if (given === false) return
    const name = (given === true ? usual : given) + suffix
    if ((given !== true && typeof given !== 'string') || !name) {
      throw badOption(`${call}: columns.${option}`, 'true or a name', given)
    }
    if (extras.some((other) => other.name === name)) {
      throw new MillraceError('MR_OPTION', `${call}: two of the columns are named ${show(name)}.`)
    }
    extras.push({ name, type, value })
  }
  const headers: ColumnType = { kind: 'list', element: { type: HEADER, nullable: false } }
  add('key', '_key', '', undefined, (record) => record.key)
  add('headers', '_headers', '', headers, (record) => record.headers.map(headerRow))
  add('timestamp', '_timestamp', '', TIME, (record) => dateOf(record.timestamp))
  add('origin', '_', 'topic', TEXT, (record) => record.origin.topic)
  add('origin', '_', 'partition', { kind: 'int32' }, (record) => record.origin.partition)
  add('origin', '_', 'offset', { kind: 'int64' }, (record) => record.origin.offset)
  add('window', '_window_', 'start', TIME, (record) => dateOf(record.window?.start))
  add('window', '_window_', 'end', TIME, (record) => dateOf(record.window?.end))
  return extras
}
