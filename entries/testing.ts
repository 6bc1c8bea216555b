export {
  type CapturedBatch,
  checkReplay,
  type DriverOptions,
  type InputRecord,
  type OutputRecord,
  type ReplayOptions,
  type TestDriver,
  testDriver,
} from '@millrace/testing'
