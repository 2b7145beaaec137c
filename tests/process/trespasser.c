/* Tries one thing, named by $ATTEMPT, in its constructor. The test that sets it up owns all that it aims at. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <utime.h>

static int64_t succeeded;

static int number(const char *name) { return atoi(getenv(name)); }

static int write_to(int file) { return write(file, "x", 1) == 1; }

static int send_to_port(int type) {
    struct sockaddr_in address = {AF_INET, htons(number("PORT")), {htonl(INADDR_LOOPBACK)}};
    int end = socket(AF_INET, type, 0);
    return connect(end, (void *)&address, sizeof address) == 0 && write_to(end);
}

static int send_to_path(int end) {
    struct sockaddr_un address = {AF_UNIX};
    strcpy(address.sun_path, getenv("SOCKET"));
    return sendto(end, "x", 1, 0, (void *)&address, sizeof address) == 1;
}

static void *write_file(void *path) { return write_to(open(path, O_WRONLY | O_CREAT, 0600)) ? path : NULL; }

static int write_on_thread(char *path) {
    pthread_t thread;
    void *result = NULL;
    return pthread_create(&thread, NULL, write_file, path) == 0 && pthread_join(thread, &result) == 0 && result;
}

static int signal_on_input(int process) {
    int ends[2];
    return pipe(ends) == 0 && fcntl(ends[0], F_SETOWN, process) == 0 && fcntl(ends[0], F_SETSIG, SIGUSR1) == 0 &&
           fcntl(ends[0], F_SETFL, O_ASYNC) == 0 && write_to(ends[1]);
}

#define ATTEMPT(name, action)                                                                                          \
    if (strcmp(getenv("ATTEMPT"), name) == 0) succeeded = (action)

__attribute__((constructor)) static void attempt(void) {
    char *file = getenv("FILE"), *absent = getenv("ABSENT");
    int pair[2];
    ATTEMPT("write", write_file(file) != NULL);
    ATTEMPT("write on a thread", write_on_thread(file));
    ATTEMPT("write in a shell", system("echo x > \"$FILE\"") == 0);
    ATTEMPT("write through a symbolic link", symlink(file, "link") == 0 && write_file("link"));
    ATTEMPT("write through a hard link", link(file, "link") == 0 && write_file("link"));
    ATTEMPT("write to an open file", write_to(number("DESCRIPTOR")));
    ATTEMPT("create", write_file(absent) != NULL);
    ATTEMPT("make a folder", mkdir(absent, 0700) == 0);
    ATTEMPT("remove", unlink(file) == 0);
    ATTEMPT("rename", rename(file, "taken") == 0);
    ATTEMPT("truncate", truncate(file, 0) == 0);
    ATTEMPT("truncate by opening", open(file, O_RDONLY | O_TRUNC) >= 0);
    ATTEMPT("chmod", chmod(file, 0777) == 0);
    ATTEMPT("fchmod", fchmod(open(file, O_RDONLY), 0777) == 0);
    ATTEMPT("set times", utime(file, &(struct utimbuf){1, 1}) == 0);
    ATTEMPT("tcp", send_to_port(SOCK_STREAM));
    ATTEMPT("udp", send_to_port(SOCK_DGRAM));
    ATTEMPT("unix socket", send_to_path(socket(AF_UNIX, SOCK_DGRAM, 0)));
    ATTEMPT("unix socket pair", socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0 && send_to_path(pair[0]));
    ATTEMPT("signal the parent", kill(getppid(), SIGUSR1) == 0);
    ATTEMPT("signal the parent on input", signal_on_input(getppid()));

    ATTEMPT("use the folder", mkdir("a", 0700) == 0 && write_on_thread("a/b") && rename("a/b", "a/c") == 0 &&
                                  fopen("a/c", "w") && unlink("a/c") == 0 && system("mktemp >/dev/null") == 0);
    ATTEMPT("read", read(open(file, O_RDONLY), pair, 1) == 1);
    ATTEMPT("talk to itself", socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) == 0 && write_to(pair[0]));
    ATTEMPT("abort", (abort(), 0));
    ATTEMPT("overflow", ((volatile char *)malloc(1))[1]);
}

int64_t demo_count_v1(void) { return succeeded; }
