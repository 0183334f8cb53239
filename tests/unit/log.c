#include <fcntl.h>
#include <jansson.h>
#include <pthread.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "support.h"

static void log_to_file(void)
{
    int file = open(support_path("log"), O_WRONLY | O_CREAT, 0600);
    cr_assert_eq(dup2(file, STDERR_FILENO), STDERR_FILENO);
    close(file);
}

static const char *logged(void)
{
    return support_text(support_read(support_path("log")));
}

TestSuite(log, .init = log_to_file);

static const struct log_field FIELDS[] = {
    {"plain", "a"}, {"absent", NULL}, {"empty", ""}, {"name", "x\" key=\"y\n\xff\\"}};

Test(log, a_peer_cannot_add_a_line_or_a_field)
{
    log_event(LOG_LEVEL_INFO, "one\ntwo", FIELDS, COUNT(FIELDS));
    assert_text(logged(), "tallyho: one\\x0atwo plain=a empty=\"\" "
                          "name=\"x\\\" key=\\\"y\\x0a\\xff\\\\\"\n");
}

Test(log, text_has_the_time_and_the_level)
{
    log_set_style(LOG_STYLE_TEXT);
    log_warning("%d left", 3);
    struct tm time;
    assert_text(strptime(logged(), "%Y-%m-%dT%H:%M:%SZ", &time), " warning: 3 left\n");
}

Test(log, json_is_valid_whatever_it_quotes)
{
    log_set_style(LOG_STYLE_JSON);
    log_event(LOG_LEVEL_ERROR, "say \"hi\"", FIELDS, COUNT(FIELDS));
    json_t *line = json_loads(logged(), 0, NULL);
    cr_assert_eq(json_object_size(line), 6, "%s", logged());
    assert_text(json_string_value(json_object_get(line, "level")), "error");
    assert_text(json_string_value(json_object_get(line, "message")), "say \"hi\"");
    assert_text(json_string_value(json_object_get(line, "name")), "x\" key=\"y\\x0a\\xff\\");
    json_decref(line);
}

Test(log, limit_passes_a_burst_then_ten_a_second_and_says_what_it_skipped)
{
    struct log_limit limit = {0};
    int allowed = 0;
    for (int i = 0; i < 150; i++)
        allowed += log_limit_allows(&limit, HOUR);
    cr_assert_eq(allowed, 100);
    cr_assert(log_limit_allows(&limit, HOUR + 2 * SECOND));
    assert_contains(logged(), "50 lines");
    allowed = 0;
    for (micros time = 2 * SECOND; time < 62 * SECOND; time += MILLISECOND)
        allowed += log_limit_allows(&limit, HOUR + time);
    cr_assert(allowed >= 590 && allowed <= 620, "%d", allowed);
}

Test(log, writer_keeps_order_and_flushes_when_stopped)
{
    log_start_writer();
    log_info("a");
    log_info("b");
    log_stop_writer();
    assert_text(logged(), "tallyho: a\ntallyho: b\n");
}

static void *count_bytes(void *pipe_end)
{
    static size_t total;
    char bytes[4096];
    for (ssize_t size; (size = read(*(int *)pipe_end, bytes, sizeof bytes)) > 0;)
        total += (size_t)size;
    return &total;
}

Test(log, writer_drops_lines_and_does_not_wait_for_a_stalled_reader)
{
    int ends[2];
    cr_assert(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0 && close(ends[1]) == 0);
    log_start_writer();
    for (int i = 0; i < 4000; i++)
        log_info("%1000d", i);
    pthread_t reader;
    void *total;
    cr_assert_eq(pthread_create(&reader, NULL, count_bytes, ends), 0);
    log_stop_writer();
    log_to_file();
    pthread_join(reader, &total);
    cr_assert(*(size_t *)total > 0 && *(size_t *)total < 3 << 20);
}
