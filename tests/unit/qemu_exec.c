// Preloaded under qemu-user. Criterion runs each test by executing its own program again, which
// the kernel cannot do for a foreign one, so this puts the emulator in front.
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 64 };

// The next emulator must not try to load this. QEMU_SET_ENV passes it to the next program.
__attribute__((constructor)) static void hide(void)
{
    unsetenv("LD_PRELOAD");
}

int execve(const char *path, char *const argv[], char *const envp[])
{
    const char *command[MAX_ARGUMENTS] = {getenv("TALLYHO_QEMU"), path};
    for (size_t i = 1; argv[i]; i++) {
        if (i + 2 == MAX_ARGUMENTS)
            abort();
        command[i + 1] = argv[i];
    }
    return (int)syscall(SYS_execve, command[0], command, envp);
}
