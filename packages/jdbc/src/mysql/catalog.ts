import { type Dialect, qualified } from '../database/dialect.ts'
import { faultOf } from '../database/failure.ts'
import { isInferred, type SqlColumn } from '../database/table.ts'
import { literal, quote } from './syntax.ts'
import { readType } from './types.ts'

const textsOf = (row: readonly unknown[]) => row.map((value) => (value === null ? null : String(value)))

export const describe: Dialect['describe'] = async (session, name) => {
  const table = qualified({ quote }, name)
  let definition: string
  try {
    definition = String((await session.query(`SHOW CREATE TABLE ${table}`)).rows[0]![1])
  } catch (error) {
    if (faultOf(error) === 'schema') return undefined
    throw error
  }
  const tableOptions = definition.slice(definition.lastIndexOf('\n) ENGINE='))
  const described = await session.query(`SHOW FULL COLUMNS FROM ${table}`)
  const columns = described.rows
    .map(textsOf)
    .map(([column, declared, collation, nullable, , initial, extra]): SqlColumn => {
      // MariaDB's JSON is LONGTEXT with this check.
      const isJson = definition.includes(`CHECK (json_valid(${quote(column!)}))`)
      const autoIncrement = /auto_increment/i.test(extra ?? '')
      return {
        name: column!,
        declared: isJson ? 'json' : declared!,
        type: isJson ? { kind: 'json' } : readType(declared!),
        nullable: nullable === 'YES',
        defaulted: initial !== null || autoIncrement,
        autoIncrement,
        generated: /(VIRTUAL|STORED) GENERATED/i.test(extra ?? ''),
        collates: collation !== null && !/(0900|nopad)_bin$/.test(collation!),
      }
    })
  const indexes = new Map<string, (string | null)[]>()
  const primaryKey: string[] = []
  for (const row of (await session.query(`SHOW INDEX FROM ${table}`)).rows) {
    const [, repeats, index, , column = null, , , prefix] = textsOf(row)
    if (repeats === '0') indexes.set(index!, [...(indexes.get(index!) ?? []), prefix === null ? column : null])
    if (index === 'PRIMARY') primaryKey.push(column!)
  }
  const schema = name.schema === undefined ? 'DATABASE()' : literal(name.schema)
  const triggers = await session.query(
    `SELECT 1 FROM information_schema.triggers WHERE event_object_schema = ${schema} AND event_object_table = ${literal(name.name)}`,
  )
  return {
    name,
    columns,
    primaryKey,
    uniqueKeys: [...indexes.values()],
    inferred: isInferred(tableOptions),
    transactional: !/ENGINE=(MyISAM|MRG_MyISAM|Aria|MEMORY|CSV|ARCHIVE)\b/i.test(tableOptions),
    linked: triggers.rows.length > 0 || !definition.startsWith('CREATE TABLE') || definition.includes(' FOREIGN KEY ('),
  }
}

export const listTables: Dialect['listTables'] = async (session) => {
  const { rows } = await session.query(
    'SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY 2',
  )
  return rows.map(([schema, name, type]) => ({ schema: String(schema), name: String(name), view: type === 'VIEW' }))
}
