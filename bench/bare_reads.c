// The least that a monitor can do: read the four bandwidth events of each Cascade Lake channel every 100 ms,
// one group to a channel, and print one short row. cost.py builds and runs it.
#include <glob.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_GROUPS = 256, EVENTS = 4 };
static const uint64_t configs[EVENTS] = {0x0304, 0x0c04, 0xe3, 0xe7};

static FILE *attribute(const char *pmu, const char *name) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", pmu, name);
    return fopen(path, "r");
}

static int open_group(int type, int cpu) {
    int leader = -1;
    for (int event = 0; event < EVENTS; event++) {
        struct perf_event_attr attr = {
            .type = type, .size = sizeof attr, .config = configs[event], .read_format = PERF_FORMAT_GROUP};
        int opened = syscall(SYS_perf_event_open, &attr, -1, cpu, leader, 0);
        if (opened < 0) {
            perror("perf_event_open");
            exit(1);
        }
        leader = event == 0 ? opened : leader;
    }
    return leader;
}

int main(void) {
    int leaders[MOST_GROUPS], groups = 0, type, cpu;
    glob_t pmus = {0};
    glob("/sys/bus/event_source/devices/uncore_imc_[0-9]*", 0, NULL, &pmus);
    for (size_t at = 0; at < pmus.gl_pathc; at++) {
        FILE *cpus = attribute(pmus.gl_pathv[at], "cpumask");
        if (fscanf(attribute(pmus.gl_pathv[at], "type"), "%d", &type) != 1) return 1;
        while (groups < MOST_GROUPS && fscanf(cpus, "%d,", &cpu) == 1) leaders[groups++] = open_group(type, cpu);
    }
    while (groups > 0) {
        uint64_t counts[1 + EVENTS];
        usleep(100000);
        for (int group = 0; group < groups; group++)
            if (read(leaders[group], counts, sizeof counts) != sizeof counts) return 1;
        if (write(STDOUT_FILENO, "{}\n", 3) != 3) return 1;
    }
    fputs("this machine has no uncore_imc PMU\n", stderr);
    return 1;
}
