// Deliberate faults, as patches `[file, text, replacement]` that load.mjs applies to a bundle.
const runtime = (file) => `packages/runtime/src/${file}.ts`
const protocol = runtime('commit/protocol')
const deliveries = runtime('sink/deliveries')
const sql = 'packages/jdbc/src/sink/checkpoint.ts'

export const mutants = {
  'no fencing': [[protocol, 'names.transaction(app.plan, spec.id)', 'app.host.token()']],
  'checkpoint read before the fence': [
    [protocol, 'await abortable(app.checkpoints.sync(), signal)', ''],
    [protocol, 'const writer = await', 'await abortable(app.checkpoints.skim(), signal)\nconst writer = await'],
  ],
  'checkpoint read only to the stable offset': [
    [runtime('commit/checkpoint-log'), "this.readTo('end')", "this.readTo('stable')"],
  ],
  'offsets outside the transaction': [
    [
      protocol,
      'return this.send({ outboxes: filled(outboxes, last), offsets })',
      'return this.send({ outboxes }).then((written) => this.send({ outboxes: [last], offsets }).then(() => written))',
    ],
  ],
  'a commit of unknown outcome sent again': [
    [
      protocol,
      'return await this.writer.commit(commit)',
      `const whole = { ...commit, outboxes: [...commit.outboxes] }
      return await this.writer.commit(whole).catch(async (error) => {
        if (error.code !== 'MR_COMMIT_UNKNOWN') throw error
        this.writer = await this.context.app.host.log.claim(names.transaction(this.context.app.plan, this.context.spec.id))
        return this.writer.commit(whole)
      })`,
    ],
  ],
  'state applied early': [
    [runtime('task/processing-task'), 'apply(written)', ''],
    [
      runtime('task/processing-task'),
      'this.inFlight = this.ownership!.commit(',
      'apply([])\nthis.inFlight = this.ownership!.commit(',
    ],
  ],
  'publishing before the commit': [
    [deliveries, 'await commit([], pending)', 'await publish(writer, pending, signal)\nawait commit([], pending)'],
  ],
  'pending uploads forgotten': [[deliveries, 'await publish(writer, checkpoint.sink.pending, signal)', '']],
  'a plain sink written after its commit': [
    [
      deliveries,
      'for (const batch of batches) await abortable(writer.write',
      'await commit([])\nfor (const batch of batches) await abortable(writer.write',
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
    [sql, 'return write(transaction)', ''],
    [
      sql,
      'this.checkpoint = next\n    return result',
      'this.checkpoint = next\nreturn this.database.transaction(write)',
    ],
  ],
  'dead letters after the rows': [
    [
      deliveries,
      'const sendLetters = () => ownership.commitApart(outputs.takeOutbox())',
      'const sendLetters = async () => {}',
    ],
  ],
  'idle marks unverified': [
    [runtime('input/link-inlet'), 'const idle = reaches(sender.mark.roots, ends)', 'const idle = true'],
  ],
  'the fastest partition drives the clock': [
    [runtime('flow/flow'), 'if (!channel.idle) least =', 'if (false) least ='],
  ],
  'parked records forgotten at a takeover': [
    [runtime('flow/stateful'), 'saved?.parked?.[0] ?? 0', 'saved?.parked?.[1] ?? 0'],
  ],
  'a lookup that does not wait for its table': [[runtime('input/inputs'), '(!guard || guard.lets(time))', 'true']],
  'a flush of this process alone': [
    [
      runtime('control/switchboard'),
      'new Set(ofStage.map((task) => task.id))',
      'new Set(ofStage.map((task) => task.id).filter((id) => id === ofStage[0].id || supervisor.share.tasks.includes(id)))',
    ],
  ],
  'a flush that does not wait for markers': [[runtime('control/flush'), 'if (!hidden) return', 'if (true) return']],
  'a lost request stops the process': [[runtime('group/seat'), 'if (!failure.passing) return', 'if (true) return']],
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
  'no epoch check': (scenario) => scenario.machines > 1 && into('sql')(scenario),
  'rows outside the transaction of their position': into('sql'),
  'dead letters after the rows': stormy(({ outlet }) => outlet.refuses),
  'idle marks unverified': has(timed),
  'the fastest partition drives the clock': has(timed),
  'parked records forgotten at a takeover': (scenario) =>
    scenario.settings.batchSize < 10 && has(({ core }) => core.clock === 'event' && core.each > 1)(scenario),
  'a lookup that does not wait for its table': has(({ core }) => core.kind === 'lookup'),
}
