import type { Command } from 'commander'
import type { WithLog } from '../produce/command.ts'
import { addBackfillCommand } from './backfill.ts'
import { addGrowCommand } from './grow.ts'
import { addRebuildCommand } from './rebuild.ts'
import { addReplayCommand } from './replay.ts'
import { addResetCommand } from './reset.ts'
import { addSkipCommand } from './skip.ts'

/** The commands that repair an app, from the narrowest to the widest, and the one that gives a topic more partitions. */
export function addRecoveryCommands(program: Command, withLog: WithLog): void {
  addSkipCommand(program)
  addReplayCommand(program, withLog)
  addBackfillCommand(program)
  addRebuildCommand(program)
  addResetCommand(program)
  addGrowCommand(program, withLog)
}
