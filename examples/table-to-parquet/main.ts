// The files are left in the folder that LAKE_FOLDER names, and otherwise removed at the end.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'libsql'
import { withSampleLog } from '../sample-run.ts'
import { archive, publish } from './pipeline.ts'

const rounds = [
  `('DE', 19.99, '2024-03-01 09:15:00'), ('FR', 45, '2024-03-01 17:40:12.345678'), ('DE', 7.5, '2024-03-02 08:00:00')`,
  `('NL', 120.05, '2024-03-02 11:30:00')`,
]

await withSampleLog({ orders: [] }, async (log) => {
  const file = join(log.folder, 'shop.db')
  const lake = process.env.LAKE_FOLDER ?? join(log.folder, 'lake')
  const database = new Database(file)
  database.exec(
    'CREATE TABLE orders (id INTEGER PRIMARY KEY AUTOINCREMENT, country TEXT, total NUMERIC, placed_at TIMESTAMP)',
  )

  for (const [round, rows] of rounds.entries()) {
    database.exec(`INSERT INTO orders (country, total, placed_at) VALUES ${rows}`)
    await log.run(publish(`jdbc:sqlite:${file}`))
    await log.run(archive(`file:${lake}`))
    console.log(`After run ${round + 1}:`)
    const files = readdirSync(lake, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.parquet'))
    for (const name of files.sort()) console.log(`  ${name}`)
  }
  database.close()
})
