/* Built several times, so that one provider is loaded more than once. */
#include <pthread.h>

#include <eosin.h>

void plugin_run(void);

static void *in_thread(void *unused)
{
    eosin_trace(plugin, thread, (name, PLUGIN_NAME));
    return unused;
}

void plugin_run(void)
{
    eosin_trace(plugin, run, (name, PLUGIN_NAME));
    pthread_t thread;
    if (pthread_create(&thread, NULL, in_thread, NULL) == 0)
        pthread_join(thread, NULL);
}

__attribute__((destructor)) static void unload(void)
{
    eosin_trace(plugin, unload, (name, PLUGIN_NAME));
}
