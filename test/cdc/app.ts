// The app under test: two mirrors and an archive of every table that the connector publishes.
import { deadLetter, debezium, rolling, topology } from 'millrace'
import { jdbc } from 'millrace/jdbc'
import { parquet, s3 } from 'millrace/s3'

const { CREATED_URL, DUMPED_URL, ARCHIVE } = process.env
const TOPICS = /^stock\./
const app = topology('cdc')

for (const [name, url] of Object.entries({ created: CREATED_URL!, dumped: DUMPED_URL! })) {
  app.stream(TOPICS).to(
    jdbc(url, {
      name,
      table: ({ origin }) => ({ name: origin.topic.split('.')[2]! }),
      debezium: true,
      autoCreate: true,
      autoEvolve: true,
      onError: deadLetter('dead'),
    }),
  )
}

app
  .stream(TOPICS, { value: debezium() })
  .window(rolling({ rotateSchedule: '5s' }))
  .to(s3(`file:${ARCHIVE}`, { name: 'archive', format: parquet(), path: '{topic}' }))

export default app
