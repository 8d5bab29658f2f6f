"""DuckDB views over a workspace's tables, closed to everything else."""

import duckdb
import polars as pl

from foreshock import tables
from foreshock.errors import InputError
from foreshock.estate.workspace import Workspace

MAX_QUERY_CHARACTERS = 100_000

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
}


def run_query(workspace: Workspace, query: str) -> pl.DataFrame:
    if len(query) > MAX_QUERY_CHARACTERS:
        raise InputError(f"A query can have at most {MAX_QUERY_CHARACTERS:,} characters.")
    with duckdb.connect(config=_SETTINGS) as connection:
        try:
            names = _create_views(connection, workspace)
            statements = connection.extract_statements(query)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise InputError("Give one query that only reads, such as SELECT or DESCRIBE.")
            return _to_frame(connection.sql(query))
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's word for Ctrl-C
                raise KeyboardInterrupt from None
            raise
        except duckdb.PermissionException as error:
            raise InputError("A query can read only the workspace's tables.") from error
        except duckdb.CatalogException as error:
            first = str(error).partition("\n")[0]
            raise InputError(f"{first} The tables are {', '.join(names)}.") from error
        except (duckdb.Error, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(str(error)) from error


def _to_frame(result: duckdb.DuckDBPyRelation) -> pl.DataFrame:
    # Polars has no type for a calendar interval, so it comes as text.
    if "INTERVAL" not in map(str, result.types):
        return result.pl()
    columns = (
        duckdb.SQLExpression(f"#{number}::{'VARCHAR' if kind == 'INTERVAL' else kind}").alias(name)
        for number, (name, kind) in enumerate(
            zip(result.columns, map(str, result.types), strict=True), 1
        )
    )
    return result.select(*columns).pl()


def _create_views(connection: duckdb.DuckDBPyConnection, workspace: Workspace) -> list[str]:
    files = {name: [str(f) for f in workspace.files(name)] for name in workspace.table_names()}
    # Shut before any file is opened, since the manifest may be someone else's.
    connection.execute("SET allowed_paths = ?", [[f for parts in files.values() for f in parts]])
    connection.execute("SET enable_external_access = false")
    connection.execute("SET lock_configuration = true")
    schemas = {
        name.lower(): schema
        for name, schema in vars(tables).items()
        if isinstance(schema, pl.Schema) and name.lower() not in files
    }
    for name, schema in schemas.items():
        connection.register(name, pl.DataFrame(schema=schema).to_arrow())
    for name, parts in files.items():
        connection.read_parquet(parts, union_by_name=True, hive_partitioning=False).create_view(
            name
        )
    return sorted([*files, *schemas])
