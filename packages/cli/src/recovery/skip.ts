import { badOption, formatOrigin, type Origin } from '@millrace/core'
import { skipRecord } from '@millrace/runtime'
import type { Command } from 'commander'
import { addLogFlags, type LogFlags } from '../log-flags.ts'
import { withApp } from './dialogue.ts'

/** As an error prints it, or in a form that no shell expands. */
function originOf(text: string): Origin {
  const [, topic, partition, offset] = /^([\w.-]+)(?::|\[)(\d{1,9})(?::|\]@)(\d{1,15}):?$/.exec(text) ?? []
  if (topic === undefined)
    throw badOption('skip: the record', 'topic:partition:offset, or topic[partition]@offset', text)
  return { topic, partition: Number(partition), offset: Number(offset) }
}

function skip(file: string, record: string, flags: LogFlags & { readonly to?: string }): Promise<void> {
  const origin = originOf(record)
  return withApp(file, flags, async (plan, host) => {
    const deadLetters = await skipRecord(plan, host, origin, flags.to)
    console.error(
      `${formatOrigin(origin)} is in ${deadLetters}. From its next start, ${plan.name} passes over it wherever it fails.`,
    )
  })
}

export function addSkipCommand(program: Command): void {
  const command = program
    .command('skip')
    .description('send one record that stops the app to a dead-letter topic')
    .argument('<file>', 'topology.ts, or connector.json')
    .argument('<record>', 'topic:partition:offset')
    .option('--to <topic>', 'the dead-letter topic (default: <app>-skipped)')
    .action(skip)
  addLogFlags(command)
}
