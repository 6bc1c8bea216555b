import { rejects } from 'node:assert/strict'
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { runProcess, temporaryFolder } from '../../servers/process.ts'
import { archive, KEPT, shop } from './apps.ts'
import { BEGUN, FINISHED, REFERENCE } from './input.ts'
import { PENDING_OBJECT, SampleFolder } from './sample-folder.ts'

/** Runs both apps, makes each fail with work half done, and packs what they leave into `file`. */
export async function generate(file: string): Promise<void> {
  const folder = new SampleFolder(temporaryFolder('sample'))
  // So that no path of this machine is stored.
  process.chdir(folder.path)
  const inputs = ['orders', ...Object.keys(REFERENCE)].map((name) => ({ name, partitions: 1, config: KEPT }))
  await folder.withLog((log) => log.createTopics(inputs))
  for (const [name, rows] of Object.entries(REFERENCE)) {
    await folder.append(
      name,
      rows.map((row) => ({ ...row, value: JSON.stringify(row.value) })),
    )
  }
  folder.sql('CREATE TABLE refunds (id INTEGER PRIMARY KEY)')
  await folder.send(FINISHED)
  await folder.run(shop().app)
  await folder.run(archive('.'))

  await folder.send(BEGUN)
  await rejects(folder.run(shop(BEGUN[0]!.value.id).app), /The sample stops here/)
  const obstacle = join(folder.path, PENDING_OBJECT)
  writeFileSync(obstacle, 'in the way')
  await rejects(folder.run(archive('.')), { code: 'MR_S3_KEY_TAKEN' })
  rmSync(obstacle)

  const flags = ['--owner=0', '--group=0', '--numeric-owner', '--exclude=*.sock', '--exclude=*-lock']
  await runProcess('tar', ['-czf', file, ...flags, '.'], { cwd: folder.path })
}
