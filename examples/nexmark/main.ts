import { join } from 'node:path'
import { withSampleLog } from '../sample-run.ts'
import { type Bid, generate } from './events.ts'
import { nexmark } from './queries.ts'

await withSampleLog(generate(600), async (log) => {
  await log.run(nexmark(`file:${join(log.folder, 'bids')}`))
  console.log('q7, the highest bid of every ten seconds:')
  const highest = (await log.read('q7')).map(({ value }) => value as Bid)
  console.table(highest.map(({ id, auction, price }) => ({ id, auction, price })))
})
