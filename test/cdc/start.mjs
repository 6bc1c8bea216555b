// npm run cdc
import { install } from '../../scripts/checkout.mjs'

install()
process.env.AWS_EC2_METADATA_DISABLED = 'true'
const { createJiti } = await import('jiti')
await createJiti(import.meta.url).import('./main.ts')
