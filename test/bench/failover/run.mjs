// npm run bench:failover [-- --keys 2000000 --peers millrace,streams]
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { build, install, root } from '../../../scripts/checkout.mjs'

install()
build()

const { createJiti } = await import('jiti')
const packages = readdirSync(join(root, 'packages'))
const alias = Object.fromEntries(packages.map((name) => [`@millrace/${name}`, join(root, 'packages', name, 'src')]))
await createJiti(import.meta.url, { alias }).import('./main.ts')
