"""Reads files with DuckDB, pyarrow and fastavro. One JSON request a line in, one JSON answer a line out."""

import base64
import datetime
import decimal
import json
import math
import sys
import uuid


def tagged(kind, text):
    return {"$": kind, "value": text}


def exact(value):
    """JSON that loses nothing. Every object is tagged, so a row cannot be mistaken for a tag."""
    if value is None or isinstance(value, (bool, str)):
        return value
    if isinstance(value, int):
        return value if abs(value) < 2**53 else tagged("bigint", str(value))
    if isinstance(value, float):
        return value if math.isfinite(value) else tagged("number", json.dumps(value))
    if isinstance(value, decimal.Decimal):
        return tagged("decimal", format(value, "f"))
    if isinstance(value, datetime.datetime):
        return tagged("instant", value.isoformat())
    if isinstance(value, datetime.date):
        return tagged("date", value.isoformat())
    if isinstance(value, datetime.time):
        return tagged("time", value.isoformat())
    if isinstance(value, (bytes, bytearray)):
        return tagged("bytes", base64.b64encode(value).decode())
    if isinstance(value, dict):
        return tagged("object", [[str(key), exact(item)] for key, item in value.items()])
    if isinstance(value, (list, tuple)):
        return [exact(item) for item in value]
    if isinstance(value, uuid.UUID):
        return str(value)
    raise TypeError(f"no exact form for {type(value)}")


def run_duckdb(sql):
    import duckdb

    with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as connection:
        connection.execute("SET TimeZone = 'UTC'")
        cursor = connection.execute(sql)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row)) for row in cursor.fetchall()]


def read_parquet(path):
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(path).read().to_pylist(maps_as_pydicts="strict")


def parquet_info(path):
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(path)
    return {
        "columns": {f.name: str(f.type) + ("" if f.nullable else " not null") for f in file.schema_arrow},
        "rowGroups": file.metadata.num_row_groups,
        "codec": file.metadata.row_group(0).column(0).compression,
    }


def read_avro(path):
    import fastavro

    with open(path, "rb") as file:
        return list(fastavro.reader(file))


def avro_info(path):
    import fastavro

    with open(path, "rb") as file:
        reader = fastavro.reader(file)
        return {"schema": json.loads(reader.metadata["avro.schema"]), "codec": reader.codec}


def decode_avro(schema, payload):
    import io

    import fastavro

    return fastavro.schemaless_reader(io.BytesIO(base64.b64decode(payload)), schema)


def serve(*functions):
    calls = {call.__name__: call for call in functions}
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            answer = {"result": exact(calls[name](*arguments))}
        except Exception as error:
            answer = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    serve(run_duckdb, read_parquet, parquet_info, read_avro, avro_info, decode_avro)
