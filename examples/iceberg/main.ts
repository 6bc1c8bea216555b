import { resolve } from 'node:path'
import { run, type Topology } from 'millrace'
import feed from '../earthquakes/feed.ts'
import app, { warehouse } from './pipeline.ts'

// Sample records must not reach a real cluster.
delete process.env.MILLRACE_BROKERS

/** Gives how many records became visible in the table. */
async function runToEnd(topology: Topology): Promise<number> {
  const running = await run(topology, { dataDir: 'out/iceberg/log', logLevel: 'warn' })
  let written = 0
  running.events$.subscribe((event) => {
    if (event.type === 'wrote') written += event.records
  })
  try {
    await running.flush()
  } finally {
    await running.stop()
  }
  return written
}

await runToEnd(feed)
const written = await runToEnd(app)

console.log(
  written > 0
    ? `Wrote ${written} earthquakes to the Iceberg table usgs.earthquakes, partitioned by day.`
    : 'Nothing new: every earthquake is in the table once already. Delete out/iceberg to start afresh.',
)
console.log('\nRead it with DuckDB:\n')
console.log(`  SELECT network, count(*) AS quakes, max(magnitude) AS strongest
  FROM iceberg_scan('${resolve(warehouse, 'usgs/earthquakes').replaceAll("'", "''")}')
  GROUP BY network ORDER BY quakes DESC;`)
