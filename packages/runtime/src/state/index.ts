export { lmdbStorage } from './lmdb-storage.ts'
export { memoryStorage } from './memory-storage.ts'
