import { MillraceError } from '@millrace/core'
import { deadLetter, defineSink, type Rolling, rolling, type Sink, topic } from 'millrace'
import { SqlFailure } from '../../packages/jdbc/src/database/failure.ts'
import { parseTableName } from '../../packages/jdbc/src/database/table-name.ts'
import { jdbcOn } from '../../packages/jdbc/src/sink/jdbc.ts'
import { objectSink } from '../../packages/s3/src/s3.ts'
import type { Rows } from './cores.ts'
import { icebergSink } from './iceberg.ts'
import type { Life } from './life.ts'
import type { Branch, Outlet, Row } from './scenario.ts'
import type { World } from './world.ts'

export const passing = () => Object.assign(new Error('The server did not answer.'), { retryable: true })

/** The rows that a table with a constraint refuses. */
export const breaksConstraint = ({ seq }: Pick<Row, 'seq'>) => seq % 5 === 2

export function createTable({ database }: World, { name, outlet }: Branch): void {
  const text = { kind: 'text' } as const
  const columns = { id: text, body: text, extra: text, lane: text, seq: { kind: 'float', bits: 64 } as const }
  const allows = ({ seq }: Record<string, unknown>) => !(outlet.refuses && breaksConstraint({ seq: Number(seq) }))
  database.create(parseTableName('table', name), columns, allows)
}

function windowOf({ triggers, flushSize }: Outlet, life: Life): Rolling {
  const own = {
    name: 'own',
    before: () => life.world.random.chance(0.08),
    after: () => life.world.random.chance(0.08),
    at: ({ openedAt }: { readonly openedAt: number }) => openedAt + 1500,
  }
  const options = {
    flushSize: { flushSize },
    flushBytes: { flushBytes: flushSize * 100 },
    rotateInterval: { rotateInterval: 1200 },
    rotateSchedule: { rotateSchedule: '1s' },
    partitionDuration: { partitionDuration: '2s' },
    own: { triggers: [own] },
  }
  return rolling(Object.assign({}, ...triggers.map((trigger) => options[trigger])))
}

function sinkOf({ name, outlet }: Branch, life: Life): Sink<Row, string | null> {
  const { world } = life
  switch (outlet.kind) {
    case 's3': {
      const lost = () => new MillraceError('MR_S3', 'The bucket did not answer.', { retryable: true })
      const store = world.bucket.connect(({ operation, key }, apply) =>
        life.request(`${operation} ${key}`, operation === 'complete' ? 4 : 1, lost, () => {
          const result = apply()
          world.watchBucket()
          return result
        }),
      )
      const target = { name, base: 's3://lake/', prefix: `${name}/`, open: async () => store }
      return objectSink(target, { marker: outlet.triggers.includes('partitionDuration') })
    }
    case 'sql': {
      const lost = () => new SqlFailure('connection', 'The database did not answer.')
      const database = world.database.connect((statement, apply) =>
        life.request(`sql ${statement}`, statement === 'commit' ? 4 : 1, lost, apply),
      )
      const options = { name, table: name, batchSize: 5, onError: deadLetter(`${name}-dead`) }
      return jdbcOn(() => database, 'postgres://simulated/db', options)
    }
    case 'iceberg':
      return icebergSink(name, life)
    case 'plain':
      return defineSink<Row, string | null>(name, () => ({
        write({ records }) {
          const rows = records.map(({ value }) => value)
          return life.request('post', 2, passing, () =>
            world.posted.set(name, [...(world.posted.get(name) ?? []), ...rows]),
          )
        },
      }))
    default:
      return topic(name, { name })
  }
}

export function attach(rows: Rows, branch: Branch, life: Life): void {
  const sink = sinkOf(branch, life)
  if (branch.outlet.kind === 'topic') rows.to(sink)
  else rows.window(windowOf(branch.outlet, life)).to(sink)
}
