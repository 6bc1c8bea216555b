// npm run sample: writes the samples that this version lacks, with the source as it is now.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { createJiti } from 'jiti'
import { root } from '../../../scripts/checkout.mjs'

delete process.env.MILLRACE_BROKERS
process.env.AWS_EC2_METADATA_DISABLED = 'true'
const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
const { bundledScript } = await createJiti(import.meta.url).import('../../support/script.ts')
const { generate } = await import(pathToFileURL(await bundledScript(new URL('generate.ts', import.meta.url))))
const script = await bundledScript(new URL('killed/main.ts', import.meta.url))
await generate(join(import.meta.dirname, 'samples'), version, script)
