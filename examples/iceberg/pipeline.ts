import { json, topology } from 'millrace'
import { iceberg } from 'millrace/iceberg'
import { z } from 'zod'

export const warehouse = 'out/iceberg/warehouse'

const Feature = z.object({
  id: z.string(),
  properties: z.object({ time: z.number(), mag: z.number(), place: z.string(), net: z.string() }),
  geometry: z.object({ coordinates: z.tuple([z.number(), z.number(), z.number()]) }),
})

const app = topology('earthquakes-table')

app
  .stream('usgs', { value: json(Feature) })
  .map(({ id, properties: { time, mag, place, net }, geometry }) => {
    const [longitude, latitude, depth] = geometry.coordinates
    return { id, time: new Date(time), magnitude: mag, place, network: net, longitude, latitude, depth }
  })
  // With a REST catalog's URL in place of the folder, the same sink writes to S3.
  .to(iceberg(`file:${warehouse}`, { table: 'usgs.earthquakes', autoCreate: true, partitionBy: ['day(time)'] }))

export default app
