// LocaRDS (Schäfer, Strohmeier, Leonardi and Lenders, 2021) as a capture: each row is an aircraft
// of its own, heard once, by receivers with GPS clocks.
#include <jansson.h>
#include <stdio.h>

#include "base/file.h"
#include "bench.h"
#include "trial.h"

#define START (1767225600 * SECOND)
#define ROW_INTERVAL (3 * SECOND)
#define REPLY_AFTER (300 * MILLISECOND)
#define MAX_FILE (256 << 20)
enum { MAX_SENSORS = 4096, FIRST_ADDRESS = 0x400000 };

struct sensor {
    struct site site;
    struct identity identity;
    struct chain chain;
    bool described;
};

struct row {
    struct geodetic truth;
    size_t fixes;
};

struct study {
    struct sensor sensors[MAX_SENSORS];
    struct buffer rows, capture;
    struct score score;
    size_t located;
};

// Reads up to `most` numbers between commas, and returns what follows them.
static char *read_numbers(char *line, double *numbers, size_t most)
{
    for (size_t i = 0; i < most && line; i++) {
        char *end;
        numbers[i] = strtod(line, &end);
        line = end != line && *end == ',' ? end + 1 : NULL;
    }
    return line;
}

static bool add_sensor(struct study *study, char *line)
{
    enum { SERIAL, LAT, LON, HEIGHT, FIELDS };
    double numbers[FIELDS] = {0};
    if (!read_numbers(line, numbers, FIELDS) || !(numbers[SERIAL] >= 0) ||
        numbers[SERIAL] >= MAX_SENSORS)
        return false;
    study->sensors[(size_t)numbers[SERIAL]].site =
        (struct site){(int32_t)lround(numbers[LAT] * 1e7), (int32_t)lround(numbers[LON] * 1e7),
                      (int32_t)lround(numbers[HEIGHT])};
    return true;
}

static void put_reception(struct buffer *out, uint32_t head, uint32_t overlay, nanos time)
{
    uint8_t frame[MODES_SHORT];
    store_be(frame, 4, head);
    store_be(frame + 4, PARITY_SIZE, parity_of((struct span){frame, sizeof frame}) ^ overlay);
    uint64_t second = (uint64_t)(time / NANOS_PER_SECOND % (DAY / SECOND));
    uint64_t counter = second << 30 | (uint64_t)(time % NANOS_PER_SECOND);
    observation_encode(
        out, &(struct observation){OBSERVATION_SHORT, 100, counter, {frame, sizeof frame}});
}

// A DF11, then a DF4 with the barometric altitude. Both have the row's differences in time, so
// the second gives the engine nothing to average.
static void put_hearing(struct study *study, size_t serial, uint32_t address, double altitude,
                        nanos time, micros arrival)
{
    struct sensor *sensor = &study->sensors[serial];
    struct buffer observations = {0}, records = {0};
    if (!sensor->described) {
        identity_from_seed(&sensor->identity, (uint8_t[KEY_SIZE]){serial >> 8, serial & 0xff});
        struct receiver_info info = {1, true, sensor->site, RECEIVER_CLOCK_RADARCAPE_GPS};
        receiver_info_encode(&records, &info, &sensor->identity);
        sensor->described = true;
    }
    uint32_t steps = (uint32_t)lround((altitude / FOOT + 1000) / 25);
    uint32_t code = (steps >> 5) << 7 | (steps >> 4 & 1) << 5 | 1 << 4 | (steps & 15);
    put_reception(&observations, 11U << 27 | 5 << 24 | address, 0, time);
    put_reception(&observations, 4U << 27 | code, address, time + REPLY_AFTER * NANOS_PER_MICRO);
    struct batch batch = {0, (uint64_t)(arrival / MILLISECOND), .count = 2,
                          .observations = buffer_span(&observations)};
    batch_encode(&records, RECORD_BATCH, &batch, &sensor->chain, &sensor->identity);
    struct span rest = buffer_span(&records);
    for (struct capture_entry entry = {(uint64_t)arrival}; record_next(&rest, &entry.record);)
        capture_encode(&study->capture, &entry);
    buffer_free(&observations);
    buffer_free(&records);
}

static bool add_row(struct study *study, char *line)
{
    enum { ID, TIME, AIRCRAFT, LAT, LON, BAROMETRIC, GEOMETRIC, HEARINGS, FIELDS };
    double numbers[FIELDS] = {0};
    const char *quoted = read_numbers(line, numbers, FIELDS);
    json_t *hearings = quoted && *quoted ? json_loads(quoted + 1, JSON_DISABLE_EOF_CHECK, NULL) : 0;
    size_t index = study->rows.size / sizeof(struct row), count = json_array_size(hearings);
    micros sent = START + (micros)(index + 1) * ROW_INTERVAL;
    json_int_t serial, time, first = 0;
    bool read = count > 0;
    for (size_t i = 0; i < count && read; i++) {
        read = json_unpack(json_array_get(hearings, i), "[II]", &serial, &time) == 0 &&
               serial >= 0 && serial < MAX_SENSORS;
        first = i || !read ? first : time;
        if (read)
            put_hearing(study, (size_t)serial, FIRST_ADDRESS + (uint32_t)index, numbers[BAROMETRIC],
                        sent * NANOS_PER_MICRO + time - first,
                        sent + REPLY_AFTER + (micros)(i + 1) * SECOND / (micros)count);
    }
    json_decref(hearings);
    if (read)
        buffer_put(&study->rows, &(struct row){{numbers[LAT], numbers[LON], numbers[GEOMETRIC]}},
                   sizeof(struct row));
    return read;
}

static bool read_table(struct study *study, const char *folder, const char *name,
                       bool (*add)(struct study *, char *), struct error *error)
{
    char path[PATH_MAX], *rest;
    snprintf(path, sizeof path, "%s/%s.csv", folder, name);
    struct buffer text = {0};
    bool read = file_read_text(path, MAX_FILE, &text, error);
    if (read && strtok_r((char *)text.data, "\r\n", &rest))
        for (char *line; read && (line = strtok_r(NULL, "\r\n", &rest));)
            read = add(study, line) || error_set(error, "%s has a bad row: %.60s", path, line);
    buffer_free(&text);
    return read;
}

static void on_fixes(void *context, const struct fix *fixes, size_t count, micros now)
{
    (void)now;
    struct study *study = context;
    for (const struct fix *fix = fixes; fix < fixes + count; fix++) {
        struct row *row = (struct row *)(void *)study->rows.data + (fix->address - FIRST_ADDRESS);
        study->located += row->fixes++ == 0;
        score_add_fix(&study->score, fix, row->truth);
    }
}

static bool run_study(struct study *study, const struct request *request, struct error *error)
{
    capture_encode_header(&study->capture);
    if (!read_table(study, request->folder, "sensors", add_sensor, error))
        return false;
    for (const char *set = request->sets ? request->sets : "1357"; *set; set++) {
        char name[] = {'s', 'e', 't', '_', *set, 0};
        if (*set != ',' && !read_table(study, request->folder, name, add_row, error))
            return false;
    }
    struct span entries = buffer_span(&study->capture);
    if (request->write && !file_replace(request->write, entries, error))
        return false;
    span_take(&entries, CAPTURE_HEADER_SIZE);
    struct engine *engine = engine_new(on_fixes, study);
    engine_take_all(engine, entries);
    engine_drain(engine);
    engine_free(engine);
    size_t rows = study->rows.size / sizeof(struct row);
    printf(" rows  fixes  located " ERROR_HEADINGS "\n%5zu %6zu %7.1f%% ", rows,
           values_count(&study->score.errors), 100.0 * (double)study->located / (double)rows);
    print_errors(&study->score);
    putchar('\n');
    return true;
}

bool bench_locards(const struct request *request, struct error *error)
{
    if (!request->folder)
        return error_set(error, "name the folder that holds sensors.csv and set_1.csv");
    struct study *study = memory_zeroed(1, sizeof *study);
    bool ran = run_study(study, request, error);
    buffer_free(&study->rows);
    buffer_free(&study->capture);
    score_free(&study->score);
    free(study);
    return ran;
}
