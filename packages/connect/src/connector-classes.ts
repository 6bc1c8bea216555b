// The connectors that a config may name.
import { suggest } from '@millrace/core'
import type { Settings } from './config/settings.ts'
import type { OptionNames } from './config/wording.ts'
import type { Connector } from './connector.ts'
import { ICEBERG_SINK_NAMES, icebergSink } from './iceberg/sink.ts'
import { DEBEZIUM_SINK_NAMES, debeziumJdbcSink, mindsTruncates } from './jdbc/debezium-sink.ts'
import { JDBC_SINK_NAMES, jdbcSink } from './jdbc/sink.ts'
import { JDBC_SOURCE_NAMES, jdbcSourceConnector } from './jdbc/source.ts'
import { s3Sink } from './s3/sink.ts'
import type { SinkTraits } from './transforms/transform.ts'

export interface ConnectorClass {
  /** Its Java class. A short name stands for the first class that has it. */
  readonly name: string
  readonly type: 'sink' | 'source'
  readonly read: Connector
  readonly optionNames: OptionNames
  traits(settings: Settings): SinkTraits
}

export const ANY_SINK: SinkTraits = { isTable: false, deletesRows: false, mindsTruncates: false }

const tableTraits = (settings: Settings): SinkTraits => ({
  isTable: true,
  deletesRows: settings.flag('delete.enabled', false),
  mindsTruncates: mindsTruncates(settings),
})

const CLASSES: readonly ConnectorClass[] = [
  {
    name: 'io.confluent.connect.s3.S3SinkConnector',
    type: 'sink',
    read: s3Sink,
    optionNames: {
      region: 's3.region',
      credentials: 'aws.access.key.id and aws.secret.access.key',
      partSize: 's3.part.size',
      flushSize: 'flush.size',
      flushBytes: 'a lower flush.size',
      forcePathStyle: 's3.path.style.access.enabled',
    },
    traits: () => ANY_SINK,
  },
  {
    name: 'io.confluent.connect.jdbc.JdbcSinkConnector',
    type: 'sink',
    read: jdbcSink,
    optionNames: JDBC_SINK_NAMES,
    traits: tableTraits,
  },
  {
    name: 'io.confluent.connect.jdbc.JdbcSourceConnector',
    type: 'source',
    read: jdbcSourceConnector,
    optionNames: JDBC_SOURCE_NAMES,
    traits: () => ANY_SINK,
  },
  {
    name: 'io.debezium.connector.jdbc.JdbcSinkConnector',
    type: 'sink',
    read: debeziumJdbcSink,
    optionNames: DEBEZIUM_SINK_NAMES,
    traits: tableTraits,
  },
  {
    name: 'org.apache.iceberg.connect.IcebergSinkConnector',
    type: 'sink',
    read: icebergSink,
    optionNames: ICEBERG_SINK_NAMES,
    traits: () => ANY_SINK,
  },
]

/** As in Connect, the package may be left out, and then the ending `Connector` too. */
export function readConnectorClass(settings: Settings): ConnectorClass | undefined {
  const key = 'connector.class'
  const given = settings.required(key)
  const found = CLASSES.find(
    ({ name }) => name === given || [given, `${given}Connector`].includes(name.slice(name.lastIndexOf('.') + 1)),
  )
  if (found) return found
  const names = CLASSES.map(({ name }) => name)
  const help = given.startsWith('io.debezium.connector.')
    ? " Debezium's source connectors stay on Connect, and millrace reads the topics that they write."
    : suggest(given, names) || ` Use ${names.join(', ')}.`
  return settings.problem(key, `this class is not supported${settings.report.got(key)}.${help}`)
}
