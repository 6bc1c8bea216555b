import { openLog } from '@millrace/host'
import { Command } from 'commander'
import { version } from '../../../package.json' with { type: 'json' }
import { addControlCommands } from './commands/control.ts'
import { addDescribeCommand } from './commands/describe.ts'
import { addRunCommand } from './commands/run.ts'
import { addLogFlags, logOptionsOf } from './log-flags.ts'
import { addTopicCommands, type WithLog } from './produce/command.ts'
import { addRecoveryCommands } from './recovery/commands.ts'

const withLog: WithLog = async (use, command) => {
  const log = await openLog({
    logLevel: process.env.MILLRACE_LOG_LEVEL ? undefined : 'warn',
    ...(await logOptionsOf(command.opts())),
  })
  try {
    await use(log)
  } finally {
    await log.close()
  }
}

export function createProgram(): Command {
  const program = new Command('millrace')
    .description('Stream processing and exactly-once delivery from Kafka to S3, SQL and Kafka.')
    .version(version)
    .showHelpAfterError('Add --help for the usage.')
  addRunCommand(program)
  addTopicCommands(program, withLog).forEach(addLogFlags)
  addDescribeCommand(program)
  addControlCommands(program)
  addRecoveryCommands(program, withLog)
  return program
}
