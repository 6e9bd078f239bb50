#include "output/mailbox.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

int mailbox_open(struct mailbox *mailbox, struct error *error)
{
    *mailbox = (struct mailbox){eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC), PTHREAD_MUTEX_INITIALIZER};
    return mailbox->fd < 0 ? error_from_errno(error, "cannot make an eventfd") : 0;
}

void mailbox_close(struct mailbox *mailbox)
{
    if (mailbox->fd >= 0)
        close(mailbox->fd);
    mailbox->fd = -1;
}

void mailbox_post(struct mailbox *mailbox, struct job *job)
{
    job->next = NULL;
    pthread_mutex_lock(&mailbox->lock);
    if (!mailbox->first)
        eventfd_write(mailbox->fd, 1);
    *(mailbox->first ? &mailbox->last->next : &mailbox->first) = job;
    mailbox->last = job;
    pthread_mutex_unlock(&mailbox->lock);
}

void mailbox_deliver(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    struct job *job = mailbox->first;
    mailbox->first = NULL;
    if (job)
        eventfd_read(mailbox->fd, &(eventfd_t){0});
    pthread_mutex_unlock(&mailbox->lock);

    for (struct job *next; job; job = next) {
        next = job->next;
        job->finish(job);
    }
}

void mailbox_await(struct mailbox *mailbox)
{
    poll(&(struct pollfd){mailbox->fd, POLLIN}, 1, -1);
    mailbox_deliver(mailbox);
}
