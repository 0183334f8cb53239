// Signed forms as JSON, one object a line. docs/subscribing.md lists the fields.
#pragma once

#include "wire/positions.h"

// Positions become one line for each fix. A form that cannot be read is given as hexadecimal.
void json_put_form(struct buffer *out, const struct form *form, uint64_t arrival_us);
void json_put_fix(struct buffer *out, const struct fix *fix);
// Any bytes, made printable, as a quoted string.
void json_put_text(struct buffer *out, struct span text);
