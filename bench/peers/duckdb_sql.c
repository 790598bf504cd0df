// Runs the SQL on stdin in DuckDB's library, on a database in memory. Results are not printed.

#include <stdint.h>
#include <stdio.h>

// The npm package has no header, so this declares the part of duckdb.h that is used.
typedef struct Database* duckdb_database;
typedef struct Connection* duckdb_connection;
typedef enum { DuckDBSuccess, DuckDBError } duckdb_state;
typedef struct {
  uint64_t counts[3];
  void* pointers[3];
} duckdb_result;

duckdb_state duckdb_open(const char* path, duckdb_database* database);
duckdb_state duckdb_connect(duckdb_database database, duckdb_connection* connection);
duckdb_state duckdb_query(duckdb_connection connection, const char* sql, duckdb_result* result);
const char* duckdb_result_error(duckdb_result* result);
void duckdb_destroy_result(duckdb_result* result);
void duckdb_disconnect(duckdb_connection* connection);
void duckdb_close(duckdb_database* database);

static int Fail(const char* message) {
  fprintf(stderr, "duckdb-sql: %s\n", message);
  return 1;
}

int main(void) {
  char* sql = NULL;
  size_t capacity = 0;
  if (getdelim(&sql, &capacity, '\0', stdin) < 0) return Fail("there is no SQL on stdin");

  duckdb_database database;
  duckdb_connection connection;
  if (duckdb_open(NULL, &database) != DuckDBSuccess) return Fail("cannot open a database");
  if (duckdb_connect(database, &connection) != DuckDBSuccess) return Fail("cannot connect");

  duckdb_result result;
  if (duckdb_query(connection, sql, &result) != DuckDBSuccess) {
    return Fail(duckdb_result_error(&result));
  }
  duckdb_destroy_result(&result);
  duckdb_disconnect(&connection);
  duckdb_close(&database);
  return 0;
}
