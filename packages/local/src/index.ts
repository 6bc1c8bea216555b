export { type LocalLogOptions, openLocalLog } from './local-log.ts'
export { signIn } from './network-volume.ts'
