// Runs the SQL on stdin in ClickHouse's library, chDB. Results are not printed.
// The arguments are those of clickhouse-local.

#include <stdio.h>

// The npm package has no header, so this declares the part of chdb.h that is used.
typedef struct Connection* chdb_connection;
typedef struct Result chdb_result;

chdb_connection* chdb_connect(int argc, char** argv);
chdb_result* chdb_query(chdb_connection connection, const char* sql, const char* format);
const char* chdb_result_error(chdb_result* result);
void chdb_destroy_query_result(chdb_result* result);
void chdb_close_conn(chdb_connection* connection);

static int Fail(const char* message) {
  fprintf(stderr, "clickhouse-sql: %s\n", message);
  return 1;
}

int main(int argc, char** argv) {
  char* sql = NULL;
  size_t capacity = 0;
  if (getdelim(&sql, &capacity, '\0', stdin) < 0) return Fail("there is no SQL on stdin");

  chdb_connection* connection = chdb_connect(argc, argv);
  if (connection == NULL) return Fail("cannot connect");

  chdb_result* result = chdb_query(*connection, sql, "Null");
  const char* error = chdb_result_error(result);
  const int status = error == NULL ? 0 : Fail(error);
  chdb_destroy_query_result(result);
  chdb_close_conn(connection);
  return status;
}
