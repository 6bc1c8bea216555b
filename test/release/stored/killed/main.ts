// Writes the sample that the argument names into the working folder, and is then killed.
import { Doomed } from './doomed.ts'
import { KILLED } from './index.ts'

// The path is relative, so that none of this machine is stored.
const doomed = await Doomed.open('.')
await KILLED.find(({ name }) => name === process.argv[2])!.write(doomed)
doomed.kill()
