/* Hooks for -finstrument-functions. Each thread writes its events to tracer-PID-N.raw, and
 * trace2text.py turns those into profhint's enter/exit format. See docs/formats.md. */
#define _GNU_SOURCE
#include <link.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define UNTRACED __attribute__((no_instrument_function))

static __thread FILE *events;
static __thread uintptr_t load_bias;

/* The first object is the program itself. */
UNTRACED static int note_load_bias(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    load_bias = object->dlpi_addr;
    return 1;
}

UNTRACED static void open_events(void)
{
    static atomic_int threads;
    char name[64];
    dl_iterate_phdr(note_load_bias, NULL);
    snprintf(name, sizeof name, "tracer-%d-%d.raw", (int)getpid(), atomic_fetch_add(&threads, 1));
    if (!(events = fopen(name, "w"))) {
        perror(name);
        abort();
    }
}

UNTRACED static void record(char kind, void *function, void *return_address)
{
    struct timespec now;
    if (!events)
        open_events();
    clock_gettime(CLOCK_MONOTONIC, &now);
    /* One byte back from the return address is within the call. */
    fprintf(events, "%c %jx %jx %jd.%09ld\n", kind, (uintmax_t)((uintptr_t)function - load_bias),
            (uintmax_t)((uintptr_t)return_address - 1 - load_bias), (intmax_t)now.tv_sec, now.tv_nsec);
}

UNTRACED void __cyg_profile_func_enter(void *function, void *site) { record('e', function, site); }
UNTRACED void __cyg_profile_func_exit(void *function, void *site) { record('x', function, site); }
