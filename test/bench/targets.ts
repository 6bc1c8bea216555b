import avsc from 'avsc'
import { parquetReadObjects } from 'hyparquet'
import pg from 'pg'
import { uncompress } from 'snappy'
import type { Minio } from '../servers/minio.ts'
import { Digest } from './digest.ts'

export const BUCKET = 'bench'

async function rowsOf(format: string, file: Buffer): Promise<object[]> {
  if (format === 'parquet') return parquetReadObjects({ file: new Uint8Array(file).buffer })
  if (format === 'jsonl') {
    const lines = file.toString().split('\n').slice(0, -1)
    return lines.map((line) => JSON.parse(line))
  }
  // A block ends in its checksum.
  const snappy = (block: Buffer, done: (error: unknown, plain?: unknown) => void) =>
    uncompress(block.subarray(0, -4)).then((plain) => done(null, plain), done)
  const rows: object[] = []
  const decoder = new avsc.streams.BlockDecoder({ codecs: { snappy } as never })
  await new Promise((resolve, reject) => {
    decoder.on('data', (row) => rows.push({ ...row }))
    decoder.on('end', resolve).on('error', reject).end(file)
  })
  return rows
}

export async function digestOfObjects(minio: Minio, prefix: string, format: string): Promise<Digest> {
  const digest = new Digest()
  for (const key of await minio.keys(BUCKET, `${prefix}/`)) {
    for (const row of await rowsOf(format, await minio.read(BUCKET, key))) digest.add('', row)
  }
  return digest
}

/** The table's data files, once its last snapshot is seen to count all their rows. */
export async function digestOfIceberg(minio: Minio, catalog: string, table: string): Promise<Digest> {
  const digest = await digestOfObjects(minio, table, 'parquet')
  const answer = await fetch(`${catalog}/v1/namespaces/bench/tables/${table}?snapshots=refs`)
  const { metadata } = (await answer.json()) as { metadata: { snapshots: { summary: Record<string, string> }[] } }
  const rows = Math.max(...metadata.snapshots.map(({ summary }) => Number(summary['total-records'])))
  if (rows !== digest.rows) throw new Error(`The table has ${rows} rows, and its files ${digest.rows}.`)
  return digest
}

export async function digestOfTable(url: string, table: string): Promise<Digest> {
  const digest = new Digest()
  const client = new pg.Client(url)
  client.setTypeParser(pg.types.builtins.NUMERIC, Number)
  await client.connect()
  try {
    await client.query(`BEGIN; DECLARE everything CURSOR FOR SELECT * FROM "${table}"`)
    for (;;) {
      const { rows } = await client.query('FETCH 20000 FROM everything')
      if (rows.length === 0) return digest
      for (const row of rows) digest.add('', row)
    }
  } finally {
    await client.end()
  }
}
