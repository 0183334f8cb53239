#include <signal.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"
#include "cores.h"
#include "report.h"

// OpenSSL and glibc read these as they load. The mask clears AVX-512 F, DQ, IFMA, CD, BW and VL.
static const char *const WITHOUT_AVX512[][2] = {
    {"TALLYHO_BACKEND", "avx2"},
    {"OPENSSL_ia32cap", ":~0xd0230000"},
    {"GLIBC_TUNABLES", "glibc.cpu.hwcaps=-AVX512F,-AVX512DQ,-AVX512CD,-AVX512BW,-AVX512VL"},
};

// Starts this program again if its environment has to change. The relay inherits it.
static bool switch_avx512_off(char **argv, struct error *error)
{
    bool changed = false;
    for (size_t i = 0; i < COUNT(WITHOUT_AVX512); i++) {
        const char *name = WITHOUT_AVX512[i][0], *value = WITHOUT_AVX512[i][1], *old = getenv(name);
        changed |= !old || strcmp(old, value) != 0;
        memory_require(setenv(name, value, 1) == 0);
    }
    return !changed || execv("/proc/self/exe", argv) == 0 ||
           error_set(error, "cannot start again without AVX-512: %m");
}

static int measure(const struct settings *settings, char **argv)
{
    struct run *run = memory_zeroed(1, sizeof *run);
    bool done = (!settings->no_avx512 || switch_avx512_off(argv, &run->error)) &&
                crypto_init(&run->error) && run_execute(run, settings);
    if (!done)
        log_error("%s", run->error.text);
    bool intact = done && report_print(run);
    run_free(run);
    free(run);
    return intact && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    struct settings settings;
    int status;
    cores_init();
    signal(SIGPIPE, SIG_IGN);
    if (settings_parse(&settings, argc, argv, &status))
        status = measure(&settings, argv);
    settings_free(&settings);
    return status;
}
