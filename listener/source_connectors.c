#include "listener/source_connectors.h"

#include "core/json.h"
#include "core/state_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { FORMAT_VERSION = 1 };

/* A name may hold anything, so its folder is named after its checksum and its kind. */
typedef struct {
    char text[32];
} folder_name;

struct weir_source_member {
    weir_source_member *_Atomic next;
    weir_source *source;
    folder_name folder;
    char name[256];
};

#define EACH_MEMBER(connectors) for (weir_source_member *member = (connectors)->first; member; member = member->next)

void weir_source_connectors_init(weir_source_connectors *connectors, const weir_graph *graph, const char *directory)
{
    connectors->graph = graph;
    connectors->directory = weir_path_join(directory, "sources");
    weir_monitor_init(&connectors->capture.lock);
    pthread_rwlock_init(&connectors->lock, NULL);
}

static folder_name folder_for(const weir_connector_plan *plan)
{
    folder_name folder;
    snprintf(folder.text, sizeof folder.text, "%016" PRIx64 "-%s", weir_checksum(plan->name),
             plan->query.text.data ? "query" : "cdc");
    return folder;
}

static weir_path label_of(const weir_source_connectors *connectors, const char *folder)
{
    return weir_path_join(weir_path_join(connectors->directory.text, folder).text, "connector");
}

/* The label lets a connector capture from the next start, even if its configuration cannot be read then. */
static bool write_label(const weir_source_connectors *connectors, const weir_source_member *member, bool active,
                        weir_error *err)
{
    weir_path path = label_of(connectors, member->folder.text);
    weir_buffer json = {0};
    weir_put_printf(&json, "{\"active\":%s", active ? "true" : "false");
    weir_json_put_string_member(&json, "name", weir_text_of(member->name));
    weir_put_u8(&json, '}');
    bool ok = weir_directory_make(weir_path_parent(path.text).text, err) &&
              weir_state_save(path.text, FORMAT_VERSION, &json, err);
    weir_buffer_free(&json);
    return ok;
}

static weir_source_member *add(weir_source_connectors *connectors, weir_text name, const char *folder, weir_error *err)
{
    weir_source_member *member = calloc(1, sizeof *member);
    if (!member) {
        (void)weir_fail_memory(err);
        return NULL;
    }
    snprintf(member->name, sizeof member->name, "%.*s", WEIR_ALL(name));
    snprintf(member->folder.text, sizeof member->folder.text, "%s", folder);
    weir_source_role role = {member->name, strstr(folder, "-cdc") != NULL, &connectors->capture};
    if (!connectors->recalled || write_label(connectors, member, true, err))
        member->source =
            weir_source_open(connectors->graph, weir_path_join(connectors->directory.text, folder).text, &role, err);
    if (!member->source) {
        free(member);
        return NULL;
    }
    member->next = connectors->first;
    connectors->first = member;
    return member;
}

static void drop(weir_source_connectors *connectors, weir_source_member *_Atomic *link)
{
    weir_source_member *member = *link;
    pthread_rwlock_wrlock(&connectors->lock);
    *link = member->next;
    pthread_rwlock_unlock(&connectors->lock);
    weir_source_free(member->source);
    free(member);
}

void weir_source_connectors_close(weir_source_connectors *connectors)
{
    while (connectors->first)
        drop(connectors, &connectors->first);
}

static weir_source_member *in_folder(weir_source_connectors *connectors, const char *folder)
{
    EACH_MEMBER(connectors)
    if (strcmp(member->folder.text, folder) == 0)
        return member;
    return NULL;
}

static bool recall(weir_source_connectors *connectors, weir_error *err)
{
    weir_arena arena = {0};
    weir_texts folders = {0};
    bool ok = weir_directory_list(connectors->directory.text, &arena, &folders, err);
    WEIR_EACH (folder, folders) {
        weir_value label;
        weir_error fault;
        if (!weir_state_load(label_of(connectors, folder->data).text, FORMAT_VERSION, &arena, &label, &fault))
            weir_report(connectors->graph, WEIR_WARNING, "%s", fault.message);
        else if (weir_is_true(weir_field(&label, "active")) && !in_folder(connectors, folder->data))
            ok = ok && add(connectors, weir_as_text(weir_field(&label, "name")), folder->data, err);
    }
    weir_arena_free(&arena);
    return connectors->recalled = ok;
}

static const weir_source_plan *plan_named(const weir_source_plans *plans, const char *name)
{
    WEIR_EACH (plan, *plans)
        if (weir_text_is((*plan)->connector->name, name))
            return *plan;
    return NULL;
}

static bool settle_unplanned(weir_source_connectors *connectors, const weir_source_plans *plans, weir_absence *absence,
                             const void *context, weir_error *err)
{
    for (weir_source_member *_Atomic *link = &connectors->first; *link;) {
        weir_source_member *member = *link;
        const weir_source_plan *plan = plan_named(plans, member->name);
        weir_source_plan held = weir_source_plan_held(plan ? NULL : absence(context, weir_text_of(member->name)));
        if (held.hold && !weir_source_adopt(member->source, &held, err))
            return false;
        if (held.hold || (plan && in_folder(connectors, folder_for(plan->connector).text) == member)) {
            link = &member->next;
            continue;
        }
        if (!write_label(connectors, member, false, err))
            return false;
        weir_source_retire(member->source);
        drop(connectors, link);
    }
    return true;
}

bool weir_source_connectors_adopt(weir_source_connectors *connectors, const weir_source_plans *plans,
                                  weir_absence *absence, const void *context, weir_error *err)
{
    if (!connectors->recalled && !recall(connectors, err))
        return false;
    WEIR_EACH (plan, *plans) {
        const weir_connector_plan *connector = (*plan)->connector;
        folder_name folder = folder_for(connector);
        const weir_source_member *member = in_folder(connectors, folder.text);
        member = member ? member : add(connectors, connector->name, folder.text, err);
        if (!member || !weir_source_adopt(member->source, *plan, err))
            return weir_fail_in(err, "connector %s", connector->name.data);
    }
    return settle_unplanned(connectors, plans, absence, context, err);
}

bool weir_source_connectors_admit(weir_source_connectors *connectors, weir_error *err)
{
    bool ok = true;
    if (!connectors->first)
        return true;
    pthread_rwlock_rdlock(&connectors->lock);
    EACH_MEMBER(connectors)
    ok = ok && (weir_source_admit(member->source, err) || weir_fail_in(err, "connector %s", member->name));
    pthread_rwlock_unlock(&connectors->lock);
    return ok;
}

void weir_source_connectors_wake(weir_source_connectors *connectors)
{
    if (!connectors->first)
        return;
    pthread_rwlock_rdlock(&connectors->lock);
    EACH_MEMBER(connectors)
    weir_source_wake(member->source);
    pthread_rwlock_unlock(&connectors->lock);
}

int64_t weir_source_connectors_hold(weir_source_connectors *connectors)
{
    int64_t file = INT64_MAX;
    pthread_rwlock_rdlock(&connectors->lock);
    EACH_MEMBER(connectors)
    {
        int64_t own = weir_source_hold(member->source).file;
        file = WEIR_MIN(file, own);
    }
    pthread_rwlock_unlock(&connectors->lock);
    return file;
}

bool weir_source_connectors_report(weir_source_connectors *connectors, weir_arena *arena, weir_flow_rows *rows,
                                   weir_error *err)
{
    bool ok = true;
    pthread_rwlock_rdlock(&connectors->lock);
    EACH_MEMBER(connectors)
    ok = ok && weir_source_report(member->source, arena, rows, err);
    pthread_rwlock_unlock(&connectors->lock);
    return ok;
}

weir_source *weir_source_connectors_borrow(weir_source_connectors *connectors, weir_text name, weir_error *err)
{
    pthread_rwlock_rdlock(&connectors->lock);
    EACH_MEMBER(connectors)
    if (weir_text_is(name, member->name))
        return member->source;
    pthread_rwlock_unlock(&connectors->lock);
    weir_error_set(err, WEIR_EDATA, "no source connector named \"%.*s\" is running", WEIR_SHOW(name));
    return NULL;
}

void weir_source_connectors_return(weir_source_connectors *connectors)
{
    pthread_rwlock_unlock(&connectors->lock);
}
