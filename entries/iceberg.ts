export type { IcebergOptions } from '@millrace/iceberg'
export { iceberg } from '@millrace/iceberg'
