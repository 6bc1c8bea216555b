import { planRebuild } from '@millrace/runtime'
import type { Command } from 'commander'
import { type AskingFlags, addAskingFlags, agreed, follow, listed, sourcesOf, withApp } from './dialogue.ts'

const rebuild = (file: string, names: string[], flags: AskingFlags & { readonly partial?: boolean }) =>
  withApp(file, flags, async (plan, host) => {
    const planned = await planRebuild(plan, host, ...names)
    const lines = [
      ...listed(`A rebuild forgets this state of ${plan.name}, and computes it anew:`, planned.operators),
      ...sourcesOf(planned),
      ...listed('These sinks get all of its results again:', planned.sinks),
      'Nothing else is written again.',
    ]
    if (!(await agreed(lines, flags, 'Rebuild?', 'nothing was rebuilt'))) return
    await planned.apply({ despiteLoss: flags.partial })
    await follow('rebuild', planned.progress)
  })

export function addRebuildCommand(program: Command): void {
  const command = program
    .command('rebuild')
    .description('compute one piece of state anew from its input topics; the app may be running')
    .argument('<file>', 'topology.ts')
    .argument('<name...>', 'the name of an operator, or table-<topic> for a table')
    .option('--partial', 'go on though retention has deleted a part of the history')
    .action(rebuild)
  addAskingFlags(command)
}
