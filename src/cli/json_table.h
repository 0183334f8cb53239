// A JSON object for people: its values as `name  value` lines, its arrays of objects as tables.
// A name's suffix gives the unit, such as `_ms` or `_bytes`.
#pragma once

#include <jansson.h>
#include <stdio.h>

void json_table_print(json_t *object, FILE *out);
