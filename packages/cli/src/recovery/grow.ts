import { checkTopic, type Log, MillraceError, suggest } from '@millrace/core'
import type { Command } from 'commander'
import { wholeNumber } from '../log-flags.ts'
import type { WithLog } from '../produce/command.ts'
import { plural } from '../text.ts'
import { type AskingFlags, addAskingFlags, agreed } from './dialogue.ts'

async function grow(log: Log, topic: string, partitions: number, flags: AskingFlags): Promise<void> {
  const before = (await log.describeTopics([topic])).get(topic)?.partitions
  if (before === undefined) {
    const help = suggest(topic, await log.listTopics()) || ' Check the name, and --brokers or --data-dir.'
    throw new MillraceError('MR_TOPIC_MISSING', `There is no topic "${topic}" in ${log.description}.${help}`)
  }
  const has = `"${topic}" has ${plural(before, 'partition')}`
  if (partitions === before) return console.error(`${has} already.`)
  if (partitions < before)
    throw new MillraceError(
      'MR_OPTION',
      `${has}, and none can be taken away. Give the number that it is to have in all.`,
    )
  const lines = [`${has}, and will have ${partitions}. Keys will move to other partitions, and this cannot be undone.`]
  if (!(await agreed(lines, flags, 'Add partitions?', 'no partition was added'))) return
  await log.growTopic(topic, partitions)
  console.error(`"${topic}" now has ${partitions} partitions.`)
}

export function addGrowCommand(program: Command, withLog: WithLog): void {
  const command = program
    .command('grow')
    .description('give a topic more partitions; the apps that read it may be running')
    .argument('<topic>')
    .argument('<partitions>', 'how many it is to have in all', wholeNumber(1))
    .action(async (topic: string, partitions: number, flags: AskingFlags) => {
      checkTopic('grow: the topic', topic)
      await withLog((log) => grow(log, topic, partitions, flags), command)
    })
  addAskingFlags(command)
}
