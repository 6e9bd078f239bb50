#include "analysis/rule/rule_watch.h"

void scene_note_loss(struct rule_scene *scene, const struct notice *loss)
{
    if (!scene->has_coming_loss || loss->begin < scene->coming_begin)
        scene->coming_begin = loss->begin;
    if (!scene->has_coming_loss || loss->end > scene->coming_until)
        scene->coming_until = loss->end;
    scene->has_coming_loss = true;
    scene_wake_after(scene, loss->begin);
}

void scene_pass_losses(struct rule_scene *scene)
{
    if (!scene->has_coming_loss)
        return;
    if (scene->coming_begin >= scene->now) {
        scene_wake_after(scene, scene->coming_begin);
        return;
    }
    if (!scene->has_past_loss || scene->coming_until > scene->lost_until)
        scene->lost_until = scene->coming_until;
    scene->has_past_loss = true;
    scene->has_coming_loss = false;
}

bool scene_lost_between(const struct rule_scene *scene, int64_t begin, int64_t end)
{
    return (scene->has_past_loss && scene->lost_until >= begin) ||
           (scene->has_coming_loss && scene->coming_begin <= end && scene->coming_until >= begin);
}

int watch_announce(struct rule_watch *watch, const struct rule_scene *scene,
                   struct violation violation, struct error *error)
{
    const struct rule_observer *observer = &scene->observer;
    violation.rule = watch->index;
    watch->announced = true;
    return observer->certain ? observer->certain(observer->context, &violation, error) : 0;
}

int watch_conclude(struct rule_watch *watch, const struct rule_scene *scene,
                   struct violation violation, struct error *error)
{
    const struct rule_observer *observer = &scene->observer;
    violation.rule = watch->index;
    watch->counts.violations++;
    watch->counts.uncertain += violation.uncertain;
    int result = watch->announced ? 0 : watch_announce(watch, scene, violation, error);
    watch->announced = false;
    if (result < 0 || !observer->concluded)
        return result;
    return observer->concluded(observer->context, &violation, error);
}
