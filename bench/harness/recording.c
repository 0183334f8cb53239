#include "recording.h"

#include <sys/stat.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/table.h"
#include "beast_file.h"
#include "client/capture_reader.h"
#include "progress.h"
#include "settings.h"

#define UNNUMBERED SIZE_MAX
// A longer silence is a clock that was set, or a recorder that was stopped.
#define LONGEST_PAUSE (10 * SECOND)

struct receiver {
    struct table_entry entry;
    struct key key;
    size_t number;
    bool located;
    struct site site;
};

struct recording {
    const char *path;
    bool is_capture, capture_open;
    struct beast_file beast;
    struct capture_reader capture;
    uint64_t last_arrival;
    micros time;

    struct table by_key;
    struct receiver *receivers, **by_number;
    size_t numbered;
    bool overfull;
};

static struct receiver *receiver_of(struct recording *recording, const struct key *key)
{
    struct receiver *receiver = table_find(&recording->by_key, key);
    if (receiver)
        return receiver;
    if (recording->by_key.count == MAX_FEEDERS) {
        recording->overfull = true;
        return NULL;
    }
    receiver = &recording->receivers[recording->by_key.count];
    *receiver = (struct receiver){.key = *key, .number = UNNUMBERED};
    table_insert(&recording->by_key, receiver);
    return receiver;
}

static micros time_of(struct recording *recording, uint64_t arrival)
{
    uint64_t step = arrival - recording->last_arrival;
    if (recording->last_arrival && arrival > recording->last_arrival)
        recording->time += step < LONGEST_PAUSE ? (micros)step : LONGEST_PAUSE;
    recording->last_arrival = arrival;
    return recording->time;
}

// Returns the batch's receiver, or NULL if the record is no batch that can be read.
static struct receiver *take_record(struct recording *recording, struct record record,
                                    struct batch *batch)
{
    struct form form;
    struct receiver_info info;
    if (!form_decode(record, &form))
        return NULL;
    if (record.kind != RECORD_RECEIVER_INFO)
        return batch_decode(&form, batch) ? receiver_of(recording, form.key) : NULL;
    struct receiver *receiver = receiver_of(recording, form.key);
    if (receiver && receiver_info_decode(&form, &info)) {
        receiver->located = info.located;
        receiver->site = info.site;
    }
    return NULL;
}

static bool next_of_capture(struct recording *recording, struct take *take)
{
    for (struct capture_entry entry; capture_reader_next(&recording->capture, &entry, 1);) {
        struct receiver *receiver = take_record(recording, entry.record, &take->batch);
        if (!receiver)
            continue;
        if (receiver->number == UNNUMBERED) {
            receiver->number = recording->numbered++;
            recording->by_number[receiver->number] = receiver;
        }
        take->receiver = receiver->number;
        take->time = time_of(recording, entry.arrival_us);
        return true;
    }
    return false;
}

bool recording_next(struct recording *recording, struct take *take)
{
    take->receiver = 0;
    return recording->is_capture ? next_of_capture(recording, take)
                                 : beast_file_next(&recording->beast, &take->batch, &take->time);
}

static bool start_over(struct recording *recording, struct error *error)
{
    struct beast_file *beast = &recording->beast;
    *beast = (struct beast_file){.file = beast->file, .observations = beast->observations};
    if (fseek(beast->file, 0, SEEK_SET) != 0)
        return error_set(error, "cannot read %s again: %m", recording->path);
    if (!recording->is_capture)
        return true;
    if (recording->capture_open)
        capture_reader_close(&recording->capture);
    recording->last_arrival = recording->time = 0;
    recording->capture_open = capture_reader_open(&recording->capture, recording->path, error);
    return recording->capture_open;
}

static bool open_file(struct recording *recording, struct error *error)
{
    struct stat about;
    if (stat(recording->path, &about) == 0 && !S_ISREG(about.st_mode))
        return error_set(error, "cannot replay %s: it is not a regular file", recording->path);
    recording->beast.file = fopen(recording->path, "rbe");
    if (!recording->beast.file)
        return error_set(error, "cannot open %s: %m", recording->path);
    uint8_t start[CAPTURE_HEADER_SIZE];
    size_t size = fread(start, 1, sizeof start, recording->beast.file);
    recording->is_capture = capture_recognise((struct span){start, size});
    return start_over(recording, error);
}

static bool survey(struct recording *recording, struct error *error)
{
    uint64_t batches = 0;
    for (struct take take; recording_next(recording, &take);)
        progress_show("Reading batches", ++batches, 0);
    progress_clear();
    if (recording->capture.failed)
        return error_set(error, "%s", recording->capture.error.text);
    if (ferror(recording->beast.file))
        return error_set(error, "cannot read %s: %m", recording->path);
    if (recording->overfull)
        return error_set(error, "%s has more than %d receivers", recording->path, MAX_FEEDERS);
    if (batches == 0)
        return error_set(error, "%s %s", recording->path,
                         recording->is_capture ? "holds no batch"
                                               : "is neither BEAST nor a capture");
    if (recording->capture.cut_off)
        log_warning("the last entry of %s is cut off, and is left out", recording->path);
    return start_over(recording, error);
}

struct recording *recording_open(const char *path, struct error *error)
{
    struct recording *recording = memory_zeroed(1, sizeof *recording);
    recording->path = path;
    recording->receivers = memory_zeroed(MAX_FEEDERS, sizeof *recording->receivers);
    recording->by_number = memory_zeroed(MAX_FEEDERS, sizeof *recording->by_number);
    table_init(&recording->by_key, struct receiver, entry, key);
    if (open_file(recording, error) && survey(recording, error))
        return recording;
    recording_close(recording);
    return NULL;
}

void recording_close(struct recording *recording)
{
    if (recording->beast.file)
        fclose(recording->beast.file);
    if (recording->capture_open)
        capture_reader_close(&recording->capture);
    buffer_free(&recording->beast.observations);
    table_free(&recording->by_key);
    free(recording->receivers);
    free(recording->by_number);
    free(recording);
}

size_t recording_receivers(const struct recording *recording)
{
    return recording->is_capture ? recording->numbered : 1;
}

const struct site *recording_site(const struct recording *recording, size_t receiver)
{
    const struct receiver *found = recording->by_number[receiver];
    return found && found->located ? &found->site : NULL;
}
