import { join } from 'node:path'
import { deadLetter, topology } from '@millrace/core'
import { testDriver } from '@millrace/testing'
import { onTestFinished } from 'vitest'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { catalogOf } from '../src/catalog/catalog-of.ts'
import { schemaOf } from '../src/format/metadata.ts'
import { fieldsIn } from '../src/format/schema.ts'
import { tableSink } from '../src/iceberg.ts'
import { parsePartitionBy, specFor } from '../src/partition-by.ts'
import { settingsOf } from '../src/settings.ts'
import { NEW } from '../src/write/column-types.ts'
import { numbered } from '../src/write/evolve.ts'

export const range = (count: number, from = 0) => Array.from({ length: count }, (_, n) => from + n)
export const byId = (rows) => rows.toSorted((a, b) => a.id - b.id)
export const idsOf = (rows) => byId(rows).map(({ id }) => id)

/** A name that ends in ! is required. */
export const struct = (fields) => ({
  type: 'struct',
  fields: Object.entries(fields).map(([name, type]) => ({
    id: NEW,
    name: name.replace(/!$/, ''),
    required: name.endsWith('!'),
    type,
  })),
})
export const list = (element) => ({ type: 'list', 'element-id': NEW, 'element-required': false, element })
export const map = (key, value) => ({
  type: 'map',
  'key-id': NEW,
  key,
  'value-id': NEW,
  'value-required': false,
  value,
})

/** Values reach the sink as they are given, with no serde to change them. */
function asGiven() {
  const values = []
  return { encode: (value) => String(values.push(value) - 1), decode: (bytes) => values[Number(String(bytes))] }
}

/** An app from the topic `t` into a sink, and its driver. */
export async function drive(sink, { value = asGiven(), window = undefined, ...options } = {}) {
  const appOf = (to) => {
    const app = topology('app')
    const stream = app.stream('t', { value })
    ;(window ? stream.window(window) : stream).to(to)
    return app
  }
  const driver = await testDriver(appOf(sink), { now: Date.now(), ...options })
  onTestFinished(() => driver.close().catch(() => {}))
  const send = (values) =>
    driver.send(
      't',
      values.map((each, at) => ({ value: each, partition: at % (options.partitions ?? 1) })),
    )
  return Object.assign(driver, {
    put: send,
    /** Sends values, and has them committed. */
    land: (values) => send(values).then(() => driver.flush()),
    restart: (next = sink) => driver.crash(appOf(next)),
    /** The reason of each dead letter in `dead`. */
    letters: async () =>
      (await driver.read('dead', { value: { decode: String } })).map(({ headers }) =>
        String(headers.find(([name]) => /message|reason/.test(name))[1]),
      ),
  })
}

export const DEAD = { onError: deadLetter('dead') }

/** A catalog, with what tests do to its table `db.t`. By default it is a new folder. */
export function warehouse(url = `file:${temporaryFolder('warehouse')}`, login = {}) {
  const catalog = catalogOf(url, login)
  const metadata = async (name = 'db.t') => (await catalog.load(name)).metadata
  return {
    url,
    catalog,
    folder: join(url.slice('file:'.length), 'db/t'),
    metadata,
    /** `through` may wrap the catalog. */
    sink: (options = {}, through = catalog) => tableSink(through, settingsOf({ table: 'db.t', ...options }), options),
    async create(fields, { partitionBy = [], properties = {}, name = 'db.t' } = {}) {
      const schema = numbered({ ...struct(fields), 'schema-id': 0 }, 0)
      const spec = specFor(name, parsePartitionBy('test', partitionBy), schema)
      await catalog.create(name, { schema, spec, properties })
    },
    update: (...updates) => catalog.update('db.t', { requirements: [], updates }),
    /** The type of each primitive column, with ! if it is required. */
    async columns(name = 'db.t') {
      const leaves = fieldsIn(schemaOf(await metadata(name))).filter(({ type }) => typeof type === 'string')
      return Object.fromEntries(leaves.map(({ path, type, required }) => [path, type + (required ? '!' : '')]))
    },
  }
}
