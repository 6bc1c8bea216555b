import { badValue, formatPath, type SinkRecord, type SinkTask } from '@millrace/core'
import { type Column, type ColumnType, fieldOf } from '@millrace/formats'
import type { SinkSettings } from './options.ts'
import type { Fields } from './parts.ts'
import { valueFree } from './refusal.ts'
import type { Field } from './row.ts'

const WINDOW_COLUMNS = ['window_start', 'window_end']
const PLACE_TYPES: ColumnType[] = [{ kind: 'text' }, { kind: 'int32' }, { kind: 'int64' }]

/** The column for a key that has no fields of its own. */
export const loneKeyColumn = ({ pkFields }: SinkSettings): string =>
  pkFields.find((name) => !WINDOW_COLUMNS.includes(name)) ?? 'key'

export const missingKey = ({ word }: SinkSettings): Error =>
  valueFree(`key must be present, since ${word('pkMode')} is 'record_key', got null.`)

/** Finds the key columns of a row, by the `pkMode`. */
export class RowKeys {
  readonly #root: 'key' | 'value'
  #last: SinkRecord | undefined
  #lastOffset = -1

  constructor(
    private readonly settings: SinkSettings,
    private readonly task: Pick<SinkTask, 'placeOf'>,
  ) {
    this.#root = settings.pkMode === 'record_key' ? 'key' : 'value'
  }

  /** `fields` are those of the part that holds the key. */
  namesIn(fields: Fields): readonly string[] {
    const { pkMode, pkFields } = this.settings
    if (pkMode === 'none' || pkFields.length > 0) return pkFields
    const names = Object.keys(fields)
    if (names.length === 0) throw badValue(this.#root, 'an object with a field, to make the key of its row', fields)
    return names
  }

  valuesOf(record: SinkRecord, names: readonly string[], fields: Fields): unknown[] {
    if (this.settings.pkMode === 'kafka') return this.#place(record)
    const values: unknown[] = []
    for (const name of names) {
      const value = fieldOf(fields, name) ?? boundOf(record, name)
      if (value === null || value === undefined) {
        const reason = `is ${fieldOf(fields, name) === null ? 'null' : 'missing'}, and it is a key column.`
        const { word } = this.settings
        throw valueFree(
          `${formatPath(this.#root, [name])} ${reason} Check ${word('pkFields')}, or set ${word('onError')}.`,
        )
      }
      values.push(value)
    }
    return values
  }

  describe(names: readonly string[], declared: ReadonlyMap<string, Column>): Field[] {
    return names.map((name, at) => {
      const type = this.settings.pkMode === 'kafka' ? PLACE_TYPES[at] : undefined
      return {
        name,
        where: type ? name : formatPath(this.#root, [name]),
        fromKey: this.#root === 'key',
        declared: type ? { name, type, nullable: false } : declared.get(name),
      }
    })
  }

  #place(record: SinkRecord): unknown[] {
    const { topic, partition, offset } = this.task.placeOf(record)
    if (offset === this.#lastOffset && record !== this.#last) {
      const { word } = this.settings
      const reason = `One input record gave several rows, and ${word('pkMode')} 'kafka' has only one key for them.`
      throw valueFree(`${reason} Use ${word('pkFields')} of the value, or no key.`)
    }
    this.#last = record
    this.#lastOffset = offset
    return [topic, partition, offset]
  }
}

function boundOf({ window }: SinkRecord, name: string): Date | undefined {
  if (!window || !WINDOW_COLUMNS.includes(name)) return undefined
  return new Date(name === 'window_start' ? window.start : window.end)
}
