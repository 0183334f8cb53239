// Text from people and from peers.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

// Without a byte-order mark, and without the white space and paired quotes around it.
struct span text_trim(struct span text);

// A whole decimal number within [least, most]. `_` may group digits.
bool text_to_number(const char *text, uint64_t least, uint64_t most, uint64_t *number,
                    struct error *error);

// Appends `text` as valid UTF-8 that cannot steer a terminal or start a line: other bytes become
// \xNN. A zero follows it, outside the buffer's size.
void text_put_printable(struct buffer *out, struct span text);

size_t text_count_characters(struct span utf8);
