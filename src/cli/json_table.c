#include "cli/json_table.h"

#include <math.h>

#include "base/memory.h"
#include "base/text.h"

enum { MAX_COLUMNS = 32, COLUMN_GAP = 2 };

static void put_number(struct buffer *out, double value)
{
    buffer_printf(out, "%.15g", value);
}

static void put_rate(struct buffer *out, double value)
{
    buffer_printf(out, value >= 100 || value == 0 ? "%.0f" : "%.1f", value);
}

static void put_seconds(struct buffer *out, double value)
{
    if (value < 60)
        buffer_printf(out, value < 10 ? "%.1fs" : "%.0fs", value);
    else if (value < 3600)
        buffer_printf(out, "%.0fm%02.0fs", floor(value / 60), floor(fmod(value, 60)));
    else if (value < 86400)
        buffer_printf(out, "%.0fh%02.0fm", floor(value / 3600), floor(fmod(value, 3600) / 60));
    else
        buffer_printf(out, "%.0fd%02.0fh", floor(value / 86400), floor(fmod(value, 86400) / 3600));
}

static void put_milliseconds(struct buffer *out, double value)
{
    buffer_printf(out, value > 0 && value < 10 ? "%.1fms" : "%.0fms", value);
}

static void put_bytes(struct buffer *out, double value)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    size_t step = 0;
    for (; value >= 1000 && step + 1 < COUNT(prefixes); step++)
        value /= 1000;
    buffer_printf(out, "%.*f%sB", step > 0, value, prefixes[step]);
}

static void put_byte_rate(struct buffer *out, double value)
{
    put_bytes(out, value);
    buffer_printf(out, "/s");
}

static const struct unit {
    const char *suffix, *shown; // in the name, and what takes its place
    void (*put)(struct buffer *out, double value);
} UNITS[] = {
    {"_bytes_per_s", "", put_byte_rate},
    {"_per_s", "/s", put_rate},
    {"_s", "", put_seconds},
    {"_ms", "", put_milliseconds},
    {"_bytes", "", put_bytes},
    {"_m", " (m)", put_number},
    {"", "", put_number},
};

static const struct unit *unit_of(const char *name)
{
    const struct unit *unit = UNITS;
    while (strlen(name) < strlen(unit->suffix) ||
           strcmp(name + strlen(name) - strlen(unit->suffix), unit->suffix) != 0)
        unit++;
    return unit;
}

static void put_name(struct buffer *out, const char *name)
{
    size_t start = out->size, length = strlen(name) - strlen(unit_of(name)->suffix);
    text_put_printable(out, (struct span){(const uint8_t *)name, length});
    for (size_t i = start; i < out->size; i++)
        out->data[i] = out->data[i] == '_' ? ' ' : out->data[i];
    buffer_printf(out, "%s", unit_of(name)->shown);
}

static void put_scalar(struct buffer *out, const char *name, json_t *value)
{
    if (json_is_number(value))
        unit_of(name)->put(out, json_number_value(value));
    else if (json_is_string(value) && json_string_length(value))
        text_put_printable(out, span_of_text(json_string_value(value)));
    else
        buffer_printf(out, json_is_true(value) ? "yes" : json_is_false(value) ? "no" : "-");
}

static void put_value(struct buffer *out, const char *name, json_t *value)
{
    size_t start = out->size, index;
    const char *key;
    json_t *item;
    json_array_foreach (value, index, item) {
        buffer_printf(out, "%s", index ? ", " : "");
        put_scalar(out, name, item);
    }
    json_object_foreach (value, key, item) {
        buffer_printf(out, "%s", out->size > start ? ", " : "");
        put_name(out, key);
        buffer_printf(out, " ");
        put_scalar(out, *unit_of(key)->suffix ? key : name, item);
    }
    if (out->size == start)
        put_scalar(out, name, value);
}

// Cells, each with a zero after it, a row at a time.
struct grid {
    struct buffer cells;
    size_t columns, count, cell_start, widths[MAX_COLUMNS];
};

static void end_cell(struct grid *grid)
{
    buffer_put(&grid->cells, "", 1);
    size_t width = text_count_characters(span_of_text((char *)grid->cells.data + grid->cell_start));
    size_t *widest = &grid->widths[grid->count++ % grid->columns];
    *widest = width > *widest ? width : *widest;
    grid->cell_start = grid->cells.size;
}

static void print_grid(struct grid *grid, FILE *out)
{
    const char *cell = (char *)grid->cells.data;
    for (size_t i = 0; i < grid->count; i++, cell += strlen(cell) + 1) {
        size_t column = i % grid->columns;
        size_t padding = grid->widths[column] - text_count_characters(span_of_text(cell));
        if (column + 1 == grid->columns)
            fprintf(out, "%s\n", cell);
        else
            fprintf(out, "%s%*s", cell, (int)padding + COLUMN_GAP, "");
    }
    buffer_free(&grid->cells);
}

// The first row names the columns.
static void print_rows(json_t *rows, FILE *out)
{
    size_t columns = 0;
    const char *names[MAX_COLUMNS] = {0}, *name;
    json_t *value, *row;
    size_t index;
    json_object_foreach (json_array_get(rows, 0), name, value) {
        if (columns < MAX_COLUMNS)
            names[columns++] = name;
    }
    struct grid grid = {.columns = columns};
    for (size_t i = 0; i < columns; i++) {
        put_name(&grid.cells, names[i]);
        end_cell(&grid);
    }
    json_array_foreach (rows, index, row) {
        for (size_t i = 0; i < columns; i++) {
            put_value(&grid.cells, names[i], json_object_get(row, names[i]));
            end_cell(&grid);
        }
    }
    print_grid(&grid, out);
}

static bool is_table(json_t *value)
{
    return json_is_object(json_array_get(value, 0));
}

void json_table_print(json_t *object, FILE *out)
{
    struct grid lines = {.columns = 2};
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        if (is_table(value))
            continue;
        put_name(&lines.cells, name);
        end_cell(&lines);
        put_value(&lines.cells, name, value);
        end_cell(&lines);
    }
    bool printed = lines.count > 0;
    print_grid(&lines, out);
    json_object_foreach (object, name, value) {
        if (!is_table(value))
            continue;
        fputs(printed ? "\n" : "", out);
        print_rows(value, out);
        printed = true;
    }
}
