import { badValue, formatPath, type Payload, type SinkRecord, type SinkTask, type SourceSchema } from '@millrace/core'
import { type DeclaredColumns, declaredColumns, withBranchesSpelled } from '@millrace/formats'
import type { SinkSettings } from './options.ts'
import { type Fields, type Part, PartReader } from './parts.ts'
import { loneKeyColumn, missingKey, RowKeys } from './row-keys.ts'
import { type Describe, type Shapes, type Traits, tableOf } from './shapes.ts'

const NO_FIELDS: Fields = {}

interface RowTraits extends Traits {
  readonly ofKey: DeclaredColumns | undefined
  readonly ofValue: DeclaredColumns | undefined
}

const partOf = (value: unknown, schema: SourceSchema | undefined): Part => ({
  value: withBranchesSpelled(value, schema),
  declared: schema && declaredColumns(schema),
})

/** Turns one task's records into the rows that wait in its window. It knows nothing of the tables. */
export class RowEncoder {
  readonly #keys: RowKeys
  readonly #key: PartReader
  readonly #value: PartReader

  constructor(
    private readonly settings: SinkSettings,
    private readonly task: Pick<SinkTask, 'schemaOf' | 'placeOf'>,
    private readonly shapes: Shapes,
  ) {
    const { fields, pkFields, valueColumn } = settings
    const isKey = (name: string) => pkFields.includes(name)
    this.#keys = new RowKeys(settings, task)
    this.#key = new PartReader('key', loneKeyColumn(settings), (name) => pkFields.length === 0 || isKey(name))
    this.#value = new PartReader('value', valueColumn, (name) => !fields || fields.has(name) || isKey(name))
  }

  encode(record: SinkRecord): Payload {
    const { settings } = this
    const deletes = record.value === null
    if (record.value === undefined) throw badValue('value', 'something to write', undefined)
    const value = partOf(record.value, deletes ? undefined : (settings.schema(record) ?? this.task.schemaOf(record)))
    const key = settings.pkMode === 'record_key' ? this.#keyOf(record) : undefined
    const fields = deletes ? NO_FIELDS : this.#value.read(value)
    const keyFields = key ? this.#key.read(key) : fields
    const keyNames = this.#keys.namesIn(keyFields)
    const values = this.#keys.valuesOf(record, keyNames, keyFields)
    const names = keyNames.slice()
    for (const name in fields) {
      const item = fields[name]
      if (item === undefined || keyNames.includes(name) || (settings.fields && !settings.fields.has(name))) continue
      names.push(name)
      values.push(item)
    }
    const table = tableOf(settings, record)
    const keyCount = keyNames.length
    const traits = { table, deletes, names, keyCount, ofKey: key?.declared, ofValue: value.declared, variant: '' }
    return this.shapes.encode(values, traits, this.#describe)
  }

  #keyOf(record: SinkRecord): Part {
    if (record.key === null || record.key === undefined) throw missingKey(this.settings)
    return partOf(record.key, this.settings.keySchema(record) ?? this.task.schemaOf(record, 'key'))
  }

  readonly #describe: Describe<RowTraits> = ({ deletes, names, keyCount, ofKey, ofValue }) => {
    const declared = this.#value.columnsOf(ofValue)
    const ofKeys = this.settings.pkMode === 'record_key' ? this.#key.columnsOf(ofKey) : declared
    const others = names.slice(keyCount).map((name) => ({
      name,
      where: formatPath('value', [name]),
      fromKey: false,
      declared: declared.get(name),
    }))
    return {
      fields: [...this.#keys.describe(names.slice(0, keyCount), ofKeys), ...others],
      declared: [...declared].map(([name, column]) => ({ ...column, name })),
      absent: deletes ? [] : [...declared.keys()].filter((name) => !names.includes(name)),
      change: undefined,
    }
  }
}
