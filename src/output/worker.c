#include "output/worker.h"

#include <signal.h>
#include <stdlib.h>

struct worker {
    struct mailbox *mailbox;
    const struct owner *owner; /* until it has started */
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct job jobs; /* the head of a ring; a job that has left it has no `previous` */
    bool has_started, is_ending;
    int start_error;
};

static void unlink_job(struct job *job)
{
    job->previous->next = job->next;
    job->next->previous = job->previous;
    job->previous = NULL;
}

static struct job *next_job(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    while (worker->jobs.next == &worker->jobs && !worker->is_ending)
        pthread_cond_wait(&worker->changed, &worker->lock);
    struct job *job = worker->jobs.next == &worker->jobs ? NULL : worker->jobs.next;
    if (job)
        unlink_job(job);
    pthread_mutex_unlock(&worker->lock);
    return job;
}

static void *work(void *context)
{
    struct worker *worker = context;
    pthread_mutex_lock(&worker->lock);
    worker->start_error = !worker->owner || owner_become(worker->owner) ? 0 : errno;
    worker->has_started = true;
    pthread_cond_signal(&worker->changed);
    pthread_mutex_unlock(&worker->lock);

    for (struct job *job; (job = next_job(worker));) {
        bool has_finish = job->finish != NULL;
        if (job->run)
            job->run(job);
        if (has_finish)
            mailbox_post(worker->mailbox, job);
    }
    return NULL;
}

int thread_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    int code = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return code;
}

int worker_start(struct worker **out, struct mailbox *mailbox, const struct owner *owner,
                 struct error *error)
{
    struct worker *worker = malloc(sizeof(*worker));
    if (!worker)
        return error_no_memory(error);
    *worker = (struct worker){mailbox, owner, .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
    worker->jobs.next = worker->jobs.previous = &worker->jobs;

    int code = thread_start(&worker->thread, work, worker);
    if (code) {
        free(worker);
        error_fill(error, ERROR_FAILED, code, "cannot start a thread");
        return -1;
    }

    pthread_mutex_lock(&worker->lock);
    while (!worker->has_started)
        pthread_cond_wait(&worker->changed, &worker->lock);
    pthread_mutex_unlock(&worker->lock);
    if (worker->start_error) {
        error_fill(error, ERROR_FAILED, worker->start_error, "cannot act as user %u", owner->uid);
        worker_end(worker);
        return -1;
    }
    *out = worker;
    return 0;
}

void worker_add(struct worker *worker, struct job *job)
{
    pthread_mutex_lock(&worker->lock);
    job->next = &worker->jobs;
    job->previous = worker->jobs.previous;
    job->previous->next = worker->jobs.previous = job;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->changed);
}

bool worker_withdraw(struct worker *worker, struct job *job)
{
    pthread_mutex_lock(&worker->lock);
    bool waits = job->previous != NULL;
    if (waits)
        unlink_job(job);
    pthread_mutex_unlock(&worker->lock);
    return waits;
}

void worker_end(struct worker *worker)
{
    if (!worker)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->is_ending = true;
    pthread_cond_signal(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);
    pthread_cond_destroy(&worker->changed);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
}
