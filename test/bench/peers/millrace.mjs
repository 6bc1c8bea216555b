// Runs the job with the default settings.
import { run } from 'millrace'
import app from './millrace-app.mjs'

const running = await run(app, { brokers: process.env.BROKERS, dataDir: process.env.FOLDER })
process.once('SIGTERM', () => running.stop())
await running.done
