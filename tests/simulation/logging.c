#include <fcntl.h>
#include <unistd.h>

#include "world.h"

enum { CROWD = 150 };

// Returns how many disconnects are logged when a crowd that has stayed that long leaves at once.
static size_t lines_after(micros stay)
{
    world_begin(1);
    struct actor *crowd[CROWD];
    for (size_t i = 0; i < CROWD; i++)
        crowd[i] = actor_join(ROLE_FEEDER);
    world.step = 200 * MILLISECOND;
    world_run(stay);
    int log = open(support_path("log"), O_WRONLY | O_CREAT, 0600);
    cr_assert(dup2(log, STDERR_FILENO) == STDERR_FILENO && close(log) == 0);
    for (size_t i = 0; i < CROWD; i++)
        crowd[i]->closing = true;
    world_run(SECOND);
    cr_assert_eq(world_count(disconnects_total[ENDING_PEER_LEFT]), CROWD);
    world_end();
    size_t lines = 0;
    const char *text = support_text(support_read(support_path("log")));
    for (; (text = strstr(text, "disconnected")); text++)
        lines++;
    return lines;
}

Test(logging, every_session_that_lasted_a_minute_gets_its_line)
{
    cr_assert_eq(lines_after(MINUTE), CROWD);
}

Test(logging, a_flood_of_short_sessions_does_not)
{
    size_t lines = lines_after(0);
    cr_assert(lines >= 100 && lines < CROWD, "%zu", lines);
}
