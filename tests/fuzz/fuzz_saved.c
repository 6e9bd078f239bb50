/* The input is the file of a saved session: LTTng's XML if it begins with "<", else Eosin's JSON.
 */
#include "control/saved.h"
#include "fuzz.h"

/* What one format gives, the other must be able to hold. */
static void save_and_read_back(struct json_object *description)
{
    struct json_object *saved = saved_json_make(description), *again = json_object_new_array();
    const char *text = ctl_tree_text(saved);
    struct error error;
    require_success(
        saved_json_read(&(struct saved_file){"again", text, strlen(text)}, again, &error), &error);
    struct json_object *resaved = saved_json_make(ctl_get(ctl_item(again, 0), "description"));
    require(json_object_equal(saved, resaved), "saving and loading changed a session");
    json_object_put(resaved);
    json_object_put(again);
    json_object_put(saved);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct saved_file file = {"input", (const char *)data, size};
    struct json_object *found = json_object_new_array();
    struct error error;
    if ((size && *data == '<' ? saved_lttng_read : saved_json_read)(&file, found, &error) < 0) {
        require(strncmp(error.message, "input:", 6) == 0, "an error lacks its file and line");
    } else {
        require(ctl_count(found) && ctl_tree_is_whole(found), "a good file gave no session");
        for (size_t i = 0; i < ctl_count(found); i++) {
            struct json_object *entry = ctl_item(found, i);
            require(ctl_get_string(entry, "name"), "a session has no name");
            if (!ctl_get(entry, "url"))
                save_and_read_back(ctl_get(entry, "description"));
        }
    }
    json_object_put(found);
    return 0;
}
