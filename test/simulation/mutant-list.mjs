// Deliberate faults, as patches `[file, text, replacement]` that load.mjs applies to a bundle.
import { icebergMutants } from './iceberg-mutants.mjs'

const runtime = (file) => `packages/runtime/src/${file}.ts`
const protocol = runtime('task/protocol')
const deliveries = runtime('sink/deliveries')
const sql = 'packages/jdbc/src/sink/checkpoint.ts'

export const mutants = {
  ...icebergMutants,
  'no fencing': [
    [runtime('checkpoint/fencing'), 'fresh.map((owner) => log.claim(names.transaction(plan, owner)))', '[]'],
  ],
  'checkpoint read before the fence': [
    [
      protocol,
      'await fence(env, checkpoints, rivals)',
      'await checkpoints.skim()\nawait Promise.all(rivals().map((id) => env.log.claim(names.transaction(env.plan, id))))',
    ],
  ],
  'checkpoint read only to the stable offset': [[runtime('checkpoint/store'), 'start) < end) {', 'start) < stable) {']],
  'a claim outside the lock': [[protocol, 'await claimLock(env)', 'await env.log.claim(env.token())']],
  'a checkpoint that does not name its session': [[protocol, '(release ?? { owner: this.id })', 'release']],
  'a dropped task taken up again before its last commit': [
    [protocol, 'await abortable(session.settled(task), signal)', ';'],
    [runtime('task/runner'), '      await this.closing\n', ''],
  ],
  'a task sealed in the midst of a batch': [
    [runtime('task/task'), "if (this.stepping) this.commitState = 'asked'", 'if (false);'],
  ],
  'a late task answered by the transaction that it missed': [[protocol, 'splice(0, commits.length)', 'splice(0)']],
  'checkpoints outside the shared transaction': [
    [
      protocol,
      'this.writer.commit({ outboxes: outboxesOf(commits, last), offsets, wantsEpoch })',
      'this.writer.commit({ outboxes: outboxesOf(commits, log.outbox()) }).then(async (ends) => [...ends, ...(await this.writer.commit({ outboxes: [last], offsets }))])',
    ],
  ],
  'a commit of unknown outcome sent again': [
    [
      protocol,
      'this.writer.commit({ outboxes: outboxesOf(commits, last), offsets, wantsEpoch })',
      `((whole) => this.writer.commit(whole).catch(async (error) => {
        if (error.code !== 'MR_COMMIT_UNKNOWN') throw error
        this.writer = await log.claim(names.transaction(this.env.plan, this.id))
        return this.writer.commit(whole)
      }))({ outboxes: [...outboxesOf(commits, last)], offsets })`,
    ],
  ],
  'state applied early': [
    [runtime('task/processing-body'), 'applyState(written)', ''],
    [runtime('task/processing-body'), 'this.changed = false', 'this.changed = false\napplyState(() => undefined)'],
  ],
  'publishing before the commit': [
    [
      deliveries,
      'await commit([], progress(pending))',
      'await publish(writer, pending, signal)\nawait commit([], progress(pending))',
    ],
  ],
  'pending uploads forgotten': [[deliveries, '[...(await publish(writer, pending, signal)).keys()]', '[]']],
  'an expired upload not written again': [[deliveries, 'if (lost.length > 0) await', 'if (false) await']],
  'a plain sink written after its commit': [
    [
      deliveries,
      'for (const batch of batches) await abortable(writer.write',
      'await commit([], progress())\nfor (const batch of batches) await abortable(writer.write',
    ],
  ],
  'no epoch check': [
    [
      sql,
      'transaction.checkpoints.replace(this.task, this.checkpoint, next)',
      'transaction.checkpoints.replace(this.task, await transaction.checkpoints.lock(this.task, next), next)',
    ],
  ],
  'rows outside the transaction of their position': [
    [
      sql,
      'return write(transaction)\n    })\n    this.checkpoint = next',
      '})\nthis.checkpoint = next\nif (true) return this.database.transaction(write)',
    ],
  ],
  'dead letters after the rows': [[deliveries, 'if (outputs.outbox.count > 0) await', 'if (false) await']],
  'idleness upstream not verified': [[runtime('time/upstream'), ' && inputs.every(staysQuiet)', '']],
  'a watermark taken before its records': [
    [runtime('repartition/upstream-watermarks'), 'listener(end, ', 'listener(0, '],
  ],
  'the fastest partition drives the watermark': [
    [runtime('time/watermark'), 'if (!time.idle) least =', 'if (false) least ='],
  ],
  'a timestamp ahead of the wall clock counts at once': [
    [runtime('time/stream-time'), 'if (timestamp > now) {', 'if (false) {'],
  ],
  'a row ahead of the wall clock holds its table back': [[runtime('input/task-inputs'), 'time > now &&', 'false &&']],
  'a timeout during a backlog': [[runtime('operators/stateful'), 'if (idle && now >=', 'if (now >=']],
  'parked records forgotten at a failover': [
    [runtime('operators/stateful'), 'saved?.parked?.[0] ?? 0', 'saved?.parked?.[1] ?? 0'],
  ],
  'a lookup that does not wait for its table': [
    [runtime('input/task-inputs'), '(guard !== undefined && !guard.lets(time, reach))', 'false'],
  ],
  'a lookup that sees a table which has run ahead': [
    [runtime('operators/past-rows'), 'if (time >= this.latest ||', 'if (true ||'],
  ],
  'a lookup before the global table is loaded': [
    [runtime('task/processing-body'), 'await abortable(globals.loaded, env.signal)', ';'],
  ],
  'keys not checked for their place': [[runtime('input/topic-input'), 'this.checkPlace(raw)', '']],
  'moved keys not held back after a topic grows': [
    [runtime('input/growth-limits'), 'return growth ?', 'return false ?'],
  ],
  'leader epochs not kept': [
    [runtime('input/reader'), 'epoch: this.fetchedEpoch }', 'epoch: undefined }'],
    [runtime('input/reader'), 'offset, epoch }\n  }', 'offset }\n  }'],
  ],
  'a flush of this process alone': [
    [runtime('flush/coordinator'), 'if (!known.has(task)) answered', 'if (!assignment.tasks.includes(task)) answered'],
  ],
  'a flush that does not wait for markers': [[runtime('flush/ends'), 'if (!hidden) return', 'if (true) return']],
  'a lost request stops the process': [[runtime('task/runner'), 'if (!failure.retriable) return', 'if (true) return']],
}

const has = (wanted) => (scenario) => scenario.branches.some(wanted)
const stormy = (wanted) => (scenario) =>
  scenario.faultOdds > 0.01 && scenario.requestFaults.length > 2 && has(wanted)(scenario)
const into = (kind) => stormy(({ outlet }) => outlet.kind === kind)
const timed = ({ core, paths }) => 'grace' in core && paths.every(({ rekey }) => rekey)

/** The scenarios in which a fault is likely to show. Its search skips the others, to save time. */
export const likelyIn = {
  'publishing before the commit': into('s3'),
  'pending uploads forgotten': into('s3'),
  'a plain sink written after its commit': into('plain'),
  ...Object.fromEntries(Object.keys(icebergMutants).map((name) => [name, into('iceberg')])),
  'no epoch check': (scenario) => scenario.machines > 1 && into('sql')(scenario),
  'rows outside the transaction of their position': into('sql'),
  'dead letters after the rows': stormy(({ outlet }) => outlet.refuses),
  'an expired upload not written again': (scenario) =>
    scenario.hazards.includes('expired uploads') && has(({ outlet }) => outlet.kind === 's3')(scenario),
  'a claim outside the lock': ({ machines, faultOdds, requestFaults }) =>
    machines > 1 && faultOdds > 0.01 && requestFaults.includes('freeze') && requestFaults.includes('delayed request'),
  'idleness upstream not verified': has(timed),
  'a watermark taken before its records': has(timed),
  'the fastest partition drives the watermark': has(timed),
  'a timestamp ahead of the wall clock counts at once': ({ clocksAhead }) => clocksAhead,
  'a row ahead of the wall clock holds its table back': (scenario) =>
    scenario.clocksAhead && has(({ core }) => core.kind === 'lookup')(scenario),
  'a timeout during a backlog': (scenario) => scenario.backlog === 8 && has(({ core }) => core.idleTimeout)(scenario),
  'a lookup before the global table is loaded': has(({ core }) => core.kind === 'global'),
  'keys not checked for their place': ({ producers, stateless }) => !stateless && producers.left !== 'murmur2',
  'moved keys not held back after a topic grows': (scenario) =>
    scenario.hazards.includes('new partition') &&
    has(({ core }) => core.kind === 'tableTotals' || core.kind === 'foreignKey')(scenario),
  'leader epochs not kept': ({ hazards }) => hazards.includes('truncation'),
  'parked records forgotten at a failover': (scenario) =>
    scenario.settings.batchSize < 10 && has(({ core }) => core.clock === 'event' && core.each > 1)(scenario),
  'a lookup that does not wait for its table': has(({ core }) => core.kind === 'lookup'),
  'a lookup that sees a table which has run ahead': has(({ core }) => core.kind === 'lookup'),
}
