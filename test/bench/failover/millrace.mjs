// Counts each key. It prints how many tasks it runs, and how many standbys it has ready.
import { run, topic, topology } from 'millrace'

const { APP, BROKERS, INPUT, OUTPUT, FOLDER, EDITED } = process.env
const app = topology(APP)
const keys = app.stream(INPUT).groupByKey()
keys.count('count').toStream().to(topic(OUTPUT))
if (EDITED)
  keys
    .count('added')
    .toStream()
    .to(topic(`${OUTPUT}-added`))

const running = await run(app, { brokers: BROKERS, dataDir: FOLDER, standbyReplicas: 1 })
process.once('SIGTERM', () => running.stop())
setInterval(() => {
  const { tasks, standbys } = running.status()
  console.log(tasks.filter(({ phase }) => phase === 'running').length, standbys.filter(({ warm }) => warm).length)
}, 250).unref()
await running.done
