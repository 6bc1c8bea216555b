import { planBackfill } from '@millrace/runtime'
import type { Command } from 'commander'
import { plural } from '../text.ts'
import { type AskingFlags, addAskingFlags, agreed, follow, sourcesOf, timeOf, withApp } from './dialogue.ts'

interface BackfillFlags extends AskingFlags {
  readonly from?: string
  readonly until?: string
  readonly partial?: boolean
}

function backfill(file: string, sink: string, flags: BackfillFlags): Promise<void> {
  const [from, until] = (['from', 'until'] as const).map((flag) =>
    flags[flag] === undefined ? undefined : timeOf(`--${flag}`, flags[flag]),
  )
  return withApp(file, flags, async (plan, host) => {
    const planned = await planBackfill(plan, host, sink, { from, until })
    const { missing, progress } = planned
    const lines = [
      missing === undefined
        ? `A backfill gives "${sink}" its records again, whether it still has them or not.`
        : `A backfill writes the ${plural(missing, 'record')} that no object of "${sink}" holds.`,
      ...sourcesOf(planned),
      'No other sink and no state is affected.',
    ]
    if (!(await agreed(lines, flags, 'Backfill?', 'nothing was written'))) return
    await planned.apply({ despiteLoss: flags.partial })
    if (progress) await follow('backfill', progress)
    else console.error(missing === undefined ? 'The next run does the backfill.' : 'The backfill is done.')
  })
}

export function addBackfillCommand(program: Command): void {
  const command = program
    .command('backfill')
    .description('give one sink its history again, or write again the objects that were deleted')
    .argument('<file>', 'topology.ts, or connector.json')
    .argument('<sink>', 'its name, as millrace describe shows it')
    .option('--from <time>', 'an ISO 8601 time, or a duration ago such as 2h (default: the start)')
    .option('--until <time>', 'for a sink that writes objects: where the range ends, exclusively')
    .option('--partial', 'go on though retention has deleted a part of the history')
    .action(backfill)
  addAskingFlags(command)
}
