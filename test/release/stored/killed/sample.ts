import type { Doomed } from './doomed.ts'
import type { Site } from './site.ts'

/**
 * An app that was killed at work. Its archives are `samples/<version>-<name>.tar.gz`, so an edit of the app or of its
 * input must be one that each of them can go on with.
 */
export interface Sample {
  readonly name: string
  /** It keeps no state, so there are no local copies to do without. */
  readonly stateless?: boolean
  /** Brings the app to the point where its process is killed. */
  write(doomed: Doomed): Promise<void>
  /** Gives the app the rest of its input, and reads all that it has put out, before the kill and after. */
  goOn(site: Site): Promise<unknown>
  /** What `goOn` must find. */
  readonly right: unknown
}
