export { readProperties } from './config/properties.ts'
export { type ConnectorConfig, readConnectorConfig } from './config/read.ts'
export type { ConnectOffset } from './connector.ts'
export {
  type ConnectorOptions,
  type LoadedConnector,
  loadConnector,
  type OpenedConnector,
  openConnector,
} from './load.ts'
