import { Instant } from 'millrace'
import { expect, test, vi } from 'vitest'
import { duckdb } from '../../test/readers/index.ts'
import { describeWith } from '../../test/servers/availability.ts'
import { temporaryFolder } from '../../test/servers/process.ts'
import { printedBy } from '../../test/support/printed.ts'

describeWith(['readers'], 'Protobuf to Parquet', () => {
  test('archives each order with the types of its message', async () => {
    const lake = temporaryFolder('lake')
    vi.stubEnv('LAKE_FOLDER', lake)
    expect(await printedBy(() => import('./main.ts'))).toEqual([
      'year=2024/month=03/day=01/orders+0+0000000000.parquet',
      'year=2024/month=03/day=02/orders+0+0000000002.parquet',
    ])
    const rows = await duckdb(`SELECT * EXCLUDE (year, month, day) FROM '${lake}/**/*.parquet' ORDER BY order_id`)
    const lines = [{ sku: 'tea', quantity: 2 }]
    expect(rows.map(Object.values)).toEqual([
      [1, new Instant('2024-03-01T09:15:00Z'), 'PAID', lines, '4242', null],
      [2, new Instant('2024-03-01T17:40:12.345678Z'), 'PLACED', [], null, null],
      [9_007_199_254_740_993n, new Instant('2024-03-02T08:00:00Z'), 'PAID', lines, null, 'DE02'],
    ])
  })
})
