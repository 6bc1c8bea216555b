import { type Outline, outline } from '@millrace/core'
import { printable } from '@millrace/host'
import { type Command, Option } from 'commander'
import { loadApp } from '../load-app.ts'
import { outlineMermaid, outlineText } from '../outline-text.ts'

const FORMATS = {
  text: outlineText,
  mermaid: outlineMermaid,
  json: (described: Outline) => JSON.stringify(described, null, 2),
}

export function addDescribeCommand(program: Command): void {
  program
    .command('describe')
    .description('show the steps, internal topics and stages of a topology, without running it')
    .argument('<file>', 'topology.ts, or connector.json')
    .addOption(new Option('--format <format>', 'how to show it').choices(Object.keys(FORMATS)).default('text'))
    .action(async (file: string, { format }: { format: keyof typeof FORMATS }) => {
      const { plan, warnings } = await loadApp(file, { offline: true })
      const described = outline(plan)
      console.log(printable(FORMATS[format](described)))
      for (const warning of [...warnings, ...described.warnings]) console.error(printable(`Warning: ${warning}`))
    })
}
