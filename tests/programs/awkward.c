/* Traces from the places where tracers tend to fail. It replaces malloc(), so no sanitizer can. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <eosin.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

static _Thread_local int depth;

/* A tracer that allocated would come back in here. */
static void trace_allocation(size_t size)
{
    if (depth++)
        abort();
    eosin_trace(awkward, malloc, size);
    depth--;
}

void *malloc(size_t size)
{
    trace_allocation(size);
    return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    trace_allocation(nmemb * size);
    return __libc_calloc(nmemb, size);
}

static void from(const char *place)
{
    errno = ERANGE;
    eosin_trace(awkward, from, place);
    if (errno != ERANGE)
        abort();
}

/* Runs before the constructor that registers this file's events. */
__attribute__((constructor(101))) static void earliest(void)
{
    void *volatile memory = malloc(12345);
    free(memory);
    from("constructor");
}

__attribute__((destructor(101))) static void latest(void)
{
    from("destructor");
}

static void at_exit(void)
{
    from("atexit");
}

/* This key is younger than the library's, so the thread has given its writer up by now. */
static void at_thread_end(__attribute__((unused)) void *value)
{
    from("thread's end");
}

static void *in_thread(void *key)
{
    void *volatile memory = malloc(54321);
    free(memory);
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

int main(void)
{
    pthread_key_t key;
    pthread_t thread;
    return atexit(at_exit) || pthread_key_create(&key, at_thread_end) ||
           pthread_create(&thread, NULL, in_thread, &key) || pthread_join(thread, NULL);
}
