export { iceberg } from './iceberg.ts'
export type * from './options.ts'
