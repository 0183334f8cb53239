#include <strings.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/cli.h"
#include "client/progress.h"
#include "sub/ledger.h"
#include "sub/output.h"

static void put_nothing(struct buffer *out, const struct capture_entry *entry,
                        const struct form *form)
{
    (void)out, (void)entry, (void)form;
}

static const struct format SUMMARY = {"summary", .put = put_nothing};
static const struct format SUMMARY_JSON = {"summary-json", .put = put_nothing};

#define ALL_FORMAT_NAMES "summary, summary-json, " FORMAT_NAMES

static bool option_format(const struct option_spec *spec, const char *text, void *field,
                          struct error *error)
{
    (void)spec;
    const struct format **format = field;
    *format = strcasecmp(text, SUMMARY.name) == 0        ? &SUMMARY
              : strcasecmp(text, SUMMARY_JSON.name) == 0 ? &SUMMARY_JSON
                                                         : format_named(text);
    return *format || error_set(error, "'%s' is not " ALL_FORMAT_NAMES, text);
}

static const struct option_spec SPECS[] = {
    {"format", "NAME", ALL_FORMAT_NAMES " (summary)", option_format},
};

static const struct options OPTIONS = {
    .command = "inspect",
    .words = "FILE",
    .summary = "Checks a capture's signatures and chains, and summarises or converts it.\n"
               "FILE may be - for stdin. A bad signature, a fork or a broken chain gives status 1.",
    .specs = SPECS,
    .count = COUNT(SPECS),
    .least_words = 1,
    .most_words = 1,
};

static void check_all(struct capture_reader *reader, struct ledger *ledger, struct output *output)
{
    struct checker *checker = checker_new();
    struct capture_entry entries[CHECKER_GROUP];
    struct checked results[CHECKER_GROUP];
    struct progress progress =
        progress_start(output->format->put == put_nothing || !isatty(STDOUT_FILENO));
    size_t count;
    while (output_flush(output) && (count = capture_reader_next(reader, entries, CHECKER_GROUP))) {
        checker_check(checker, entries, count, results);
        for (size_t i = 0; i < count; i++) {
            ledger_add(ledger, &entries[i], &results[i]);
            output_put(output, &entries[i], &results[i]);
        }
        progress_update(&progress, reader);
    }
    progress_end(&progress);
    checker_free(checker);
}

static int report(const struct capture_reader *reader, const struct findings *total)
{
    if (reader->failed)
        return cli_fail(&reader->error);
    if (reader->cut_off)
        log_warning("the last entry of %s is cut off after %zu bytes; all before it was read",
                    reader->path, reader->cut_off);
    struct findings faults;
    if (!findings_faults(total, &faults))
        return EXIT_SUCCESS;
    struct buffer words = {0};
    findings_describe(&faults, &words);
    log_error("%s holds %s", reader->path, (char *)words.data);
    buffer_free(&words);
    return EXIT_FAILURE;
}

static int inspect(struct capture_reader *reader, const struct format *format)
{
    struct output output;
    struct error error;
    if (!output_open(&output, format, &error))
        return cli_fail_usage(&OPTIONS, &error);
    struct ledger ledger;
    ledger_init(&ledger);
    check_all(reader, &ledger, &output);
    if (format == &SUMMARY)
        ledger_put_table(&ledger, !reader->failed, &output.waiting);
    else if (format == &SUMMARY_JSON)
        ledger_put_json(&ledger, reader->cut_off, &output.waiting);
    int status = output_close(&output, &error) ? report(reader, &ledger.total) : cli_fail(&error);
    ledger_free(&ledger);
    return status;
}

int command_inspect(int argc, char **argv)
{
    const struct format *format = &SUMMARY;
    struct option_words words;
    int status;
    if (!cli_parse(&OPTIONS, argc, argv, &format, &words, &status))
        return status;
    struct capture_reader reader;
    struct error error;
    if (!capture_reader_open(&reader, words.items[0], &error))
        return cli_fail(&error);
    status = inspect(&reader, format);
    capture_reader_close(&reader);
    return status;
}
