import { formatOrigin } from '@millrace/core'
import { planReset, type Reset, type ResetOptions } from '@millrace/runtime'
import type { Command } from 'commander'
import { wholeNumber } from '../log-flags.ts'
import { type AskingFlags, addAskingFlags, agreed, listed, timeOf, withApp } from './dialogue.ts'

interface ResetFlags extends AskingFlags, Pick<ResetOptions, 'sink' | 'topic' | 'partition' | 'dropUnread'> {
  readonly to: string
}

function destination(to: string): ResetOptions['to'] {
  if (to === 'earliest' || to === 'latest') return to
  return /^\d{1,15}$/.test(to) ? { offset: Number(to) } : { time: timeOf('--to', to, 'earliest, latest, an offset, ') }
}

const summary = (app: string, { forgets, positions, skips }: Reset) => [
  ...(forgets.length > 0 ? listed(`A reset of ${app} forgets:`, forgets) : [`${app} has nothing to forget.`]),
  ...listed('It then reads from:', positions.map(formatOrigin)),
  ...listed(
    `These have not been committed, so they are still read. Those that fail go to ${skips[0]?.deadLetters}:`,
    skips.map((skip) => `${formatOrigin({ ...skip, offset: skip.from })} to ${skip.to - 1}`),
  ),
  'Output stays where it is, so what is read again is written again.',
]

function reset(file: string, flags: ResetFlags): Promise<void> {
  const { sink, topic, partition, dropUnread } = flags
  const to = destination(flags.to)
  return withApp(file, flags, async (plan, host) => {
    const planned = await planReset(plan, host, { to, sink, topic, partition, dropUnread })
    if (!(await agreed(summary(plan.name, planned), flags, 'Reset?', 'nothing was reset'))) return
    await planned.apply()
    console.error(`Reset ${plan.name}.`)
  })
}

export function addResetCommand(program: Command): void {
  const command = program
    .command('reset')
    .description('forget the state and positions of a stopped app; it never deletes output')
    .argument('<file>', 'topology.ts, or connector.json')
    .option('--to <where>', 'earliest, latest, an offset, an ISO 8601 time, or a duration ago such as 2h', 'earliest')
    .option('--sink <name>', 'move only this sink, and keep the state')
    .option('--topic <name>', 'move only in this topic, and keep the state')
    .option('--partition <number>', 'with --sink or --topic: move only this partition', wholeNumber(0, 2 ** 31 - 1))
    .option('--drop-unread', 'with an offset ahead: pass over the records before it unread')
    .action(reset)
  addAskingFlags(command)
}
