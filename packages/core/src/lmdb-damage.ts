// How the embedded log and the state stores both tell a damaged LMDB file.

/** It stands near the start of every such file. */
export const LMDB_MAGIC = Buffer.from(Uint32Array.of(0xbeefc0de).buffer)

/** LMDB's codes for a missing page, a page of the wrong type, a fatal error, another version and a foreign file. */
const DAMAGE = new Set<unknown>([-30797, -30796, -30795, -30794, -30793])

/** Whether a read failed for what is in the file. A header that is not JSON counts. */
export const isLmdbDamage = (error: unknown): boolean =>
  error instanceof SyntaxError || DAMAGE.has((error as { code?: unknown }).code)
