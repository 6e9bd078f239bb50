#include "cli/screen.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/array.h"
#include "base/units.h"
#include "buffer/stamps.h"
#include "cli/output.h"

/* The other screen, with no cursor and no wrapping of lines. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[m\033[?7h\033[?25h\033[?1049l"

static struct termios usual_modes;
static bool has_keys;
static volatile sig_atomic_t is_shown, needs_drawing;

/* These two are called from signal handlers. */
static void show(void)
{
    struct termios modes = usual_modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    is_shown = true;
    if (has_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    (void)!write(STDOUT_FILENO, ENTER, sizeof(ENTER) - 1);
}

static void hide(void)
{
    if (!is_shown)
        return;
    (void)!write(STDOUT_FILENO, LEAVE, sizeof(LEAVE) - 1);
    if (has_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &usual_modes);
    is_shown = false;
}

/* Does what the signal would have done, which for Ctrl-Z returns in the end. */
static void let_through(int number)
{
    struct sigaction own;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &own);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigaction(number, &own, NULL);
}

/* It acts at once, since the process may be waiting for a daemon that does not answer. */
static void on_signal(int number)
{
    int code = errno;
    bool was_shown = is_shown;
    if (number != SIGWINCH) {
        hide();
        if (number == SIGINT)
            _exit(0);
        let_through(number);
        if (was_shown)
            show();
    }
    needs_drawing = true;
    errno = code;
}

bool screen_is_possible(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDOUT_FILENO) && kind && *kind && strcmp(kind, "dumb") != 0;
}

void screen_open(void)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    has_keys = tcgetattr(STDIN_FILENO, &usual_modes) == 0;
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        sigaction(caught[i], &action, NULL);
    show();
}

void screen_close(void)
{
    hide();
}

struct screen_size screen_size(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || !size.ws_col || !size.ws_row)
        return (struct screen_size){80, 24};
    return (struct screen_size){size.ws_col, size.ws_row};
}

/* A newline after the last row would scroll. */
int screen_draw(const struct text *lines, struct error *error)
{
    struct text out = {.failed = lines->failed};
    text_add(&out, "\033[H");
    for (size_t i = 0; i + 1 < lines->length; i++) {
        if (lines->data[i] == '\n')
            text_add(&out, "\033[K");
        text_add_char(&out, lines->data[i]);
    }
    text_add(&out, "\033[J");
    int result = output_flush(&out, error);
    text_free(&out);
    return result;
}

static bool asks_to_quit(void)
{
    char keys[64];
    ssize_t count = read(STDIN_FILENO, keys, sizeof(keys));
    return count <= 0 || memchr(keys, 'q', (size_t)count) || memchr(keys, 'Q', (size_t)count);
}

enum screen_news screen_wait(uint64_t deadline)
{
    enum screen_news news = SCREEN_TIME_IS_UP;
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    /* The keys are looked at even if the time is up already. */
    do {
        uint64_t now = clock_ns(CLOCK_MONOTONIC), left = deadline > now ? deadline - now : 0;
        struct timespec timeout = {(time_t)(left / NS_PER_S), (long)(left % NS_PER_S)};
        struct pollfd keys = {has_keys ? STDIN_FILENO : -1, POLLIN};
        if (needs_drawing)
            news = SCREEN_NEEDS_DRAWING;
        else if (ppoll(&keys, 1, &timeout, &usual) > 0 && asks_to_quit())
            news = SCREEN_QUIT;
    } while (news == SCREEN_TIME_IS_UP && clock_ns(CLOCK_MONOTONIC) < deadline);
    needs_drawing = false;
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return news;
}
