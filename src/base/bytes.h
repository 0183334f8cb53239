// Views of bytes, and big-endian reading and writing.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct span {
    const uint8_t *data;
    size_t size;
};

static inline struct span span_of_text(const char *text)
{
    return (struct span){(const uint8_t *)text, strlen(text)};
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

// Splits off the first `size` bytes, or all if there are fewer.
static inline struct span span_take(struct span *from, size_t size)
{
    struct span taken = {from->data, size < from->size ? size : from->size};
    if (taken.size) {
        from->data += taken.size;
        from->size -= taken.size;
    }
    return taken;
}

static inline uint64_t load_be(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

static inline void store_be(uint8_t *bytes, size_t size, uint64_t value)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * (size - 1 - i));
}

// Reading past the end sets `truncated` and gives zero or NULL, so a decoder checks once.
struct reader {
    struct span rest;
    bool truncated;
};

static inline const uint8_t *reader_bytes(struct reader *reader, size_t size)
{
    reader->truncated |= size > reader->rest.size;
    return reader->truncated ? NULL : span_take(&reader->rest, size).data;
}

static inline uint64_t reader_be(struct reader *reader, size_t size)
{
    const uint8_t *bytes = reader_bytes(reader, size);
    return bytes ? load_be(bytes, size) : 0;
}

// Growable bytes. All zeros is an empty buffer.
struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
};

// Makes room for `more` bytes and returns where they would go.
uint8_t *buffer_reserve(struct buffer *buffer, size_t more);
// Appends `more` bytes for the caller to fill.
uint8_t *buffer_extend(struct buffer *buffer, size_t more);
void buffer_put(struct buffer *buffer, const void *data, size_t size);
void buffer_put_be(struct buffer *buffer, size_t size, uint64_t value);
// Appends text. A zero follows it, outside `size`.
void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void buffer_drop_front(struct buffer *buffer, size_t size);
// Leaves it empty and usable.
void buffer_free(struct buffer *buffer);

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){buffer->data, buffer->size};
}
