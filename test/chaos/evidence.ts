import { createWriteStream, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { ListObjectVersionsCommand } from '@aws-sdk/client-s3'
import pLimit from 'p-limit'
import pg from 'pg'
import { BUCKET, type World } from './world.ts'

const TOPICS = ['events', 'clicks', 'drawn', 'totals', 'windows', 'clicks-copied', 'clicks-rolled']

async function* rowsOf(url: string): AsyncIterable<string> {
  const client = new pg.Client(url)
  await client.connect()
  try {
    await client.query('BEGIN; DECLARE rows CURSOR FOR SELECT row_to_json(drawn)::text AS line FROM drawn')
    for (;;) {
      const { rows } = await client.query('FETCH 20000 FROM rows')
      if (rows.length === 0) return
      yield rows.map(({ line }) => `${line}\n`).join('')
    }
  } finally {
    await client.end()
  }
}

/** Every version that any object has had. A deletion is a version with no ETag. */
async function* versionsOf({ client }: World['minio']): AsyncIterable<string> {
  for (let from = {}; ; ) {
    const page = await client.send(new ListObjectVersionsCommand({ Bucket: BUCKET, ...from }))
    for (const { Key, ETag } of page.Versions ?? []) yield `${JSON.stringify({ key: Key, etag: ETag })}\n`
    for (const { Key } of page.DeleteMarkers ?? []) yield `${JSON.stringify({ key: Key, etag: null })}\n`
    if (!page.IsTruncated) return
    from = { KeyMarker: page.NextKeyMarker, VersionIdMarker: page.NextVersionIdMarker }
  }
}

async function download(minio: World['minio'], folder: string): Promise<void> {
  const limit = pLimit(4)
  const copy = async (key: string) => {
    mkdirSync(dirname(join(folder, key)), { recursive: true })
    writeFileSync(join(folder, key), await minio.read(BUCKET, key))
  }
  await Promise.all((await minio.keys(BUCKET)).map((key) => limit(copy, key)))
}

/** Streams the inputs and all outputs into files for the judge, with Java's consumer, pg and the AWS SDK. */
export async function gatherEvidence({ outsider, minio, postgres, table }: World, folder: string): Promise<void> {
  mkdirSync(folder, { recursive: true })
  await Promise.all([
    ...TOPICS.map((topic) => outsider.ask('dump', topic, join(folder, `${topic}.jsonl`))),
    pipeline(rowsOf(postgres.url), createWriteStream(join(folder, 'table.jsonl'))),
    pipeline(versionsOf(minio), createWriteStream(join(folder, 'versions.jsonl'))),
    download(minio, join(folder, 'objects')),
    table?.download(join(folder, 'iceberg')),
  ])
}
