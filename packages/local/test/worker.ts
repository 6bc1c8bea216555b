// A process that uses the embedded log: node worker.mjs <role> <folder> <name> [count]
import { writeSync } from 'node:fs'
import { recordingMember } from '../../../test/conformance/log-steps.ts'
import { openLocalLog } from '../src/index.ts'

const [role, folder, name, count] = process.argv.slice(2)
const say = (line) => writeSync(1, `${line}\n`)

/** One step is three records in each of two topics, and a group offset that counts the steps. */
async function commitStep(log, writer, step, size = 10) {
  const outbox = log.outbox()
  for (const topic of ['left', 'right']) {
    for (const part of [0, 1, 2]) outbox.append(topic, 0, name, `${step}.${part}`.padEnd(size), 0, [])
  }
  const positions = [{ topic: 'left', partition: 0, offset: step + 1, metadata: '' }]
  await writer.commit({ outboxes: [outbox], offsets: [{ group: name, positions }] })
  say(step)
}

const nextStep = async (log) => (await log.groupOffsets(name))[0]?.offset ?? 0

const roles = {
  /** Goes on from where the last one stopped, until it is killed or a commit fails. */
  async write() {
    const log = await openLocalLog(folder)
    const writer = await log.claim(name)
    try {
      for (let step = await nextStep(log); ; step++) await commitStep(log, writer, step, Number(count ?? 10))
    } catch (error) {
      say(error.message)
    }
    await log.close()
  },
  /** Opens and closes the log around every step. */
  async visit() {
    for (let step = 0; step < Number(count); step++) {
      const log = await openLocalLog(folder)
      await commitStep(log, await log.claim(name), step)
      await log.close()
    }
  },
  async join() {
    const member = { ...recordingMember(name, name, 'left', Number(count)), assigned: say }
    ;(await openLocalLog(folder)).join('group', member)
  },
}
await roles[role]()
