#include "sqlite3.h"
#include <stdio.h>

static int print_row(void *unused, int count, char **values, char **names) {
  for (int column = 0; column < count; column++)
    printf("%s%c", values[column] ? values[column] : "null", column + 1 < count ? '|' : '\n');
  return 0;
}

int main(int count, char **arguments) {
  static char script[1 << 16];
  char *error = "cannot read the script";
  sqlite3 *database;
  FILE *file = count == 2 ? fopen(arguments[1], "r") : NULL;
  if (file && fread(script, 1, sizeof script - 1, file) && !sqlite3_open(":memory:", &database) &&
      !sqlite3_exec(database, script, print_row, NULL, &error))
    return 0;
  fprintf(stderr, "%s\n", error);
  return 1;
}
