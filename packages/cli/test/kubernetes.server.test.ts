import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, it } from 'vitest'
import { describeWith } from '../../../test/servers/availability.ts'
import { installOnce, runProcess } from '../../../test/servers/process.ts'
import { project, root } from '../../../test/support/cli.ts'
import { loadApp } from '../src/load-app.ts'
import { createProgram } from '../src/program.ts'

const MANIFEST = readFileSync(join(root, 'deploy/kubernetes/connectors.yaml'), 'utf8')

/** Prints the objects of a manifest, once each has passed Kubernetes's schema, which allows no unknown field. */
const CHECK = `
import json, sys, kubernetes_validate, yaml
objects = list(yaml.safe_load_all(sys.stdin))
for each in objects: kubernetes_validate.validate(each, '1.34', strict=True)
print(json.dumps(objects))`

describeWith(['readers'], 'the Kubernetes manifest', () => {
  let checked

  beforeAll(async () => {
    const venv = await installOnce('kubernetes-validate', async (folder) => {
      await runProcess('python3', ['-m', 'venv', folder])
      await runProcess(join(folder, 'bin/pip'), ['install', '--quiet', 'kubernetes-validate==1.37.0'])
    })
    checked = async (input) => JSON.parse(await runProcess(join(venv, 'bin/python'), ['-c', CHECK], { input }))
  })

  it('fits the schema, and has configs that load and flags that the command takes', async () => {
    const [{ data }, deployment] = await checked(MANIFEST)
    const folder = project(data)
    for (const name of Object.keys(data)) {
      expect((await loadApp(join(folder, name), { offline: true })).connector!.name).toBe(name.split('.')[0])
    }
    const [verb, ...args] = deployment.spec.template.spec.containers[0].args
    const command = createProgram().commands.find((each) => each.name() === verb)!
    expect(command.parseOptions(args)).toEqual({ operands: ['/etc/millrace/connectors'], unknown: [] })
  })

  it('would not pass with a misspelt field', async () => {
    await expect(checked(MANIFEST.replace('readinessProbe', 'readynessProbe'))).rejects.toThrow('readynessProbe')
  })
})
