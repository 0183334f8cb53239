#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/json_table.h"
#include "ovx/call.h"
#include "ovx/secret.h"

#define DEFAULT_SECRET "/etc/tallyho/secret"

struct settings {
    struct endpoint admin;
    char *secret;
    bool json;
};

static const struct option_spec SPECS[] = {
    {"admin", "HOST:PORT", "the relay's operator link (127.0.0.1:10902)", option_endpoint,
     offsetof(struct settings, admin), .least = ADMIN_PORT},
    {"secret", "FILE", "the file with its password (" DEFAULT_SECRET ")", option_text,
     offsetof(struct settings, secret)},
    {"json", NULL, "print the answer as JSON", option_switch, offsetof(struct settings, json)},
};

static const struct options OPTIONS = {
    "ctl",
    "REQUEST...",
    "Operates a running relay. The requests:\n\n"
    "  status                  sessions, rates, latency and links\n"
    "  receivers [TEXT]        every receiver, or those with TEXT in key or software\n"
    "  receiver KEY            all that is known of one\n"
    "  sessions [ROLE]         every session, or each feeder, subscriber, relay or mlat\n"
    "  kick KEY|NETWORK        end its sessions; it may come back\n"
    "  ban KEY|NETWORK         end its sessions and refuse it, also after a restart\n"
    "  unban KEY|NETWORK       lift a ban\n"
    "  bans                    list the bans\n"
    "  reload                  read the configuration again\n"
    "  drain [SECONDS]         send feeders and subscribers elsewhere, over that long (30)\n"
    "  undrain                 take peers again\n"
    "  capture FILE [SECONDS]  record live traffic in a new file, or - for stdout",
    SPECS,
    COUNT(SPECS),
    .least_words = 1,
    .most_words = OPTIONS_MAX_WORDS,
};

struct recording {
    const char *path;
    int descriptor; // -1 until the first bytes, so that a refusal leaves no empty file
    size_t size;
};

static int open_recording(const char *path)
{
    if (strcmp(path, "-") == 0)
        return dup(STDOUT_FILENO);
    struct stat status;
    bool special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    return open(path, O_WRONLY | O_CLOEXEC | (special ? 0 : O_CREAT | O_EXCL), 0600);
}

static bool record(void *context, struct span bytes, struct error *error)
{
    struct recording *recording = context;
    if (recording->descriptor < 0)
        recording->descriptor = open_recording(recording->path);
    if (recording->descriptor < 0 && errno == EEXIST)
        return error_set(error, "%s exists, and a capture never overwrites: choose another name",
                         recording->path);
    if (recording->descriptor < 0 || !file_write_all(recording->descriptor, bytes))
        return error_set(error, "cannot write %s: %m", recording->path);
    if (recording->size == 0)
        log_info("capturing to %s; Ctrl-C ends it", recording->path);
    recording->size += bytes.size;
    return true;
}

// The file and the duration are this side's business: the relay is asked for ["capture"].
static bool plan_capture(const struct option_words *words, struct call *call, struct error *error)
{
    uint64_t seconds = 0;
    if (words->count < 2 || words->count > 3)
        return error_set(error, "expected capture FILE [SECONDS]");
    if (words->count == 3 && !text_to_number(words->items[2], 1, 366 * 86400, &seconds, error))
        return false;
    if (strcmp(words->items[1], "-") == 0 && isatty(STDOUT_FILENO))
        return error_set(error, "a capture is binary: name a file, or redirect the output");
    ((struct recording *)call->context)->path = words->items[1];
    call->sink = record;
    call->duration = (micros)seconds * SECOND;
    json_array_append_new(call->words, json_string("capture"));
    return true;
}

static bool plan(const struct option_words *words, struct call *call, struct error *error)
{
    if (strcmp(words->items[0], "capture") == 0)
        return plan_capture(words, call, error);
    for (size_t i = 0; i < words->count; i++) {
        if (json_array_append_new(call->words, json_string(words->items[i])) != 0)
            return error_set(error, "'%s' is not UTF-8", words->items[i]);
    }
    return true;
}

static void print_answer(json_t *answer, bool as_json)
{
    signal(SIGPIPE, SIG_DFL); // so that `| head` ends it in silence
    if (as_json) {
        json_dumpf(answer, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
        putchar('\n');
    } else {
        json_table_print(answer, stdout);
    }
}

static int ask(const struct call *call, bool as_json)
{
    json_t *answer;
    struct error error;
    enum call_result result = call_run(call, &answer, &error);
    bool worked = result == CALL_ANSWERED || (result == CALL_STOPPED && call->sink);
    bool misused = json_is_true(json_object_get(answer, "usage"));
    if (answer && !call->sink && (worked || as_json))
        print_answer(answer, as_json);
    json_decref(answer);
    if (worked)
        return EXIT_SUCCESS;
    if (result == CALL_FAILED && ((struct recording *)call->context)->size)
        error_format(&error, "%s; the capture ends there", error.text);
    if (result == CALL_STOPPED)
        error_format(&error, "stopped before the relay answered");
    return misused ? cli_fail_usage(&OPTIONS, &error) : cli_fail(&error);
}

static int run(const struct settings *settings, const struct option_words *words)
{
    struct recording recording = {.descriptor = -1};
    struct call call = {settings->admin, .words = json_array(), .context = &recording};
    struct secret secret;
    struct error error;
    int status;
    if (!plan(words, &call, &error)) {
        status = cli_fail_usage(&OPTIONS, &error);
    } else if (!secret_load(&secret, settings->secret ? settings->secret : DEFAULT_SECRET,
                            &error)) {
        status = cli_fail(&error);
    } else {
        call.password = secret_span(&secret);
        status = ask(&call, settings->json);
        secret_wipe(&secret);
    }
    if (recording.descriptor >= 0) {
        log_info("wrote %zu bytes to %s", recording.size, recording.path);
        close(recording.descriptor);
    }
    json_decref(call.words);
    return status;
}

int command_ctl(int argc, char **argv)
{
    struct settings settings = {.admin = {"127.0.0.1", ADMIN_PORT}};
    struct option_words words;
    int status;
    if (!cli_parse(&OPTIONS, argc, argv, &settings, &words, &status))
        return status;
    status = run(&settings, &words);
    options_free(&OPTIONS, &settings);
    return status;
}
