import { afterAll, beforeAll } from 'vitest'
import type { SqlServer } from '../../../test/servers/sql-server.ts'
import { castsSuite } from './casts-suite.ts'
import { commitSuite } from './commit-suite.ts'
import { type Database, type Kind, openDatabase } from './database.ts'
import { debeziumSuite } from './debezium-suite.ts'
import { pipelineSuite } from './pipeline-suite.ts'
import { recordedSuite } from './recorded-suite.ts'
import { roundTripSuite } from './round-trip-suite.ts'
import { rowsSuite } from './rows-suite.ts'
import { sourceSuite } from './source-suite.ts'
import { valuesSuite } from './values-suite.ts'

/** What the sink and the source must do on every database. */
export function conformance(kind: Kind, start?: () => Promise<SqlServer>): void {
  let database: Database
  beforeAll(async () => {
    database = await openDatabase(kind, await start?.())
  })
  afterAll(async () => {
    await database?.close()
    await database?.server?.stop()
  })
  for (const suite of [
    rowsSuite,
    valuesSuite,
    castsSuite,
    debeziumSuite,
    recordedSuite,
    sourceSuite,
    roundTripSuite,
    pipelineSuite,
    commitSuite,
  ])
    suite(kind, () => database)
}
