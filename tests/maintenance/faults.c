/* This library is preloaded into the binary under test. It makes system calls fail on files
 * under FAULT_FOLDER.
 *
 *   FAULT_FULL=path   while that file exists, any call that needs space returns ENOSPC
 *   FAULT_READ_ONLY=1 any call that would create or change a file returns EROFS
 *   FAULT_AT=n        the nth call returns EIO, and so do the next FAULT_MORE calls
 *   FAULT_KILL=1      the process is killed at the nth call instead
 *   FAULT_LOG=path    this file is created at the first failure
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static atomic_long calls;

static long number(const char *name) {
    const char *text = getenv(name);
    return text ? atol(text) : 0;
}

static int path_fails(const char *path, int needs_space) {
    const char *folder = getenv("FAULT_FOLDER"), *full = getenv("FAULT_FULL");
    const char *log = getenv("FAULT_LOG");
    if (!folder || strncmp(path, folder, strlen(folder)) != 0) return 0;
    long at = number("FAULT_AT"), call = ++calls;
    int is_full = needs_space && full && access(full, F_OK) == 0;
    if (!is_full && !(at && call >= at && call <= at + number("FAULT_MORE"))) return 0;
    if (log) close(creat(log, 0600));
    if (number("FAULT_KILL")) raise(SIGKILL);
    errno = is_full ? ENOSPC : EIO;
    return 1;
}

static int fails(int fd, int needs_space) {
    char link[64], path[4096] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && path_fails(path, needs_space);
}

#define WRAP(type, name, parameters, arguments, failing)                                    \
    type name parameters {                                                                  \
        type(*real) parameters = dlsym(RTLD_NEXT, #name);                                   \
        return failing ? -1 : real arguments;                                               \
    }

WRAP(ssize_t, write, (int fd, const void *data, size_t size), (fd, data, size), fails(fd, 1))
WRAP(ssize_t, writev, (int fd, const struct iovec *parts, int n), (fd, parts, n), fails(fd, 1))
/* A store's first page is written on every open, but it needs no new space. */
WRAP(ssize_t, pwrite64, (int fd, const void *data, size_t size, off64_t at), (fd, data, size, at),
     fails(fd, at > 0))
WRAP(ssize_t, pread64, (int fd, void *data, size_t size, off64_t at), (fd, data, size, at),
     fails(fd, 0))
WRAP(int, ftruncate64, (int fd, off64_t size), (fd, size), fails(fd, 0))
WRAP(int, fsync, (int fd), (fd), fails(fd, 0))
WRAP(int, fdatasync, (int fd), (fd), fails(fd, 0))
WRAP(int, rename, (const char *from, const char *to), (from, to), path_fails(to, 0))
WRAP(int, renameat, (int a, const char *from, int b, const char *to), (a, from, b, to),
     path_fails(to, 0))
WRAP(int, unlink, (const char *path), (path), path_fails(path, 0))

static int is_read_only(const char *path) {
    const char *folder = getenv("FAULT_FOLDER");
    if (!number("FAULT_READ_ONLY") || strncmp(path, folder, strlen(folder) - 1) != 0) return 0;
    errno = EROFS;
    return 1;
}

WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode),
     access(path, F_OK) != 0 && is_read_only(path))

int open64(const char *path, int flags, ...) {
    int (*real)(const char *, int, ...) = dlsym(RTLD_NEXT, "open64");
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    return (flags & (O_WRONLY | O_RDWR | O_CREAT)) && is_read_only(path) ? -1 : real(path, flags, mode);
}
