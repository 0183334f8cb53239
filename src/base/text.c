#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>

static const uint8_t BYTE_ORDER_MARK[] = {0xef, 0xbb, 0xbf};
static const uint8_t NO_BREAK_SPACE[] = {0xc2, 0xa0};

static bool strip_front(struct span *text, const uint8_t *mark, size_t size)
{
    bool found = text->size >= size && memcmp(text->data, mark, size) == 0;
    span_take(text, found ? size : 0);
    return found;
}

static bool strip_back(struct span *text, const uint8_t *mark, size_t size)
{
    bool found = text->size >= size && memcmp(text->data + text->size - size, mark, size) == 0;
    text->size -= found ? size : 0;
    return found;
}

static bool strip_once(struct span *text)
{
    if (text->size == 0)
        return false;
    uint8_t first = text->data[0], last = text->data[text->size - 1];
    if (text->size >= 2 && first == last && (first == '"' || first == '\''))
        return strip_front(text, &first, 1) && strip_back(text, &last, 1);
    return (isspace(first) && strip_front(text, &first, 1)) ||
           (isspace(last) && strip_back(text, &last, 1)) ||
           strip_front(text, BYTE_ORDER_MARK, sizeof BYTE_ORDER_MARK) ||
           strip_front(text, NO_BREAK_SPACE, sizeof NO_BREAK_SPACE) ||
           strip_back(text, NO_BREAK_SPACE, sizeof NO_BREAK_SPACE);
}

struct span text_trim(struct span text)
{
    while (strip_once(&text))
        continue;
    return text;
}

bool text_to_number(const char *text, uint64_t least, uint64_t most, uint64_t *number,
                    struct error *error)
{
    uint64_t value = 0;
    bool good = isdigit((uint8_t)text[0]);
    for (const char *at = text; good && *at; at++) {
        if (*at != '_')
            good = isdigit((uint8_t)*at) && !__builtin_mul_overflow(value, 10, &value) &&
                   !__builtin_add_overflow(value, *at - '0', &value);
    }
    if (!good || value < least || value > most)
        return error_set(error, "'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text,
                         least, most);
    *number = value;
    return true;
}

// Controls, surrogates, line separators and the marks that turn the direction of text.
static bool steers(uint32_t point)
{
    return point < 0x20 || (point >= 0x7f && point < 0xa0) || point == 0x61c || point == 0x200e ||
           point == 0x200f || (point >= 0x2028 && point <= 0x202e) ||
           (point >= 0x2066 && point <= 0x2069) || (point >= 0xd800 && point <= 0xdfff);
}

// The length of the printable character at the front, or 0.
static size_t printable_length(struct span text)
{
    static const uint32_t least_point[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t first = text.data[0];
    if (first < 0x80)
        return !steers(first);
    size_t length = (size_t)__builtin_clz(~((uint32_t)first << 24));
    if (length < 2 || length > 4 || length > text.size)
        return 0;
    uint32_t point = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text.data[i] & 0x3f);
    }
    return point < least_point[length] || point > 0x10ffff || steers(point) ? 0 : length;
}

void text_put_printable(struct buffer *out, struct span text)
{
    while (text.size) {
        size_t length = printable_length(text);
        if (length)
            buffer_put(out, text.data, length);
        else
            buffer_printf(out, "\\x%02x", text.data[0]);
        span_take(&text, length ? length : 1);
    }
    *buffer_reserve(out, 1) = 0;
}

size_t text_count_characters(struct span utf8)
{
    size_t count = 0;
    for (size_t i = 0; i < utf8.size; i++)
        count += (utf8.data[i] & 0xc0) != 0x80;
    return count;
}
