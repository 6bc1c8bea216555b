import { type ConnectorConfig, startDebezium } from '../servers/debezium.ts'
import type { Source } from './source.ts'

/** The one setting that the manual asks of every connector. All others are Debezium's defaults. */
const EXACT_NULLS = {
  'value.converter': 'org.apache.kafka.connect.json.JsonConverter',
  'value.converter.replace.null.with.default': false,
}

/** Starts a worker with one connector for each topic prefix, which has these further settings. */
export const capture = (source: Source, url: string, bootstrap: string, variants: Record<string, ConnectorConfig>) =>
  startDebezium(
    bootstrap,
    Object.entries(variants).map(([prefix, settings]) => ({
      name: prefix,
      'topic.prefix': prefix,
      'topic.creation.default.partitions': 3,
      'topic.creation.default.replication.factor': 1,
      ...source.connector(new URL(url), prefix),
      ...EXACT_NULLS,
      ...settings,
    })),
  )
