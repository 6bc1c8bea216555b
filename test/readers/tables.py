"""Reads Iceberg tables with DuckDB and pyiceberg. A table is a folder, or a catalog's properties and a name."""

import functools
import importlib.util
import pathlib

from read import serve


@functools.cache
def connection():
    import duckdb

    opened = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
    # DuckDB checks that its makers have signed each extension.
    for name in ("httpfs", "avro", "iceberg"):
        folder = pathlib.Path(importlib.util.find_spec(f"duckdb_extension_{name}").origin).parent
        opened.load_extension(str(next(folder.rglob("*.duckdb_extension"))))
    opened.execute("SET TimeZone = 'UTC'")
    return opened


def by_duckdb(sql):
    cursor = connection().execute(sql)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row)) for row in cursor.fetchall()]


def open_table(table):
    if isinstance(table, str):
        from pyiceberg.table import StaticTable

        return StaticTable.from_metadata(table)
    from pyiceberg.catalog.rest import RestCatalog

    return RestCatalog("test", **table["catalog"]).load_table(table["name"])


def by_pyiceberg(table, where, snapshot):
    if isinstance(where, dict):
        from pyiceberg.expressions import EqualTo, GreaterThan, LessThanOrEqual

        compare = {"=": EqualTo, "<=": LessThanOrEqual, ">": GreaterThan}[where["operator"]]
        where = compare(where["column"], bytes.fromhex(where["hex"]))
    scan = open_table(table).scan(row_filter=where, snapshot_id=snapshot and int(snapshot))
    return scan.to_arrow().to_pylist(maps_as_pydicts="strict")


def planned_files(table, where):
    return [task.file.file_path for task in open_table(table).scan(row_filter=where).plan_files()]


def append_rows(table, rows):
    import pyarrow

    opened = open_table(table)
    opened.append(pyarrow.Table.from_pylist(rows, schema=opened.schema().as_arrow()))


def rewrite(table):
    """Compacts a table as an overwrite with its own rows, and expires every snapshot before that."""
    opened = open_table(table)
    opened.overwrite(opened.scan().to_arrow())
    old = [each.snapshot_id for each in opened.snapshots() if each != opened.current_snapshot()]
    for snapshot in old:
        opened.maintenance.expire_snapshots().by_id(snapshot).commit()


serve(by_duckdb, by_pyiceberg, planned_files, append_rows, rewrite)
