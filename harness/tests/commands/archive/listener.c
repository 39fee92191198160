// Preloaded in place of the driver, it answers KFD's request for events with a page fault and a reset.
// The request and the events are as Linux's kfd_ioctl.h gives them.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/ioctl.h>
#include <stdio.h>
#include <sys/socket.h>

struct Arguments {
    unsigned gpuid, anon_fd;
};
enum { PAGE_FAULT = 1, BEFORE_RESET = 3, AFTER_RESET = 4 };

int ioctl(int file, unsigned long request, struct Arguments* arguments) {
    int (*original)(int, unsigned long, void*) = dlsym(RTLD_NEXT, "ioctl");
    if (request != _IOWR('K', 0x1F, struct Arguments) || arguments->gpuid != 4242)
        return original(file, request, arguments);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends)) return -1;
    dprintf(ends[1], "%x 4d2:wavecheck\n%x 1 HWS hang\n%x 1\n", PAGE_FAULT, BEFORE_RESET, AFTER_RESET);
    arguments->anon_fd = ends[0];
    return 0;
}
